//! Descriptions of the textures and buffers that the graph owns.

use frameloom_plan::{ClearValue, Lifetime};

use super::TextureHandle;

/// Describes a texture that the graph owns. Usage flags are derived.
///
/// By default it has the render size, one mip, layer and sample, clears to zeros and a depth of 1, and is
/// *transient*: its contents last for one frame and its memory is shared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Texture {
    pub(crate) format: wgpu::TextureFormat,
    pub(crate) base: Base,
    pub(crate) scale: [f32; 2],
    /// Whether it takes the render scale to be 1.
    pub(crate) is_unscaled: bool,
    pub(crate) mips: u32,
    pub(crate) layers: u32,
    pub(crate) samples: u32,
    pub(crate) dimension: wgpu::TextureDimension,
    pub(crate) view_format: Option<wgpu::TextureFormat>,
    pub(crate) clear: ClearValue,
    pub(crate) lifetime: Lifetime,
    pub(crate) waits_for_mark: bool,
}

/// What a texture's size is a fraction of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Base {
    Render,
    Output,
    Fixed([u32; 2]),
    Like(TextureHandle),
}

macro_rules! lifetimes {
    () => {
        /// Makes it a *history*: each frame writes a new version, and `previous()` reads the last frame's.
        pub fn history(self) -> Self {
            Self { lifetime: Lifetime::History, waits_for_mark: false, ..self }
        }

        /// Makes it *persistent*: it starts cleared and keeps its contents until its size changes.
        pub fn persistent(self) -> Self {
            Self { lifetime: Lifetime::Persistent, waits_for_mark: false, ..self }
        }

        /// Makes it *cached*: its writers run only when something reads it and it is out of date. That is when it is
        /// new, resized or evicted, when the graph sees its writers or their inputs change, and when it is
        /// [marked dirty](crate::Resources::mark_dirty). Each mip and layer is out of date by itself.
        pub fn cached(self) -> Self {
            Self { lifetime: Lifetime::Cached { dirty: true }, waits_for_mark: false, ..self }
        }

        /// Makes it [`cached`](Self::cached), but changes to its writers' inputs wait until it is
        /// [marked dirty](crate::Resources::mark_dirty). This is for what you update only now and then on purpose.
        pub fn cached_until_marked(self) -> Self {
            Self { waits_for_mark: true, ..self.cached() }
        }
    };
}

impl Texture {
    /// A transient texture of the render size.
    pub fn new(format: wgpu::TextureFormat) -> Self {
        Self {
            format,
            base: Base::Render,
            scale: [1.0; 2],
            is_unscaled: false,
            mips: 1,
            layers: 1,
            samples: 1,
            dimension: wgpu::TextureDimension::D2,
            view_format: None,
            clear: ClearValue::default(),
            lifetime: Lifetime::Transient,
            waits_for_mark: false,
        }
    }

    /// A transient texture of exactly this shape.
    pub(crate) fn like(shape: &frameloom_plan::TextureShape) -> Self {
        let frameloom_plan::TextureShape { format, size, mips, samples, dimension, view_format } = *shape;
        let sized = Self::new(format).size(size.width, size.height);
        Self { mips, layers: size.depth_or_array_layers, samples, dimension, view_format, ..sized }
    }

    /// Follows the output size, whatever the render scale. A depth buffer attached beside the output needs this.
    pub fn output_size(self) -> Self {
        Self { base: Base::Output, ..self }
    }

    /// Has a fixed size.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { base: Base::Fixed([width, height]), ..self }
    }

    /// Follows the size of another texture, or of one of its mips.
    pub fn size_of(self, other: TextureHandle) -> Self {
        Self { base: Base::Like(other), ..self }
    }

    /// Scales the size, rounding down to no less than 1.
    pub fn scale(self, scale: f32) -> Self {
        self.scale_xy(scale, scale)
    }

    /// Scales the width and the height apart, as for half of a split screen.
    pub fn scale_xy(self, x: f32, y: f32) -> Self {
        Self { scale: [x, y], ..self }
    }

    /// Has the size that it would have at a render scale of 1, so that it keeps its contents while the scale moves.
    pub fn unscaled(self) -> Self {
        Self { is_unscaled: true, ..self }
    }

    /// Has this many mip levels, or as many as fit.
    pub fn mips(self, mips: u32) -> Self {
        Self { mips, ..self }
    }

    /// Has mip levels down to one texel.
    pub fn all_mips(self) -> Self {
        self.mips(u32::MAX)
    }

    /// Has this many array layers.
    pub fn layers(self, layers: u32) -> Self {
        Self { layers, dimension: wgpu::TextureDimension::D2, ..self }
    }

    /// Is a 3D texture of this depth.
    pub fn volume(self, depth: u32) -> Self {
        Self { layers: depth, dimension: wgpu::TextureDimension::D3, ..self }
    }

    /// Is multisampled. Reading a multisampled colour texture as a plain one resolves it.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Allows views in its format's twin with or without sRGB.
    pub fn view_format(self, format: wgpu::TextureFormat) -> Self {
        Self { view_format: Some(format), ..self }
    }

    /// Clears to this colour.
    pub fn clear_color(self, color: [f32; 4]) -> Self {
        Self { clear: ClearValue { color, ..self.clear }, ..self }
    }

    /// Clears to this depth.
    pub fn clear_depth(self, depth: f32) -> Self {
        Self { clear: ClearValue { depth, ..self.clear }, ..self }
    }

    /// Clears to this stencil value.
    pub fn clear_stencil(self, stencil: u32) -> Self {
        Self { clear: ClearValue { stencil, ..self.clear }, ..self }
    }

    lifetimes!();

    /// Refuses a clear value for an aspect that the format lacks.
    pub(super) fn check_clear(&self, name: &str) -> Result<(), crate::Error> {
        let (Self { format, clear, .. }, default) = (self, ClearValue::default());
        let aspects = [
            ("clear_color", !format.is_depth_stencil_format(), clear.color != default.color),
            ("clear_depth", format.has_depth_aspect(), clear.depth != default.depth),
            ("clear_stencil", format.has_stencil_aspect(), clear.stencil != default.stencil),
        ];
        let Some((given, ..)) = aspects.iter().find(|(_, exists, is_given)| *is_given && !exists) else {
            return Ok(());
        };
        let apt = aspects.iter().find(|(_, exists, _)| *exists).map_or("", |(method, ..)| method);
        Err(crate::Error::Setup(format!("{name:?} is {format:?}, on which `{given}` has no effect: use `{apt}`")))
    }
}

/// What [`Resources::texture_info`](crate::Resources::texture_info) tells.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextureInfo {
    /// Its format, size, mips, layers and samples now.
    pub shape: frameloom_plan::TextureShape,
    /// What an unwritten texel holds.
    pub clear: ClearValue,
    /// What passes may use it for: an import's or a target's own usage, and any for the graph's textures.
    pub usage: wgpu::TextureUsages,
}

/// Describes a buffer that the graph owns. It is transient by default, and clears to zeros.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Buffer {
    pub(crate) bytes: u64,
    pub(crate) lifetime: Lifetime,
    pub(crate) waits_for_mark: bool,
    /// Whether it is never evicted, although it is cached.
    pub(crate) pinned: bool,
}

impl Buffer {
    /// A buffer of this size, rounded up to a multiple of 4 bytes.
    pub fn new(bytes: u64) -> Self {
        Self {
            bytes: bytes.max(1).saturating_add(3) & !3,
            lifetime: Lifetime::Transient,
            waits_for_mark: false,
            pinned: false,
        }
    }

    /// A buffer that holds `count` values of `T`.
    pub fn of<T>(count: usize) -> Self {
        Self::new((size_of::<T>() as u64).saturating_mul(count as u64))
    }

    lifetimes!();
}
