//! A render pass as it grows: its attachments, its subpasses, and whether one more task fits.

use smallvec::SmallVec;
use wgpu_types::{BufferUsages, DownlevelFlags, TextureFormat};

use crate::{
    Context, Few, NodeId, NodeKind, Reason, Subpass, Write,
    program::{ImageId, Program, Task, Use, Via},
    region::Region,
    shape::{bytes_per_sample, texel_bytes},
};

/// The most attachments that tile-based drivers keep on the tile.
const CHAIN_ATTACHMENTS: u32 = 8;

/// An attachment or a resolve target.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub image: ImageId,
    /// With every aspect.
    pub region: Region,
    pub format: TextureFormat,
    /// The position of the target that it is resolved into.
    pub resolve: Option<usize>,
    pub is_resolve_target: bool,
    /// The last subpass that writes it.
    written_in: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Pass {
    pub targets: Few<Target>,
    /// These index `targets`.
    pub subpasses: SmallVec<[Subpass; 1]>,
    pub size: [u32; 2],
    pub views: u32,
    raw: Option<NodeId>,
    /// A node of the last subpass that blends with two sources.
    dual_source: Option<NodeId>,
    /// Whether one of its nodes has occlusion queries.
    has_queries: bool,
    /// Why it cannot be a subpass chain.
    not_native: Option<Reason>,
}

/// The width and height, the sample count and the number of views that a task draws.
pub(super) fn extent(program: &Program, task: &Task) -> ([u32; 2], u32, u32) {
    let target = task.uses.iter().find(|used| used.is_target());
    let of_target = target.and_then(|used| {
        let texture = program.images[used.image].shape.texture()?;
        Some((texture.area(used.region.mip()), texture.samples, used.region.layer_count()))
    });
    of_target.unwrap_or_default()
}

pub(super) fn format(program: &Program, used: &Use) -> Option<TextureFormat> {
    used.view_format.or(program.images[used.image].shape.texture().map(|texture| texture.format))
}

impl Pass {
    pub fn new(context: Context, program: &Program, task: &Task) -> Self {
        let (size, samples, views) = extent(program, task);
        let mut pass = Self { size, views, ..Self::default() };
        pass.subpasses.push(Subpass { samples, depth_stencil_read_only: true, ..Subpass::default() });
        pass.attach(context, program, task);
        pass
    }

    /// A clone that copies its lists whole, which `SmallVec` does only when asked.
    fn copy(&self) -> Self {
        let mut subpasses = SmallVec::with_capacity(self.subpasses.len());
        for subpass in &self.subpasses {
            let (colors, inputs) = (Few::from_slice(&subpass.colors), Few::from_slice(&subpass.inputs));
            subpasses.push(Subpass { colors, inputs, ..*subpass });
        }
        Self { targets: Few::from_slice(&self.targets), subpasses, not_native: self.not_native.clone(), ..*self }
    }

    pub fn is_chain(&self) -> bool {
        self.subpasses.len() > 1
    }

    /// The position of the target that holds exactly this use's mip and layers.
    pub fn find(&self, used: &Use) -> Option<usize> {
        self.targets.iter().position(|target| {
            target.image == used.image && target.region == used.region.with_aspects_of(target.region)
        })
    }

    /// This pass with `task` at its end, reading the targets `inputs` on the tile.
    pub fn with(&self, context: Context, program: &Program, task: &Task, inputs: &[usize]) -> Result<Self, Reason> {
        let (size, samples, views) = extent(program, task);
        if (size, views) != (self.size, self.views) {
            return Err(different_view(program, task));
        }
        self.check_resolves(program, task)?;
        if self.has_queries && has_queries(task) {
            return Err(Reason::Unsupported("two nodes with occlusion queries in one render pass"));
        }
        let last = self.subpasses.len() - 1;
        let needs_barrier = inputs.iter().any(|&input| self.targets[input].written_in == Some(last));
        if !needs_barrier {
            match self.extend_subpass(context, program, task, samples, inputs) {
                // A subpass of its own still keeps on the tile what the two share.
                Err(reason) if !self.is_chain() && context.may_chain() => {
                    return self.add_subpass(context, program, task, samples, inputs).map_err(|_| reason);
                }
                Err(_) if self.is_chain() => {}
                result => return result,
            }
        }
        self.add_subpass(context, program, task, samples, inputs)
    }

    fn add_subpass(
        &self,
        context: Context,
        program: &Program,
        task: &Task,
        samples: u32,
        inputs: &[usize],
    ) -> Result<Self, Reason> {
        let mut pass = Self { dual_source: None, ..self.copy() };
        pass.subpasses.push(Subpass { samples, depth_stencil_read_only: true, ..Subpass::default() });
        pass.attach(context, program, task);
        pass.read_on_tile(inputs);
        pass.check_chain(context, inputs.len()).map(|()| pass)
    }

    /// A resolve happens last, so what it resolves may change only if the same resolve is asked for again.
    fn check_resolves(&self, program: &Program, task: &Task) -> Result<(), Reason> {
        for used in &task.uses {
            let Via::Color(slot) = used.via else { continue };
            let planned = self.find(used).and_then(|index| self.targets[index].resolve);
            let asked =
                task.uses.iter().find(|other| other.via == Via::Resolve(slot)).and_then(|other| self.find(other));
            if planned != asked {
                return Err(Reason::Resolved(program.images[used.image].resource));
            }
        }
        Ok(())
    }

    fn extend_subpass(
        &self,
        context: Context,
        program: &Program,
        task: &Task,
        samples: u32,
        inputs: &[usize],
    ) -> Result<Self, Reason> {
        let last = self.subpasses.len() - 1;
        let before = &self.subpasses[last];
        if samples != before.samples {
            return Err(different_view(program, task));
        }
        let resource = |image: ImageId| program.images[image].resource;
        for used in task.uses.iter().filter(|used| used.is_target()) {
            let own = self.find(used);
            let held = match used.via {
                Via::Color(slot) => {
                    before.colors.get(slot as usize).copied().flatten().or(own.filter(|_| before.colors.contains(&own)))
                }
                _ => before.depth_stencil,
            };
            let in_slot = |slot: u32| before.colors.get(slot as usize) == Some(&own);
            let agrees = held == own && !matches!(used.via, Via::Color(slot) if !in_slot(slot));
            if let Some(held) = held.filter(|_| !agrees) {
                let (held, wanted) = (resource(self.targets[held].image), resource(used.image));
                return Err(match used.write {
                    Some(Write::Clear(_)) if held == wanted => Reason::Clears(task.node, wanted),
                    _ => Reason::SlotTaken(task.node, held, wanted),
                });
            }
            if used.write.is_some() && own.is_some_and(|own| before.inputs.contains(&own)) {
                return Err(Reason::Writes(task.node, resource(used.image)));
            }
        }
        let mut pass = self.copy();
        pass.attach(context, program, task);
        pass.read_on_tile(inputs);

        let after = &pass.subpasses[last];
        let colors = after.colors.iter().flatten().count();
        let grew = (&after.colors, after.depth_stencil) != (&before.colors, before.depth_stencil);
        let masked = task.uses.iter().filter(|used| matches!(used.via, Via::Color(_))).count() < colors
            || after.depth_stencil.is_some() != task.uses.iter().any(|used| used.via == Via::DepthStencil);
        if let Some(raw) = self.raw.filter(|_| grew).or(raw_node(context, task).filter(|_| masked)) {
            return Err(Reason::RawAttachments(raw));
        }
        if let Some(node) = pass.dual_source.filter(|_| after.colors.len() > 1) {
            return Err(Reason::DualSource(node));
        }
        if (grew || masked) && colors > 1 && !context.capabilities.downlevel.contains(DownlevelFlags::INDEPENDENT_BLEND)
        {
            return Err(Reason::Unsupported("a write mask for each attachment"));
        }
        Reason::within(
            "max_color_attachment_bytes_per_sample",
            bytes_per_sample(after.colors.iter().flatten().map(|&index| pass.targets[index].format)),
            context.capabilities.limits.max_color_attachment_bytes_per_sample,
        )?;
        if pass.is_chain() {
            pass.check_chain(context, inputs.len())?;
        }
        Ok(pass)
    }

    /// `bindings` is how many the last task reads on the tile.
    fn check_chain(&self, context: Context, bindings: usize) -> Result<(), Reason> {
        if let Some(reason) = &self.not_native {
            return Err(reason.clone());
        }
        if self.views > 1 {
            return Err(Reason::Unsupported("multiview in a subpass chain"));
        }
        let depths = self.targets.iter().filter(|target| target.format.is_depth_stencil_format()).count();
        Reason::within("a subpass chain's limit on depth buffers", depths as u32, 1)?;
        Reason::within("a subpass chain's limit on attachments", self.targets.len() as u32, CHAIN_ATTACHMENTS)?;
        let bits = self.targets.iter().map(|target| 8 * texel_bytes(target.format)).sum();
        let Some(native) = &context.capabilities.native else { return Err(Reason::Unsupported("subpasses")) };
        Reason::within("tile_bits", bits, native.tile_bits)?;
        // A shader may bind one input several times.
        let inputs = bindings.max(self.subpasses[self.subpasses.len() - 1].inputs.len());
        Reason::within("the device's limit on input attachments", inputs as u32, native.max_inputs)
    }

    fn read_on_tile(&mut self, inputs: &[usize]) {
        let last = self.subpasses.len() - 1;
        let known = &mut self.subpasses[last].inputs;
        for input in inputs {
            if !known.contains(input) {
                known.push(*input);
            }
        }
    }

    /// Adds a task's attachments to the last subpass.
    fn attach(&mut self, context: Context, program: &Program, task: &Task) {
        self.raw = self.raw.or(raw_node(context, task));
        self.has_queries |= has_queries(task);
        self.dual_source =
            self.dual_source.or(task.nodes.iter().copied().find(|&id| context.frame.nodes[id].dual_source));
        self.not_native = self.not_native.take().or_else(|| task.not_native.clone());
        let last = self.subpasses.len() - 1;
        for used in task.uses.iter().filter(|used| used.is_target()) {
            let index = self.target(program, used);
            let subpass = &mut self.subpasses[last];
            if let Via::Color(slot) = used.via {
                while subpass.colors.len() <= slot as usize {
                    subpass.colors.push(None);
                }
                subpass.colors[slot as usize] = index;
            } else {
                subpass.depth_stencil = index;
                subpass.depth_stencil_read_only &= used.write.is_none();
            }
        }
        for used in &task.uses {
            if let Via::Resolve(slot) = used.via
                && let Some(source) = self.subpasses[last].colors[slot as usize]
            {
                self.targets[source].resolve = self.target(program, used);
            }
        }
    }

    fn target(&mut self, program: &Program, used: &Use) -> Option<usize> {
        let index = self.find(used).unwrap_or(self.targets.len());
        if index == self.targets.len() {
            self.targets.push(Target {
                image: used.image,
                region: used.region.with_aspects_of(program.images[used.image].whole),
                format: format(program, used)?,
                resolve: None,
                is_resolve_target: !used.is_target(),
                written_in: None,
            });
        }
        if used.write.is_some() {
            self.targets[index].written_in = Some(self.subpasses.len() - 1);
        }
        Some(index)
    }
}

fn has_queries(task: &Task) -> bool {
    task.uses.iter().any(|used| used.usage.buffer.contains(BufferUsages::QUERY_RESOLVE))
}

fn raw_node(context: Context, task: &Task) -> Option<NodeId> {
    task.nodes.last().copied().filter(|&node| context.frame.nodes[node].kind == NodeKind::RawRender)
}

fn different_view(program: &Program, task: &Task) -> Reason {
    let target = task.uses.iter().find(|used| used.is_target()).unwrap_or(&task.uses[0]);
    Reason::DifferentView(task.node, program.images[target.image].resource)
}
