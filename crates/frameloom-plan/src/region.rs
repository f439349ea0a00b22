//! Boxes of mips, layers and aspects, and maps over them.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Aspect, Part, Shape};

/// A half-open range. Validation keeps mips and layers within it.
type Span = [u16; 2];

/// A box of subresources. Aspect 0 is colour, depth or a buffer's bytes; aspect 1 is stencil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region([Span; 3]);

impl Region {
    pub fn of(part: &Part, shape: &Shape) -> Self {
        let aspects = match (part.aspect, shape.texture()) {
            (Aspect::Stencil, _) => [1, 2],
            (Aspect::All, Some(texture)) if texture.format.has_stencil_aspect() => {
                [u16::from(!texture.format.has_depth_aspect()), 2]
            }
            _ => [0, 1],
        };
        let span = |range: &Range<u32>| [range.start as u16, range.end as u16];
        Self([span(&part.mips), span(&part.layers), aspects])
    }

    pub fn whole(shape: &Shape) -> Self {
        Self::of(&Part::whole(shape), shape)
    }

    pub fn part(self, aspect: Aspect) -> Part {
        let range = |[start, end]: Span| start.into()..end.into();
        Part { mips: range(self.0[0]), layers: range(self.0[1]), aspect }
    }

    pub fn mip(self) -> u32 {
        self.0[0][0].into()
    }

    pub fn mip_count(self) -> u32 {
        (self.0[0][1] - self.0[0][0]).into()
    }

    pub fn layer_count(self) -> u32 {
        (self.0[1][1] - self.0[1][0]).into()
    }

    pub fn has_aspect(self, aspect: u16) -> bool {
        (self.0[2][0]..self.0[2][1]).contains(&aspect)
    }

    pub fn only_aspect(self, aspect: u16) -> Self {
        Self([self.0[0], self.0[1], [aspect, aspect + 1]])
    }

    /// The same mips and layers with the aspects of `other`.
    pub fn with_aspects_of(self, other: Self) -> Self {
        Self([self.0[0], self.0[1], other.0[2]])
    }

    /// Where this lies in an image that holds only `origin`.
    pub fn relative_to(mut self, origin: Self) -> Self {
        for axis in 0..2 {
            self.0[axis].iter_mut().for_each(|bound| *bound -= origin.0[axis][0]);
        }
        self
    }

    /// Each single mip and layer.
    pub fn slices(self) -> impl Iterator<Item = Self> {
        let [mips, layers, aspects] = self.0;
        (mips[0]..mips[1]).flat_map(move |mip| {
            (layers[0]..layers[1]).map(move |layer| Self([[mip, mip + 1], [layer, layer + 1], aspects]))
        })
    }

    pub fn overlaps(self, other: Self) -> bool {
        (0..3).all(|axis| self.0[axis][0] < other.0[axis][1] && other.0[axis][0] < self.0[axis][1])
    }

    pub fn contains(self, other: Self) -> bool {
        (0..3).all(|axis| self.0[axis][0] <= other.0[axis][0] && other.0[axis][1] <= self.0[axis][1])
    }

    /// What two overlapping regions share.
    pub fn intersection(self, other: Self) -> Self {
        let shared = |axis: usize| [self.0[axis][0].max(other.0[axis][0]), self.0[axis][1].min(other.0[axis][1])];
        Self([shared(0), shared(1), shared(2)])
    }

    fn volume(self) -> u64 {
        self.0.iter().map(|span| u64::from(span[1] - span[0])).product()
    }

    /// Hands over the boxes that remain when an overlapping `hole` is cut out.
    fn cut(mut self, hole: Self, mut piece: impl FnMut(Self)) {
        let inner = self.intersection(hole);
        for axis in 0..3 {
            for span in [[self.0[axis][0], inner.0[axis][0]], [inner.0[axis][1], self.0[axis][1]]] {
                if span[0] < span[1] {
                    self.0[axis] = span;
                    piece(self);
                }
            }
            self.0[axis] = inner.0[axis];
        }
    }
}

/// Values attached to regions of one resource.
#[derive(Clone, Debug)]
pub(crate) struct RegionMap<T>(SmallVec<[(Region, T); 1]>);

impl<T> Default for RegionMap<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: Copy> RegionMap<T> {
    pub fn filled(region: Region, value: T) -> Self {
        Self(SmallVec::from_buf([(region, value)]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values of the entries that overlap `region`.
    pub fn overlapping(&self, region: Region) -> impl Iterator<Item = T> {
        self.0.iter().filter(move |(entry, _)| entry.overlaps(region)).map(|&(_, value)| value)
    }

    /// The entries that overlap `region`, clipped to it.
    pub fn within(&self, region: Region) -> impl Iterator<Item = (Region, T)> {
        let overlapping = self.0.iter().filter(move |(entry, _)| entry.overlaps(region));
        overlapping.map(move |&(entry, value)| (entry.intersection(region), value))
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.0.iter().map(|&(_, value)| value)
    }

    /// Whether entries, which must not overlap each other, fill `region`.
    pub fn covers(&self, region: Region) -> bool {
        self.within(region).map(|(piece, _)| piece.volume()).sum::<u64>() == region.volume()
    }

    #[inline]
    pub fn remove(&mut self, region: Region) {
        match self.0[..] {
            [] => {}
            [(only, _)] if only == region => self.0.clear(),
            _ => self.cut(region),
        }
    }

    fn cut(&mut self, region: Region) {
        for index in (0..self.0.len()).rev() {
            if self.0[index].0.overlaps(region) {
                let (entry, value) = self.0.swap_remove(index);
                entry.cut(region, |piece| self.0.push((piece, value)));
            }
        }
    }

    /// Adds an entry beside any that it overlaps, except that it replaces and returns one of the very same region.
    pub fn add(&mut self, region: Region, value: T) -> Option<T> {
        if let Some((_, known)) = self.0.iter_mut().find(|(entry, _)| *entry == region) {
            return Some(std::mem::replace(known, value));
        }
        self.0.push((region, value));
        None
    }

    /// Adds an entry in place of what it overlaps.
    pub fn set(&mut self, region: Region, value: T) {
        match &mut self.0[..] {
            [(only, known)] if *only == region => *known = value,
            _ => {
                self.remove(region);
                self.0.push((region, value));
            }
        }
    }
}
