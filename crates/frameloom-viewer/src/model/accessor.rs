//! Typed, strided and sparse arrays. All ranges are checked when one is made, so that reading cannot fail.

use super::files::{Files, slice};
use super::{item, known, limits};
use anyhow::{Context, Result, ensure};
use gltf::json::accessor::{ComponentType, sparse};
use gltf::json::{self, Index, Root};
use std::borrow::Cow;
use std::ops::RangeInclusive;

pub struct Accessors<'a>(Vec<Accessor<'a>>);

impl<'a> Accessors<'a> {
    pub fn new(root: &Root, files: &'a Files) -> Result<Self> {
        let sparse = root.accessors.iter().filter_map(|accessor| Some(accessor.sparse.as_ref()?.count.0));
        limits::check(sparse.fold(0, u64::saturating_add), limits::INDICES, "sparse elements")?;
        let convert = |(index, accessor)| Accessor::new(accessor, files).with_context(|| format!("accessor {index}"));
        root.accessors.iter().enumerate().map(convert).collect::<Result<_>>().map(Self)
    }

    /// The accessor for `purpose`, which needs this many components an element.
    pub fn get(
        &self,
        index: Index<json::Accessor>,
        purpose: &str,
        width: RangeInclusive<usize>,
    ) -> Result<&Accessor<'a>> {
        let accessor = item(&self.0, index, "accessor")?;
        accessor.check_width(purpose, width).with_context(|| format!("accessor {index}"))?;
        // Only now, since the accessors of a Draco primitive have no view either.
        if accessor.dense.is_none() {
            limits::check(accessor.count as u64, limits::UNBACKED_ELEMENTS, "elements without a buffer view")
                .with_context(|| format!("accessor {index}"))?;
        }
        Ok(accessor)
    }
}

pub struct Accessor<'a> {
    pub count: usize,
    width: usize,
    component: ComponentType,
    normalized: bool,
    /// `None` means zeros.
    dense: Option<Elements<'a>>,
    /// The ascending indices of replaced elements, and their values.
    sparse: Option<(Vec<u32>, Elements<'a>)>,
}

impl<'a> Accessor<'a> {
    fn new(accessor: &json::Accessor, files: &'a Files) -> Result<Self> {
        let component = known(&accessor.component_type, "componentType")?.0;
        let width = known(&accessor.type_, "type")?.multiplicity();
        let (count, size) = (accessor.count.0, width * component.size());
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let dense = accessor.buffer_view.map(|view| Elements::new(files, view, offset, count, size)).transpose()?;
        let sparse = accessor.sparse.as_ref().map(|sparse| replacements(sparse, files, count, size)).transpose()?;
        let count = count.try_into().unwrap_or(usize::MAX);
        Ok(Self { count, width, component, normalized: accessor.normalized, dense, sparse })
    }

    /// Over elements that lie end to end. `width` is from 1 to 16.
    pub fn packed(bytes: Vec<u8>, component: ComponentType, width: usize, normalized: bool) -> Self {
        let size = width * component.size();
        let (count, dense) = (bytes.len() / size, Elements { bytes: bytes.into(), stride: size, size });
        Self { count, width, component, normalized, dense: Some(dense), sparse: None }
    }

    pub fn check_width(&self, purpose: &str, width: RangeInclusive<usize>) -> Result<()> {
        ensure!(width.contains(&self.width), "it has {} components, which does not suit {purpose}", self.width);
        Ok(())
    }

    fn element(&self, index: usize) -> &[u8] {
        let replaced = self.sparse.as_ref().and_then(|(indices, values)| {
            indices.binary_search(&(index as u32)).ok().map(|position| values.get(position))
        });
        replaced
            .or_else(|| Some(self.dense.as_ref()?.get(index)))
            .unwrap_or(&[0; 64][..self.width * self.component.size()])
    }

    /// Element `index`, which must be below `count`. Components that it lacks are 1.
    pub fn floats<const N: usize>(&self, index: usize) -> [f32; N] {
        let mut floats = [1.0; N];
        for (float, bytes) in floats.iter_mut().zip(self.element(index).chunks(self.component.size())) {
            let bits = unsigned(bytes);
            let (value, unit) = match self.component {
                ComponentType::F32 => (f32::from_bits(bits), None),
                ComponentType::I8 => ((bits as i8).into(), Some(127.0)),
                ComponentType::U8 => (bits as f32, Some(255.0)),
                ComponentType::I16 => ((bits as i16).into(), Some(32767.0)),
                ComponentType::U16 => (bits as f32, Some(65535.0)),
                ComponentType::U32 => (bits as f32, None),
            };
            *float = unit.filter(|_| self.normalized).map_or(value, |unit: f32| (value / unit).max(-1.0));
        }
        floats
    }

    /// All elements of a scalar accessor, as indices.
    pub fn indices(&self) -> Result<Vec<u32>> {
        let is_unsigned = matches!(self.component, ComponentType::U8 | ComponentType::U16 | ComponentType::U32);
        ensure!(is_unsigned, "its indices are not unsigned integers");
        Ok((0..self.count).map(|index| unsigned(self.element(index))).collect())
    }
}

fn replacements<'a>(
    sparse: &sparse::Sparse,
    files: &'a Files,
    of: u64,
    size: usize,
) -> Result<(Vec<u32>, Elements<'a>)> {
    let (count, at, values) = (sparse.count.0, &sparse.indices, &sparse.values);
    let index_size = known(&at.component_type, "sparse componentType")?.0.size();
    let indices = Elements::new(files, at.buffer_view, at.byte_offset.0, count, index_size)?;
    let indices: Vec<_> = (0..count as usize).map(|position| unsigned(indices.get(position))).collect();
    ensure!(indices.is_sorted(), "its sparse indices do not ascend");
    if let Some(&last) = indices.last() {
        ensure!(u64::from(last) < of, "sparse index {last} is out of range: it has {of} elements");
    }
    Ok((indices, Elements::new(files, values.buffer_view, values.byte_offset.0, count, size)?))
}

struct Elements<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    size: usize,
}

impl<'a> Elements<'a> {
    fn new(files: &'a Files, view: Index<json::buffer::View>, offset: u64, count: u64, size: usize) -> Result<Self> {
        let (bytes, stride) = files.view(view)?;
        let stride = stride.unwrap_or(size);
        ensure!(stride >= size, "its elements of {size} bytes overlap at the stride {stride} of buffer view {view}");
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride as u64).saturating_add(size as u64));
        let bytes = slice(bytes, offset, length)
            .with_context(|| format!("its {count} elements reach past the end of buffer view {view}"))?;
        Ok(Self { bytes: bytes.into(), stride, size })
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.size]
    }
}

fn unsigned(little_endian: &[u8]) -> u32 {
    little_endian.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte))
}
