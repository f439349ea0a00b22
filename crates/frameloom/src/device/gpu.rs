//! The device, what it can do, and the caches of the objects made on it.

use std::{convert::Infallible, sync::Arc};

use frameloom_plan::{Aspect, Part};
use smallvec::SmallVec;
use wgpu::{BindingResource, TextureFormat, TextureFormatFeatures};

use super::{Asset, Cache, Garbage, Layout, LayoutKey, Sampler, blank::Blanks, catch, compat, wgpu_aspect};
use crate::Error;

/// wgpu passes the usage on to a browser, and one that does not know it refuses the texture.
pub(crate) fn has_transient_attachments() -> bool {
    #[cfg(target_family = "wasm")]
    return js_sys::Reflect::get(&js_sys::global(), &"GPUTextureUsage".into())
        .and_then(|usages| js_sys::Reflect::has(&usages, &"TRANSIENT_ATTACHMENT".into()))
        .unwrap_or(false);
    #[cfg(not(target_family = "wasm"))]
    true
}

/// The identity of a bind group's entry. wgpu's handles compare by identity and keep it unique while they live.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Binding(u32),
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
}

impl Identity {
    fn of_buffer(binding: &wgpu::BufferBinding) -> Self {
        Self::Buffer(binding.buffer.clone(), binding.offset, binding.size)
    }

    /// `None` for an array, and for what has no identity to compare: acceleration structures and external textures.
    pub fn of(resource: &BindingResource) -> Option<Self> {
        match *resource {
            BindingResource::Buffer(ref binding) => Some(Self::of_buffer(binding)),
            BindingResource::Sampler(sampler) => Some(Self::Sampler(sampler.clone())),
            BindingResource::TextureView(view) => Some(Self::View(view.clone())),
            _ => None,
        }
    }

    #[inline]
    pub fn is(&self, resource: &BindingResource) -> bool {
        match (self, resource) {
            (Self::Buffer(buffer, offset, size), BindingResource::Buffer(other)) => {
                (buffer, *offset, *size) == (other.buffer, other.offset, other.size)
            }
            (Self::Sampler(sampler), BindingResource::Sampler(other)) => sampler == *other,
            (Self::View(view), BindingResource::TextureView(other)) => view == *other,
            _ => false,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ViewShape {
    pub part: Part,
    pub format: wgpu::TextureFormat,
    pub dimension: wgpu::TextureViewDimension,
}

pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    pub features: wgpu::Features,
    pub downlevel: wgpu::DownlevelFlags,
    pub(super) blanks: Blanks,
    formats: Cache<TextureFormat, Option<TextureFormatFeatures>>,
    samplers: Cache<Sampler, wgpu::Sampler>,
    sizes: Cache<[u32; 2], wgpu::Buffer>,
    placeholders: Cache<wgpu::BindingType, Option<Asset>>,
    layouts: Cache<LayoutKey, Layout>,
    views: Cache<(wgpu::Texture, ViewShape), wgpu::TextureView>,
    groups: Cache<(wgpu::BindGroupLayout, SmallVec<[Identity; 32]>), wgpu::BindGroup>,
}

impl Gpu {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (samplers, sizes, layouts, views, groups) = Default::default();
        let (limits, features, downlevel) = (device.limits(), device.features(), compat::downlevel(device));
        Self {
            device: device.clone(),
            queue: queue.clone(),
            limits,
            features,
            downlevel,
            blanks: Blanks::default(),
            formats: Cache::default(),
            samplers,
            placeholders: Cache::default(),
            sizes,
            layouts,
            views,
            groups,
        }
    }

    pub fn copies_depth(&self) -> bool {
        self.downlevel.contains(wgpu::DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES)
    }

    pub fn is_lost(&self) -> bool {
        compat::is_lost(&self.device)
    }

    /// What wgpu allows with a format on this device.
    pub fn format_features(&self, format: TextureFormat) -> Option<TextureFormatFeatures> {
        let Ok(features) = self.formats.get(format, 0, |&format| Ok::<_, Infallible>(self.ask_format_features(format)));
        *features
    }

    fn ask_format_features(&self, format: TextureFormat) -> Option<TextureFormatFeatures> {
        if !self.features.contains(format.required_features()) {
            return None;
        }
        if (self.features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
            || !self.downlevel.contains(wgpu::DownlevelFlags::WEBGPU_TEXTURE_FORMAT_SUPPORT))
            && let Some(mut features) = compat::adapter_format_features(&self.device, format)
        {
            let float32 =
                matches!(format, TextureFormat::R32Float | TextureFormat::Rg32Float | TextureFormat::Rgba32Float);
            if float32 && !self.features.contains(wgpu::Features::FLOAT32_FILTERABLE) {
                features.flags.remove(wgpu::TextureFormatFeatureFlags::FILTERABLE);
            }
            return Some(features);
        }
        Some(format.guaranteed_format_features(self.features))
    }

    pub fn sampler(&self, sampler: &Sampler) -> Result<Arc<wgpu::Sampler>, Error> {
        self.samplers
            .get(*sampler, 0, |sampler| catch(&self.device, || self.device.create_sampler(&sampler.descriptor())))
    }

    /// A uniform buffer with a target's size, for fused shaders.
    pub fn size_uniform(&self, size: [u32; 2]) -> Result<wgpu::Buffer, Error> {
        let words = [size[0], size[1], 0, 0];
        let descriptor = wgpu::util::BufferInitDescriptor {
            label: Some("frameloom target size"),
            contents: bytemuck::bytes_of(&words),
            usage: wgpu::BufferUsages::UNIFORM,
        };
        let create =
            |_: &_| catch(&self.device, || wgpu::util::DeviceExt::create_buffer_init(&self.device, &descriptor));
        Ok((*self.sizes.get(size, 0, create)?).clone())
    }

    /// What stands in an array where nothing is set, and reads as zeros. `None` for storage that needs a real resource.
    pub fn placeholder(&self, ty: &wgpu::BindingType) -> Result<Arc<Option<Asset>>, Error> {
        self.placeholders.get(*ty, 0, |ty| self.create_placeholder(ty))
    }

    pub fn layout(&self, key: LayoutKey) -> Result<Arc<Layout>, Error> {
        self.layouts.get(key, 0, |key| Layout::new(&self.device, key.clone()))
    }

    pub fn create_view(&self, texture: &wgpu::Texture, shape: &ViewShape) -> Result<wgpu::TextureView, Error> {
        let ViewShape { part, format, dimension } = shape;
        let reinterpreted = part.aspect == Aspect::All && *format != texture.format();
        let descriptor = wgpu::TextureViewDescriptor {
            format: reinterpreted.then_some(*format),
            dimension: Some(*dimension),
            // An sRGB view cannot have the storage usage that its texture may have.
            usage: (reinterpreted && compat::is_srgb(*format))
                .then(|| texture.usage() - wgpu::TextureUsages::STORAGE_BINDING),
            aspect: wgpu_aspect(part.aspect),
            base_mip_level: part.mips.start,
            mip_level_count: Some(part.mips.len() as u32),
            base_array_layer: part.layers.start,
            array_layer_count: Some(part.layers.len() as u32),
            ..Default::default()
        };
        catch(&self.device, || texture.create_view(&descriptor))
    }

    pub fn view(&self, texture: &wgpu::Texture, shape: &ViewShape, now: u64) -> Result<Arc<wgpu::TextureView>, Error> {
        self.views.get((texture.clone(), shape.clone()), now, |_| self.create_view(texture, shape))
    }

    pub fn create_bind_group(
        &self,
        layout: &wgpu::BindGroupLayout,
        entries: &[wgpu::BindGroupEntry],
    ) -> Result<wgpu::BindGroup, Error> {
        let entries = &compat::with_buffer_sizes(entries);
        catch(&self.device, || {
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        })
    }

    pub fn bind_group(
        &self,
        layout: &wgpu::BindGroupLayout,
        entries: &[wgpu::BindGroupEntry],
        now: u64,
    ) -> Result<Arc<wgpu::BindGroup>, Error> {
        let mut key = SmallVec::new();
        for entry in entries {
            key.push(Identity::Binding(entry.binding));
            match &entry.resource {
                BindingResource::BufferArray(bindings) => key.extend(bindings.iter().map(Identity::of_buffer)),
                BindingResource::SamplerArray(samplers) => {
                    key.extend(samplers.iter().copied().cloned().map(Identity::Sampler))
                }
                BindingResource::TextureViewArray(views) => {
                    key.extend(views.iter().copied().cloned().map(Identity::View))
                }
                single => match Identity::of(single) {
                    Some(identity) => key.push(identity),
                    None => return self.create_bind_group(layout, entries).map(Arc::new),
                },
            }
        }
        self.groups.get((layout.clone(), key), now, |_| self.create_bind_group(layout, entries))
    }

    /// Lets go of views and bind groups, and so of their textures, that no program holds and none has asked for since.
    pub fn forget_bindings_before(&self, frame: u64, garbage: &mut Garbage) {
        garbage.add(self.groups.take_unheld_before(frame));
        garbage.add(self.views.take_unheld_before(frame));
    }

    /// Frees at once all that no program holds.
    pub fn forget_bindings(&self) {
        self.forget_bindings_before(u64::MAX, &mut Garbage::default());
    }

    /// Bounds what is kept for configurations that may never return.
    pub fn trim(&self) {
        self.layouts.keep_spare(512);
        self.samplers.keep_spare(256);
        self.sizes.keep_spare(8);
    }
}
