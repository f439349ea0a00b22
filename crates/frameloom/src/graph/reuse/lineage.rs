//! Hashes of all that leads to a result, short of the values that change from frame to frame.
//!
//! Kept contents remember theirs, so that adding, removing, moving or resizing anything before them shows.

use std::hash::{DefaultHasher, Hash, Hasher};

use frameloom_plan::{
    Resource, ResourceId,
    reuse::{Dataflow, Input},
};

use crate::{
    Resources,
    nodes::{Extent, Work},
    program::Description,
};

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn of_resource(description: &Description, resource: ResourceId) -> u64 {
    let Resource { shape, clear, lifetime, .. } = &description.frame.resources[resource];
    let clear = (clear.color.map(f32::to_bits), clear.depth.to_bits(), clear.stencil);
    hash((description.ids[resource], shape, clear, std::mem::discriminant(lifetime)))
}

/// By node.
pub(super) fn of_nodes(description: &Description, flow: &Dataflow, resources: &Resources) -> Vec<u64> {
    let Description { members, frame, .. } = description;
    let of_resources: Vec<u64> = (0..frame.resources.len()).map(|id| of_resource(description, id)).collect();
    let mut lineages = vec![0; members.len()];
    for node in flow.nodes() {
        let mut hasher = DefaultHasher::new();
        (members[node].declaration, members[node].index).hash(&mut hasher);
        frame.nodes[node].accesses.iter().for_each(|access| of_resources[access.resource].hash(&mut hasher));
        for input in &flow.inputs[node] {
            match *input {
                Input::Written { writer, access, .. } => (lineages[writer], access).hash(&mut hasher),
                // A cache may lag behind its writers, so its readers go by when it was rebuilt.
                Input::Cache(_, resource) => (of_resources[resource], true).hash(&mut hasher),
                Input::Start(resource) => (of_resources[resource], false).hash(&mut hasher),
            }
        }
        if let Work::Dispatch { extent: Extent::Over(texture), .. } = &members[node].node.work {
            resources.shape(texture.id).map(|(shape, _)| shape).hash(&mut hasher);
        }
        lineages[node] = hasher.finish();
    }
    lineages
}
