//! Command buffers that are recorded once, and run again while their commands stay the same.
//!
//! The jobs of a step are replayed as secondary command buffers, one for each subpass. Vulkan begins a render pass only
//! in a primary one, and wgpu submits none twice. So a whole run is replayed only where the executor may use the queue.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use ash::vk;
use frameloom_plan::Few;

use super::{
    commands::Commands,
    device::{Owned, refused},
    steps::Source,
    tape::StepTape,
    translation::TranslatedRun,
};
use crate::{Error, error::Failure};

/// With fewer commands in a compute step, or in each subpass, a secondary command buffer saves nothing.
const FEWEST_COMPUTE_COMMANDS: usize = 12;
const FEWEST_SUBPASS_COMMANDS: usize = 32;

/// The most frames for which commands that keep changing are not compared.
const LONGEST_WAIT: u32 = 64;
/// After this many frames without a change, the earlier changes are forgiven.
const STEADY_FRAMES: u32 = 16;

/// It holds none of the objects that its commands name. A frame runs it only if it has the same commands, and so
/// holds those itself.
pub(super) struct Replay {
    pub buffers: Few<vk::CommandBuffer>,
    _pool: Owned<vk::CommandPool>,
}

/// What some steps recorded in the last frame that had these handles.
pub(super) struct Slot {
    tapes: Vec<Option<Box<StepTape>>>,
    replay: Option<Arc<Replay>>,
    /// The frames until the next comparison.
    wait: u32,
    changes: u32,
    unchanged_frames: u32,
}

impl Default for Slot {
    /// Many handles serve one frame only, so the first is recorded directly.
    fn default() -> Self {
        Self { tapes: Vec::new(), replay: None, wait: 1, changes: 0, unchanged_frames: 0 }
    }
}

pub(super) enum Comparison {
    /// No job has run.
    NotMade,
    /// The tapes have this frame's commands, which differ from the last.
    Changed,
    Same,
}

impl Slot {
    pub fn tapes(&self) -> impl Iterator<Item = &StepTape> {
        self.tapes.iter().flatten().map(|tape| &**tape)
    }

    /// Commands that keep changing are compared ever more rarely, so that they cost next to nothing extra.
    fn note(&mut self, same: bool) {
        if same {
            self.unchanged_frames = self.unchanged_frames.saturating_add(1);
            if self.unchanged_frames >= STEADY_FRAMES {
                self.changes = 0;
            }
        } else {
            (self.changes, self.unchanged_frames) = (self.changes.saturating_add(1), 0);
            self.wait = (2u32.saturating_pow(self.changes.saturating_sub(3)) - 1).min(LONGEST_WAIT);
        }
    }
}

impl super::VulkanExecutor {
    pub fn replayed_steps(&self) -> u64 {
        self.vulkan.replayed_steps.load(Relaxed)
    }
}

impl Commands<'_> {
    pub fn may_replay(&self) -> bool {
        self.context.settings.optimizations.replay && self.context.timer.is_none()
    }

    /// Whether some amount of work reaches the least that is worth a replay. For testing, poison has all replayed.
    #[inline]
    pub fn is_enough(&self, amount: usize, fewest: usize) -> bool {
        amount >= fewest || self.context.settings.poison
    }

    pub fn compare(&mut self, slot: &mut Slot, steps: Range<usize>) -> Result<Comparison, Failure> {
        if slot.wait > 0 {
            slot.wait -= 1;
            return Ok(Comparison::NotMade);
        }
        // A failure or a panic leaves tapes that the replay was not made from.
        let replay = slot.replay.take();
        slot.tapes.resize_with(steps.len(), || None);
        let mut same = true;
        for (index, tape) in steps.zip(&mut slot.tapes) {
            same &= self.update_tape(index, tape)?;
        }
        slot.note(same);
        slot.replay = replay.filter(|_| same);
        Ok(if same { Comparison::Same } else { Comparison::Changed })
    }

    /// Where a step's commands come from in this frame.
    pub fn source<'s>(&mut self, index: usize, slot: &'s mut Slot) -> Result<Source<'s>, Failure> {
        let comparison = self.compare(slot, index..index + 1)?;
        let (Comparison::Changed | Comparison::Same, [Some(tape)]) = (&comparison, &slot.tapes[..]) else {
            return Ok(Source::Jobs);
        };
        let pass = self.context.program.steps[index].render_pass();
        let fewest = pass.map_or(FEWEST_COMPUTE_COMMANDS, |pass| FEWEST_SUBPASS_COMMANDS * pass.subpasses.len());
        if !self.is_enough(tape.len(), fewest) {
            slot.wait = LONGEST_WAIT;
        } else if let Comparison::Same = comparison {
            let replay = slot.replay.take().map_or_else(|| self.record_secondaries(index, tape), Ok)?;
            self.hold_replay(&replay, 1);
            return Ok(Source::Replay(slot.replay.insert(replay)));
        }
        Ok(Source::Tape(tape))
    }

    pub fn hold_replay(&mut self, replay: &Arc<Replay>, steps: usize) {
        self.replays.push(replay.clone());
        self.vulkan.replayed_steps.fetch_add(steps as u64, Relaxed);
    }

    #[cold]
    fn record_secondaries(&self, index: usize, tape: &StepTape) -> Result<Arc<Replay>, Failure> {
        let subpasses = self.context.program.steps[index].render_pass().map_or(1, |pass| pass.subpasses.len());
        let replay = self.allocate(vk::CommandBufferLevel::SECONDARY, subpasses)?;
        let mut reader = tape.reader();
        for (subpass, &raw) in (0..).zip(&replay.buffers) {
            let mut inheritance = vk::CommandBufferInheritanceInfo::default();
            let mut flags = vk::CommandBufferUsageFlags::empty();
            if let Some(pass) = &self.handles.translation.steps[index].pass {
                let framebuffer = self.handles.framebuffer(index);
                inheritance = inheritance.render_pass(pass.handle.raw).subpass(subpass).framebuffer(framebuffer);
                flags = vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE;
            }
            let begin = vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&inheritance);
            self.record_into(raw, begin, |commands| {
                commands.enter_step(index);
                commands.record_from(&mut reader);
                Ok(())
            })?;
        }
        Ok(Arc::new(replay))
    }

    /// A primary command buffer with all of a run, whose tapes were just found unchanged.
    pub fn whole_run(&self, run: &TranslatedRun, slot: &mut Slot) -> Result<Arc<Replay>, Failure> {
        if let Some(replay) = &slot.replay {
            return Ok(replay.clone());
        }
        let replay = self.allocate(vk::CommandBufferLevel::PRIMARY, 1)?;
        self.record_into(replay.buffers[0], Default::default(), |commands| {
            commands.record_part(run, run.steps.clone(), Some(slot))
        })?;
        Ok(slot.replay.insert(Arc::new(replay)).clone())
    }

    fn allocate(&self, level: vk::CommandBufferLevel, count: usize) -> Result<Replay, Error> {
        let device = &self.vulkan.device;
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        // SAFETY: the pool is new, so no other thread has it or its command buffers.
        unsafe {
            let pool = device.own(device.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).level(level);
            let buffers = device.allocate_command_buffers(&info.command_buffer_count(count as u32)).map_err(refused)?;
            Ok(Replay { buffers: buffers.into(), _pool: pool })
        }
    }

    /// `raw` is a new command buffer. Several frames in flight may run it.
    fn record_into(
        &self,
        raw: vk::CommandBuffer,
        mut begin: vk::CommandBufferBeginInfo,
        record: impl FnOnce(&mut Commands) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        begin.flags |= vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;
        // SAFETY: no other thread has it, and it is recording for as long as `commands` lives.
        unsafe {
            self.device.begin_command_buffer(raw, &begin).map_err(refused)?;
            let mut commands = Commands::new(raw, self.context, self.vulkan, self.handles, self.assets.busy);
            record(&mut commands)?;
            commands.pad();
            Ok(self.device.end_command_buffer(raw).map_err(refused)?)
        }
    }
}
