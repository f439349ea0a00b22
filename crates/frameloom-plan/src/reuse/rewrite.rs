//! Describes a frame again with each cut as a cached resource, which the planner then treats like any other.

use super::{Cut, Frontier};
use crate::{Access, Frame, Lifetime, Node, NodeId, NodeKind, Part, Resource, ResourceId, Role, Write};

/// Where a node of a rewritten frame comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is this node of the original.
    Node(NodeId),
    /// It copies this cut, by its position in the frontier, for the writer that follows.
    Copy(usize),
}

/// A frame that gives the same result as the original.
#[derive(Clone, Debug)]
pub struct Rewritten {
    /// It has the original's resources, and then one for each cut.
    pub frame: Frame,
    /// By node.
    pub origins: Vec<Origin>,
}

impl Frontier {
    /// Sends the accesses within each cut to memory of its own.
    pub fn rewrite(&self, original: &Frame) -> Rewritten {
        let mut frame = Frame {
            resources: original.resources.clone(),
            nodes: Vec::with_capacity(original.nodes.len()),
            absent_outputs: original.absent_outputs.clone(),
        };
        let kept = |cut: &Cut| Resource {
            lifetime: Lifetime::Cached { dirty: true },
            ..original.resources[cut.resource].clone()
        };
        frame.resources.extend(self.cuts.iter().map(kept));
        let mut copies: Vec<usize> = (0..self.cuts.len()).filter(|&cut| self.cuts[cut].copied).collect();
        copies.sort_by_key(|&cut| std::cmp::Reverse(self.cuts[cut].end));

        let mut origins = Vec::with_capacity(original.nodes.len());
        for (id, node) in original.nodes.iter().enumerate() {
            while let Some(cut) = copies.pop_if(|cut| self.cuts[*cut].end == id) {
                let to = self.holder(original, self.cuts[cut].resource, id, true);
                frame.nodes.push(copy(&frame, original.resources.len() + cut, to, node.tool));
                origins.push(Origin::Copy(cut));
            }
            let mut node = node.clone();
            for access in &mut node.accesses {
                access.resource = self.holder(original, access.resource, id, access.role.writes());
            }
            frame.nodes.push(node);
            origins.push(Origin::Node(id));
        }
        Rewritten { frame, origins }
    }

    /// The resource of the rewritten frame in which a node finds one of the original.
    fn holder(&self, original: &Frame, resource: ResourceId, node: NodeId, writes: bool) -> ResourceId {
        let first = self.cuts.partition_point(|cut| cut.resource < resource);
        let mut cuts = (first..).zip(&self.cuts[first..]).take_while(|(_, cut)| cut.resource == resource);
        // A node that starts new contents still reads the old ones. One that has been given a copy reads that.
        let reads_earlier = !writes && !cuts.clone().any(|(_, cut)| cut.copied && cut.end == node);
        let within = cuts.find(|(_, cut)| match reads_earlier {
            true => cut.start < node && node <= cut.end,
            false => cut.start <= node && node < cut.end,
        });
        within.map_or(resource, |(index, _)| original.resources.len() + index)
    }
}

fn copy(frame: &Frame, from: ResourceId, to: ResourceId, tool: bool) -> Node {
    let Resource { name, shape, .. } = &frame.resources[from];
    let access = |resource, role| Access {
        resource,
        previous: false,
        part: Part::whole(shape),
        role,
        view_format: None,
        optional: false,
    };
    Node {
        accesses: vec![
            access(from, Role::CopySource),
            access(to, Role::CopyDestination(Write::Overwrite { proven: true })),
        ],
        tool,
        ..Node::new(format!("copy of the kept {name}"), NodeKind::Copy)
    }
}
