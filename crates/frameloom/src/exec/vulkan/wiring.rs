//! A translation joined with real objects: all that recording needs, as plain handles.

use std::sync::{Arc, Mutex};

use ash::vk;
use frameloom_plan::{AllocationId, Aspect, Backing, Few, StepKind, sync::Layout};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Native, Vulkan, barrier,
    descriptors::{Descriptor, Set},
    device::{Owned, conv},
    replay::Slot,
    translation::Translation,
};
use crate::{
    Error,
    device::{Gpu, Object, catch},
    error::Failure,
    exec::{
        Bound,
        bound::{allocation_of, blame_set},
    },
    program::{JobWork, Program, SetEntry},
    resources::uniform_binding,
};

/// It never changes, so a frame in flight keeps everything alive by holding it.
pub(super) struct Wiring {
    pub translation: Arc<Translation>,
    /// Beside the translation's transitions.
    pub transitions: Vec<vk::ImageMemoryBarrier<'static>>,
    /// By step.
    pub replays: Vec<Mutex<Slot>>,
    pub framebuffers: Vec<Option<Arc<Owned<vk::Framebuffer>>>>,
    /// By set.
    pub sets: Vec<vk::DescriptorSet>,
    held_sets: Vec<Option<Arc<Set>>>,
    views: Vec<Option<Arc<View>>>,
    /// By allocation. Each has one of the two.
    pub handles: Vec<(vk::Image, vk::Buffer)>,
    objects: Vec<Option<Object>>,
    pub uniforms: Option<Object>,
    /// The textures that both wgpu and native steps use.
    shared: Vec<wgpu::Texture>,
    /// By run: the imports that it does more with than read as it would a static asset.
    pub busy: Vec<FxHashSet<Object>>,
    _assets: Vec<wgpu::TextureView>,
}

enum View {
    Lent(vk::ImageView, wgpu::TextureView),
    /// wgpu's views cannot be input attachments.
    Own(Owned<vk::ImageView>),
}

impl Wiring {
    pub fn suits(&self, bound: &Bound) -> bool {
        self.uniforms.as_ref().and_then(Object::buffer) == bound.uniforms()
            && self.translation.volatile.iter().all(|&id| self.object(id) == bound.object(id))
    }

    pub fn object(&self, allocation: AllocationId) -> &Object {
        self.objects[allocation].as_ref().expect("the schedule names only what native steps use")
    }

    /// wgpu sees no native write, and would zero a texture that it last saw discarded.
    pub fn mark_written(&self) {
        // SAFETY: each has been zeroed, or else the plan reads nothing of it that it has not written.
        self.shared.iter().for_each(|texture| unsafe { super::compat::mark_initialized(texture) });
    }

    /// Takes from `last` whatever rests on the same objects.
    pub fn new(
        vulkan: &Vulkan,
        gpu: &Gpu,
        program: &Program,
        bound: &Bound,
        native: &Native,
        last: Option<&Self>,
    ) -> Result<Self, Failure> {
        let (translation, device) = (&native.translation, &vulkan.device);
        let count = program.plan.allocations.len() + program.constants.len();
        let (mut objects, mut handles) = (vec![None; count], vec![Default::default(); count]);
        for &id in &translation.allocations {
            handles[id] = match bound.object(id) {
                Object::Texture(texture) => (device.image(texture)?, vk::Buffer::null()),
                Object::Buffer(buffer) => (vk::Image::null(), device.buffer(buffer)?),
            };
            objects[id] = Some(bound.object(id).clone());
        }
        let borrowed = || translation.runs.iter().flat_map(|run| &run.borrowed).chain(&translation.returned);
        let shared: FxHashSet<_> = borrowed().map(|&(id, _)| id).collect();
        let busy = translation.runs.iter().map(|run| {
            let busy = run.borrowed.iter().filter(|&&(id, (_, state))| {
                let planned = &program.plan.allocations[id];
                let only_read = match planned.shape.texture() {
                    Some(_) => planned.usage.texture == wgpu::TextureUsages::TEXTURE_BINDING,
                    None => state == barrier::BUFFER_READS,
                };
                matches!(planned.backing, Backing::Imported(_)) && !only_read
            });
            busy.map(|&(id, _)| bound.object(id).clone()).collect()
        });
        let assets = program.sets.iter().flat_map(|set| &set.entries).filter_map(|entry| match entry {
            SetEntry::AssetView(view) => Some(view.clone()),
            _ => None,
        });
        let mut this = Self {
            translation: translation.clone(),
            transitions: translation.transitions.iter().map(|(id, barrier)| barrier.image(handles[*id].0)).collect(),
            replays: program.steps.iter().map(|_| Mutex::default()).collect(),
            framebuffers: vec![None; program.steps.len()],
            sets: vec![vk::DescriptorSet::null(); program.sets.len()],
            held_sets: vec![None; program.sets.len()],
            views: vec![None; program.views.len()],
            handles,
            objects,
            uniforms: bound.uniforms().cloned().map(Object::Buffer),
            shared: shared.into_iter().filter_map(|id| bound.object(id).texture().cloned()).collect(),
            busy: busy.collect(),
            _assets: assets.collect(),
        };
        if last.is_none() {
            rehearse_copies(gpu, program, bound)?;
        }
        this.zero(vulkan, gpu, program)?;
        this.connect(vulkan, program, bound, last)?;
        Ok(this)
    }

    fn zero(&self, vulkan: &Vulkan, gpu: &Gpu, program: &Program) -> Result<(), Error> {
        let runs = || self.translation.runs.iter();
        let graph = runs().flat_map(|run| &run.borrowed).filter_map(|&(id, _)| {
            let (object, transient) = (self.object(id), !self.translation.volatile.contains(&id));
            (!transient || program.plan.allocations[id].shape.texture().is_none()).then_some((object, transient))
        });
        vulkan.zeroing.ensure(gpu, graph.chain(runs().flat_map(|run| &run.assets).map(|(asset, _)| (asset, false))))
    }

    /// Makes the views, the framebuffers and the descriptor sets.
    fn connect(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        bound: &Bound,
        last: Option<&Self>,
    ) -> Result<(), Failure> {
        let (translation, device) = (self.translation.clone(), &vulkan.device);
        let same: Vec<_> =
            (0..self.objects.len()).map(|id| last.is_some_and(|last| last.objects[id] == self.objects[id])).collect();
        for (index, view) in
            program.views.iter().enumerate().filter(|(_, view)| self.objects[view.allocation].is_some())
        {
            self.views[index] = match last.filter(|_| same[view.allocation]) {
                Some(last) => last.views[index].clone(),
                None => Some(Arc::new(view_of(vulkan, program, bound, index, self.handles[view.allocation].0)?)),
            };
        }
        let mut distinct = FxHashMap::default();
        for (index, step) in translation.steps.iter().enumerate() {
            let (Some(pass), StepKind::Render(render)) = (&step.pass, &program.plan.steps[index].kind) else {
                continue;
            };
            if let Some(last) = last.filter(|_| pass.views.iter().all(|&view| same[program.views[view].allocation])) {
                self.framebuffers[index] = last.framebuffers[index].clone();
                continue;
            }
            let views: Few<_> = pass.views.iter().map(|&view| self.view(view)).collect();
            let first = *distinct.entry((pass.handle.raw, views.clone())).or_insert(index);
            if first != index {
                self.framebuffers[index] = self.framebuffers[first].clone();
                continue;
            }
            let info = vk::FramebufferCreateInfo::default().render_pass(pass.handle.raw).attachments(&views);
            let info = info.width(render.size[0]).height(render.size[1]).layers(1);
            // SAFETY: the views are those that the pass was described from.
            let created =
                unsafe { device.own(device.create_framebuffer(&info, None), ash::Device::destroy_framebuffer) };
            self.framebuffers[index] = Some(Arc::new(created?));
        }
        for (index, set) in program.sets.iter().enumerate().filter(|&(index, _)| translation.binds[index]) {
            let unchanged = set.entries.iter().filter_map(|entry| allocation_of(program, entry)).all(|id| same[id]);
            let held = match last.filter(|last| unchanged && last.uniforms == self.uniforms) {
                Some(last) => last.held_sets[index].clone(),
                None => {
                    Some(Arc::new(self.set(vulkan, program, index).map_err(|error| blame_set(program, index, error))?))
                }
            };
            self.sets[index] = held.as_ref().map(|set| set.raw).unwrap_or_default();
            self.held_sets[index] = held;
        }
        Ok(())
    }

    fn view(&self, view: usize) -> vk::ImageView {
        match self.views[view].as_deref().expect("the schedule names all that native steps use") {
            View::Lent(raw, _held) => *raw,
            View::Own(view) => view.raw,
        }
    }

    fn set(&self, vulkan: &Vulkan, program: &Program, index: usize) -> Result<Set, Error> {
        let (device, set) = (&vulkan.device, &program.sets[index]);
        let inputs = (0..set.entries.len()).filter(|&position| matches!(set.entries[position], SetEntry::Input(_)));
        let layout = vulkan.descriptors.layout(device, Some(&set.layout), inputs.collect())?;
        let image = |view: usize, layout| {
            Descriptor::Image(self.view(view), barrier::layout(layout, program.views[view].shape.format))
        };
        let whole = |buffer: &wgpu::Buffer| Descriptor::buffer(device, buffer.as_entire_buffer_binding());
        let lost = || Error::stale(Error::UNNAMED);
        let contents = set.entries.iter().zip(&set.layout.key.entries).map(|(entry, wanted)| match entry {
            &SetEntry::View(view) if matches!(wanted.ty, wgpu::BindingType::StorageTexture { .. }) => {
                Ok(image(view, Layout::General))
            }
            &SetEntry::View(view) => Ok(image(
                view,
                *self.translation.sampled.get(program.views[view].allocation).unwrap_or(&Layout::ReadOnly),
            )),
            &SetEntry::Input(view) => Ok(image(view, Layout::ReadOnly)),
            &SetEntry::Buffer(allocation) => whole(self.object(allocation).buffer().ok_or_else(lost)?),
            SetEntry::Uniform(range) => Descriptor::buffer(
                device,
                uniform_binding(self.uniforms.as_ref().and_then(Object::buffer).ok_or_else(lost)?, range),
            ),
            &SetEntry::Sampler(sampler) => Ok(Descriptor::Sampler(sampler)),
            SetEntry::AssetView(view) => Descriptor::asset_view(device, view),
            SetEntry::AssetBuffer(buffer) => whole(buffer),
        });
        vulkan.descriptors.set(device, layout, contents)
    }
}

fn view_of(vulkan: &Vulkan, program: &Program, bound: &Bound, index: usize, image: vk::Image) -> Result<View, Error> {
    let (device, crate::program::View { allocation, shape }) = (&vulkan.device, &program.views[index]);
    let Some(planned) = program.plan.allocations.get(*allocation).filter(|planned| planned.input_attachment) else {
        return Ok(View::Lent(device.view(bound.view(index))?, bound.view(index).clone()));
    };
    let aspects = match shape.part.aspect {
        Aspect::All => conv::map_aspects(shape.format.into()),
        Aspect::Depth => vk::ImageAspectFlags::DEPTH,
        Aspect::Stencil => vk::ImageAspectFlags::STENCIL,
    };
    let mut usage = planned.usage.texture;
    // An sRGB view cannot have the storage usage that its texture may have.
    usage.set(
        wgpu::TextureUsages::STORAGE_BINDING,
        usage.contains(wgpu::TextureUsages::STORAGE_BINDING) && !crate::compat::is_srgb(shape.format),
    );
    let mut usage =
        vk::ImageViewUsageCreateInfo::default().usage(super::memory::image_usage(shape.format, usage, true, false));
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(conv::map_view_dimension(shape.dimension))
        .format(device.format(shape.format))
        .subresource_range(barrier::range(&shape.part, aspects))
        .push_next(&mut usage);
    // SAFETY: wgpu has accepted the same view of this image.
    unsafe { device.own(device.create_image_view(&info, None), ash::Device::destroy_image_view) }.map(View::Own)
}

/// Shows the native steps' copies to wgpu, in an encoder that is never submitted.
fn rehearse_copies(gpu: &Gpu, program: &Program, bound: &Bound) -> Result<(), Failure> {
    for (index, step) in program.steps.iter().enumerate().filter(|&(index, _)| program.plan.steps[index].native) {
        let jobs = step.jobs.iter().filter_map(|job| match &job.work {
            JobWork::Copy(copies) => Some((copies, Some(job))),
            _ => None,
        });
        for (copies, job) in
            jobs.chain(step.transfers.iter().map(|copies| (copies, None))).filter(|(copies, _)| !copies.is_empty())
        {
            let rehearsed = catch(&gpu.device, || {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                copies.iter().for_each(|copy| bound.copy(&mut encoder, copy));
                encoder.finish()
            });
            rehearsed.map_err(|error| match job {
                Some(job) => program.blame(job, error),
                None => program.blame_step(index, error),
            })?;
        }
    }
    Ok(())
}
