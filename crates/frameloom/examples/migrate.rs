//! A wgpu renderer moved into a graph one pass at a time. Every step gives the same picture:
//! `cargo run --example migrate`.

mod headless;

use frameloom::{Graph, Pixel, Raw, Texture, wgpu, wgsl};

const HDR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// The renderer as it was: it draws a scene into a texture of its own, then tonemaps that.
#[derive(Clone)]
struct Renderer {
    scene: wgpu::RenderPipeline,
    tonemap: wgpu::RenderPipeline,
    tonemap_layout: wgpu::BindGroupLayout,
    hdr: wgpu::Texture,
}

impl Renderer {
    fn new(device: &wgpu::Device) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("shaders/migrate.wgsl"));
        let pipeline = |vertex, fragment, format: wgpu::TextureFormat| {
            let (options, targets) = (wgpu::PipelineCompilationOptions::default, &[Some(format.into())]);
            let (entry_point, buffers) = (Some(vertex), &[]);
            let vertex = wgpu::VertexState { module, entry_point, compilation_options: options(), buffers };
            let entry_point = Some(fragment);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: entry_point,
                layout: None,
                vertex,
                fragment: Some(wgpu::FragmentState { module, entry_point, compilation_options: options(), targets }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        let tonemap = pipeline("fullscreen", "tonemap", headless::FORMAT);
        let [width, height] = headless::SIZE;
        let hdr = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("hdr"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: HDR,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            ..frameloom::compat::TEXTURE
        });
        Self {
            scene: pipeline("triangle", "glow", HDR),
            tonemap_layout: tonemap.get_bind_group_layout(0),
            tonemap,
            hdr,
        }
    }

    fn draw_scene(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.scene);
        pass.draw(0..3, 0..1);
    }

    fn draw_tonemap(&self, pass: &mut wgpu::RenderPass, input: &wgpu::BindGroup) {
        pass.set_pipeline(&self.tonemap);
        pass.set_bind_group(0, input, &[]);
        pass.draw(0..3, 0..1);
    }

    fn scene_pass(&self, encoder: &mut wgpu::CommandEncoder) {
        self.draw_scene(&mut begin(encoder, &self.hdr));
    }

    fn tonemap_pass(&self, device: &wgpu::Device, encoder: &mut wgpu::CommandEncoder, output: &wgpu::Texture) {
        let hdr = self.hdr.create_view(&Default::default());
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&hdr) }];
        let layout = &self.tonemap_layout;
        let input = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        self.draw_tonemap(&mut begin(encoder, output), &input);
    }
}

fn begin<'a>(encoder: &'a mut wgpu::CommandEncoder, texture: &wgpu::Texture) -> wgpu::RenderPass<'a> {
    let view = &texture.create_view(&Default::default());
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() })
}

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let (renderer, output) = (Renderer::new(&device), graph.output());

    // Step 0: the renderer by itself.
    let target = graph.create_target(headless::SIZE)?;
    let mut encoder = device.create_command_encoder(&Default::default());
    renderer.scene_pass(&mut encoder);
    renderer.tonemap_pass(&device, &mut encoder, &target);
    queue.submit([encoder.finish()]);
    headless::save(&graph, &target, "migrate_0.png")?;

    // Step 1: the last pass becomes a raw node, with its old pipeline. The graph imports the texture that it reads.
    let hdr = graph.import_texture("hdr", &renderer.hdr);
    let old = renderer.clone();
    let tonemap =
        graph.add_raw_render(Raw::new("tonemap").sample(hdr).color(output.overwrite()), move |pass, frame| {
            let input = wgpu::BindingResource::TextureView(frame.view(hdr)?);
            old.draw_tonemap(pass, &frame.bind_group(&old.tonemap_layout, &[input])?);
            Ok(())
        });
    let mut encoder = device.create_command_encoder(&Default::default());
    renderer.scene_pass(&mut encoder);
    queue.submit([encoder.finish()]);
    show(&mut graph, "migrate_1.png")?;

    // Step 2: the pass before it follows. Now the graph can own `hdr`, resize it and share its memory.
    graph.set_texture(hdr, Texture::new(HDR));
    let scene = graph.add_raw_render(Raw::new("scene").color(hdr.clear()), move |pass, _frame| {
        renderer.draw_scene(pass);
        Ok(())
    });
    graph.move_before(scene, tonemap);
    show(&mut graph, "migrate_2.png")?;

    // Step 3: a pass is described, and its pipeline, layout and bind group can be deleted.
    graph.remove_pass(tonemap);
    graph.add_pass(Pixel::new("tonemap", wgsl!("shaders/migrate.wgsl")).entry("tonemap").bind("hdr", hdr).to(output));
    show(&mut graph, "migrate_3.png")
}

fn show(graph: &mut Graph, file: &str) -> headless::Result {
    let target = graph.create_target(headless::SIZE)?;
    graph.render(&(), &target)?;
    headless::save(graph, &target, file)
}
