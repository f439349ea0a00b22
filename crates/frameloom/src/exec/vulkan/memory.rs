//! Heaps, and the images that this executor creates in them and lends to wgpu as textures.

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use ash::vk;
use frameloom_plan::{AllocationId, MemoryRequirements, TextureShape, Usage, sync::State};
use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::hal;

use super::{
    Vulkan, barrier,
    device::{Api, Device, Owned, refused},
    image::{create_image, image_usage},
};
use crate::{
    Error, Settings,
    device::{Cache, Gpu, catch, texture_descriptor},
    exec::Fit,
    program::{Origin, Program},
};

/// Freed with its last image. wgpu may do that, so it holds nothing of wgpu's.
struct Memory {
    device: ash::Device,
    raw: vk::DeviceMemory,
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: its images are gone, and whoever held the last of them or the heap holds the device.
        unsafe { self.device.free_memory(self.raw, None) }
    }
}

/// An image's offset, shape and usages.
type Tenant = (u64, TextureShape, Usage, vk::ImageUsageFlags);

struct Heap {
    memory: Arc<Memory>,
    bytes: u64,
    memory_type: u32,
    /// The output size that it last served, unless it is one image's own.
    shared_at: Mutex<Option<[u32; 2]>>,
    is_outgrown: AtomicBool,
    /// The images that only native steps use. wgpu tracks no state for those, so equal tenants of the same bytes can be one
    /// image, in one program or in several.
    images: Mutex<FxHashMap<Tenant, Weak<wgpu::Texture>>>,
    device: Arc<Device>,
}

impl Heap {
    fn shared_at(&self) -> MutexGuard<'_, Option<[u32; 2]>> {
        self.shared_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn images(&self) -> MutexGuard<'_, FxHashMap<Tenant, Weak<wgpu::Texture>>> {
        self.images.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Allocating takes milliseconds, so a heap serves every render scale and outlasts a small resize. After a large one
    /// it is given back.
    fn suits(&self, wanted: &frameloom_plan::Heap, size: [u32; 2]) -> bool {
        self.memory_type == wanted.memory_type
            && self.bytes >= wanted.bytes
            && self.shared_at().is_some_and(|served| served == size || self.is_snug(wanted.bytes))
            && !self.is_outgrown.load(Relaxed)
    }

    fn is_snug(&self, wanted: u64) -> bool {
        self.bytes <= wanted + wanted / 4
    }
}

/// Only one plan runs at a time, so plans share heaps. One lives for as long as a program is bound to it.
#[derive(Default)]
pub(super) struct Heaps {
    all: Mutex<Vec<Weak<Heap>>>,
    requirements: Cache<(TextureShape, vk::ImageUsageFlags), MemoryRequirements>,
}

impl Heaps {
    fn live(&self) -> Vec<Arc<Heap>> {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|heap| heap.strong_count() > 0);
        all.iter().filter_map(Weak::upgrade).collect()
    }

    /// Lazily allocated memory counts as nothing.
    pub fn bytes(&self) -> u64 {
        let is_lazy = |heap: &Heap| {
            let flags = heap.device.memory.memory_types[heap.memory_type as usize].property_flags;
            flags.contains(vk::MemoryPropertyFlags::LAZILY_ALLOCATED)
        };
        self.live().iter().filter(|heap| !is_lazy(heap)).map(|heap| heap.bytes).sum()
    }

    fn allocate(
        &self,
        gpu: &Gpu,
        device: &Arc<Device>,
        bytes: u64,
        memory_type: u32,
        shared_at: Option<[u32; 2]>,
    ) -> Result<Arc<Heap>, Error> {
        let heap = device.memory.memory_types[memory_type as usize].heap_index;
        if bytes > device.memory.memory_heaps[heap as usize].size {
            return Err(Error::OutOfMemory);
        }
        let info = vk::MemoryAllocateInfo::default().allocation_size(bytes).memory_type_index(memory_type);
        // SAFETY: the type is the device's, and its heap is large enough.
        let raw = unsafe { device.allocate_memory(&info, None) }.map_err(refused)?;
        let memory = Arc::new(Memory { device: ash::Device::clone(device), raw });
        check_budget(gpu)?;
        let heap = Arc::new(Heap {
            memory,
            bytes,
            memory_type,
            shared_at: shared_at.into(),
            is_outgrown: false.into(),
            images: Mutex::default(),
            device: device.clone(),
        });
        self.all.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&heap));
        Ok(heap)
    }
}

/// Fails once the process is past wgpu's `MemoryBudgetThresholds`.
///
/// wgpu does not tell what those are, but for each texture it compares them with the driver's figures, which count heaps.
fn check_budget(gpu: &Gpu) -> Result<(), Error> {
    let smallest = wgpu::TextureDescriptor {
        format: wgpu::TextureFormat::R8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        ..crate::compat::TEXTURE
    };
    catch(&gpu.device, || drop(gpu.device.create_texture(&smallest)))
}

impl Vulkan {
    /// What the driver wants for a texture. One that it refuses has no size, so the planner leaves it to wgpu.
    pub fn requirements(&self, shape: &TextureShape, usage: Usage, input: bool, poison: bool) -> MemoryRequirements {
        let key = (shape.clone(), image_usage(shape.format, usage.texture, input, poison));
        let ask = |(shape, flags): &(_, _)| create_image(&self.device, shape, usage, *flags).map(|(_, needs)| needs);
        let known = self.heaps.requirements.get(key, 0, ask);
        known.map_or(MemoryRequirements { bytes: 0, alignment: 1, memory_type: 0 }, |needs| *needs)
    }
}

/// The images of one plan.
pub(super) struct Images {
    /// By allocation.
    textures: Vec<Option<Arc<wgpu::Texture>>>,
    /// The program's, then those of single images.
    heaps: Vec<Arc<Heap>>,
    /// The bytes that it needs of each of the program's.
    needs: Vec<u64>,
}

impl Images {
    pub fn new(vulkan: &Vulkan, gpu: &Gpu, program: &Program, settings: &Settings) -> Result<Self, Error> {
        let size = program.output_size;
        let (device, mut spare, mut heaps) = (&vulkan.device, vulkan.heaps.live(), Vec::<Arc<Heap>>::new());
        vulkan.heaps.requirements.keep_spare(4096);
        spare.sort_by_key(|heap| heap.bytes);
        // A window that is being dragged larger will want more again in a moment.
        let resizing = spare.iter().any(|heap| heap.shared_at().is_some_and(|served| served != size));
        for wanted in &program.heaps {
            let allocate = |bytes| vulkan.heaps.allocate(gpu, device, bytes, wanted.memory_type, Some(size));
            let heap = match spare.iter().position(|heap| heap.suits(wanted, size)) {
                Some(position) => spare.remove(position),
                None if resizing => allocate(wanted.bytes + wanted.bytes / 8).or_else(|_| allocate(wanted.bytes))?,
                None => allocate(wanted.bytes)?,
            };
            *heap.shared_at() = Some(size);
            heap.images().retain(|_, image| image.strong_count() > 0);
            heaps.push(heap);
        }
        for left in spare.iter().filter(|heap| *heap.shared_at() == Some(size)) {
            let is_larger = |heap: &Arc<Heap>| heap.memory_type == left.memory_type && heap.bytes > left.bytes;
            left.is_outgrown.fetch_or(heaps.iter().any(is_larger), Relaxed);
        }
        let borrowed = program.native_runs.iter().flat_map(|run| &run.borrowed).map(|&(id, _)| id);
        let lent: FxHashSet<_> = borrowed.chain(program.left_with_wgpu.iter().copied()).collect();
        let mut textures = vec![None; program.allocations.len()];
        for (id, planned) in program.allocations.iter().enumerate().filter(|(_, planned)| planned.owned) {
            let Some(shape) = planned.shape.texture() else { continue };
            let usage = image_usage(shape.format, planned.usage.texture, planned.input_attachment, settings.poison);
            let only_native =
                !lent.contains(&id) && program.steps[planned.steps.clone()].iter().all(|step| step.native.is_some());
            let shared = match planned.origin {
                Origin::Placed { heap, offset } if only_native => {
                    Some((heap, (offset, shape.clone(), planned.usage, usage)))
                }
                _ => None,
            };
            textures[id] = shared.as_ref().and_then(|(heap, tenant)| heaps[*heap].images().get(tenant)?.upgrade());
            if textures[id].is_some() {
                continue;
            }
            let (image, needs) = create_image(device, shape, planned.usage, usage)?;
            let (heap, offset) = match planned.origin {
                Origin::Placed { heap, offset } => (heap, offset),
                _ => {
                    heaps.push(vulkan.heaps.allocate(gpu, device, needs.bytes, needs.memory_type, None)?);
                    (heaps.len() - 1, 0)
                }
            };
            let memory = heaps[heap].memory.clone();
            // SAFETY: the planner placed it by the requirements of an equal image.
            unsafe { device.bind_image_memory(image.raw, memory.raw, offset) }.map_err(refused)?;
            let descriptor = texture_descriptor(&planned.name, shape, planned.usage);
            let rest = planned.rest_state.ok_or_else(|| Error::internal("a native texture has no rest state"))?;
            let texture = textures[id].insert(Arc::new(wrap(gpu, image, memory, &descriptor, rest)?));
            if let Some((heap, tenant)) = shared {
                heaps[heap].images().insert(tenant, Arc::downgrade(texture));
            }
        }
        Ok(Self { textures, heaps, needs: program.heaps.iter().map(|heap| heap.bytes).collect() })
    }

    pub fn fit(&self) -> Fit {
        let mut shared = self.heaps.iter().zip(&self.needs);
        if shared.clone().any(|(heap, _)| heap.is_outgrown.load(Relaxed)) {
            Fit::Outgrown
        } else if shared.any(|(heap, &needs)| !heap.is_snug(needs)) {
            Fit::Oversized
        } else {
            Fit::Good
        }
    }

    pub fn texture(&self, allocation: AllocationId) -> Option<&wgpu::Texture> {
        self.textures.get(allocation)?.as_deref()
    }
}

/// Gives an image to wgpu, which destroys it once neither a handle nor a submit of its own has it.
fn wrap(
    gpu: &Gpu,
    image: Owned<vk::Image>,
    memory: Arc<Memory>,
    descriptor: &wgpu::TextureDescriptor,
    rest: State,
) -> Result<wgpu::Texture, Error> {
    let label = descriptor.label.map(|name| name.replace('\0', " "));
    let hal_descriptor = hal::TextureDescriptor {
        label: label.as_deref(),
        size: descriptor.size,
        mip_level_count: descriptor.mip_level_count,
        sample_count: descriptor.sample_count,
        dimension: descriptor.dimension,
        format: descriptor.format,
        usage: wgpu::TextureUses::empty(),
        memory_flags: hal::MemoryFlags::empty(),
        view_formats: descriptor.view_formats.to_vec(),
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    };
    // SAFETY: the image matches the descriptor and has its memory, and only the callback destroys it. Each frame hands
    // it over in the rest state before wgpu uses it, and the plan reads nothing of it that it has not written.
    unsafe {
        let hal = gpu.device.as_hal::<Api>().ok_or(Error::DeviceLost)?;
        let image = image.release();
        let destroy = Box::new(move || memory.device.destroy_image(image, None));
        let texture = hal.texture_from_raw(image, &hal_descriptor, Some(destroy), hal::vulkan::TextureMemory::External);
        drop(hal);
        let state = barrier::texture_state(rest);
        catch(&gpu.device, || super::compat::adopt_texture(&gpu.device, texture, descriptor, state))
    }
}
