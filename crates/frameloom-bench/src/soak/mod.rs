//! Changes and breaks one graph at random for many frames, beside a graph with every optimisation off that draws its
//! caches anew in every frame.
//!
//! Both get the same changes. Only the first sees frames that fail, so those must leave no trace.

mod change;
mod late;
mod memory;
mod trouble;
mod witness;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use frameloom::{Error, PlanError, TextureHandle};

pub use self::memory::Gauge;
use self::{change::Change, late::LateCompiles, witness::Witnesses};
use crate::{
    frames::{Lifetime, Setup, Spec, Stage, Tick},
    gpu::{self, Executor},
    random::{self, Dice},
};

const FRAMES_IN_FLIGHT: usize = 4;
const READINGS: u32 = 32;
const NEW_SHADERS: &str = "new shaders";

/// What a soak went through.
#[derive(Debug)]
pub struct Summary {
    /// How often each thing happened.
    pub events: BTreeMap<&'static str, u32>,
    /// Memory over time.
    pub gauges: Vec<Gauge>,
}

/// A random frame to soak. For three seeds in four it reads no output, and so can go to a hidden window or to none.
pub fn frame(device: &wgpu::Device, seed: u64) -> Spec {
    let mut frames =
        (0..).map(|attempt: u64| random::generate(seed ^ attempt << 48, 20, random::Abilities::of(device)));
    frames.find(|spec| seed.is_multiple_of(4) || !spec.reads_output()).unwrap_or_default()
}

/// What a soak does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// What records the frames.
    pub executor: Executor,
    /// How many frames to submit.
    pub frames: u32,
    /// What happens to the frame.
    pub seed: u64,
    /// Whether compiles leave the frame, and finish late at random.
    pub compiles_late: bool,
    /// Whether to break the promise to announce each write to a tracked import or asset, which the soak should catch.
    pub plants_missed_input: bool,
}

/// Submits frames, and fails on a difference or on growing memory.
///
/// `also` runs after each frame, and can fail it.
pub fn run(device: &wgpu::Device, spec: Spec, options: Options, also: impl Fn() -> Result<()>) -> Result<Summary> {
    let Options { executor, frames, seed, .. } = options;
    let (spec, size) = (Arc::new(spec), [32, 32]);
    let mut reference = Stage::new(device, &spec, Setup::reference(), size)?;
    let other_window =
        (reference.graph.add_output("other", reference.target.format()), reference.graph.create_target([1, 1])?);
    let settings = reference.graph.settings_mut();
    (settings.cached_plans, settings.evict_after) = (0, frames.into());
    let mut gauges = memory::gauges();
    let mut subject = Stage::new(
        device,
        &spec,
        Setup {
            tile: seed % 2 == 1,
            compute: seed % 3 == 2,
            announces: !seed.is_multiple_of(8),
            ..Setup::on(executor)
        },
        size,
    )?;
    let witnesses = Witnesses::new(&mut subject.graph);
    let late = LateCompiles::default();
    if options.compiles_late {
        late.serve(&mut subject.graph, |id| subject.passes.contains(&Some(id)));
    }
    let (frame, tick, still, events, diary) = Default::default();
    let dice = Dice::new(!seed);
    let mut soak = Soak {
        options,
        subject,
        reference,
        other_window,
        witnesses,
        late,
        dice,
        frame,
        tick,
        has_output: true,
        rendered_size: size,
        still,
        events,
        diary,
    };
    let (mut in_flight, mut early_shaders) = (VecDeque::new(), 0);
    for number in 0..frames {
        soak.frame = number;
        soak.advance().and_then(|()| also()).with_context(|| soak.story(number))?;
        let testimony = soak.witnesses.submitted(&soak.subject.graph).with_context(|| soak.story(number))?;
        // `reuse` leaves alone what has been handed out, so kept contents are only seen through the picture at first.
        let kept = number >= frames / 2;
        if !kept {
            early_shaders = soak.new_shaders();
        }
        in_flight.push_back((number, soak.subject.capture(kept), soak.reference.capture(kept), testimony));
        let measures = (number + 1) % frames.div_ceil(READINGS) == 0;
        let may_stay = if measures || number + 1 == frames { 0 } else { FRAMES_IN_FLIGHT };
        for (number, ours, theirs, testimony) in in_flight.drain(..in_flight.len().saturating_sub(may_stay)) {
            let compared = ours.read(device)?.compare(&theirs.read(device)?);
            compared.and_then(|()| testimony.check(device)).with_context(|| soak.story(number))?;
        }
        if measures {
            gpu::wait(device)?;
            memory::read(&mut gauges, &soak.subject.graph);
        }
    }
    gauges[0].slack += memory::filled_by_shaders(early_shaders, soak.new_shaders());
    gauges.iter().try_for_each(Gauge::check)?;
    Ok(Summary { events: soak.events, gauges })
}

/// A stretch of frames in which time stands still, so that passes see the same inputs again and again.
struct Stillness {
    frames_left: usize,
    /// A pass whose uniform changes in every frame all the same, as under a slider.
    slider: Option<usize>,
}

struct Soak {
    options: Options,
    subject: Stage,
    reference: Stage,
    /// What the reference renders to in place of the witnesses' windows. Nothing draws on it.
    other_window: (TextureHandle, wgpu::Texture),
    witnesses: Witnesses,
    late: LateCompiles,
    dice: Dice,
    frame: u32,
    tick: Tick,
    /// Whether the frame has the main output, or only the witnesses' windows.
    has_output: bool,
    /// The size of the output in the last frame that was submitted.
    rendered_size: [u32; 2],
    still: Option<Stillness>,
    events: BTreeMap<&'static str, u32>,
    /// The latest things that happened, each with its frame.
    diary: VecDeque<(u32, String)>,
}

impl Soak {
    fn count(&mut self, event: &'static str) {
        *self.events.entry(event).or_default() += 1;
    }

    fn new_shaders(&self) -> u32 {
        self.events.get(NEW_SHADERS).copied().unwrap_or(0)
    }

    fn note(&mut self, event: &'static str, detail: impl std::fmt::Debug) {
        self.count(event);
        self.diary.drain(..self.diary.len().saturating_sub(30));
        self.diary.push_back((self.frame, format!("{event}: {detail:?}")));
    }

    fn story(&self, frame: u32) -> String {
        let entries = self.diary.iter().filter(|(number, _)| *number <= frame);
        let lines: String = entries.map(|(number, entry)| format!("  frame {number}, {entry}\n")).collect();
        format!("after\n{lines}frame {frame}")
    }

    fn change(&mut self, change: Change) -> Result<()> {
        self.note(if matches!(change, Change::Revise(..)) { NEW_SHADERS } else { "changes" }, change);
        self.apply(change)
    }

    fn apply(&mut self, change: Change) -> Result<()> {
        change.apply(&mut self.subject)?;
        if let (Change::Scribble(resource, _), false) = (change, self.options.plants_missed_input) {
            self.subject.tracked(resource).inspect(|tracked| tracked.changed());
        }
        if change.is_for_reference() {
            change.apply(&mut self.reference)?;
        }
        let edits = matches!(change, Change::Toggle(_) | Change::RemoveOrInsert(_) | Change::Move(..));
        if edits && self.reads_cache_without_writer() { self.change(Change::Restore) } else { Ok(()) }
    }

    /// Such a cache keeps its contents for as long as it is clean, so no reference can tell what it holds.
    fn reads_cache_without_writer(&mut self) -> bool {
        change::for_each_cache(&mut self.reference, |graph, cache| graph.reset(cache));
        let Stage { graph, target, spec, .. } = &mut self.reference;
        let Err(Error::Plan(PlanError::Unwritten { resource, .. })) = graph.plan(&*target) else { return false };
        spec.resources.iter().any(|it| *it.name == *resource && it.lifetime == Lifetime::Cached)
    }

    /// Lets time pass, and changes anything.
    fn move_on(&mut self) -> Result<()> {
        self.tick.number = self.frame;
        self.tick.epoch += u32::from(self.dice.percent(8));
        self.tick.skipped = if self.dice.percent(50) { self.dice.skips() } else { 0 };
        while self.dice.percent(35) {
            let change = Change::random(&mut self.dice, &self.subject.spec);
            self.change(change)?;
            if let Change::Toggle(pass) | Change::RemoveOrInsert(pass) | Change::DeclareAgain(pass) = change
                && self.options.compiles_late
                && self.dice.percent(60)
            {
                self.change(Change::Revise(pass, self.frame))?;
            }
        }
        if self.options.compiles_late && self.dice.percent(8) {
            // A new pass with a new shader takes the place of one.
            let pass = self.dice.below(self.subject.passes.len());
            for change in [Change::RemoveOrInsert(pass), Change::RemoveOrInsert(pass), Change::Revise(pass, self.frame)]
            {
                self.change(change)?;
            }
        }
        while self.dice.percent(20) {
            let change = self.witnesses.change(&mut self.subject.graph, &mut self.dice);
            self.note("changes to windows and parts", change);
        }
        if self.dice.percent(30) {
            self.witnesses.pick_windows(&mut self.dice);
        }
        // A frame without the output takes its size from the last call that had it, whether that submitted or not.
        let is_resized = self.subject.size() != self.rendered_size;
        self.has_output = self.dice.percent(92)
            || is_resized
            || self.subject.spec.reads_output()
            || self.witnesses.targets(&self.subject.graph).is_empty();
        if self.dice.percent(2) {
            let slider = self.dice.percent(50).then(|| self.dice.below(self.subject.passes.len()));
            self.still = Some(Stillness { frames_left: 30 + self.dice.below(60), slider });
            self.has_output = true;
            self.note("still stretches", slider);
        }
        Ok(())
    }

    /// Now and then changes one input, which is all that differs from the frame before.
    fn stand_still(&mut self, Stillness { frames_left, slider }: Stillness) -> Result<()> {
        self.still = frames_left.checked_sub(1).map(|frames_left| Stillness { frames_left, slider });
        slider.map_or(Ok(()), |pass| self.apply(Change::Nudge(pass)))?;
        if frames_left % 8 == 0 && self.subject.graph.report().is_ok_and(|it| it.nodes.iter().any(|node| node.reused)) {
            self.count("looks that found nodes reused");
        }
        let change = match self.dice.below(100) {
            0..=9 => Change::of_an_input(&mut self.dice, &self.subject.spec),
            10 => Change::random(&mut self.dice, &self.subject.spec),
            11 => {
                self.tick.skipped ^= 1 << self.dice.below(self.subject.passes.len().min(64));
                self.note("skips in stillness", self.tick.skipped);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.note("changes in stillness", change);
        self.apply(change)
    }

    /// Running out of memory turns `reuse` off for hundreds of frames, so that is left for the end of each long period.
    fn may_squeeze(&self) -> bool {
        let period = self.options.frames.min(3000);
        self.frame % period >= period * 3 / 4
    }

    /// Goes on until both graphs have submitted one more frame.
    fn advance(&mut self) -> Result<()> {
        self.late.give_back(&mut self.reference);
        let mut stalls = self.frame % 300 == 100;
        loop {
            match self.still.take() {
                Some(stillness) => self.stand_still(stillness)?,
                None => self.move_on()?,
            }
            late::wait_for_cache_writers(&mut self.subject);
            (0..self.late.run_some(&mut self.dice)).for_each(|_| self.count("late compiles"));
            let before = self.subject.graph.frame_index();
            let outcome = match self.dice.below(if self.still.is_some() { 600 } else { 100 }) {
                _ if std::mem::take(&mut stalls) => self.stall()?,
                0..=7 => self.doom()?,
                8..=22 => self.break_a_pass()?,
                23..=30 if self.may_squeeze() => self.squeeze()?,
                _ => self.render_subject(),
            };
            match outcome {
                Ok(()) if self.subject.graph.frame_index() > before => return self.render_reference(),
                Ok(()) => {}
                Err(error) if trouble::is_refusal(&error) => {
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

    fn render_subject(&mut self) -> Result<(), Error> {
        let Stage { graph, target, .. } = &mut self.subject;
        let mut targets = self.witnesses.targets(graph);
        targets.extend(self.has_output.then(|| (graph.output(), target.clone())));
        let mut targets: Vec<_> = targets.iter().map(|(output, target)| (*output, target.into())).collect();
        if self.dice.percent(70) {
            return graph.render_to(&self.tick, &mut targets).map(drop);
        }
        let queue = graph.queue().clone();
        if let Some(mut frame) = graph.record_to(&self.tick, targets)? {
            // Commands that are left in the recording are submitted for the caller.
            if self.dice.percent(70) {
                queue.submit(frame.take_commands());
            }
            frame.submitted();
        }
        Ok(())
    }

    fn render_reference(&mut self) -> Result<()> {
        self.rendered_size = self.subject.size();
        if !self.has_output {
            self.note("frames without the main output", ());
        }
        let late = self.late.withhold(&self.subject, &mut self.reference).to_vec();
        if !late.is_empty() {
            self.note("frames without a pass that is late", late);
        }
        change::for_each_cache(&mut self.reference, |graph, cache| graph.reset(cache));
        let Stage { graph, target, .. } = &mut self.reference;
        let (output, target) =
            if self.has_output { (graph.output(), &*target) } else { (self.other_window.0, &self.other_window.1) };
        graph.render_to(&self.tick, &mut [(output, target.into())]).map(drop).context("the reference")
    }
}
