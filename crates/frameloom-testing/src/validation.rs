//! Collects what the Vulkan validation layer says and blames the test that caused it.
//!
//! wgpu's own messenger drops some messages and only logs the rest, so this one listens beside it.

use ash::vk;
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

struct Log {
    /// The layer calls back on the thread that made the faulty call.
    messages: Vec<(ThreadId, String)>,
    /// The thread of each live [`Watch`].
    watchers: Vec<ThreadId>,
}

fn log() -> MutexGuard<'static, Log> {
    static LOG: Mutex<Log> = Mutex::new(Log { messages: Vec::new(), watchers: Vec::new() });
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Panics when dropped if the layer has complained.
pub struct Watch(ThreadId);

impl Watch {
    pub fn new() -> Self {
        let thread = thread::current().id();
        log().watchers.push(thread);
        Self(thread)
    }

    /// This thread's messages, and those of threads that nobody watches (a test's workers), so that none is lost.
    pub fn take(&self) -> Vec<String> {
        let Log { messages, watchers } = &mut *log();
        let ours = messages.extract_if(.., |(thread, _)| *thread == self.0 || !watchers.contains(thread));
        ours.map(|(_, text)| text).collect()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let messages = self.take();
        {
            let watchers = &mut log().watchers;
            if let Some(index) = watchers.iter().position(|&thread| thread == self.0) {
                watchers.swap_remove(index);
            }
        }
        if messages.is_empty() {
            return;
        }
        let first = messages[..messages.len().min(5)].join("\n\n");
        let report = format!("{} Vulkan validation message(s):\n\n{first}", messages.len());
        if thread::panicking() { eprintln!("{report}") } else { panic!("{report}") }
    }
}

/// The variable that turns on the part of synchronization validation that the installed layer leaves off.
pub fn layer_setting() -> Result<(&'static str, &'static str), String> {
    // SAFETY: loads the system's Vulkan loader, as wgpu is about to.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| format!("no Vulkan loader: install libvulkan1 and mesa-vulkan-drivers ({error})"))?;
    // SAFETY: the call has no preconditions.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }.unwrap_or_default();
    let layer = (layers.iter())
        .find(|layer| layer.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation"))
        .ok_or("no Vulkan validation layer: install vulkan-validationlayers, or set FRAMELOOM_NO_VALIDATION=1")?;
    Ok(if layer.spec_version < vk::make_api_version(0, 1, 3, 280) {
        ("VK_LAYER_ENABLES", "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT")
    } else {
        ("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true")
    })
}

/// Listens for as long as the process lives, as the instance does.
pub fn listen(instance: &wgpu::hal::vulkan::InstanceShared) {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(record));
    // SAFETY: the raw instance is not destroyed here, and it was created with the debug utils extension.
    let created = unsafe {
        ash::ext::debug_utils::Instance::new(instance.entry(), instance.raw_instance())
            .create_debug_utils_messenger(&info, None)
    };
    created.expect("a debug messenger");
}

/// What the layer says of valid Vulkan, or of wgpu and not of us.
fn is_harmless(text: &str) -> bool {
    // Vulkan allows an output or a vertex attribute that nothing reads, such as the full-screen uv.
    let unread = ["Shader-OutputNotConsumed", "not consumed by vertex shader"].iter().any(|words| text.contains(words));
    // naga gives arrays in workgroup memory a stride, which drivers ignore. wgpu drops this message too.
    let naga_stride = text.contains("VUID-StandaloneSpirv-None-10684");
    // Without `STORE_OP_NONE`, which wgpu 30 never uses, a read-only depth attachment can only be stored. That changes no
    // texel, and wgpu's barriers take it for a read, but the layer sees a race with the shaders that sample it.
    let is_minimal = std::env::var("FRAMELOOM_DRIVER").is_ok_and(|name| name.starts_with("minimal"));
    let words = ["hazard", "depth_stencil_attachment_write", "vkcmdendrenderpass"];
    let stores_depth = words.iter().all(|word| text.to_lowercase().contains(word));
    let read_only_store = (is_minimal || cfg!(feature = "wgpu-30")) && stores_depth;
    // wgpu's own barriers count a volume as one layer, which is right on every device that it creates.
    let one_layer = text.contains("layerCount is 1 for a 3D image");
    unread || naga_stride || one_layer || read_only_store
}

unsafe extern "system" fn record(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes data that is valid during the call.
    let text = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    if is_harmless(&text) {
        return vk::FALSE;
    }
    let thread = thread::current();
    log().messages.push((thread.id(), format!("[{}] {text}", thread.name().unwrap_or("unnamed thread"))));
    vk::FALSE
}
