//! Paints egui's triangles, as a described draw node that every executor can record.

mod meshes;
mod textures;

use std::{mem::offset_of, time::Duration};

use egui::{
    Context, FullOutput, PlatformOutput, Pos2, RawInput, Rect, TextureId, Ui, Vec2, ViewportId, epaint::Vertex,
};
use frameloom::{
    Declare, Draw, FrameData, Pass, PassResult, Pipeline, Prepare, Recorder, Sampler, Shader, TextureHandle, Uniform,
    compat,
    wgpu::{self, VertexAttribute, VertexFormat},
    wgsl,
};

use self::{
    meshes::{Batch, Buffers, Meshes},
    textures::Textures,
};
use crate::texels::drawing_to;

/// A pass that paints an egui interface over a texture. It needs no `egui-wgpu`, so it works on either wgpu.
///
/// ```
/// # use frameloom::*;
/// use frameloom_inspect::{Egui, egui};
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [64, 64]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, target.format());
/// let interface = graph.add_pass(Egui::new(graph.output()));
///
/// // Before a frame. With winit, egui-winit gathers the input and takes the output.
/// graph[interface].run(egui::RawInput::default(), |ui| _ = ui.button("Hello"));
/// graph.render(&(), &target)?;
/// # Ok::<(), Error>(())
/// ```
pub struct Egui {
    context: Context,
    target: TextureHandle,
    /// The graph's textures that pictures may show, by the number in their ids.
    shown: Vec<Option<TextureHandle>>,
    /// `shown`, as it was declared. Each has a pipeline, after the one for egui's own textures.
    declared: Vec<Option<TextureHandle>>,
    /// From points to clip space.
    scale: Uniform<[f32; 4]>,
    pixels_per_point: f32,
    /// The target's size and the largest texture, once there has been a frame.
    room: Option<([u32; 2], u32)>,
    repaint_after: Duration,
    textures: Textures,
    meshes: Meshes,
    buffers: Buffers,
    pub(crate) is_overlay: bool,
}

impl Egui {
    /// Paints over `target`, with an egui of its own.
    pub fn new(target: TextureHandle) -> Self {
        Self::with_context(target, Context::default())
    }

    /// Paints your egui, which must not have run yet: it sends each of its textures only once.
    pub fn with_context(target: TextureHandle, context: Context) -> Self {
        Self {
            context,
            target,
            shown: Vec::new(),
            declared: Vec::new(),
            scale: Uniform::default(),
            pixels_per_point: 1.0,
            room: None,
            repaint_after: Duration::ZERO,
            textures: Textures::default(),
            meshes: Meshes::default(),
            buffers: Buffers::default(),
            is_overlay: false,
        }
    }

    /// Its egui, for styles, for egui-winit, and for asking whether it wants the pointer or the keyboard.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Runs the interface, whose picture is painted in the frames from now on.
    ///
    /// An input with no screen rectangle means the whole target, as it was in the last frame.
    pub fn run(&mut self, mut input: RawInput, interface: impl FnMut(&mut Ui)) -> PlatformOutput {
        if let Some((size, largest_texture)) = self.room {
            let viewport = input.viewports.get(&input.viewport_id);
            let scale = self.context.zoom_factor() * viewport.and_then(|it| it.native_pixels_per_point).unwrap_or(1.0);
            let whole = Rect::from_min_size(Pos2::ZERO, Vec2::from(size.map(|side| side as f32)) / scale);
            input.screen_rect.get_or_insert(whole);
            // egui builds its fonts anew when this changes, and 2,048 is what it has taken so far.
            input.max_texture_side.get_or_insert(largest_texture.min(2048) as usize);
        }
        let output = self.context.run_ui(input, interface);
        self.show(output)
    }

    /// Takes what its [`context`](Self::context) gave when you ran it yourself, as an interface that changes the graph
    /// has to. Every run's output must come here.
    pub fn show(&mut self, mut output: FullOutput) -> PlatformOutput {
        self.textures.change(&output.textures_delta);
        output.textures_delta.clear();
        self.pixels_per_point = output.pixels_per_point;
        let meshes = Meshes::new(self.context.tessellate(output.shapes, self.pixels_per_point), self.pixels_per_point);
        self.buffers.are_current &= meshes == self.meshes;
        self.meshes = meshes;
        let viewport = output.viewport_output.get(&ViewportId::ROOT);
        self.repaint_after = viewport.map_or(Duration::ZERO, |viewport| viewport.repaint_delay);
        output.platform_output
    }

    /// How long after its last run the interface wants to run again with no input. `Duration::MAX` is never.
    pub fn repaint_after(&self) -> Duration {
        self.repaint_after
    }

    /// The id by which `ui.image` shows a texture of the graph, as it is when this pass runs. From now on the pass reads
    /// it in every frame, with linear filtering.
    pub fn texture(&mut self, texture: TextureHandle) -> TextureId {
        let position = |wanted| self.shown.iter().position(|&shown| shown == wanted);
        let index = position(Some(texture)).or_else(|| position(None)).unwrap_or(self.shown.len());
        self.shown.resize(self.shown.len().max(index + 1), None);
        self.shown[index] = Some(texture);
        TextureId::User(index as u64)
    }

    /// Stops reading a [`texture`](Self::texture). Its id may be given to another.
    pub fn forget_texture(&mut self, texture: TextureHandle) {
        self.shown.iter_mut().for_each(|shown| _ = shown.take_if(|shown| *shown == texture));
    }

    fn record(&self, recorder: &mut Recorder) {
        let (Some((vertices, _)), Some((indices, _))) = (&self.buffers.vertices, &self.buffers.indices) else { return };
        recorder.set_vertex_buffer(0, vertices, 0);
        recorder.set_index_buffer(indices, 0, wgpu::IndexFormat::Uint32);
        let mut bound = None;
        for Batch { texture, scissor: [x, y, width, height], indices } in &self.meshes.batches {
            let material = self.textures.material(*texture);
            let Some(pipeline) = material.map(|_| 0).or_else(|| self.pipeline_of(*texture)) else { continue };
            if bound.replace(texture) != Some(texture) {
                recorder.set_pipeline(pipeline);
                material.into_iter().for_each(|material| recorder.set_material(1, material));
            }
            recorder.set_scissor(*x, *y, *width, *height);
            recorder.draw_indexed(indices.clone(), 0, 0..1);
        }
    }

    fn pipeline_of(&self, texture: TextureId) -> Option<usize> {
        let TextureId::User(index) = texture else { return None };
        let up_to = self.declared.get(..=usize::try_from(index).ok()?)?;
        up_to.last()?.map(|_| up_to.iter().flatten().count())
    }
}

/// `texel`, for a texture of the graph with this name.
fn graph_texel(name: &str, format: wgpu::TextureFormat) -> Shader {
    let convert = if compat::holds_linear_light(format) { "as_srgb" } else { "" };
    let text = format!(
        "@group(0) @binding(1) var {name}: texture_2d<f32>;
         @group(0) @binding(2) var linear: sampler;
         fn texel(uv: vec2f) -> vec4f {{ return {convert}(textureSampleLevel({name}, linear, uv, 0.0)); }}"
    );
    Shader::new("graph texture in egui", text)
}

impl<D: FrameData> Pass<D> for Egui {
    fn name(&self) -> &str {
        if self.is_overlay { "overlay" } else { "egui" }
    }

    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let attribute =
            |shader_location, format, offset: usize| VertexAttribute { format, offset: offset as u64, shader_location };
        let attributes = [
            attribute(0, VertexFormat::Float32x2, offset_of!(Vertex, pos)),
            attribute(1, VertexFormat::Float32x2, offset_of!(Vertex, uv)),
            attribute(2, VertexFormat::Unorm8x4, offset_of!(Vertex, color)),
        ];
        let shader = drawing_to(d, self.target, wgsl!("painter.wgsl"))?;
        let pipeline = |texel| {
            Pipeline::new(shader.clone().and(texel))
                .vertex_buffer::<Vertex>(&attributes)
                .blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING)
        };
        self.scale = d.uniform("scale", [0.0; 4]);
        let mut node = Draw::new(Pass::<D>::name(self)).color(self.target).bind("scale", self.scale);
        node = node.pipeline(pipeline(wgsl!("image.wgsl")).material(1));
        for (index, &texture) in self.shown.iter().flatten().enumerate() {
            let name = format!("texture_{index}");
            node = node.bind(&name, texture).bind("linear", Sampler::LINEAR);
            node = node.pipeline(pipeline(graph_texel(&name, d.format(texture)?)));
        }
        self.declared = self.shown.clone();
        d.draw(node, |this, recorder, _| {
            this.record(recorder);
            Ok(())
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if self.meshes.has_callbacks {
            return Err(
                "it cannot run egui's paint callbacks: draw in a pass of the graph, and show `Egui::texture`".into()
            );
        }
        if self.shown != self.declared {
            p.declare_again();
        }
        let size = p.size(self.target);
        let largest_texture = self.room.map_or_else(|| p.device().limits().max_texture_dimension_2d, |room| room.1);
        self.room = Some((size, largest_texture));
        let [x, y] = size.map(|pixels| 2.0 * self.pixels_per_point / pixels as f32);
        p.set(self.scale, [x, -y, -1.0, 1.0]);
        self.textures.upload(p)?;
        self.buffers.upload(&self.meshes, p);
        Ok(())
    }

    fn device_replaced(&mut self, _: &wgpu::Device, _: &wgpu::Queue) {
        (self.buffers, self.room) = Default::default();
        self.textures.forget_device();
    }

    fn is_tool(&self) -> bool {
        self.is_overlay
    }
}
