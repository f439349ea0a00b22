//! Sets `cfg(vulkan)` where the `vulkan` feature is on and wgpu has its Vulkan back end, and `cfg(native_executor)`
//! where any executor besides wgpu's is built.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vulkan, native_executor)");
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if cfg!(feature = "vulkan") && ["windows", "linux", "android", "freebsd"].contains(&&*system) {
        println!("cargo::rustc-cfg=vulkan");
        println!("cargo::rustc-cfg=native_executor");
    }
}
