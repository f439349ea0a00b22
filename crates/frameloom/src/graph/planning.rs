//! From the passes' declarations to a program that has its pipelines and its memory.

use frameloom_plan::Reason;

use super::{
    configuration::{Key, Planned},
    reuse::Variant,
};
use crate::{
    Error, FrameData, Graph, Optimizations, Settings, TextureHandle,
    error::Failure,
    exec::Bound,
    nodes::Context,
    program::{Described, Description, PipelineTask, Program},
};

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

    /// Has the passes declare and prepare until none wants to again, and finds the configuration that results.
    pub(super) fn prepare_frame(&mut self, data: &D::Data<'_>) -> Result<(), Failure> {
        const MOST_ROUNDS: usize = 8;
        let resized = self.submitted_sizes != [self.resources.output_size(), self.resources.render_size()];
        let (trial, mut rounds) = (self.is_trial(), 0);
        while rounds < MOST_ROUNDS {
            self.declare_newcomers()?;
            self.declare()?;
            self.passes.prepare(&mut self.resources, &self.gpu.device, data, resized, trial)?;
            if self.passes.notice_changes(&mut self.resources) && self.passes.first_undeclared().is_some() {
                rounds += 1;
                continue;
            }
            self.choose_configuration()?;
            // Each round wakes another converging node, so this ends.
            if !self.look_at_frame(data) {
                return Ok(());
            }
        }
        let (pass, name) = self.passes.first_undeclared().unwrap_or_default();
        let problem = format!("it has declared {MOST_ROUNDS} times for one frame: ask again only after a change");
        Err(Error::misuse(name, problem).blame(pass))
    }

    fn choose_configuration(&mut self) -> Result<(), Failure> {
        let changes = &mut self.resources.changes;
        if (changes.take_import_swap() || changes.has_configuration_changed())
            && self.executor.check_imports(&self.resources)
        {
            self.resources.changes.configuration_changed();
        }
        if self.programs.configuration().is_some_and(|current| !current.verdicts_stand(&self.resources)) {
            self.resources.changes.configuration_changed();
        }
        let afresh = self.settings.cached_plans == 0;
        if !(self.resources.changes.has_configuration_changed() || afresh) {
            return Ok(());
        }
        self.retire();
        let key = Key::new(self.passes.stamps(), &self.resources, &self.settings, &*self.executor);
        self.programs.drop_unplanned();
        if afresh || !self.programs.choose(&key, &self.resources) {
            let (description, verdicts) =
                Description::with_verdicts(self.passes.members(), &self.resources, &self.gpu)?;
            for output in self.targeted.iter().filter(|output| !description.ids.contains(output)) {
                if self.is_holding() {
                    return Err(Error::internal("only passes that are held back may draw to a target").into());
                }
                let name = self.resources.name(TextureHandle::new(*output)).unwrap_or_default();
                log::warn!("{name:?} has a target, but no enabled pass draws to it");
            }
            self.programs.add_configuration(key, (description, verdicts), &self.resources, &self.settings);
        }
        self.resources.changes.configuration_handled();
        Ok(())
    }

    /// Plans a frame and lowers the plan.
    ///
    /// With fewer optimisations than the settings have, it is one that stands in while the others are compiled.
    pub(super) fn plan_program(
        &mut self,
        description: Description,
        variant: Variant,
        optimizations: Optimizations,
    ) -> Result<Planned, Failure> {
        profiling::scope!("frameloom::plan");
        let is_optional = |pass| self.passes.is_optional(pass);
        let (native, declined) = (self.executor.capabilities(), &self.shaders.declined);
        let (revision, settings) = (declined.revision(), &Settings { optimizations, ..self.settings.clone() });
        let earlier = self.programs.remembered();
        let described = Described::new(description, &self.gpu, settings, native, declined, earlier, is_optional);
        let mut described = described.map_err(|failures| self.passes.first_of(failures))?;
        described.plan.restate(self.settings.optimizations, Reason::Compiling);
        let program = Program::new(described, &self.resources, &self.gpu, &mut self.shaders, &self.programs.pipelines)?;
        Ok(Planned::new(program, variant, revision))
    }

    /// Gives the current program its pipelines, memory and bind groups.
    pub(super) fn bind(&mut self) -> Result<(), Failure> {
        profiling::scope!("frameloom::bind");
        let Self { programs, gpu, resources, settings, threads, executor, passes, .. } = self;
        programs.mark_used(resources.ticks);
        let Some((current, pool)) = programs.current_mut() else { return Ok(()) };
        let program = &*current.program;
        if !current.pipelines_built {
            let build = |tasks: Vec<PipelineTask>| {
                let built = threads.map(tasks.len(), |index| tasks[index].run());
                let failures: Vec<_> = built.filter_map(Result::err).collect();
                if failures.is_empty() { Ok(()) } else { Err(passes.first_of(failures)) }
            };
            build(program.pipeline_tasks(&gpu.device, settings.pipeline_cache.as_ref(), executor.dry_run()))?;
            build(executor.pipeline_tasks(program, settings)?)?;
            current.pipelines_built = true;
        }
        let is_new = current.bound.is_none();
        let bound = match &mut current.bound {
            Some(bound) => bound,
            none => none.insert(Bound::new(gpu, pool, program, settings, &**executor)?),
        };
        bound.refresh(gpu, resources, program).inspect_err(|_| current.bound = None)?;
        resources.clear_lapsed_histories(gpu)?;
        self.check_budget(is_new)
    }

    /// Counting takes a walk over all resources, so it is done only when the memory or the budget has changed.
    fn check_budget(&mut self, has_new_memory: bool) -> Result<(), Failure> {
        let Some(budget) = self.settings.memory_budget else {
            self.met_budget = None;
            return Ok(());
        };
        let is_due = has_new_memory || self.resources.transaction.has_displaced() || self.met_budget != Some(budget);
        if is_due && self.allocated_bytes() > budget {
            self.programs.current_mut().into_iter().for_each(|(current, _)| current.bound = None);
            return Err(Error::OutOfMemory.into());
        }
        self.met_budget = Some(budget);
        Ok(())
    }
}
