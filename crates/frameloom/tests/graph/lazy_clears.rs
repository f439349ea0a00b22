//! Holds each of the project's assumptions about wgpu's lazy clears against plain wgpu, with no graph.
//!
//! wgpu promises only zeros, so when it clears shows in what becomes of a write that it does not see.

use ash::vk;
use frameloom_plan::LazyClear;
use wgpu::{BufferUsages, LoadOp, StoreOp, TextureUsages, hal::api::Vulkan};

use crate::{
    support::*,
    vulkan::{discard, texture, unwritten_buffer},
};

const UNSEEN: u8 = 255;

fn encode(gpu: &Gpu, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> wgpu::CommandBuffer {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    record(&mut encoder);
    encoder.finish()
}

fn submit(gpu: &Gpu, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
    gpu.queue.submit([encode(gpu, record)]);
}

/// Submits Vulkan commands behind a transition of wgpu's.
fn submit_natively(gpu: &Gpu, transition: wgpu::CommandBuffer, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) {
    // SAFETY: nothing of wgpu's is destroyed, and the encoder takes no command of wgpu's.
    let native = encode(gpu, |encoder| unsafe {
        let device = gpu.device.as_hal::<Vulkan>().unwrap().raw_device().clone();
        record(&device, encoder.as_hal_mut::<Vulkan, _, _>(|hal| hal.unwrap().raw_handle()));
    });
    gpu.queue.submit([transition, native]);
}

fn write_unseen_to_buffer(gpu: &Gpu, buffer: &wgpu::Buffer) {
    let to_copy = wgpu::BufferTransition { buffer, state: wgpu::BufferUses::COPY_DST };
    let transition = encode(gpu, |encoder| encoder.transition_resources([to_copy].into_iter(), std::iter::empty()));
    // SAFETY: the buffer is ready for a copy, and outlives the submit.
    submit_natively(gpu, transition, |device, commands| unsafe {
        let raw = buffer.as_hal::<Vulkan>().unwrap().raw_handle();
        device.cmd_fill_buffer(commands, raw, 0, vk::WHOLE_SIZE, u32::MAX);
    });
}

/// Fills the colour or the stencil with [`UNSEEN`].
fn write_unseen(gpu: &Gpu, texture: &wgpu::Texture) {
    let to_copy = wgpu::TextureTransition { texture, selector: None, state: wgpu::TextureUses::COPY_DST };
    let transition = encode(gpu, |encoder| encoder.transition_resources(std::iter::empty(), [to_copy].into_iter()));
    let range = |aspect| [vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)];
    let layout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;
    // SAFETY: the texture is ready for a copy, and outlives the submit.
    submit_natively(gpu, transition, |device, commands| unsafe {
        let image = texture.as_hal::<Vulkan>().unwrap().raw_handle();
        if texture.format().has_stencil_aspect() {
            let value = vk::ClearDepthStencilValue { depth: 0.0, stencil: UNSEEN.into() };
            device.cmd_clear_depth_stencil_image(
                commands,
                image,
                layout,
                &value,
                &range(vk::ImageAspectFlags::STENCIL),
            );
        } else {
            let value = vk::ClearColorValue { float32: WHITE };
            device.cmd_clear_color_image(commands, image, layout, &value, &range(vk::ImageAspectFlags::COLOR));
        }
    });
}

fn new_texture(gpu: &Gpu) -> wgpu::Texture {
    let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    texture(
        gpu,
        copies | TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING,
    )
}

fn new_buffer(gpu: &Gpu) -> wgpu::Buffer {
    let geometry = BufferUsages::VERTEX | BufferUsages::INDEX;
    unwritten_buffer(gpu, 4, geometry | BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
}

fn view(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&Default::default())
}

fn last_byte(gpu: &Gpu, texture: &wgpu::Texture) -> u8 {
    *gpu.read_texture(texture, 0, 0).last().unwrap()
}

fn color_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    load: LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: StoreOp::Store };
    let color = wgpu::RenderPassColorAttachment { view: &view(texture), depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() })
}

/// Binds something as `x`, which `statement` uses, for a dispatch of no workgroups.
fn dispatch_nothing(gpu: &Gpu, declaration: &str, statement: &str, resource: wgpu::BindingResource) {
    let wgsl = format!("@group(0) @binding(0) {declaration}; @compute @workgroup_size(1) fn main() {{ {statement}; }}");
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let (layout, entries) = (&pipeline.get_bind_group_layout(0), &[wgpu::BindGroupEntry { binding: 0, resource }]);
    let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    submit(gpu, |encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(0, 0, 0);
    });
}

fn bind_as_storage(gpu: &Gpu, texture: &wgpu::Texture) {
    let (declaration, store) = ("var x: texture_storage_2d<rgba8unorm, write>", "textureStore(x, vec2i(), vec4f())");
    dispatch_nothing(gpu, declaration, store, wgpu::BindingResource::TextureView(&view(texture)));
}

fn at_first_use(gpu: &Gpu) {
    let (texture, buffer) = (new_texture(gpu), new_buffer(gpu));
    write_unseen(gpu, &texture);
    write_unseen_to_buffer(gpu, &buffer);
    assert_eq!((last_byte(gpu, &texture), gpu.read_buffer::<u32>(&buffer)), (0, vec![0]));
}

fn by_empty_use(gpu: &Gpu) {
    let texture_uses: [fn(&Gpu, &wgpu::Texture); 3] = [
        |gpu, texture| {
            let resource = wgpu::BindingResource::TextureView(&view(texture));
            dispatch_nothing(gpu, "var x: texture_2d<f32>", "_ = textureLoad(x, vec2i(), 0)", resource);
        },
        bind_as_storage,
        |gpu, texture| submit(gpu, |encoder| drop(color_pass(encoder, texture, LoadOp::Load))),
    ];
    for empty_use in texture_uses {
        let texture = new_texture(gpu);
        write_unseen(gpu, &texture);
        empty_use(gpu, &texture);
        // SAFETY: it has been written either way.
        unsafe { texture.mark_externally_initialized() };
        assert_eq!(last_byte(gpu, &texture), 0);
    }
    let buffer_uses: [fn(&Gpu, &wgpu::Buffer); 3] = [
        |gpu, buffer| dispatch_nothing(gpu, "var<storage> x: u32", "_ = x", buffer.as_entire_binding()),
        |gpu, buffer| {
            submit(gpu, |encoder| {
                color_pass(encoder, &new_texture(gpu), LoadOp::Load).set_vertex_buffer(0, buffer.slice(..))
            })
        },
        |gpu, buffer| {
            let format = wgpu::IndexFormat::Uint16;
            submit(gpu, |encoder| {
                color_pass(encoder, &new_texture(gpu), LoadOp::Load).set_index_buffer(buffer.slice(..), format)
            })
        },
    ];
    for empty_use in buffer_uses {
        let buffer = new_buffer(gpu);
        empty_use(gpu, &buffer);
        write_unseen_to_buffer(gpu, &buffer);
        assert_eq!(gpu.read_buffer::<u32>(&buffer), [u32::MAX]);
    }
}

fn discarded_then_written_unseen(gpu: &Gpu) -> wgpu::Texture {
    let texture = new_texture(gpu);
    submit(gpu, |encoder| drop(color_pass(encoder, &texture, LoadOp::Clear(wgpu::Color::RED))));
    submit(gpu, |encoder| discard(encoder, &view(&texture)));
    write_unseen(gpu, &texture);
    texture
}

fn after_discard(gpu: &Gpu) {
    type Write = fn(&Gpu, &wgpu::Texture);
    let copy_a_texel: Write = |gpu, to| {
        let from = new_texture(gpu);
        submit(gpu, |encoder| {
            encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), Default::default())
        });
    };
    for (write, expected) in [(bind_as_storage as Write, 0), (copy_a_texel, 0), (|_, _| {}, UNSEEN)] {
        let texture = discarded_then_written_unseen(gpu);
        write(gpu, &texture);
        // SAFETY: it has been written either way.
        unsafe { texture.mark_externally_initialized() };
        assert_eq!(last_byte(gpu, &texture), expected);
    }
}

fn lone_aspect(gpu: &Gpu) {
    let texture = gpu.target(Depth24PlusStencil8, [1, 1]);
    let stencil = || {
        let buffer = new_buffer(gpu);
        let from = wgpu::TexelCopyTextureInfo { aspect: wgpu::TextureAspect::StencilOnly, ..texture.as_image_copy() };
        let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() };
        gpu.queue.write_buffer(&buffer, 0, &[0; 4]);
        submit(gpu, |encoder| encoder.copy_texture_to_buffer(from, to, texture.size()));
        gpu.read_buffer::<u8>(&buffer)[0]
    };
    let discard_stencil = |encoder: &mut wgpu::CommandEncoder| {
        let depth_stencil_attachment = Some(wgpu::RenderPassDepthStencilAttachment {
            view: &view(&texture),
            depth_ops: Some(wgpu::Operations { load: LoadOp::Clear(1.0), store: StoreOp::Store }),
            stencil_ops: Some(wgpu::Operations { load: LoadOp::Clear(7), store: StoreOp::Discard }),
        });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() });
    };
    submit(gpu, discard_stencil);
    assert_eq!(stencil(), 0);
    // The clear came with the pass, so none is left for the read.
    submit(gpu, discard_stencil);
    write_unseen(gpu, &texture);
    assert_eq!(stencil(), UNSEEN);
}

fn after_later_command_buffer(gpu: &Gpu) {
    let texture = new_texture(gpu);
    let paint = |encoder: &mut _| drop(color_pass(encoder, &texture, LoadOp::Clear(wgpu::Color::WHITE)));
    submit(gpu, paint);
    gpu.queue.submit([encode(gpu, |encoder| discard(encoder, &view(&texture))), encode(gpu, paint)]);
    assert_eq!(last_byte(gpu, &texture), 0);
}

#[test]
fn wgpu_clears_when_the_planner_and_the_vulkan_executor_think_it_does() {
    let gpu = &Gpu::new();
    for assumption in LazyClear::ALL {
        println!("{assumption:?}");
        match assumption {
            LazyClear::AtFirstUse => at_first_use(gpu),
            LazyClear::ByEmptyUse => by_empty_use(gpu),
            LazyClear::AfterDiscard => after_discard(gpu),
            LazyClear::LoneAspect => lone_aspect(gpu),
            LazyClear::AfterNativeWrite => assert_eq!(last_byte(gpu, &discarded_then_written_unseen(gpu)), 0),
            LazyClear::AfterLaterCommandBuffer => after_later_command_buffer(gpu),
        }
    }
}
