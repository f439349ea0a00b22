//! The commands of a step's jobs as data, to compare with the last frame's and to record from.

use ash::vk;

use super::{command::Command, commands::Commands};
use crate::{
    error::Failure,
    exec::sink::JobSink,
    program::{ProgramStep, StepWork},
    tape::Tape,
};

/// A length counts what the entry takes from the tape's bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    Command(Command),
    Set {
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        group: u32,
        set: vk::DescriptorSet,
        length: u32,
    },
    PushConstants {
        layout: vk::PipelineLayout,
        length: u32,
    },
    PushLabel {
        length: u32,
    },
    PopLabel,
    /// A position in the step's barriers.
    Barrier(usize),
    EndOfSubpass,
}

#[derive(Default)]
pub(super) struct StepTape {
    entries: Tape<Entry>,
    bytes: Tape<u8>,
    /// What entries do not show: skips, and which objects lie behind handles that a driver may give out again.
    pub stamps: Tape<u64>,
    pub buffers: Tape<wgpu::Buffer>,
    /// All that the commands depended on, if no job has code or dynamic bindings.
    made_from: Option<[u64; 3]>,
}

impl StepTape {
    #[inline]
    pub fn put(&mut self, entry: Entry) {
        self.entries.put(&entry);
    }

    /// Gives their length, for the entry that takes them.
    #[inline]
    pub fn put_bytes(&mut self, bytes: &[u8]) -> u32 {
        self.bytes.put_all(bytes);
        bytes.len() as u32
    }

    pub fn len(&self) -> usize {
        self.entries.items().len()
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { entries: self.entries.items().iter(), bytes: self.bytes.items() }
    }
}

pub(super) struct Reader<'a> {
    entries: std::slice::Iter<'a, Entry>,
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: u32) -> &'a [u8] {
        self.bytes.split_off(..length as usize).unwrap_or_default()
    }
}

impl Commands<'_> {
    /// Runs a step's jobs onto its tape, and says whether that is as it was. Their assets join this command buffer's.
    pub fn update_tape(&mut self, index: usize, held: &mut Option<Box<StepTape>>) -> Result<bool, Failure> {
        let (context, translated) = (self.context, &self.handles.translation.steps[index]);
        let step = &context.program.steps[index];
        let (runs, labels) = (context.step_runs(index, step), context.settings.labels);
        let sizes = if matches!(step.work, StepWork::Compute) { context.state.dispatch_changes() } else { 0 };
        let made_from = translated.is_fixed.then_some([runs.into(), labels.into(), sizes]);
        if held.as_ref().is_some_and(|tape| made_from.is_some() && tape.made_from == made_from) {
            return Ok(true);
        }
        // After a failure there is no tape, so the next one counts as changed.
        let mut tape = held.take().unwrap_or_default();
        let StepTape { entries, bytes, stamps, buffers, .. } = &mut *tape;
        entries.rewind();
        bytes.rewind();
        stamps.rewind();
        buffers.rewind();
        stamps.put_all(&[runs.into(), labels.into()]);
        self.tape = Some(tape);
        let taped = if runs { self.tape_jobs(index, step) } else { Ok(()) };
        let tape = self.tape.take();
        self.forget_state();
        taped?;
        *held = tape;
        Ok(held.as_mut().is_some_and(|tape| {
            tape.made_from = made_from;
            !(tape.entries.finish() | tape.bytes.finish() | tape.stamps.finish() | tape.buffers.finish())
        }))
    }

    /// Each subpass starts with nothing bound, as a secondary command buffer does.
    fn tape_jobs(&mut self, index: usize, step: &ProgramStep) -> Result<(), Failure> {
        let context = self.context;
        self.enter_step(index);
        self.forget_state();
        match &step.work {
            StepWork::Render(pass) => (0..pass.subpasses.len()).try_for_each(|subpass| {
                self.default_state(pass.size);
                context.record_draws(step, pass, subpass, self)?;
                self.tape.iter_mut().for_each(|tape| tape.put(Entry::EndOfSubpass));
                self.forget_state();
                Ok(())
            }),
            StepWork::Compute => context.record_dispatches(step, self),
            // Copies never change, so they are recorded from the program.
            StepWork::Encoder { .. } => {
                step.jobs.iter().for_each(|job| self.stamp(context.job_runs(job).into()));
                Ok(())
            }
        }
    }

    #[inline]
    pub fn stamp(&mut self, stamp: u64) {
        if let Some(tape) = &mut self.tape {
            tape.stamps.put(&stamp);
        }
    }

    /// Records the next subpass of a tape that was brought up to date in this frame, or all of a compute step's.
    pub fn record_from(&mut self, reader: &mut Reader) {
        while let Some(&entry) = reader.entries.next() {
            match entry {
                Entry::Command(command) => self.emit(command),
                Entry::Set { point, layout, group, set, length } => {
                    let offsets = reader.take(length).chunks(4).map(bytemuck::pod_read_unaligned);
                    self.emit_sets(point, layout, group, &[set], &offsets.collect::<frameloom_plan::Few<u32>>());
                }
                Entry::PushConstants { layout, length } => self.emit_push_constants(layout, reader.take(length)),
                Entry::PushLabel { length } => self.push_label(&String::from_utf8_lossy(reader.take(length))),
                Entry::PopLabel => self.pop_label(),
                Entry::Barrier(position) => self.barrier(position),
                Entry::EndOfSubpass => break,
            }
        }
        self.forget_state();
    }
}
