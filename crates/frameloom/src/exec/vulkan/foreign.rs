//! Reaches the Vulkan handles of wgpu's objects, and tells wgpu what state they have to be in.
//!
//! Each `as_hal` guard holds a lock on the whole device, so it is dropped as soon as the handle is copied.

use ash::vk;
use wgpu::{BufferTransition, BufferUses, TextureTransition, TextureUses};

pub(super) use super::compat::identity;
use super::device::{Api, Device};
use crate::{Error, device::Object};

#[cold]
fn unusable(kind: &str) -> Error {
    let cause = format!("a {kind} that it uses is destroyed, invalid or from another device: replace it");
    Error::Gpu { pass: None, cause }
}

impl Device {
    pub fn image(&self, texture: &wgpu::Texture) -> Result<vk::Image, Error> {
        // SAFETY: the image is not destroyed through this handle.
        let raw = unsafe { texture.as_hal::<Api>().map(|texture| texture.raw_handle()) };
        raw.filter(|_| self.core.owns_texture(texture)).ok_or_else(|| unusable("texture"))
    }

    /// Its texture must have passed [`image`](Self::image).
    pub fn view(&self, view: &wgpu::TextureView) -> Result<vk::ImageView, Error> {
        // SAFETY: the view is not destroyed through this handle.
        unsafe { view.as_hal::<Api>().map(|view| view.raw_handle()) }.ok_or_else(|| unusable("texture"))
    }

    pub fn buffer(&self, buffer: &wgpu::Buffer) -> Result<vk::Buffer, Error> {
        // SAFETY: the buffer is neither destroyed nor mapped through these.
        let raw = unsafe { buffer.as_hal::<Api>().map(|buffer| buffer.raw_handle()) };
        raw.filter(|_| self.core.owns_buffer(buffer)).ok_or_else(|| unusable("buffer"))
    }

    /// For an object that has passed [`check_alive`](Self::check_alive) before, and so is this device's.
    #[inline]
    pub fn check_still_alive(&self, object: &Object) -> Result<(), Error> {
        // SAFETY: the guards are dropped at once.
        unsafe {
            match object {
                Object::Texture(texture) => texture.as_hal::<Api>().map(drop).ok_or_else(|| unusable("texture")),
                Object::Buffer(buffer) => buffer.as_hal::<Api>().map(drop).ok_or_else(|| unusable("buffer")),
            }
        }
    }

    pub fn check_alive(&self, object: &Object) -> Result<(), Error> {
        match object {
            Object::Texture(texture) => self.image(texture).map(drop),
            Object::Buffer(buffer) => self.buffer(buffer).map(drop),
        }
    }
}

/// The state that wgpu has to put an object in. Only the half that matches its kind counts.
pub(super) type WgpuState = (TextureUses, BufferUses);

/// How static assets are read.
pub(super) const READABLE: WgpuState = (TextureUses::RESOURCE, super::barrier::BUFFER_READS);

pub(super) fn transition<'a>(
    encoder: &mut wgpu::CommandEncoder,
    objects: impl Iterator<Item = (&'a Object, WgpuState)> + Clone,
) {
    let buffers =
        objects.clone().filter_map(|(object, (_, state))| Some(BufferTransition { buffer: object.buffer()?, state }));
    let textures = objects.filter_map(|(object, (state, _))| {
        Some(TextureTransition { texture: object.texture()?, selector: None, state })
    });
    encoder.transition_resources(buffers, textures);
}
