//! The real textures, buffers, views and bind groups behind a program.

use std::sync::Arc;

use frameloom_plan::{AllocationId, Backing, Few, Lifetime, Usage};
use smallvec::SmallVec;
use wgpu::BindingResource;

use super::{Executor, ExecutorProgram, Pool, WgpuExecutor, memory};
use crate::{
    Error, Resources, Settings,
    device::{Gpu, LayoutKey, Object, RecentGroups, catch},
    error::Failure,
    program::{Program, SetEntry},
    resources::uniform_binding,
    slots::Id,
};

pub(crate) struct Bound {
    /// By allocation, the program's constants included. `None` only for a swapchain's image that is not acquired.
    objects: Vec<Option<Object>>,
    views: Vec<Option<Arc<wgpu::TextureView>>>,
    groups: Vec<Option<Arc<wgpu::BindGroup>>>,
    uniforms: Option<wgpu::Buffer>,
    /// The allocations whose object can differ from frame to frame.
    volatile: Vec<Volatile>,
    /// The views and sets that are `None` and should not be.
    missing_views: Vec<usize>,
    missing_sets: Vec<usize>,
    /// By node.
    pub recent: Vec<RecentGroups>,
    /// Keeps the pool's objects alive.
    _pooled: Vec<Arc<Object>>,
    executor: Box<dyn ExecutorProgram>,
}

struct Volatile {
    allocation: AllocationId,
    id: Id,
    surface: bool,
    views: Few<usize>,
    sets: Few<usize>,
}

impl Bound {
    pub fn new(
        gpu: &Gpu,
        pool: &mut Pool,
        program: &Program,
        settings: &Settings,
        executor: &dyn Executor,
    ) -> Result<Self, Failure> {
        let executor = executor.bind(gpu, program, settings)?;
        let (mut objects, mut pooled, mut volatile) = (Vec::new(), Vec::new(), Vec::new());
        let mut positions = vec![None; program.plan.allocations.len() + program.constants.len()];
        let mut taken = memory::Taken::default();
        for (allocation, planned) in program.plan.allocations.iter().enumerate() {
            if let Some(object) = executor.own_object(allocation) {
                objects.push(Some(object));
                continue;
            }
            objects.push(match planned.backing {
                Backing::Kept(resource) | Backing::Next(resource) | Backing::Imported(resource) => {
                    let surface =
                        matches!(program.frame.resources[resource].lifetime, Lifetime::Imported { surface: true, .. });
                    positions[allocation] = Some(volatile.len());
                    volatile.push(Volatile {
                        allocation,
                        id: program.ids[resource],
                        surface,
                        views: Few::new(),
                        sets: Few::new(),
                    });
                    None
                }
                Backing::Transient | Backing::Memoryless | Backing::Placed { .. } => {
                    let mut usage = planned.usage;
                    let attachable = usage.texture.contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
                        && planned.shape.texture().is_some_and(|it| it.dimension == wgpu::TextureDimension::D2);
                    if settings.poison && planned.backing == Backing::Transient && !attachable {
                        usage |= Usage { texture: wgpu::TextureUsages::COPY_DST, buffer: wgpu::BufferUsages::COPY_DST }
                            .for_shape(&planned.shape);
                    }
                    let object = pool.take(gpu, &planned.shape, usage, &mut taken)?;
                    pooled.push(object.clone());
                    Some((*object).clone())
                }
            });
        }
        for constant in &program.constants {
            objects.push(Some(memory::constant(gpu, constant)?));
        }
        for (index, view) in program.views.iter().enumerate() {
            positions[view.allocation].inspect(|&position| volatile[position].views.push(index));
        }
        for (index, set) in program.sets.iter().enumerate() {
            for allocation in set.entries.iter().filter_map(|entry| allocation_of(program, entry)) {
                positions[allocation].inspect(|&position| volatile[position].sets.push(index));
            }
        }
        Ok(Self {
            objects,
            views: vec![None; program.views.len()],
            groups: vec![None; program.sets.len()],
            uniforms: None,
            volatile,
            missing_views: (0..program.views.len()).collect(),
            missing_sets: (0..program.sets.len()).collect(),
            recent: program.nodes.iter().map(|_| RecentGroups::default()).collect(),
            _pooled: pooled,
            executor,
        })
    }

    /// Takes up this frame's imports, targets and kept contents, and remakes only the views and sets that hold one that
    /// changed. After an error it must be dropped.
    pub fn refresh(&mut self, gpu: &Gpu, resources: &mut Resources, program: &Program) -> Result<(), Failure> {
        if resources.uniforms.needs_buffer() {
            catch(&gpu.device, || resources.uniforms.reserve(&gpu.device))
                .inspect_err(|_| resources.uniforms.drop_buffer())?;
        }
        if self.uniforms.as_ref() != resources.uniforms.buffer() {
            self.uniforms = resources.uniforms.buffer().cloned();
            self.groups.fill(None);
            self.missing_sets.extend(0..self.groups.len());
        }
        let now = resources.frames;
        for position in 0..self.volatile.len() {
            let Volatile { allocation, id, .. } = self.volatile[position];
            let planned = &program.plan.allocations[allocation];
            let next = matches!(planned.backing, Backing::Next(_));
            let current = resources.object_in_use(id, next);
            let imported = matches!(planned.backing, Backing::Imported(_));
            if current != self.objects[allocation].as_ref() || (current.is_none() && !imported) {
                let object = if imported {
                    current.cloned()
                } else {
                    Some(resources.allocate_kept(gpu, id, next, &planned.shape, planned.usage)?)
                };
                self.replace(position, object);
            }
        }
        let mut missing = std::mem::take(&mut self.missing_views);
        for index in missing.drain(..) {
            let view = &program.views[index];
            if let (None, Some(Object::Texture(texture))) = (&self.views[index], &self.objects[view.allocation]) {
                // A swapchain's images are new each frame, and a cache would hold them against a reconfiguration.
                self.views[index] = Some(match self.is_surface(view.allocation) {
                    true => Arc::new(gpu.create_view(texture, &view.shape)?),
                    false => gpu.view(texture, &view.shape, now)?,
                });
            }
        }
        self.missing_views = missing;
        let mut missing = std::mem::take(&mut self.missing_sets);
        for index in missing.drain(..) {
            if self.groups[index].is_none() {
                self.groups[index] =
                    self.bind(gpu, program, index, now).map_err(|error| blame_set(program, index, error))?;
            }
        }
        self.missing_sets = missing;
        let mut executor = std::mem::replace(&mut self.executor, Box::new(WgpuExecutor));
        executor.refresh(gpu, program, self, now)?;
        self.executor = executor;
        Ok(())
    }

    pub fn executor(&self) -> &dyn ExecutorProgram {
        &*self.executor
    }

    /// Lets go of swapchain images.
    pub fn release_surfaces(&mut self) {
        for position in 0..self.volatile.len() {
            if self.volatile[position].surface {
                self.replace(position, None);
            }
        }
    }

    pub fn has_surface(&self, output: Id) -> bool {
        self.volatile.iter().any(|volatile| volatile.surface && volatile.id == output)
    }

    fn is_surface(&self, allocation: AllocationId) -> bool {
        let position = self.volatile.binary_search_by_key(&allocation, |volatile| volatile.allocation);
        position.is_ok_and(|position| self.volatile[position].surface)
    }

    fn replace(&mut self, position: usize, object: Option<Object>) {
        let Volatile { allocation, views, sets, .. } = &self.volatile[position];
        views.iter().for_each(|&view| self.views[view] = None);
        sets.iter().for_each(|&set| self.groups[set] = None);
        if object.is_some() {
            self.missing_views.extend(views);
            self.missing_sets.extend(sets);
        }
        self.objects[*allocation] = object;
    }

    /// `None` while the set waits for a swapchain's image. wgpu has no subpass inputs, so it validates a set that has some
    /// without them.
    fn bind(
        &self,
        gpu: &Gpu,
        program: &Program,
        index: usize,
        now: u64,
    ) -> Result<Option<Arc<wgpu::BindGroup>>, Error> {
        let set = &program.sets[index];
        let is_input = |entry: &SetEntry| matches!(entry, SetEntry::Input(_));
        let mut layout = set.layout.clone();
        if set.entries.iter().any(is_input) {
            let rest = set.entries.iter().zip(&layout.key.entries).filter(|(entry, _)| !is_input(entry));
            layout = gpu.layout(LayoutKey { entries: rest.map(|(_, entry)| *entry).collect(), names: Vec::new() })?;
        }
        let samplers = set.entries.iter().map(|entry| match entry {
            SetEntry::Sampler(sampler) => gpu.sampler(sampler).map(Some),
            _ => Ok(None),
        });
        let samplers = samplers.collect::<Result<SmallVec<[_; 16]>, _>>()?;
        let entries = set
            .entries
            .iter()
            .zip(&set.layout.key.entries)
            .zip(&samplers)
            .filter(|((entry, _), _)| !is_input(entry))
            .map(|((entry, layout), sampler)| {
                let resource = match entry {
                    SetEntry::View(view) | SetEntry::Input(view) => {
                        BindingResource::TextureView(self.views[*view].as_ref()?)
                    }
                    SetEntry::Buffer(allocation) => self.buffer(*allocation).as_entire_binding(),
                    SetEntry::Uniform(range) => {
                        BindingResource::Buffer(uniform_binding(self.uniforms.as_ref()?, range))
                    }
                    SetEntry::Sampler(_) => BindingResource::Sampler(sampler.as_ref()?),
                    SetEntry::AssetView(view) => BindingResource::TextureView(view),
                    SetEntry::AssetBuffer(buffer) => buffer.as_entire_binding(),
                };
                Some(wgpu::BindGroupEntry { binding: layout.binding, resource })
            });
        let Some(entries) = entries.collect::<Option<SmallVec<[_; 16]>>>() else { return Ok(None) };
        match set
            .entries
            .iter()
            .filter_map(|entry| allocation_of(program, entry))
            .any(|allocation| self.is_surface(allocation))
        {
            true => gpu.create_bind_group(&layout.gpu, &entries).map(Arc::new).map(Some),
            false => gpu.bind_group(&layout.gpu, &entries, now).map(Some),
        }
    }

    pub fn uniforms(&self) -> Option<&wgpu::Buffer> {
        self.uniforms.as_ref()
    }

    pub fn object(&self, allocation: AllocationId) -> &Object {
        self.objects[allocation].as_ref().expect("a step is recorded only once its objects are there")
    }

    pub fn texture(&self, allocation: AllocationId) -> &wgpu::Texture {
        self.object(allocation).texture().expect("the plan says that this is a texture")
    }

    #[inline]
    pub fn buffer(&self, allocation: AllocationId) -> &wgpu::Buffer {
        self.object(allocation).buffer().expect("the plan says that this is a buffer")
    }

    #[inline]
    pub fn view(&self, view: usize) -> &wgpu::TextureView {
        self.views[view].as_ref().expect("a step is recorded only once its views are there")
    }

    #[inline]
    pub fn group(&self, set: usize) -> &wgpu::BindGroup {
        self.groups[set].as_ref().expect("a step is recorded only once its bind groups are there")
    }
}

pub(super) fn allocation_of(program: &Program, entry: &SetEntry) -> Option<AllocationId> {
    match *entry {
        SetEntry::View(view) | SetEntry::Input(view) => Some(program.views[view].allocation),
        SetEntry::Buffer(allocation) => Some(allocation),
        _ => None,
    }
}

pub(super) fn blame_set(program: &Program, set: usize, error: Error) -> Failure {
    let mut jobs = program.steps.iter().flat_map(|step| &step.jobs);
    let user = jobs.find(|job| job.work.linked().iter().flat_map(|linked| &linked.sets).any(|&(_, used)| used == set));
    match user {
        Some(job) => program.blame(job, error),
        None => error.into(),
    }
}
