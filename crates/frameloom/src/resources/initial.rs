//! What a persistent or history resource starts from, in place of its clear value.

use std::sync::Arc;

use bytemuck::NoUninit;
use frameloom_plan::{Lifetime, Part, Shape, TextureShape};

use super::{Buffer, BufferHandle, Entry, Handle, Resources, Texture, TextureHandle};
use crate::{
    Error,
    device::{Object, catch, copy_info},
};

/// The bytes of a buffer's start, or of some mips and layers.
#[derive(PartialEq)]
pub(super) struct InitialPart {
    handle: Handle,
    bytes: Arc<[u8]>,
}

impl Resources {
    /// Creates a persistent buffer that starts with these values.
    pub fn buffer_with<T: NoUninit>(&mut self, name: &str, values: &[T]) -> BufferHandle {
        let buffer = self.buffer(name, Buffer::of::<T>(values.len()).persistent());
        self.set_initial(buffer, values);
        buffer
    }

    /// Creates a texture whose first mip [starts with](Self::set_initial) these texels. It is persistent, unless it is
    /// described as a history.
    pub fn texture_with<T: NoUninit>(&mut self, name: &str, texture: Texture, texels: &[T]) -> TextureHandle {
        let texture =
            self.texture(name, if texture.lifetime == Lifetime::Transient { texture.persistent() } else { texture });
        self.set_initial(texture, texels);
        texture
    }

    /// Gives a persistent or history resource the contents that it starts with: at first, after a [`reset`](Self::reset)
    /// and on a new device. A history has them as its `previous()`. The graph keeps a copy.
    ///
    /// A buffer takes any number of values that fits, followed by zeros. A texture takes exactly the handle's mips, or else
    /// mip 0: one after the other, each with the handle's layers, in rows without padding. Other values than the last
    /// ones reset that part at once, and no values bring back the clear value.
    pub fn set_initial<T: NoUninit>(&mut self, handle: impl Into<Handle>, values: &[T]) {
        let handle: Handle = match handle.into() {
            Handle::Buffer(buffer) => BufferHandle::new(buffer.id).into(),
            Handle::Texture(TextureHandle { id, mips, layers, .. }) => {
                TextureHandle { mips: mips.or(Some((0, 1))), layers, ..TextureHandle::new(id) }.into()
            }
        };
        let bytes: &[u8] = bytemuck::cast_slice(values);
        // A pass gives all its parts again whenever it runs, and one of those may lie over another.
        let is_covered = self.running_pass().is_none() && self.is_initial_covered(handle);
        let Some(entry) = self.entries.get_mut(handle.id()) else { return self.note(Error::stale("set_initial")) };
        let earlier = entry.initial.iter().find(|part| part.handle == handle);
        if earlier.map_or(&[][..], |part| &part.bytes) == bytes && !is_covered {
            return;
        }
        entry.initial.retain(|part| part.handle != handle);
        if !bytes.is_empty() {
            entry.initial.push(InitialPart { handle, bytes: bytes.into() });
        }
        let fits = self
            .shape(handle.id())
            .zip(self.entries.get(handle.id()))
            .map(|((shape, _), entry)| entry.contents.has_shape(&shape).then(|| entry.check_initial(&shape).is_ok()));
        // Giving the same values again does nothing, so this reset must stand until a frame is submitted.
        let is_empty = self.entries.get(handle.id()).is_some_and(|entry| entry.contents.shape.is_none());
        if self.running_pass().is_some() && (is_empty || fits == Some(Some(true))) {
            self.transaction.reinitialised.insert(handle);
        }
        match fits.flatten() {
            Some(true) => self.reset(handle),
            // The plans that exist have not checked it.
            _ => self.changes.resource_redescribed(handle.id()),
        }
    }

    /// Whether later initial contents lie over some of those that this handle was given.
    fn is_initial_covered(&self, handle: Handle) -> bool {
        let Some((entry, (shape, _))) = self.entries.get(handle.id()).zip(self.shape(handle.id())) else {
            return false;
        };
        let mut later = entry.initial.iter().skip_while(|given| given.handle != handle).skip(1);
        let own = handle.part(&shape);
        later.any(|given| given.handle.part(&shape).overlaps(&own))
    }
}

/// The layout and the size of one layer of a mip, or of all of a volume's, and its bytes.
fn layer_of(shape: &TextureShape, mip: u32) -> Option<(wgpu::TexelCopyBufferLayout, wgpu::Extent3d, usize)> {
    use wgpu::TextureFormat::{Depth16Unorm, Stencil8};
    let format = shape.format;
    let is_writable = !format.is_depth_stencil_format() || matches!(format, Depth16Unorm | Stencil8);
    let block = format.block_copy_size(None).filter(|_| is_writable && shape.samples == 1)?;
    let mut size = shape.mip_size(mip).physical_size(format);
    if shape.dimension != wgpu::TextureDimension::D3 {
        size.depth_or_array_layers = 1;
    }
    let (block_width, block_height) = format.block_dimensions();
    let (row, rows) = (size.width / block_width * block, size.height / block_height);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: Some(rows) };
    Some((layout, size, row as usize * rows as usize * size.depth_or_array_layers as usize))
}

impl Entry {
    /// Whether its initial contents suit it as it is now.
    pub(super) fn check_initial(&self, shape: &Shape) -> Result<(), Error> {
        for InitialPart { handle, bytes } in &self.initial {
            let (part, given) = (handle.part(shape), bytes.len());
            let problem = match shape {
                _ if !matches!(self.declared_lifetime(), Some(Lifetime::Persistent | Lifetime::History)) => {
                    "has nothing to keep them in: describe it as `persistent()` or `history()`".into()
                }
                Shape::Buffer { bytes: room } if given as u64 > *room => {
                    format!("has room for {room} of their {given} bytes: make it larger")
                }
                Shape::Buffer { .. } => continue,
                Shape::Texture(_) if !part.is_within(shape) => {
                    format!("has no mips {:?} of layers {:?} for them: choose some that it has", part.mips, part.layers)
                }
                Shape::Texture(texture) => {
                    let layers = part.mips.clone().map(|mip| Some(layer_of(texture, mip)?.2 * part.layers.len()));
                    match layers.sum::<Option<usize>>() {
                        None => format!(
                            "has {} samples of {:?}, which cannot be uploaded: draw them",
                            texture.samples, texture.format
                        ),
                        Some(needed) if needed == given => continue,
                        Some(needed) => {
                            let wgpu::Extent3d { width, height, .. } = texture.size;
                            format!(
                                "needs {needed} bytes for them at {width}x{height}, not {given}: give it a fixed size that fits"
                            )
                        }
                    }
                }
            };
            return Err(Error::Setup(format!("{:?} is given initial contents, and {problem}", self.name)));
        }
        Ok(())
    }

    /// Writes the initial contents that lie in a part of an object, whose clear has been submitted.
    pub(super) fn write_initial(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        object: &Object,
        within: &Part,
    ) -> Result<(), Error> {
        if self.initial.is_empty() {
            return Ok(());
        }
        let shape = object.shape();
        self.check_initial(&shape)?;
        catch(device, || {
            for initial in &self.initial {
                match (object, &shape) {
                    (Object::Texture(texture), Shape::Texture(own)) => {
                        write_texels(queue, (texture, own), &initial.handle.part(&shape), within, &initial.bytes);
                    }
                    (Object::Buffer(buffer), _) => {
                        let mut words = initial.bytes.to_vec();
                        words.resize(words.len().next_multiple_of(4), 0);
                        queue.write_buffer(buffer, 0, &words);
                    }
                    _ => {}
                }
            }
        })
    }
}

fn write_texels(
    queue: &wgpu::Queue,
    (texture, shape): (&wgpu::Texture, &TextureShape),
    part: &Part,
    within: &Part,
    mut bytes: &[u8],
) {
    for mip in part.mips.clone() {
        let Some((layout, size, length)) = layer_of(shape, mip) else { return };
        for layer in part.layers.clone() {
            let texels;
            (texels, bytes) = bytes.split_at(length);
            if within.mips.contains(&mip) && within.layers.contains(&layer) {
                let cell = Part { mips: mip..mip + 1, layers: layer..layer + 1, ..part.clone() };
                queue.write_texture(copy_info(texture, &cell), texels, layout, size);
            }
        }
    }
}
