//! What the graph knows of each resource, and how that looks to the planner.

use std::{any::Any, ops::Range};

use frameloom_plan::{self as plan, ClearValue, Lifetime, Name, Shape, SizeClass, TextureShape, Usage};

use super::{Buffer, Resources, Texture, describe::Base};
use crate::{Error, TargetInfo, device::Object, slots::Id};

pub(crate) struct Entry {
    pub name: Name,
    pub kind: Kind,
    pub contents: Contents,
    pub last_used: u64,
}

pub(crate) enum Kind {
    Texture(Texture),
    Buffer(Buffer),
    Import(Object),
    Output(Output),
    Uniform(Range<usize>),
    Value(Published),
}

pub(crate) struct Output {
    pub format: wgpu::TextureFormat,
    /// The last target, once there has been one.
    pub info: Option<TargetInfo>,
    pub surface: bool,
    /// Whether this frame has a target for it.
    pub present: bool,
    pub texture: Option<Object>,
}

impl Output {
    pub fn new(format: wgpu::TextureFormat) -> Self {
        Self { format, info: None, surface: false, present: false, texture: None }
    }
}

#[cfg(not(target_family = "wasm"))]
pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;
#[cfg(target_family = "wasm")]
pub(crate) type AnyValue = Box<dyn Any>;

#[derive(Default)]
pub(crate) struct Published {
    /// By publisher. The fallback has the default id.
    pub values: Vec<(Id, AnyValue)>,
    /// The last publisher so far in a round of `prepare`, with that round's number.
    pub latest: (Id, u64),
}

/// What a persistent, cached or history resource holds between frames.
#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub kept: Option<Object>,
    /// The second texture or buffer of a history.
    pub next: Option<Object>,
    /// Of a cached resource: it need not be rebuilt.
    pub clean: bool,
    /// Of a history: the number of submitted frames just after it was last written.
    pub advanced_at: Option<u64>,
    /// Of a growable buffer: a browser has refused to create it, after the fact.
    pub refused: bool,
}

impl Entry {
    pub fn declared_lifetime(&self) -> Option<Lifetime> {
        match &self.kind {
            Kind::Texture(texture) => Some(texture.lifetime),
            Kind::Buffer(buffer) => Some(buffer.lifetime),
            _ => None,
        }
    }

    pub fn is_cached(&self) -> bool {
        matches!(self.declared_lifetime(), Some(Lifetime::Cached { .. }))
    }

    pub fn clear(&self) -> ClearValue {
        match &self.kind {
            Kind::Texture(texture) => texture.clear,
            _ => ClearValue::default(),
        }
    }

    /// The format and the number of samples, neither of which follows the size.
    pub fn texel(&self) -> Option<(wgpu::TextureFormat, u32)> {
        match &self.kind {
            Kind::Texture(texture) => Some((texture.format, texture.samples)),
            Kind::Import(Object::Texture(texture)) => Some((texture.format(), texture.sample_count())),
            Kind::Output(output) => Some((output.format, output.info.map_or(1, |info| info.samples))),
            _ => None,
        }
    }
}

fn scaled(size: [u32; 2], scale: [f32; 2]) -> [u32; 2] {
    // The nudge keeps 0.7 of 1,000 from rounding down to 699.
    [0, 1].map(|axis| ((f64::from(size[axis]) * f64::from(scale[axis]) + 1e-3) as u32).max(1))
}

impl Resources {
    #[inline]
    pub(crate) fn entry(&self, id: Id, user: &str) -> Result<&Entry, Error> {
        self.entries.get(id).ok_or_else(|| Error::stale(user))
    }

    pub(super) fn scaled_output(&self) -> [u32; 2] {
        scaled(self.output_size, [self.render_scale; 2])
    }

    /// The shape at the present sizes. `None` for a stale id and for a size that follows a stale id.
    pub(crate) fn shape(&self, id: Id) -> Option<(Shape, SizeClass)> {
        self.shape_within(id, 64, false)
    }

    /// `hops` ends a cycle of sizes that follow each other.
    fn shape_within(&self, id: Id, hops: u32, is_unscaled: bool) -> Option<(Shape, SizeClass)> {
        let extent =
            |[width, height]: [u32; 2], depth_or_array_layers| wgpu::Extent3d { width, height, depth_or_array_layers };
        Some(match &self.entries.get(id)?.kind {
            Kind::Texture(texture) => {
                let is_unscaled = is_unscaled || texture.is_unscaled;
                let (base, class) = match texture.base {
                    Base::Render if is_unscaled => (self.output_size, SizeClass::Output),
                    Base::Render => (self.scaled_output(), SizeClass::Render),
                    Base::Output => (self.output_size, SizeClass::Output),
                    Base::Fixed(size) => (size, SizeClass::Fixed),
                    Base::Like(other) => {
                        let (shape, class) = self.shape_within(other.id, hops.checked_sub(1)?, is_unscaled)?;
                        let size = shape.texture()?.mip_size(other.first_mip().min(31));
                        ([size.width, size.height], class)
                    }
                };
                let size = extent(scaled(base, texture.scale), texture.layers);
                let Texture { format, samples, dimension, view_format, .. } = *texture;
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
            Kind::Uniform(_) | Kind::Value(_) => return None,
        })
    }

    /// Whether the kept contents have the size that the resource has now.
    pub(crate) fn fits(&self, id: Id) -> bool {
        let kept = self.entries.get(id).and_then(|entry| entry.contents.kept.as_ref());
        kept.zip(self.shape(id)).is_some_and(|(kept, (shape, _))| kept.has_shape(&shape))
    }

    pub(crate) fn is_dirty(&self, id: Id) -> bool {
        !(self.entries.get(id).is_some_and(|entry| entry.contents.clean) && self.fits(id))
    }

    pub(crate) fn for_planner(&self, id: Id, user: &str) -> Result<plan::Resource, Error> {
        let entry = self.entry(id, user)?;
        let (shape, size_class) = self.shape(id).ok_or_else(|| Error::stale(&entry.name))?;
        let lifetime = match &entry.kind {
            _ if entry.is_cached() => Lifetime::Cached { dirty: self.is_dirty(id) },
            Kind::Import(object) => Lifetime::Imported { usage: object.usage(), surface: false },
            Kind::Output(Output { info: Some(info), present: true, surface, .. }) => {
                Lifetime::Imported { usage: Usage { texture: info.usage, ..Usage::NONE }, surface: *surface }
            }
            // An output without a target is one more transient, so what only it needs is culled.
            _ => entry.declared_lifetime().unwrap_or(Lifetime::Transient),
        };
        Ok(plan::Resource { name: entry.name.clone(), shape, lifetime, size_class, clear: entry.clear() })
    }
}
