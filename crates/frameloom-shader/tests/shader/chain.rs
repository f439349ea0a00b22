//! Draws a chain of shaders pass by pass, and fused.

use frameloom_shader::{Code, FULLSCREEN_WGSL, FuseStage, Fused, Module, Origin, ShaderError, fuse};
use frameloom_testing::Gpu;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BindingType, TextureFormat};

use crate::{fragment, parse};

/// Odd, so that quads hang over the edge.
pub const SIZE: [u32; 2] = [19, 15];

pub type Pixels = Vec<[f32; 4]>;

/// A shader whose value differs in each pixel and channel, and is exact in half floats.
pub const PATTERN: &str = "@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
    return (vec4f(p.xy, p.x + p.y, 19 - p.x) * vec4f(3, 5, 2, 4) + 0.5) / 128;
}";

pub struct Link {
    module: Module,
    inputs: Vec<(&'static str, usize)>,
    format: TextureFormat,
}

pub fn link(source: &str, inputs: &[(&'static str, usize)], format: TextureFormat) -> Link {
    Link::of(parse(source), inputs, format)
}

impl Link {
    pub fn of(module: Module, inputs: &[(&'static str, usize)], format: TextureFormat) -> Self {
        Self { module, inputs: inputs.to_vec(), format }
    }
}

pub fn fuse_links(links: &[Link]) -> Result<Fused, ShaderError> {
    let entries: Vec<_> = links.iter().map(|link| fragment(&link.module)).collect();
    let stages = links.iter().zip(&entries).map(|(Link { module, inputs, format }, entry)| FuseStage {
        module,
        entry,
        over: None,
        inputs: inputs.clone(),
        format: *format,
    });
    fuse(&stages.collect::<Vec<_>>())
}

enum Resource {
    Texture(wgpu::TextureView),
    Buffer(wgpu::Buffer),
    Sampler(wgpu::Sampler),
}

/// The unfused picture, then the fused one. Textures that no stage writes hold [`PATTERN`], and each stage's buffers
/// hold floats that count up from a number of its own.
pub fn draw_both(gpu: &Gpu, links: &[Link]) -> (Pixels, Pixels) {
    draw_both_for(gpu, links, wgpu::Backend::Vulkan)
}

/// With the fused shader in the form that this back end gets.
pub fn draw_both_for(gpu: &Gpu, links: &[Link], backend: wgpu::Backend) -> (Pixels, Pixels) {
    let native = wgpu::Backend::Vulkan;
    let view = |texture: &wgpu::Texture| Resource::Texture(texture.create_view(&Default::default()));
    // Only on demand: older validation layers see a hazard when memory that was drawn to but never read is reused.
    let pattern = std::cell::LazyCell::new(|| {
        draw(gpu, (&parse(PATTERN), native), TextureFormat::Rgba16Float, &|_, _| unreachable!())
    });
    let outside = |stage: usize, ty| match ty {
        BindingType::Texture { .. } => view(&pattern),
        BindingType::Sampler(_) => Resource::Sampler(gpu.device.create_sampler(&Default::default())),
        _ => buffer(gpu, &(0..64).map(|index| (stage * 64 + index) as f32 / 256.0).collect::<Vec<_>>()),
    };
    let mut outputs = Vec::new();
    for (stage, link) in links.iter().enumerate() {
        let output = draw(gpu, (&link.module, native), link.format, &|name, ty| {
            let input = link.inputs.iter().find(|(input, _)| *input == name);
            input.map_or_else(|| outside(stage, ty), |&(_, writer)| view(&outputs[writer]))
        });
        outputs.push(output);
    }
    let (Fused { module, origins, .. }, last) = (fuse_links(links).unwrap(), outputs.last().unwrap());
    let fused = draw(gpu, (&module, backend), last.format(), &|name, ty| match origins
        .iter()
        .find(|(bound, _)| bound == name)
    {
        Some((_, Origin::Stage { stage, .. })) => outside(*stage, ty),
        Some((_, Origin::TargetSize)) => buffer(gpu, &[SIZE[0], SIZE[1], 0, 0]),
        other => panic!("`{name}` has the origin {other:?}"),
    });
    (gpu.read_pixels(last), gpu.read_pixels(&fused))
}

fn buffer<T: bytemuck::Pod>(gpu: &Gpu, contents: &[T]) -> Resource {
    Resource::Buffer(gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(contents),
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE,
    }))
}

/// The layouts come from reflection, so wgpu checks that too.
fn draw(
    gpu: &Gpu,
    (module, backend): (&Module, wgpu::Backend),
    format: TextureFormat,
    find: &dyn Fn(&str, BindingType) -> Resource,
) -> wgpu::Texture {
    let (device, bindings) = (&gpu.device, &fragment(module).bindings);
    let (layouts, groups): (Vec<_>, Vec<_>) = (0..2)
        .map(|group| {
            let members = bindings.iter().filter(|used| used.group == group);
            bind_group(
                device,
                &members.map(|used| (used.binding, used.ty, find(&used.name, used.ty))).collect::<Vec<_>>(),
            )
        })
        .unzip();
    let bind_group_layouts = &[Some(&layouts[0]), Some(&layouts[1])];
    let layout =
        device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
    let compile = |code: Code| {
        let source = match code {
            Code::Wgsl(text) => wgpu::ShaderSource::Wgsl(text.to_owned().into()),
            Code::Ir(ir) => wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(*ir)),
        };
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module: &compile(Code::Wgsl(FULLSCREEN_WGSL)),
            entry_point: Some("fullscreen"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &compile(module.code(backend).unwrap()),
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let target = gpu.target(format, SIZE);
    let view = &target.create_view(&Default::default());
    let attachment =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
    pass.draw(0..3, 0..1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    // A shader is free to ignore the uv, though older validation layers remark on it.
    let messages = gpu.take_messages();
    assert!(messages.iter().all(|message| message.contains("OutputNotConsumed")), "{messages:#?}");
    target
}

fn bind_group(
    device: &wgpu::Device,
    members: &[(u32, BindingType, Resource)],
) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    let visibility = wgpu::ShaderStages::FRAGMENT;
    let (slots, entries): (Vec<_>, Vec<_>) = members
        .iter()
        .map(|&(binding, ty, ref resource)| {
            let resource = match resource {
                Resource::Texture(view) => BindingResource::TextureView(view),
                Resource::Buffer(buffer) => buffer.as_entire_binding(),
                Resource::Sampler(sampler) => BindingResource::Sampler(sampler),
            };
            (
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None },
                wgpu::BindGroupEntry { binding, resource },
            )
        })
        .unzip();
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &slots });
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries });
    (layout, group)
}
