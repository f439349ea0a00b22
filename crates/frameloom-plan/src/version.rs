//! Finds the writes that each access sees, in registration order.

use std::iter::successors;

use crate::{
    Frame, Lifetime, NodeId, PlanError, Write, defaults,
    region::{Region, RegionMap},
};

/// One access of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AccessId {
    pub node: NodeId,
    pub index: usize,
}

/// An access that needs what an earlier one wrote.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub reader: AccessId,
    pub writer: AccessId,
    /// The writer's next earlier entry in [`Versions::needs`].
    next: Option<u32>,
}

/// What is known of one access and, if it writes, of the version that it makes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Version {
    /// It is an optional read that finds nothing.
    pub fallback: bool,
    /// Some of it is still there when the frame ends, in a resource that outlives the frame.
    pub outlives: bool,
    /// The last node that replaces some of it.
    pub replaced_by: Option<NodeId>,
    last_need: Option<u32>,
}

pub(crate) struct Versions {
    versions: Vec<Version>,
    needs: Vec<Need>,
    /// Where each node's entries begin in `versions` and in `needs`.
    starts: Vec<(usize, usize)>,
}

impl Versions {
    pub fn get(&self, access: AccessId) -> &Version {
        &self.versions[self.starts[access.node].0 + access.index]
    }

    fn get_mut(&mut self, access: AccessId) -> &mut Version {
        &mut self.versions[self.starts[access.node].0 + access.index]
    }

    /// All that a node needs of earlier ones.
    pub fn needs(&self, node: NodeId) -> &[Need] {
        &self.needs[self.starts[node].1..self.starts[node + 1].1]
    }

    /// The accesses that need a write, last first.
    pub fn readers(&self, writer: AccessId) -> impl Iterator<Item = AccessId> {
        let need = |index: Option<u32>| index.map(|index| &self.needs[index as usize]);
        successors(need(self.get(writer).last_need), move |last| need(last.next)).map(|need| need.reader)
    }
}

pub(crate) fn version(frame: &Frame) -> Result<Versions, PlanError> {
    let accesses = frame.nodes.iter().map(|node| node.accesses.len()).sum();
    let mut all = Versions {
        versions: vec![Version::default(); accesses],
        needs: Vec::with_capacity(accesses),
        starts: Vec::with_capacity(frame.nodes.len() + 1),
    };
    let mut writers = defaults::<RegionMap<AccessId>>(frame.resources.len());
    let mut writes = Vec::new();
    let mut first = 0;
    for (id, node) in frame.nodes.iter().enumerate() {
        all.starts.push((first, all.needs.len()));
        first += node.accesses.len();
        for (index, access) in node.accesses.iter().enumerate().filter(|(_, access)| !access.previous) {
            let resource = &frame.resources[access.resource];
            let reader = AccessId { node: id, index };
            let is_write = access.role.writes();
            let builds_on = !is_write || node.skippable || matches!(node.effect(access), Some(Write::Keep));
            let mut written = resource.lifetime.starts_written();
            let region = Region::of(&access.part, &resource.shape);
            for writer in writers[access.resource].overlapping(region) {
                written = true;
                if builds_on {
                    let need = all.needs.len() as u32;
                    let next = all.get_mut(writer).last_need.replace(need);
                    all.needs.push(Need { reader, writer, next });
                } else {
                    all.get_mut(writer).replaced_by = Some(id);
                }
            }
            if is_write {
                writes.push((access.resource, region, reader));
            } else if !written {
                if !access.optional || access.role.is_attachment() {
                    return Err(unwritten(frame, reader));
                }
                all.get_mut(reader).fallback = true;
            }
        }
        for (resource, region, writer) in writes.drain(..) {
            writers[resource].set(region, writer);
        }
    }
    all.starts.push((first, all.needs.len()));
    for (resource, writers) in frame.resources.iter().zip(&writers) {
        for writer in writers.values() {
            all.get_mut(writer).outlives = resource.lifetime != Lifetime::Transient;
        }
    }
    Ok(all)
}

fn unwritten(frame: &Frame, reader: AccessId) -> PlanError {
    let node = &frame.nodes[reader.node];
    let read = &node.accesses[reader.index];
    let resource = &frame.resources[read.resource];
    let region = Region::of(&read.part, &resource.shape);
    let writer = frame.nodes[reader.node + 1..].iter().find(|later| {
        let writes = later.accesses.iter().filter(|access| access.role.writes());
        writes
            .filter(|access| access.resource == read.resource)
            .any(|access| Region::of(&access.part, &resource.shape).overlaps(region))
    });
    PlanError::Unwritten {
        node: reader.node,
        pass: node.name.clone(),
        resource: resource.name.clone(),
        writer: writer.map(|writer| writer.name.clone()),
    }
}
