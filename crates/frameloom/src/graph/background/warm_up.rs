//! Compiles what any pass will need, ahead of the frames that need it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Awaited, interim::plain};
use crate::{
    Error, FrameData, Graph, Optimization, Optimizations, Target, TextureHandle,
    error::Failure,
    graph::reuse::Variant,
    nodes::Context,
    program::{Description, Program},
    slots::Id,
};

/// How far a [warm-up](Graph::warm_up) has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The compiles that have finished.
    pub done: usize,
    /// Those known so far. It grows, since a pass's pipelines are known only once its shaders are parsed.
    pub total: usize,
    /// An estimate from 0 to 1 for a progress bar. It never falls, and is 1 only at the end.
    pub fraction: f32,
}

impl Progress {
    /// Whether nothing is left to compile.
    pub fn is_done(&self) -> bool {
        self.fraction >= 1.0
    }
}

#[derive(Default)]
pub(super) struct WarmUp {
    /// The compiles of this round, which lead to those of the next.
    round: Vec<Awaited>,
    /// As the round began.
    before: Progress,
    /// They keep their pipelines in the caches until a frame has taken its own.
    programs: Vec<Arc<Program>>,
}

impl WarmUp {
    pub fn end_if_done(&mut self) {
        if self.round.is_empty() {
            self.programs.clear();
        }
    }

    fn progress(&self) -> Progress {
        let compiles = self.round.iter().flat_map(|awaited| &awaited.compiles);
        let compiles: FxHashSet<_> = compiles.map(|compile| (Arc::as_ptr(compile), compile.is_done())).collect();
        let (done, total) = (compiles.iter().filter(|(_, is_done)| *is_done).count(), compiles.len());
        // Nobody knows how many rounds follow, so each takes a share of what is left. Pipelines are the bulk.
        let share = if self.round.iter().any(|it| it.program.is_some()) { 0.7 } else { 0.1 };
        let Progress { done: earlier, fraction, .. } = self.before;
        let fraction = fraction + (1.0 - fraction) * share * done as f32 / total.max(1) as f32;
        Progress { done: earlier + done, total: earlier + total, fraction: fraction.min(0.99) }
    }
}

impl<D: FrameData> Graph<D> {
    /// Compiles what every pass needs, enabled or not, and the optimised pipelines of those that are enabled. Call it
    /// with the target of the coming frames until it [is done](Progress::is_done), and draw a loading screen meanwhile.
    ///
    /// With a [spawner](Self::set_spawner) it returns at once. Without one, as in a browser, each call does one compile.
    /// Every pass declares and the enabled ones prepare, but nothing is allocated or submitted. A pass that fails is
    /// passed over, and has its error in the first frame that it is enabled for.
    pub fn warm_up<'t>(&mut self, data: &D::Data<'_>, target: impl Into<Target<'t>>) -> Result<Progress, Error> {
        self.warm_up_to(data, &mut [(self.output(), target.into())])
    }

    /// Like [`warm_up`](Self::warm_up), with targets as for [`render_to`](Self::render_to).
    pub fn warm_up_to(
        &mut self,
        data: &D::Data<'_>,
        targets: &mut [(TextureHandle, Target)],
    ) -> Result<Progress, Error> {
        self.check_device()?;
        let state = &mut self.background.warm_up;
        let mut unfinished = state.round.iter().flat_map(|it| &it.compiles).filter(|compile| !compile.is_done());
        if let Some(compile) = unfinished.next() {
            if !self.shaders.tasks.has_spawner() {
                compile.run();
            }
            return Ok(state.progress());
        }
        state.before = state.progress();
        // The finished round stays until the next has taken its results.
        self.with_canvases(targets, |graph, targets| {
            graph.with_retries(targets, |graph, _| {
                graph.background.warm_up.round = graph.next_round(data);
                graph.passes.take_other_failures();
                graph.resources.transaction.forget_prepared_resets();
                graph.roll_back();
                Ok(Some(()))
            })
        })?
        .ok_or_else(|| Error::Setup("a warm-up needs a target that is not empty".into()))?;
        let state = &mut self.background.warm_up;
        state.round.retain(|awaited| awaited.count() > 0);
        Ok(match state.round.is_empty() {
            true => Progress { fraction: 1.0, ..std::mem::take(&mut state.before) },
            false => state.progress(),
        })
    }

    fn next_round(&mut self, data: &D::Data<'_>) -> Vec<Awaited> {
        let mut failed = FxHashSet::default();
        let ((), shaders) = self.deferring(|graph| {
            graph.declare_all(&mut failed);
            // What a pass declares may depend on the frame's data.
            _ = graph.prepare_frame(data);
            graph.declare_all(&mut failed);
        });
        if shaders.count() > 0 {
            return vec![shaders];
        }
        let optimizations = self.settings.optimizations;
        let disabled = self.passes.list.iter().filter(|(_, slot)| !slot.is_enabled()).map(|(id, _)| id);
        let left_out: FxHashSet<_> = disabled.chain(failed.iter().copied()).collect();
        let (optimised, fusions) = self.deferring(|graph| graph.plan_without(left_out.clone(), optimizations));
        if fusions.count() > 0 {
            return vec![fusions];
        }
        let mut programs = Vec::from_iter(optimised);
        programs.extend(self.plan_without(left_out, plain(optimizations)));
        // Among alternatives only the last would be live.
        programs.extend(self.plan_without(failed, plain(optimizations).without(Optimization::Cull)));
        let round = programs.iter().map(|program| self.start_pipelines(program)).collect();
        self.background.warm_up.programs = programs;
        round
    }

    fn declare_all(&mut self, failed: &mut FxHashSet<Id>) {
        let Self { passes, resources, shaders, gpu, .. } = self;
        passes.notice_changes(resources);
        let undeclared = passes.list.iter().filter(|(_, slot)| !slot.declared);
        for id in undeclared.map(|(id, _)| id).collect::<Vec<_>>() {
            if !failed.contains(&id) && passes.declare_one(id, &mut Context { resources, shaders, gpu }).is_err() {
                failed.insert(id);
            }
        }
    }

    /// A program of all passes but these and those that it cannot be planned with.
    fn plan_without(&mut self, mut left_out: FxHashSet<Id>, optimizations: Optimizations) -> Option<Arc<Program>> {
        loop {
            let members = self.passes.members_where(|id, _| !left_out.contains(&id));
            let planned = Description::new(members, &self.resources, &self.gpu)
                .and_then(|description| self.plan_program(description, Variant::default(), optimizations));
            match planned {
                Ok(planned) => return Some(planned.program),
                Err(Failure { pass: Some(pass), .. })
                    if self.shaders.tasks.awaited_count() == 0 && left_out.insert(pass) => {}
                Err(_) => return None,
            }
        }
    }
}
