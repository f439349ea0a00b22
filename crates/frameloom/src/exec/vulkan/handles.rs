//! A translation joined with real objects: all that recording needs, as plain handles.

use std::sync::{Arc, Mutex};

use ash::vk;
use frameloom_plan::{AllocationId, Aspect, Few, sync::ImageLayout};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Vulkan,
    assets::Busy,
    barrier,
    compat::NativeWrites,
    descriptors::{Descriptor, Set},
    device::{Owned, conv},
    replay::Slot,
    translation::Translation,
};
use crate::{
    Error,
    device::{Asset, Gpu, Layout, Object, catch},
    error::Failure,
    exec::{Bound, wgpu::record_copy},
    program::{Copy, IdVec, JobWork, Program, SetEntry, SetId, View, ViewId},
    resources::uniform_binding,
};

/// It never changes, so a frame in flight keeps everything alive by holding it.
pub(super) struct Handles {
    pub translation: Arc<Translation>,
    /// The translation's transitions, with their images.
    pub transitions: Vec<vk::ImageMemoryBarrier<'static>>,
    pub step_slots: Vec<Mutex<Slot>>,
    pub run_slots: Vec<Mutex<Slot>>,
    /// By step.
    framebuffers: Vec<Option<Arc<Owned<vk::Framebuffer>>>>,
    pub sets: IdVec<SetId, vk::DescriptorSet>,
    held_sets: IdVec<SetId, Option<Arc<Set>>>,
    views: IdVec<ViewId, Option<Arc<ImageView>>>,
    /// By allocation. Each has an image or a buffer, and a null handle for the other.
    pub images: Vec<vk::Image>,
    pub buffers: Vec<vk::Buffer>,
    objects: Vec<Option<Object>>,
    pub uniforms: Option<Object>,
    /// The textures that wgpu tracks and native steps may write.
    pub written: NativeWrites,
    /// By run.
    pub busy: Vec<Busy>,
    _assets: Vec<wgpu::TextureView>,
}

enum ImageView {
    /// One of wgpu's, which it is held for.
    Wgpu(vk::ImageView, wgpu::TextureView),
    /// wgpu's views cannot be input attachments, or slices of a volume.
    Own(Owned<vk::ImageView>),
}

impl Handles {
    /// Takes from `last` whatever rests on the same objects.
    pub fn new(
        vulkan: &Vulkan,
        gpu: &Gpu,
        program: &Program,
        bound: &Bound,
        translation: &Arc<Translation>,
        last: Option<&Self>,
    ) -> Result<Self, Failure> {
        let count = program.allocations.len();
        let (mut images, mut buffers) = (vec![vk::Image::null(); count], vec![vk::Buffer::null(); count]);
        let mut objects = vec![None; count];
        for &id in &translation.allocations {
            match objects[id].insert(bound.object(id).clone()) {
                Object::Texture(texture) => images[id] = vulkan.device.image(texture)?,
                Object::Buffer(buffer) => buffers[id] = vulkan.device.buffer(buffer)?,
            }
        }
        let busy =
            translation.runs.iter().map(|run| Busy(run.busy.iter().map(|&id| bound.object(id).clone()).collect()));
        let assets = program.sets.values().flat_map(|set| &set.entries).filter_map(|entry| match entry {
            SetEntry::Asset(Asset::View(view)) => Some(view.clone()),
            _ => None,
        });
        let mut this = Self {
            translation: translation.clone(),
            transitions: translation.transitions.iter().map(|(id, barrier)| barrier.image(images[*id])).collect(),
            run_slots: translation.runs.iter().map(|_| Mutex::default()).collect(),
            step_slots: program.steps.iter().map(|_| Mutex::default()).collect(),
            framebuffers: vec![None; program.steps.len()],
            sets: IdVec::with_defaults(program.sets.len()),
            held_sets: IdVec::with_defaults(program.sets.len()),
            views: IdVec::with_defaults(program.views.len()),
            images,
            buffers,
            objects,
            uniforms: bound.uniforms().cloned().map(Object::Buffer),
            written: written_textures(program, bound, translation),
            busy: busy.collect(),
            _assets: assets.collect(),
        };
        if last.is_none() {
            validate_copies(gpu, program, bound)?;
        }
        this.zero(vulkan, gpu, program)?;
        let same: Vec<_> = (0..count).map(|id| last.is_some_and(|last| last.objects[id] == this.objects[id])).collect();
        this.make_views(vulkan, program, bound, last, &same)?;
        this.make_framebuffers(vulkan, program, last, &same)?;
        this.make_sets(vulkan, program, last, &same)?;
        Ok(this)
    }

    pub fn suits(&self, bound: &Bound) -> bool {
        self.uniforms.as_ref().and_then(Object::buffer) == bound.uniforms()
            && self.translation.replaceable.iter().all(|&id| self.object(id) == bound.object(id))
    }

    pub fn object(&self, allocation: AllocationId) -> &Object {
        self.objects[allocation].as_ref().expect("the schedule names only what native steps use")
    }

    #[inline]
    pub fn framebuffer(&self, step: usize) -> vk::Framebuffer {
        self.framebuffers[step].as_ref().map(|framebuffer| framebuffer.raw).unwrap_or_default()
    }

    /// The plan writes a transient texture before reading it, so those need no zeros.
    fn zero(&self, vulkan: &Vulkan, gpu: &Gpu, program: &Program) -> Result<(), Error> {
        let runs = || self.translation.runs.iter();
        let graph = runs().flat_map(|run| &run.borrowed).filter_map(|&(id, _)| {
            let (object, transient) = (self.object(id), program.allocations[id].origin.resource().is_none());
            let unannounced = NativeWrites::NEEDS_ZEROING && !program.allocations[id].owned;
            (!transient || object.buffer().is_some() || unannounced).then_some((object, transient))
        });
        vulkan.zeroing.ensure(gpu, graph.chain(runs().flat_map(|run| &run.assets).map(|(asset, _)| (asset, false))))
    }

    /// `same` tells for each allocation whether `last` has the same object.
    fn make_views(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        bound: &Bound,
        last: Option<&Self>,
        same: &[bool],
    ) -> Result<(), Error> {
        for (id, view) in program.views.iter().filter(|(_, view)| self.objects[view.allocation].is_some()) {
            self.views[id] = match last.filter(|_| same[view.allocation]) {
                Some(last) => last.views[id].clone(),
                None => Some(Arc::new(image_view(vulkan, program, bound, id, self.images[view.allocation])?)),
            };
        }
        Ok(())
    }

    fn make_framebuffers(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        last: Option<&Self>,
        same: &[bool],
    ) -> Result<(), Error> {
        let (translation, device) = (self.translation.clone(), &vulkan.device);
        let mut first_users = FxHashMap::default();
        for (index, (step, translated)) in program.steps.iter().zip(&translation.steps).enumerate() {
            let Some((render, pass)) = step.render_pass().zip(translated.pass.as_ref()) else { continue };
            if let Some(last) = last.filter(|_| pass.views.iter().all(|&view| same[program.views[view].allocation])) {
                self.framebuffers[index] = last.framebuffers[index].clone();
                continue;
            }
            let views: Few<_> = pass.views.iter().map(|&view| self.view(view)).collect();
            let first = *first_users.entry((pass.handle.raw, views.clone())).or_insert(index);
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
        Ok(())
    }

    fn make_sets(
        &mut self,
        vulkan: &Vulkan,
        program: &Program,
        last: Option<&Self>,
        same: &[bool],
    ) -> Result<(), Failure> {
        let last = last.filter(|last| last.uniforms == self.uniforms);
        for (id, set) in program.sets.iter().filter(|&(id, _)| self.translation.native_sets[id]) {
            let held = match last.filter(|_| program.allocations_in(id).all(|allocation| same[allocation])) {
                Some(last) => last.held_sets[id].clone(),
                None => {
                    let made = self.descriptor_set(vulkan, program, &set.layout, &set.entries);
                    Some(Arc::new(made.map_err(|error| program.blame_set(id, error))?))
                }
            };
            self.sets[id] = held.as_ref().map(|set| set.raw).unwrap_or_default();
            self.held_sets[id] = held;
        }
        Ok(())
    }

    fn view(&self, view: ViewId) -> vk::ImageView {
        match self.views[view].as_deref().expect("the schedule names all that native steps use") {
            ImageView::Wgpu(raw, _held) => *raw,
            ImageView::Own(view) => view.raw,
        }
    }

    /// wgpu must have accepted these entries for this layout.
    pub fn descriptor_set(
        &self,
        vulkan: &Vulkan,
        program: &Program,
        layout: &Layout,
        entries: &[SetEntry],
    ) -> Result<Set, Error> {
        let device = &vulkan.device;
        let inputs = (0..entries.len()).filter(|&position| matches!(entries[position], SetEntry::Input(_)));
        let set_layout = vulkan.descriptors.layout(device, Some(layout), inputs.collect())?;
        let image = |view: ViewId, layout| {
            Descriptor::Image(self.view(view), barrier::layout(layout, program.views[view].shape.format))
        };
        let no_buffer = || Error::internal("a set binds a buffer that the program lacks");
        let contents = entries.iter().zip(&layout.key.entries).map(|(entry, slot)| match entry {
            &SetEntry::View(view) if matches!(slot.ty, wgpu::BindingType::StorageTexture { .. }) => {
                Ok(image(view, ImageLayout::General))
            }
            &SetEntry::View(view) => {
                Ok(image(view, program.allocations[program.views[view].allocation].sampled_layout))
            }
            &SetEntry::Input(view) => Ok(image(view, ImageLayout::ReadOnly)),
            &SetEntry::Buffer(allocation, span) => {
                Descriptor::buffer(device, span.of(self.object(allocation).buffer().ok_or_else(no_buffer)?))
            }
            SetEntry::Uniform(range) => {
                let buffer = self.uniforms.as_ref().and_then(Object::buffer).ok_or_else(no_buffer)?;
                Descriptor::buffer(device, uniform_binding(buffer, range))
            }
            SetEntry::Asset(asset) => Descriptor::of_asset(device, asset, ImageLayout::ReadOnly),
        });
        vulkan.descriptors.set(device, set_layout, contents)
    }
}

/// An import that native steps only sample is left out, so that wgpu's view of it stays true.
fn written_textures(program: &Program, bound: &Bound, translation: &Translation) -> NativeWrites {
    let tracked = translation.runs.iter().flat_map(|run| &run.borrowed).chain(&translation.left_with_wgpu);
    let owned = tracked.map(|&(id, _)| id).filter(|&id| program.allocations[id].owned);
    let busy = translation.runs.iter().flat_map(|run| &run.busy).copied();
    let written: FxHashSet<_> = owned.chain(busy).collect();
    NativeWrites::new(
        written.into_iter().filter_map(|id| Some((bound.object(id).texture()?, &program.allocations[id]))),
    )
}

fn image_view(
    vulkan: &Vulkan,
    program: &Program,
    bound: &Bound,
    id: ViewId,
    image: vk::Image,
) -> Result<ImageView, Error> {
    let (device, View { allocation, shape, depth_slice }) = (&vulkan.device, &program.views[id]);
    let allocation = &program.allocations[*allocation];
    if !allocation.input_attachment && depth_slice.is_none() {
        return Ok(ImageView::Wgpu(device.view(bound.view(id))?, bound.view(id).clone()));
    }
    let aspects = match shape.part.aspect {
        Aspect::All => conv::map_aspects(shape.format.into()),
        Aspect::Depth => vk::ImageAspectFlags::DEPTH,
        Aspect::Stencil => vk::ImageAspectFlags::STENCIL,
    };
    let (mut part, mut dimension, mut usage) = (shape.part.clone(), shape.dimension, allocation.usage.texture);
    if let Some(slice) = *depth_slice {
        // Every volume that can be attached allows 2D views, whose layers are its slices.
        (part.layers, dimension) = (slice..slice + 1, wgpu::TextureViewDimension::D2);
        usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
    }
    // An sRGB view cannot have the storage usage that its texture may have.
    usage.set(
        wgpu::TextureUsages::STORAGE_BINDING,
        usage.contains(wgpu::TextureUsages::STORAGE_BINDING) && !crate::compat::is_srgb(shape.format),
    );
    let mut usage = vk::ImageViewUsageCreateInfo::default().usage(super::image::image_usage(
        shape.format,
        usage,
        allocation.input_attachment,
        false,
    ));
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(conv::map_view_dimension(dimension))
        .format(device.format(shape.format))
        .subresource_range(barrier::range(&part, aspects))
        .push_next(&mut usage);
    // SAFETY: wgpu has accepted the same view of this image.
    unsafe { device.own(device.create_image_view(&info, None), ash::Device::destroy_image_view) }.map(ImageView::Own)
}

/// Shows the native steps' copies to wgpu, in an encoder that is never submitted.
fn validate_copies(gpu: &Gpu, program: &Program, bound: &Bound) -> Result<(), Failure> {
    let validate = |copies: &[Copy]| {
        if copies.is_empty() {
            return Ok(());
        }
        catch(&gpu.device, || {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            copies.iter().for_each(|copy| record_copy(&mut encoder, bound, copy));
            drop(encoder.finish());
        })
    };
    for step in program.steps.iter().filter(|step| step.native.is_some()) {
        for job in &step.jobs {
            if let JobWork::Copy(copies) = &job.work {
                validate(copies).map_err(|error| job.blame(error))?;
            }
        }
        step.transfers().iter().try_for_each(|copies| validate(copies)).map_err(|error| step.blame(error))?;
    }
    Ok(())
}
