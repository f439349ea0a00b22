//! The viewer's time on the page's thread, with the graph's optimisations on and off.

use crate::{chromium::Chromium, model, site};
use anyhow::{Result, ensure};
use std::path::Path;

const ROUNDS: usize = 3;
const FRAMES: u32 = 15;
/// The browser compiles hot code during these.
const WARM_UP: u32 = 6;

pub fn run(folder: &Path) -> Result<()> {
    let browser = Chromium::start(site::serve(folder, 0)?)?;
    let scratch = folder.with_file_name("web-time");
    std::fs::create_dir_all(&scratch)?;
    // With a small picture of a small model, the software GPU leaves the page's thread some of the processor.
    browser.resize([160, 90])?;
    println!("The page's CPU milliseconds a frame, in Chromium on SwiftShader: median (range) of {ROUNDS} rounds");
    let mut contenders = [("all", Vec::new()), ("none", Vec::new())];
    for _ in 0..ROUNDS {
        for (optimize, times) in &mut contenders {
            browser.open(&format!("?optimize={optimize}"), "")?;
            model::drop_on(&browser, &scratch)?;
            browser.draw(WARM_UP)?;
            times.push(1e3 * browser.script_time(|| browser.draw(FRAMES))? / f64::from(FRAMES));
        }
    }
    for (optimize, mut times) in contenders {
        times.sort_by(f64::total_cmp);
        let [low, median, high] = [0, ROUNDS / 2, ROUNDS - 1].map(|round| times[round]);
        println!("--optimize {optimize:5} {median:.2} ({low:.2} to {high:.2})");
    }
    let complaints = browser.complaints()?;
    ensure!(complaints.is_empty(), "the console has: {complaints:#?}");
    Ok(())
}
