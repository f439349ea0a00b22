//! The test support reads what was written, and its validation can fail a test.

use ash::vk;
use frameloom_testing::Gpu;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wgpu::TextureFormat::*;
use wgpu::hal::api::Vulkan;

#[test]
fn cleared_targets_read_back_as_their_clear_colour() {
    let gpu = Gpu::best();
    let optional = gpu.device.features().contains(wgpu::Features::RG11B10UFLOAT_RENDERABLE).then_some(Rg11b10Ufloat);
    for format in [Rgba8Unorm, Bgra8Unorm, Rgba16Float, Rgba32Float, Rgb10a2Unorm].into_iter().chain(optional) {
        let target = gpu.target(format, [3, 2]);
        let view = target.create_view(&Default::default());
        let color = wgpu::Color { r: 0.25, g: 0.5, b: 0.75, a: 1.0 };
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment { view: &view, depth_slice: None, resolve_target: None, ops };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        encoder.begin_render_pass(&descriptor);
        gpu.queue.submit([encoder.finish()]);

        let pixels = gpu.read_pixels(&target);
        assert_eq!(pixels.len(), 6);
        for (got, wanted) in pixels.iter().flatten().zip([0.25, 0.5, 0.75, 1.0].iter().cycle()) {
            assert!((got - wanted).abs() < 0.003, "{format:?}: {pixels:?}");
        }
    }
}

/// What dropping a `Gpu` says after `mistake`. Without the layer it must say nothing.
fn assert_caught(expected: &str, mistake: impl FnOnce(&Gpu)) {
    let gpu = Gpu::new();
    let validated = gpu.is_validated();
    if validated {
        mistake(&gpu);
    }
    let said = catch_unwind(AssertUnwindSafe(|| drop(gpu))).err().map(|panic| *panic.downcast::<String>().unwrap());
    assert_eq!(said.as_ref().is_some_and(|text| text.contains(expected)), validated, "{said:?}");
}

#[test]
fn a_leaked_object_fails_the_test() {
    assert_caught("has not been destroyed", |gpu| {
        // SAFETY: creating a fence has no preconditions.
        unsafe { gpu.device.as_hal::<Vulkan>().unwrap().raw_device().create_fence(&Default::default(), None) }.unwrap();
    });
}

#[test]
fn a_hazard_between_command_buffers_fails_the_test() {
    assert_caught("WRITE-AFTER-WRITE", |gpu| {
        let usage = wgpu::BufferUsages::COPY_DST;
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage,
            mapped_at_creation: false,
        });
        // SAFETY: the buffer outlives the submission.
        let (device, raw): (ash::Device, vk::Buffer) = unsafe {
            let device = gpu.device.as_hal::<Vulkan>().unwrap().raw_device().clone();
            (device, buffer.as_hal::<Vulkan>().unwrap().raw_handle())
        };
        gpu.queue.submit([0, 1].map(|value| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            // SAFETY: the two fills race for contents that nobody reads.
            unsafe {
                encoder.as_hal_mut::<Vulkan, _, _>(|hal| {
                    device.cmd_fill_buffer(hal.unwrap().raw_handle(), raw, 0, 16, value);
                });
            }
            encoder.finish()
        }));
        gpu.wait();
    });
}
