//! Descriptor sets, their layouts and samplers.

use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;
use frameloom_plan::Few;

use super::{
    barrier,
    device::{Device, Owned, conv, refused},
};
use crate::{
    Error, Sampler,
    device::{Cache, Layout},
};

/// A layout's entries, with the positions of those that are subpass inputs.
type SetLayoutKey = (Vec<wgpu::BindGroupLayoutEntry>, Few<usize>);

pub(super) struct SetLayout {
    pub handle: Owned<vk::DescriptorSetLayout>,
    /// Each entry's number and type.
    bindings: Vec<(u32, vk::DescriptorType)>,
}

/// What fills one entry.
pub(super) enum Descriptor {
    Image(vk::ImageView, vk::ImageLayout),
    Buffer { buffer: vk::Buffer, offset: u64, range: u64 },
    Sampler(Sampler),
}

impl Descriptor {
    pub fn asset_view(device: &Device, view: &wgpu::TextureView) -> Result<Self, Error> {
        device.image(view.texture())?;
        let layout = barrier::layout(frameloom_plan::sync::ImageLayout::ReadOnly, view.texture().format());
        Ok(Self::Image(device.view(view)?, layout))
    }

    pub fn buffer(
        device: &Device,
        wgpu::BufferBinding { buffer, offset, size }: wgpu::BufferBinding,
    ) -> Result<Self, Error> {
        Ok(Self::Buffer { buffer: device.buffer(buffer)?, offset, range: size.map_or(buffer.size(), u64::from) })
    }
}

/// A descriptor set. Its maker holds the views and buffers in it.
pub(super) struct Set {
    pub raw: vk::DescriptorSet,
    _pool: Arc<Owned<vk::DescriptorPool>>,
    _layout: Arc<SetLayout>,
    _samplers: Few<Arc<Owned<vk::Sampler>>>,
}

/// Sets are never freed one by one: a small pool is filled, and goes with its last set.
struct Pool {
    handle: Arc<Owned<vk::DescriptorPool>>,
    sets: u32,
    /// It has at least this many left of every type.
    descriptors: u32,
}

#[derive(Default)]
pub(super) struct Descriptors {
    layouts: Cache<SetLayoutKey, SetLayout>,
    samplers: Cache<Sampler, Owned<vk::Sampler>>,
    pool: Mutex<Option<Pool>>,
}

impl Descriptors {
    pub fn trim(&self) {
        self.layouts.keep_spare(512);
        self.samplers.keep_spare(256);
    }

    /// Equal layouts are the same object. A group that a pipeline leaves out has an empty one.
    pub fn layout(
        &self,
        device: &Arc<Device>,
        layout: Option<&Layout>,
        inputs: Few<usize>,
    ) -> Result<Arc<SetLayout>, Error> {
        let entries = layout.map(|layout| layout.key.entries.clone()).unwrap_or_default();
        self.layouts.get((entries, inputs), 0, |(entries, inputs)| {
            let binding = |(position, entry): (usize, &wgpu::BindGroupLayoutEntry)| {
                let is_input = inputs.contains(&position);
                vk::DescriptorSetLayoutBinding::default()
                    .binding(entry.binding)
                    .descriptor_type(if is_input {
                        vk::DescriptorType::INPUT_ATTACHMENT
                    } else {
                        conv::map_binding_type(entry.ty)
                    })
                    .descriptor_count(1)
                    .stage_flags(conv::map_shader_stage(entry.visibility))
            };
            let bindings: Vec<_> = entries.iter().enumerate().map(binding).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: wgpu has accepted these entries.
            let handle = unsafe {
                device.own(device.create_descriptor_set_layout(&info, None), ash::Device::destroy_descriptor_set_layout)
            }?;
            Ok(SetLayout { handle, bindings: bindings.iter().map(|one| (one.binding, one.descriptor_type)).collect() })
        })
    }

    fn sampler(&self, device: &Arc<Device>, sampler: Sampler) -> Result<Arc<Owned<vk::Sampler>>, Error> {
        self.samplers.get(sampler, 0, |sampler| {
            let anisotropic = device.core.downlevel().contains(wgpu::DownlevelFlags::ANISOTROPIC_FILTERING);
            let [u, v, w] = sampler.address.map(conv::map_address_mode);
            let info = vk::SamplerCreateInfo::default()
                .mag_filter(conv::map_filter_mode(sampler.mag))
                .min_filter(conv::map_filter_mode(sampler.min))
                .mipmap_mode(conv::map_mip_filter_mode(sampler.mip))
                .address_mode_u(u)
                .address_mode_v(v)
                .address_mode_w(w)
                .max_lod(sampler.descriptor().lod_max_clamp)
                .compare_enable(sampler.compare.is_some())
                .compare_op(sampler.compare.map(conv::map_comparison).unwrap_or_default())
                .anisotropy_enable(anisotropic && sampler.anisotropy > 1)
                .max_anisotropy(sampler.anisotropy.min(16).into());
            // SAFETY: wgpu has accepted this description.
            unsafe { device.own(device.create_sampler(&info, None), ash::Device::destroy_sampler) }
        })
    }

    fn allocate(&self, device: &Arc<Device>, layout: Arc<SetLayout>) -> Result<Set, Error> {
        use vk::DescriptorType as Type;
        const SETS: u32 = 64;
        let (needed, mut current) =
            (layout.bindings.len() as u32, self.pool.lock().unwrap_or_else(PoisonError::into_inner));
        current.take_if(|pool| pool.sets == 0 || pool.descriptors < needed);
        let pool = match &mut *current {
            Some(pool) => pool,
            none => {
                let descriptors = needed.max(4 * SETS);
                let types = [
                    Type::SAMPLER,
                    Type::SAMPLED_IMAGE,
                    Type::STORAGE_IMAGE,
                    Type::INPUT_ATTACHMENT,
                    Type::UNIFORM_BUFFER,
                    Type::STORAGE_BUFFER,
                ];
                let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: descriptors });
                let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS).pool_sizes(&sizes);
                // SAFETY: no count is zero.
                let handle = unsafe {
                    device.own(device.create_descriptor_pool(&info, None), ash::Device::destroy_descriptor_pool)
                }?;
                none.insert(Pool { handle: Arc::new(handle), sets: SETS, descriptors })
            }
        };
        (pool.sets, pool.descriptors) = (pool.sets - 1, pool.descriptors - needed);
        let layouts = [layout.handle.raw];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle.raw).set_layouts(&layouts);
        // SAFETY: the pool is locked and has room.
        let raw = unsafe { device.allocate_descriptor_sets(&info) }.map_err(refused)?[0];
        Ok(Set { raw, _pool: pool.handle.clone(), _layout: layout, _samplers: Few::new() })
    }

    /// `contents` come beside the layout's entries, and wgpu must have accepted them for it.
    pub fn set(
        &self,
        device: &Arc<Device>,
        layout: Arc<SetLayout>,
        contents: impl Iterator<Item = Result<Descriptor, Error>>,
    ) -> Result<Set, Error> {
        let mut set = self.allocate(device, layout.clone())?;
        for (&(binding, ty), descriptor) in layout.bindings.iter().zip(contents) {
            let (mut image, mut buffer) = ([vk::DescriptorImageInfo::default()], [vk::DescriptorBufferInfo::default()]);
            match descriptor? {
                Descriptor::Image(view, layout) => image[0] = image[0].image_view(view).image_layout(layout),
                Descriptor::Buffer { buffer: raw, offset, range } => {
                    buffer[0] = buffer[0].buffer(raw).offset(offset).range(range)
                }
                Descriptor::Sampler(sampler) => {
                    let sampler = self.sampler(device, sampler)?;
                    image[0].sampler = sampler.raw;
                    set._samplers.push(sampler);
                }
            }
            let write = vk::WriteDescriptorSet::default().dst_set(set.raw).dst_binding(binding).descriptor_type(ty);
            // SAFETY: nothing else has the set yet, and the type picks the one of the two that is filled in.
            unsafe { device.update_descriptor_sets(&[write.image_info(&image).buffer_info(&buffer)], &[]) };
        }
        Ok(set)
    }
}
