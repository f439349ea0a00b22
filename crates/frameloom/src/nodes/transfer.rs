use frameloom_plan::{ClearValue, Role, Write};

use super::{
    Context, Node, ResourceRegion, Window, Work,
    outline::{Intent, Outline, flag_methods},
    uses::Uses,
};
use crate::{Error, Handle, Resources};

/// Copies and clears. It is a pass by itself, or a node for [`Declare::transfer`](crate::Declare::transfer).
///
/// Its operations must not depend on each other: each reads what was there before the node.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transfer {
    outline: Outline,
    /// Each source, if it is a copy, with its destination.
    operations: Vec<(Option<ResourceRegion>, ResourceRegion)>,
    pub(crate) skipped: bool,
}

/// One end of an operation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    /// A position in the node's uses.
    pub used: usize,
    pub window: Window,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Copy { from: End, to: End },
    Clear(End, ClearValue),
}

impl Transfer {
    /// A node that does nothing yet.
    pub fn new(name: &str) -> Self {
        Self { outline: Outline::new(name), operations: Vec::new(), skipped: false }
    }

    /// Copies as much as fits, from the start or top left corner of one buffer, mip, range or region to that of another.
    /// Between a texture and a buffer, rows are padded to 256 bytes unless [`rows`](crate::BufferRange::rows) says more.
    pub fn copy(mut self, from: impl Into<ResourceRegion>, to: impl Into<ResourceRegion>) -> Self {
        self.operations.push((Some(from.into()), to.into()));
        self
    }

    /// Fills a buffer or a range with zeros, or a texture or a region with the handle's clear value or else its own.
    pub fn clear(mut self, target: impl Into<ResourceRegion>) -> Self {
        self.operations.push((None, target.into()));
        self
    }

    /// Depends on a resource that no operation reads: the node runs after its writers, and keeps them from being culled.
    /// It is planned as the source of a copy, so an import needs `COPY_SRC`.
    pub fn after(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::Exactly(Role::CopySource))
    }

    flag_methods!();

    /// Skips this [`skippable`](Self::skippable) pass in every frame, until told otherwise.
    pub fn set_skipped(&mut self, skipped: bool) {
        self.skipped = skipped;
    }

    pub(crate) fn name(&self) -> &str {
        &self.outline.name
    }

    pub(crate) fn resolve(&self, context: &mut Context) -> Result<Node, Error> {
        let resources = &*context.resources;
        let mut uses = self.outline.uses(resources, false)?;
        let mut operations = Vec::new();
        for &(from, to) in &self.operations {
            operations.extend(match from {
                Some(from) => Some(self.resolve_copy(resources, &mut uses, from, to)?),
                None => self.resolve_clear(resources, &mut uses, to)?,
            });
        }
        self.outline.finish(resources, uses, Work::Transfer(operations))
    }

    fn refuse(&self, resources: &Resources, handle: Handle, problem: &str) -> Error {
        Error::misuse(self.name(), format!("{:?} {problem}", resources.name(handle).unwrap_or_default()))
    }

    fn resolve_copy(
        &self,
        resources: &Resources,
        uses: &mut Uses,
        from: ResourceRegion,
        to: ResourceRegion,
    ) -> Result<Operation, Error> {
        let whole_mips = [from, to].iter().all(|end| end.handle.texture().is_some() && end.window == Window::All);
        if let Some(end) = [from, to].iter().find(|end| !whole_mips && end.has_several_mips()) {
            return Err(self.refuse(resources, end.handle, "is copied in part or with a buffer: choose one mip"));
        }
        let target = to.for_write().map_err(|problem| self.refuse(resources, to.handle, problem))?;
        let source = uses.add(resources, from.handle, Intent::Exactly(Role::CopySource), false)?;
        let target = uses.add(resources, target, Intent::CopyDestination, false)?;
        Ok(Operation::Copy {
            from: End { used: source, window: from.window },
            to: End { used: target, window: to.window },
        })
    }

    /// `None` if the planner does the clear.
    fn resolve_clear(
        &self,
        resources: &Resources,
        uses: &mut Uses,
        to: ResourceRegion,
    ) -> Result<Option<Operation>, Error> {
        let (entry, is_whole) = (resources.entry(to.handle.id(), self.name())?, to.window == Window::All);
        let mut value = match to.handle.start().write(entry.clear(), false) {
            Write::Clear(value) => value,
            _ => entry.clear(),
        };
        let mut handle = to.handle;
        if let (Handle::Texture(texture), Some((format, samples))) = (&mut handle, entry.texel()) {
            super::uses::check_clear(texture.start, format)
                .map_err(|problem| self.refuse(resources, to.handle, &problem))?;
            value.color = texture.stored_color(value.color, format);
            if is_whole && texture.mips.is_none() {
                *texture = texture.mips(0..resources.mip_count(*texture));
            }
            // The planner clears a texture with a load op, which is fastest but happens even if the node is skipped.
            if is_whole && !self.outline.flags.skippable {
                uses.add(resources, handle, Intent::Exactly(Role::CopyDestination(Write::Clear(value))), false)?;
                return Ok(None);
            }
            let problem = match !format.has_color_aspect() || samples > 1 {
                true if is_whole => Some("is depth or multisampled, so its clear cannot be skipped: use `set_enabled`"),
                true => {
                    Some("is depth or multisampled, so a copy cannot clear a region: draw a `Pixel` with a scissor")
                }
                false => (!is_whole && to.has_several_mips()).then_some("is cleared in part: choose one mip"),
            };
            if let Some(problem) = problem {
                return Err(self.refuse(resources, handle, problem));
            }
        }
        let used = uses.add(resources, handle.kept(), Intent::CopyDestination, is_whole)?;
        Ok(Some(Operation::Clear(End { used, window: to.window }, value)))
    }
}
