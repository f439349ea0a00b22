//! Descriptor sets, their layouts and samplers.

use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;
use frameloom_plan::{Few, sync::ImageLayout};

use super::{
    barrier,
    device::{Device, Owned, conv, refused},
};
use crate::{
    Error, Sampler,
    device::{Asset, Cache, Layout},
};

/// A layout's entries, with the positions of those that are subpass inputs.
type SetLayoutKey = (Vec<wgpu::BindGroupLayoutEntry>, Few<usize>);

pub(super) struct SetLayout {
    pub handle: Owned<vk::DescriptorSetLayout>,
    /// Each entry's number, type and count.
    bindings: Vec<(u32, vk::DescriptorType, u32)>,
    has_arrays: bool,
}

/// What fills one entry.
pub(super) enum Descriptor {
    Image(vk::ImageView, vk::ImageLayout),
    Buffer { buffer: vk::Buffer, offset: u64, range: u64 },
    Sampler(Sampler),
}

impl Descriptor {
    /// `layout` is the one that a texture will be in.
    pub fn of_asset(device: &Device, asset: &Asset, layout: ImageLayout) -> Result<Self, Error> {
        match asset {
            Asset::View(view) => {
                device.image(view.texture())?;
                Ok(Self::Image(device.view(view)?, barrier::layout(layout, view.texture().format())))
            }
            Asset::Buffer(buffer, span) => Self::buffer(device, span.of(buffer)),
            Asset::Sampler(sampler) => Ok(Self::Sampler(*sampler)),
            Asset::WgpuSampler(_) => Err(super::fallback::met_wgpu_sampler()),
            Asset::Tlas { .. } | Asset::External(_) => Err(Error::internal("a native step binds what only wgpu can")),
        }
    }

    pub fn buffer(
        device: &Device,
        wgpu::BufferBinding { buffer, offset, size }: wgpu::BufferBinding,
    ) -> Result<Self, Error> {
        Ok(Self::Buffer {
            buffer: device.buffer(buffer)?,
            offset,
            range: size.map_or(buffer.size() - offset, u64::from),
        })
    }
}

/// A descriptor set. Its maker holds the views and buffers in it.
pub(super) struct Set {
    pub raw: vk::DescriptorSet,
    _pool: Arc<Owned<vk::DescriptorPool>>,
    layout: Arc<SetLayout>,
    samplers: Few<Arc<Owned<vk::Sampler>>>,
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
                    .descriptor_count(entry.count.map_or(1, u32::from))
                    .stage_flags(conv::map_shader_stage(entry.visibility))
            };
            let bindings: Vec<_> = entries.iter().enumerate().map(binding).collect();
            // wgpu's limits for arrays are those of descriptors that can be updated after binding.
            let mut of_arrays = vk::DescriptorBindingFlags::UPDATE_AFTER_BIND;
            if device.partially_bound {
                of_arrays |= vk::DescriptorBindingFlags::PARTIALLY_BOUND;
            }
            let flags: Vec<_> =
                entries.iter().map(|entry| entry.count.map_or(Default::default(), |_| of_arrays)).collect();
            let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
            let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let has_arrays = entries.iter().any(|entry| entry.count.is_some());
            if has_arrays {
                info = info.flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL).push_next(&mut flags);
            }
            // SAFETY: wgpu has accepted these entries.
            let handle = unsafe {
                device.own(device.create_descriptor_set_layout(&info, None), ash::Device::destroy_descriptor_set_layout)
            }?;
            let bindings =
                bindings.iter().map(|one| (one.binding, one.descriptor_type, one.descriptor_count)).collect();
            Ok(SetLayout { handle, bindings, has_arrays })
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
                .min_lod(sampler.lod[0])
                .max_lod(sampler.lod[1])
                .border_color(sampler.border.map(conv::map_border_color).unwrap_or_default())
                .compare_enable(sampler.compare.is_some())
                .compare_op(sampler.compare.map(conv::map_comparison).unwrap_or_default())
                .anisotropy_enable(anisotropic && sampler.anisotropy > 1)
                .max_anisotropy(sampler.anisotropy.min(16).into());
            // SAFETY: wgpu has accepted this description.
            unsafe { device.own(device.create_sampler(&info, None), ash::Device::destroy_sampler) }
        })
    }

    /// The set has no contents yet.
    pub fn allocate(&self, device: &Arc<Device>, layout: Arc<SetLayout>) -> Result<Set, Error> {
        let mut shared = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = match layout.has_arrays {
            true => {
                let sizes = layout
                    .bindings
                    .iter()
                    .map(|&(_, ty, count)| vk::DescriptorPoolSize { ty, descriptor_count: count });
                create_pool(device, 1, &sizes.collect::<Vec<_>>(), vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)?
            }
            false => Pool::take_room(&mut shared, device, layout.bindings.len() as u32)?,
        };
        let layouts = [layout.handle.raw];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts);
        // SAFETY: the pool is locked and has room.
        let raw = unsafe { device.allocate_descriptor_sets(&info) }.map_err(refused)?[0];
        Ok(Set { raw, _pool: pool, layout, samplers: Few::new() })
    }

    /// `contents` come beside the layout's entries, and wgpu must have accepted them for it.
    pub fn set(
        &self,
        device: &Arc<Device>,
        layout: Arc<SetLayout>,
        contents: impl Iterator<Item = Result<Descriptor, Error>>,
    ) -> Result<Set, Error> {
        let mut set = self.allocate(device, layout)?;
        for (position, descriptor) in contents.enumerate() {
            // SAFETY: nothing else has the set yet.
            unsafe { self.write(device, &mut set, position, 0, descriptor?) }?;
        }
        Ok(set)
    }

    /// Writes one element of the layout's entry at `position`.
    ///
    /// # Safety
    ///
    /// No command buffer may use the set, and wgpu must have accepted the descriptor for that entry.
    pub unsafe fn write(
        &self,
        device: &Arc<Device>,
        set: &mut Set,
        position: usize,
        element: u32,
        descriptor: Descriptor,
    ) -> Result<(), Error> {
        let (mut image, mut buffer) = ([vk::DescriptorImageInfo::default()], [vk::DescriptorBufferInfo::default()]);
        match descriptor {
            Descriptor::Image(view, layout) => image[0] = image[0].image_view(view).image_layout(layout),
            Descriptor::Buffer { buffer: raw, offset, range } => {
                buffer[0] = buffer[0].buffer(raw).offset(offset).range(range)
            }
            Descriptor::Sampler(sampler) => {
                let sampler = self.sampler(device, sampler)?;
                image[0].sampler = sampler.raw;
                if !set.samplers.iter().any(|held| Arc::ptr_eq(held, &sampler)) {
                    set.samplers.push(sampler);
                }
            }
        }
        let (binding, ty, _) = set.layout.bindings[position];
        let write = vk::WriteDescriptorSet::default().dst_set(set.raw).dst_binding(binding).descriptor_type(ty);
        let write = write.dst_array_element(element).image_info(&image).buffer_info(&buffer);
        // SAFETY: see above. The type picks the one of the two that is filled in.
        unsafe { device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }
}

impl Pool {
    /// The pool for one more set of `needed` descriptors.
    fn take_room(
        current: &mut Option<Self>,
        device: &Arc<Device>,
        needed: u32,
    ) -> Result<Arc<Owned<vk::DescriptorPool>>, Error> {
        use vk::DescriptorType as Type;
        const SETS: u32 = 64;
        const TYPES: [Type; 8] = [
            Type::SAMPLER,
            Type::SAMPLED_IMAGE,
            Type::STORAGE_IMAGE,
            Type::INPUT_ATTACHMENT,
            Type::UNIFORM_BUFFER,
            Type::UNIFORM_BUFFER_DYNAMIC,
            Type::STORAGE_BUFFER,
            Type::STORAGE_BUFFER_DYNAMIC,
        ];
        current.take_if(|pool| pool.sets == 0 || pool.descriptors < needed);
        let pool = match current {
            Some(pool) => pool,
            none => {
                let descriptors = needed.max(4 * SETS);
                let sizes = TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: descriptors });
                none.insert(Self {
                    handle: create_pool(device, SETS, &sizes, Default::default())?,
                    sets: SETS,
                    descriptors,
                })
            }
        };
        (pool.sets, pool.descriptors) = (pool.sets - 1, pool.descriptors - needed);
        Ok(pool.handle.clone())
    }
}

fn create_pool(
    device: &Arc<Device>,
    sets: u32,
    sizes: &[vk::DescriptorPoolSize],
    flags: vk::DescriptorPoolCreateFlags,
) -> Result<Arc<Owned<vk::DescriptorPool>>, Error> {
    let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets).pool_sizes(sizes);
    // SAFETY: no count is zero.
    unsafe { device.own(device.create_descriptor_pool(&info, None), ash::Device::destroy_descriptor_pool) }
        .map(Arc::new)
}
