//! Pixel nodes that blend or discard, as overwrites: the shader reads what was there and does the rest itself.

use crate::{
    Access, Context, Frame, Lifetime, NodeId, NodeKind, Reach, Role, Write,
    version::{AccessId, Versions},
};

const READ: Role = Role::Sampled { multisampled: false, reach: Reach::OwnPixel };

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub node: NodeId,
    /// Its colour access.
    index: usize,
    /// Whether it starts from a texture, rather than from a clear value.
    reads: bool,
}

/// In order, the nodes that could do so and that a pixel node follows.
pub(super) fn candidates(context: Context, versions: &Versions) -> Vec<Candidate> {
    let frame = context.frame;
    let draws_over = |node: NodeId| matches!(&frame.nodes[node].kind, NodeKind::Pixel(facts) if facts.draws_over);
    let candidate = |node: NodeId| {
        let accesses = &frame.nodes[node].accesses;
        let index = accesses.iter().position(|access| matches!(access.role, Role::Color { .. }))?;
        let resource = &frame.resources[accesses[index].resource];
        resource.shape.texture().filter(|texture| texture.dimension == wgpu_types::TextureDimension::D2)?;
        let mut readers = versions.readers(AccessId { node, index });
        readers.find(|reader| matches!(frame.nodes[reader.node].kind, NodeKind::Pixel(_)))?;
        let is_written = versions.needs(node).iter().any(|need| need.reader.index == index);
        let clear = match accesses[index].role.write()? {
            Write::Keep if is_written || resource.lifetime.starts_written() => {
                let lacks_usage =
                    matches!(resource.lifetime, Lifetime::Imported { usage, .. } if !usage.contains(READ.usage()));
                return (!lacks_usage).then_some(Candidate { node, index, reads: true });
            }
            Write::Clear(value) => value,
            Write::Keep | Write::Overwrite { .. } => resource.clear,
        };
        // The value becomes part of the shader. Any other may well change from frame to frame.
        clear.color.iter().all(|&channel| channel == 0.0 || channel == 1.0).then_some(Candidate {
            node,
            index,
            reads: false,
        })
    };
    let nodes = (0..frame.nodes.len()).filter(|&node| context.optimizations.fuse && draws_over(node));
    nodes.filter_map(candidate).collect()
}

/// The frame in which they overwrite. One that reads has that access after those that it declared.
pub(super) fn overwriting(frame: &Frame, candidates: &[Candidate]) -> Frame {
    let mut frame = frame.clone();
    for &Candidate { node, index, reads } in candidates {
        let node = &mut frame.nodes[node];
        if let Role::Color { write, .. } = &mut node.accesses[index].role {
            *write = Write::Overwrite { proven: true };
        }
        if let (NodeKind::Pixel(facts), true) = (&mut node.kind, reads) {
            facts.bindings.textures += 1;
            node.accesses.push(Access { role: READ, optional: false, ..node.accesses[index].clone() });
        }
    }
    frame
}
