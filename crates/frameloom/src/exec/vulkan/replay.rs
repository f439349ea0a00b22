//! Compute steps that are recorded once, into a secondary command buffer, and run again while nothing changes.

use std::sync::{Arc, PoisonError};

use ash::vk;

use super::{
    commands::Commands,
    device::{Owned, refused},
};
use crate::{
    error::Failure,
    program::{JobWork, Workgroups},
};

/// With fewer dispatches, recording them costs no more than running a secondary command buffer.
const FEWEST_JOBS: usize = 4;

pub(super) struct Replay {
    raw: vk::CommandBuffer,
    _pool: Owned<vk::CommandPool>,
}

/// What a step did in the last frame with these handles.
#[derive(Default)]
pub(super) struct Slot {
    /// Beside the jobs. `None` for one that was skipped.
    groups: Vec<Option<Workgroups>>,
    labels: bool,
    /// The count of changed dispatch sizes at that time, unless a job can be skipped.
    fixed_at: Option<u64>,
    replay: Option<Arc<Replay>>,
}

impl Commands<'_> {
    /// Says whether the step was replayed. One that differs from the last frame's is not, so change costs nothing extra.
    pub fn replay(&mut self, index: usize) -> Result<bool, Failure> {
        let (context, handles) = (self.context, self.handles);
        let jobs = &context.program.steps[index].jobs;
        if jobs.len() < FEWEST_JOBS || context.timer.is_some() || !handles.translation.steps[index].is_replayable {
            return Ok(false);
        }
        let mut slot = handles.replays[index].lock().unwrap_or_else(PoisonError::into_inner);
        let held = slot.replay.take();
        let mut same = slot.groups.len() == jobs.len() && slot.labels == context.settings.labels;
        if !(same && slot.fixed_at == Some(context.state.dispatch_changes())) {
            slot.groups.resize(jobs.len(), None);
            for (job, known) in jobs.iter().zip(&mut slot.groups) {
                let groups = match job.work {
                    JobWork::Dispatch { workgroups, .. } if context.job_runs(job) => {
                        Some(context.workgroups(job, workgroups).map_err(|error| job.blame(error))?)
                    }
                    _ => None,
                };
                same &= std::mem::replace(known, groups) == groups;
            }
            slot.labels = context.settings.labels;
            slot.fixed_at = jobs.iter().all(|job| !job.skippable).then_some(context.state.dispatch_changes());
        }
        if same {
            let replay = slot.replay.insert(held.map_or_else(|| self.record_replay(index), Ok)?);
            // SAFETY: it rests on these handles alone, allows simultaneous use, and the frame holds it.
            unsafe { self.device.cmd_execute_commands(self.raw, &[replay.raw]) };
            self.forget_state();
            self.replays.push(replay.clone());
        }
        Ok(same)
    }

    #[cold]
    fn record_replay(&self, index: usize) -> Result<Arc<Replay>, Failure> {
        let Commands { context, vulkan, handles, .. } = *self;
        let device = &vulkan.device;
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // SAFETY: the pool is new, so no other thread has it or its one command buffer.
        unsafe {
            let pool = device.own(device.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
            let raw =
                device.allocate_command_buffers(&one.level(vk::CommandBufferLevel::SECONDARY)).map_err(refused)?[0];
            device.begin_command_buffer(raw, &begin.inheritance_info(&inheritance)).map_err(refused)?;
            let mut commands = Commands::new(raw, context, vulkan, handles, self.assets.busy);
            commands.step_barriers = self.step_barriers;
            context.record_dispatches(&context.program.steps[index], &mut commands)?;
            commands.pad();
            device.end_command_buffer(raw).map_err(refused)?;
            Ok(Arc::new(Replay { raw, _pool: pool }))
        }
    }
}
