//! Headless Chromium with software WebGPU, driven over WebDriver.

use crate::picture::Picture;
use anyhow::{Context, Result, bail};
use base64::prelude::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(180);
const FLAGS: &str = "--headless --enable-unsafe-webgpu --enable-features=Vulkan --use-vulkan=swiftshader \
    --use-webgpu-adapter=swiftshader --use-angle=swiftshader --disable-gpu-watchdog --disable-dev-shm-usage \
    --disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run \
    --no-proxy-server";
/// Only the test's own server is to be reached.
const NO_NAMES: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

pub struct Chromium {
    driver: Child,
    agent: ureq::Agent,
    /// The address of the session.
    session: String,
    site: String,
    /// Has the browser's profile, which the driver leaves behind when it is killed.
    _scratch: tempfile::TempDir,
}

impl Chromium {
    /// Starts a browser for the site at this address.
    pub fn start(site: String) -> Result<Self> {
        let (scratch, mut command) = (tempfile::tempdir()?, Command::new("chromedriver"));
        let driver =
            command.arg("--port=0").env("TMPDIR", scratch.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let driver =
            driver.context("cannot start chromedriver: install Chromium and ChromeDriver, and put it on PATH")?;
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(2 * PATIENCE)).build().into();
        let mut browser = Self { driver, agent, session: String::new(), site, _scratch: scratch };

        let mut lines = BufReader::new(browser.driver.stdout.take().context("chromedriver is mute")?).lines();
        let port = (lines.by_ref().map_while(Result::ok))
            .find_map(|line| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok());
        std::thread::spawn(|| lines.map_while(Result::ok).count());
        browser.session = format!("http://127.0.0.1:{}/session", port.context("chromedriver did not start")?);

        // Chromium refuses to run as root with its sandbox.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let args: Vec<_> = FLAGS.split(' ').chain([NO_NAMES]).chain(is_root.then_some("--no-sandbox")).collect();
        let capabilities = json!({
            "goog:chromeOptions": { "args": args },
            "goog:loggingPrefs": { "browser": "WARNING" },
            "timeouts": { "script": PATIENCE.as_millis() },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": capabilities } }))?;
        browser.session += &format!("/{}", session["sessionId"].as_str().context("chromedriver gave no session")?);
        browser.before_pages(include_str!("probe.js"))?;
        Ok(browser)
    }

    fn post(&self, path: &str, body: Value) -> Result<Value> {
        let request = self.agent.post(format!("{}{path}", self.session)).content_type("application/json");
        let mut response = request.send(body.to_string())?;
        let value = serde_json::from_reader::<_, Value>(response.body_mut().as_reader())?["value"].take();
        if !response.status().is_success() {
            bail!("{}", value["message"].as_str().unwrap_or("chromedriver refused"));
        }
        Ok(value)
    }

    fn devtools(&self, command: &str, parameters: Value) -> Result<Value> {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    fn before_pages(&self, script: &str) -> Result<Value> {
        self.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }))
    }

    /// Opens a page of the site, in which `first` runs before the page's own scripts.
    pub fn open(&self, page: &str, first: &str) -> Result<()> {
        let script = self.before_pages(first)?;
        self.post("/url", json!({ "url": format!("{}{page}", self.site) }))?;
        self.devtools("Page.removeScriptToEvaluateOnNewDocument", script).map(drop)
    }

    /// Runs the body of an async function in the page.
    pub fn run(&self, body: &str) -> Result<Value> {
        self.post("/execute/sync", json!({ "script": format!("return (async () => {{ {body} }})()"), "args": [] }))
    }

    /// Lets the page draw so many frames.
    pub fn draw(&self, frames: u32) -> Result<()> {
        let stopped = "new Promise((_, fail) => addEventListener('error', (event) => fail(event.error)))";
        self.run(&format!("await Promise.race([drawFrames({frames}), {stopped}])")).map(drop)
    }

    /// The seconds of CPU time that the page's scripts take during `work`, whatever else the machine is doing.
    pub fn script_time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        let read = || {
            let answer = self.devtools("Performance.getMetrics", json!({}))?;
            let mut metrics = answer["metrics"].as_array().into_iter().flatten();
            let script = metrics.find(|metric| metric["name"] == "ScriptDuration");
            script.and_then(|metric| metric["value"].as_f64()).context("Chromium does not tell its script time")
        };
        self.devtools("Performance.enable", json!({ "timeDomain": "threadTicks" }))?;
        let before = read()?;
        work()?;
        let after = read()?;
        self.devtools("Performance.disable", json!({})).map(|_| after - before)
    }

    pub fn resize(&self, [width, height]: [u32; 2]) -> Result<()> {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", metrics).map(drop)
    }

    /// Presses and releases a key that has the same name and code, such as F1.
    pub fn press(&self, key: &str) -> Result<()> {
        let send = |kind| self.devtools("Input.dispatchKeyEvent", json!({ "type": kind, "key": key, "code": key }));
        send("keyDown").and_then(|_| send("keyUp")).map(drop)
    }

    /// Takes a screenshot, and leaves it in a file for people to look at.
    pub fn screenshot(&self, file: &std::path::Path) -> Result<Picture> {
        let shot = self.devtools("Page.captureScreenshot", json!({}))?;
        std::fs::write(file, BASE64_STANDARD.decode(shot["data"].as_str().context("there is no screenshot")?)?)?;
        Picture::read(file)
    }

    /// The console's errors and warnings since the last call. WebGPU's uncaught errors are among the warnings.
    pub fn complaints(&self) -> Result<Vec<String>> {
        let entries: Vec<Value> = serde_json::from_value(self.post("/se/log", json!({ "type": "browser" }))?)?;
        Ok(entries.iter().filter_map(|entry| Some(entry["message"].as_str()?.to_owned())).collect())
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        _ = self.agent.delete(&self.session).call();
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
