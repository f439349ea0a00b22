//! A uniform's value as a node or a material holds it: given whole, field by field, or both.

use frameloom_shader::DataLayout;
use smallvec::SmallVec;

use super::{
    ImmediateSource, Node, Source, Work,
    binding::{numbered, refuse},
    data::{DataType, check_value, split_path, write_field},
};
use crate::{Error, Resources, slots::Id};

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
            write_part(&mut composed, layout, path, (bytes, *ty))?;
        }
        Ok(composed)
    }
}

impl Node {
    /// The first uniform that is bound by this name, with the layout that its shader reads.
    fn uniform(&self, name: &str) -> Option<(Id, &DataLayout)> {
        let is_named = |slot: &&super::Slot| {
            slot.name == name || (name.starts_with('@') && numbered(slot.group, slot.layout.binding) == name)
        };
        let bound = self.slots().filter(is_named).find_map(|slot| match slot.source {
            Source::Uniform(id) => Some((id, slot.data.as_deref()?)),
            _ => None,
        });
        let compute = if let Work::Dispatch { immediate, .. } = &self.work { immediate.as_ref() } else { None };
        let immediates = self.rasters().iter().filter_map(|raster| raster.immediate.as_ref()).chain(compute);
        bound.or(immediates.filter(|immediate| immediate.name == name).find_map(|immediate| match immediate.source {
            ImmediateSource::Uniform(id) => Some((id, &*immediate.data)),
            ImmediateSource::PerDraw(_) => None,
        }))
    }

    pub fn set_uniform(&self, resources: &mut Resources, name: &str, value: &[u8], ty: DataType) -> Result<(), Error> {
        let (name, path) = split_path(name);
        let refuse = |problem: &str| refuse(&self.name, name, problem);
        let (id, layout) = self
            .uniform(name)
            .ok_or_else(|| refuse("is no uniform that its shaders read: give it one with `uniform`"))?;
        let mut bytes = Bytes::from(resources.uniforms.read(resources.uniform_range(id, &self.name)?));
        write_part(&mut bytes, layout, path, (value, ty)).map_err(|problem| refuse(&problem))?;
        resources.set_bytes(id, &bytes);
        Ok(())
    }
}

/// Writes a whole value if the path is empty, and otherwise a field.
fn write_part(bytes: &mut [u8], layout: &DataLayout, path: &str, (value, ty): (&[u8], DataType)) -> Result<(), String> {
    if !path.is_empty() {
        return write_field(bytes, layout, path, (value, ty));
    }
    check_value(layout, ty, value.len(), false)?;
    let shared = bytes.len().min(value.len());
    bytes[..shared].copy_from_slice(&value[..shared]);
    Ok(())
}
