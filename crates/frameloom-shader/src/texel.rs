//! How colour formats store a texel.

use wgpu_types::TextureFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Unorm,
    /// Unorm, with red, green and blue on the sRGB curve.
    Srgb,
    Snorm,
    Uint,
    Sint,
    Half,
    Float,
    /// Floats with five exponent bits and no sign.
    Ufloat,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub encoding: Encoding,
    /// The bits of each channel that the format has, red first.
    pub bits: &'static [u32],
}

impl Layout {
    /// `None` for depth, compressed, planar, shared-exponent and 64-bit formats.
    pub fn of(format: TextureFormat) -> Option<Self> {
        use {Encoding::*, TextureFormat::*};
        let (encoding, bits): (_, &[u32; 4]) = match format {
            R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm => (Unorm, &[8; 4]),
            R16Unorm | Rg16Unorm | Rgba16Unorm => (Unorm, &[16; 4]),
            Rgb10a2Unorm => (Unorm, &[10, 10, 10, 2]),
            Rgba8UnormSrgb | Bgra8UnormSrgb => (Srgb, &[8; 4]),
            R8Snorm | Rg8Snorm | Rgba8Snorm => (Snorm, &[8; 4]),
            R16Snorm | Rg16Snorm | Rgba16Snorm => (Snorm, &[16; 4]),
            R8Uint | Rg8Uint | Rgba8Uint => (Uint, &[8; 4]),
            R16Uint | Rg16Uint | Rgba16Uint => (Uint, &[16; 4]),
            R32Uint | Rg32Uint | Rgba32Uint => (Uint, &[32; 4]),
            Rgb10a2Uint => (Uint, &[10, 10, 10, 2]),
            R8Sint | Rg8Sint | Rgba8Sint => (Sint, &[8; 4]),
            R16Sint | Rg16Sint | Rgba16Sint => (Sint, &[16; 4]),
            R32Sint | Rg32Sint | Rgba32Sint => (Sint, &[32; 4]),
            R16Float | Rg16Float | Rgba16Float => (Half, &[16; 4]),
            R32Float | Rg32Float | Rgba32Float => (Float, &[32; 4]),
            Rg11b10Ufloat => (Ufloat, &[11, 11, 10, 0]),
            _ => return None,
        };
        Some(Self { encoding, bits: &bits[..format.components().into()] })
    }

    /// The type in which shaders see a channel.
    pub fn scalar(self) -> naga::Scalar {
        match self.encoding {
            Encoding::Uint => naga::Scalar::U32,
            Encoding::Sint => naga::Scalar::I32,
            _ => naga::Scalar::F32,
        }
    }
}

/// The largest unsigned number of this many bits.
pub(crate) fn largest(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

/// The largest finite [`Encoding::Ufloat`] of this many bits.
pub(crate) fn largest_ufloat(bits: u32) -> u32 {
    65536 - (32768 >> (bits - 5))
}

/// The bytes of one texel that holds `color`, for filling a texture by copy.
///
/// The colour is linear, and is encoded for an sRGB format. Values are rounded to the nearest that the format has.
/// `None` for depth, stencil, compressed, planar, shared-exponent and 64-bit formats.
pub fn encode_texel(format: TextureFormat, mut color: [f32; 4]) -> Option<Vec<u8>> {
    let layout = Layout::of(format)?;
    if layout.encoding == Encoding::Srgb {
        for linear in &mut color[..3] {
            *linear = if *linear <= 0.003_130_8 { *linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        }
    }
    if matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Bgra8UnormSrgb) {
        color.swap(0, 2);
    }
    let (mut packed, mut used) = (0u128, 0);
    for (&bits, value) in layout.bits.iter().zip(color) {
        packed |= u128::from(encode_channel(layout.encoding, bits, value) & largest(bits)) << used;
        used += bits;
    }
    Some(packed.to_le_bytes()[..used as usize / 8].to_vec())
}

/// Casts turn NaN into 0, as stores to these formats do.
fn encode_channel(encoding: Encoding, bits: u32, value: f32) -> u32 {
    let (wide, unsigned, signed) = (f64::from(value), f64::from(largest(bits)), f64::from(largest(bits - 1)));
    match encoding {
        Encoding::Unorm | Encoding::Srgb => (wide.clamp(0.0, 1.0) * unsigned).round_ties_even() as u32,
        Encoding::Snorm => ((wide.clamp(-1.0, 1.0) * signed).round_ties_even() as i32).cast_unsigned(),
        Encoding::Uint => wide.clamp(0.0, unsigned) as u32,
        Encoding::Sint => (wide.clamp(-signed - 1.0, signed) as i32).cast_unsigned(),
        Encoding::Half => half::f16::from_f32(value).to_bits().into(),
        Encoding::Float => value.to_bits(),
        Encoding::Ufloat if value.is_nan() => largest(bits),
        Encoding::Ufloat if value == f32::INFINITY => 31 << (bits - 5),
        Encoding::Ufloat => {
            let (finite, mantissa_bits) = (wide.clamp(0.0, largest_ufloat(bits).into()), bits - 5);
            let exponent = finite.abs().log2().floor().max(-14.0);
            let steps = (finite * (f64::from(mantissa_bits) - exponent).exp2()).round_ties_even();
            // The leading one of `steps` carries into the exponent, which also covers subnormal numbers.
            (((exponent + 14.0) as u32) << mantissa_bits) + steps as u32
        }
    }
}
