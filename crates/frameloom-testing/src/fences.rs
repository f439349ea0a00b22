//! Makes wgpu track its submits with fences.
//!
//! Older validation layers do not notice a wait on a timeline semaphore. They then take finished work for pending, and
//! report a hazard whenever wgpu reuses freed memory. wgpu picks fences on a driver without timeline semaphores.

use ash::vk;
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use wgpu::hal::{InstanceDescriptor, InstanceError, vulkan::Instance};

static LOADER: OnceLock<vk::PFN_vkGetInstanceProcAddr> = OnceLock::new();
static FEATURES: OnceLock<vk::PFN_vkGetPhysicalDeviceFeatures2> = OnceLock::new();

/// The same Vulkan instance, whose adapters seem to lack timeline semaphores.
pub fn without_timeline_semaphores(instance: Instance, desc: &InstanceDescriptor) -> Result<Instance, InstanceError> {
    let shared = instance.shared_instance();
    let (raw, version, extensions) =
        (shared.raw_instance().clone(), shared.instance_api_version(), shared.extensions());
    LOADER.get_or_init(|| shared.entry().static_fn().get_instance_proc_addr);
    FEATURES.get_or_init(|| raw.fp_v1_1().get_physical_device_features2);
    let extensions = extensions.to_vec();
    // SAFETY: the entry forwards to the instance's own loader, and the drop callback owns the first wrapper, so the
    // instance lives as long as the second and is destroyed once.
    unsafe {
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let (flags, budget) = (desc.flags, desc.memory_budget_thresholds);
        let owner = Box::new(move || drop(instance));
        Instance::from_raw(
            entry,
            raw,
            version,
            0,
            None,
            extensions,
            flags,
            budget,
            false,
            #[cfg(not(feature = "wgpu-30"))]
            desc.backend_options.vulkan.swapchain_kind,
            #[cfg(not(feature = "wgpu-30"))]
            None,
            Some(owner),
        )
    }
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes a valid name, and casts the result back to the signature that the name stands for.
    unsafe {
        if CStr::from_ptr(name) == c"vkGetPhysicalDeviceFeatures2KHR" {
            return std::mem::transmute::<vk::PFN_vkGetPhysicalDeviceFeatures2, vk::PFN_vkVoidFunction>(features);
        }
        LOADER.get()?(instance, name)
    }
}

unsafe extern "system" fn features(device: vk::PhysicalDevice, features: *mut vk::PhysicalDeviceFeatures2<'_>) {
    // SAFETY: the caller passes a valid chain, in which each structure has the type that its header names.
    unsafe {
        FEATURES.wait()(device, features);
        let mut link = features.cast::<vk::BaseOutStructure>();
        while !link.is_null() {
            if (*link).s_type == vk::StructureType::PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES {
                (*link.cast::<vk::PhysicalDeviceTimelineSemaphoreFeatures>()).timeline_semaphore = vk::FALSE;
            }
            link = (*link).p_next;
        }
    }
}
