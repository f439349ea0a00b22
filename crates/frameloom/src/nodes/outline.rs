//! What every node's description shares: a name, flags, and the uses that are not bindings.

use frameloom_plan::{Aspect, Name, Reach, Role};

use super::{Flags, Node, Use, Work};
use crate::{Error, Handle, Resources, TextureHandle, device::Gpu, resources::Start, shaders::ShaderCache};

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
        Self { name: name.into(), flags: Flags::default(), intents: Vec::new() }
    }

    pub fn colors(&self) -> impl Iterator<Item = TextureHandle> {
        let colors = self.intents.iter().filter(|(_, intent)| matches!(intent, Intent::Color(_)));
        colors.filter_map(|(handle, _)| handle.texture().copied())
    }

    pub fn color_count(&self) -> u32 {
        self.colors().count() as u32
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
        let mut uses = Uses { node: self.name.clone(), list: Vec::new() };
        for (handle, intent) in &self.intents {
            // What a skipped node clears is still cleared.
            let clears_anyway = self.flags.skippable && matches!(handle.start(), Start::Clear(_));
            uses.add(
                resources,
                *handle,
                intent.clone(),
                covered && !clears_anyway && matches!(intent, Intent::Color(_)),
            )?;
        }
        Ok(uses)
    }

    pub fn finish(&self, uses: Uses, work: Work) -> Node {
        Node { name: self.name.clone(), uses: uses.list, work, flags: self.flags }
    }
}

pub(super) struct Uses {
    pub node: Name,
    list: Vec<Use>,
}

impl Uses {
    /// Adds a use unless the node has it already, and gives its position.
    pub fn add(
        &mut self,
        resources: &Resources,
        mut handle: Handle,
        intent: Intent,
        covered: bool,
    ) -> Result<usize, Error> {
        let entry = resources.entry(handle.id(), &self.node)?;
        let write = handle.start().write(entry.clear(), covered);
        if let (Handle::Texture(texture), Some((format, _))) = (&mut handle, entry.texel()) {
            self.narrow(texture, format, &intent, &entry.name)?;
        }
        let role = match intent {
            Intent::Color(slot) => Role::Color { slot, write },
            Intent::DepthStencil { writes: true, .. } => Role::DepthStencil(write),
            Intent::DepthStencil { writes: false, .. } => Role::DepthStencilRead,
            Intent::Sampled { multisampled, reach } => Role::Sampled { multisampled, reach },
            Intent::StorageWrite { reads } => Role::StorageWrite { write, reads },
            Intent::CopyDestination => Role::CopyDestination(write),
            Intent::Exactly(role) => role,
        };
        let used = Use { handle, role };
        Ok(self.list.iter().position(|other| *other == used).unwrap_or_else(|| {
            self.list.push(used);
            self.list.len() - 1
        }))
    }

    /// Fills in the mip and the aspect that a use means when its handle names none.
    fn narrow(
        &self,
        texture: &mut TextureHandle,
        format: wgpu::TextureFormat,
        intent: &Intent,
        name: &str,
    ) -> Result<(), Error> {
        let combined = format.is_combined_depth_stencil_format();
        match *intent {
            Intent::Sampled { .. } => {
                texture.aspect = combined.then(|| texture.aspect.unwrap_or(Aspect::Depth));
                return Ok(());
            }
            Intent::DepthStencil { aspect, .. } => {
                let (has, wanted) = match aspect {
                    Aspect::Stencil => (format.has_stencil_aspect(), "stencil"),
                    _ => (format.has_depth_aspect(), "depth"),
                };
                if !has {
                    let problem =
                        format!("{name:?} is attached as {wanted}, which {format:?} lacks: give it a {wanted} format");
                    return Err(Error::misuse(&self.node, problem));
                }
                texture.aspect = combined.then_some(aspect);
            }
            _ => texture.aspect = texture.aspect.filter(|_| combined),
        }
        texture.mips.get_or_insert((0, 1));
        Ok(())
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
            let slot = self.outline.color_count();
            self.with(texture, super::outline::Intent::Color(slot))
        }

        /// Resolves the colour texture attached last into this one.
        pub fn resolve_to(self, texture: crate::TextureHandle) -> Self {
            let slot = self.outline.color_count().saturating_sub(1);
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
