//! wgpu's device as Vulkan sees it, and ownership of the objects made on it.

use std::{ops::Deref, sync::Arc};

use ash::{ext, khr, vk};
use frameloom_shader::SpirvOptions;
pub(super) use wgpu::hal::{api::Vulkan as Api, vulkan::conv};

use super::compat::Core;
use crate::Error;

pub(super) struct Device {
    raw: ash::Device,
    pub labels: Option<ext::debug_utils::Device>,
    /// The functions of extensions that wgpu enables with their features. Without those, none is called.
    pub counted_draws: khr::draw_indirect_count::Device,
    pub meshes: ext::mesh_shader::Device,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub queue_family: u32,
    /// Whether `STORE_OP_NONE` exists.
    pub store_none: bool,
    /// The most input attachments of a subpass.
    pub max_inputs: u32,
    /// Whether an image can be told its view formats.
    pub format_lists: bool,
    /// The nanoseconds of a timestamp's tick.
    pub timestamp_period: f32,
    /// What every shader stage is created with, as by wgpu.
    pub stage_flags: vk::PipelineShaderStageCreateFlags,
    /// The shader stages before rasterization.
    pub vertex_stages: vk::PipelineStageFlags,
    /// The shader stages outside render passes. A raw node's rays count among them, as they do for wgpu.
    pub compute_stages: vk::PipelineStageFlags,
    /// The most draws of one indirect command.
    pub indirect_draws: u32,
    /// The bytes of push constants. Vulkan promises 128.
    pub push_bytes: u32,
    /// Whether binding arrays may be left partly unwritten.
    pub partially_bound: bool,
    /// The fewest colour slots of a subpass, used or not. After a pipeline with none, lavapipe 26 gives every slot the
    /// blending and the write mask of the first, until the command buffer ends.
    pub least_color_slots: usize,
    pub spirv: SpirvOptions<'static>,
    pub core: Core,
}

impl Deref for Device {
    type Target = ash::Device;

    #[inline]
    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Device {
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        // SAFETY: nothing of wgpu's is destroyed through it.
        let hal = unsafe { device.as_hal::<Api>() }?;
        let (shared, physical) = (hal.shared_instance(), hal.raw_physical_device());
        let instance = shared.raw_instance();
        // SAFETY: the physical device is this instance's.
        let (properties, memory) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        let minor = vk::api_version_minor(properties.api_version.min(shared.instance_api_version()));
        if minor == 0 {
            return None;
        }
        let has = |name| hal.enabled_device_extensions().contains(&name);
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut images = vk::PhysicalDeviceImageRobustnessFeatures::default();
        let mut zeroing = vk::PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures::default();
        let mut features = vk::PhysicalDeviceFeatures2::default();
        if has(ext::robustness2::NAME) {
            features = features.push_next(&mut robustness);
        }
        if minor >= 3 || has(ext::image_robustness::NAME) {
            features = features.push_next(&mut images);
        }
        if minor >= 3 || has(khr::zero_initialize_workgroup_memory::NAME) {
            features = features.push_next(&mut zeroing);
        }
        // SAFETY: Vulkan 1.1 has the call, and the device has each structure. wgpu enables all that is asked about.
        unsafe { instance.get_physical_device_features2(physical, &mut features) };
        let several_draws = features.features.multi_draw_indirect == vk::TRUE;
        let labels = shared.extensions().contains(&ext::debug_utils::NAME);
        let store_none =
            [ext::load_store_op_none::NAME, khr::load_store_op_none::NAME, ash::qcom::render_pass_store_ops::NAME];
        let (limits, granted) = (&properties.limits, device.limits());
        let mut stage_flags = vk::PipelineShaderStageCreateFlags::empty();
        if device.features().contains(wgpu::Features::SUBGROUP) {
            stage_flags |= vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE;
        }
        let mut vertex_stages = vk::PipelineStageFlags::VERTEX_SHADER;
        if device.features().contains(wgpu::Features::EXPERIMENTAL_MESH_SHADER) {
            vertex_stages |= vk::PipelineStageFlags::TASK_SHADER_EXT | vk::PipelineStageFlags::MESH_SHADER_EXT;
        }
        let mut compute_stages = vk::PipelineStageFlags::COMPUTE_SHADER;
        if device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_TRACING_PIPELINES) {
            compute_stages |= vk::PipelineStageFlags::RAY_TRACING_SHADER_KHR;
        }
        Some(Self {
            raw: hal.raw_device().clone(),
            labels: labels.then(|| ext::debug_utils::Device::new(instance, hal.raw_device())),
            counted_draws: khr::draw_indirect_count::Device::new(instance, hal.raw_device()),
            meshes: ext::mesh_shader::Device::new(instance, hal.raw_device()),
            memory,
            queue_family: hal.queue_family_index(),
            store_none: minor >= 3 || store_none.into_iter().any(has),
            max_inputs: limits
                .max_per_stage_descriptor_input_attachments
                .min(limits.max_descriptor_set_input_attachments),
            format_lists: minor >= 2 || has(khr::image_format_list::NAME),
            timestamp_period: limits.timestamp_period,
            stage_flags,
            vertex_stages,
            compute_stages,
            indirect_draws: if several_draws { properties.limits.max_draw_indirect_count.max(1) } else { 1 },
            push_bytes: device.limits().max_immediate_size.max(128),
            partially_bound: device.features().contains(wgpu::Features::PARTIALLY_BOUND_BINDING_ARRAY),
            least_color_slots: (properties.vendor_id == vk::VendorId::MESA.as_raw() as u32).into(),
            spirv: SpirvOptions {
                inputs: &[],
                array_sizes: &[],
                version: (1, [3, 5, 6][minor.min(3) as usize - 1]),
                robust_buffer_access2: robustness.robust_buffer_access2 == vk::TRUE,
                robust_image_access: [robustness.robust_image_access2, images.robust_image_access].contains(&vk::TRUE),
                zeroes_workgroup_memory: zeroing.shader_zero_initialize_workgroup_memory == vk::TRUE,
                mesh_workgroups: [granted.max_mesh_workgroups_per_dimension, granted.max_mesh_workgroup_total_count],
            },
            core: Core::new(device)?,
        })
    }

    /// The format that wgpu uses for one of its own on this device.
    pub fn format(&self, format: wgpu::TextureFormat) -> vk::Format {
        self.core.format(format)
    }

    /// Every aspect of the real format, which has depth where it stands in for stencil alone.
    pub fn aspects(&self, format: wgpu::TextureFormat) -> vk::ImageAspectFlags {
        let stands_in = format == wgpu::TextureFormat::Stencil8 && self.format(format) != vk::Format::S8_UINT;
        conv::map_aspects(format.into()) | if stands_in { vk::ImageAspectFlags::DEPTH } else { Default::default() }
    }

    pub fn query_pool(self: &Arc<Self>, kind: vk::QueryType, count: u32) -> Result<Owned<vk::QueryPool>, Error> {
        let info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(count);
        // SAFETY: timestamp and occlusion pools need no feature.
        unsafe { self.own(self.create_query_pool(&info, None), ash::Device::destroy_query_pool) }
    }

    /// Takes charge of an object that was just created.
    ///
    /// # Safety
    ///
    /// `destroy` must be the way to destroy it, and nothing else may.
    pub unsafe fn own<T: Copy>(
        self: &Arc<Self>,
        created: ash::prelude::VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> Result<Owned<T>, Error> {
        Ok(Owned { raw: created.map_err(refused)?, device: self.clone(), destroy })
    }
}

pub(super) fn refused(result: vk::Result) -> Error {
    match result {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_OUT_OF_HOST_MEMORY
        | vk::Result::ERROR_TOO_MANY_OBJECTS => Error::OutOfMemory,
        vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
        other => Error::Gpu { pass: None, cause: format!("the Vulkan driver says: {other}") },
    }
}

/// A Vulkan object that is destroyed when dropped.
pub(super) struct Owned<T: Copy> {
    pub raw: T,
    device: Arc<Device>,
    destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
}

impl<T: Copy> Owned<T> {
    /// Leaves its destruction to the caller.
    pub fn release(mut self) -> T {
        self.destroy = |_, _, _| {};
        self.raw
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it is the only owner, and a frame that uses it holds it until the GPU is done.
        unsafe { (self.destroy)(&self.device, self.raw, None) }
    }
}
