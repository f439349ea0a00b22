//! Where a plan's allocations come from: a pool of transients that plans share, and each kept resource's contents.

use std::sync::{Arc, Weak};

use frameloom_plan::{Allocation, ClearValue, Shape, Usage};
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureUsages};

use super::{Gpu, Object, Subject, about, catch};
use crate::{Error, Resources, program::Constant, slots::Id};

/// Transient textures and buffers. One lives for as long as some program is bound to it.
#[derive(Default)]
pub(crate) struct Pool {
    objects: FxHashMap<(Shape, Usage), Vec<Weak<Object>>>,
}

/// How many of each kind one program has taken.
pub(super) type Taken = FxHashMap<(Shape, Usage), usize>;

impl Pool {
    /// Only one plan runs at a time, so every plan's nth transient of a kind can be the same object.
    pub(super) fn take(
        &mut self,
        gpu: &Gpu,
        shape: &Shape,
        usage: Usage,
        taken: &mut Taken,
    ) -> Result<Arc<Object>, Error> {
        let key = (shape.clone(), usage);
        let nth = taken.entry(key.clone()).and_modify(|nth| *nth += 1).or_default();
        let objects = self.objects.entry(key).or_default();
        objects.resize(objects.len().max(*nth + 1), Weak::new());
        if let Some(object) = objects[*nth].upgrade() {
            return Ok(object);
        }
        let object = Arc::new(catch(&gpu.device, || Object::new(&gpu.device, "frameloom transient", shape, usage))?);
        objects[*nth] = Arc::downgrade(&object);
        Ok(object)
    }

    pub fn trim(&mut self) {
        self.objects.retain(|_, objects| objects.iter().any(|object| object.strong_count() > 0));
    }

    /// Memoryless textures count as nothing where they really are.
    pub fn bytes(&self, tile_based: bool) -> u64 {
        let in_memory = self
            .objects
            .iter()
            .filter(|((_, usage), _)| !(tile_based && usage.texture.contains(TextureUsages::TRANSIENT_ATTACHMENT)));
        in_memory
            .map(|((shape, _), objects)| {
                shape.bytes() * objects.iter().filter(|object| object.strong_count() > 0).count() as u64
            })
            .sum()
    }
}

/// What an object needs so that it can be given a value, read back and moved to another.
fn housekeeping(gpu: &Gpu, shape: &Shape) -> Usage {
    let Shape::Texture(texture) = shape else {
        return Usage { buffer: BufferUsages::COPY_SRC | BufferUsages::COPY_DST, ..Usage::NONE };
    };
    let mut wanted = TextureUsages::COPY_SRC | TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING;
    wanted.set(TextureUsages::RENDER_ATTACHMENT, texture.dimension == wgpu::TextureDimension::D2);
    // With any other usage, wgpu's GL back end loses every draw to a multisampled texture.
    if texture.samples > 1 && gpu.device.adapter_info().backend == wgpu::Backend::Gl {
        wanted = TextureUsages::RENDER_ATTACHMENT;
    }
    let allowed =
        gpu.format_features(texture.format).map_or(TextureUsages::empty(), |features| features.allowed_usages);
    Usage { texture: wanted & allowed, ..Usage::NONE }
}

/// Creates an object and submits its first contents at once, so that a frame that fails has nothing to undo.
fn create(
    gpu: &Gpu,
    label: &str,
    shape: &Shape,
    usage: Usage,
    start: Result<&Object, ClearValue>,
) -> Result<Object, Error> {
    let object = catch(&gpu.device, || Object::new(&gpu.device, label, shape, usage | housekeeping(gpu, shape)))?;
    catch(&gpu.device, || {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        match start {
            Ok(earlier) => object.copy_from(&mut encoder, earlier),
            Err(value) => object.fill(gpu, &mut encoder, value),
        }
        gpu.queue.submit([encoder.finish()]);
    })?;
    Ok(object)
}

pub(super) fn constant(gpu: &Gpu, constant: &Constant) -> Result<Object, Error> {
    match constant {
        Constant::Fallback(shape, value) => {
            let storable = shape.texture().is_some_and(|texture| {
                let features = gpu.format_features(texture.format);
                texture.samples == 1
                    && features.is_some_and(|features| features.allowed_usages.contains(TextureUsages::STORAGE_BINDING))
            });
            let readable = BufferUsages::STORAGE
                | BufferUsages::UNIFORM
                | BufferUsages::VERTEX
                | BufferUsages::INDEX
                | BufferUsages::INDIRECT;
            let usage = Usage {
                texture: if storable { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() },
                buffer: readable,
            };
            create(gpu, "frameloom fallback", shape, usage.for_shape(shape), Err(*value))
        }
        Constant::Texels { texel, bytes } => {
            let usage = Usage { buffer: BufferUsages::COPY_SRC | BufferUsages::COPY_DST, ..Usage::NONE };
            catch(&gpu.device, || {
                let object = Object::new(&gpu.device, "frameloom texels", &Shape::Buffer { bytes: *bytes }, usage);
                if let Some(buffer) = object.buffer() {
                    gpu.queue.write_buffer(buffer, 0, &texel.repeat(*bytes as usize / texel.len()));
                }
                object
            })
        }
    }
}

/// Makes a kept resource's object, or with `next` a history's second one, suit an allocation.
///
/// One that lacks a usage moves to a new object with its contents. One of another size starts again.
pub(super) fn keep(
    gpu: &Gpu,
    resources: &mut Resources,
    id: Id,
    next: bool,
    allocation: &Allocation,
) -> Result<Object, Error> {
    let Allocation { shape, usage, .. } = allocation;
    let entry = resources.entries.get_mut(id).ok_or_else(|| Error::stale("a plan"))?;
    let (mut contents, clear) = (entry.contents.clone(), entry.clear());
    if contents.kept.as_ref().is_some_and(|kept| !kept.has_shape(shape)) {
        contents = Default::default();
    }
    // A history's two objects trade places, so each takes the other's usage too.
    let usage = contents.kept.iter().chain(&contents.next).fold(*usage, |usage, object| usage | object.usage());
    let held = if next { &mut contents.next } else { &mut contents.kept };
    let object = match held.as_ref().filter(|held| held.has_shape(shape)) {
        Some(held) if held.allows(allocation.usage) => return Ok(held.clone()),
        earlier => about(Subject::Contents, id, || {
            create(gpu, &entry.name, shape, usage, earlier.filter(|_| !next).ok_or(clear))
        })?,
    };
    *held = Some(object.clone());
    resources.displaced.push((id, std::mem::replace(&mut entry.contents, contents)));
    Ok(object)
}
