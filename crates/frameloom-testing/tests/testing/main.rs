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

#[test]
fn the_modern_driver_has_every_feature_that_a_node_can_use() {
    Gpu::modern(|gpu| assert_eq!(Gpu::MODERN.difference(gpu.device.features()), wgpu::Features::empty()));
}

#[test]
fn the_minimal_driver_has_minimum_limits_and_the_layer_holds_tests_to_them() {
    Gpu::minimal(|gpu| {
        let limits = gpu.device.limits();
        assert_eq!((limits.max_color_attachments, limits.max_storage_buffers_per_shader_stage), (4, 4));
        // SAFETY: nothing of wgpu's is destroyed through it.
        let hal = unsafe { gpu.device.as_hal::<Vulkan>() }.unwrap();
        assert_eq!(hal.enabled_device_extensions(), [vk::KHR_SWAPCHAIN_NAME]);

        let inputs = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::INPUT_ATTACHMENT)
            .descriptor_count(5)
            .stage_flags(vk::ShaderStageFlags::FRAGMENT)];
        let device = hal.raw_device();
        // SAFETY: the driver underneath allows five input attachments, and both objects are destroyed unused.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&inputs);
            let sets = [device.create_descriptor_set_layout(&info, None).unwrap()];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            device.destroy_pipeline_layout(device.create_pipeline_layout(&info, None).unwrap_or_default(), None);
            device.destroy_descriptor_set_layout(sets[0], None);
        }
        assert_eq!(gpu.take_messages().concat().contains("InputAttachments"), gpu.is_validated());
    });
}

#[test]
fn a_failure_on_another_driver_fails_the_test() {
    let first_process = std::env::var_os("FRAMELOOM_RERUN").is_none();
    let outcome = catch_unwind(|| Gpu::modern(|_| panic!("planted")));
    match outcome {
        Err(panic) if !first_process => std::panic::resume_unwind(panic),
        Err(panic) => assert!(panic.downcast_ref::<String>().is_none_or(|said| said.contains("planted"))),
        Ok(()) => panic!("the failure was lost"),
    }
}
