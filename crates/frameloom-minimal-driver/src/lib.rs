//! A Vulkan driver that forwards to another, and reports Vulkan 1.1 with the specification's minimum limits, no
//! extension but the swapchain, and no optional depth or stencil format but the 32-bit ones.
//!
//! It lies below the validation layer, so the layer holds the tests to what it reports. `cargo xtask drivers` sets it up.
//!
//! | variable | effect |
//! | --- | --- |
//! | `FRAMELOOM_WRAPPED_DRIVER` | the library to forward to |
//! | `FRAMELOOM_DRIVER=minimal-webgpu` | raises the limits that lie below WebGPU's defaults to those |

mod limits;

use ash::vk;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{LazyLock, OnceLock};

/// Vulkan requires only one format of each pair: 24-bit or 32-bit depth, with and without stencil.
const HIDDEN_FORMATS: [vk::Format; 4] = [
    vk::Format::D24_UNORM_S8_UINT,
    vk::Format::X8_D24_UNORM_PACK32,
    vk::Format::D16_UNORM_S8_UINT,
    vk::Format::S8_UINT,
];

/// The wrapped driver's side of the loader's interface.
struct Wrapped {
    negotiate: unsafe extern "system" fn(*mut u32) -> vk::Result,
    instance_function: vk::PFN_vkGetInstanceProcAddr,
    physical_device_function: vk::PFN_vkGetInstanceProcAddr,
    _library: libloading::Library,
}

static WRAPPED: LazyLock<Wrapped> = LazyLock::new(|| {
    let path = std::env::var_os("FRAMELOOM_WRAPPED_DRIVER").expect("FRAMELOOM_WRAPPED_DRIVER names a Vulkan driver");
    // SAFETY: the library is a Vulkan driver, and the loader's interface fixes the signatures of these names.
    unsafe {
        let library = libloading::Library::new(path).expect("the wrapped driver loads");
        Wrapped {
            negotiate: *library.get(b"vk_icdNegotiateLoaderICDInterfaceVersion").expect("a Vulkan driver"),
            instance_function: *library.get(b"vk_icdGetInstanceProcAddr").expect("a Vulkan driver"),
            physical_device_function: *library.get(b"vk_icdGetPhysicalDeviceProcAddr").expect("a Vulkan driver"),
            _library: library,
        }
    }
});

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: forwards the loader's call.
    unsafe { (WRAPPED.negotiate)(version) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: forwards the loader's call, whose name is a valid string.
    unsafe {
        if CStr::from_ptr(name) == c"vk_icdGetPhysicalDeviceProcAddr" {
            return transmute::<vk::PFN_vkGetInstanceProcAddr, vk::PFN_vkVoidFunction>(vk_icdGetPhysicalDeviceProcAddr);
        }
        Some(intercept(CStr::from_ptr(name), (WRAPPED.instance_function)(instance, name)?))
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: forwards the loader's call, whose name is a valid string.
    unsafe { Some(intercept(CStr::from_ptr(name), (WRAPPED.physical_device_function)(instance, name)?)) }
}

type Function = unsafe extern "system" fn();

/// Defines `intercept` from Vulkan calls, each with a body that reaches the wrapped driver's through its first name.
macro_rules! intercepted {
    ($($call:literal => |$real:ident, $($argument:ident: $type:ty),*| $(-> $result:ty)? $body:block)*) => {
        /// Our stand-in for the wrapped driver's `function` of this name, or else that function itself.
        unsafe fn intercept(name: &CStr, function: Function) -> Function {
            match name.to_string_lossy().trim_end_matches("KHR") {
                $($call => {
                    type Call = unsafe extern "system" fn($($type),*) $(-> $result)?;
                    static REAL: OnceLock<Call> = OnceLock::new();
                    unsafe extern "system" fn stand_in($($argument: $type),*) $(-> $result)? {
                        let $real = REAL.wait();
                        // SAFETY: the caller's arguments are valid for the call, which fills in what they point to.
                        unsafe { $body }
                    }
                    // SAFETY: the name fixes the signature, and the loader casts ours back to it.
                    unsafe {
                        REAL.get_or_init(|| transmute::<Function, Call>(function));
                        transmute::<Call, Function>(stand_in)
                    }
                })*
                _ => function,
            }
        }
    };
}

intercepted! {
    "vkGetPhysicalDeviceProperties" => |real, device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties| {
        real(device, out);
        limits::lower(&mut *out);
    }
    "vkGetPhysicalDeviceProperties2" => |real, device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2| {
        real(device, out);
        limits::lower(&mut (*out).properties);
    }
    "vkGetPhysicalDeviceFeatures" => |real, device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures| {
        real(device, out);
        (*out).multi_draw_indirect = vk::FALSE;
    }
    "vkGetPhysicalDeviceFeatures2" => |real, device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2| {
        real(device, out);
        (*out).features.multi_draw_indirect = vk::FALSE;
    }
    "vkGetPhysicalDeviceFormatProperties" =>
    |real, device: vk::PhysicalDevice, format: vk::Format, out: *mut vk::FormatProperties| {
        real(device, unless_hidden(format), out);
    }
    "vkGetPhysicalDeviceFormatProperties2" =>
    |real, device: vk::PhysicalDevice, format: vk::Format, out: *mut vk::FormatProperties2| {
        real(device, unless_hidden(format), out);
    }
    "vkEnumerateDeviceExtensionProperties" =>
    |_real, _device: vk::PhysicalDevice, _layer: *const c_char, count: *mut u32, out: *mut vk::ExtensionProperties|
    -> vk::Result {
        if !out.is_null() {
            if *count == 0 {
                return vk::Result::INCOMPLETE;
            }
            let swapchain = vk::ExtensionProperties::default().spec_version(vk::KHR_SWAPCHAIN_SPEC_VERSION);
            *out = swapchain.extension_name(vk::KHR_SWAPCHAIN_NAME).expect("the name fits");
        }
        *count = 1;
        vk::Result::SUCCESS
    }
}

/// Drivers report no features for the undefined format.
fn unless_hidden(format: vk::Format) -> vk::Format {
    if HIDDEN_FORMATS.contains(&format) { vk::Format::UNDEFINED } else { format }
}
