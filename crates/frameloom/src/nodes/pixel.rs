use frameloom_plan::{Aspect, BindingCounts, PixelFacts, Role, Write};
use wgpu::{BindingType, BufferBindingType};

use super::{
    Context, Node, Raster, State, Work,
    binding::{Bindings, binding_methods, single_node_pass},
    outline::{Outline, attachment_methods, flag_methods},
};
use crate::{
    Error, Shader,
    shaders::{Fullscreen, VertexChoice},
};

/// A fragment shader run over its whole target: a post effect. It is a pass by itself, or a node for
/// [`Declare::pixel`](crate::Declare::pixel).
///
/// The shader needs no vertex stage, though it [may have one](Self::vertex). Without, it may take `@builtin(position)`, and `@location(0) uv: vec2f` with the origin at
/// the top left. It may read the texture that it draws to: it sees what was there before. Where it reads an input
/// only at its own pixel, the graph fuses it with the shader that wrote that input.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
/// # let hdr = graph.texture("hdr", Texture::new(wgpu::TextureFormat::Rgba16Float));
/// # let shader = Shader::new("dim", "");
/// let dim = graph.add_pass(Pixel::new("dim", shader).bind("color", hdr).uniform("gain", 0.5f32).to(hdr));
/// graph[dim].set("gain", 0.25f32);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Pixel {
    outline: Outline,
    bindings: Bindings,
    pub(crate) skipped: bool,
    shader: Shader,
    entry: Option<String>,
    pub(super) vertex: VertexChoice,
    state: State,
    scissor: Option<[u32; 4]>,
}

impl Pixel {
    /// A node that runs the shader's only fragment entry point.
    pub fn new(name: &str, shader: Shader) -> Self {
        let state = State { depth_compare: Some(wgpu::CompareFunction::Always), ..Default::default() };
        Self {
            outline: Outline::new(name),
            bindings: Bindings::default(),
            skipped: false,
            shader,
            entry: None,
            vertex: VertexChoice::default(),
            state,
            scissor: None,
        }
    }

    /// Picks the fragment entry point.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    binding_methods!();
    attachment_methods!(to);
    flag_methods!();

    /// Blends into its targets.
    pub fn blend(mut self, blend: wgpu::BlendState) -> Self {
        self.state.blend = Some(blend);
        self
    }

    /// Draws only inside this rectangle, as far as it lies in the target.
    pub fn scissor(self, x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { scissor: Some([x, y, width, height]), ..self }
    }

    /// Sets the depth test, `Always` by default. Fragments have a depth of 0 unless the shader writes one.
    pub fn depth_compare(mut self, compare: wgpu::CompareFunction) -> Self {
        self.state.depth_compare = Some(compare);
        self
    }

    /// Sets the stencil test and operations. The reference value is 0.
    pub fn stencil_state(mut self, stencil: wgpu::StencilState) -> Self {
        self.state.stencil = stencil;
        self
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        let Self { outline, bindings, state, scissor, .. } = self;
        let name = &*outline.name;
        let Fullscreen { vertex, fragment, vertices, topology } =
            context.shaders.fullscreen(&self.shader, self.entry.as_deref(), &self.vertex, name)?;
        state.primitive.topology = topology;
        let entry = fragment.entry();
        if outline.intents.is_empty() {
            return Err(Error::misuse(name, "it draws to nothing: add `.to(..)`"));
        }
        if let Some(slot) = (0..outline.color_count()).find(|slot| !entry.outputs.contains(slot)) {
            return Err(Error::misuse(
                name,
                format!("its shader does not write @location({slot}): remove that target"),
            ));
        }
        let tested =
            outline.attaches(Aspect::Depth).is_some() && state.depth_compare != Some(wgpu::CompareFunction::Always);
        let masked = scissor.is_some()
            || entry.discards
            || entry.writes_sample_mask
            || entry.cover.is_none()
            || state.stencil.is_enabled();
        let mut uses = outline.uses(context.resources, state.blend.is_none() && !tested && !masked)?;
        bindings.declare(context.resources, name, [&vertex, &fragment].into_iter())?;
        let slots = bindings.link(context, &mut uses, &[&vertex, &fragment], &[], true)?;
        let raster = Raster::new(context.resources, outline, vertex, Some(fragment), slots, state.clone())?;
        Ok(outline.finish(uses, Work::Pixel { raster: Box::new(raster), scissor: *scissor, vertices }))
    }
}

single_node_pass!(Pixel);

/// What the planner needs to know to fuse a pixel node.
pub(super) fn facts(node: &Node, raster: &Raster, scissored: bool) -> PixelFacts {
    let Some(entry) = raster.fragment.as_ref().map(|fragment| fragment.entry()) else { return PixelFacts::default() };
    let covers =
        node.uses.iter().any(|used| matches!(used.role, Role::Color { write: Write::Overwrite { proven: true }, .. }));
    let own_reason = [
        (raster.state.blend.is_some(), "it blends"),
        (entry.discards, "it discards"),
        (scissored, "it has a scissor"),
        (raster.state.depth_compare.is_some() || raster.state.stencil.is_enabled(), "it uses depth or stencil"),
        (!covers, "it may leave pixels unwritten"),
    ];
    let own_reason = own_reason.into_iter().find(|(applies, _)| *applies).map(|(_, why)| why);
    let mut bindings = BindingCounts::default();
    for slot in &raster.slots {
        *match slot.layout.ty {
            BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => &mut bindings.uniforms,
            BindingType::Buffer { .. } => &mut bindings.storage_buffers,
            BindingType::Sampler(_) => &mut bindings.samplers,
            BindingType::StorageTexture { .. } => &mut bindings.storage_textures,
            _ => &mut bindings.textures,
        } += 1;
    }
    PixelFacts {
        not_producer: entry.not_producer.as_deref().or(own_reason).map(Into::into),
        not_consumer: entry.not_consumer.as_deref().map(Into::into),
        bindings,
    }
}
