//! Folds pixel nodes into the pixel nodes that read them. A fused shader runs where its last node was.

use wgpu_types::{DownlevelFlags, Limits};

use crate::{
    Access, BindingCounts, Context, Frame, Lifetime, NodeId, NodeKind, Optimization, PixelFacts, Reach, Reason, Role,
    Write,
    cull::Survivors,
    program::Via,
    region::Region,
    version::{AccessId, Versions},
};

pub(crate) struct Fusion {
    /// By node: the last node of its shader, which is itself unless it is folded into another.
    pub root: Vec<NodeId>,
    /// By node: whether it runs for the pixel opposite its shader's, because it is read upside down.
    pub mirrored: Vec<bool>,
    pub unfused: Vec<(NodeId, Reason)>,
}

impl Fusion {
    pub fn is_folded(&self, node: NodeId) -> bool {
        self.root[node] != node
    }

    /// In order, the accesses of a node that read a version that exists only in its shader, each with the writing node.
    pub fn reads(&self, versions: &Versions, node: NodeId) -> impl Iterator<Item = (usize, NodeId)> {
        let fused = versions.needs(node).iter().filter(|need| self.is_folded(need.writer.node));
        fused.map(|need| (need.reader.index, need.writer.node))
    }
}

struct Fuser<'a> {
    context: Context<'a>,
    versions: &'a Versions,
    live: &'a [bool],
    root: Vec<NodeId>,
    mirrored: Vec<bool>,
    /// By root: what its shader binds so far.
    bindings: Vec<BindingCounts>,
    /// By pixel node: the size of its target, if that is one layer with one sample.
    areas: Vec<Option<[u32; 2]>>,
    /// By resource: the nearest later node that writes it to memory.
    next_write: Vec<NodeId>,
}

pub(crate) fn fuse(context: Context, versions: &Versions, survivors: &Survivors) -> Fusion {
    let nodes = &context.frame.nodes;
    let mut fuser = Fuser {
        context,
        versions,
        live: &survivors.live,
        root: (0..nodes.len()).collect(),
        mirrored: vec![false; nodes.len()],
        bindings: vec![BindingCounts::default(); nodes.len()],
        areas: vec![None; nodes.len()],
        next_write: vec![NodeId::MAX; context.frame.resources.len()],
    };
    let mut unfused = Vec::new();
    // Backwards, so that each reader's shader is known when its producer is weighed.
    for (id, node) in nodes.iter().enumerate().rev().filter(|&(id, _)| survivors.live[id]) {
        if let NodeKind::Pixel(facts) = &node.kind {
            // A fused shader has one uniform more, for the size of the inputs that vanished.
            fuser.bindings[id] =
                BindingCounts { uniforms: facts.bindings.uniforms.saturating_add(1), ..facts.bindings };
            let is_target =
                |access: &&Access| access.role.is_attachment() && !matches!(access.role, Role::Resolve { .. });
            fuser.areas[id] = node.accesses.iter().find(is_target).and_then(|target| plain_area(context.frame, target));
            if let Some((write, reader)) = fuser.pixel_reader(id) {
                match fuser.fold(write, facts, fuser.root[reader]) {
                    Ok(()) => continue,
                    Err(reason) => unfused.push((id, reason)),
                }
            }
        }
        for access in node.accesses.iter().filter(|access| access.role.writes()) {
            fuser.next_write[access.resource] = id;
        }
    }
    unfused.reverse();
    Fusion { root: fuser.root, mirrored: fuser.mirrored, unfused }
}

impl Fuser<'_> {
    fn access(&self, id: AccessId) -> &Access {
        &self.context.frame.nodes[id.node].accesses[id.index]
    }

    fn readers(&self, write: AccessId) -> impl Iterator<Item = AccessId> {
        self.versions.readers(write).filter(|reader| self.live[reader.node])
    }

    /// A colour output of `node`, and a pixel node that could be expected to absorb it: one of the same size, or one
    /// that reads its own pixel.
    fn pixel_reader(&self, node: NodeId) -> Option<(AccessId, NodeId)> {
        let nodes = &self.context.frame.nodes;
        let index = nodes[node].accesses.iter().position(|access| matches!(access.role, Role::Color { .. }))?;
        let write = AccessId { node, index };
        let binds = |reader: &AccessId| match (&nodes[reader.node].kind, &self.access(*reader).role) {
            (NodeKind::Pixel(_), Role::Sampled { reach, .. }) => {
                *reach == Reach::OwnPixel || self.areas[reader.node] == self.areas[node]
            }
            _ => false,
        };
        Some((write, self.readers(write).find(binds)?.node))
    }

    fn fold(&mut self, write: AccessId, facts: &PixelFacts, root: NodeId) -> Result<(), Reason> {
        if !self.context.optimizations.fuse {
            return Err(Reason::SwitchedOff(Optimization::Fuse));
        }
        let mut freed = 0;
        for reader in self.readers(write) {
            self.check_reader(write, reader, root)?;
            freed += 1;
        }
        self.check_producer(write, facts)?;
        let mirrored = self.orientation(write, facts)?;
        self.check_moved_reads(write, root)?;
        self.check_attached_depth(write.node, root)?;
        self.bindings[root] = join(self.bindings[root], facts.bindings, freed, &self.context.capabilities.limits)?;
        self.root[write.node] = root;
        self.mirrored[write.node] = mirrored;
        Ok(())
    }

    fn reads_mirrored(&self, reader: AccessId) -> bool {
        matches!(&self.context.frame.nodes[reader.node].kind, NodeKind::Pixel(facts) if facts.mirrored.contains(&reader.index))
    }

    /// Whether the producer has to run upside down. It runs once, so all its readers must agree.
    fn orientation(&self, write: AccessId, facts: &PixelFacts) -> Result<bool, Reason> {
        let wants_mirrored = |reader: AccessId| self.mirrored[reader.node] != self.reads_mirrored(reader);
        if !self.readers(write).any(wants_mirrored) {
            Ok(false)
        } else if !self.readers(write).all(wants_mirrored) {
            Err(Reason::Declared(write.node, "is read both upright and upside down"))
        } else {
            let refusal = |cause| Reason::Node(write.node, format!("it is read upside down, and {cause}").into());
            facts.not_compute.as_ref().map_or(Ok(true), |cause| Err(refusal(cause)))
        }
    }

    fn check_producer(&self, write: AccessId, facts: &PixelFacts) -> Result<(), Reason> {
        let (id, output) = (write.node, self.access(write));
        let node = &self.context.frame.nodes[id];
        let outputs = node.accesses.iter().filter(|access| access.role.is_attachment() || access.role.writes());
        // GL keeps the choice of mips and aspect in the texture, and another node of the shader may choose otherwise.
        let binds_a_view = |access: &Access| {
            let texture = self.context.frame.resources[access.resource].shape.texture();
            !access.role.is_attachment()
                && texture.is_some_and(|texture| texture.mips > 1 || texture.format.is_combined_depth_stencil_format())
        };
        Err(if let Some(cause) = &facts.not_producer {
            Reason::Node(id, cause.clone())
        } else if node.skippable {
            Reason::Skippable(id)
        } else if node.side_effect {
            Reason::Declared(id, "has a side effect")
        } else if outputs.count() > 1 {
            Reason::Declared(id, "has more than one target")
        } else if output.role.write() != Some(Write::Overwrite { proven: true }) {
            let over =
                "blends or discards over a clear colour with channels other than 0 and 1, or over what it cannot read";
            Reason::Declared(id, if facts.draws_over { over } else { "is not proven to overwrite its target" })
        } else if self.versions.get(write).outlives {
            Reason::Outlives(output.resource)
        } else if self.context.capabilities.is_gl() && node.accesses.iter().any(binds_a_view) {
            Reason::Unsupported("a way to bind two views of one texture")
        } else {
            return Ok(());
        })
    }

    fn check_reader(&self, write: AccessId, reader: AccessId, root: NodeId) -> Result<(), Reason> {
        let frame = self.context.frame;
        let (output, input, id) = (self.access(write), self.access(reader), reader.node);
        let (node, resource) = (&frame.nodes[id], output.resource);
        let facts = match (&input.role, &node.kind) {
            (Role::Sampled { reach: Reach::Anywhere(cause), .. }, _) if !self.reads_mirrored(reader) => {
                return Err(Reason::ReadsElsewhere(id, resource, cause.clone()));
            }
            (Role::Sampled { .. }, NodeKind::Pixel(facts)) => facts,
            (role, _) if role.writes() => return Err(Reason::Keeps(id, resource)),
            _ => return Err(Reason::Reads(id, resource)),
        };
        let area = plain_area(frame, output);
        let same_pixels = area.is_some()
            && area == self.areas[id]
            && input.part == output.part
            && frame.view(input) == frame.view(output);
        Err(if let Some(cause) = &facts.not_consumer {
            Reason::Node(id, cause.clone())
        } else if node.skippable {
            Reason::Skippable(id)
        } else if let Err(reason) = self.context.may_share_step(write.node, id) {
            reason
        } else if !same_pixels {
            Reason::DifferentView(id, resource)
        } else if self.root[id] != root {
            Reason::SeveralReaders(id, root)
        } else {
            return Ok(());
        })
    }

    /// The producer's reads move to `root`, so they must find the same contents there.
    fn check_moved_reads(&self, write: AccessId, root: NodeId) -> Result<(), Reason> {
        let frame = self.context.frame;
        let reads = frame.nodes[write.node].accesses.iter().filter(|read| !read.role.writes() && !read.previous);
        for read in reads {
            let resource = &frame.resources[read.resource];
            let writer = self.next_write[read.resource];
            if writer < root {
                return Err(Reason::Writes(writer, read.resource));
            }
            if writer > root {
                continue;
            }
            for late in frame.nodes[root].accesses.iter().filter(|late| late.resource == read.resource) {
                let region = Region::of(&late.part, &resource.shape);
                let Some(effect) = frame.nodes[root].effect(late) else { continue };
                // The shader now ping-pongs, which must not cost a copy that the unfused nodes did without.
                let free = resource.lifetime == Lifetime::Transient && region == Region::whole(&resource.shape);
                let already = self.access(write).resource == read.resource && self.access(write).part == late.part;
                let copyable = match resource.lifetime {
                    Lifetime::Imported { usage, surface } => {
                        surface || usage.contains(Role::CopySource.usage().for_shape(&resource.shape))
                    }
                    _ => true,
                };
                let allowed = effect != Write::Keep && (free || (already && copyable));
                if region.overlaps(Region::of(&read.part, &resource.shape)) && !allowed {
                    return Err(Reason::Writes(root, read.resource));
                }
            }
        }
        Ok(())
    }

    /// Some devices cannot bind the depth texture that `root` attaches, even if neither use writes.
    fn check_attached_depth(&self, producer: NodeId, root: NodeId) -> Result<(), Reason> {
        if self.context.capabilities.downlevel.contains(DownlevelFlags::READ_ONLY_DEPTH_STENCIL) {
            return Ok(());
        }
        let nodes = &self.context.frame.nodes;
        let mut attached = nodes[root].accesses.iter().filter(|access| Via::of(&access.role) == Via::DepthStencil);
        let bound = attached.find(|depth| {
            nodes[producer]
                .accesses
                .iter()
                .any(|read| (read.resource, read.previous) == (depth.resource, depth.previous))
        });
        bound.map_or(Ok(()), |depth| Err(Reason::Tests(root, depth.resource)))
    }
}

fn plain_area(frame: &Frame, access: &Access) -> Option<[u32; 2]> {
    let (texture, _) = frame.view(access)?;
    (texture.samples == 1 && access.part.layers.len() == 1).then(|| texture.area(access.part.mips.start))
}

/// What a shader binds with one more node in it and `freed` inputs gone.
fn join(shader: BindingCounts, node: BindingCounts, freed: u32, limits: &Limits) -> Result<BindingCounts, Reason> {
    let sum = |name, a: u32, b: u32, limit| Reason::within(name, a.saturating_add(b), limit).map(|()| a + b);
    Ok(BindingCounts {
        textures: sum(
            "max_sampled_textures_per_shader_stage",
            shader.textures.saturating_sub(freed),
            node.textures,
            limits.max_sampled_textures_per_shader_stage,
        )?,
        samplers: sum(
            "max_samplers_per_shader_stage",
            shader.samplers,
            node.samplers,
            limits.max_samplers_per_shader_stage,
        )?,
        uniforms: sum(
            "max_uniform_buffers_per_shader_stage",
            shader.uniforms,
            node.uniforms,
            limits.max_uniform_buffers_per_shader_stage,
        )?,
        storage_buffers: sum(
            "max_storage_buffers_per_shader_stage",
            shader.storage_buffers,
            node.storage_buffers,
            limits.max_storage_buffers_per_shader_stage,
        )?,
        storage_textures: sum(
            "max_storage_textures_per_shader_stage",
            shader.storage_textures,
            node.storage_textures,
            limits.max_storage_textures_per_shader_stage,
        )?,
    })
}
