//! The ways in which a frame fails. Only the graph under test meets them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Result, bail, ensure};
use frameloom::{Error, GrowableBuffer, Outcome, Recorded, Swapchain, TargetInfo};

use super::{
    Soak,
    change::{self, Change, KEPT, Part},
    memory,
    witness::Mischief,
};
use crate::{
    frames::{Fault, Lifetime, Manner, Phase, Tick},
    gpu,
};

/// The library's verdict on a frame, inside the soak's on the library.
pub(super) type Attempt = Result<Result<(), Error>>;

/// A way for a frame not to be submitted, whatever it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Doom {
    /// The last pass fails in `prepare`.
    Fails,
    /// The recording is dropped.
    Dropped,
    /// Its commands are taken and dropped, and the recording is called submitted all the same.
    Lost,
    /// The window is hidden.
    Hidden,
}

/// Whether a frame was refused for the passes that it has, which toggles and moves can bring about.
pub(super) fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Plan(_)) || error.to_string().contains("outside its scissor")
}

struct Hidden(TargetInfo);

impl Swapchain for Hidden {
    fn info(&self) -> TargetInfo {
        self.0
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        Ok(None)
    }

    fn present(&mut self, _: &wgpu::Queue) {}
}

impl Soak {
    fn pick_doom(&mut self) -> Doom {
        // A frame that does not draw to its window does not notice that it is hidden.
        let draws = self.subject.passes.last().copied().flatten().is_some_and(|id| self.subject.graph.is_enabled(id));
        let draws = draws && !self.subject.spec.reads_output();
        self.dice.pick([Doom::Fails, Doom::Dropped, Doom::Lost, if draws { Doom::Hidden } else { Doom::Dropped }])
    }

    fn render_doomed(&mut self, doom: Doom) -> Attempt {
        let (stray, before) = (Tick { number: !self.tick.number, ..self.tick }, self.subject.graph.frame_index());
        let (graph, target) = (&mut self.subject.graph, &self.subject.target);
        let outcome = match doom {
            Doom::Fails => {
                self.witnesses.fail(graph, true);
                let outcome = self.render_subject();
                self.witnesses.fail(&mut self.subject.graph, false);
                outcome.or_else(|error| if is_refusal(&error) { Err(error) } else { Ok(()) })
            }
            Doom::Dropped => graph.record(&stray, target).map(drop),
            Doom::Lost => {
                let lose = |mut frame: Recorded<Tick>| {
                    frame.take_commands().for_each(drop);
                    frame.submitted();
                };
                let outcome = graph.record(&stray, target).map(|frame| frame.into_iter().for_each(lose));
                let is_told = outcome.is_err() || matches!(graph.plan(target), Err(Error::Setup(_)));
                ensure!(is_told, "lost commands went unreported");
                outcome
            }
            Doom::Hidden => {
                let info =
                    TargetInfo { size: target.size(), format: target.format(), usage: target.usage(), samples: 1 };
                let outcome = graph.render(&stray, &mut Hidden(info));
                ensure!(!matches!(outcome, Ok(Outcome::Submitted)), "a frame was submitted to a hidden window");
                outcome.map(drop)
            }
        };
        ensure!(self.subject.graph.frame_index() == before, "a frame that was {doom:?} counts as submitted");
        Ok(outcome)
    }

    /// A frame that is not submitted, in which a pass may give up or reset kept contents.
    pub fn doom(&mut self) -> Attempt {
        let (doom, window) = (self.pick_doom(), self.dice.below(2));
        let kept = Part::random(&mut self.dice, &self.subject.spec, KEPT).map(|part| part.handle(&self.subject));
        let choices =
            [Some(Mischief::Reset(Vec::from_iter(kept))), Some(Mischief::LeaveOut), Some(Mischief::Reshape), None];
        let mischief = self.dice.among(choices).flatten();
        self.note(
            if mischief.is_some() { "failed frames that gave up contents" } else { "abandoned frames" },
            (doom, &mischief),
        );
        self.witnesses.misbehave(&mut self.subject.graph, window, mischief);
        let attempt = self.render_doomed(doom);
        self.witnesses.misbehave(&mut self.subject.graph, window, None);
        attempt
    }

    /// Many frames in a row that are not submitted, while a video plays and chunks come and go. None may pile up.
    pub fn stall(&mut self) -> Attempt {
        // Caches may fill for some rounds, since they look for what they can free only now and then.
        const ROUNDS: u32 = 10;
        const FRAMES: u32 = 24;
        let (doom, device) = (self.pick_doom(), self.subject.graph.device().clone());
        self.note("stalls", doom);
        self.change(Change::Evict(3))?;
        let mut peaks = Vec::new();
        for _ in 0..ROUNDS {
            let mut peak = 0;
            for frame in 0..FRAMES {
                self.replace_inputs(frame)?;
                if let Err(error) = self.render_doomed(doom)? {
                    return Ok(Err(error));
                }
                gpu::wait(&device)?;
                peak = memory::textures_and_buffers(&device).max(peak);
            }
            if peaks.last().is_some_and(|last| peak - last < FRAMES as isize / 4) {
                return Ok(Ok(()));
            }
            peaks.push(peak);
        }
        bail!("textures and buffers pile up: every {FRAMES} frames there were {peaks:?}")
    }

    /// Replaces every import, and makes a growable buffer only to drop it.
    fn replace_inputs(&mut self, seed: u32) -> Result<()> {
        let spec = self.subject.spec.clone();
        for import in (0..spec.resources.len()).filter(|&index| spec.resources[index].lifetime == Lifetime::Imported) {
            self.apply(Change::ReplaceImport(import, seed))?;
        }
        let mut chunk = GrowableBuffer::new(&mut self.subject.graph, "chunk");
        chunk.extend(0..seed);
        Ok(chunk.upload(&mut self.subject.graph)?)
    }

    /// A frame under a budget below what the graph holds. It fits in that, or fails and loses nothing.
    pub fn squeeze(&mut self) -> Attempt {
        let budget = self.subject.graph.allocated_bytes() * self.dice.pick([30, 70, 90, 99]) / 100;
        self.subject.graph.settings_mut().memory_budget = Some(budget);
        let (outcome, held) = (self.render_subject(), self.subject.graph.allocated_bytes());
        self.subject.graph.settings_mut().memory_budget = None;
        if let Err(Error::OutOfMemory) = outcome {
            self.note("frames out of memory", budget);
            return Ok(Ok(()));
        }
        self.note("frames under a lowered budget", budget);
        ensure!(outcome.is_err() || held <= budget, "the graph holds {held} bytes under a budget of {budget}");
        Ok(outcome)
    }

    /// Renders with a fault in one pass.
    pub fn break_a_pass(&mut self) -> Attempt {
        let position = self.dice.below(self.subject.passes.len());
        let Some(id) = self.subject.passes[position] else { return Ok(Ok(())) };
        let phase = self.dice.pick([Phase::Declare, Phase::Prepare, Phase::Execute, Phase::Execute, Phase::Submitted]);
        let manner = self.dice.pick([Manner::Error, Manner::Panic, Manner::Invalid]);
        let fault: Fault = (phase, if phase == Phase::Submitted { Manner::Panic } else { manner });
        let (name, optional) = (
            self.subject.spec.passes[position].name.clone(),
            self.dice.percent(30) && !self.subject.spec.writes_cached(&self.subject.spec.passes[position]),
        );
        change::edit(&mut self.subject, position, |pass| pass.fault = Some(fault));
        self.subject.graph.set_optional(id, optional);
        if phase == Phase::Declare {
            self.subject.graph.declare_again(id);
        }
        let was_enabled = self.subject.graph.is_enabled(id);
        let outcome = catch_unwind(AssertUnwindSafe(|| self.render_subject()));
        change::edit(&mut self.subject, position, |pass| pass.fault = None);
        self.subject.graph.set_optional(id, false);
        let reported = self.subject.graph.take_failures().len();
        let left_out = was_enabled && !self.subject.graph.is_enabled(id);
        ensure!(reported == usize::from(left_out), "{reported} failures were reported for {fault:?} in {name}");
        if left_out {
            self.note("optional passes left out", (position, fault));
            Change::Toggle(position).apply(&mut self.reference)?;
        }
        match outcome {
            Ok(Ok(()))
                if was_enabled
                    && !left_out
                    && !self.subject.graph.pending().passes.contains(&id)
                    && phase != Phase::Execute =>
            {
                bail!("{fault:?} in {name} went unnoticed")
            }
            Ok(Ok(())) => {}
            Ok(Err(error)) if is_refusal(&error) => return Ok(Err(error)),
            Ok(Err(error)) => {
                let named = error.to_string().contains(&format!("{name:?}"));
                ensure!(named, "the error for {fault:?} does not name {name}: {error}");
                self.note("failed frames", (position, fault));
            }
            Err(_) if phase == Phase::Submitted => self.note("panics after the submit", position),
            Err(_) if manner == Manner::Panic => self.note("panics", (position, fault)),
            Err(panic) => resume_unwind(panic),
        }
        Ok(Ok(()))
    }
}
