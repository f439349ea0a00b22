//! Runs races in a process of their own, so that one that panics, crashes, hangs or loses the device stops no other.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use frameloom_bench::races::{Bench, RACES, Row};
use frameloom_testing::Running;
use serde::{Deserialize, Serialize};

/// What a worker prints, as a line of JSON.
#[derive(Deserialize, Serialize)]
pub enum Message {
    /// The device, before the first race.
    Hardware(String),
    /// The next race's rows, or its error.
    Finished { seconds: f64, outcome: Result<Vec<Row>, String> },
}

/// Runs these races and prints a message for each, up to the first that fails.
pub fn work(bench: &Bench, names: &[String]) -> Result<()> {
    let send = |message| serde_json::to_string(&message).map(|line| println!("{line}"));
    let adapter = bench.device.adapter_info();
    send(Message::Hardware(format!("{} ({:?}, {})", adapter.name, adapter.backend, adapter.driver_info)))?;
    for name in names {
        let (_, race) = RACES.iter().find(|race| race.0 == name).with_context(|| format!("no race is named {name}"))?;
        let started = Instant::now();
        let outcome = race(bench).map_err(|error| format!("{error:#}"));
        let failed = outcome.is_err();
        send(Message::Finished { seconds: started.elapsed().as_secs_f64(), outcome })?;
        if failed {
            break;
        }
    }
    Ok(())
}

/// This program again, with the same arguments, as a worker. Dropping it ends it.
pub struct Worker {
    process: Running,
    messages: mpsc::Receiver<Message>,
}

impl Worker {
    pub fn start(races: &[&str]) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).args(["--worker", &races.join(",")]).stdout(Stdio::piped());
        let mut process = Running(command.spawn().context("cannot start a worker")?);
        let lines = BufReader::new(process.0.stdout.take().context("the worker has no output")?).lines();
        let (sender, messages) = mpsc::channel();
        // Drivers print there too.
        let parsed = lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
        std::thread::spawn(move || parsed.into_iter().try_for_each(|message| sender.send(message)));
        Ok(Self { process, messages })
    }

    /// Its next message, or why there will be none.
    pub fn next(&mut self, patience: Duration) -> Result<Message, String> {
        self.messages.recv_timeout(patience).map_err(|error| match error {
            mpsc::RecvTimeoutError::Timeout => format!("it took more than {} s: see --timeout", patience.as_secs()),
            mpsc::RecvTimeoutError::Disconnected => match self.process.0.wait() {
                Ok(status) => format!("its process ended with {status}"),
                Err(error) => error.to_string(),
            },
        })
    }
}
