//! The adapters that tests take turns with.
//!
//! Tests that run at once get different Vulkan instances. Layer 1.3.239 keeps the labels of all an instance's command buffers in
//! one table, and crashes in it now and then when two devices work on two threads.

use crate::validation;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use wgpu::hal::Instance as _;

/// One for all adapters, since wgpu 30 tells objects apart only within an instance.
static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();

/// Those that no thread has. They live as long as the process.
fn idle() -> MutexGuard<'static, Vec<wgpu::Adapter>> {
    static IDLE: Mutex<Vec<wgpu::Adapter>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Loan(wgpu::Adapter);

impl Loan {
    fn new() -> Self {
        let mut idle = idle();
        Self(idle.pop().map_or_else(open, Ok).unwrap_or_else(|cause| panic!("{cause}")))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        idle().push(self.0.clone());
    }
}

pub fn of_this_thread() -> wgpu::Adapter {
    thread_local!(static LOAN: Loan = Loan::new());
    LOAN.with(|Loan(adapter)| adapter.clone())
}

/// Whether the Vulkan validation layer is wanted.
pub fn validated() -> bool {
    backends() == wgpu::Backends::VULKAN && std::env::var_os("FRAMELOOM_NO_VALIDATION").is_none_or(|value| value == "0")
}

fn backends() -> wgpu::Backends {
    let native = if cfg!(target_vendor = "apple") { wgpu::Backends::METAL } else { wgpu::Backends::VULKAN };
    native.with_env()
}

fn open() -> Result<wgpu::Adapter, String> {
    // Mesa complains on every start without it.
    set_default("XDG_RUNTIME_DIR", std::env::temp_dir());
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = backends();
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    if validated() {
        return open_validated(descriptor);
    }
    let instance = INSTANCE.get_or_init(|| wgpu::Instance::new(descriptor));

    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    pollster::block_on(instance.request_adapter(&options)).map_err(no_driver)
}

fn no_driver(cause: impl std::fmt::Display) -> String {
    let packages = match backends() {
        wgpu::Backends::GL => "libegl1 and libgl1-mesa-dri",
        _ => "mesa-vulkan-drivers and libvulkan1",
    };
    format!("no driver for {:?}: install {packages} ({cause})", backends())
}

/// A messenger needs `DEBUG`, but under that flag wgpu-core embeds WGSL text in SPIR-V, which older layers reject. So
/// wgpu-hal finds the adapter with that flag, and an instance without it takes the adapter over.
fn open_validated(mut descriptor: wgpu::InstanceDescriptor) -> Result<wgpu::Adapter, String> {
    let (name, value) = validation::layer_setting()?;
    set_default(name, value);
    // Newer layers fall silent after ten messages of a kind, which would let later tests pass.
    set_default("VK_KHRONOS_VALIDATION_ENABLE_MESSAGE_LIMIT", "false");
    descriptor.flags |= wgpu::InstanceFlags::VALIDATION;
    descriptor.backends = wgpu::Backends::empty();
    let for_hal = wgpu::hal::InstanceDescriptor {
        name: "frameloom-testing",
        flags: descriptor.flags | wgpu::InstanceFlags::DEBUG,
        memory_budget_thresholds: descriptor.memory_budget_thresholds,
        backend_options: descriptor.backend_options.clone(),
        telemetry: None,
        display: None,
    };
    // SAFETY: the descriptor is the one wgpu would have used, with one more flag. The adapter holds its Vulkan instance.
    unsafe {
        let hal = wgpu::hal::vulkan::Instance::init(&for_hal).map_err(no_driver)?;
        let hal = crate::fences::without_timeline_semaphores(hal, &for_hal).map_err(no_driver)?;
        validation::listen(hal.shared_instance());
        let kinds = [wgpu::DeviceType::DiscreteGpu, wgpu::DeviceType::IntegratedGpu];
        let adapters = hal.enumerate_adapters(None).into_iter();
        let fastest = adapters.min_by_key(|adapter| kinds.map(|kind| adapter.info.device_type != kind));
        let instance = INSTANCE.get_or_init(|| wgpu::Instance::new(descriptor));
        Ok(instance.create_adapter_from_hal(fastest.ok_or_else(|| no_driver("no adapter"))?))
    }
}

fn set_default(name: &str, value: impl AsRef<std::ffi::OsStr>) {
    if std::env::var_os(name).is_none() {
        // SAFETY: Rust's own readers of the environment take a lock. The only C code in our tests that reads it is
        // the driver, and every thread that wants a driver waits for the lock under which the first is opened.
        unsafe { std::env::set_var(name, value) };
    }
}
