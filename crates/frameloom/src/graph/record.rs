//! One attempt at a frame: from the passes' declarations to command buffers.

use std::ops::Range;

use super::{passes::WithData, programs::Key};
use crate::{
    Error, FrameData, Graph, Target, TextureHandle,
    device::{Subject, about, catch},
    error::Failure,
    exec::{Bound, RecordContext, Timer},
    nodes::Context,
    program::{Described, Program},
};

pub(super) type Commands = crate::exec::CommandBuffers;

impl<D: FrameData> Graph<D> {
    pub(super) fn declare(&mut self) -> Result<(), Failure> {
        if self.passes.notice_changes(&mut self.resources) {
            self.passes.declare(&mut Context {
                resources: &mut self.resources,
                shaders: &mut self.shaders,
                gpu: &self.gpu,
            })?;
        }
        Ok(())
    }

    /// Whether this frame is to find the pass behind an error that a browser reported late.
    fn is_trial(&self) -> bool {
        #[cfg(target_family = "wasm")]
        return self.late.is_trial(self.resources.frames);
        #[cfg(not(target_family = "wasm"))]
        false
    }

    fn declare_and_prepare(&mut self, data: &D::Data<'_>) -> Result<(), Failure> {
        const MOST_ROUNDS: usize = 8;
        let resized = self.submitted_sizes != [self.resources.output_size, self.resources.render_size()];
        let trial = self.is_trial();
        for _ in 0..MOST_ROUNDS {
            self.declare()?;
            self.passes.prepare(&mut self.resources, &self.gpu.device, data, resized, trial)?;
            if !self.passes.notice_changes(&mut self.resources) || self.passes.first_undeclared().is_none() {
                return Ok(());
            }
        }
        let (pass, name) = self.passes.first_undeclared().unwrap_or_default();
        Err(Error::misuse(
            name,
            format!("it has declared {MOST_ROUNDS} times for one frame: ask again only after a change"),
        )
        .blame(pass))
    }

    /// Makes the current program the one for this configuration.
    pub(super) fn choose_program(&mut self) -> Result<(), Failure> {
        if std::mem::take(&mut self.resources.rebound) || self.resources.stale {
            self.resources.stale |= self.executor.check_imports(&self.resources);
        }
        let afresh = self.settings.cached_plans == 0;
        if !(self.resources.stale || afresh) {
            return Ok(());
        }
        self.programs.retire(&mut self.resources.reshaped, &mut self.passes.retired);
        let key =
            Key::new(self.passes.stamps(), &self.resources, &self.settings, &*self.executor, &self.shaders.declined);
        if afresh || !self.programs.choose(&key) {
            profiling::scope!("frameloom::plan");
            let described = Described::new(
                self.passes.members(),
                &self.resources,
                &self.gpu,
                &self.settings,
                self.executor.capabilities(),
                &self.shaders.declined,
            )?;
            for output in self.aimed.iter().filter(|output| !described.ids.contains(output)) {
                let name = self.resources.name(TextureHandle::new(*output)).unwrap_or_default();
                log::warn!("{name:?} has a target, but no enabled pass draws to it");
            }
            let program =
                Program::new(described, &self.resources, &self.gpu, &mut self.shaders, &self.programs.pipelines)?;
            self.programs.add(key, program, self.resources.frames, &self.settings);
            self.programs.pool.trim();
            self.programs.pipelines.trim();
            self.gpu.trim();
            self.executor.trim();
            self.shaders.trim();
        }
        self.resources.stale = false;
        Ok(())
    }

    /// Gives the current program its pipelines, memory and bind groups.
    pub(super) fn bind(&mut self) -> Result<(), Failure> {
        profiling::scope!("frameloom::bind");
        let Self { programs, gpu, resources, settings, threads, executor, .. } = self;
        let Some((current, pool)) = programs.current_mut() else { return Ok(()) };
        let program = &*current.program;
        if !current.pipelines_built {
            let unbuilt: Vec<_> = program.pipelines.iter().filter(|(pipeline, _)| !pipeline.is_built()).collect();
            let (device, cache) = (&gpu.device, settings.pipeline_cache.as_ref());
            let built = threads.map(unbuilt.len(), |index| {
                let (pipeline, node) = (&unbuilt[index].0, &program.nodes[unbuilt[index].1]);
                about(Subject::Pass, node.pass, || pipeline.build(device, cache, &node.node.name))
                    .map_err(|error| error.in_pass(&node.node.name).blame(node.pass))
            });
            built.collect::<Result<(), _>>()?;
            current.pipelines_built = true;
        }
        let is_new = current.bound.is_none();
        let bound = match &mut current.bound {
            Some(bound) => bound,
            none => none.insert(Bound::new(gpu, pool, program, settings, &**executor)?),
        };
        bound.refresh(gpu, resources, program).inspect_err(|_| current.bound = None)?;
        if let Some(bound) = current.bound.as_ref().filter(|_| is_new) {
            let tasks = bound.executor().pipeline_tasks(program);
            let built = threads.map(tasks.len(), |index| tasks[index]()).collect::<Result<(), _>>();
            built.inspect_err(|_| current.bound = None)?;
        }
        let grown = is_new || !resources.displaced.is_empty();
        if grown && settings.memory_budget.is_some_and(|budget| self.allocated_bytes() > budget) {
            self.programs.current_mut().into_iter().for_each(|(current, _)| current.bound = None);
            return Err(Error::OutOfMemory.into());
        }
        Ok(())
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
        let Self { gpu, resources, settings, passes, timer, .. } = self;
        let host = &WithData { passes, data, gpu, resources };
        let (timer, state) = (timer.as_ref(), &passes.state);
        record(&RecordContext { gpu, resources, settings, program, bound, host, timer, state, only: None })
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
        self.recording(data, |run| self.record_in_parts(run, steps, last, commands))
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
            let mut commands = Commands::new();
            run.record(boundary(part)..boundary(part + 1), false, &mut commands).map(|()| commands)
        };
        for recorded in threads.map(parts, record) {
            commands.extend(recorded?);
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
        self.declare_and_prepare(data)?;
        self.choose_and_bind()?;
        #[cfg(feature = "hot-reload")]
        self.shaders.accept_edits()?;
        self.restart_timer()?;
        let program = self.programs.current().map(|current| &current.program);
        let (count, first_surface_step) =
            program.map_or((0, None), |program| (program.steps.len(), program.first_surface_step));
        let most = self.settings.max_passes_per_submit.max(1);
        let (mut commands, mut recorded) = (Commands::new(), 0);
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
            recorded = self.submit_early_parts(data, count, most)?;
        }
        self.record_steps(data, recorded..count, true, &mut commands)?;
        self.upload_uniforms();
        Ok(Some(commands))
    }

    /// Checks a huge frame part by part, then submits all but the last part. Gives the number of steps submitted.
    fn submit_early_parts(&mut self, data: &D::Data<'_>, count: usize, most: usize) -> Result<usize, Failure> {
        let parts = (0..count).step_by(most).map(|start| start..count.min(start + most));
        for part in parts.clone() {
            self.record_steps(data, part, false, &mut Commands::new())?;
        }
        self.restart_timer()?;
        self.upload_uniforms();
        for part in parts.filter(|part| part.end < count) {
            let mut commands = Commands::new();
            self.record_steps(data, part, false, &mut commands)?;
            catch(&self.gpu.device, || self.gpu.queue.submit(commands))?;
        }
        Ok((count - 1) / most * most)
    }
}
