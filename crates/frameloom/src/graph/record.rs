//! One attempt at a frame: from the passes' declarations to command buffers.

use std::ops::Range;

use super::passes::WithData;
use crate::{
    Error, FrameData, Graph, Target, TextureHandle,
    error::Failure,
    exec::{RecordContext, Timer},
};

pub(super) type Commands = crate::exec::CommandBuffers;

impl<D: FrameData> Graph<D> {
    /// Whether this frame is to find the pass behind an error that a browser reported late.
    pub(super) fn is_trial(&self) -> bool {
        #[cfg(target_family = "wasm")]
        return self.late.is_trial(self.resources.frames);
        #[cfg(not(target_family = "wasm"))]
        false
    }

    /// Calls `record` with all that recording the current program needs, if there is one.
    fn recording(
        &self,
        data: &D::Data<'_>,
        record: impl FnOnce(&RecordContext) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Some((program, Some(bound))) = self.programs.current().map(|current| (&*current.program, &current.bound))
        else {
            return Ok(());
        };
        let Self { gpu, resources, settings, passes, timer, reuse, .. } = self;
        let host = &WithData { passes, data, gpu, resources, reuse: Some(reuse) };
        let (timer, state) = (timer.as_ref(), &passes.state);
        let recorded =
            record(&RecordContext { gpu, resources, settings, program, bound, host, timer, state, only: None });
        // An optional pass whose code failed may have left its pass in a state that wgpu then refused.
        let mut failures = passes.take_other_failures();
        failures.extend(recorded.err());
        if failures.is_empty() { Ok(()) } else { Err(passes.first_of(failures)) }
    }

    /// Records the frame that has just been recorded once more, into a host's encoder.
    pub(super) fn record_again(
        &mut self,
        data: &D::Data<'_>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), Failure> {
        self.restart_timer()?;
        self.recording(data, |run| run.record_into(encoder))
    }

    /// Records some of the current program's steps. `last` is whether the frame ends with them.
    fn record_steps(
        &self,
        data: &D::Data<'_>,
        steps: Range<usize>,
        last: bool,
        commands: &mut Commands,
    ) -> Result<(), Failure> {
        self.recording(data, |run| {
            let recorded = self.record_in_parts(run, steps.clone(), last, commands);
            if let Err(Failure { pass: Some(pass), .. }) = recorded
                && self.passes.is_optional(pass)
            {
                // Other optional passes may be at fault too, and one more recording finds them all.
                let through_wgpu = steps.filter(|&step| !run.program.plan.steps[step].native);
                let others =
                    through_wgpu.flat_map(|step| run.record_jobs_alone(step..step + 1)).filter_map(Result::err);
                let others =
                    others.filter(|other| other.pass.is_some_and(|it| it != pass && self.passes.is_optional(it)));
                self.passes.note_other_failures(others.collect::<Vec<_>>());
            }
            recorded
        })
    }

    fn record_in_parts(
        &self,
        run: &RecordContext,
        steps: Range<usize>,
        last: bool,
        commands: &mut Commands,
    ) -> Result<(), Failure> {
        let threads = &self.threads;
        #[cfg(target_family = "wasm")]
        if self.is_trial() {
            // The browser's answers will say whose commands are bad. An error that is known at once comes again below.
            run.record_jobs_alone(steps.clone()).for_each(drop);
        }
        let parts = threads.count().min(steps.len());
        if parts <= 1 {
            return run.record(steps, last, commands);
        }
        let boundary = |part: usize| steps.start + steps.len() * part / parts;
        let record = |part| {
            let mut commands = Commands::default();
            run.record(boundary(part)..boundary(part + 1), false, &mut commands).map(|()| commands)
        };
        for recorded in threads.map(parts, record) {
            commands.wgpu.extend(recorded?.wgpu);
        }
        run.record(steps.end..steps.end, last, commands)
    }

    fn upload_uniforms(&mut self) {
        let bound = self.programs.current().and_then(|current| Some((&current.program, current.bound.as_ref()?)));
        if !bound.is_some_and(|(program, bound)| bound.executor().uploads_uniforms(program, &self.resources)) {
            self.resources.uniforms.upload(&self.gpu.queue);
        }
    }

    fn restart_timer(&mut self) -> Result<(), Error> {
        let program = self.programs.current().map(|current| &*current.program).filter(|_| self.settings.timings);
        let kept = self.timer.take().filter(|timer| program.is_some_and(|program| timer.suits(program)));
        if let Some(program) = program {
            self.timer.insert(kept.map_or_else(|| Timer::new(&self.gpu, program), Ok)?).begin(program);
        }
        Ok(())
    }

    /// The frame's commands, or `None` if a swapchain has no image. Only with `may_submit` can a huge frame be split.
    pub(super) fn attempt(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
        may_submit: bool,
    ) -> Result<Option<Commands>, Failure> {
        self.prepare_frame(data)?;
        self.choose_and_bind()?;
        self.skip_steps();
        #[cfg(feature = "hot-reload")]
        self.shaders.accept_edits()?;
        self.restart_timer()?;
        let program = self.programs.current().map(|current| &current.program);
        let (count, first_surface_step) =
            program.map_or((0, None), |program| (program.steps.len(), program.first_surface_step));
        let most = self.settings.max_passes_per_submit.max(1);
        let (mut commands, mut recorded) = (Commands::new(may_submit), 0);
        if let Some(first) = first_surface_step {
            // On wgpu 30 only a submit of one command buffer fails cleanly.
            if first > 0 && count <= most && crate::compat::ATOMIC_SUBMIT {
                self.record_steps(data, 0..first, false, &mut commands)?;
                recorded = first;
            }
            if !self.acquire(targets)? {
                return Ok(None);
            }
        }
        if count > most {
            if !may_submit {
                return Err(Error::Setup(format!(
                    "{count} GPU passes need several submits here: use `render`, not `record`"
                ))
                .into());
            }
            recorded = self.submit_early_parts(data, count, most).inspect_err(|_| self.spoil_rebuilt())?;
        }
        self.record_steps(data, recorded..count, true, &mut commands)?;
        self.upload_uniforms();
        Ok(Some(commands))
    }

    /// Checks a huge frame part by part, then submits all but the last part. Gives the number of steps submitted.
    fn submit_early_parts(&mut self, data: &D::Data<'_>, count: usize, most: usize) -> Result<usize, Failure> {
        let parts = (0..count).step_by(most).map(|start| start..count.min(start + most));
        for part in parts.clone() {
            self.record_steps(data, part, false, &mut Commands::default())?;
        }
        self.restart_timer()?;
        self.upload_uniforms();
        for part in parts.filter(|part| part.end < count) {
            let mut commands = Commands::default();
            self.record_steps(data, part, false, &mut commands)?;
            commands.submit(&self.gpu)?;
        }
        Ok((count - 1) / most * most)
    }
}
