//! Lays a frame out as command buffers: wgpu's steps, and each native run behind the transitions that it needs.

use std::{ops::Range, sync::Arc};

use super::{
    Native, Vulkan,
    commands::Commands,
    device::Api,
    foreign::{READABLE, transition},
    steps::Recording,
    wiring::Wiring,
};
use crate::{
    Error,
    device::{Object, catch},
    error::Failure,
    exec::{CommandBuffers, RecordContext, Timer, bound::blame_set},
};

impl Native {
    fn wiring(&self) -> &Arc<Wiring> {
        &self.wirings.last().expect("a program is refreshed before it runs").0
    }

    /// Has wgpu bring home the owned textures that it still has, as the frame ends.
    pub fn finish_frame(&self, encoder: &mut wgpu::CommandEncoder) {
        let wiring = self.wiring();
        if !self.translation.returned.is_empty() {
            transition(encoder, self.translation.returned.iter().map(|&(id, state)| (wiring.object(id), state)));
        }
    }
}

impl RecordContext<'_> {
    /// Records some steps. They may begin and end in the middle of a native run.
    pub(super) fn record_mixed(
        &self,
        (vulkan, native): (&Vulkan, &Native),
        steps: Range<usize>,
        last: bool,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure> {
        let (translation, mut next) = (&native.translation, steps.start);
        if self.settings.poison && steps.contains(&0) && self.program.plan.steps[0].native {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            buffers.push(catch(&self.gpu.device, || {
                self.poison_transients(&mut encoder);
                encoder.finish()
            })?);
        }
        for (index, run) in translation.runs.iter().enumerate() {
            let part = run.steps.start.max(steps.start)..run.steps.end.min(steps.end);
            if part.is_empty() && !steps.contains(&run.steps.start) {
                continue;
            }
            if next < part.start {
                buffers.push(self.record_wgpu(next..part.start, false)?);
            }
            next = part.end;
            catch(&self.gpu.device, || self.record_run(vulkan, native.wiring(), index, part, buffers))??;
        }
        if next < steps.end
            || (last && (self.timer.is_some_and(Timer::needs_resolve) || !translation.returned.is_empty()))
        {
            buffers.push(self.record_wgpu_then(next..steps.end, last, |encoder| {
                if last {
                    native.finish_frame(encoder)
                }
            })?);
        }
        Ok(())
    }

    fn record_run(
        &self,
        vulkan: &Vulkan,
        wiring: &Arc<Wiring>,
        index: usize,
        part: Range<usize>,
        buffers: &mut CommandBuffers,
    ) -> Result<(), Failure> {
        let (run, device) = (&wiring.translation.runs[index], &self.gpu.device);
        let mut encoder = device.create_command_encoder(&Default::default());
        // SAFETY: the command buffer stays open until the encoder is finished, and wgpu records nothing into it.
        let commands = unsafe {
            let raw = encoder.as_hal_mut::<Api, _, _>(|hal| hal.map(|hal| hal.raw_handle()));
            Commands::new(raw.ok_or(Error::OutOfMemory)?, vulkan, self.gpu, wiring)
        };
        let (mut recording, opens) = (Recording::new(self, commands), part.start == run.steps.start);
        recording.commands.assets.busy = Some(&wiring.busy[index]);
        for (asset, set) in &run.assets {
            recording.commands.assets.check_idle(asset).map_err(|error| blame_set(self.program, *set, error))?;
        }
        if let Some(changes) = super::uniforms::carried(self.program, self.resources).filter(|_| part.contains(&0)) {
            recording.commands.update_uniforms(changes)?;
        }
        recording.begin_timestamps(part.clone())?;
        if opens {
            recording.commands.barrier(&run.opening);
        }
        part.clone().try_for_each(|step| recording.step(step))?;
        if part.end == run.steps.end {
            for &allocation in run.handed_over.iter().filter(|_| self.settings.poison) {
                recording.commands.poison(&self.program.plan, allocation);
            }
            recording.commands.barrier(&run.closing);
            recording.commands.pad();
        }
        recording.timestamps.iter().try_for_each(|timestamps| timestamps.copy_results(&recording.commands))?;
        let Recording { commands: Commands { assets, .. }, replays, timestamps, .. } = recording;

        let statics = run.assets.iter().map(|(asset, _)| asset).filter(|_| opens).chain(assets.objects());
        if !assets.buffers.is_empty() {
            vulkan.zeroing.ensure(self.gpu, assets.buffers.iter().map(|asset| (asset, false)))?;
        }
        let constants = (self.program.plan.allocations.len()..wiring.handles.len()).map(|id| wiring.object(id));
        let read = constants.chain(&wiring.uniforms).filter(|_| opens && !part.is_empty()).chain(statics);
        let borrowed = run.borrowed.iter().filter(|_| opens).map(|&(id, state)| (wiring.object(id), state));
        let results = timestamps.as_ref().map(|timestamps| Object::Buffer(timestamps.buffer.clone()));
        let results = results.iter().map(|buffer| (buffer, (READABLE.0, wgpu::BufferUses::COPY_DST)));
        let told = borrowed.chain(read.map(|object| (object, READABLE))).chain(results);
        let mut front = told.clone().next().map(|_| device.create_command_encoder(&Default::default()));
        front.iter_mut().for_each(|front| transition(front, told.clone()));
        drop(told);
        buffers.extend(front.map(wgpu::CommandEncoder::finish));
        // wgpu calls this when the GPU is done, and drops it with a command buffer that is never submitted.
        let held = (wiring.clone(), assets.materials, replays, timestamps.map(|timestamps| timestamps.pool));
        encoder.on_submitted_work_done(move || drop(held));
        buffers.push(encoder.finish());
        Ok(())
    }
}
