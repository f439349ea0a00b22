//! A graph that draws to four columns, and small passes to fill them with.

use std::ops::{Deref, DerefMut, Range};

pub use frameloom::{wgpu::TextureFormat::*, *};
pub use frameloom_testing::Gpu;

pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
pub const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
pub const WHITE: [f32; 4] = [1.0; 4];
pub const SIZE: [u32; 2] = [4, 2];

type Variant = (&'static str, fn(&mut Graph));

/// Every way of running a frame that must give the same pixels.
const VARIANTS: &[Variant] = &[
    ("optimised", |_| {}),
    ("poisoned", |graph| graph.settings_mut().poison = true),
    ("reference", |graph| graph.set_optimizations(Optimizations::NONE)),
    #[cfg(feature = "vulkan")]
    ("vulkan", vulkan),
    #[cfg(feature = "vulkan")]
    ("vulkan, poisoned and tile-based", |graph| {
        vulkan(graph);
        (graph.settings_mut().poison, graph.settings_mut().tile_based) = (true, true);
    }),
    #[cfg(feature = "vulkan")]
    ("vulkan reference", |graph| {
        vulkan(graph);
        graph.set_optimizations(Optimizations::NONE);
    }),
];

#[cfg(feature = "vulkan")]
pub fn vulkan(graph: &mut Graph) {
    // SAFETY: no case keeps a graph texture, destroys anything during a frame, or draws out of range.
    assert!(unsafe { graph.enable_vulkan() }, "the tests run on a Vulkan device");
}

pub struct Rig<'a> {
    pub graph: Graph,
    pub target: wgpu::Texture,
    pub out: TextureHandle,
    pub gpu: &'a Gpu,
}

pub fn each_variant(case: impl Fn(&mut Rig)) {
    each_variant_on(&Gpu::new(), case);
}

pub fn each_variant_on(gpu: &Gpu, case: impl Fn(&mut Rig)) {
    for (name, configure) in VARIANTS {
        println!("variant: {name}");
        let mut rig = Rig::new(gpu);
        configure(&mut rig.graph);
        case(&mut rig);
    }
}

impl<'a> Rig<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let graph = Graph::new(&gpu.device, &gpu.queue, Rgba8Unorm);
        Self { out: graph.output(), graph, target: gpu.target(Rgba8Unorm, SIZE), gpu }
    }

    pub fn color(&mut self, name: &str) -> TextureHandle {
        self.graph.texture(name, color())
    }

    pub fn depth(&mut self, name: &str) -> TextureHandle {
        self.graph.texture(name, Texture::new(Depth32Float).output_size())
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        self.target = self.gpu.target(Rgba8Unorm, size);
    }

    pub fn try_frame(&mut self) -> Result<Outcome, Error> {
        self.graph.render(&(), &self.target)
    }

    #[track_caller]
    pub fn frame(&mut self) {
        match self.try_frame() {
            Ok(outcome) => assert_eq!(outcome, Outcome::Submitted),
            Err(error) => panic!("{error}"),
        }
    }

    /// Renders a frame and compares its columns, a letter each.
    #[track_caller]
    pub fn expect(&mut self, columns: &str) {
        self.frame();
        assert_eq!(self.columns(&self.target), columns, "{}", self.graph.report().unwrap());
    }

    /// Renders a frame and gives its first red value, from 0 to 255.
    #[track_caller]
    pub fn red(&mut self) -> u8 {
        self.frame();
        self.gpu.read_texture(&self.target, 0, 0)[0]
    }

    #[track_caller]
    pub fn expect_error(&mut self, words: &[&str]) -> Error {
        let error = self.try_frame().expect_err("the frame should fail");
        let text = error.to_string();
        assert!(words.iter().all(|word| text.contains(word)), "{text:?} should mention {words:?}");
        error
    }

    pub fn columns(&self, texture: &wgpu::Texture) -> String {
        let letter = |pixel: &[f32; 4]| match pixel[..3] {
            [r, g, b] if [r, g, b].iter().all(|&channel| channel == 0.0 || channel == 1.0) => {
                b".rgybmcw"[(r + 2.0 * g + 4.0 * b) as usize] as char
            }
            _ => '?',
        };
        let pixels = self.gpu.read_pixels(texture);
        let rows: Vec<String> =
            pixels.chunks(texture.width() as usize).map(|row| row.iter().map(letter).collect()).collect();
        assert!(rows.iter().all(|row| *row == rows[0]), "the rows differ: {rows:?}");
        rows[0].clone()
    }

    /// Checks the latest plan, where optimisations are on.
    pub fn plan_is(&self, check: impl FnOnce(&Report)) {
        if self.graph.settings().optimizations == Optimizations::ALL {
            let report = self.graph.report().unwrap();
            println!("{report}");
            check(&report);
        }
    }

    /// Adds a pass that paints some columns at a depth. `node` brings the attachments.
    pub fn paint(&mut self, node: Draw, color: [f32; 4], columns: Range<u32>, depth: f32) -> PassHandle<Paint> {
        self.graph.add_pass(Paint::new(node, color, columns, depth))
    }
}

impl Deref for Rig<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Rig<'_> {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}

pub fn color() -> Texture {
    Texture::new(Rgba8Unorm).output_size()
}

/// The nodes of each step that has any.
pub fn steps(report: &Report) -> Vec<String> {
    report.steps.iter().filter(|step| !step.nodes.is_empty()).map(|step| step.nodes.join(" ")).collect()
}

/// The load and store of each time that a resource is attached.
pub fn ops(report: &Report, resource: &str) -> Vec<String> {
    let attachments =
        report.steps.iter().flat_map(|step| &step.attachments).filter(|attachment| attachment.resource == resource);
    attachments.map(|attachment| format!("{} {}", attachment.load, attachment.store)).collect()
}

pub fn fragment(bindings: &str, value: &str) -> Shader {
    let main = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f";
    Shader::new("test.wgsl", format!("{bindings}\n{main} {{ let at = vec2i(p.xy); return {value}; }}"))
}

pub fn fill(name: &str, color: [f32; 4]) -> Pixel {
    Pixel::new(name, fragment("@group(0) @binding(0) var<uniform> color: vec4f;", "color")).uniform("color", color)
}

pub const SOURCE: &str = "@group(0) @binding(0) var source: texture_2d<f32>;";

/// An expression of `C`, the source at the same pixel.
pub fn effect(name: &str, source: TextureHandle, value: &str) -> Pixel {
    Pixel::new(name, fragment(SOURCE, &value.replace('C', "textureLoad(source, at, 0)"))).bind("source", source)
}

/// The source's first row, through a coordinate that is not the pixel's own, so that nothing fuses.
pub fn show(name: &str, source: TextureHandle) -> Pixel {
    effect(name, source, "textureLoad(source, vec2i(at.x % i32(textureDimensions(source).x), 0), 0)")
}

/// Red where the depth is below 1.
pub fn show_depth(name: &str, depth: TextureHandle) -> Pixel {
    effect(name, depth, "vec4f(f32(textureLoad(source, vec2i(at.x, 0), 0).x < 1.0), 0.0, 0.0, 1.0)")
}

/// Adds to the red channel, in steps of 1/255.
pub fn add_red(name: &str, source: TextureHandle, steps: u8) -> Pixel {
    effect(name, source, &format!("C + vec4f({steps}.0 / 255.0, 0.0, 0.0, 0.0)"))
}

pub const ADD: wgpu::BlendState = {
    let add = wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::One,
        dst_factor: wgpu::BlendFactor::One,
        operation: wgpu::BlendOperation::Add,
    };
    wgpu::BlendState { color: add, alpha: add }
};

pub fn quad_shader() -> Shader {
    Shader::new(
        "quad.wgsl",
        "struct Quad { color: vec4f, left: f32, right: f32, depth: f32 }
        @group(0) @binding(0) var<uniform> quad: Quad;
        @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            let corner = (0xb64u >> (2u * i)) & 3u;
            let x = select(quad.left, quad.right, (corner & 1u) == 1u);
            return vec4f(x / 2.0 - 1.0, f32(corner & 2u) - 1.0, quad.depth, 1.0);
        }
        @fragment fn one() -> @location(0) vec4f { return quad.color; }
        struct Two { @location(0) a: vec4f, @location(1) b: vec4f }
        @fragment fn two() -> Two { return Two(quad.color, quad.color.gbra); }
        struct Three { @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec4f }
        @fragment fn three() -> Three { return Three(quad.color, quad.color.gbra, quad.color.brga); }",
    )
}

pub fn quad([r, g, b, a]: [f32; 4], columns: Range<u32>, depth: f32) -> [f32; 8] {
    [r, g, b, a, columns.start as f32, columns.end as f32, depth, 0.0]
}

/// Draws one rectangle over some of the four columns.
pub struct Paint {
    node: Draw,
    pub pipeline: Pipeline,
    pub quad: [f32; 8],
    pub before: fn(&mut Recorder),
    pub skip: bool,
    handles: (Uniform<[f32; 8]>, NodeHandle),
}

impl Paint {
    pub fn new(node: Draw, color: [f32; 4], columns: Range<u32>, depth: f32) -> Self {
        let pipeline = Pipeline::new(quad_shader()).fragment("one");
        Self {
            node,
            pipeline,
            quad: quad(color, columns, depth),
            before: |_| {},
            skip: false,
            handles: Default::default(),
        }
    }

    pub fn with(self, change: impl FnOnce(Pipeline) -> Pipeline) -> Self {
        Self { pipeline: change(self.pipeline), ..self }
    }

    pub fn before(self, before: fn(&mut Recorder)) -> Self {
        Self { before, ..self }
    }
}

impl Pass for Paint {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let uniform = d.uniform("quad", self.quad);
        let node =
            d.draw(self.node.clone().bind("quad", uniform).pipeline(self.pipeline.clone()), |this, recorder, _| {
                (this.before)(recorder);
                recorder.draw(0..6, 0..1);
                Ok(())
            });
        self.handles = (uniform, node);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        p.set(self.handles.0, self.quad);
        if self.skip {
            p.skip(self.handles.1);
        }
        Ok(())
    }
}

/// Writes depth alone.
pub fn depth_only(node: Draw, columns: Range<u32>, depth: f32) -> Paint {
    Paint::new(node, WHITE, columns, depth).with(Pipeline::no_fragment)
}

pub fn compute(bindings: &str, body: &str) -> Shader {
    Shader::new(
        "test.wgsl",
        format!(
            "{bindings}\n@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}"
        ),
    )
}

pub fn buffer(gpu: &Gpu, contents: &[u32]) -> wgpu::Buffer {
    use wgpu::{BufferUsages as Usages, util::DeviceExt};
    let usage = Usages::STORAGE
        | Usages::UNIFORM
        | Usages::VERTEX
        | Usages::INDEX
        | Usages::INDIRECT
        | Usages::COPY_SRC
        | Usages::COPY_DST;
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(contents),
        usage,
    })
}

/// Shows a buffer's word for each column as a colour: bit 0 is red, 1 green and 2 blue.
pub fn show_words(name: &str, words: impl Into<Binding>) -> Pixel {
    let shader = fragment(
        "@group(0) @binding(0) var<storage> words: array<u32>;",
        "vec4f((vec4u(words[at.x]) >> vec4u(0, 1, 2, 3)) & vec4u(1))",
    );
    Pixel::new(name, shader).bind("words", words)
}
