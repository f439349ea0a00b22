//! Turns a plan into a [`Program`].

use std::sync::Arc;

use frameloom_plan::{
    self as plan, AllocationId, Backing, ClearValue, Few, Group, Lifetime, Load, Location, NodeId, Place, Role, Shape,
    StepKind,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{
    Constant, Described, Groups, Job, JobWork, Linked, Pipeline, PipelineKey, Pipelines, Planned, Program, Reached,
    Set, SetEntry, Stages, Step, View, copy_extent,
};
use crate::{
    Error, Handle, Resources,
    device::{Gpu, LayoutKey, ViewShape},
    error::Failure,
    nodes::{Extent, Operation, Slot, Source, Work},
    resources::Kind,
    shaders::ShaderCache,
};

pub(super) struct Lowering<'a> {
    pub described: &'a Described,
    pub resources: &'a Resources,
    pub gpu: &'a Gpu,
    pub shaders: &'a mut ShaderCache,
    pipeline_cache: &'a Pipelines,
    constants: Vec<Constant>,
    views: IndexSet<View, FxBuildHasher>,
    sets: IndexSet<Set, FxBuildHasher>,
    pipelines: Vec<(Arc<Pipeline>, NodeId)>,
}

/// A binding of a pipeline, with the node that fills it.
pub(super) type Owned = (Slot, NodeId);

impl Program {
    pub fn new(
        described: Described,
        resources: &Resources,
        gpu: &Gpu,
        shaders: &mut ShaderCache,
        pipeline_cache: &Pipelines,
    ) -> Result<Self, Failure> {
        let (constants, views, sets, pipelines) = Default::default();
        let mut lowering = Lowering {
            described: &described,
            resources,
            gpu,
            shaders,
            pipeline_cache,
            constants,
            views,
            sets,
            pipelines,
        };
        let mut first_mark = 0;
        let mut steps = Vec::with_capacity(described.plan.steps.len());
        for step in &described.plan.steps {
            steps.push(lowering.step(step, first_mark)?);
            first_mark += 1 + step.groups.len();
        }
        let nodes = (0..described.members.len()).map(|node| lowering.planned(node)).collect();
        let Lowering { constants, views, sets, mut pipelines, .. } = lowering;
        let mut seen = rustc_hash::FxHashSet::default();
        pipelines.retain(|(pipeline, _)| seen.insert(Arc::as_ptr(pipeline)));

        let Described { frame, plan, ids, .. } = described;
        let is_surface = |backing| matches!(backing, Backing::Imported(id) if matches!(frame.resources[id].lifetime, Lifetime::Imported { surface: true, .. }));
        let surfaces = plan.allocations.iter().filter(|allocation| is_surface(allocation.backing));
        let first_surface_step = surfaces.map(|allocation| allocation.steps.start).min();
        Ok(Self {
            frame,
            plan,
            ids,
            nodes,
            steps,
            constants,
            views: views.into_iter().collect(),
            sets: sets.into_iter().collect(),
            pipelines,
            first_surface_step,
            render_size: resources.render_size(),
        })
    }
}

impl Lowering<'_> {
    pub fn shape(&self, allocation: AllocationId) -> Shape {
        let planned = &self.described.plan.allocations;
        match planned.get(allocation) {
            Some(planned) => planned.shape.clone(),
            None => match &self.constants[allocation - planned.len()] {
                Constant::Fallback(shape, _) => shape.clone(),
                &Constant::Texels { bytes, .. } => Shape::Buffer { bytes },
            },
        }
    }

    pub fn constant(&mut self, constant: Constant) -> AllocationId {
        let position = self.constants.iter().position(|other| *other == constant).unwrap_or_else(|| {
            self.constants.push(constant);
            self.constants.len() - 1
        });
        self.described.plan.allocations.len() + position
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.described.members[node].node.name
    }

    /// The memory behind a use. A fused one has none.
    fn location(&mut self, node: NodeId, used: usize) -> Option<Location> {
        let Described { frame, plan, members, .. } = self.described;
        match plan.places[node].get(used)? {
            Place::Memory(location) | Place::Input { location, .. } => Some(location.clone()),
            Place::Fused { .. } => None,
            Place::Fallback => {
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
                Some(Location {
                    allocation: self.constant(Constant::Fallback(shape, value)),
                    part: access.part.clone(),
                })
            }
        }
    }

    fn view(
        &mut self,
        location: &Location,
        format: Option<wgpu::TextureFormat>,
        dimension: Option<wgpu::TextureViewDimension>,
    ) -> Option<usize> {
        let Shape::Texture(texture) = self.shape(location.allocation) else { return None };
        let dimension = dimension.unwrap_or(match texture.dimension {
            wgpu::TextureDimension::D3 => wgpu::TextureViewDimension::D3,
            wgpu::TextureDimension::D1 => wgpu::TextureViewDimension::D1,
            wgpu::TextureDimension::D2 if location.part.layers.len() > 1 => wgpu::TextureViewDimension::D2Array,
            wgpu::TextureDimension::D2 => wgpu::TextureViewDimension::D2,
        });
        let shape = ViewShape { part: location.part.clone(), format: format.unwrap_or(texture.format), dimension };
        Some(self.views.insert_full(View { allocation: location.allocation, shape }).0)
    }

    fn view_of_use(&mut self, node: NodeId, used: usize, location: &Location) -> Option<usize> {
        let handle = *self.described.members[node].node.uses[used].handle.texture()?;
        self.view(location, handle.format, handle.dimension)
    }

    fn planned(&mut self, node: NodeId) -> Planned {
        let member = self.described.members[node].clone();
        let mut reach = Few::new();
        if matches!(member.node.work, Work::Draw(_) | Work::Raw(_)) {
            for (position, used) in member.node.uses.iter().enumerate() {
                let bindable =
                    matches!(used.role, Role::Sampled { .. } | Role::StorageRead | Role::StorageWrite { .. });
                let attachable = used.role.is_attachment() && member.node.begins_own_passes();
                reach.push(self.location(node, position).map(|mut location| {
                    if attachable {
                        location.part.aspect = plan::Aspect::All;
                    }
                    let raw = matches!(member.node.work, Work::Raw(_));
                    Reached {
                        view: (raw && bindable || attachable)
                            .then(|| self.view_of_use(node, position, &location))
                            .flatten(),
                        location,
                    }
                }));
            }
        }
        Planned { id: node, node: member.node, pass: member.pass, index: member.index, tool: member.tool, reach }
    }

    fn step(&mut self, step: &plan::Step, first_mark: usize) -> Result<Step, Failure> {
        let (mut attachments, mut transfers, mut only_jobs) = (Few::new(), Vec::new(), true);
        match &step.kind {
            StepKind::Render(render) => {
                for attachment in &render.attachments {
                    let format = Some(attachment.format);
                    let resolve = attachment.resolve.as_ref().and_then(|target| self.view(target, format, None));
                    attachments.extend(self.view(&attachment.location, format, None).map(|view| (view, resolve)));
                    let mut ops = attachment.ops.iter().chain(&attachment.stencil_ops);
                    only_jobs &= resolve.is_none() && ops.all(|ops| ops.load == Load::Load);
                }
            }
            StepKind::Copy(planned) => {
                only_jobs = planned.is_empty();
                for transfer in planned {
                    let mut copies = Vec::new();
                    let added = match transfer {
                        plan::Transfer::Clear(location, value) => self.fill(location, *value, &mut copies),
                        plan::Transfer::Copy { from, to } => self.copy(from, to, &mut copies),
                    };
                    added.map_err(Error::Setup)?;
                    transfers.push(copies);
                }
            }
            StepKind::Compute | StepKind::Raw => {}
        }
        let mut jobs = Vec::with_capacity(step.groups.len());
        for group in &step.groups {
            let node = group.nodes[group.nodes.len() - 1];
            let label = group.nodes.iter().map(|&node| self.name(node)).collect::<Vec<_>>().join("+");
            let work = self.work(step, group, node, &label);
            let work = work.map_err(|error| error.in_pass(&label).blame(self.described.members[node].pass))?;
            jobs.push(Job { node, skippable: self.described.members[node].node.flags.skippable, label, work });
        }
        let label = match &jobs[..] {
            [] => "clear or resolve".into(),
            [first, _, _, _, .., last] => format!("{} ... {}", first.label, last.label),
            few => few.iter().map(|job| &*job.label).collect::<Vec<_>>().join(", "),
        };
        Ok(Step { label, attachments, transfers, jobs, only_jobs, first_mark })
    }

    fn work(&mut self, step: &plan::Step, group: &Group, node: NodeId, label: &str) -> Result<JobWork, Error> {
        let declared = &self.described.members[node].node;
        Ok(match (&declared.work, &step.kind) {
            (Work::Pixel { raster, scissor }, StepKind::Render(render)) => {
                JobWork::Pixel { linked: self.pixel(render, group, raster, label)?, scissor: *scissor }
            }
            (Work::Draw(rasters), StepKind::Render(render)) => {
                let linked = rasters.iter().map(|raster| self.draw(render, group, raster));
                JobWork::Draw(linked.collect::<Result<_, _>>()?)
            }
            (Work::Dispatch { stage, slots, extent }, _) => {
                let groups = self.groups(node, *extent, stage.entry().workgroup_size)?;
                let slots = slots.iter().map(|slot| (slot.clone(), node)).collect();
                JobWork::Dispatch { linked: self.link(node, Stages::Compute(stage.clone()), slots)?, groups }
            }
            (Work::Transfer(operations), _) => {
                let mut copies = Vec::new();
                for operation in operations {
                    let added = match *operation {
                        Operation::Copy { from, to } => self
                            .location(node, from)
                            .zip(self.location(node, to))
                            .map(|(from, to)| self.copy(&from, &to, &mut copies)),
                        Operation::Clear(to, value) => {
                            self.location(node, to).map(|to| self.fill(&to, value, &mut copies))
                        }
                    };
                    added.transpose().map_err(|problem| Error::misuse(label, problem))?;
                }
                JobWork::Copy(copies)
            }
            _ => JobWork::Raw,
        })
    }

    fn groups(&mut self, node: NodeId, extent: Extent, workgroup: [u32; 3]) -> Result<Groups, Error> {
        let declared = &self.described.members[node].node;
        let enough = |threads: [u32; 3]| std::array::from_fn(|axis| threads[axis].div_ceil(workgroup[axis].max(1)));
        let groups = match extent {
            Extent::Groups(groups) => groups,
            Extent::Threads(threads) => enough(threads),
            Extent::Over(handle) => {
                let (shape, _) = self.resources.shape(handle.id).ok_or_else(|| Error::stale(&declared.name))?;
                let size =
                    copy_extent(shape.texture().ok_or_else(|| Error::stale(&declared.name))?, &handle.part(&shape));
                enough([size.width, size.height, size.depth_or_array_layers])
            }
            Extent::Indirect(offset) => {
                let used = declared.uses.iter().rposition(|used| used.role == Role::Indirect);
                let location =
                    used.and_then(|used| self.location(node, used)).ok_or_else(|| Error::stale(&declared.name))?;
                let bytes = self.shape(location.allocation).bytes();
                if !offset.is_multiple_of(4) || offset.saturating_add(12) > bytes {
                    let problem = format!(
                        "its indirect offset {offset} must be a multiple of 4 with 12 of the buffer's {bytes} bytes after it"
                    );
                    return Err(Error::misuse(&declared.name, problem));
                }
                return Ok(Groups::Indirect(location.allocation, offset));
            }
        };
        Ok(Groups::Direct(groups))
    }

    /// Makes the sets and the pipeline for bindings that come sorted by group.
    pub fn link(&mut self, node: NodeId, stages: Stages, slots: Vec<Owned>) -> Result<Linked, Error> {
        let (mut layouts, mut sets, mut materials) = (Vec::new(), Few::new(), 0);
        for slots in slots.chunk_by(|a, b| a.0.group == b.0.group) {
            let (group, most) = (slots[0].0.group, self.gpu.limits.max_bind_groups.min(32));
            if group >= most {
                return Err(Error::misuse(
                    self.name(node),
                    format!("it uses @group({group}) and the device has {most}: use a lower one"),
                ));
            }
            let is_material = matches!(slots[0].0.source, Source::Material);
            let names = slots.iter().filter(|_| is_material).map(|(slot, _)| slot.name.clone()).collect();
            let layout =
                self.gpu.layout(LayoutKey { entries: slots.iter().map(|(slot, _)| slot.layout).collect(), names })?;
            if is_material {
                materials |= 1 << group;
            } else {
                let entries = slots.iter().map(|(slot, owner)| self.entry(slot, *owner)).collect::<Result<_, _>>()?;
                sets.push((group, self.sets.insert_full(Set { layout: layout.clone(), entries }).0));
            }
            layouts.resize(group as usize, None);
            layouts.push(Some(layout));
        }
        let pipeline = self.pipeline_cache.get(PipelineKey { stages, layouts });
        self.pipelines.push((pipeline.clone(), node));
        Ok(Linked { pipeline, sets, materials, index: self.pipelines.len() - 1 })
    }

    fn entry(&mut self, slot: &Slot, node: NodeId) -> Result<SetEntry, Error> {
        let declared = &self.described.members[node].node;
        let stale = || Error::stale(&declared.name);
        Ok(match &slot.source {
            &Source::Use(used) => {
                let location = self.location(node, used).ok_or_else(stale)?;
                if let Handle::Texture(texture) = declared.uses[used].handle
                    && texture.dimension == Some(wgpu::TextureViewDimension::D2)
                    && location.part.layers.len() > 1
                {
                    let (name, resource) = (&slot.name, self.resources.name(texture).unwrap_or_default());
                    let problem = format!(
                        "binding {name:?} takes one layer and {resource:?} has several: pick one with `.layer(n)`"
                    );
                    return Err(Error::misuse(&declared.name, problem));
                }
                match (self.view_of_use(node, used, &location), &self.described.plan.places[node][used]) {
                    (Some(view), Place::Input { .. }) => SetEntry::Input(view),
                    (Some(view), _) => SetEntry::View(view),
                    (None, _) => SetEntry::Buffer(location.allocation),
                }
            }
            &Source::Uniform(id) => match &self.resources.entry(id, &declared.name)?.kind {
                Kind::Uniform(range) => SetEntry::Uniform(range.clone()),
                _ => return Err(stale()),
            },
            Source::Sampler(sampler) => SetEntry::Sampler(*sampler),
            Source::View(view) => SetEntry::AssetView(view.clone()),
            Source::Buffer(buffer) => SetEntry::AssetBuffer(buffer.clone()),
            Source::Material => return Err(stale()),
        })
    }
}
