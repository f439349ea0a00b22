//! Changes and breaks one graph at random for many frames, beside a graph with every optimisation and cache off.
//!
//! Both get the same changes. Only the first sees frames that fail, so those must leave no trace.

mod change;
mod memory;

use std::{
    collections::{BTreeMap, VecDeque},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use frameloom::Error;

use self::change::Change;
pub use self::memory::Gauge;
use crate::{
    frames::{Access, Fault, Lifetime, Manner, Phase, Setup, Spec, SpecPass, Stage, Tick},
    gpu::{self, Executor},
    random::{self, Dice},
    snapshot::Pending,
};

const FRAMES_IN_FLIGHT: usize = 4;
const READINGS: u32 = 32;

/// What a soak went through.
#[derive(Debug)]
pub struct Summary {
    /// How often each thing happened.
    pub events: BTreeMap<&'static str, u32>,
    /// Memory over time.
    pub gauges: Vec<Gauge>,
}

/// The frame that a soak with this seed changes.
pub fn frame(device: &wgpu::Device, seed: u64) -> Spec {
    random::generate(seed, 20, gpu::is_gl(device))
}

/// Submits this many frames, and fails on a difference or on growing memory.
///
/// `also` runs after each frame, and can fail it.
pub fn run(
    device: &wgpu::Device,
    executor: Executor,
    frames: u32,
    seed: u64,
    also: impl Fn() -> Result<()>,
) -> Result<Summary> {
    let (spec, size) = (Arc::new(frame(device, seed)), [32, 32]);
    let mut reference = Stage::new(device, &spec, Setup::reference(), size)?;
    let settings = reference.graph.settings_mut();
    (settings.cached_plans, settings.evict_after) = (0, frames.into());
    let mut gauges = memory::gauges();
    let subject = Stage::new(device, &spec, Setup::on(executor), size)?;
    let (tick, events, diary) = Default::default();
    let mut soak = Soak { subject, reference, dice: Dice::new(!seed), tick, events, diary };
    let mut in_flight = VecDeque::new();
    for number in 0..frames {
        soak.tick.number = number;
        soak.advance().and_then(|()| also()).with_context(|| soak.story(number))?;
        in_flight.push_back((number, soak.subject.capture(), soak.reference.capture()));
        let measures = (number + 1) % frames.div_ceil(READINGS) == 0;
        let may_stay = if measures || number + 1 == frames { 0 } else { FRAMES_IN_FLIGHT };
        for (number, ours, theirs) in in_flight.drain(..in_flight.len().saturating_sub(may_stay)) {
            compare(device, ours, theirs).with_context(|| soak.story(number))?;
        }
        if measures {
            gpu::wait(device)?;
            memory::read(&mut gauges, &soak.subject.graph);
        }
    }
    gauges.iter().try_for_each(Gauge::check)?;
    Ok(Summary { events: soak.events, gauges })
}

fn compare(device: &wgpu::Device, ours: Pending, theirs: Pending) -> Result<()> {
    ours.read(device)?.compare(&theirs.read(device)?)
}

struct Soak {
    subject: Stage,
    reference: Stage,
    dice: Dice,
    tick: Tick,
    events: BTreeMap<&'static str, u32>,
    /// The latest things that happened, each with its frame.
    diary: VecDeque<(u32, String)>,
}

impl Soak {
    fn note(&mut self, event: &'static str, detail: impl std::fmt::Debug) {
        *self.events.entry(event).or_default() += 1;
        self.diary.drain(..self.diary.len().saturating_sub(30));
        self.diary.push_back((self.tick.number, format!("{event}: {detail:?}")));
    }

    fn story(&self, frame: u32) -> String {
        let entries = self.diary.iter().filter(|(number, _)| *number <= frame);
        let lines: String = entries.map(|(number, entry)| format!("  frame {number}, {entry}\n")).collect();
        format!("after\n{lines}frame {frame}")
    }

    fn change(&mut self, change: Change) -> Result<()> {
        self.note("changes", change);
        self.tick.epoch += u32::from(matches!(change, Change::MarkDirty));
        change.apply(&mut self.subject)?;
        if change.is_for_reference() { change.apply(&mut self.reference) } else { Ok(()) }
    }

    /// Goes on until both graphs have submitted one more frame.
    fn advance(&mut self) -> Result<()> {
        loop {
            while self.dice.percent(30) {
                let change = Change::random(&mut self.dice, &self.subject.spec);
                self.change(change)?;
            }
            self.tick.skipped = if self.dice.percent(50) { self.dice.skips() } else { 0 };
            let outcome = match self.dice.below(20) {
                0 => self.abandon(),
                1..=3 => self.break_a_pass()?,
                _ => self.subject.render(self.tick).map(|()| true),
            };
            match outcome {
                Ok(true) => return self.reference.render(self.tick).context("the reference"),
                Ok(false) => {}
                Err(Error::Plan(error)) => {
                    let planned = self.reference.graph.plan(&self.reference.target);
                    ensure!(planned.is_err(), "only the optimised graph cannot be planned: {error}");
                    self.note("frames that could not be planned", error.to_string());
                    self.change(Change::Restore)?;
                    self.reference.graph.plan(&self.reference.target).context("the whole frame is not valid")?;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn abandon(&mut self) -> Result<bool, Error> {
        let Stage { graph, target, .. } = &mut self.subject;
        let stray = Tick { number: !self.tick.number, ..self.tick };
        graph.record(&stray, &*target).map(drop)?;
        self.note("abandoned frames", ());
        Ok(false)
    }

    /// Renders with a fault in one pass, and says whether the frame was submitted all the same.
    fn break_a_pass(&mut self) -> Result<Result<bool, Error>> {
        let position = self.dice.below(self.subject.passes.len());
        let Some(id) = self.subject.passes[position] else { return Ok(Ok(false)) };
        let phase = self.dice.pick([Phase::Declare, Phase::Prepare, Phase::Execute, Phase::Execute]);
        let fault: Fault = (phase, self.dice.pick([Manner::Error, Manner::Panic, Manner::Invalid]));
        let spec = self.subject.spec.clone();
        let pass = &spec.passes[position];
        let caches = |access: &Access| spec.of(access).lifetime == Lifetime::Cached;
        let optional = self.dice.percent(30) && !pass.accesses.iter().any(caches);
        let plant = |stage: &mut Stage, fault: Option<Fault>| {
            stage.graph.pass_mut::<SpecPass>(id).into_iter().for_each(|pass| pass.fault = fault);
            stage.graph.set_optional(id, optional && fault.is_some());
        };
        plant(&mut self.subject, Some(fault));
        if phase == Phase::Declare {
            self.subject.graph.declare_again(id);
        }
        let was_enabled = self.subject.graph.is_enabled(id);
        let outcome = catch_unwind(AssertUnwindSafe(|| self.subject.render(self.tick)));
        plant(&mut self.subject, None);
        let reported = self.subject.graph.take_failures().len();
        let left_out = was_enabled && !self.subject.graph.is_enabled(id);
        ensure!(reported == usize::from(left_out), "{reported} failures were reported for {fault:?} in {}", pass.name);
        if left_out {
            self.note("optional passes left out", (position, fault));
            Change::Toggle(position).apply(&mut self.reference)?;
        }
        match outcome {
            Ok(Ok(())) if was_enabled && !left_out && phase != Phase::Execute => {
                bail!("{fault:?} in {} went unnoticed", pass.name)
            }
            Ok(outcome @ (Ok(()) | Err(Error::Plan(_)))) => return Ok(outcome.map(|()| true)),
            Ok(Err(error)) => {
                let named = error.to_string().contains(&format!("{:?}", pass.name));
                ensure!(named, "the error for {fault:?} does not name {}: {error}", pass.name);
                self.note("failed frames", (position, fault));
            }
            Err(_) if fault.1 == Manner::Panic => self.note("panics", (position, fault)),
            Err(panic) => resume_unwind(panic),
        }
        Ok(Ok(false))
    }
}
