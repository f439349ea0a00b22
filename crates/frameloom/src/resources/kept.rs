//! The textures and buffers behind the resources that outlive a frame.

use std::sync::atomic::Ordering::Relaxed;

use frameloom_plan::{Lifetime, Part, Shape, Usage};

use super::{Handle, Kind, Resources, Stamps};
use crate::{
    Error,
    device::{Gpu, Initial, Object, Subject, about},
    slots::Id,
};

/// What a persistent, cached or history resource holds between frames.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub kept: Option<Object>,
    /// The second texture or buffer of a history.
    pub next: Option<Object>,
    /// The shape of both, which a cached resource remembers when it is evicted.
    pub(super) shape: Option<Shape>,
    /// Of a cached resource: each mip and layer that is not dirty.
    pub cells: Vec<Option<Cell>>,
    /// Of any other: the last write to `kept`, and to `next`.
    pub written: [Option<Written>; 2],
    pub(super) history: History,
    /// Of a history: the index of the frame that last wrote it.
    pub(super) advanced_in: u64,
    /// Of a growable buffer: a browser has refused to create it, after the fact.
    pub refused: bool,
}

/// How some contents came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Written {
    /// A hash of the nodes that led to them.
    pub lineage: u64,
    pub frame: u64,
}

/// One mip and layer of a cached resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub written: Written,
    /// When its writers last ran, which is later after an eviction. `None` while it is evicted.
    pub drawn: Option<u64>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum History {
    /// It holds its clear value.
    #[default]
    Empty,
    /// The last frame wrote it. These parts have been reset since.
    Valid(Vec<Part>),
    /// A frame has gone by without writing it, so it must be cleared before it is read.
    Lapsed,
}

impl Contents {
    #[inline]
    pub fn has_shape(&self, shape: &Shape) -> bool {
        match (&self.shape, shape) {
            (Some(Shape::Texture(own)), Shape::Texture(other)) => {
                (own.format, own.size, own.mips, own.samples, own.dimension)
                    == (other.format, other.size, other.mips, other.samples, other.dimension)
            }
            (own, _) => own.as_ref() == Some(shape),
        }
    }

    /// Whether it holds nothing that a frame of this shape could read from an earlier one.
    #[inline]
    pub fn starts_afresh(&self, shape: &Shape) -> bool {
        self.kept.is_none() || self.history == History::Lapsed || !self.has_shape(shape)
    }

    /// Whether some of a cached resource is in memory and not dirty.
    pub fn has_clean_cell(&self, shape: &Shape) -> bool {
        self.has_shape(shape) && self.cells.iter().flatten().any(|cell| cell.drawn.is_some())
    }

    /// Whether all of a part of a cached resource is.
    pub fn is_clean(&self, shape: &Shape, part: &Part) -> bool {
        let is_drawn = |index| matches!(self.cells.get(index), Some(Some(Cell { drawn: Some(_), .. })));
        self.has_shape(shape) && part.cells(shape).all(is_drawn)
    }

    /// Notes that the writers of some mips and layers ran, or with `None` that those are dirty.
    pub(super) fn set_cells(&mut self, part: &Part, cell: Option<Cell>) {
        let Some(shape) = self.shape.as_ref().filter(|shape| part.is_within(shape)) else { return };
        let whole = Part::whole(shape);
        self.cells.resize(whole.mips.len() * whole.layers.len(), None);
        for index in part.cells(shape) {
            self.cells[index] = cell;
        }
    }

    /// Frees a cached resource's memory. What was made from it stays clean.
    pub fn evict(&mut self) {
        self.kept = None;
        self.cells.iter_mut().flatten().for_each(|cell| cell.drawn = None);
    }

    /// What a browser's refusal leaves of contents.
    #[cfg(target_family = "wasm")]
    pub fn refused() -> Self {
        Self { refused: true, ..Self::default() }
    }

    /// Makes the version that a frame wrote the previous one.
    pub fn advance_history(&mut self, was_in_next: bool, frame: u64) {
        (self.history, self.advanced_in) = (History::Valid(Vec::new()), frame);
        if was_in_next {
            std::mem::swap(&mut self.kept, &mut self.next);
        }
    }

    pub fn is_lapsed_history(&self) -> bool {
        self.history == History::Lapsed
    }

    pub fn mark_dirty(&mut self, handle: Handle) {
        if let Some(part) = self.part(handle) {
            self.set_cells(&part, None);
        }
    }

    /// What it has of the mips and layers that a handle names.
    pub(super) fn part(&self, handle: Handle) -> Option<Part> {
        let shape = self.shape.as_ref()?;
        let (mut part, whole) = (handle.part(shape), Part::whole(shape));
        part.mips.end = part.mips.end.min(whole.mips.end);
        part.layers.end = part.layers.end.min(whole.layers.end);
        if !shape.texture().is_some_and(|texture| texture.format.is_combined_depth_stencil_format()) {
            part.aspect = whole.aspect;
        }
        part.is_within(shape).then_some(part)
    }
}

impl Resources {
    /// The object behind an import, a target or a kept resource, or with `next` a history's second one.
    #[inline]
    pub(crate) fn object_in_use(&mut self, id: Id, next: bool) -> Option<&Object> {
        let entry = self.entries.get_mut(id)?;
        *entry.last_used.get_mut() = self.ticks;
        if next {
            entry.next_used = self.ticks;
        }
        match &entry.kind {
            Kind::Import(object) => Some(object),
            Kind::Output(output) => output.texture.as_ref(),
            _ if next => entry.contents.next.as_ref(),
            _ => entry.contents.kept.as_ref(),
        }
    }

    /// Gives a kept resource an object of this shape and usage, or with `next` gives a history its second one.
    ///
    /// One that lacks a usage or a view format moves to a new object with its contents. One of another size starts again.
    pub(crate) fn allocate_kept(
        &mut self,
        gpu: &Gpu,
        id: Id,
        next: bool,
        shape: &Shape,
        needed: Usage,
    ) -> Result<Object, Error> {
        let now = self.now();
        let entry = self.entries.get_mut(id).ok_or_else(|| Error::internal("a plan outlived one of its resources"))?;
        let mut contents = if entry.contents.has_shape(shape) { entry.contents.clone() } else { Contents::default() };
        let has_view_format = contents.shape.as_ref() == Some(shape);
        if !has_view_format && next && contents.kept.is_some() {
            self.allocate_kept(gpu, id, false, shape, needed)?;
            return self.allocate_kept(gpu, id, true, shape, needed);
        } else if !has_view_format {
            (contents.next, contents.written[1]) = (None, None);
        }
        // A history's two objects trade places, so each takes the other's usage too.
        let usage = contents.kept.iter().chain(&contents.next).fold(needed, |usage, object| usage | object.usage());
        let held = if next { &mut contents.next } else { &mut contents.kept };
        let initial = match &*held {
            Some(held) if held.allows(needed) && has_view_format => return Ok(held.clone()),
            Some(held) if !next => Initial::CopyOf(held),
            _ => Initial::lazily(shape, entry.clear()),
        };
        let is_cleared = !matches!(initial, Initial::CopyOf(_));
        let object = about(Subject::Contents, id, || Object::with_contents(gpu, &entry.name, shape, usage, initial))?;
        *held = Some(object.clone());
        if is_cleared && !next {
            entry.write_initial((&gpu.device, &gpu.queue), &object, &Part::whole(shape))?;
        }
        if is_cleared {
            contents.written[usize::from(next)] = None;
        }
        if is_cleared && !next {
            entry.changed = Stamps::all(now);
        }
        contents.shape = Some(shape.clone());
        self.transaction.displace(id, std::mem::replace(&mut entry.contents, contents));
        Ok(object)
    }

    /// Notes that the writers of some mips and layers of a cached resource ran, or with `None` that those are dirty.
    pub(crate) fn set_cells(&mut self, id: Id, part: &Part, cell: Option<Cell>) {
        if let Some(entry) = self.entries.get_mut(id) {
            entry.contents.set_cells(part, cell);
        }
    }

    /// Frees contents that a resource, as it is described now, cannot have.
    pub(super) fn drop_unsuitable_contents(&mut self, id: Id) {
        let shape = self.shape(id);
        let Some(entry) = self.entries.get_mut(id) else { return };
        let is_kept = entry.declared_lifetime().is_some_and(|lifetime| lifetime != Lifetime::Transient);
        if !(is_kept && shape.is_some_and(|(shape, _)| entry.contents.has_shape(&shape))) {
            entry.contents = Contents::default();
        }
    }

    /// What a persistent, cached or history texture holds now, once a frame has used it. It can be copied from.
    ///
    /// You could write to it too, so from then on the optimisation `reuse` takes it to change in every frame.
    pub fn texture_contents(&self, handle: crate::TextureHandle) -> Option<&wgpu::Texture> {
        self.expose(handle.id)?.texture()
    }

    /// What a persistent, cached or history buffer holds now, as [`texture_contents`](Self::texture_contents) does.
    pub fn buffer_contents(&self, handle: crate::BufferHandle) -> Option<&wgpu::Buffer> {
        self.expose(handle.id)?.buffer()
    }

    #[inline]
    pub(crate) fn is_exposed(&self, id: Id) -> bool {
        self.entries.get(id).is_some_and(|entry| entry.exposed.load(Relaxed))
    }

    fn expose(&self, id: Id) -> Option<&Object> {
        let entry = self.entries.get(id)?;
        let kept = entry.contents.kept.as_ref()?;
        entry.exposed.store(true, Relaxed);
        Some(kept)
    }

    /// The bytes of all kept contents.
    pub(crate) fn kept_bytes(&self) -> u64 {
        let lasting = self.entries.iter().filter(|(id, _)| !self.transaction.is_undeclared(*id));
        let objects = lasting.flat_map(|(_, entry)| entry.contents.kept.iter().chain(&entry.contents.next));
        objects.map(|object| object.shape().bytes()).sum()
    }
}
