//! The shapes that resources have at the present output sizes and render scale.

use std::sync::{Mutex, MutexGuard, PoisonError};

use frameloom_plan::{Shape, SizeClass, TextureShape};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Kind, Resources, Texture, describe::Base};
use crate::slots::Id;

type Area = ([u32; 2], SizeClass);

/// The sizes of textures that others follow, so that a long chain is walked once. The flag says "at render scale 1".
#[derive(Default)]
pub(super) struct FollowedSizes(Mutex<FxHashMap<(Id, bool), Area>>);

impl FollowedSizes {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<(Id, bool), Area>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn forget(&mut self) {
        self.lock().clear();
    }
}

/// Why a resource has no shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NoShape {
    /// It, or a texture whose size it follows, is gone.
    Stale,
    /// Its size follows itself.
    Circular,
}

fn scaled(size: [u32; 2], scale: [f32; 2]) -> [u32; 2] {
    // The nudge keeps 0.7 of 1,000 from rounding down to 699.
    [0, 1].map(|axis| ((f64::from(size[axis]) * f64::from(scale[axis]) + 1e-3) as u32).max(1))
}

fn extent([width, height]: [u32; 2], depth_or_array_layers: u32) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

impl Resources {
    pub(super) fn scaled_output(&self) -> [u32; 2] {
        scaled(self.output_size, [self.render_scale; 2])
    }

    pub(crate) fn set_render_scale(&mut self, scale: f32) {
        if std::mem::replace(&mut self.render_scale, scale) != scale {
            self.sizes_changed();
        }
    }

    pub(super) fn sizes_changed(&mut self) {
        self.followed.forget();
        self.changes.configuration_changed();
    }

    /// These resources, and all whose sizes they follow.
    pub(crate) fn with_followed(&self, ids: &[Id]) -> Vec<Id> {
        let (mut all, mut followed) = (ids.to_vec(), FxHashSet::default());
        for mut id in ids.iter().copied() {
            while let Some(Entry { kind: Kind::Texture(texture), .. }) = self.entries.get(id)
                && let Base::Like(other) = texture.base
                && followed.insert(other.id)
            {
                id = other.id;
                all.push(id);
            }
        }
        all
    }

    /// The shape at the present sizes. `None` for a stale id and for a size that follows a stale id.
    pub(crate) fn shape(&self, id: Id) -> Option<(Shape, SizeClass)> {
        self.try_shape(id).ok()
    }

    pub(super) fn try_shape(&self, id: Id) -> Result<(Shape, SizeClass), NoShape> {
        Ok(match &self.entries.get(id).ok_or(NoShape::Stale)?.kind {
            Kind::Texture(texture) => {
                let (area, class) = self.area(texture)?;
                let Texture { format, samples, dimension, view_format, layers, .. } = *texture;
                let size = extent(area, layers);
                let mips = texture.mips.min(size.max_mips(dimension));
                (Shape::Texture(TextureShape { format, size, mips, samples, dimension, view_format }), class)
            }
            Kind::Buffer(buffer) => (Shape::Buffer { bytes: buffer.bytes }, SizeClass::Fixed),
            Kind::Import(object) => (object.shape(), SizeClass::Fixed),
            Kind::Output(output) => {
                let shape = TextureShape {
                    format: output.format,
                    size: output.info.map_or(extent(self.output_size, 1), |info| info.size),
                    mips: 1,
                    samples: output.info.map_or(1, |info| info.samples),
                    dimension: wgpu::TextureDimension::D2,
                    view_format: output.info.map(|info| info.format).filter(|&format| format != output.format),
                };
                (Shape::Texture(shape), if id == self.output { SizeClass::Output } else { SizeClass::Fixed })
            }
            _ => return Err(NoShape::Stale),
        })
    }

    /// Follows `size_of` to a texture with a size of its own, and then scales that on the way back.
    fn area(&self, texture: &Texture) -> Result<Area, NoShape> {
        let (mut chain, mut last, mut is_unscaled) = (Vec::new(), texture, texture.is_unscaled);
        let own = |texture: &Texture, (size, class): Area| (scaled(size, texture.scale), class);
        let mut area = loop {
            let other = match last.base {
                Base::Render if !is_unscaled => break own(last, (self.scaled_output(), SizeClass::Render)),
                Base::Render | Base::Output => break own(last, (self.output_size, SizeClass::Output)),
                Base::Fixed(size) => break own(last, (size, SizeClass::Fixed)),
                Base::Like(other) => other,
            };
            chain.push((last, other, is_unscaled));
            if let Some(&known) = self.followed.lock().get(&(other.id, is_unscaled)) {
                break known;
            }
            match &self.entries.get(other.id).ok_or(NoShape::Stale)?.kind {
                Kind::Texture(_) if chain.len() > self.entries.capacity() => return Err(NoShape::Circular),
                Kind::Texture(followed) => (last, is_unscaled) = (followed, is_unscaled || followed.is_unscaled),
                _ => {
                    let (shape, class) = self.try_shape(other.id)?;
                    let size = shape.texture().ok_or(NoShape::Stale)?.size;
                    break ([size.width, size.height], class);
                }
            }
        };
        for (follower, other, is_unscaled) in chain.into_iter().rev() {
            self.followed.lock().insert((other.id, is_unscaled), area);
            let mip = area.0.map(|side| side.checked_shr(other.first_mip()).unwrap_or(0).max(1));
            area = own(follower, (mip, area.1));
        }
        Ok(area)
    }
}
