//! Installs what a fresh machine lacks.

use crate::command::{cargo, output, run};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

/// A Debian package, and how to tell that the machine has it or something as good.
#[derive(Clone, Copy)]
pub struct Package {
    name: &'static str,
    is_present: fn() -> bool,
}

/// The Vulkan loader, and the software driver where there is no other.
pub const VULKAN: &[Package] = &[
    Package { name: "libvulkan1", is_present: || has_library("libvulkan.so.1") },
    Package {
        name: "mesa-vulkan-drivers",
        is_present: || is_set("VK_ICD_FILENAMES") || is_set("VK_DRIVER_FILES") || has_manifest("icd.d", ".json"),
    },
];

/// The Vulkan validation layer.
pub const VALIDATION: &[Package] = &[Package {
    name: "vulkan-validationlayers",
    is_present: || {
        is_set("FRAMELOOM_NO_VALIDATION") || is_set("VK_LAYER_PATH") || has_manifest("explicit_layer.d", "validation")
    },
}];

/// Software OpenGL, for the tests of wgpu's GL back end.
pub const OPENGL: &[Package] = &[
    Package { name: "libegl1", is_present: || has_library("libEGL.so.1") },
    Package { name: "libgl1-mesa-dri", is_present: || has_library("libEGL_mesa.so.0") },
];

/// A display without a screen, tools to work and to see it, and what winit loads, for the test of the viewer's window.
pub const WINDOW: &[Package] = &[
    Package { name: "xvfb", is_present: || has_program("Xvfb") },
    Package { name: "xdotool", is_present: || has_program("xdotool") },
    Package { name: "imagemagick", is_present: || has_program("import") },
    Package { name: "libxkbcommon-x11-0", is_present: || has_library("libxkbcommon-x11.so.0") },
    Package { name: "libxcursor1", is_present: || has_library("libXcursor.so.1") },
    Package { name: "libxi6", is_present: || has_library("libXi.so.6") },
];

/// Chromium, and the program that drives it.
pub const BROWSER: &[Package] = &[Package {
    name: "chromium-driver",
    is_present: || output(Command::new("chromedriver").arg("--version")).is_some(),
}];

/// Python's package installer.
pub const PIP: &[Package] = &[Package {
    name: "python3-pip",
    is_present: || output(Command::new("python3").args(["-m", "pip", "--version"])).is_some(),
}];

/// Installs those of `wanted` that are missing. Other systems than Linux bring their drivers with them.
pub fn packages(wanted: &[Package]) -> Result<()> {
    let missing: Vec<_> = wanted.iter().filter(|package| !(package.is_present)()).map(|package| package.name).collect();
    if missing.is_empty() || !cfg!(target_os = "linux") {
        return Ok(());
    }
    let names = missing.join(" ");
    eprintln!("This machine lacks {names}: installing with apt-get.");
    run(apt_get().arg("update"))
        .and_then(|()| run(apt_get().args(["install", "--yes", "--no-install-recommends"]).args(&missing)))
        .with_context(|| format!("install these Debian packages, or your system's equivalents, and try again: {names}"))
}

/// Installs the missing ones among these rustup components.
pub fn components(wanted: &[&str]) -> Result<()> {
    for component in wanted {
        let subcommand = component.trim_start_matches("rust");
        if output(cargo(subcommand).arg("--version")).is_none() {
            eprintln!("This toolchain lacks {component}: installing with rustup.");
            run(Command::new("rustup").args(["component", "add", component]))
                .with_context(|| format!("install {component} and try again"))?;
        }
    }
    Ok(())
}

fn apt_get() -> Command {
    let is_root = output(Command::new("id").arg("-u")).is_some_and(|id| id.trim() == "0");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]);
    command
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

pub fn has_program(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(name).is_file())
}

fn has_library(name: &str) -> bool {
    output(Command::new("/sbin/ldconfig").arg("-p")).is_some_and(|libraries| libraries.contains(name))
}

/// Whether the Vulkan loader would find a manifest in `folder` with `part` in its name.
fn has_manifest(folder: &str, part: &str) -> bool {
    let roots = ["/usr/share/vulkan", "/usr/local/share/vulkan", "/etc/vulkan"];
    let mut files = roots.iter().flat_map(|root| Path::new(root).join(folder).read_dir()).flatten().flatten();
    files.any(|file| file.file_name().to_string_lossy().contains(part))
}
