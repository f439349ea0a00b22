use frameloom_plan::Role;
use frameloom_shader::Stage;

use super::{
    Context, Node, Work,
    binding::{Bindings, binding_methods, single_node_pass},
    outline::{Intent, Outline, flag_methods},
};
use crate::{BufferHandle, Error, Shader, TextureHandle};

/// A compute shader. It is a pass by itself, or a node for [`Declare::dispatch`](crate::Declare::dispatch).
///
/// It runs one workgroup unless it is given a size. A storage binding that it writes keeps its earlier contents
/// unless the handle says `clear()` or `overwrite()`; saying `overwrite()` where it is true saves a clear.
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch {
    outline: Outline,
    bindings: Bindings,
    skipped: bool,
    shader: Shader,
    entry: Option<String>,
    extent: Extent,
}

/// How many workgroups a dispatch runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Groups([u32; 3]),
    Threads([u32; 3]),
    Over(TextureHandle),
    /// At this offset in the node's indirect buffer.
    Indirect(u64),
}

impl Dispatch {
    /// A node that runs the shader's only compute entry point.
    pub fn new(name: &str, shader: Shader) -> Self {
        let extent = Extent::Groups([1; 3]);
        Self { outline: Outline::new(name), bindings: Bindings::default(), skipped: false, shader, entry: None, extent }
    }

    /// Picks the compute entry point.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    binding_methods!();
    flag_methods!();

    /// Runs this many workgroups. [`Prepare::set_groups`](crate::Prepare::set_groups) changes that for free.
    pub fn groups(self, x: u32, y: u32, z: u32) -> Self {
        Self { extent: Extent::Groups([x, y, z]), ..self }
    }

    /// Runs enough workgroups for this many invocations.
    pub fn threads(self, x: u32, y: u32, z: u32) -> Self {
        Self { extent: Extent::Threads([x, y, z]), ..self }
    }

    /// Runs enough workgroups for an invocation at each texel of the handle's mip and layers, whatever their size.
    pub fn over(self, texture: TextureHandle) -> Self {
        Self { extent: Extent::Over(texture), ..self }
    }

    /// Takes the number of workgroups from three `u32` at this offset of a buffer.
    pub fn indirect(self, buffer: BufferHandle, offset: u64) -> Self {
        Self { extent: Extent::Indirect(offset), ..self.with(buffer, Intent::Exactly(Role::Indirect)) }
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        let Self { outline, bindings, extent, .. } = self;
        let stage = context.shaders.stage(&self.shader, Stage::Compute, self.entry.as_deref(), &outline.name)?;
        let mut uses = outline.uses(context.resources, false)?;
        bindings.declare(context.resources, &outline.name, std::iter::once(&stage))?;
        let slots = bindings.link(context, &mut uses, &[&stage], &[], false)?;
        Ok(outline.finish(uses, Work::Dispatch { stage, slots, extent: *extent }))
    }
}

single_node_pass!(Dispatch);
