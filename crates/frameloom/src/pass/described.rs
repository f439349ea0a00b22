//! The described nodes that are passes by themselves.

use super::{Declare, FrameData, Pass, Prepare};
use crate::{Dispatch, PassResult, Pixel, Transfer};

macro_rules! impl_pass {
    ($type:ty $(, $upload:ident)?) => {
        impl<D: FrameData> Pass<D> for $type {
            fn name(&self) -> &str {
                <$type>::name(self)
            }

            fn declare(&mut self, declare: &mut Declare<Self, D>) -> PassResult {
                declare.add(|context| self.resolve(context), None);
                Ok(())
            }

            #[inline]
            fn prepare(&mut self, prepare: &mut Prepare, _: &D::Data<'_>) -> PassResult {
                if self.skipped {
                    prepare.skip_own();
                }
                $(self.$upload(prepare)?;)?
                Ok(())
            }

            fn is_idle(&self) -> bool {
                !self.skipped
            }
        }
    };
}

impl_pass!(Pixel, upload);
impl_pass!(Dispatch, upload);
impl_pass!(Transfer);
