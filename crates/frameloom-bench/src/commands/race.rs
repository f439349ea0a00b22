//! `frameloom-bench race`.

use std::path::PathBuf;

use anyhow::Result;
use frameloom_bench::{
    gpu,
    timing::{Effort, Sample},
    workload::{BY_HAND, IMMEDIATES, Workload},
};

#[derive(clap::Args)]
pub struct Args {
    /// Write a list of {workload, passes, contender, median_us} here.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Time one frame each, only to see that the race runs.
    #[arg(long)]
    quick: bool,
}

pub fn run(Args { json, quick }: Args) -> Result<()> {
    let (device, _queue) = &gpu::open()?;
    let effort = if quick { Effort::QUICK } else { Effort::FULL };
    println!("CPU time from the start of a frame to the return of its submit, on {}", device.adapter_info().name);
    let mut results = Vec::new();
    for workload in Workload::ALL {
        for passes in [32, 256] {
            let samples = effort.race(device, &mut workload.field(device, passes)?, None)?;
            let wgpu = samples.iter().filter(|sample| [BY_HAND, IMMEDIATES].contains(&&*sample.contender));
            let (workload, by_hand) = (workload.name(), wgpu.map(|sample| sample.median).fold(f64::NAN, f64::min));
            println!("\n{workload}, {passes} passes");
            for Sample { contender, median, quartiles: [low, high] } in samples {
                let speed = by_hand / median;
                println!("  {contender:<20}{median:>9.1} µs ({low:.1} to {high:.1}), {speed:.2}x the speed by hand");
                results.push(serde_json::json!({
                    "workload": workload, "passes": passes, "contender": contender, "median_us": median
                }));
            }
        }
    }
    json.map_or(Ok(()), |path| super::write(&path, &serde_json::to_string_pretty(&results)?))
}
