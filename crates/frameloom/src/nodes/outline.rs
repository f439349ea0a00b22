//! What every node's description shares: a name, flags, and the uses that are not bindings.

use frameloom_plan::{Aspect, Name, Reach, Role};

use super::{Flags, Node, Work, uses::Uses};
use crate::{Error, Handle, Resources, TextureHandle, device::Gpu, shaders::ShaderCache};

/// What turning a description into a [`Node`] needs.
pub(crate) struct Context<'a> {
    pub resources: &'a mut Resources,
    pub shaders: &'a mut ShaderCache,
    pub gpu: &'a Gpu,
}

#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub name: Name,
    pub flags: Flags,
    pub intents: Vec<(Handle, Intent)>,
    /// The `@location` of the next colour attachment.
    pub next_color: u32,
    pub begins_own_passes: bool,
}

/// A role, short of what only the resources can tell.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Intent {
    Color(u32),
    DepthStencil { aspect: Aspect, writes: bool },
    Sampled { multisampled: bool, reach: Reach },
    StorageWrite { reads: bool },
    CopyDestination,
    Exactly(Role),
}

impl Outline {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            flags: Flags::default(),
            intents: Vec::new(),
            next_color: 0,
            begins_own_passes: false,
        }
    }

    pub fn colors(&self) -> impl Iterator<Item = (u32, TextureHandle)> {
        self.intents.iter().filter_map(|(handle, intent)| match *intent {
            Intent::Color(slot) => Some((slot, *handle.texture()?)),
            _ => None,
        })
    }

    pub fn color(&self, slot: u32) -> Option<TextureHandle> {
        self.colors().find(|&(attached, _)| attached == slot).map(|(_, texture)| texture)
    }

    /// Whether the node attaches this aspect, and if so whether it writes it.
    pub fn attaches(&self, wanted: Aspect) -> Option<bool> {
        self.intents.iter().find_map(|(_, intent)| match *intent {
            Intent::DepthStencil { aspect, writes } if aspect == wanted => Some(writes),
            _ => None,
        })
    }

    /// Starts the node's list of uses. `covered` is whether it provably writes every pixel of its colour attachments.
    pub fn uses(&self, resources: &Resources, covered: bool) -> Result<Uses, Error> {
        let mut uses = Uses::new(self.name.clone(), !self.begins_own_passes);
        for (handle, intent) in &self.intents {
            // What a skipped node clears is still cleared.
            let clears_anyway = self.flags.skippable && handle.start().clears();
            uses.add(
                resources,
                *handle,
                intent.clone(),
                covered && !clears_anyway && matches!(intent, Intent::Color(_)),
            )?;
        }
        Ok(uses)
    }

    pub fn finish(&self, resources: &Resources, uses: Uses, work: Work) -> Result<Node, Error> {
        uses.finish(resources, work, self.flags)
    }
}

/// The methods of every node. The type has an `outline` field.
macro_rules! flag_methods {
    () => {
        /// Lets [`Prepare::skip`](crate::Prepare::skip) leave the node out of a frame without planning again.
        /// What it clears is still cleared, and it is never fused.
        pub fn skippable(mut self) -> Self {
            self.outline.flags.skippable = true;
            self
        }

        /// Runs the node even if nothing reads what it writes.
        pub fn side_effect(mut self) -> Self {
            self.outline.flags.side_effect = true;
            self
        }

        fn with(mut self, handle: impl Into<crate::Handle>, intent: super::outline::Intent) -> Self {
            self.outline.intents.push((handle.into(), intent));
            self
        }
    };
}

/// The methods of every node that runs in a render pass. `$color` names the one that adds a colour attachment.
macro_rules! attachment_methods {
    ($color:ident) => {
        /// Draws to this colour texture, at the next `@location`.
        pub fn $color(self, texture: crate::TextureHandle) -> Self {
            let slot = self.outline.next_color;
            self.no_color().with(texture, super::outline::Intent::Color(slot))
        }

        /// Leaves the next `@location` without a texture.
        pub fn no_color(mut self) -> Self {
            self.outline.next_color += 1;
            self
        }

        /// Resolves the colour texture attached last into this one.
        pub fn resolve_to(self, texture: crate::TextureHandle) -> Self {
            let slot = self.outline.next_color.saturating_sub(1);
            self.with(texture, super::outline::Intent::Exactly(frameloom_plan::Role::Resolve { slot }))
        }

        /// Tests against this depth texture and writes it.
        pub fn depth(self, texture: crate::TextureHandle) -> Self {
            self.depth_stencil(texture, frameloom_plan::Aspect::Depth, true)
        }

        /// Tests against this depth texture without writing it.
        pub fn depth_read(self, texture: crate::TextureHandle) -> Self {
            self.depth_stencil(texture, frameloom_plan::Aspect::Depth, false)
        }

        /// Tests against this texture's stencil and writes it.
        pub fn stencil(self, texture: crate::TextureHandle) -> Self {
            self.depth_stencil(texture, frameloom_plan::Aspect::Stencil, true)
        }

        /// Tests against this texture's stencil without writing it.
        pub fn stencil_read(self, texture: crate::TextureHandle) -> Self {
            self.depth_stencil(texture, frameloom_plan::Aspect::Stencil, false)
        }

        /// Draws to every layer of its attachments at once, as for the two eyes. Needs `Features::MULTIVIEW`.
        pub fn multiview(mut self) -> Self {
            self.outline.flags.multiview = true;
            self
        }

        fn depth_stencil(self, texture: crate::TextureHandle, aspect: frameloom_plan::Aspect, writes: bool) -> Self {
            self.with(texture, super::outline::Intent::DepthStencil { aspect, writes })
        }
    };
}

/// The methods that declare buffers for draws to take their geometry and arguments from.
macro_rules! geometry_methods {
    () => {
        /// Reads a graph buffer as vertices.
        pub fn vertices(self, buffer: crate::BufferHandle) -> Self {
            self.with(buffer, super::outline::Intent::Exactly(frameloom_plan::Role::Vertex))
        }

        /// Reads a graph buffer as indices.
        pub fn indices(self, buffer: crate::BufferHandle) -> Self {
            self.with(buffer, super::outline::Intent::Exactly(frameloom_plan::Role::Index))
        }

        /// Reads a graph buffer as indirect arguments.
        pub fn indirect(self, buffer: crate::BufferHandle) -> Self {
            self.with(buffer, super::outline::Intent::Exactly(frameloom_plan::Role::Indirect))
        }
    };
}

pub(super) use attachment_methods;
pub(super) use flag_methods;
pub(super) use geometry_methods;
