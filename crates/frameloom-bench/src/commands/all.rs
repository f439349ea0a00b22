//! `frameloom-bench all`.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use frameloom_bench::{
    frames::Spec,
    gpu,
    races::{Bench, RACES, chart},
};

use super::{
    worker::{self, Message, Worker},
    write,
};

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
    /// Multiplies the numbers of passes, draws and textures, to time sizes that nothing was tuned to.
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    scale: f64,
    /// How long each comparison is timed for.
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 500)]
    budget: u64,
    /// How long a race may take before it counts as failed.
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// Run these races for another process.
    #[arg(long, hide = true, value_delimiter = ',')]
    worker: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    ensure!((0.0..=100.0).contains(&args.scale), "--scale is {}: use a factor from 0 to 100", args.scale);
    let load = |path: &PathBuf| {
        Ok((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), Arc::new(Spec::load(path)?)))
    };
    let files = args.frames.iter().map(load).collect::<Result<_>>()?;
    if !args.worker.is_empty() {
        let (device, _queue) = &gpu::open()?;
        let mut bench = Bench::new(device, files, args.seed, args.quick);
        bench.effort.budget = bench.or_quick(Duration::from_millis(args.budget), Duration::ZERO);
        bench.scale = args.scale;
        return worker::work(&bench, &args.worker);
    }
    let is_chosen = |name: &&str| args.only.is_empty() || args.only.iter().any(|only| only == name);
    let names: Vec<_> = RACES.iter().map(|race| race.0).filter(is_chosen).collect();
    let (patience, mut hardware) = (Duration::from_secs(args.timeout), String::new());
    let (mut rows, mut failed, mut left) = (Vec::new(), Vec::new(), &names[..]);
    while !left.is_empty() {
        let mut worker = Worker::start(left)?;
        let Ok(Message::Hardware(device)) = worker.next(Duration::MAX) else { bail!("no device could be opened") };
        if std::mem::replace(&mut hardware, device).is_empty() {
            println!("{hardware}. Medians; ± is half the distance between the quartiles.");
            if args.quick || cfg!(debug_assertions) {
                println!("These figures mean nothing: they need a release build, without --quick.");
            }
        }
        while let Some(&name) = left.split_off_first() {
            let error = match worker.next(patience) {
                Ok(Message::Finished { seconds, outcome: Ok(new) }) => {
                    println!("\n{name} ({seconds:.1} s)");
                    rows.extend(new.into_iter().inspect(|row| println!("  {row}")).map(|row| (name, row)));
                    continue;
                }
                Ok(Message::Finished { outcome: Err(error), .. }) | Err(error) => error,
                Ok(Message::Hardware(_)) => bail!("a worker started twice"),
            };
            println!("\n{name}\n  error: {error}");
            failed.push(name);
            break;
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
