//! What this executor needs of wgpu's insides. wgpu 31 hands them out, and on wgpu 30 they are found another way.

use ash::vk;
use rustc_hash::FxHashMap;
use wgpu::TextureUses;

pub(super) use self::version::*;
use super::device::Api;
use crate::{
    Error,
    device::{Gpu, Object},
    program::Allocation,
};

#[cfg(feature = "wgpu-31")]
mod version {
    use std::{
        any::Any,
        sync::{Arc, Weak},
    };

    use wgpu::wgc::{self, resource::ParentDevice};

    use super::*;

    pub const DEPTH_STENCIL_WRITE: TextureUses = TextureUses::DEPTH_WRITE.union(TextureUses::STENCIL_WRITE);

    /// Keeps the Vulkan device alive. Unlike a queue, it may be held by the work that waits on that queue.
    pub struct Core(Arc<wgc::device::Device>);

    impl Core {
        pub fn new(device: &wgpu::Device) -> Option<Self> {
            device.as_core().map(Self)
        }

        pub fn downlevel(&self) -> wgpu::DownlevelFlags {
            self.0.downlevel().flags
        }

        pub fn format(&self, format: wgpu::TextureFormat) -> vk::Format {
            // SAFETY: the adapter is only asked a question.
            let adapter = unsafe { self.0.adapter().clone().as_hal::<Api>() };
            adapter.map_or(vk::Format::UNDEFINED, |adapter| adapter.texture_format_as_raw(format))
        }

        /// Refuses what `create_texture` would.
        pub fn check_texture(&self, descriptor: &wgpu::TextureDescriptor) -> Result<(), Error> {
            let descriptor = descriptor.map_label_and_view_formats(|label| label.map(Into::into), |all| all.to_vec());
            let checked = self.0.validate_texture_descriptor(&descriptor);
            checked.map_err(|error| Error::Gpu { pass: None, cause: error.to_string() })
        }

        pub fn owns_texture(&self, texture: &wgpu::Texture) -> bool {
            texture.as_core().is_some_and(|core| core.same_device(&self.0).is_ok())
        }

        pub fn owns_buffer(&self, buffer: &wgpu::Buffer) -> bool {
            // SAFETY: nothing is done to the buffer.
            unsafe { buffer.as_core() }.is_some_and(|core| core.same_device(&self.0).is_ok())
        }
    }

    fn core(object: &Object) -> Option<Arc<dyn Any + Send + Sync>> {
        Some(match object {
            Object::Texture(texture) => texture.as_core()?,
            // SAFETY: nothing is done to the buffer.
            Object::Buffer(buffer) => unsafe { buffer.as_core() }?,
        })
    }

    /// The same number for two handles of one object, and for no other while that lives.
    pub fn identity(object: &Object) -> u64 {
        core(object).map_or(0, |core| Arc::as_ptr(&core).addr() as u64)
    }

    /// A set of objects that keeps none of them alive. Its weak handles keep their identities from being reused.
    #[derive(Default)]
    pub struct WeakSet(FxHashMap<u64, Weak<dyn Any + Send + Sync>>);

    impl WeakSet {
        pub fn contains(&self, identity: u64) -> bool {
            self.0.contains_key(&identity)
        }

        pub fn insert(&mut self, object: &Object) {
            if self.0.len() == self.0.capacity() {
                self.0.retain(|_, object| object.strong_count() > 0);
                self.0.reserve(self.0.len());
            }
            self.0.extend(core(object).map(|core| (identity(object), Arc::downgrade(&core))));
        }
    }

    /// `create_texture_from_hal`, with its contract, for a texture that wgpu must not zero.
    pub unsafe fn adopt_texture(
        device: &wgpu::Device,
        texture: wgpu::hal::vulkan::Texture,
        descriptor: &wgpu::TextureDescriptor,
        state: TextureUses,
    ) -> wgpu::Texture {
        // SAFETY: the caller keeps the same contract.
        unsafe { device.create_texture_from_hal::<Api>(texture, descriptor, state, true) }
    }

    /// Has wgpu take textures for written, which native steps write without its knowledge.
    pub struct NativeWrites(Vec<wgpu::Texture>);

    impl NativeWrites {
        /// Whether transient textures have to be zeroed through wgpu once, as kept ones are.
        pub const NEEDS_ZEROING: bool = false;

        pub fn new<'a>(textures: impl Iterator<Item = (&'a wgpu::Texture, &'a Allocation)>) -> Self {
            Self(textures.map(|(texture, _)| texture.clone()).collect())
        }

        pub fn announce(&self, _: &Gpu) -> Result<(), Error> {
            // SAFETY: each has been zeroed, or else the plan reads nothing of it that it has not written.
            self.0.iter().for_each(|texture| unsafe { texture.mark_externally_initialized() });
            Ok(())
        }
    }
}

#[cfg(feature = "wgpu-30")]
mod version {
    use std::{
        hash::{Hash, Hasher},
        sync::{Mutex, PoisonError},
    };

    use wgpu::hal;

    use super::*;
    use crate::{
        device::{catch, clear_view, layer_view},
        exec::vulkan::foreign::{READABLE, transition},
        program::Origin,
    };

    pub const DEPTH_STENCIL_WRITE: TextureUses = TextureUses::DEPTH_STENCIL_WRITE;

    /// Keeps the Vulkan device alive. Unlike a queue, it may be held by the work that waits on that queue.
    pub struct Core {
        /// A second wrapper of the device's adapter. It must go before the device, which holds the instance.
        adapter: hal::ExposedAdapter<Api>,
        device: wgpu::Device,
        owned: Mutex<WeakSet>,
    }

    impl Core {
        pub fn new(device: &wgpu::Device) -> Option<Self> {
            // SAFETY: the wrapper describes the device's own instance. Given a drop callback, it does not destroy that.
            let adapter = unsafe {
                let hal = device.as_hal::<Api>()?;
                let shared = hal.shared_instance();
                let instance = hal::vulkan::Instance::from_raw(
                    shared.entry().clone(),
                    shared.raw_instance().clone(),
                    shared.instance_api_version(),
                    0,
                    None,
                    shared.extensions().to_vec(),
                    wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
                    Default::default(),
                    false,
                    Some(Box::new(|| {})),
                );
                instance.ok()?.expose_adapter(hal.raw_physical_device())?
            };
            Some(Self { adapter, device: device.clone(), owned: Mutex::default() })
        }

        pub fn downlevel(&self) -> wgpu::DownlevelFlags {
            self.adapter.capabilities.downlevel.flags
        }

        pub fn format(&self, format: wgpu::TextureFormat) -> vk::Format {
            self.adapter.adapter.texture_format_as_raw(format)
        }

        /// Refuses what `create_texture` would, by creating a texture that is alike but small.
        pub fn check_texture(&self, descriptor: &wgpu::TextureDescriptor) -> Result<(), Error> {
            let (width, height) = descriptor.format.block_dimensions();
            let size = wgpu::Extent3d { width, height, ..descriptor.size };
            let small = wgpu::TextureDescriptor { size, mip_level_count: 1, ..*descriptor };
            catch(&self.device, || drop(self.device.create_texture(&small)))
        }

        pub fn owns_texture(&self, texture: &wgpu::Texture) -> bool {
            self.owns(&Object::Texture(texture.clone()))
        }

        pub fn owns_buffer(&self, buffer: &wgpu::Buffer) -> bool {
            self.owns(&Object::Buffer(buffer.clone()))
        }

        /// An encoder refuses another device's object. Each is tried once, in commands that are never submitted.
        fn owns(&self, object: &Object) -> bool {
            let mut owned = self.owned.lock().unwrap_or_else(PoisonError::into_inner);
            let try_it = || {
                let mut encoder = self.device.create_command_encoder(&Default::default());
                transition(&mut encoder, std::iter::once((object, READABLE)));
                encoder.finish()
            };
            if !owned.contains(identity(object)) && catch(&self.device, try_it).is_ok() {
                owned.insert(object);
            }
            owned.contains(identity(object))
        }
    }

    /// A handle hashes as its id: a slot in the low half, and in the high half how often that slot has been reused.
    struct IdReader(u64);

    impl Hasher for IdReader {
        fn finish(&self) -> u64 {
            self.0
        }

        fn write(&mut self, _: &[u8]) {}

        fn write_u64(&mut self, id: u64) {
            self.0 = id;
        }
    }

    /// The same number for two handles of one object, and for no other of its instance.
    pub fn identity(object: &Object) -> u64 {
        /// Textures and buffers count their slots apart.
        const BUFFER: u64 = 1 << 31;
        let mut reader = IdReader(0);
        match object {
            Object::Texture(texture) => texture.hash(&mut reader),
            Object::Buffer(buffer) => buffer.hash(&mut reader),
        }
        reader.finish() | if object.buffer().is_some() { BUFFER } else { 0 }
    }

    /// A set of objects that keeps none of them alive. It is keyed by slot, so a dead one gives way to its successor.
    #[derive(Default)]
    pub struct WeakSet(FxHashMap<u32, u64>);

    impl WeakSet {
        pub fn contains(&self, identity: u64) -> bool {
            self.0.get(&(identity as u32)) == Some(&identity)
        }

        pub fn insert(&mut self, object: &Object) {
            let identity = identity(object);
            self.0.insert(identity as u32, identity);
        }
    }

    /// `create_texture_from_hal`, with its contract, for a texture that wgpu must not zero.
    pub unsafe fn adopt_texture(
        device: &wgpu::Device,
        texture: hal::vulkan::Texture,
        descriptor: &wgpu::TextureDescriptor,
        state: TextureUses,
    ) -> wgpu::Texture {
        // SAFETY: the caller keeps the same contract.
        unsafe { device.create_texture_from_hal::<Api>(texture, descriptor, state) }
    }

    /// Has wgpu take textures for written, which native steps write without its knowledge.
    ///
    /// wgpu 30 cannot be told, so the planner lets it discard nothing. What the user's own passes may have discarded
    /// is loaded and stored before each frame, which has wgpu zero it then and not after the native write.
    pub struct NativeWrites(Vec<wgpu::TextureView>);

    impl NativeWrites {
        /// Whether transient textures have to be zeroed through wgpu once, as kept ones are.
        pub const NEEDS_ZEROING: bool = true;

        pub fn new<'a>(textures: impl Iterator<Item = (&'a wgpu::Texture, &'a Allocation)>) -> Self {
            let discardable = textures.filter(|(texture, planned)| {
                matches!(planned.origin, Origin::Import(_) | Origin::Target(_) | Origin::Transient)
                    && !planned.owned
                    && texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
                    && texture.dimension() == wgpu::TextureDimension::D2
            });
            let mut views = Vec::new();
            for (texture, _) in discardable {
                for mip in 0..texture.mip_level_count() {
                    views.extend((0..texture.depth_or_array_layers()).map(|layer| layer_view(texture, mip, layer)));
                }
            }
            Self(views)
        }

        pub fn announce(&self, gpu: &Gpu) -> Result<(), Error> {
            if self.0.is_empty() {
                return Ok(());
            }
            catch(&gpu.device, || {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                self.0.iter().for_each(|view| clear_view(&mut encoder, view, Default::default(), [false; 2]));
                gpu.queue.submit([encoder.finish()]);
            })
        }
    }
}
