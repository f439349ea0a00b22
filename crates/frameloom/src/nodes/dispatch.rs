use frameloom_plan::Role;
use frameloom_shader::{Entry, Stage};

use super::{
    Context, Node, Work,
    binding::{Bindings, Given, binding_methods, offset_method, single_node_pass},
    link::{Interface, Request, link},
    outline::{Intent, Outline, flag_methods},
};
use crate::{BufferHandle, Error, Handle, Resources, Shader, TextureHandle};

/// A compute shader. It is a pass by itself, or a node for [`Declare::dispatch`](crate::Declare::dispatch).
///
/// It runs one workgroup unless it is given a size, which it must be if it writes a texture larger than that. A storage
/// binding that it writes keeps its earlier contents unless the handle says `clear()` or `overwrite()`; saying
/// `overwrite()` where it is true saves a clear.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
/// let shader = Shader::new("ramp", "
///     @group(0) @binding(0) var image: texture_storage_2d<rgba16float, write>;
///     @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
///         textureStore(image, id.xy, vec4f(f32(id.x)));
///     }");
/// let ramp = graph.texture("ramp", Texture::new(wgpu::TextureFormat::Rgba16Float).persistent());
/// graph.add_pass(Dispatch::new("ramp", shader).bind("image", ramp.overwrite()).over(ramp));
/// # graph.render(&(), &graph.create_target([16, 1])?)?;
/// # assert_eq!(gpu.read_pixels(graph.texture_contents(ramp).unwrap())[15], [15.0; 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch {
    outline: Outline,
    bindings: Bindings,
    pub(crate) skipped: bool,
    shader: Shader,
    entry: Option<String>,
    extent: Option<Extent>,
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
        let extent = None;
        Self { outline: Outline::new(name), bindings: Bindings::default(), skipped: false, shader, entry: None, extent }
    }

    /// Picks the compute entry point.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    binding_methods!();
    offset_method!();
    flag_methods!();

    /// Runs this many workgroups. [`Prepare::set_groups`](crate::Prepare::set_groups) changes that for free.
    pub fn groups(self, x: u32, y: u32, z: u32) -> Self {
        Self { extent: Some(Extent::Groups([x, y, z])), ..self }
    }

    /// Runs enough workgroups for this many invocations.
    pub fn threads(self, x: u32, y: u32, z: u32) -> Self {
        Self { extent: Some(Extent::Threads([x, y, z])), ..self }
    }

    /// Runs enough workgroups for an invocation at each texel of the handle's mip and layers, whatever their size.
    pub fn over(self, texture: TextureHandle) -> Self {
        Self { extent: Some(Extent::Over(texture)), ..self }
    }

    /// Takes the number of workgroups from three `u32` at this offset of a buffer.
    pub fn indirect(self, buffer: BufferHandle, offset: u64) -> Self {
        Self { extent: Some(Extent::Indirect(offset)), ..self.with(buffer, Intent::Exactly(Role::Indirect)) }
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        let Self { outline, bindings, extent, .. } = self;
        let stage = context.shaders.stage(&self.shader, Stage::Compute, self.entry.as_deref(), &outline.name)?;
        let mut uses = outline.uses(context.resources, false)?;
        bindings.declare(context.resources, &outline.name, std::iter::once(&stage))?;
        let request = Request { stages: &[&stage], bindings: &[bindings], ..Request::default() };
        let Interface { slots, immediate } = link(context, &mut uses, &request)?;
        if extent.is_none() {
            refuse_uncovered(stage.entry(), bindings, context.resources, &outline.name)?;
        }
        let extent = extent.unwrap_or(Extent::Groups([1; 3]));
        outline.finish(context.resources, uses, Work::Dispatch { stage, slots, immediate, extent })
    }

    /// Hands over the values that were [`set`](Self::set).
    #[inline]
    pub(crate) fn upload(&mut self, resources: &mut Resources) -> Result<(), Error> {
        self.bindings.upload(resources, &self.outline.name)
    }
}

single_node_pass!(Dispatch);

/// With no size one workgroup runs, which would silently write only a corner of a larger texture.
fn refuse_uncovered(entry: &Entry, bindings: &Bindings, resources: &Resources, node: &str) -> Result<(), Error> {
    for name in entry.bindings.iter().filter(|binding| binding.writes).map(|binding| &binding.name) {
        if let Some(Given::Handle(Handle::Texture(texture), _)) = bindings.get(name)
            && resources.size(*texture).into_iter().zip(entry.workgroup_size).any(|(texels, threads)| texels > threads)
        {
            let problem =
                format!("it has no size, and {name:?} is larger than a workgroup: add `.over(..)` or `.groups(..)`");
            return Err(Error::misuse(node, problem));
        }
    }
    Ok(())
}
