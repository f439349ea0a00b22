//! The values of the table "Required Limits" in the Vulkan specification, for a core 1.1 device.

use ash::vk;

pub fn lower(properties: &mut vk::PhysicalDeviceProperties) {
    properties.api_version = vk::API_VERSION_1_1;
    properties.limits = minimum(properties.limits);
    if std::env::var_os("FRAMELOOM_DRIVER").is_some_and(|name| name == "minimal-webgpu") {
        properties.limits = raised_to_webgpu(properties.limits);
    }
}

fn minimum(real: vk::PhysicalDeviceLimits) -> vk::PhysicalDeviceLimits {
    let samples = vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: 4096,
        max_image_dimension2_d: 4096,
        max_image_dimension3_d: 256,
        max_image_dimension_cube: 4096,
        max_image_array_layers: 256,
        max_texel_buffer_elements: 65536,
        max_uniform_buffer_range: 16384,
        max_storage_buffer_range: 1 << 27,
        max_push_constants_size: 128,
        max_memory_allocation_count: 4096,
        max_sampler_allocation_count: 4000,
        buffer_image_granularity: 131_072,
        max_bound_descriptor_sets: 4,
        max_per_stage_descriptor_samplers: 16,
        max_per_stage_descriptor_uniform_buffers: 12,
        max_per_stage_descriptor_storage_buffers: 4,
        max_per_stage_descriptor_sampled_images: 16,
        max_per_stage_descriptor_storage_images: 4,
        max_per_stage_descriptor_input_attachments: 4,
        max_per_stage_resources: 128,
        max_descriptor_set_samplers: 96,
        max_descriptor_set_uniform_buffers: 72,
        max_descriptor_set_uniform_buffers_dynamic: 8,
        max_descriptor_set_storage_buffers: 24,
        max_descriptor_set_storage_buffers_dynamic: 4,
        max_descriptor_set_sampled_images: 96,
        max_descriptor_set_storage_images: 24,
        max_descriptor_set_input_attachments: 4,
        max_vertex_input_attributes: 16,
        max_vertex_input_bindings: 16,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 64,
        max_fragment_input_components: 64,
        max_fragment_output_attachments: 4,
        // The one exception. wgpu would split Vulkan's 4 among colour attachments, storage buffers and storage images.
        max_fragment_combined_output_resources: 12,
        max_compute_shared_memory_size: 16384,
        max_compute_work_group_count: [65535; 3],
        max_compute_work_group_invocations: 128,
        max_compute_work_group_size: [128, 128, 64],
        max_draw_indirect_count: 1,
        max_viewport_dimensions: [4096; 2],
        viewport_bounds_range: [-8192.0, 8191.0],
        min_texel_buffer_offset_alignment: 256,
        min_uniform_buffer_offset_alignment: 256,
        min_storage_buffer_offset_alignment: 256,
        max_framebuffer_width: 4096,
        max_framebuffer_height: 4096,
        max_framebuffer_layers: 256,
        framebuffer_color_sample_counts: samples,
        framebuffer_depth_sample_counts: samples,
        framebuffer_stencil_sample_counts: samples,
        max_color_attachments: 4,
        sampled_image_color_sample_counts: samples,
        sampled_image_depth_sample_counts: samples,
        sampled_image_stencil_sample_counts: samples,
        non_coherent_atom_size: 256,
        // No limit, but code that takes ticks for nanoseconds is wrong on many GPUs.
        timestamp_period: 40.0,
        ..real
    }
}

fn raised_to_webgpu(minimum: vk::PhysicalDeviceLimits) -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: 8192,
        max_image_dimension2_d: 8192,
        max_image_dimension3_d: 2048,
        max_image_dimension_cube: 8192,
        max_uniform_buffer_range: 65536,
        max_per_stage_descriptor_storage_buffers: 8,
        max_vertex_output_components: 72,
        max_fragment_input_components: 72,
        max_fragment_output_attachments: 8,
        max_fragment_combined_output_resources: 20,
        max_compute_work_group_invocations: 256,
        max_compute_work_group_size: [256, 256, 64],
        max_viewport_dimensions: [8192; 2],
        viewport_bounds_range: [-16384.0, 16383.0],
        max_framebuffer_width: 8192,
        max_framebuffer_height: 8192,
        max_color_attachments: 8,
        ..minimum
    }
}
