//! The browser tests: the library's cases, then the viewer as a visitor meets it.

use crate::{chromium::Chromium, model, picture::Picture, site};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const SIZE: [u32; 2] = [400, 240];
const LARGER: [u32; 2] = [720, 400];
/// The mean difference, out of 255, that two rasterisers and their anti-aliasing may cause.
const ALIKE: f64 = 1.5;
/// Exposure adapts with the clock, so it is off once the scene has changed. Shadows would only cost time.
const MODEL: &str = "model.gltf --without=exposure,shadows";
const SPOIL_THE_SKY: &str = "const p = GPUDevice.prototype, real = p.createRenderPipeline;
    p.createRenderPipeline = function (d) {
        return real.call(this, d.label === 'sky' ? { ...d, multisample: { count: 3 } } : d);
    }";
/// It covers the picture for eight seconds, and a frame counts for no more than a quarter of one.
const OUTWAIT_THE_WARNING: &str =
    "for (let i = 0; i < 33; i++) await Promise.all([drawFrames(1), new Promise((go) => setTimeout(go, 250))])";
/// Loads `whole` with each byte after its JSON set to 255 in turn, and counts the refusals.
const DAMAGE_EACH_BYTE: &str = "let refused = 0;
    for (let at = 28 + new DataView(whole.buffer).getUint32(12, true); at < whole.length; at++) {
        refused += !cases.loads(whole.with(at, 255));
    }
    return cases.loads(whole) ? refused : 0";

struct Checks<'a> {
    browser: Chromium,
    native_viewer: &'a Path,
    pictures: PathBuf,
    failed: Vec<String>,
}

pub fn run(folder: &Path, native_viewer: &Path) -> Result<()> {
    let pictures = folder.join("pictures");
    std::fs::create_dir_all(&pictures)?;
    std::fs::write(folder.join("blank.html"), "<!doctype html><link rel=icon href=data:,>")?;
    let browser = Chromium::start(site::serve(folder, 0)?)?;
    let mut checks = Checks { browser, native_viewer, pictures, failed: Vec::new() };
    checks.library()?;
    checks.viewer()?;
    println!("The screenshots are in {}.", checks.pictures.display());
    ensure!(checks.failed.is_empty(), "these failed in the browser: {}", checks.failed.join("; "));
    Ok(())
}

impl Checks<'_> {
    /// Runs one test, which also fails on anything that it leaves in the console.
    fn check(&mut self, name: &str, test: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        let mut problems = Vec::from_iter(test(self).err().map(|error| format!("{error:#}")));
        problems.extend(self.browser.complaints()?);
        println!("test {name} ... {} ({:.1?})", if problems.is_empty() { "ok" } else { "FAILED" }, start.elapsed());
        problems.iter().take(5).for_each(|problem| println!("    {problem}"));
        self.failed.extend((!problems.is_empty()).then(|| name.to_owned()));
        Ok(())
    }

    fn library(&mut self) -> Result<()> {
        let load = |checks: &Self, first| -> Result<Vec<String>> {
            checks.browser.open("blank.html", first)?;
            let script = "window.cases = await import('./browser_cases.js'); await cases.default();
                return Object.keys(cases).filter((name) => name.includes('_'))";
            Ok(serde_json::from_value(checks.browser.run(script)?)?)
        };
        // A panic never settles the case's promise: it ends as an uncaught error.
        let call = |checks: &Self, name: &str| {
            let script = format!("await new Promise((pass, fail) => {{ onerror = fail; cases.{name}().then(pass) }})");
            checks.browser.run(&script).map(drop)
        };
        let names = load(self, "")?;
        ensure!(!names.is_empty(), "the module has no cases");
        for name in names {
            self.check(&name.replace('_', " "), |checks| load(checks, "").and_then(|_| call(checks, &name)))?;
        }
        self.check("no damaged byte of a compressed model traps in 32 bits", |checks| {
            load(checks, "")?;
            model::PACKED.into_iter().try_for_each(|name| {
                let script = format!("const whole = new Uint8Array({:?}); {DAMAGE_EACH_BYTE}", model::read(name)?);
                let refused = checks.browser.run(&script).with_context(|| name)?;
                ensure!(refused.as_u64() > Some(100), "only {refused} damaged copies of {name} were refused");
                Ok(())
            })
        })?;
        self.check("a browser without transient attachments is given none", |checks| {
            load(checks, "const { TRANSIENT_ATTACHMENT, ...older } = GPUTextureUsage; GPUTextureUsage = older")?;
            call(checks, "attachments_are_transient_if_the_browser_knows_how")
        })
    }

    fn viewer(&mut self) -> Result<()> {
        self.check("a browser without WebGPU is told so", |checks| {
            checks.browser.resize(SIZE)?;
            checks.browser.open("", "delete Navigator.prototype.gpu")?;
            checks.shoot("no-webgpu", 0)?;
            let message = checks.browser.run("return document.body.innerText")?.to_string();
            ensure!(message.contains("has no WebGPU"), "the page says {message}");
            Ok(())
        })?;
        self.check("the forward picture matches the native one", |checks| {
            checks.browser.open("?without=particles&pipeline=forward", "")?;
            checks.matches_native("forward", SIZE, 2, "--pipeline=forward").map(drop)
        })?;
        self.packed_models()?;
        self.check("the deferred picture matches the native one", |checks| {
            checks.browser.open("?without=particles", "")?;
            checks.matches_native("deferred", SIZE, 4, "").map(drop)
        })?;
        self.small_model()
    }

    /// Goes on in the open page, which has the forward pipeline.
    fn packed_models(&mut self) -> Result<()> {
        const TWIN: &str = "plain.glb --pipeline=forward --without=exposure,shadows";
        std::fs::write(self.pictures.join("plain.glb"), model::read("plain.glb")?)?;
        for name in model::PACKED {
            self.check(&format!("{name} looks like its plain twin does natively"), |checks| {
                checks.browser.run("viewer.setEffect('exposure', false); viewer.setEffect('shadows', false)")?;
                model::drop_files(&checks.browser, &[(name, model::read(name)?)], name)?;
                checks.matches_native(name.trim_end_matches(".glb"), SIZE, 2, TWIN).map(drop)
            })?;
        }
        Ok(())
    }

    /// Goes on in the open page, with a scene that a software GPU draws quickly.
    fn small_model(&mut self) -> Result<()> {
        self.check("a dropped model is shown", |checks| {
            checks.browser.run("viewer.setEffect('exposure', false); viewer.setEffect('shadows', false)")?;
            model::drop_on(&checks.browser, &checks.pictures)?;
            checks.matches_native("dropped", SIZE, 4, MODEL).map(drop)
        })?;
        self.check("a still picture settles, and then nothing is submitted", |checks| {
            checks.browser.run("await drawUntilAsleep()")?;
            checks.matches_native("asleep", SIZE, 4, MODEL).map(drop)
        })?;
        self.check("a pass can be switched off", |checks| {
            checks.browser.run("viewer.setEffect('tonemap', false)")?;
            let toggled = checks.matches_native("toggled", SIZE, 2, &format!("{MODEL},tonemap"))?;
            checks.browser.run("viewer.setEffect('tonemap', true)")?;
            differs(&toggled, &checks.saved("dropped")?)
        })?;
        self.check("the picture follows the window's size", |checks| {
            checks.browser.resize(LARGER)?;
            checks.matches_native("resized", LARGER, 4, MODEL).map(drop)
        })?;
        self.check("a lost device is replaced, and a pass that fails on it is named and left out", |checks| {
            checks.browser.run(SPOIL_THE_SKY)?;
            checks.browser.press("F9")?;
            checks.shoot("failing", 6)?;
            let told = checks.browser.complaints()?;
            ensure!(matches!(&told[..], [only] if only.contains(r#"pass \"Sky\""#)), "the console has {told:#?}");
            checks.browser.resize([32, 32])?;
            checks.browser.run(OUTWAIT_THE_WARNING)?;
            checks.browser.resize(LARGER)?;
            let failed = checks.matches_native("failed", LARGER, 3, &format!("{MODEL},sky"))?;
            differs(&failed, &checks.saved("resized")?)
        })?;
        self.check("the overlay and the heatmap open", |checks| {
            let mut before = checks.saved("failed")?;
            for (key, name) in [("F1", "overlay"), ("F2", "overdraw")] {
                checks.browser.press(key)?;
                let after = checks.shoot(name, 4)?;
                differs(&after, &before).with_context(|| format!("after {key}"))?;
                before = after;
            }
            Ok(())
        })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.pictures.join(name).with_extension("png")
    }

    fn saved(&self, name: &str) -> Result<Picture> {
        Picture::read(&self.file(name))
    }

    fn shoot(&self, name: &str, frames: u32) -> Result<Picture> {
        if frames > 0 {
            self.browser.draw(frames)?;
        }
        self.browser.screenshot(&self.file(name))
    }

    fn matches_native(&self, name: &str, [width, height]: [u32; 2], frames: u32, options: &str) -> Result<Picture> {
        let (shown, native) = (self.shoot(name, frames)?, format!("{name}-native"));
        // Particles move with the clock.
        let options =
            format!("--without=particles --size={width}x{height} --frames={frames} {options} --out={native}.png");
        let mut viewer = Command::new(self.native_viewer);
        let status = viewer.args(options.split_whitespace()).current_dir(&self.pictures).stdout(Stdio::null()).status();
        ensure!(status.context("cannot start the native viewer")?.success(), "the native viewer failed");
        let difference = shown.difference(&self.saved(&native)?)?;
        println!("    {name}.png differs from the native picture by {difference:.2} of 255");
        ensure!(difference < ALIKE, "that is more than {ALIKE}");
        Ok(shown)
    }
}

fn differs(after: &Picture, before: &Picture) -> Result<()> {
    let change = after.difference(before)?;
    ensure!(change > 2.0 * ALIKE, "the picture changed by only {change:.1} of 255");
    Ok(())
}
