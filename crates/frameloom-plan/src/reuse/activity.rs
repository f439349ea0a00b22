//! The report of one frame: its plan without the steps that it skipped.

use std::ops::Range;

use super::Frontier;
use crate::{Advice, Frame, KeptReport, Lifetime, LifetimeType, NodeId, Plan, Reason, Report};

/// What one frame did with its plan.
#[derive(Debug)]
pub struct Activity<'a> {
    /// What the plan keeps. Its cuts are the frame's last resources.
    pub frontier: &'a Frontier,
    /// By step. Empty if all ran.
    pub skipped: &'a [bool],
    /// By node: the input that changed, if one did.
    pub causes: Vec<Option<String>>,
    /// What stands most in the way of reuse, with the first node that it affects.
    pub advice: Option<(NodeId, String)>,
}

impl Report {
    /// Describes what a frame ran of `plan`, which must have been made from `frame`.
    pub fn of_frame(frame: &Frame, plan: &Plan, activity: Activity) -> Self {
        let mut report = Self::new(frame, plan);
        let first_cut = frame.resources.len() - activity.frontier.cuts.len();
        for (id, resource) in report.resources.iter_mut().enumerate().skip(first_cut) {
            resource.lifetime = LifetimeType::Reused;
            report.kept.push(KeptReport {
                resource: resource.name.clone(),
                resource_id: id,
                bytes: resource.shape.bytes,
            });
        }
        report.memory.kept = report.kept.iter().map(|kept| kept.bytes).sum();
        report.leave_out_steps(activity.skipped);

        let mut serves_reuse = vec![false; frame.resources.len()];
        for (id, cause) in activity.causes.into_iter().enumerate().rev() {
            let node = &mut report.nodes[id];
            if node.step.is_some() {
                node.ran_because = cause;
                continue;
            } else if node.culled.is_some() {
                continue;
            }
            let accesses = &frame.nodes[id].accesses;
            let written = || accesses.iter().filter(|access| access.role.writes()).map(|access| access.resource);
            let is_kept = |&id: &usize| id >= first_cut || activity.frontier.held.contains(&id) || serves_reuse[id];
            let is_cached = |&id: &usize| matches!(frame.resources[id].lifetime, Lifetime::Cached { .. });
            let reason = match (written().find(|id| *id < first_cut && is_cached(id)), written().find(is_kept)) {
                (Some(resource), _) => Reason::CacheClean(resource),
                (None, Some(_)) => Reason::Reused,
                (None, None) => Reason::OnlyForCaches,
            };
            node.reused = reason == Reason::Reused;
            node.culled = Some(reason.describe(frame));
            accesses.iter().for_each(|access| serves_reuse[access.resource] |= node.reused);
        }
        report.culled =
            report.nodes.iter().filter(|node| node.culled.is_some()).map(|node| node.name.clone()).collect();
        if let Some((step, text)) = activity.advice.and_then(|(node, text)| Some((report.nodes[node].step?, text))) {
            report.advice.push(Advice { text, bytes: 0, step });
        }
        report
    }

    /// Memory stays as it is, since the next frame may need it.
    fn leave_out_steps(&mut self, skipped: &[bool]) {
        if !skipped.contains(&true) {
            return;
        }
        // By step, and one more: how many ran before it.
        let mut positions = vec![0];
        skipped.iter().for_each(|&skipped| positions.push(positions[positions.len() - 1] + usize::from(!skipped)));
        let step = |index: usize| (!skipped[index]).then(|| positions[index]);
        let range = |steps: &Range<usize>| positions[steps.start]..positions[steps.end];

        let steps = std::mem::take(&mut self.steps).into_iter().zip(skipped);
        self.steps = steps.filter(|(_, skipped)| !**skipped).map(|(step, _)| step).collect();
        self.steps.iter_mut().for_each(|ran| ran.apart_from = ran.apart_from.and_then(step));
        self.traffic = self.steps.iter().map(|step| step.traffic).sum();
        for node in &mut self.nodes {
            node.step = node.step.and_then(step);
            if node.step.is_none() {
                (node.subpass, node.fused_into, node.not_fused, node.traffic) = (0, None, None, 0);
            }
        }
        for resource in &mut self.resources {
            resource.steps = resource.steps.as_ref().map(range).filter(|steps| !steps.is_empty());
            resource.uses.retain_mut(|used| step(used.step).map(|position| used.step = position).is_some());
        }
        for allocation in &mut self.allocations {
            allocation.steps = range(&allocation.steps);
            allocation.tenants.iter_mut().for_each(|tenant| tenant.steps = range(&tenant.steps));
        }
        self.advice.retain_mut(|advice| step(advice.step).map(|position| advice.step = position).is_some());
    }
}
