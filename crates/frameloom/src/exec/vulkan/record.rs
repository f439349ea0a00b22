//! Lays a frame out as command buffers: wgpu's steps, and each native run behind the transitions that it needs.

use std::{
    ops::Range,
    sync::{Arc, PoisonError},
};

use ash::vk;

use super::{
    Vulkan,
    assets::{Assets, NativeMaterial},
    commands::Commands,
    device::{Api, Owned},
    dynamic::UsedGroup,
    foreign::{READABLE, transition},
    handles::Handles,
    queue::{self, ReplayedRun},
    replay::{Comparison, Replay, Slot},
    steps::Source,
    timestamps::Timestamps,
    translation::TranslatedRun,
    uniforms,
};
use crate::{
    Error,
    device::Object,
    error::Failure,
    exec::{CommandBuffers, RecordContext, wgpu::LazyEncoder},
};

/// All that native commands name. It lives until the GPU is done with them.
pub(super) struct Held {
    groups: Vec<UsedGroup>,
    _materials: Vec<Arc<NativeMaterial>>,
    _handles: Arc<Handles>,
    _replays: Vec<Arc<Replay>>,
    _timestamps: Option<Arc<Owned<vk::QueryPool>>>,
}

/// Records a range of steps, on one thread.
pub(super) struct FrameRecorder<'a> {
    context: &'a RecordContext<'a>,
    vulkan: &'a Vulkan,
    handles: &'a Arc<Handles>,
    /// What the draws have used that wgpu may not have zeroed yet.
    new_materials: Vec<Arc<NativeMaterial>>,
    loose_assets: Vec<Object>,
}

impl<'a> FrameRecorder<'a> {
    pub fn new(context: &'a RecordContext<'a>, vulkan: &'a Vulkan, handles: &'a Arc<Handles>) -> Self {
        Self { context, vulkan, handles, new_materials: Vec::new(), loose_assets: Vec::new() }
    }

    /// The steps may begin and end in the middle of a native run, if the rest of it goes into the same submit.
    pub fn record(mut self, steps: Range<usize>, last: bool, buffers: &mut CommandBuffers) -> Result<(), Failure> {
        let (context, handles) = (self.context, self.handles);
        let mut next = steps.start;
        for (index, run) in handles.translation.runs.iter().enumerate() {
            let part = run.steps.start.max(steps.start)..run.steps.end.min(steps.end);
            if part.is_empty() && !steps.contains(&run.steps.start) {
                continue;
            }
            // The run's transitions share a command buffer with wgpu's steps before it.
            let before = next..part.start;
            next = part.end;
            let queue = self.vulkan.queue.get().filter(|_| buffers.takes_native());
            let native = context.record_with_wgpu(before, false, buffers, |front| {
                self.record_run(index, part, queue.copied(), front)
            })?;
            let (commands, replayed) = native;
            buffers.wgpu.push(commands);
            if let Some((run, after)) = replayed {
                buffers.push_native(Box::new(run));
                buffers.wgpu.push(after);
            }
        }
        let left = if last { &handles.translation.left_with_wgpu[..] } else { &[] };
        if next < steps.end || !left.is_empty() || (last && context.timer.is_some()) {
            context.record_with_wgpu(next..steps.end, last, buffers, |encoder| {
                if !left.is_empty() {
                    transition(encoder.get(), left.iter().map(|&(id, state)| (handles.object(id), state)));
                }
                Ok(())
            })?;
        }
        Ok(self.zero_new_assets()?)
    }

    /// Records part of a run. `front` is the encoder whose commands come just before it.
    ///
    /// Given the `queue`, it may also give the run to submit past wgpu, and a command buffer to follow that.
    fn record_run(
        &mut self,
        index: usize,
        part: Range<usize>,
        queue: Option<vk::Queue>,
        front: &mut LazyEncoder,
    ) -> Result<(wgpu::CommandBuffer, Option<(ReplayedRun, wgpu::CommandBuffer)>), Failure> {
        let (context, handles) = (self.context, self.handles);
        let run = &handles.translation.runs[index];
        if run.steps.start > 0 {
            self.check_alive(run, &part)?;
        }
        let mut encoder = context.gpu.device.create_command_encoder(&Default::default());
        // SAFETY: the command buffer stays open until the encoder is finished, and wgpu records nothing into it.
        let mut commands = unsafe {
            let raw = encoder.as_hal_mut::<Api, _, _>(|hal| hal.map(|hal| hal.raw_handle()));
            Commands::new(raw.ok_or(Error::OutOfMemory)?, context, self.vulkan, handles, &handles.busy[index])
        };
        for (asset, set) in &run.assets {
            commands.assets.check_idle(asset).map_err(|error| context.program.blame_set(*set, error))?;
        }
        commands.begin_part(&part)?;
        let queue = queue.filter(|_| {
            part == run.steps && commands.is_enough(part.len(), queue::FEWEST_STEPS) && commands.may_replay()
        });
        let whole = match queue {
            Some(_) => commands.record_or_replay(index)?,
            None => commands.record_part(run, part.clone(), None).map(|()| None)?,
        };

        let Commands { assets, replays, timestamps, .. } = commands;
        self.transition_for(run, &part, &assets, timestamps.as_ref(), || front.get());
        // wgpu frees and maps by the last submit that it has seen an object in, so it is shown them all again.
        let mut after = whole.is_some().then(|| context.gpu.device.create_command_encoder(&Default::default()));
        if let Some(after) = &mut after {
            self.transition_for(run, &part, &assets, None, || after);
        }
        self.new_materials.extend(assets.materials.iter().filter(|material| !material.is_zeroed()).cloned());
        self.loose_assets.extend(assets.loose);
        let held = Held {
            groups: assets.groups,
            _materials: assets.materials,
            _handles: handles.clone(),
            _replays: replays,
            _timestamps: timestamps.map(|timestamps| timestamps.pool),
        };
        // wgpu calls these when the GPU is done, and drops them with a command buffer that is never submitted.
        let (Some(queue), Some(replay), Some(after)) = (queue, whole, after) else {
            encoder.on_submitted_work_done(move || held.confirm());
            return Ok((encoder.finish(), None));
        };
        let held = Arc::new(held);
        let replayed = ReplayedRun { device: self.vulkan.device.clone(), queue, replay, _held: held.clone() };
        after.on_submitted_work_done(move || held.confirm());
        Ok((encoder.finish(), Some((replayed, after.finish()))))
    }

    /// The code of a raw node may have destroyed something since the frame began.
    fn check_alive(&self, run: &TranslatedRun, part: &Range<usize>) -> Result<(), Failure> {
        let program = self.context.program;
        for &(id, _) in run.borrowed.iter().filter(|&&(id, _)| program.allocations[id].reachable) {
            let alive = self.vulkan.device.check_alive(self.handles.object(id));
            alive.map_err(|error| program.steps[part.start].blame(error))?;
        }
        Ok(())
    }

    /// Has wgpu put all that this part of a run uses into the states that the run expects.
    fn transition_for<'e>(
        &self,
        run: &TranslatedRun,
        part: &Range<usize>,
        assets: &Assets,
        timestamps: Option<&Timestamps>,
        encoder: impl FnOnce() -> &'e mut wgpu::CommandEncoder,
    ) {
        let (handles, allocations) = (self.handles, &self.context.program.allocations);
        let opens = part.start == run.steps.start;
        let borrowed = run.borrowed.iter().filter(|_| opens).map(|&(id, state)| (handles.object(id), state));
        let constants = (0..allocations.len()).rev().take_while(|&id| allocations[id].is_constant());
        let bound = constants.map(|id| handles.object(id)).chain(&handles.uniforms);
        let bound = bound.chain(run.assets.iter().map(|(asset, _)| asset)).filter(|_| opens && !part.is_empty());
        let read = bound.chain(assets.objects()).map(|object| (object, READABLE));
        let results = timestamps.map(|timestamps| Object::Buffer(timestamps.readback.clone()));
        let results = results.iter().map(|buffer| (buffer, (READABLE.0, wgpu::BufferUses::COPY_DST)));
        let all = borrowed.chain(read).chain(results);
        if all.clone().next().is_some() {
            transition(encoder(), all);
        }
    }

    /// One submit serves all of them, ahead of the frame's.
    fn zero_new_assets(&self) -> Result<(), Error> {
        if self.new_materials.is_empty() && self.loose_assets.is_empty() {
            return Ok(());
        }
        let assets = self.new_materials.iter().flat_map(|material| &material.assets).chain(&self.loose_assets);
        self.vulkan.zeroing.ensure(self.context.gpu, assets.map(|asset| (asset, false)))?;
        self.new_materials.iter().for_each(|material| material.set_zeroed());
        Ok(())
    }
}

impl Held {
    /// The commands have run.
    fn confirm(&self) {
        self.groups.iter().for_each(UsedGroup::confirm);
    }
}

impl Commands<'_> {
    /// Records what differs in every frame.
    fn begin_part(&mut self, part: &Range<usize>) -> Result<(), Failure> {
        let RecordContext { program, resources, timer, .. } = *self.context;
        if let Some(changes) = uniforms::carried(program, resources).filter(|_| part.contains(&0)) {
            self.update_uniforms(changes)?;
        }
        if let Some(timer) = timer {
            let timed = program.steps[part.clone()].iter().map(|step| 1 + step.jobs.len()).sum();
            let reserved = timer.reserve_native(timed, self.device.timestamp_period);
            self.timestamps = reserved.map(|reserved| Timestamps::new(self, reserved)).transpose()?;
        }
        Ok(())
    }

    /// Gives a command buffer with all of a run if that is unchanged, and otherwise records it into this one.
    fn record_or_replay(&mut self, index: usize) -> Result<Option<Arc<Replay>>, Failure> {
        let run = &self.handles.translation.runs[index];
        let mut slot = self.handles.run_slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        let tapes = match self.compare(&mut slot, run.steps.clone())? {
            Comparison::NotMade => None,
            Comparison::Changed => Some(&*slot),
            Comparison::Same => {
                let replay = self.whole_run(run, &mut slot)?;
                self.hold_replay(&replay, run.steps.len());
                self.pad();
                return Ok(Some(replay));
            }
        };
        self.record_part(run, run.steps.clone(), tapes).map(|()| None)
    }

    /// With `tapes`, the jobs of these steps have already run onto those.
    pub fn record_part(
        &mut self,
        run: &TranslatedRun,
        mut part: Range<usize>,
        tapes: Option<&Slot>,
    ) -> Result<(), Failure> {
        let closes = part.end == run.steps.end;
        if part.start == run.steps.start {
            self.pipeline_barrier(&run.opening);
        }
        match tapes {
            Some(slot) => {
                part.zip(slot.tapes()).try_for_each(|(step, tape)| self.step_from(step, Source::Tape(tape)))?
            }
            None => part.try_for_each(|step| self.step(step))?,
        }
        if closes {
            if self.context.settings.poison {
                run.handed_over.iter().for_each(|&allocation| self.poison(allocation));
            }
            self.pipeline_barrier(&run.closing);
            self.pad();
        }
        Ok(self.timestamps.iter().try_for_each(|timestamps| timestamps.copy_results(self))?)
    }
}
