//! The wgpu boilerplate that hand-written contenders and raw nodes share.

/// A shader module.
pub fn module(device: &wgpu::Device, wgsl: &str) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    })
}

/// A pipeline of the module's only compute entry point, with a derived layout.
pub fn compute_pipeline(device: &wgpu::Device, module: &wgpu::ShaderModule) -> wgpu::ComputePipeline {
    let (label, layout, entry_point, compilation_options, cache) = Default::default();
    let descriptor = wgpu::ComputePipelineDescriptor { label, layout, module, entry_point, compilation_options, cache };
    device.create_compute_pipeline(&descriptor)
}

/// Describes a pipeline of the module's only vertex and fragment entry points, with a derived layout.
pub fn render_descriptor<'a>(
    module: &'a wgpu::ShaderModule,
    targets: &'a [Option<wgpu::ColorTargetState>],
) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    }
}

/// A bind group with these resources at bindings 0, 1, 2 and so on.
pub fn bind_group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// A colour attachment that is stored.
pub fn attachment(view: &wgpu::TextureView, load: wgpu::LoadOp<wgpu::Color>) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

/// The load op of a pass that draws over every pixel.
pub fn dont_care() -> wgpu::LoadOp<wgpu::Color> {
    // SAFETY: it is used only for passes that write every pixel, without blending.
    wgpu::LoadOp::DontCare(unsafe { wgpu::LoadOpDontCare::enabled() })
}

/// The parameters of every pass, four words each, sent in one write.
pub struct Parameters {
    buffer: wgpu::Buffer,
    /// From one pass's parameters to the next, in units of 16 bytes.
    stride: usize,
    values: Vec<[u32; 4]>,
}

impl Parameters {
    /// Zeros for this many passes.
    pub fn new(device: &wgpu::Device, passes: usize) -> Self {
        let stride = (device.limits().min_uniform_buffer_offset_alignment as usize).div_ceil(16);
        let values = vec![[0; 4]; passes.max(1) * stride];
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Self { buffer: crate::gpu::buffer(device, values.len() as u64 * 16, usage), stride, values }
    }

    /// What a pass binds.
    pub fn binding(&self, pass: usize) -> wgpu::BindingResource<'_> {
        let (offset, size) = ((pass * self.stride * 16) as u64, wgpu::BufferSize::new(16));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffer, offset, size })
    }

    /// Sends new values for all passes.
    pub fn upload(&mut self, queue: &wgpu::Queue, value: impl Fn(usize) -> [u32; 4]) {
        self.values.iter_mut().step_by(self.stride).enumerate().for_each(|(pass, held)| *held = value(pass));
        queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&self.values));
    }
}

/// A pipeline that draws to one target of this format.
pub fn render_pipeline(device: &wgpu::Device, wgsl: &str, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    device.create_render_pipeline(&render_descriptor(&module(device, wgsl), &[Some(format.into())]))
}

/// Opens a render pass on one target.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let color_attachments = &[Some(attachment(view, load))];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() })
}

/// Draws over all of a target in a pass of its own, without clearing it.
pub fn effect(
    encoder: &mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    pipeline: &wgpu::RenderPipeline,
    group: &wgpu::BindGroup,
) {
    let mut pass = begin(encoder, view, dont_care());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, group, &[]);
    pass.draw(0..3, 0..1);
}

/// The vertex stage of an [`effect`].
pub const FULLSCREEN: &str = "
    @vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
    }";

/// The load op of a pass that starts from zeros.
pub const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

/// A view of a new texture of zeros.
pub fn view(device: &wgpu::Device, format: wgpu::TextureFormat, size: [u32; 2]) -> wgpu::TextureView {
    device.create_texture(&crate::gpu::flat(format, size)).create_view(&Default::default())
}

/// A view of a new texture whose pattern depends on the seed.
pub fn patterned(device: &wgpu::Device, format: wgpu::TextureFormat, size: [u32; 2], seed: u32) -> wgpu::TextureView {
    let view = view(device, format, size);
    crate::frames::fill(device, &crate::snapshot::Object::Texture(view.texture().clone()), seed);
    view
}
