//! An asset that moves through the entries of a binding array.

use frameloom::{Binding, BindingArray};

use crate::frames::shader::{ARRAY_LENGTH, moving_index};

/// The shader reads the entry that the pass's parameters name, so one that is missed reads as zeros.
pub(super) struct MovingAsset {
    pub array: BindingArray,
    asset: Binding,
    is_static: bool,
    index: Option<u32>,
}

impl MovingAsset {
    pub fn new(name: &str, asset: Binding, is_static: bool) -> Self {
        let array = BindingArray::new(name, ARRAY_LENGTH);
        Self { array: if is_static { array.static_entries() } else { array }, asset, is_static, index: None }
    }

    /// Puts it where a shader with this frame number looks.
    pub fn place(&mut self, number: u32) -> Result<(), frameloom::Error> {
        let index = moving_index(number);
        let earlier = self.index.replace(index);
        if let Some(left) = earlier.filter(|&earlier| earlier != index) {
            self.array.remove(left)?;
        }
        // The soak may have written to it, after which a static entry has to be set again.
        if self.is_static || earlier != Some(index) {
            self.array.set(index, self.asset.clone())?;
        }
        Ok(())
    }
}
