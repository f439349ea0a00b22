//! A uniform's value as a node or a material holds it: given whole, field by field, or both.

use frameloom_shader::DataLayout;
use smallvec::SmallVec;

use super::data::{DataType, check_value, write_field};

pub(crate) type Bytes = SmallVec<[u8; 64]>;

#[derive(Clone, Debug)]
struct Part {
    /// Empty for the whole value.
    path: String,
    bytes: Bytes,
    ty: DataType,
}

/// Fields are kept by name, since a shader that is reloaded may move them. Later parts lie over earlier ones.
#[derive(Clone, Debug, Default)]
pub(super) struct Parameters(SmallVec<[Part; 1]>);

impl Parameters {
    pub fn set(&mut self, path: &str, value: &[u8], ty: DataType) {
        let is_inside = |part: &Part| {
            part.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.0.retain(|part| !is_inside(part));
        self.0.push(Part { path: path.into(), bytes: value.into(), ty });
    }

    /// Replaces a whole value by one of the same type, which needs no check. Says whether this is such a case.
    #[inline]
    pub fn replace_whole(&mut self, value: &[u8], ty: DataType) -> bool {
        match &mut self.0[..] {
            [whole] if whole.path.is_empty() && whole.ty.is(ty) && whole.bytes.len() == value.len() => {
                whole.bytes.copy_from_slice(value);
                true
            }
            _ => false,
        }
    }

    /// The value, if no field has been set by itself.
    #[inline]
    pub fn whole(&self) -> Option<&[u8]> {
        match &self.0[..] {
            [whole] if whole.path.is_empty() => Some(&whole.bytes),
            _ => None,
        }
    }

    /// The bytes of a value of this layout. What has not been set is zero. An error follows the binding's name.
    pub fn compose(&self, layout: &DataLayout) -> Result<Bytes, String> {
        let mut composed = Bytes::from_elem(0, layout.size as usize);
        for Part { path, bytes, ty } in &self.0 {
            if path.is_empty() {
                check_value(layout, *ty, bytes.len(), false)?;
                let shared = composed.len().min(bytes.len());
                composed[..shared].copy_from_slice(&bytes[..shared]);
            } else {
                write_field(&mut composed, layout, path, (bytes, *ty))?;
            }
        }
        Ok(composed)
    }
}
