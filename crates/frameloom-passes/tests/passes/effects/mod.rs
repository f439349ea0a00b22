//! The effect passes, on pictures made by the test.

mod alpha;
mod antialiasing;
mod bloom;
mod chain;
mod color;
mod exposure;
mod particles;
mod render_scale;
mod sort;
mod ssao;

use frameloom::wgpu;
use frameloom::wgpu::TextureFormat::{self, Depth32Float, Rgba16Float, Rgba32Float};
use frameloom::{Graph, Pixel, Shader, Texture, TextureHandle, Uniform};
use frameloom_passes::{Blit, Camera, CameraUniform};
use frameloom_testing::Gpu;
use glam::{Vec3, Vec4};

/// A graph that starts with a painted colour and depth.
struct Rig {
    graph: Graph,
    color: TextureHandle,
    depth: TextureHandle,
    camera: Uniform<CameraUniform>,
    painting: TextureHandle,
    size: [u32; 2],
    gpu: Gpu,
}

const PAINT: &str = "
    @group(0) @binding(0) var painting: texture_2d<f32>;
    struct Out { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }
    @fragment fn main(@builtin(position) at: vec4f) -> Out {
        let texel = textureLoad(painting, vec2i(at.xy), 0);
        return Out(vec4f(texel.rgb, 1.0), texel.a);
    }";

impl Rig {
    fn new(size: [u32; 2]) -> Self {
        Self::with(size, Rgba16Float, 1)
    }

    fn with(size: [u32; 2], output: TextureFormat, samples: u32) -> Self {
        let gpu = Gpu::new();
        let mut graph = Graph::new(&gpu.device, &gpu.queue, output);
        graph.settings_mut().poison = true;
        let color = graph.texture("color", Texture::new(Rgba16Float).samples(samples));
        let depth = graph.texture("depth", Texture::new(Depth32Float).samples(samples));
        let camera = graph.uniform("camera", CameraUniform::new(&Camera::default(), size));
        let painting = graph.import_texture("painting", &gpu.target(Rgba32Float, size));
        let paint = Pixel::new("paint", Shader::new("paint", PAINT)).bind("painting", painting);
        graph.add_pass(paint.to(color).depth(depth.clear()));
        Self { graph, color, depth, camera, painting, size, gpu }
    }

    /// Sets each pixel's colour, with its depth in `w`.
    fn paint_with_depth(&mut self, pixel: impl Fn(u32, u32) -> Vec4) {
        let [width, height] = self.size;
        let texels: Vec<_> = (0..width * height).map(|i| pixel(i % width, i / width)).collect();
        let texture = self.gpu.target(Rgba32Float, self.size);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 16), ..Default::default() };
        self.gpu.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(&texels), layout, texture.size());
        self.graph.replace_texture(self.painting, &texture);
    }

    fn paint(&mut self, pixel: impl Fn(u32, u32) -> Vec3) {
        self.paint_with_depth(|x, y| pixel(x, y).extend(0.0));
    }

    fn show(&mut self, texture: TextureHandle) {
        self.graph.add_pass(Blit::new(texture, self.graph.output()));
    }

    /// Why the next frame fails.
    fn error(&mut self) -> String {
        self.graph.render(&(), &self.gpu.target(Rgba16Float, self.size)).unwrap_err().to_string()
    }

    fn render(&mut self) -> Picture {
        let target = self.gpu.target(self.graph.format(self.graph.output()).unwrap(), self.size);
        self.graph.render(&(), &target).unwrap_or_else(|error| panic!("{error}"));
        let pixels = self.gpu.read_pixels(&target).iter().map(|pixel| Vec3::from_slice(pixel)).collect();
        Picture { pixels, width: self.size[0] }
    }
}

#[derive(Debug, PartialEq)]
struct Picture {
    pixels: Vec<Vec3>,
    width: u32,
}

impl Picture {
    fn at(&self, x: u32, y: u32) -> Vec3 {
        self.pixels[(y * self.width + x) as usize]
    }

    fn mean(&self) -> Vec3 {
        self.pixels.iter().sum::<Vec3>() / self.pixels.len() as f32
    }

    /// Each pixel's largest difference from what is expected, infinite where it is not a number.
    fn errors(&self, expected: impl Fn(u32, u32) -> Vec3) -> impl Iterator<Item = f32> {
        (0..).zip(&self.pixels).map(move |(i, &pixel)| {
            let error = (pixel - expected(i % self.width, i / self.width)).abs();
            if error.is_nan() { f32::INFINITY } else { error.max_element() }
        })
    }

    #[track_caller]
    fn assert_near(&self, tolerance: f32, expected: impl Fn(u32, u32) -> Vec3) {
        let (index, worst) = (0..).zip(self.errors(&expected)).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let (x, y) = (index % self.width, index / self.width);
        assert!(worst <= tolerance, "pixel {x}, {y} is {}, not {}", self.at(x, y), expected(x, y));
    }
}

/// Well-mixed bits from a number.
fn hash(seed: u32) -> u32 {
    (0..3).fold(seed, |bits, _| (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(0x9e37_79b9))
}

/// A colour with channels from 0 to 1 that half floats hold exactly.
fn noise(x: u32, y: u32) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|channel| (hash(x + (y << 12) + (channel << 24)) >> 24) as f32 / 256.0))
}
