//! Checks that one version of wgpu is chosen.
//!
//! Sets `cfg(vulkan)` where the `vulkan` feature is on and wgpu has its Vulkan back end, and `cfg(native_executor)`
//! where any executor besides wgpu's is built.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vulkan, native_executor)");
    // Said here, because the compiler would follow it with an error for each line that uses wgpu.
    match (cfg!(feature = "wgpu-30"), cfg!(feature = "wgpu-31")) {
        (true, true) => println!(
            "cargo::error=the features `wgpu-30` and `wgpu-31` are both on. For wgpu 30, give every frameloom crate \
             `default-features = false`. `cargo tree -e features -i frameloom` shows who asks for which."
        ),
        (false, false) => {
            println!("cargo::error=no version of wgpu is chosen: turn on the feature `wgpu-31` or `wgpu-30`.")
        }
        _ => {}
    }
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if cfg!(feature = "vulkan") && ["windows", "linux", "android", "freebsd"].contains(&&*system) {
        println!("cargo::rustc-cfg=vulkan");
        println!("cargo::rustc-cfg=native_executor");
    }
}
