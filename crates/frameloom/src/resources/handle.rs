//! Handles: cheap copies that name a resource, a part of it, and what a write starts from.

use std::{
    hash::{Hash, Hasher},
    marker::PhantomData,
    ops::Range,
};

use frameloom_plan::{Aspect, ClearValue, Part, Shape, Write};

use crate::slots::Id;

/// Names a texture of a graph, or some of its mips and layers.
///
/// The methods give a changed copy: `bloom.mip(1)`, `depth.clear()`, `taa.previous()`. A shader that samples sees
/// every mip unless told otherwise; attachments, storage bindings and copies use mip 0. A write keeps the earlier
/// contents unless the handle says otherwise. The default handle names nothing, and using it is an error.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct TextureHandle {
    pub(crate) id: Id,
    pub(crate) previous: bool,
    pub(crate) mips: Option<(u32, u32)>,
    pub(crate) layers: Option<(u32, u32)>,
    pub(crate) aspect: Option<Aspect>,
    pub(crate) format: Option<wgpu::TextureFormat>,
    pub(crate) dimension: Option<wgpu::TextureViewDimension>,
    pub(crate) start: Start,
    pub(crate) fallback: Option<[f32; 4]>,
}

/// What a write starts from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Start {
    #[default]
    Keep,
    /// To the resource's own value.
    Clear,
    ClearColor([f32; 4]),
    /// With the stencil.
    ClearDepth(f32, u32),
    Overwrite,
}

/// Compares and hashes by a key, in which floats are bits, so that even a handle with a NaN equals itself.
macro_rules! equal_by_key {
    ($type:ty, |$it:ident| $key:expr) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                let key = |$it: &Self| $key;
                key(self) == key(other)
            }
        }

        impl Eq for $type {}

        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let $it = self;
                $key.hash(state);
            }
        }
    };
}

equal_by_key!(TextureHandle, |it| {
    let Self { id, previous, mips, layers, aspect, format, dimension, start, fallback } = *it;
    (id, previous, mips, layers, aspect, format, dimension, start, fallback.map(|color| color.map(f32::to_bits)))
});

equal_by_key!(Start, |it| {
    let bits = match *it {
        Self::ClearColor(color) => color.map(f32::to_bits),
        Self::ClearDepth(depth, stencil) => [depth.to_bits(), stencil, 0, 0],
        Self::Keep | Self::Clear | Self::Overwrite => [0; 4],
    };
    (std::mem::discriminant(it), bits)
});

impl Start {
    pub fn clears(self) -> bool {
        !matches!(self, Self::Keep | Self::Overwrite)
    }

    /// `covered` is whether the node provably writes every texel.
    pub fn write(self, clear: ClearValue, covered: bool) -> Write {
        match self {
            _ if covered => Write::Overwrite { proven: true },
            Self::Keep => Write::Keep,
            Self::Clear => Write::Clear(clear),
            Self::ClearColor(color) => Write::Clear(ClearValue { color, ..ClearValue::default() }),
            Self::ClearDepth(depth, stencil) => Write::Clear(ClearValue { depth, stencil, ..ClearValue::default() }),
            Self::Overwrite => Write::Overwrite { proven: false },
        }
    }
}

impl TextureHandle {
    pub(crate) fn new(id: Id) -> Self {
        Self { id, ..Self::default() }
    }

    /// One mip level.
    pub fn mip(self, level: u32) -> Self {
        self.mips(level..level.saturating_add(1))
    }

    /// Some mip levels.
    pub fn mips(self, levels: Range<u32>) -> Self {
        Self { mips: Some((levels.start, levels.end)), ..self }
    }

    /// One array layer. Of a 3D texture that is a colour attachment, one slice.
    pub fn layer(self, layer: u32) -> Self {
        self.layers(layer..layer.saturating_add(1))
    }

    /// Some array layers.
    pub fn layers(self, layers: Range<u32>) -> Self {
        Self { layers: Some((layers.start, layers.end)), ..self }
    }

    /// The stencil aspect of a depth-stencil texture, for a raw node or a copy to read.
    pub fn stencil(self) -> Self {
        Self { aspect: Some(Aspect::Stencil), ..self }
    }

    /// A view in the format given to [`Texture::view_format`](crate::Texture::view_format).
    pub fn view_format(self, format: wgpu::TextureFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// A raw node's view as a cube or an array. Described nodes take this from their shader.
    pub fn view_dimension(self, dimension: wgpu::TextureViewDimension) -> Self {
        Self { dimension: Some(dimension), ..self }
    }

    /// What a history texture held at the end of the last frame.
    pub fn previous(self) -> Self {
        Self { previous: true, ..self }
    }

    /// Makes a read optional: if no earlier pass writes the texture, every texel reads as `color`.
    pub fn or(self, color: [f32; 4]) -> Self {
        Self { fallback: Some(color), ..self }
    }

    /// A write that starts from the texture's clear value.
    pub fn clear(self) -> Self {
        Self { start: Start::Clear, ..self }
    }

    /// A write that starts from this colour.
    pub fn clear_to(self, color: [f32; 4]) -> Self {
        Self { start: Start::ClearColor(color), ..self }
    }

    /// A write that starts from this depth and stencil.
    pub fn clear_depth_to(self, depth: f32, stencil: u32) -> Self {
        Self { start: Start::ClearDepth(depth, stencil), ..self }
    }

    /// A write that promises to replace every texel.
    pub fn overwrite(self) -> Self {
        Self { start: Start::Overwrite, ..self }
    }

    /// A write that starts from the earlier contents: the default.
    pub fn keep(self) -> Self {
        Self { start: Start::Keep, ..self }
    }

    /// The plain handle of the whole texture.
    pub fn whole(self) -> Self {
        Self::new(self.id)
    }

    pub(crate) fn first_mip(self) -> u32 {
        self.mips.map_or(0, |(first, _)| first)
    }

    pub(crate) fn part(self, shape: &Shape) -> Part {
        let whole = Part::whole(shape);
        let range = |chosen: Option<(u32, u32)>, all| chosen.map_or(all, |(start, end)| start..end);
        Part {
            mips: range(self.mips, whole.mips),
            layers: range(self.layers, whole.layers),
            aspect: self.aspect.unwrap_or(Aspect::All),
        }
    }
}

/// Names a buffer of a graph. The default handle names nothing, and using it is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct BufferHandle {
    pub(crate) id: Id,
    pub(crate) previous: bool,
    pub(crate) start: Start,
    pub(crate) optional: bool,
}

impl BufferHandle {
    pub(crate) fn new(id: Id) -> Self {
        Self { id, ..Self::default() }
    }

    /// What a history buffer held at the end of the last frame.
    pub fn previous(self) -> Self {
        Self { previous: true, ..self }
    }

    /// Makes a read optional: if no earlier pass writes the buffer, it reads as zeros.
    pub fn or_zeros(self) -> Self {
        Self { optional: true, ..self }
    }

    /// A write that starts from zeros.
    pub fn clear(self) -> Self {
        Self { start: Start::Clear, ..self }
    }

    /// A write that promises to replace every byte that is read later.
    pub fn overwrite(self) -> Self {
        Self { start: Start::Overwrite, ..self }
    }

    /// A write that starts from the earlier contents: the default.
    pub fn keep(self) -> Self {
        Self { start: Start::Keep, ..self }
    }
}

/// A texture or a buffer, for methods that take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    /// A texture.
    Texture(TextureHandle),
    /// A buffer.
    Buffer(BufferHandle),
}

impl Handle {
    pub(crate) fn id(&self) -> Id {
        match self {
            Self::Texture(texture) => texture.id,
            Self::Buffer(buffer) => buffer.id,
        }
    }

    pub(crate) fn part(&self, shape: &Shape) -> Part {
        self.texture().map_or_else(|| Part::whole(shape), |texture| texture.part(shape))
    }

    pub(crate) fn start(&self) -> Start {
        match self {
            Self::Texture(texture) => texture.start,
            Self::Buffer(buffer) => buffer.start,
        }
    }

    pub(crate) fn is_previous(&self) -> bool {
        match self {
            Self::Texture(texture) => texture.previous,
            Self::Buffer(buffer) => buffer.previous,
        }
    }

    pub(crate) fn texture(&self) -> Option<&TextureHandle> {
        match self {
            Self::Texture(texture) => Some(texture),
            Self::Buffer(_) => None,
        }
    }

    /// Whether this handle means a declared one, whose mip and aspect may have been filled in since.
    pub(crate) fn selects(&self, declared: &Self) -> bool {
        let same_part = |(own, declared): (&TextureHandle, &TextureHandle)| {
            (own.layers, own.format, own.dimension) == (declared.layers, declared.format, declared.dimension)
                && (own.mips == declared.mips || (own.mips, declared.mips) == (None, Some((0, 1))))
                && (own.aspect == Some(Aspect::Stencil)) == (declared.aspect == Some(Aspect::Stencil))
        };
        (self.id(), self.is_previous()) == (declared.id(), declared.is_previous())
            && self.texture().zip(declared.texture()).is_none_or(same_part)
    }
}

impl From<TextureHandle> for Handle {
    fn from(texture: TextureHandle) -> Self {
        Self::Texture(texture)
    }
}

impl From<BufferHandle> for Handle {
    fn from(buffer: BufferHandle) -> Self {
        Self::Buffer(buffer)
    }
}

/// Defines an id that carries a type and is `Copy` whatever that type is.
macro_rules! typed_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<T> {
            pub(crate) id: Id,
            marker: PhantomData<fn() -> T>,
        }

        impl<T> $name<T> {
            pub(crate) fn new(id: Id) -> Self {
                Self { id, marker: PhantomData }
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::new(Id::default())
            }
        }

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> std::hash::Hash for $name<T> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::hash::Hash::hash(&self.id, state);
            }
        }

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.id).finish()
            }
        }
    };
}
pub(crate) use typed_id;

typed_id! {
    /// Names shader parameters of type `T`. All the uniforms of a frame go to the GPU in one write.
    Uniform
}

typed_id! {
    /// Names CPU data that one pass publishes for later ones, such as light matrices.
    ///
    /// A reader sees what the last enabled publisher before it has published.
    Value
}
