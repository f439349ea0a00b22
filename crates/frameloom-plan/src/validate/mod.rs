//! Refuses what the device or the rules do not allow. Later stages index and unwrap on the strength of this.

mod access;
mod attachments;
mod gl;
mod resource;

use wgpu_types::DownlevelFlags;

pub(crate) use self::resource::check_size;
use crate::{
    Context, MAX_NODES, MAX_RESOURCES, NodeId, NodeKind, PlanError, Role, Write, formats::Formats, region::Region,
};

/// Returns a formatted problem unless the condition holds.
macro_rules! require {
    ($condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            std::hint::cold_path();
            return Err(format!($($problem)+));
        }
    };
}
use require;

pub(crate) fn validate(context: Context, formats: &mut Formats) -> Result<(), PlanError> {
    let frame = context.frame;
    for (what, count, limit) in
        [("nodes", frame.nodes.len(), MAX_NODES), ("resources", frame.resources.len(), MAX_RESOURCES)]
    {
        if count > limit {
            return Err(PlanError::TooMany { what, count, limit });
        }
    }
    let mut validator = Validator::new(context);
    (0..frame.nodes.len()).try_for_each(|id| validator.check(formats, id))
}

/// Checks nodes one by one, in order.
pub(crate) struct Validator<'a> {
    context: Context<'a>,
    /// By resource: its latest access, once the resource itself is found valid.
    latest: Vec<Option<(NodeId, usize)>>,
    /// By access of the node at hand: its access before that to the same resource.
    earlier: Vec<Option<usize>>,
}

impl<'a> Validator<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, latest: vec![None; context.frame.resources.len()], earlier: Vec::new() }
    }

    pub fn check(&mut self, formats: &mut Formats, id: NodeId) -> Result<(), PlanError> {
        let (context, earlier) = (self.context, &mut self.earlier);
        let node = &context.frame.nodes[id];
        let invalid = |problem| PlanError::InvalidNode { node: id, pass: node.name.clone(), problem };
        check_node(context, id).map_err(invalid)?;
        earlier.clear();
        for (index, access) in node.accesses.iter().enumerate() {
            let resource = &context.frame.resources[access.resource];
            if self.latest[access.resource].is_none() {
                resource::check(context, formats, resource).map_err(|problem| PlanError::InvalidResource {
                    node: id,
                    pass: node.name.clone(),
                    resource: resource.name.clone(),
                    problem,
                })?;
            }
            let before = self.latest[access.resource].replace((id, index));
            access::check(context, formats, node, access)
                .map_err(|problem| invalid_access(context, id, index, problem))?;
            earlier.push(before.filter(|&(node, _)| node == id).map(|(_, index)| index));
            for other in std::iter::successors(earlier[index], |&other| earlier[other]) {
                check_pair(context, id, other, index)?;
            }
        }
        if node.kind.is_render() { attachments::check(context, id) } else { Ok(()) }
    }
}

fn invalid_access(context: Context, id: NodeId, index: usize, problem: String) -> PlanError {
    let node = &context.frame.nodes[id];
    let access = &node.accesses[index];
    let resource = context.frame.resources[access.resource].name.clone();
    PlanError::InvalidAccess {
        node: id,
        pass: node.name.clone(),
        resource,
        role: access.role.label().as_str(),
        problem,
    }
}

fn check_node(context: Context, id: NodeId) -> Result<(), String> {
    let node = &context.frame.nodes[id];
    require!(
        node.accesses.iter().all(|access| access.resource < context.frame.resources.len()),
        "uses a resource that is not in this frame: use only this graph's handles"
    );
    require!(
        !matches!(node.kind, NodeKind::Dispatch | NodeKind::RawCompute)
            || context.capabilities.downlevel.contains(DownlevelFlags::COMPUTE_SHADERS),
        "needs compute shaders, which this device lacks: use a pixel pass"
    );
    Ok(())
}

/// Checks two accesses of one node to one resource.
fn check_pair(context: Context, id: NodeId, first: usize, second: usize) -> Result<(), PlanError> {
    let node = &context.frame.nodes[id];
    let (a, b) = (&node.accesses[first], &node.accesses[second]);
    let resource = &context.frame.resources[a.resource];
    let (region_a, region_b) = (Region::of(&a.part, &resource.shape), Region::of(&b.part, &resource.shape));
    if a.previous != b.previous || !region_a.with_aspects_of(region_b).overlaps(region_b) {
        return Ok(());
    }
    let refuse = |problem: &str| Err(invalid_access(context, id, second, problem.to_owned()));
    let replaces = region_a.overlaps(region_b) && (a.role.writes() || b.role.writes());
    if !replaces {
        // Depth and stencil share one layout, which cannot be a copy's source and its destination at once.
        if node.kind == NodeKind::Copy && a.role.writes() != b.role.writes() {
            return refuse("it copies between the depth and the stencil of one mip and layer: go through a buffer");
        }
        let bound_and_attached = a.role.is_attachment() != b.role.is_attachment();
        if bound_and_attached && !context.capabilities.downlevel.contains(DownlevelFlags::READ_ONLY_DEPTH_STENCIL) {
            return refuse(
                "this device cannot bind a depth texture that is attached: draw a copy of it first, and bind that",
            );
        }
        return Ok(());
    }
    let (write, reader) = match (a.role.write(), b.role.write()) {
        (Some(_), None) => (a, b),
        (None, Some(_)) => (b, a),
        _ if a.role == b.role && matches!(a.role, Role::StorageWrite { write: Write::Keep, .. }) => return Ok(()),
        _ => return refuse("the pass writes that part twice: keep one of the writes"),
    };
    let keeps = write.role.write() == Some(Write::Keep);
    if reader.role.is_attachment() {
        refuse("the pass both writes that aspect and attaches it read-only: keep one of the two")
    } else if keeps && write.role.is_attachment() && matches!(node.kind, NodeKind::Pixel(_)) {
        // An effect in place that leaves some pixels alone reads a copy.
        Ok(())
    } else if keeps || matches!(write.role, Role::StorageWrite { write: Write::Overwrite { .. }, reads: true }) {
        Err(PlanError::Feedback { node: id, pass: node.name.clone(), resource: resource.name.clone() })
    } else if node.skippable {
        Err(PlanError::SkippablePingPong { node: id, pass: node.name.clone(), resource: resource.name.clone() })
    } else {
        Ok(())
    }
}
