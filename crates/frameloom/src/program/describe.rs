//! Turns declared nodes into the planner's input, and plans it.

use std::sync::Arc;

use frameloom_plan::{self as plan, Access, Capabilities, NodeKind, Part, Plan, Role, Write};
use rustc_hash::FxHashMap;

use super::{NativeSupport, Program, Verdict, conditions::Judge, copies, features, native::BarrierOptions};
use crate::{
    Error, Handle, Resources, Settings,
    device::Gpu,
    error::Failure,
    nodes::{End, Node, Operation, Work},
    pass::NodeKey,
    shaders::Declined,
    slots::Id,
};

/// A node of an enabled pass.
#[derive(Clone)]
pub(crate) struct Member {
    pub node: Arc<Node>,
    pub pass: Id,
    /// Tells its pass's declaration from every other.
    pub declaration: u64,
    pub index: usize,
    pub tool: bool,
}

impl Member {
    #[inline]
    pub fn key(&self) -> NodeKey {
        NodeKey { pass: self.pass, index: self.index }
    }

    /// Stands for work that the graph adds for this node. No handle names it.
    pub fn helper(&self) -> Self {
        Self { index: usize::MAX, ..self.clone() }
    }
}

/// The enabled nodes as the planner takes them.
#[derive(Clone)]
pub(crate) struct Description {
    pub members: Vec<Member>,
    pub frame: plan::Frame,
    /// The graph's id of each of the frame's resources.
    pub ids: Vec<Id>,
}

pub(crate) struct Described {
    pub members: Vec<Member>,
    pub frame: plan::Frame,
    pub plan: Plan,
    pub ids: Vec<Id>,
    /// The most bytes of a per-draw uniform that becomes immediate data. 0 if none does.
    pub immediate_room: u32,
    /// Only with a native executor.
    pub native: Option<BarrierOptions>,
}

impl Description {
    pub fn new(members: Vec<Member>, resources: &Resources, gpu: &Gpu) -> Result<Self, Failure> {
        Self::with_verdicts(members, resources, gpu).map(|(description, _)| description)
    }

    /// The description is right for as long as the verdicts stand.
    pub fn with_verdicts(
        members: Vec<Member>,
        resources: &Resources,
        gpu: &Gpu,
    ) -> Result<(Self, Vec<Verdict>), Failure> {
        let mut judge = Judge::new(resources);
        let (mut frame, mut ids) = (plan::Frame::default(), Vec::new());
        frame.nodes.reserve_exact(members.len());
        frame.resources.reserve(members.len());
        let mut positions = FxHashMap::with_capacity_and_hasher(members.len(), Default::default());
        for Member { node, pass, tool, .. } in &members {
            let mut accesses = Vec::with_capacity(node.uses.len());
            for used in &node.uses {
                let id = used.handle.id();
                let resource = *positions.entry(id).or_insert(ids.len());
                if resource == ids.len() {
                    frame.resources.push(resources.for_planner(id, &node.name).map_err(|error| error.blame(*pass))?);
                    ids.push(id);
                }
                let shape = &frame.resources[resource].shape;
                check_view(gpu, &frame.resources[resource], used.handle, &node.name)
                    .map_err(|error| error.blame(*pass))?;
                let (part, view_format, optional) = match used.handle {
                    Handle::Texture(texture) => (texture.part(shape), texture.format, texture.fallback.is_some()),
                    Handle::Buffer(buffer) => (Part::whole(shape), None, buffer.optional),
                };
                let view_format =
                    view_format.filter(|&format| shape.texture().is_some_and(|shape| shape.format != format));
                if let Some(view) = view_format.filter(|_| resources.is_output(id)) {
                    allow_twin_view(&mut frame.resources[resource].shape, view);
                }
                let previous = used.handle.is_previous();
                let mut access = Access { resource, previous, part, role: used.role.clone(), view_format, optional };
                super::attachments::adapt(node, used, &frame.resources[resource], &mut access)
                    .map_err(|error| error.blame(*pass))?;
                accesses.push(access);
            }
            if let Work::Transfer(operations) = &node.work {
                prove_copies(&frame, operations, &mut accesses);
            }
            let mut planned = plan::Node { tool: *tool, ..for_planner(gpu, &frame, node, accesses) };
            judge.settle(&frame, node, &mut planned);
            features::check_multiview(gpu, &planned).map_err(|error| error.blame(*pass))?;
            frame.nodes.push(planned);
        }
        super::wipes::check_scissored_clears(&frame, &members)?;
        frame.absent_outputs = (0..ids.len()).filter(|&resource| resources.is_absent_output(ids[resource])).collect();
        let mut description = Self { members, frame, ids };
        // A cache without writers can be read for as long as it has contents.
        let written = description.written();
        for (index, resource) in description.frame.resources.iter_mut().enumerate() {
            if let (plan::Lifetime::Cached { dirty }, false) = (&mut resource.lifetime, written[index]) {
                let entry = resources.entries.get(description.ids[index]);
                *dirty = !entry.is_some_and(|entry| entry.contents.has_clean_cell(&resource.shape));
            }
        }
        Ok((description, judge.verdicts))
    }

    /// By resource: whether any node writes it.
    pub fn written(&self) -> Vec<bool> {
        let mut written = vec![false; self.ids.len()];
        for access in self.frame.nodes.iter().flat_map(|node| &node.accesses) {
            written[access.resource] |= access.role.write().is_some();
        }
        written
    }
}

impl Described {
    /// An access as the plan runs it.
    pub fn access(&self, node: plan::NodeId, index: usize) -> &Access {
        &self.plan.as_run(&self.frame).nodes[node].accesses[index]
    }

    /// Plans a frame, or refits the first of the `earlier` programs' plans that differs only in sizes.
    ///
    /// If an optional pass is refused, the failures of the other optional ones follow its own.
    pub fn new<'a>(
        Description { members, mut frame, ids }: Description,
        gpu: &Gpu,
        settings: &Settings,
        native: Option<&dyn NativeSupport>,
        declined: &Declined,
        mut earlier: impl Iterator<Item = &'a Program>,
        is_optional: impl Fn(Id) -> bool,
    ) -> Result<Self, Vec<Failure>> {
        super::declined::apply(declined, &members, &mut frame);
        // GL makes uniforms of immediate data again.
        let has_immediates =
            gpu.features.contains(wgpu::Features::IMMEDIATES) && gpu.device.adapter_info().backend != wgpu::Backend::Gl;
        let immediate_room =
            if settings.optimizations.immediates && has_immediates { gpu.limits.max_immediate_size } else { 0 };
        let barrier_options = native.map(|native| BarrierOptions {
            store_none: native.limits().store_none,
            steps_per_submit: settings.max_passes_per_submit.max(1),
        });
        let (requirements, wgpu_only);
        let native = match native {
            Some(native) => {
                requirements = |shape: &_, usage, input| native.requirements(shape, usage, input, settings);
                let positions: FxHashMap<Id, usize> =
                    ids.iter().copied().zip(0..).filter(|_| !native.wgpu_only().is_empty()).collect();
                let used = native.wgpu_only().iter().filter_map(|(id, cause)| Some((*positions.get(id)?, *cause)));
                wgpu_only = used.collect::<Vec<_>>();
                for (planned, Member { node, .. }) in frame.nodes.iter_mut().zip(&members) {
                    planned.not_native = planned.not_native.take().or_else(|| native.refusal(node).map(Into::into));
                }
                Some(plan::NativeCapabilities {
                    tile_bits: settings.tile_bits,
                    max_inputs: native.limits().max_inputs,
                    requirements: &requirements,
                    wgpu_only: &wgpu_only,
                })
            }
            None => None,
        };
        let capabilities = Capabilities {
            limits: gpu.limits.clone(),
            downlevel: gpu.downlevel,
            format_features: &|format| gpu.format_features(format),
            transient_attachments: crate::device::has_transient_attachments(),
            tile_based: settings.tile_based,
            prefer_compute: settings.prefer_compute,
            native,
        };
        let refitted = earlier.find_map(|it| it.plan.refit(&it.frame, &frame, settings.optimizations, &capabilities));
        match refitted.map_or_else(|| plan::plan(&frame, settings.optimizations, &capabilities), Ok) {
            Ok(plan) => Ok(Self { members, frame, plan, ids, immediate_room, native: barrier_options }),
            Err(first) => {
                let droppable: Vec<bool> = members.iter().map(|member| is_optional(member.pass)).collect();
                let others = match first.node() {
                    Some(node) if droppable[node] => plan::refusals(&frame, &capabilities, &droppable),
                    _ => Vec::new(),
                };
                let blame = |error: plan::PlanError| Failure {
                    pass: error.node().map(|node| members[node].pass),
                    error: error.into(),
                };
                Err(std::iter::once(first).chain(others).map(blame).collect())
            }
        }
    }
}

/// wgpu does not tell a target's view formats, so it is taken to allow its twin, and wgpu checks that.
fn allow_twin_view(shape: &mut plan::Shape, view: wgpu::TextureFormat) {
    if let plan::Shape::Texture(texture) = shape
        && texture.format.remove_srgb_suffix() == view.remove_srgb_suffix()
    {
        texture.view_format = Some(view);
    }
}

/// GL fixes how a texture is bound when it is created, and the graph creates its own as plain ones or arrays.
fn check_view(gpu: &Gpu, resource: &plan::Resource, handle: Handle, node: &str) -> Result<(), Error> {
    use wgpu::TextureViewDimension::{Cube, CubeArray, D2Array};
    let layers = resource.shape.texture().map(plan::TextureShape::layers);
    match (handle.texture().and_then(|texture| texture.dimension), layers) {
        _ if gpu.downlevel.contains(frameloom_plan::compat::TEXTURE_VIEWS) => Ok(()),
        _ if matches!(resource.lifetime, plan::Lifetime::Imported { .. }) => Ok(()),
        (Some(view @ (Cube | CubeArray)), _) | (Some(view @ D2Array), Some(1)) => Err(Error::misuse(
            node,
            format!(
                "this device cannot bind {:?} as {view:?}: import a texture that was created for that",
                resource.name
            ),
        )),
        _ => Ok(()),
    }
}

fn for_planner(gpu: &Gpu, frame: &plan::Frame, node: &Node, accesses: Vec<Access>) -> plan::Node {
    let mut kind = node.kind();
    if let NodeKind::Pixel(facts) = &mut kind {
        let colors = accesses.iter().filter(|access| matches!(access.role, Role::Color { .. }));
        let formats = colors.filter_map(|access| Some(frame.resources[access.resource].shape.texture()?.format));
        if let Some(format) = formats.clone().find(|&format| !frameloom_shader::can_fuse_format(format)) {
            let reason: plan::Name = format!("a shader cannot round as {format:?} does").into();
            facts.not_compute.get_or_insert(reason.clone());
            facts.not_producer.get_or_insert(reason);
        }
        // An adapter may list it as storable and yet refuse the shader, which on Vulkan names no format.
        let is_bgra = |format: wgpu::TextureFormat| format.remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm;
        if formats.clone().any(is_bgra) && !gpu.features.contains(wgpu::Features::BGRA8UNORM_STORAGE) {
            facts.not_compute.get_or_insert("storing to Bgra8Unorm needs `Features::BGRA8UNORM_STORAGE`".into());
        }
    }
    plan::Node {
        name: node.name.clone(),
        kind,
        accesses,
        skippable: node.flags.skippable,
        side_effect: node.flags.side_effect,
        tool: false,
        condition: 0,
        multiview: node.flags.multiview,
        dual_source: node.blends_two_sources(),
        not_native: node.stages().find_map(|stage| stage.entry().not_native.as_deref()).map(Into::into),
    }
}

/// A copy that fills its destination overwrites it, and one that falsely promises to must leave no garbage in the rest.
fn prove_copies(frame: &plan::Frame, operations: &[Operation], accesses: &mut [Access]) {
    for operation in operations {
        let &Operation::Copy { from, to } = operation else { continue };
        let side = |End { used, window }| {
            (&frame.resources[accesses[used].resource].shape, accesses[used].part.clone(), window)
        };
        let (fills, to) = (copies::fills(side(from), side(to)), to.used);
        let clear = frame.resources[accesses[to].resource].clear;
        match &mut accesses[to].role {
            Role::CopyDestination(write) if fills => *write = Write::Overwrite { proven: true },
            Role::CopyDestination(write @ Write::Overwrite { .. }) => *write = Write::Clear(clear),
            _ => {}
        }
    }
}
