//! Turns a plan into a [`Program`].

use std::sync::Arc;

use frameloom_plan::{
    self as plan, AllocationId, ClearValue, Group, Load, Location, NodeId, Place, Role, Shape, StepKind,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{
    Allocation, Constant, Copy, Described, Job, JobWork, Origin, Pipeline, Pipelines, Program, ProgramStep, Set,
    Stages, StepWork, TimingId, View, Workgroups, copy_extent, ids::Position,
};
use crate::{
    Error, Resources,
    device::Gpu,
    error::Failure,
    nodes::{Extent, Operation, Window, Work},
    pass::NodeKey,
    shaders::ShaderCache,
};

/// A program while it is being made.
pub(super) struct Lowering<'a> {
    pub described: &'a Described,
    pub resources: &'a Resources,
    pub gpu: &'a Gpu,
    pub shaders: &'a mut ShaderCache,
    pub pipeline_cache: &'a Pipelines,
    pub allocations: Vec<Allocation>,
    pub views: IndexSet<View, FxBuildHasher>,
    pub sets: IndexSet<Set, FxBuildHasher>,
    /// By [`LinkId`](super::LinkId): the pipeline, and the node that uses it.
    pub links: Vec<(Arc<Pipeline>, NodeId)>,
    timing_count: usize,
}

impl Program {
    pub fn new(
        described: Described,
        resources: &Resources,
        gpu: &Gpu,
        shaders: &mut ShaderCache,
        pipeline_cache: &Pipelines,
    ) -> Result<Self, Failure> {
        let allocations = described.plan.allocations.iter();
        let mut lowering = Lowering {
            described: &described,
            resources,
            gpu,
            shaders,
            pipeline_cache,
            allocations: allocations.map(|planned| Allocation::planned(planned, &described, resources)).collect(),
            views: IndexSet::default(),
            sets: IndexSet::default(),
            links: Vec::new(),
            timing_count: 0,
        };
        // It goes on after a failure, so that all the fusions that are left to tasks start at once.
        let steps: Vec<_> = described.plan.steps.iter().map(|step| lowering.step(step)).collect();
        let steps = steps.into_iter().collect::<Result<_, _>>()?;
        let nodes = (0..described.members.len()).map(|node| lowering.node(node)).collect::<Result<_, _>>()?;
        let Lowering { allocations, views, sets, mut links, timing_count, .. } = lowering;

        let link_count = links.len();
        let mut seen = FxHashSet::default();
        links.retain(|(pipeline, _)| seen.insert(Arc::as_ptr(pipeline)));
        let surfaces = allocations.iter().filter(|allocation| allocation.is_surface());
        let first_surface_step = surfaces.map(|allocation| allocation.steps.start).min();
        let Described { frame, plan, ids, native, .. } = described;
        let mut program = Self {
            heaps: plan.heaps.clone(),
            frame,
            plan,
            ids,
            nodes,
            steps,
            allocations,
            views: views.into_iter().collect(),
            sets: sets.into_iter().collect(),
            pipelines: links,
            link_count,
            timing_count,
            native_runs: Vec::new(),
            left_with_wgpu: Vec::new(),
            first_surface_step,
            output_size: resources.output_size(),
            translation: Default::default(),
        };
        if let Some(options) = native {
            program.add_barriers(options);
        }
        Ok(program)
    }
}

impl<'a> Lowering<'a> {
    pub fn shape(&self, allocation: AllocationId) -> Shape {
        self.allocations[allocation].shape.clone()
    }

    pub fn constant(&mut self, shape: Shape, constant: Constant) -> AllocationId {
        let mut known = self.described.plan.allocations.len()..self.allocations.len();
        let same = |other: &Allocation| {
            other.shape == shape && matches!(&other.origin, Origin::Constant(other) if *other == constant)
        };
        known.find(|&id| same(&self.allocations[id])).unwrap_or_else(|| {
            self.allocations.push(Allocation::constant(shape, constant));
            self.allocations.len() - 1
        })
    }

    pub fn name(&self, node: NodeId) -> &'a str {
        &self.described.members[node].node.name
    }

    /// The memory behind a use. A fused one has none, nor has that of a culled node.
    pub fn location(&mut self, node: NodeId, used: usize) -> Option<Location> {
        match self.described.plan.places[node].get(used)? {
            Place::Memory(location) | Place::Input { location, .. } => Some(location.clone()),
            Place::Fused { .. } => None,
            Place::Fallback => Some(self.fallback(node, used)),
        }
    }

    /// What an optional read sees when nothing has written its resource.
    fn fallback(&mut self, node: NodeId, used: usize) -> Location {
        let Described { frame, members, .. } = self.described;
        let access = &frame.nodes[node].accesses[used];
        let mut shape = frame.resources[access.resource].shape.clone();
        if let Shape::Texture(texture) = &mut shape
            && !matches!(access.role, Role::Sampled { multisampled: true, .. })
        {
            texture.samples = 1;
        }
        let color = members[node].node.uses[used].handle.texture().and_then(|texture| texture.fallback);
        let color = color.unwrap_or_default();
        let value = ClearValue { color, depth: color[0], stencil: color[0] as u32 };
        Location { allocation: self.constant(shape, Constant::Fallback(value)), part: access.part.clone() }
    }

    fn next_timing(&mut self) -> TimingId {
        self.timing_count += 1;
        TimingId::new(self.timing_count - 1)
    }

    fn step(&mut self, step: &plan::Step) -> Result<ProgramStep, Failure> {
        let work = match &step.kind {
            StepKind::Render(render) => StepWork::Render(self.render_pass(render, &step.groups)?),
            StepKind::Compute => StepWork::Compute,
            StepKind::Copy(planned) => StepWork::Encoder { transfers: self.transfers(planned)? },
            StepKind::Raw => StepWork::Encoder { transfers: Vec::new() },
        };
        let only_jobs = match &work {
            StepWork::Render(pass) => pass.attachments.iter().all(|attachment| {
                let mut ops = attachment.ops.iter().chain(&attachment.stencil_ops);
                attachment.resolve.is_none() && ops.all(|ops| ops.load == Load::Load)
            }),
            StepWork::Compute => true,
            StepWork::Encoder { transfers } => transfers.is_empty(),
        };
        let timing = self.next_timing();
        let jobs = step.groups.iter().map(|group| self.job(step, group)).collect::<Result<Vec<_>, _>>()?;
        let label = match &jobs[..] {
            [] => "clear or resolve".into(),
            [first, _, _, _, .., last] => format!("{} ... {}", first.label, last.label),
            few => few.iter().map(|job| &*job.label).collect::<Vec<_>>().join(", "),
        };
        Ok(ProgramStep { label, work, jobs, native: None, only_jobs, timing })
    }

    fn transfers(&mut self, planned: &[plan::Transfer]) -> Result<Vec<Vec<Copy>>, Error> {
        let mut transfers = Vec::with_capacity(planned.len());
        for transfer in planned {
            let mut copies = Vec::new();
            let added = match transfer {
                plan::Transfer::Clear(location, value) => self.fill((location, Window::All), *value, &mut copies),
                plan::Transfer::Copy { from, to } => self.copy((from, Window::All), (to, Window::All), &mut copies),
            };
            added.map_err(Error::Setup)?;
            transfers.push(copies);
        }
        Ok(transfers)
    }

    fn job(&mut self, step: &plan::Step, group: &Group) -> Result<Job, Failure> {
        let node = group.nodes[group.nodes.len() - 1];
        let member = &self.described.members[node];
        let label = group.nodes.iter().map(|&node| self.name(node)).collect::<Vec<_>>().join("+");
        let work = self.work(step, group, node, &label).map_err(|error| {
            let Described { frame, plan, members, .. } = self.described;
            super::declined::decline(
                &mut self.shaders.declined,
                (frame, plan),
                &group.nodes,
                |id| &members[id].node,
                &error,
            );
            error.in_pass(&label).blame(member.pass)
        })?;
        Ok(Job {
            nodes: group.nodes.clone(),
            node,
            key: NodeKey { pass: member.pass, index: member.index },
            skippable: member.node.flags.skippable,
            label,
            work,
            timing: self.next_timing(),
        })
    }

    fn work(&mut self, step: &plan::Step, group: &Group, node: NodeId, label: &str) -> Result<JobWork, Error> {
        let declared = &self.described.members[node].node;
        Ok(match (&declared.work, &step.kind) {
            (Work::Pixel { raster, scissor, vertices }, StepKind::Render(render)) => JobWork::Pixel {
                linked: self.pixel(render, group, raster, label)?,
                scissor: *scissor,
                vertices: *vertices,
                constants: raster.constants.map(|id| self.resources.uniform_range(id, label)).transpose()?,
            },
            (Work::Draw(rasters), StepKind::Render(render)) => {
                let linked = rasters.iter().map(|raster| self.draw(render, group, raster));
                JobWork::Draw(linked.collect::<Result<_, _>>()?)
            }
            (Work::Pixel { .. }, StepKind::Compute) => self.pixels_as_dispatch(group, node, label)?,
            (Work::Pixel { .. } | Work::Draw(_), _) => return Err(Error::internal("a draw is outside a render pass")),
            (Work::Dispatch { stage, slots, immediate, extent }, _) => {
                let workgroups = self.workgroups(node, *extent, stage.entry().workgroup_size)?;
                let slots = slots.iter().map(|slot| (slot, node));
                let linked = self.link(node, Stages::Compute(stage.clone()), slots, immediate.as_ref())?;
                JobWork::Dispatch { linked, workgroups }
            }
            (Work::Transfer(operations), _) => {
                JobWork::Copy(self.operations(node, operations).map_err(|problem| Error::misuse(label, problem))?)
            }
            (Work::Raw(_), _) => JobWork::Raw { default_state: declared.flags.default_state },
        })
    }

    /// An error continues a sentence about the node.
    fn operations(&mut self, node: NodeId, operations: &[Operation]) -> Result<Vec<Copy>, String> {
        let mut copies = Vec::new();
        for operation in operations {
            match *operation {
                Operation::Copy { from, to } => {
                    if let Some((source, target)) = self.location(node, from.used).zip(self.location(node, to.used)) {
                        self.copy((&source, from.window), (&target, to.window), &mut copies)?;
                    }
                }
                Operation::Clear(to, value) => {
                    if let Some(target) = self.location(node, to.used) {
                        self.fill((&target, to.window), value, &mut copies)?;
                    }
                }
            }
        }
        if super::copies::any_overlap(&copies) {
            return Err("two of its operations write the same place: put the second in a later `Transfer`".into());
        }
        Ok(copies)
    }

    fn workgroups(&mut self, node: NodeId, extent: Extent, workgroup: [u32; 3]) -> Result<Workgroups, Error> {
        let enough = |threads: [u32; 3]| std::array::from_fn(|axis| threads[axis].div_ceil(workgroup[axis].max(1)));
        Ok(match extent {
            Extent::Groups(groups) => Workgroups::Direct(groups),
            Extent::Threads(threads) => Workgroups::Direct(enough(threads)),
            Extent::Over(handle) => {
                // The node need not use this texture otherwise, so nothing has checked the handle yet.
                let (shape, _) = self.resources.shape(handle.id).ok_or_else(|| Error::stale(self.name(node)))?;
                let texture = shape.texture().ok_or_else(|| Error::internal("a texture's handle names a buffer"))?;
                let size = copy_extent(texture, &handle.part(&shape));
                Workgroups::Direct(enough([size.width, size.height, size.depth_or_array_layers]))
            }
            Extent::Indirect(offset) => Workgroups::Indirect(self.dispatch_arguments(node, offset)?, offset),
        })
    }

    fn dispatch_arguments(&mut self, node: NodeId, offset: u64) -> Result<AllocationId, Error> {
        let used = self.described.members[node].node.uses.iter().rposition(|used| used.role == Role::Indirect);
        let location = used.and_then(|used| self.location(node, used));
        let location = location.ok_or_else(|| Error::internal("an indirect dispatch has no arguments"))?;
        let bytes = self.shape(location.allocation).bytes();
        if !offset.is_multiple_of(4) || offset.saturating_add(12) > bytes {
            let problem = format!(
                "its indirect offset {offset} must be a multiple of 4 with 12 of the buffer's {bytes} bytes after it"
            );
            return Err(Error::misuse(self.name(node), problem));
        }
        Ok(location.allocation)
    }
}
