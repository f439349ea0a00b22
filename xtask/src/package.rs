//! Builds the packages, then uses them as someone outside this checkout would.

use crate::command::{cargo, output, root, run, target_folder, tool};
use crate::setup;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

const CRATES: [&str; 6] =
    ["frameloom-plan", "frameloom-shader", "frameloom", "frameloom-passes", "frameloom-inspect", "frameloom-viewer"];
const VERSION: &str = env!("CARGO_PKG_VERSION");
const README: &str = include_str!("../../README.md");

/// Checks the last commit: cargo refuses to package changes that are not committed.
pub fn check() -> Result<()> {
    setup::packages(setup::VULKAN)?;
    let outside = std::env::temp_dir().join(format!("frameloom-package-{}", std::process::id()));
    fs::create_dir(&outside)?;
    let outcome = Trial { outside: &outside }.run();
    fs::remove_dir_all(&outside)?;
    outcome.inspect(|()| eprintln!("The packages in {} work.", target_folder().join("package").display()))
}

struct Trial<'a> {
    outside: &'a Path,
}

impl Trial<'_> {
    fn run(&self) -> Result<()> {
        // Cargo's own verification would build wgpu anew for each crate. Installing the viewer builds them all once.
        let mut package = cargo("package --no-verify --target-dir");
        run(package.arg(target_folder()).args(CRATES.map(|name| format!("--package={name}"))))?;
        let patches = CRATES.iter().map(|name| self.unpack(name)).collect::<Result<Vec<_>>>()?;
        let needed = &patches[..=CRATES.iter().position(|&name| name == "frameloom").unwrap_or_default()];
        self.readme_example("from-packages", &format!("{VERSION:?}"), needed)?;
        let on_30 = format!("{{ version = {VERSION:?}, default-features = false, features = [\"wgpu-30\"] }}");
        self.readme_example("on-wgpu-30", &on_30, needed)?;
        self.both_versions_are_refused(needed)?;

        let commit = output(&mut tool("git", "rev-parse HEAD")).context("this is no git checkout")?;
        let url = format!("file://{}", root().display());
        self.readme_example("from-git", &format!("{{ git = {url:?}, rev = {:?} }}", commit.trim()), &[])?;
        self.installed_viewer(&patches[..CRATES.len() - 1])
    }

    /// Builds with cargo's default profile, in a corner of the workspace's target folder that the next trial reuses.
    fn cargo(&self, args: &str, folder: &Path) -> Command {
        let mut command = cargo(&format!("{args} --profile trial --config profile.trial.inherits='dev'"));
        command.current_dir(folder).env("CARGO_TARGET_DIR", target_folder());
        command
    }

    /// Gives the option that has cargo take the unpacked crate in place of a published one.
    fn unpack(&self, name: &str) -> Result<String> {
        let archive = target_folder().join(format!("package/{name}-{VERSION}.crate"));
        run(tool("tar", "-xmf").arg(archive).current_dir(self.outside))?;
        Ok(format!("--config=patch.crates-io.{name}.path={:?}", self.outside.join(format!("{name}-{VERSION}"))))
    }

    /// The example asserts its own picture.
    fn readme_example(&self, name: &str, source: &str, patches: &[String]) -> Result<()> {
        let project = self.outside.join(name);
        fs::create_dir_all(project.join("src"))?;
        let dependencies = block("toml")?.lines().map(|line| match line.starts_with("frameloom =") {
            true => format!("frameloom = {source}\n"),
            false => format!("{line}\n"),
        });
        let manifest = format!("[package]\nname = {name:?}\nedition = \"2024\"\n{}", dependencies.collect::<String>());
        fs::write(project.join("Cargo.toml"), manifest)?;
        fs::write(project.join("src/main.rs"), block("rust")?)?;
        run(self.cargo("run", &project).args(patches))
    }

    fn both_versions_are_refused(&self, patches: &[String]) -> Result<()> {
        let mut build = self.cargo("build --features frameloom/wgpu-31", &self.outside.join("on-wgpu-30"));
        let said = String::from_utf8(build.args(patches).output()?.stderr)?;
        // Cargo adds a line of its own to a build script's error.
        let errors = said.lines().filter(|line| line.starts_with("error")).count();
        ensure!(said.contains("are both on") && errors <= 2, "two versions of wgpu give no one clear error:\n{said}");
        Ok(())
    }

    fn installed_viewer(&self, patches: &[String]) -> Result<()> {
        let install = format!("install --root . --path frameloom-viewer-{VERSION} --config profile.trial.debug=false");
        run(self.cargo(&install, self.outside).args(patches))?;
        // With its sources gone, the program can only use what is built into it.
        for name in CRATES {
            fs::remove_dir_all(self.outside.join(format!("{name}-{VERSION}")))?;
        }
        let elsewhere = self.outside.join("elsewhere");
        fs::create_dir(&elsewhere)?;
        let mut viewer = tool(self.outside.join("bin/frameloom-viewer"), "--size 160x90 --frames 1 --out picture.png");
        run(viewer.current_dir(&elsewhere))?;
        // A picture of one colour takes well under a kilobyte.
        ensure!(fs::metadata(elsewhere.join("picture.png"))?.len() > 10_000, "the installed viewer drew no scene");
        Ok(())
    }
}

/// The README's first block of code in this language.
fn block(language: &str) -> Result<&'static str> {
    let rest = README.split_once(&format!("```{language}\n")).map(|(_, rest)| rest);
    rest.and_then(|rest| rest.split("```").next()).with_context(|| format!("the README has no {language} block"))
}

#[test]
fn every_package_holds_the_readme_and_both_licences_and_no_tests() {
    for name in CRATES {
        let files = output(&mut cargo(&format!("package --list --allow-dirty --package {name}"))).expect(name);
        for wanted in ["README.md", "LICENSE-MIT", "LICENSE-APACHE", "src/lib.rs"] {
            assert!(files.lines().any(|file| file == wanted), "{name} lacks {wanted}");
        }
        assert!(!files.contains("tests/"), "{name}'s tests need a crate that is not published");
    }
    assert!(block("toml").unwrap().contains("\nframeloom =") && block("rust").unwrap().contains("fn main()"));
}
