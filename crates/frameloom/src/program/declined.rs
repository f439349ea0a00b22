//! Notes which optimised form of a job could not be built, and keeps the planner from choosing it again.

use frameloom_plan::{self as plan, NodeId, NodeKind, Place, Plan, Reach, Role};

use super::{Member, Program};
use crate::{
    Error,
    error::Failure,
    nodes::Node,
    shaders::{Declined, Form},
};

/// Declines the form that a group of nodes was planned in, unless that is their own.
pub(super) fn decline<'a>(
    declined: &mut Declined,
    (frame, plan): (&plan::Frame, &Plan),
    group: &[NodeId],
    node: impl Fn(NodeId) -> &'a Node,
    error: &Error,
) {
    // Memory and the device are no fault of a shader's.
    let Error::Gpu { cause, .. } = error else { return };
    let has_inputs = |id: &&NodeId| plan.places[**id].iter().any(|place| matches!(place, Place::Input { .. }));
    let is_dispatched = |&id: &NodeId| {
        matches!(frame.nodes[id].kind, NodeKind::Pixel(_)) && plan.as_run(frame).nodes[id].kind == NodeKind::Dispatch
    };
    let (form, what, nodes) = match group {
        [.., last] if is_dispatched(last) => (Form::Compute, "compute shader", vec![*last]),
        [producers @ .., _] if !producers.is_empty() => (Form::Fused, "fused shader", producers.to_vec()),
        _ => (Form::Subpass, "shader with subpass inputs", group.iter().filter(has_inputs).copied().collect()),
    };
    let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    for node in nodes.into_iter().map(node) {
        log::warn!("pass {:?} runs plainly, because its {what} could not be built: {cause}", node.name);
        if let Some(stage) = node.stages().last() {
            declined.insert(&node.name, stage, form, format!("its {what} could not be built: {cause}").into());
        }
    }
}

impl Program {
    /// Declines the forms of the jobs that a failure to build pipelines or bind groups may be about.
    pub fn decline(&self, declined: &mut Declined, Failure { pass, error }: &Failure) {
        let named = if let Error::Gpu { pass: Some(name), .. } = error { Some(&**name) } else { None };
        for job in self.steps.iter().flat_map(|step| &step.jobs).filter(|job| Some(job.key.pass) == *pass) {
            if named.is_none_or(|name| name == job.label || name == &*self.nodes[job.node].name) {
                decline(declined, (&self.frame, &self.plan), &job.nodes, |id| &self.nodes[id].node, error);
            }
        }
    }
}

/// Tells the planner what has been declined.
pub(super) fn apply(declined: &Declined, members: &[Member], frame: &mut plan::Frame) {
    if declined.revision() == 0 {
        return;
    }
    for (Member { node, .. }, planned) in members.iter().zip(&mut frame.nodes) {
        let reason = |form| node.stages().last().and_then(|stage| declined.reason(&node.name, stage, form)).cloned();
        if let (NodeKind::Pixel(facts), Some(reason)) = (&mut planned.kind, reason(Form::Fused)) {
            facts.not_producer = Some(reason);
        }
        if let (NodeKind::Pixel(facts), Some(reason)) = (&mut planned.kind, reason(Form::Compute)) {
            facts.not_compute = Some(reason);
        }
        let Some(reason) = reason(Form::Subpass) else { continue };
        for access in &mut planned.accesses {
            if let Role::Sampled { reach: reach @ Reach::OwnPixel, .. } = &mut access.role {
                *reach = Reach::Anywhere(Some(reason.clone()));
            }
        }
    }
}
