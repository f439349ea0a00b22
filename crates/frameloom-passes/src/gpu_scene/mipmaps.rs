//! Fills a texture's mips from its first. wgpu's `TextureBlitter` will not do: on wgpu 30 it shrinks without filtering.

use frameloom::wgpu;

/// For textures of one format.
pub(super) struct Mipmapper {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
}

impl Mipmapper {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let module = &device.create_shader_module(wgpu::include_wgsl!("../../shaders/geometry/mipmap.wgsl"));
        let options = wgpu::PipelineCompilationOptions::default;
        let targets = &[Some(format.into())];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("mipmaps"),
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: options(), buffers: &[] },
            fragment: Some(wgpu::FragmentState { module, entry_point: None, compilation_options: options(), targets }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let [mag_filter, min_filter] = [wgpu::FilterMode::Linear; 2];
        let linear = wgpu::SamplerDescriptor { mag_filter, min_filter, ..Default::default() };
        Self { pipeline, sampler: device.create_sampler(&linear) }
    }

    pub fn fill(&self, device: &wgpu::Device, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) {
        let level = |base_mip_level| {
            let one = wgpu::TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..Default::default() };
            texture.create_view(&one)
        };
        for mip in 1..texture.mip_level_count() {
            let (larger, view) = (&level(mip - 1), &level(mip));
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.pipeline.get_bind_group_layout(0),
                entries: &[
                    wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(larger) },
                    wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&self.sampler) },
                ],
            });
            let color = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(color)],
                ..Default::default()
            });
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
