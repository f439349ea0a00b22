//! The changes that advice proposes, made to a copy of the frame so that their savings are known, not guessed.

use crate::{
    Access, Frame, Lifetime, NodeId, NodeKind, Optimization, Plan, Reach, Reason, Resource, ResourceId, Role, Write,
    capabilities::Conditions,
};

/// A change to a frame or to how it is planned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    SwitchOn(Optimization),
    /// The limit of this name no longer binds.
    Raise(&'static str),
    NotSkippable(NodeId),
    /// Whatever keeps the node's shader from being fused or run natively is gone.
    Simplify(NodeId),
    /// A raw node becomes a draw.
    Describe(NodeId),
    ReadOwnPixel(NodeId, ResourceId),
    /// The node reads another resource of the same shape.
    ReadAnother(NodeId, ResourceId),
    /// The node keeps what it cleared.
    Keep(NodeId, ResourceId),
    /// The node overwrites what it cleared or kept.
    Overwrite(NodeId, ResourceId),
    /// The node attaches the resource at a slot that no node uses.
    MoveSlot(NodeId, ResourceId),
}

impl Change {
    /// What lifts the obstacle that keeps two nodes from sharing a shader or a render pass.
    pub fn lifting(obstacle: &Reason) -> Option<Self> {
        Some(match *obstacle {
            Reason::SwitchedOff(optimization) => Self::SwitchOn(optimization),
            Reason::Limit { name, .. } => Self::Raise(name),
            Reason::Skippable(node) => Self::NotSkippable(node),
            Reason::Node(node, _) => Self::Simplify(node),
            Reason::Raw(node) | Reason::RawAttachments(node) => Self::Describe(node),
            Reason::ReadsElsewhere(node, resource, _) => Self::ReadOwnPixel(node, resource),
            Reason::Clears(node, resource) => Self::Keep(node, resource),
            Reason::SlotTaken(node, held, wanted) if held != wanted => Self::MoveSlot(node, wanted),
            _ => return None,
        })
    }

    /// The modelled traffic that it saves. A change that would leave other nodes out makes another picture, and saves none.
    pub fn saving(self, frame: &Frame, plan: &Plan) -> u64 {
        let (mut changed, mut conditions) = (frame.clone(), plan.conditions.clone());
        self.apply(&mut changed, &mut conditions);
        let culled = |plan: &Plan| plan.culled.iter().map(|&(node, _)| node).collect::<Vec<_>>();
        match conditions.plan(&changed) {
            Ok(new) if culled(&new) == culled(plan) => plan.traffic(frame).saturating_sub(new.traffic(&changed)),
            _ => 0,
        }
    }

    fn apply(self, frame: &mut Frame, conditions: &mut Conditions) {
        match self {
            Self::SwitchOn(optimization) => conditions.optimizations.set(optimization, true),
            Self::Raise(name) => conditions.lift_limit(name),
            Self::NotSkippable(node) => frame.nodes[node].skippable = false,
            Self::Simplify(node) => {
                frame.nodes[node].not_native = None;
                if let NodeKind::Pixel(facts) = &mut frame.nodes[node].kind {
                    (facts.not_producer, facts.not_consumer, facts.not_compute) = (None, None, None);
                }
            }
            Self::Describe(node) => frame.nodes[node].kind = NodeKind::Draw,
            Self::ReadOwnPixel(node, resource) => {
                let crate::Node { kind, accesses: declared, .. } = &mut frame.nodes[node];
                if let NodeKind::Pixel(facts) = kind {
                    facts.mirrored.retain(|index| declared[*index].resource != resource);
                }
                for access in accesses(frame, node, resource) {
                    if let Role::Sampled { reach, .. } = &mut access.role {
                        *reach = Reach::OwnPixel;
                    }
                }
            }
            Self::ReadAnother(node, resource) => {
                let another = frame.resources.len();
                frame.resources.push(Resource { lifetime: Lifetime::Persistent, ..frame.resources[resource].clone() });
                let is_bound = |access: &&mut Access| !access.role.writes() && !access.role.is_attachment();
                for read in accesses(frame, node, resource).filter(is_bound) {
                    read.resource = another;
                }
            }
            Self::Keep(node, resource) => set_writes(frame, node, resource, Write::Keep),
            Self::Overwrite(node, resource) => set_writes(frame, node, resource, Write::Overwrite { proven: false }),
            Self::MoveSlot(node, resource) => {
                let roles = frame.nodes[..=node].iter().flat_map(|node| &node.accesses).map(|access| &access.role);
                let free = roles.fold(0, |free, role| match role {
                    Role::Color { slot, .. } => free.max(slot + 1),
                    _ => free,
                });
                for access in accesses(frame, node, resource) {
                    if let Role::Color { slot, .. } = &mut access.role {
                        *slot = free;
                    }
                }
            }
        }
    }
}

fn accesses(frame: &mut Frame, node: NodeId, resource: ResourceId) -> impl Iterator<Item = &mut Access> {
    frame.nodes[node].accesses.iter_mut().filter(move |access| access.resource == resource && !access.previous)
}

fn set_writes(frame: &mut Frame, node: NodeId, resource: ResourceId, new: Write) {
    for access in accesses(frame, node, resource) {
        if let Role::Color { write, .. }
        | Role::DepthStencil(write)
        | Role::StorageWrite { write, .. }
        | Role::CopyDestination(write) = &mut access.role
        {
            *write = new;
        }
    }
}
