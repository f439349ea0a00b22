//! Installs packages from conda-forge.

use crate::command::{run, target_folder};
use crate::setup;
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

/// Solves and installs with rattler, the conda project's own library. It has no command line of its own.
const WITH_RATTLER: &str = "import asyncio, sys, rattler as r; \
    wanted = r.solve(['conda-forge'], sys.argv[2:], virtual_packages=r.VirtualPackage.detect()); \
    asyncio.run(r.install(asyncio.run(wanted), sys.argv[1], show_progress=False))";

/// Makes an environment with these packages in the folder `prefix`, with whichever client the machine has or can get.
pub fn create(prefix: &Path, packages: &[impl AsRef<str>]) -> Result<()> {
    let packages: Vec<&str> = packages.iter().map(AsRef::as_ref).collect();
    let mut command = match ["micromamba", "mamba", "conda"].into_iter().find(|client| setup::has_program(client)) {
        Some(client) => {
            let mut command = Command::new(client);
            command.args("create --yes --quiet --override-channels --channel conda-forge --prefix".split(' '));
            command
        }
        None => rattler().context("install micromamba and try again")?,
    };
    run(command.arg(prefix).args(&packages)).with_context(|| format!("install {}", packages.join(" and ")))
}

fn rattler() -> Result<Command> {
    let library = target_folder().join("rattler");
    if !library.join("rattler").exists() {
        eprintln!("This machine has no conda client: installing py-rattler with pip, into the target folder.");
        setup::packages(setup::PIP)?;
        let pip = "-m pip install --quiet --only-binary :all: py-rattler==0.30.0 --target";
        run(Command::new("python3").args(pip.split(' ')).arg(&library))?;
    }
    let mut command = Command::new("python3");
    command.env("PYTHONPATH", library).args(["-c", WITH_RATTLER]);
    Ok(command)
}
