//! What a binding can be given without the planner's knowledge, and bind groups of such things.

use std::sync::Arc;

use smallvec::SmallVec;
use wgpu::{BindingResource, BindingType};

use super::{Gpu, Layout, Object, Sampler, catch};
use crate::Error;

/// Some bytes of a buffer. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub offset: u64,
    /// `None` reaches to the end.
    pub size: Option<u64>,
}

impl From<wgpu::BufferSlice<'_>> for Span {
    #[inline]
    fn from(slice: wgpu::BufferSlice) -> Self {
        Self { offset: slice.offset(), size: Some(slice.size()) }
    }
}

impl Span {
    /// Its length in a buffer of `bytes`. An error follows the buffer's name.
    pub fn length_in(self, bytes: u64) -> Result<u64, String> {
        let Self { offset, size } = self;
        let length = size.unwrap_or(bytes.saturating_sub(offset));
        match offset.saturating_add(length) {
            end if end > bytes => Err(format!("has {bytes} bytes, and its range ends at {end}: keep that inside")),
            _ if length == 0 => Err(format!("is given an empty range at {offset}: give it some bytes")),
            _ => Ok(length),
        }
    }

    #[inline]
    pub fn of(self, buffer: &wgpu::Buffer) -> wgpu::BufferBinding<'_> {
        wgpu::BufferBinding { buffer, offset: self.offset, size: self.size.and_then(wgpu::BufferSize::new) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Asset {
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer, Span),
    Sampler(Sampler),
    /// wgpu tells nothing about it, not even its native handle.
    WgpuSampler(wgpu::Sampler),
    /// `is_tracked` is whether it is a resource of the graph.
    Tlas {
        tlas: Arc<wgpu::Tlas>,
        is_tracked: bool,
    },
    External(wgpu::ExternalTexture),
}

impl From<wgpu::BufferBinding<'_>> for Asset {
    fn from(wgpu::BufferBinding { buffer, offset, size }: wgpu::BufferBinding) -> Self {
        Self::Buffer(buffer.clone(), Span { offset, size: size.map(u64::from) })
    }
}

impl Asset {
    /// The texture or buffer behind it.
    pub fn object(&self) -> Option<Object> {
        match self {
            Self::View(view) => Some(Object::Texture(view.texture().clone())),
            Self::Buffer(buffer, _) => Some(Object::Buffer(buffer.clone())),
            Self::Sampler(_) | Self::WgpuSampler(_) | Self::Tlas { .. } | Self::External(_) => None,
        }
    }

    pub fn suits(&self, ty: &BindingType) -> bool {
        matches!(
            (self, ty),
            (Self::View(_), BindingType::Texture { .. } | BindingType::StorageTexture { .. })
                | (Self::Buffer(..), BindingType::Buffer { .. })
                | (Self::Sampler(_) | Self::WgpuSampler(_), BindingType::Sampler(_))
                | (Self::Tlas { .. }, BindingType::AccelerationStructure { .. })
                | (Self::External(_) | Self::View(_), BindingType::ExternalTexture)
        )
    }
}

/// What fills one entry of a layout: one asset, or those of an array.
pub(crate) type Elements<'a> = SmallVec<[&'a Asset; 1]>;

/// One entry's assets as wgpu takes them. Only one of the lists is filled.
#[derive(Default)]
struct Lists<'a> {
    views: SmallVec<[&'a wgpu::TextureView; 1]>,
    buffers: SmallVec<[wgpu::BufferBinding<'a>; 1]>,
    samplers: SmallVec<[&'a wgpu::Sampler; 1]>,
    structures: Vec<&'a wgpu::Tlas>,
    external: Option<&'a wgpu::ExternalTexture>,
}

impl Lists<'_> {
    fn resource(&self, is_array: bool) -> BindingResource<'_> {
        match (&self.structures[..], self.external) {
            ([], None) => {}
            (_, Some(external)) => return BindingResource::ExternalTexture(external),
            ([tlas], _) if !is_array => return BindingResource::AccelerationStructure(tlas),
            (structures, _) => return BindingResource::AccelerationStructureArray(structures),
        }
        match (&self.views[..], &self.buffers[..], &self.samplers[..]) {
            ([view], [], []) if !is_array => BindingResource::TextureView(view),
            ([], [buffer], []) if !is_array => BindingResource::Buffer(buffer.clone()),
            ([], [], [sampler]) if !is_array => BindingResource::Sampler(sampler),
            ([], [], samplers) => BindingResource::SamplerArray(samplers),
            ([], buffers, _) => BindingResource::BufferArray(buffers),
            (views, ..) => BindingResource::TextureViewArray(views),
        }
    }
}

impl Gpu {
    /// `contents` come beside the layout's entries, and [suit](Asset::suits) them.
    pub fn bind_assets(&self, layout: &Layout, contents: &[Elements]) -> Result<wgpu::BindGroup, Error> {
        let mut created: SmallVec<[Arc<wgpu::Sampler>; 4]> = SmallVec::new();
        for asset in contents.iter().flatten() {
            if let Asset::Sampler(sampler) = asset {
                created.push(self.sampler(sampler)?);
            }
        }
        let mut created = created.iter();
        let mut lists = Vec::with_capacity(contents.len());
        for elements in contents {
            let mut list = Lists::default();
            for asset in elements {
                match asset {
                    Asset::View(view) => list.views.push(view),
                    Asset::Buffer(buffer, span) => list.buffers.push(span.of(buffer)),
                    Asset::Sampler(_) => list.samplers.extend(created.next().map(|sampler| &**sampler)),
                    Asset::WgpuSampler(sampler) => list.samplers.push(sampler),
                    Asset::Tlas { tlas, .. } => list.structures.push(tlas),
                    Asset::External(external) => list.external = Some(external),
                }
            }
            lists.push(list);
        }
        let entries = layout.key.entries.iter().zip(&lists).map(|(entry, list)| wgpu::BindGroupEntry {
            binding: entry.binding,
            resource: list.resource(entry.count.is_some()),
        });
        self.create_bind_group(&layout.gpu, &entries.collect::<Vec<_>>())
    }

    /// Whether a sampler that filters may sample textures of this format.
    pub fn can_filter(&self, format: wgpu::TextureFormat) -> bool {
        let flags = self.format_features(format).map(|features| features.flags);
        !format.is_depth_stencil_format()
            && flags.is_some_and(|flags| flags.contains(wgpu::TextureFormatFeatureFlags::FILTERABLE))
    }

    pub(super) fn create_placeholder(&self, ty: &BindingType) -> Result<Option<Asset>, Error> {
        use wgpu::{BufferBindingType::Storage, SamplerBindingType::Comparison};
        let label = Some("frameloom placeholder");
        catch(&self.device, || match *ty {
            BindingType::Sampler(Comparison) => {
                Some(Asset::Sampler(Sampler::NEAREST.compare(wgpu::CompareFunction::Never)))
            }
            BindingType::Sampler(_) => Some(Asset::Sampler(Sampler::NEAREST)),
            BindingType::Buffer { ty, min_binding_size, .. } if ty != Storage { read_only: false } => {
                let size = min_binding_size.map_or(4, u64::from).next_multiple_of(4);
                let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::UNIFORM;
                let descriptor = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
                Some(Asset::Buffer(self.device.create_buffer(&descriptor), Span::default()))
            }
            BindingType::Texture { sample_type, view_dimension, multisampled } => {
                let is_cube =
                    matches!(view_dimension, wgpu::TextureViewDimension::Cube | wgpu::TextureViewDimension::CubeArray);
                let mut usage = wgpu::TextureUsages::TEXTURE_BINDING;
                usage.set(wgpu::TextureUsages::RENDER_ATTACHMENT, multisampled);
                let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                    label,
                    size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: if is_cube { 6 } else { 1 } },
                    mip_level_count: 1,
                    sample_count: if multisampled { 4 } else { 1 },
                    dimension: view_dimension.compatible_texture_dimension(),
                    format: match sample_type {
                        wgpu::TextureSampleType::Float { .. } => wgpu::TextureFormat::Rgba8Unorm,
                        wgpu::TextureSampleType::Depth => wgpu::TextureFormat::Depth32Float,
                        wgpu::TextureSampleType::Sint => wgpu::TextureFormat::Rgba8Sint,
                        wgpu::TextureSampleType::Uint => wgpu::TextureFormat::Rgba8Uint,
                    },
                    usage,
                    ..super::compat::TEXTURE
                });
                let view = wgpu::TextureViewDescriptor { dimension: Some(view_dimension), ..Default::default() };
                Some(Asset::View(texture.create_view(&view)))
            }
            _ => None,
        })
    }
}
