//! The real textures, buffers, views and bind groups behind a program.

use std::sync::Arc;

use frameloom_plan::{AllocationId, Few, Usage};

use super::{Executor, ExecutorProgram, Pool, WgpuExecutor, dynamic::DynamicCaches, pool};
use crate::{
    Error, Resources, Settings,
    device::{Gpu, Object, RecentGroups, catch},
    error::Failure,
    program::{Allocation, IdVec, Origin, Program, SetId, ViewId},
    slots::Id,
};

pub(crate) struct Bound {
    /// By allocation. `None` only for a swapchain's image that is not acquired.
    objects: Vec<Option<Object>>,
    views: IdVec<ViewId, Option<Arc<wgpu::TextureView>>>,
    groups: IdVec<SetId, Option<Arc<wgpu::BindGroup>>>,
    uniforms: Option<wgpu::Buffer>,
    replaceable: Vec<Replaceable>,
    /// The views and sets that are `None` and should not be.
    missing_views: Vec<ViewId>,
    missing_sets: Vec<SetId>,
    /// By node.
    pub recent: Vec<RecentGroups>,
    pub(super) dynamic: DynamicCaches,
    evict_after: u64,
    /// Keeps the pool's objects alive.
    _pooled: Vec<Arc<Object>>,
    executor: Box<dyn ExecutorProgram>,
}

/// An allocation whose object can differ from frame to frame, with all that has to be remade then.
struct Replaceable {
    allocation: AllocationId,
    resource: Id,
    surface: bool,
    /// Whether shaders bind it.
    bound: bool,
    views: Few<ViewId>,
    sets: Few<SetId>,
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
        let (mut objects, mut pooled) = (Vec::new(), Vec::new());
        let mut taken = pool::Taken::default();
        for (id, allocation) in program.allocations.iter().enumerate() {
            let object = match (&allocation.origin, executor.own_object(id)) {
                (_, Some(own)) => Some(own),
                (Origin::Constant(constant), _) => Some(pool::constant(gpu, &allocation.shape, constant)?),
                (origin, _) if origin.resource().is_some() => None,
                _ => {
                    let object = pool.take(gpu, &allocation.shape, pooled_usage(allocation, settings), &mut taken)?;
                    pooled.push(object.clone());
                    Some((*object).clone())
                }
            };
            objects.push(object);
        }
        Ok(Self {
            objects,
            views: IdVec::with_defaults(program.views.len()),
            groups: IdVec::with_defaults(program.sets.len()),
            uniforms: None,
            replaceable: find_replaceable(program),
            missing_views: program.views.ids().collect(),
            missing_sets: program.sets.ids().collect(),
            recent: program.nodes.iter().map(|_| RecentGroups::default()).collect(),
            dynamic: DynamicCaches::new(program.nodes.len()),
            evict_after: settings.evict_after,
            _pooled: pooled,
            executor,
        })
    }

    /// Takes up this frame's imports, targets and kept contents, and remakes only the views and sets that hold one that
    /// changed. After an error it must be dropped.
    pub fn refresh(&mut self, gpu: &Gpu, resources: &mut Resources, program: &Program) -> Result<(), Failure> {
        self.refresh_uniforms(gpu, resources)?;
        self.refresh_objects(gpu, resources, program)?;
        self.dynamic.refresh(self.evict_after);
        let now = resources.frames;
        while let Some(id) = self.missing_views.pop() {
            let view = &program.views[id];
            if let (None, Some(Object::Texture(texture))) = (&self.views[id], &self.objects[view.allocation]) {
                // A swapchain's images are new each frame, and a cache would hold them against a reconfiguration.
                let allocation = &program.allocations[view.allocation];
                let made = match allocation.is_surface() {
                    true => gpu.create_view(texture, &view.shape).map(Arc::new),
                    false => gpu.view(texture, &view.shape, now),
                };
                let name = allocation.origin.resource().and_then(|id| resources.name(crate::TextureHandle::new(id)));
                self.views[id] = Some(made.map_err(|error| explain_view(error, name, texture, view.shape.format))?);
            }
        }
        let mut missing = std::mem::take(&mut self.missing_sets);
        for id in missing.drain(..) {
            if self.groups[id].is_none() {
                self.groups[id] =
                    self.set_group(gpu, program, id, now).map_err(|error| program.blame_set(id, error))?;
            }
        }
        self.missing_sets = missing;
        // The executor reads the rest of `self`. Its stand-in takes no allocation.
        let mut executor = std::mem::replace(&mut self.executor, Box::new(WgpuExecutor));
        executor.refresh(gpu, program, self)?;
        self.executor = executor;
        Ok(())
    }

    fn refresh_uniforms(&mut self, gpu: &Gpu, resources: &mut Resources) -> Result<(), Failure> {
        if resources.uniforms.needs_buffer() {
            catch(&gpu.device, || resources.uniforms.reserve(&gpu.device))
                .inspect_err(|_| resources.uniforms.drop_buffer())?;
        }
        if self.uniforms.as_ref() != resources.uniforms.buffer() {
            self.uniforms = resources.uniforms.buffer().cloned();
            self.groups = IdVec::with_defaults(self.groups.len());
            self.missing_sets.extend(self.groups.ids());
        }
        Ok(())
    }

    fn refresh_objects(&mut self, gpu: &Gpu, resources: &mut Resources, program: &Program) -> Result<(), Failure> {
        for position in 0..self.replaceable.len() {
            let Replaceable { allocation, resource, .. } = self.replaceable[position];
            let Allocation { origin, shape, usage, .. } = &program.allocations[allocation];
            let next = matches!(origin, Origin::Next(_));
            let kept = next || matches!(origin, Origin::Kept(_));
            let current = resources.object_in_use(resource, next);
            if current != self.objects[allocation].as_ref() || (kept && current.is_none()) {
                let object = match kept {
                    true => Some(resources.allocate_kept(gpu, resource, next, shape, *usage)?),
                    false => current.cloned(),
                };
                self.replace(position, object);
            }
        }
        Ok(())
    }

    fn replace(&mut self, position: usize, object: Option<Object>) {
        let Replaceable { allocation, views, sets, .. } = &self.replaceable[position];
        views.iter().for_each(|&view| self.views[view] = None);
        sets.iter().for_each(|&set| self.groups[set] = None);
        if object.is_some() {
            self.missing_views.extend(views);
            self.missing_sets.extend(sets);
        }
        self.objects[*allocation] = object;
    }

    /// Lets go of swapchain images.
    pub fn release_surfaces(&mut self) {
        for position in 0..self.replaceable.len() {
            if self.replaceable[position].surface {
                if self.replaceable[position].bound {
                    self.dynamic.forget_groups();
                }
                self.replace(position, None);
            }
        }
    }

    /// Whether it holds so little that `current` does not, that every remembered plan could do so.
    pub fn is_cheap_beside(&self, current: Option<&Self>, program: &Program, resources: &Resources) -> bool {
        let is_shared = |id: AllocationId, Allocation { origin, shape, .. }: &Allocation| match origin.resource() {
            Some(resource) => resources.shape(resource).is_some_and(|(now, _)| now.bytes() == shape.bytes()),
            None if matches!(origin, Origin::Placed { .. }) => true,
            None => current.is_some_and(|current| current.objects.contains(&self.objects[id])),
        };
        let (mut all, mut own) = (0, 0);
        for (id, allocation) in program.allocations.iter().enumerate() {
            all += allocation.shape.bytes();
            own += if is_shared(id, allocation) { 0 } else { allocation.shape.bytes() };
        }
        own <= all / 256
    }

    pub fn has_surface(&self, output: Id) -> bool {
        self.replaceable.iter().any(|replaceable| replaceable.surface && replaceable.resource == output)
    }

    pub fn executor(&self) -> &dyn ExecutorProgram {
        &*self.executor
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

    /// `None` for the view of a swapchain's image that is not acquired.
    #[inline]
    pub fn try_view(&self, view: ViewId) -> Option<&wgpu::TextureView> {
        self.views[view].as_deref()
    }

    #[inline]
    pub fn view(&self, view: ViewId) -> &wgpu::TextureView {
        self.try_view(view).expect("a step is recorded only once its views are there")
    }

    #[inline]
    pub fn group(&self, set: SetId) -> &wgpu::BindGroup {
        self.groups[set].as_ref().expect("a step is recorded only once its bind groups are there")
    }
}

/// Only wgpu knows whether a target or an import allows a view in another format.
fn explain_view(error: Error, name: Option<&str>, texture: &wgpu::Texture, format: wgpu::TextureFormat) -> Error {
    match (error, name) {
        (Error::Gpu { cause, .. }, Some(name)) if format != texture.format() && !format.is_depth_stencil_format() => {
            Error::Setup(format!(
                "{name:?} is viewed as {format:?}: add that to the `view_formats` of its texture, or of its surface \
                 through `Surface::config_mut` ({cause})"
            ))
        }
        (error, _) => error,
    }
}

/// Poison fills with a copy what it cannot clear as an attachment.
fn pooled_usage(Allocation { shape, usage, origin, .. }: &Allocation, settings: &Settings) -> Usage {
    // wgpu would zero it after a native write, unless it can be cleared before.
    if usage.buffer.contains(wgpu::BufferUsages::QUERY_RESOLVE) {
        return Usage { buffer: usage.buffer | wgpu::BufferUsages::COPY_DST, ..*usage };
    }
    let attachable = usage.texture.contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
        && shape.texture().is_some_and(|texture| texture.dimension == wgpu::TextureDimension::D2);
    if !settings.poison || *origin != Origin::Transient || attachable {
        return *usage;
    }
    *usage | Usage { texture: wgpu::TextureUsages::COPY_DST, buffer: wgpu::BufferUsages::COPY_DST }.for_shape(shape)
}

fn find_replaceable(program: &Program) -> Vec<Replaceable> {
    let mut by_allocation: Vec<_> = (program.allocations.iter().enumerate())
        .map(|(id, allocation)| {
            let (resource, surface) = (allocation.origin.resource()?, allocation.is_surface());
            let bindings = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::STORAGE_BINDING;
            let bound = allocation.usage.texture.intersects(bindings);
            Some(Replaceable { allocation: id, resource, surface, bound, views: Few::new(), sets: Few::new() })
        })
        .collect();
    for (id, view) in program.views.iter() {
        if let Some(replaceable) = &mut by_allocation[view.allocation] {
            replaceable.views.push(id);
        }
    }
    for id in program.sets.ids() {
        for allocation in program.allocations_in(id) {
            if let Some(replaceable) = &mut by_allocation[allocation] {
                replaceable.sets.push(id);
            }
        }
    }
    by_allocation.into_iter().flatten().collect()
}
