use frameloom::{
    Dispatch, Draw, Graph, Optimizations, PassHandle, Raw, Readback, Shader, Texture, TextureHandle,
    wgpu::{self, TextureFormat::*},
};
use frameloom_inspect::{Overdraw, Scope};
use frameloom_testing::Gpu;

use crate::frames::{cover, effect, fill, flat, rectangle};

/// Left, top, width and height.
type Area = [u32; 4];

const SIDE: u32 = 20;
const ALL: Area = [0, 0, SIDE, SIDE];
const A: Area = [1, 2, 9, 7];
const B: Area = [6, 4, 13, 16];

struct Counted {
    graph: Graph,
    overdraw: Overdraw,
    readback: PassHandle<Readback>,
    target: wgpu::Texture,
}

impl Counted {
    fn new(gpu: &Gpu, add_passes: impl FnOnce(&mut Graph)) -> Self {
        let mut graph = Graph::new(&gpu.device, &gpu.queue, Rgba8Unorm);
        add_passes(&mut graph);
        let mut overdraw = Overdraw::new(&mut graph);
        overdraw.scope = Some(Scope::Frame);
        let readback = graph.add_pass(Readback::new(overdraw.counts()).every_frame());
        Self { graph, overdraw, readback, target: gpu.target(Rgba8Unorm, [SIDE; 2]) }
    }

    fn render(&mut self) {
        self.overdraw.update(&mut self.graph).unwrap();
        self.graph.render(&(), &self.target).unwrap();
    }

    /// Checks that each pixel's count is the number of these areas that hold it.
    #[track_caller]
    fn expect(&mut self, gpu: &Gpu, areas: &[Area]) {
        self.render();
        gpu.wait();
        let counts = self.graph[self.readback].take().unwrap().to_vec::<u32>();
        let count = |pixel: u32| {
            let (x, y) = (pixel % SIDE, pixel / SIDE);
            areas
                .iter()
                .filter(|[left, top, w, h]| (*left..left + w).contains(&x) && (*top..top + h).contains(&y))
                .count() as u32
        };
        assert_eq!(counts, (0..SIDE * SIDE).map(count).collect::<Vec<_>>());
    }
}

/// Two rectangles on a texture, which is then shown.
fn two_rectangles(graph: &mut Graph, texture: Texture, first: impl Fn(TextureHandle) -> TextureHandle) {
    let color = graph.texture("color", texture);
    rectangle(graph, "a", Draw::new("a").color(first(color)).pipeline(flat("1.0, 0.0, 0.0, 1.0")), A);
    rectangle(graph, "b", Draw::new("b").color(color).pipeline(flat("0.5, 1.0, 0.0, 1.0")), B);
    graph.add_pass(effect("show", color, "c").to(graph.output()));
}

#[test]
fn colour_is_counted_however_its_texture_starts() {
    let gpu = Gpu::new();
    let starts: [fn(TextureHandle) -> TextureHandle; 3] = [|t| t, |t| t.clear_to([0.0, 1.0, 0.0, 1.0]), |t| t.clear()];
    for (format, samples) in [(Rgba8Unorm, 1), (Rgba8UnormSrgb, 4), (Rgba16Float, 1), (Rg8Unorm, 4), (R32Float, 1)] {
        for (start, optimizations) in
            starts.into_iter().zip([Optimizations::NONE, Optimizations::ALL, Optimizations::ALL])
        {
            let texture = Texture::new(format).samples(samples).clear_color([0.3, 0.1, 0.7, 0.9]);
            let mut counted = Counted::new(&gpu, |graph| two_rectangles(graph, texture, start));
            counted.graph.set_optimizations(optimizations);
            counted.expect(&gpu, &[A, B, ALL]);
        }
    }
}

#[test]
fn depth_is_counted_where_the_test_passes() {
    let gpu = Gpu::new();
    for (format, samples) in [(Depth32Float, 1), (Depth24PlusStencil8, 4), (Depth16Unorm, 1)] {
        let mut counted = Counted::new(&gpu, |graph| {
            let depth = graph.texture("depth", Texture::new(format).samples(samples));
            for (area, depth) in [(A, depth.clear()), ([1, 2, 12, 7], depth)] {
                let node = Draw::new("depth").depth(depth).side_effect().pipeline(flat("1.0").no_fragment());
                rectangle(graph, "depth", node, area);
            }
        });
        counted.expect(&gpu, &[A, [10, 2, 3, 7]]);
    }
}

#[test]
fn one_changed_sample_touches_its_pixel() {
    let gpu = Gpu::new();
    let mut counted = Counted::new(&gpu, |graph| {
        let color = graph.texture("color", Texture::new(Rgba8Unorm).samples(4));
        let node = Draw::new("edge").color(color).side_effect().pipeline(flat("1.0"));
        // Its left column has one sample inside it.
        rectangle(graph, "edge", node, [1.75, 2.0, 8.25, 7.0]);
    });
    counted.expect(&gpu, &[A]);
}

#[test]
fn raw_passes_and_compute_passes_are_counted() {
    let gpu = Gpu::new();
    let source = wgpu::ShaderSource::Wgsl(cover("1.0").into());
    let module = &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let (entry_point, compilation_options) = (None, wgpu::PipelineCompilationOptions::default());
    let targets = &[Some(Rgba8Unorm.into())];
    let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState { module, entry_point, compilation_options, targets }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let mut counted = Counted::new(&gpu, |graph| {
        graph.add_fn("raw", move |d| {
            let pipeline = pipeline.clone();
            d.raw_render(Raw::new("raw").color(d.output().clear()), move |_, pass, _| {
                pass.set_pipeline(&pipeline);
                pass.set_scissor_rect(B[0], B[1], B[2], B[3]);
                pass.draw(0..6, 0..1);
                Ok(())
            });
            Ok(())
        });
        let ids = graph.texture("ids", Texture::new(R32Sint));
        let text = "@group(0) @binding(0) var ids: texture_storage_2d<r32sint, write>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { textureStore(ids, id.xy, vec4i(-1)); }";
        graph.add_pass(Dispatch::new("ids", Shader::new("ids", text)).bind("ids", ids).groups(8, 5, 1).side_effect());
    });
    counted.expect(&gpu, &[B, [0, 0, 8, 5]]);
}

#[test]
fn passes_that_do_not_run_are_not_counted() {
    let gpu = Gpu::new();
    let (mut sometimes, mut dead) = Default::default();
    let mut counted = Counted::new(&gpu, |graph| {
        dead = graph.texture("dead", Texture::new(Rgba8Unorm));
        graph.add_pass(fill("dead", "1.0").to(dead));
        sometimes = graph.add_pass(fill("sometimes", "1.0").skippable().to(graph.output()));
    });
    counted.render();
    gpu.wait();
    counted.graph[counted.readback].take();
    counted.expect(&gpu, &[ALL]);
    counted.graph[sometimes].set_skipped(true);
    counted.expect(&gpu, &[]);
    counted.graph.insert_after(sometimes, effect("revive", dead, "c").to(counted.graph.output()));
    counted.expect(&gpu, &[ALL]);
    counted.expect(&gpu, &[ALL, ALL]);
}

#[test]
fn one_pass_is_stretched_over_the_output_and_the_frame_leaves_other_sizes_out() {
    let gpu = Gpu::new();
    let mut small = Default::default();
    let mut counted = Counted::new(&gpu, |graph| {
        two_rectangles(graph, Texture::new(Rgba8Unorm), TextureHandle::clear);
        let atlas = graph.texture("atlas", Texture::new(Rgba8Unorm).mips(2).layers(3));
        let node = Draw::new("small").color(atlas.mip(1).layer(2)).side_effect().pipeline(flat("1.0"));
        small = rectangle(graph, "small", node, [1, 1, 3, 2]);
    });
    counted.expect(&gpu, &[A, B, ALL]);
    counted.overdraw.scope = Some(Scope::Pass(small));
    counted.expect(&gpu, &[[2, 2, 6, 4]]);
}

#[test]
fn the_heatmap_paints_the_counts_and_leaves_no_trace() {
    let gpu = Gpu::new();
    let mut counted = Counted::new(&gpu, |graph| two_rectangles(graph, Texture::new(Rgba8Unorm), TextureHandle::clear));
    counted.graph.remove_pass(counted.readback);
    let mut frame = |scope| {
        counted.overdraw.scope = scope;
        counted.render();
        (gpu.read_pixels(&counted.target), counted.graph.report().unwrap().to_string())
    };
    let (plain, heat, again) = (frame(None), frame(Some(Scope::Frame)), frame(None));
    assert_eq!(plain, again);
    assert_eq!(counted.overdraw.floor(&counted.graph), 1);
    assert_eq!(plain.1, heat.1);
    for (pixel, count) in [(0, 1), (2 * SIDE + 1, 2), (5 * SIDE + 7, 3)] {
        for (channel, code) in Overdraw::COLORS[count - 1].into_iter().enumerate() {
            let expected = 0.9 * f32::from(code) / 255.0 + 0.1 * plain.0[pixel as usize][channel];
            assert!((heat.0[pixel as usize][channel] - expected).abs() < 0.01, "count {count}");
        }
    }
}

#[test]
fn a_target_that_cannot_be_sampled_still_gets_a_heatmap() {
    let gpu = Gpu::new();
    let mut counted = Counted::new(&gpu, |graph| {
        two_rectangles(graph, Texture::new(Rgba8Unorm), TextureHandle::clear);
        rectangle(graph, "unseen", Draw::new("unseen").color(graph.output()).pipeline(flat("0.25")), A);
    });
    counted.target = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: counted.target.size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        ..frameloom::compat::TEXTURE
    });
    counted.expect(&gpu, &[A, B, ALL]);
}
