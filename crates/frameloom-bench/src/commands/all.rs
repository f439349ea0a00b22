//! `frameloom-bench all`.

use std::{path::PathBuf, sync::Arc, time::Instant};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use frameloom_bench::{
    frames::Spec,
    gpu,
    races::{Bench, RACES, chart},
};

use super::write;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these races.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(RACES.iter().map(|race| race.0)))]
    only: Vec<String>,
    /// Frame files to plan and time as well.
    #[arg(long, value_name = "FILE", num_args = 1..)]
    frames: Vec<PathBuf>,
    /// Write every row here.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the speed-ups here.
    #[arg(long, value_name = "SVG")]
    chart: Option<PathBuf>,
    /// Small sizes and one round, only to see that the races run.
    #[arg(long)]
    quick: bool,
    /// Which random frames are timed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args) -> Result<()> {
    let load = |path: &PathBuf| {
        Ok((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Arc::new(Spec::load(path)?)))
    };
    let files = args.frames.iter().map(load).collect::<Result<_>>()?;
    let (device, _queue) = &gpu::open()?;
    let (bench, adapter) = (Bench::new(device, files, args.seed, args.quick), device.adapter_info());
    let hardware = format!("{} ({:?}, {})", adapter.name, adapter.backend, adapter.driver_info);
    println!("{hardware}. Medians; ± is half the distance between the quartiles.");
    if args.quick || cfg!(debug_assertions) {
        println!("These figures mean nothing: they need a release build, without --quick.");
    }
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for &(name, race) in RACES.iter().filter(|race| args.only.is_empty() || args.only.iter().any(|only| only == race.0))
    {
        let started = Instant::now();
        let outcome = race(&bench);
        println!("\n{name} ({:.1} s)", started.elapsed().as_secs_f64());
        match outcome {
            Ok(new) => rows.extend(new.into_iter().inspect(|row| println!("  {row}")).map(|row| (name, row))),
            Err(error) => {
                eprintln!("  error: {error:#}");
                failed.push(name);
            }
        }
    }
    let verdicts: Vec<_> = rows.iter().filter_map(|(_, row)| row.is_met()).collect();
    println!("\n{} of {} targets met", verdicts.iter().filter(|&&met| met).count(), verdicts.len());
    if let Some(path) = args.json {
        let rows: Vec<_> = rows.iter().map(|(race, row)| row.to_json(race)).collect();
        write(&path, &serde_json::to_string_pretty(&serde_json::json!({ "hardware": hardware, "rows": rows }))?)?;
    }
    if let Some(path) = args.chart {
        write(&path, &chart(&hardware, rows.iter().map(|(_, row)| row)))?;
    }
    ensure!(failed.is_empty(), "these races failed: {}", failed.join(", "));
    Ok(())
}
