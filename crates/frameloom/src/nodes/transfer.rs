use frameloom_plan::Role;

use super::{
    Context, Node, Work,
    outline::{Intent, Outline, flag_methods},
};
use crate::{Error, Handle};

/// Copies and clears. It is a pass by itself, or a node for [`Declare::transfer`](crate::Declare::transfer).
///
/// Its operations must not depend on each other: each reads what was there before the node.
#[derive(Clone, Debug)]
#[must_use]
pub struct Transfer {
    outline: Outline,
    /// Each source, if it is a copy, with its destination.
    operations: Vec<(Option<Handle>, Handle)>,
    pub(crate) skipped: bool,
}

/// Positions in the node's uses.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Copy { from: usize, to: usize },
    Clear(usize, frameloom_plan::ClearValue),
}

impl Transfer {
    /// A node that does nothing yet.
    pub fn new(name: &str) -> Self {
        Self { outline: Outline::new(name), operations: Vec::new(), skipped: false }
    }

    /// Copies as much as fits, from the start or top left corner of one mip or buffer to that of another.
    /// Between a texture and a buffer, rows are padded to 256 bytes.
    pub fn copy(mut self, from: impl Into<Handle>, to: impl Into<Handle>) -> Self {
        self.operations.push((Some(from.into()), to.into()));
        self
    }

    /// Fills a buffer with zeros, or a texture with the handle's clear value or else its own.
    pub fn clear(mut self, handle: impl Into<Handle>) -> Self {
        self.operations.push((None, handle.into()));
        self
    }

    /// Depends on a resource that no operation reads: the node runs after its writers, and keeps them from being culled.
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
        use frameloom_plan::Write;
        let (resources, name) = (&*context.resources, &*self.outline.name);
        let mut uses = self.outline.uses(resources, false)?;
        let mut operations = Vec::new();
        for &(from, to) in &self.operations {
            if let Some(from) = from {
                let from = uses.add(resources, from, Intent::Exactly(Role::CopySource), false)?;
                operations.push(Operation::Copy { from, to: uses.add(resources, to, Intent::CopyDestination, false)? });
                continue;
            }
            let entry = resources.entry(to.id(), name)?;
            let value = match to.start().write(entry.clear(), false) {
                Write::Clear(value) => value,
                _ => entry.clear(),
            };
            let to = to.texture().map_or(to, |texture| {
                texture
                    .mips(texture.mips.map_or_else(|| 0..resources.mip_count(*texture), |(start, end)| start..end))
                    .into()
            });
            // The planner clears a texture with a load op, which is fastest but happens even if the node is skipped.
            if to.texture().is_some() && !self.outline.flags.skippable {
                uses.add(resources, to, Intent::Exactly(Role::CopyDestination(Write::Clear(value))), false)?;
            } else if entry.texel().is_some_and(|(format, samples)| !format.has_color_aspect() || samples > 1) {
                let problem =
                    format!("a clear of {:?}, depth or multisampled, cannot be skipped: use `set_enabled`", entry.name);
                return Err(Error::misuse(name, problem));
            } else {
                operations.push(Operation::Clear(uses.add(resources, to, Intent::CopyDestination, true)?, value));
            }
        }
        Ok(self.outline.finish(uses, Work::Transfer(operations)))
    }
}
