use frameloom_plan::{BindingCounts, PixelFacts, Role, Write};
use wgpu::{BindingType, BufferBindingType};

use super::{
    Context, Node, Raster, Source, State, Work,
    binding::{Bindings, binding_methods, offset_method, single_node_pass},
    link::{Request, link},
    outline::{Outline, attachment_methods, flag_methods},
    raster::{Stages, state_methods},
};
use crate::{
    Error, Resources, Shader,
    shaders::{Fullscreen, VertexChoice},
    slots::Id,
};

/// A fragment shader run over its whole target: a post effect. It is a pass by itself, or a node for
/// [`Declare::pixel`](crate::Declare::pixel).
///
/// The shader needs no vertex stage, though it [may have one](Self::vertex). Without, it may take `@builtin(position)`, and `@location(0) uv: vec2f` with the origin at
/// the top left. It may read the texture that it draws to: it sees what was there before. Where it reads an input
/// only at its own pixel, the graph fuses it with the shader that wrote that input. Its depth test is `Always` by
/// default, and its fragments have a depth of 0 unless the shader writes one.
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
    blend_constant: Option<[f32; 4]>,
    stencil_reference: u32,
    /// The uniform that holds those two, once the node has declared.
    constants: Option<Id>,
}

/// The bits of a pixel node's blend constant, and its stencil reference.
pub(crate) type PixelConstants = [u32; 5];

impl Pixel {
    /// A node that runs the shader's only fragment entry point.
    pub fn new(name: &str, shader: Shader) -> Self {
        Self {
            outline: Outline::new(name),
            bindings: Bindings::default(),
            skipped: false,
            shader,
            entry: None,
            vertex: VertexChoice::default(),
            state: State::default(),
            scissor: None,
            blend_constant: None,
            stencil_reference: 0,
            constants: None,
        }
    }

    /// Picks the fragment entry point.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    binding_methods!();
    offset_method!();
    state_methods!();
    attachment_methods!(to);
    flag_methods!();

    /// Draws only inside this rectangle, as far as it lies in the target.
    ///
    /// A `clear()` on its target concerns all of that, so it is refused where it would wipe something outside.
    pub fn scissor(self, x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { scissor: Some([x, y, width, height]), ..self }
    }

    /// Sets the colour of the constant blend factors. [`set_blend_constant`](Self::set_blend_constant) changes it.
    pub fn blend_constant(mut self, color: wgpu::Color) -> Self {
        self.set_blend_constant(color);
        self
    }

    /// Sets the stencil test's reference value, 0 by default. [`set_stencil_reference`](Self::set_stencil_reference)
    /// changes it.
    pub fn stencil_reference(mut self, reference: u32) -> Self {
        self.set_stencil_reference(reference);
        self
    }

    /// Changes the blend constant without planning, once this is a pass of a graph.
    pub fn set_blend_constant(&mut self, wgpu::Color { r, g, b, a }: wgpu::Color) {
        self.blend_constant = Some([r, g, b, a].map(|channel| channel as f32));
    }

    /// Changes the stencil reference without planning, once this is a pass of a graph.
    pub fn set_stencil_reference(&mut self, reference: u32) {
        self.stencil_reference = reference;
    }

    fn constants(&self) -> PixelConstants {
        let [r, g, b, a] = self.blend_constant.unwrap_or_default().map(f32::to_bits);
        [r, g, b, a, self.stencil_reference]
    }

    /// Hands over what was set since the node declared.
    #[inline]
    pub(crate) fn upload(&mut self, resources: &mut Resources) -> Result<(), Error> {
        if let Some(id) = self.constants {
            resources.set_bytes(id, bytemuck::bytes_of(&self.constants()));
        }
        self.bindings.upload(resources, &self.outline.name)
    }

    /// The uniform for the blend constant and the stencil reference, if the state reads either.
    fn declare_constants(&self, resources: &mut Resources) -> Result<Option<Id>, Error> {
        let mut blends = self.outline.colors().filter_map(|(slot, _)| self.state.target(slot).0);
        let blends_constant = blends.any(|blend| blend.color.uses_constant() || blend.alpha.uses_constant());
        let problem = if blends_constant && self.blend_constant.is_none() {
            "it has a constant blend factor: add `.blend_constant(..)`"
        } else if self.stencil_reference != 0 && !self.state.stencil.is_enabled() {
            "it has a stencil reference and no stencil test: add `.stencil_state(..)`"
        } else {
            let name = format!("{}.constants", self.name());
            let is_read = blends_constant || self.state.stencil.is_enabled();
            return Ok(is_read.then(|| resources.uniform_bytes(&name, bytemuck::bytes_of(&self.constants()))));
        };
        Err(Error::misuse(self.name(), problem))
    }

    /// Whether it replaces every channel of every sample, as far as its state tells.
    fn replaces_all(&self) -> bool {
        let Self { outline, state, .. } = self;
        let tested = state.depth_compare.is_some_and(|compare| compare != wgpu::CompareFunction::Always);
        let masked = state.stencil.is_enabled() || state.alpha_to_coverage || state.masked_samples != 0;
        let replaces = |(slot, _)| state.target(slot) == (None, wgpu::ColorWrites::ALL);
        self.scissor.is_none() && !tested && !masked && outline.colors().all(replaces)
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        self.constants = self.declare_constants(context.resources)?;
        let replaces_all = self.replaces_all();
        let Self { outline, bindings, state, scissor, constants, .. } = self;
        let name = &*outline.name;
        let Fullscreen { vertex, fragment, vertices, topology } =
            context.shaders.fullscreen(&self.shader, self.entry.as_deref(), &self.vertex, name)?;
        state.primitive.topology = topology;
        let entry = fragment.entry();
        if outline.intents.is_empty() {
            return Err(Error::misuse(name, "it draws to nothing: add `.to(..)`"));
        }
        let is_written = |slot| !state.target(slot).1.is_empty();
        if let Some((slot, _)) = outline.colors().find(|(slot, _)| !entry.outputs.contains(slot) && is_written(*slot)) {
            return Err(Error::misuse(
                name,
                format!("its shader does not write @location({slot}): remove that target"),
            ));
        }
        let covers = replaces_all && entry.cover.is_some() && !entry.discards && !entry.writes_sample_mask;
        let mut uses = outline.uses(context.resources, covers)?;
        uses.parameters.extend(*constants);
        bindings.declare(context.resources, name, [&vertex, &fragment].into_iter())?;
        let request =
            Request { stages: &[&vertex, &fragment], bindings: &[bindings], fullscreen: true, ..Request::default() };
        let interface = link(context, &mut uses, &request)?;
        let stages = Stages { task: None, vertex, fragment: Some(fragment) };
        let raster = Raster::new(context, outline, stages, interface, state.clone(), wgpu::CompareFunction::Always)?;
        let raster = Box::new(Raster { constants: *constants, ..raster });
        outline.finish(context.resources, uses, Work::Pixel { raster, scissor: *scissor, vertices })
    }
}

single_node_pass!(Pixel);

/// What the planner needs to know to fuse a pixel node.
pub(super) fn facts(node: &Node, raster: &Raster, scissored: bool) -> PixelFacts {
    let Some(entry) = raster.fragment.as_ref().map(|fragment| fragment.entry()) else { return PixelFacts::default() };
    let covers =
        node.uses.iter().any(|used| matches!(used.role, Role::Color { write: Write::Overwrite { proven: true }, .. }));
    let state = &raster.state;
    let (blend, channels) = state.target(0);
    let is_masked = state.alpha_to_coverage || state.masked_samples != 0 || entry.writes_sample_mask;
    let keeps_some = blend.is_some() || entry.discards || channels != wgpu::ColorWrites::ALL;
    let own_reason = [
        (
            blend.is_some_and(|it| !frameloom_shader::can_fuse_blend(&it)),
            "it blends with a constant or a second output",
        ),
        (scissored, "it has a scissor"),
        (state.depth_compare.is_some() || state.stencil.is_enabled(), "it uses depth or stencil"),
        (is_masked || entry.cover.is_none() || !(covers || keeps_some), "it may leave pixels unwritten"),
    ];
    let own_reason = own_reason.into_iter().find(|(applies, _)| *applies).map(|(_, why)| why);
    let read_once = entry.bindings.iter().filter(|binding| binding.is_read_once);
    let single_reads = read_once.filter_map(|binding| match raster.slots.iter().find(|it| it.is_at(binding))?.source {
        Source::Use(used) => Some(used),
        _ => None,
    });
    let mut bindings = BindingCounts { uniforms: raster.immediate.is_some().into(), ..Default::default() };
    for slot in &raster.slots {
        *match slot.layout.ty {
            BindingType::Buffer { ty: BufferBindingType::Uniform, .. } => &mut bindings.uniforms,
            BindingType::Buffer { .. } => &mut bindings.storage_buffers,
            BindingType::Sampler(_) => &mut bindings.samplers,
            BindingType::StorageTexture { .. } => &mut bindings.storage_textures,
            _ => &mut bindings.textures,
        } += 1;
    }
    // A fused shader has its bindings in groups of its own, which are made before recording.
    let is_dynamic = raster.slots.iter().any(|slot| slot.is_dynamic());
    let dynamic = is_dynamic.then_some("it has a binding array or a dynamic offset");
    let not_producer = entry.not_producer.as_deref().or(own_reason).or(dynamic);
    PixelFacts {
        not_producer: not_producer.map(Into::into),
        not_consumer: entry.not_consumer.as_deref().or(dynamic).map(Into::into),
        not_compute: entry.not_compute.as_deref().or(own_reason).or(dynamic).map(Into::into),
        draws_over: keeps_some && not_producer.is_none(),
        mirrored: Default::default(),
        single_reads: single_reads.collect(),
        bindings,
    }
}
