//! Reaches the Vulkan handles of wgpu's objects, and tells wgpu what state they have to be in.
//!
//! Each `as_hal` guard holds a lock on the whole device, so it is dropped as soon as the handle is copied.

use ash::vk;
use wgpu::{BufferTransition, BufferUses, TextureTransition, TextureUses, wgc::resource::ParentDevice};

use super::device::{Api, Device};
use crate::{Error, device::Object};

#[cold]
fn unusable(kind: &str) -> Error {
    let cause = format!("a {kind} that it uses is destroyed, invalid or from another device: replace it");
    Error::Gpu { pass: None, cause }
}

impl Device {
    pub fn image(&self, texture: &wgpu::Texture) -> Result<vk::Image, Error> {
        let ours = texture.as_core().filter(|core| core.same_device(&self.core).is_ok());
        // SAFETY: the image is not destroyed through this handle.
        ours.and_then(|core| unsafe { Some(core.as_hal::<Api>()?.raw_handle()) }).ok_or_else(|| unusable("texture"))
    }

    /// Its texture must have passed [`image`](Self::image).
    pub fn view(&self, view: &wgpu::TextureView) -> Result<vk::ImageView, Error> {
        // SAFETY: the view is not destroyed through this handle.
        unsafe { view.as_hal::<Api>().map(|view| view.raw_handle()) }.ok_or_else(|| unusable("texture"))
    }

    pub fn buffer(&self, buffer: &wgpu::Buffer) -> Result<vk::Buffer, Error> {
        // SAFETY: the buffer is neither destroyed nor mapped through these.
        let raw = unsafe {
            let ours = buffer.as_core().filter(|core| core.same_device(&self.core).is_ok());
            ours.and_then(|core| Some(core.as_hal::<Api>()?.raw_handle()))
        };
        raw.ok_or_else(|| unusable("buffer"))
    }

    pub fn check_alive(&self, object: &Object) -> Result<(), Error> {
        match object {
            Object::Texture(texture) => self.image(texture).map(drop),
            Object::Buffer(buffer) => self.buffer(buffer).map(drop),
        }
    }
}

/// The same number for two handles of one object, and for no other while that lives.
pub(super) fn identity(object: &Object) -> usize {
    let address = match object {
        Object::Texture(texture) => texture.as_core().map(|core| std::sync::Arc::as_ptr(&core).addr()),
        // SAFETY: nothing is done to the buffer.
        Object::Buffer(buffer) => unsafe { buffer.as_core() }.map(|core| std::sync::Arc::as_ptr(&core).addr()),
    };
    address.unwrap_or_default()
}

/// The state that wgpu has to put an object in. Only the half that matches its kind counts.
pub(super) type Wanted = (TextureUses, BufferUses);

/// How static assets are read.
pub(super) const READABLE: Wanted = (TextureUses::RESOURCE, super::barrier::BUFFER_READS);

pub(super) fn transition<'a>(
    encoder: &mut wgpu::CommandEncoder,
    objects: impl Iterator<Item = (&'a Object, Wanted)> + Clone,
) {
    let buffers =
        objects.clone().filter_map(|(object, (_, state))| Some(BufferTransition { buffer: object.buffer()?, state }));
    let textures = objects.filter_map(|(object, (state, _))| {
        Some(TextureTransition { texture: object.texture()?, selector: None, state })
    });
    encoder.transition_resources(buffers, textures);
}
