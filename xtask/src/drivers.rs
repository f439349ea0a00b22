//! The Vulkan drivers that tests use beside the system's.
//!
//! Each has a file `drivers/NAME.env` in the target folder, with the variables that make a process use it.
//! `frameloom-testing` reads those files too.

use crate::command::{cargo, run, target_folder};
use crate::conda;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// Current lavapipe, which has binding arrays, mesh shaders and ray queries, under a current validation layer.
pub const MODERN: &str = "modern";
/// That driver posing as Vulkan 1.1 with minimum limits and no optional extension.
pub const MINIMAL: &str = "minimal";
/// The same with WebGPU's default limits where those are higher.
pub const MINIMAL_WEBGPU: &str = "minimal-webgpu";

const PACKAGES: [&str; 2] = ["mesa-lavapipe=26.2", "vulkan-validation-layers=1.4.341"];
const LAYER_LIBRARY: &str = "libVkLayer_khronos_validation.so";
const LAYER_MANIFEST: &str = "VkLayer_khronos_validation.json";

fn folder() -> PathBuf {
    target_folder().join("drivers")
}

/// Installs and builds what is missing. On other systems than Linux, tests make do with the system's driver.
pub fn install() -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let prefix = folder().join("lavapipe");
    let (lavapipe, layer) = (prefix.join("lib/libvulkan_lvp.so"), prefix.join("lib").join(LAYER_LIBRARY));
    if !lavapipe.exists() || !layer.exists() {
        eprintln!("Installing a current lavapipe and validation layer from conda-forge.");
        conda::create(&prefix, &PACKAGES)?;
    }
    run(&mut cargo("build --package frameloom-minimal-driver"))?;
    let minimal = target_folder().join("debug/libframeloom_minimal_driver.so");

    // The package's manifest names its library without a path, which would find the system's.
    let layers = folder().join("layers");
    let manifest = std::fs::read_to_string(prefix.join("share/vulkan/explicit_layer.d").join(LAYER_MANIFEST))?;
    std::fs::create_dir_all(&layers)?;
    std::fs::write(layers.join(LAYER_MANIFEST), manifest.replace(&json(Path::new(LAYER_LIBRARY)), &json(&layer)))?;

    for (name, library) in [(MODERN, &lavapipe), (MINIMAL, &minimal), (MINIMAL_WEBGPU, &minimal)] {
        let icd = folder().join(format!("{name}.json"));
        let fields = format!(r#""library_path": {}, "api_version": "1.3.0""#, json(library));
        std::fs::write(&icd, format!(r#"{{"file_format_version": "1.0.0", "ICD": {{{fields}}}}}"#))?;
        let variables = [
            format!("FRAMELOOM_DRIVER={name}"),
            format!("FRAMELOOM_WRAPPED_DRIVER={}", lavapipe.display()),
            format!("VK_DRIVER_FILES={}", icd.display()),
            format!("VK_ICD_FILENAMES={}", icd.display()),
            format!("VK_LAYER_PATH={}", layers.display()),
            "WGPU_BACKEND=vulkan".to_owned(),
            // Mesa's implicit layer would load the system's libraries before the driver loads its newer ones.
            "NODEVICE_SELECT=1".to_owned(),
        ];
        std::fs::write(folder().join(format!("{name}.env")), variables.join("\n") + "\n")?;
    }
    Ok(())
}

/// The variables that make a process use an installed driver.
pub fn variables(name: &str) -> Result<Vec<(String, String)>> {
    let text = std::fs::read_to_string(folder().join(format!("{name}.env")))
        .with_context(|| format!("the driver `{name}` is installed on Linux only"))?;
    Ok(text.lines().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into())).collect())
}

fn json(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}
