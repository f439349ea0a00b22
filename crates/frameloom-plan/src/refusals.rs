//! Finds all the nodes that a frame has to do without, in one walk.

use crate::{
    Capabilities, Context, Frame, NodeId, Optimizations, PlanError, defaults,
    formats::Formats,
    region::{Region, RegionMap},
    validate::Validator,
};

/// Why each of the `droppable` nodes cannot be planned, given that those refused before it are left out.
///
/// It stops at the first mistake of a node that is not droppable. [`plan`](crate::plan) reports that one, and the few
/// that show only in a whole plan, such as an import's missing usage.
pub fn refusals(frame: &Frame, capabilities: &Capabilities, droppable: &[bool]) -> Vec<PlanError> {
    let context = Context { frame, optimizations: Optimizations::NONE, capabilities };
    let (mut formats, mut validator) = (Formats::new(capabilities), Validator::new(context));
    let mut written = defaults::<RegionMap<()>>(frame.resources.len());
    let mut last_writers = vec![None; frame.resources.len()];
    for (id, node) in frame.nodes.iter().enumerate() {
        for write in node.accesses.iter().filter(|access| access.role.writes()) {
            last_writers.get_mut(write.resource).into_iter().for_each(|writer| *writer = Some(id));
        }
    }
    let mut errors = Vec::new();
    for (id, node) in frame.nodes.iter().enumerate() {
        match validator.check(&mut formats, id).and_then(|()| check_reads(frame, id, &written, &last_writers)) {
            Ok(()) => {
                for write in node.accesses.iter().filter(|access| access.role.writes()) {
                    written[write.resource].set(Region::of(&write.part, &frame.resources[write.resource].shape), ());
                }
            }
            Err(error) if droppable.get(id) == Some(&true) => errors.push(error),
            Err(_) => break,
        }
    }
    errors
}

fn check_reads(
    frame: &Frame,
    id: NodeId,
    written: &[RegionMap<()>],
    last_writers: &[Option<NodeId>],
) -> Result<(), PlanError> {
    let node = &frame.nodes[id];
    for read in node.accesses.iter().filter(|access| !access.role.writes() && !access.previous) {
        let resource = &frame.resources[read.resource];
        let has_contents = resource.lifetime.starts_written()
            || written[read.resource].overlapping(Region::of(&read.part, &resource.shape)).next().is_some();
        if !has_contents && (!read.optional || read.role.is_attachment()) {
            let later = last_writers[read.resource].filter(|&writer| writer > id);
            let writer = later.map(|writer| frame.nodes[writer].name.clone());
            return Err(PlanError::Unwritten {
                node: id,
                pass: node.name.clone(),
                resource: resource.name.clone(),
                writer,
            });
        }
    }
    Ok(())
}
