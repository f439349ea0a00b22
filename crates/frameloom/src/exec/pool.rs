//! The transient textures and buffers that programs share, and a program's constants.

use std::sync::{Arc, Weak};

use frameloom_plan::{Shape, Usage};
use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureUsages};

use crate::{
    Error,
    device::{Gpu, Initial, Object, catch},
    program::Constant,
};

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

pub(super) fn constant(gpu: &Gpu, shape: &Shape, constant: &Constant) -> Result<Object, Error> {
    match constant {
        Constant::Fallback(value) => {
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
            Object::with_contents(gpu, "frameloom fallback", shape, usage.for_shape(shape), Initial::Clear(*value))
        }
        Constant::Texels(texel) => {
            let usage = Usage { buffer: BufferUsages::COPY_SRC | BufferUsages::COPY_DST, ..Usage::NONE };
            catch(&gpu.device, || {
                let object = Object::new(&gpu.device, "frameloom texels", shape, usage);
                if let Some(buffer) = object.buffer() {
                    gpu.queue.write_buffer(buffer, 0, &texel.repeat(shape.bytes() as usize / texel.len()));
                }
                object
            })
        }
    }
}
