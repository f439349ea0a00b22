//! Keeps an optimisation from raising a frame's modelled traffic.
//!
//! The stages decide greedily, so one saving can stand in the way of a larger one. Where that may have happened, the
//! frame is also planned without the optimisation in doubt, and the plan with less traffic wins.

use crate::{Context, Optimization, Optimizations, Plan, Reason, Step, StepKind, merge::Batches, program::Program};

/// The optimisations that may have cost more than they saved. Most frames have none.
pub(crate) fn doubts(context: Context, program: &Program, batches: &Batches) -> Optimizations {
    let has_fusion = program.tasks.iter().any(|task| task.nodes.len() > 1);
    let passes = || batches.all.iter().filter(|batch| batch.pass.is_some());
    let has_chain = passes().any(|batch| batch.pass.as_ref().is_some_and(|pass| pass.is_chain()));
    // Only with chains can a node choose between passes for different savings, or fusion keep it from joining one.
    let contested = context.may_chain() && batches.missed_a_saving;
    // The copies that a shader reads come just before it.
    let fused_reads_a_copy = (program.tasks.windows(2))
        .any(|pair| matches!(pair[0].added, Some(Reason::PingPong(..))) && pair[1].nodes.len() > 1);

    let mut doubts = Optimizations::NONE;
    doubts.set(Optimization::Subpass, contested && has_chain);
    doubts.set(Optimization::Merge, contested && passes().any(|batch| batch.tasks.len() > 1));
    doubts.set(Optimization::Fuse, (contested && has_fusion) || fused_reads_a_copy);
    doubts.set(Optimization::Reorder, batches.missed_after_a_move);
    doubts.set(Optimization::Alias, contested && program.renamed);
    doubts
}

/// Adds those that may have put a discard where wgpu would undo it: in one of its own steps, or before a native one.
pub(crate) fn with_forced_stores(context: Context, mut doubts: Optimizations, plan: &Plan) -> Optimizations {
    let is_forced = |step: &Step| match &step.kind {
        StepKind::Render(pass) => {
            pass.attachments.iter().any(|one| matches!(one.store_reason, Reason::HiddenClear(..)))
        }
        _ => false,
    };
    if plan.steps.iter().any(is_forced) {
        let mut groups = plan.steps.iter().flat_map(|step| &step.groups);
        doubts.fuse |= groups.any(|group| group.nodes.len() > 1);
        doubts.reorder |= context.optimizations.reorder;
        doubts.merge |= context.optimizations.merge && context.capabilities.native.is_some();
    }
    doubts
}

/// The best of the plans that `plan` makes with these optimisations and with doubtful ones left out.
pub(crate) fn best<E>(
    context: Context,
    plan: impl Fn(Optimizations) -> Result<(Plan, Optimizations), E>,
) -> Result<Plan, E> {
    let (mut best, doubts) = plan(context.optimizations)?;
    if doubts == Optimizations::NONE {
        return Ok(best);
    }
    let (mut least, mut chosen) = (best.traffic(context.frame), context.optimizations);
    // Each set is tried once, the larger ones first, so that a tie keeps more on.
    let mut sets = vec![(context.optimizations, doubts)];
    let mut next = 0;
    while let Some(&(on, doubts)) = sets.get(next) {
        next += 1;
        for fewer in doubts.iter().map(|doubt| on.without(doubt)) {
            if sets.iter().any(|&(tried, _)| tried == fewer) {
                continue;
            }
            let Ok((rival, doubts)) = plan(fewer) else { continue };
            let traffic = rival.traffic(context.frame);
            // Leaving out still more is worth a try only where this has cost nothing.
            sets.push((fewer, if traffic <= least { doubts } else { Optimizations::NONE }));
            if traffic < least {
                (best, least, chosen) = (rival, traffic, fewer);
            }
        }
    }
    if chosen != context.optimizations {
        best.restate(context.optimizations, Reason::CostsTraffic);
    }
    Ok(best)
}

impl Plan {
    /// Gives the real reason wherever the plan says that one of these optimisations is switched off.
    pub fn restate(&mut self, wanted: Optimizations, real: fn(Optimization) -> Reason) {
        let unfused = self.unfused.iter_mut().map(|(_, reason)| reason);
        for reason in self.steps.iter_mut().map(|step| &mut step.reason).chain(unfused) {
            if let Reason::SwitchedOff(dropped) = *reason
                && wanted.contains(dropped)
            {
                *reason = real(dropped);
            }
        }
    }
}
