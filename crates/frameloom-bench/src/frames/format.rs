//! The formats that frames may use, and the integer codes that each holds exactly.

use serde::{Deserialize, Serialize};
use wgpu::TextureFormat::{self, *};

/// A texture format, spelt as in WebGPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Format(pub TextureFormat);

const NAMES: [(&str, TextureFormat); 29] = [
    ("r8unorm", R8Unorm),
    ("rg8unorm", Rg8Unorm),
    ("rgba8unorm", Rgba8Unorm),
    ("rgba8unorm-srgb", Rgba8UnormSrgb),
    ("bgra8unorm", Bgra8Unorm),
    ("bgra8unorm-srgb", Bgra8UnormSrgb),
    ("rgb10a2unorm", Rgb10a2Unorm),
    ("rg11b10ufloat", Rg11b10Ufloat),
    ("r16float", R16Float),
    ("rg16float", Rg16Float),
    ("rgba16float", Rgba16Float),
    ("r32float", R32Float),
    ("rg32float", Rg32Float),
    ("rgba32float", Rgba32Float),
    ("r8uint", R8Uint),
    ("rg8uint", Rg8Uint),
    ("rgba8uint", Rgba8Uint),
    ("r16uint", R16Uint),
    ("rg16uint", Rg16Uint),
    ("rgba16uint", Rgba16Uint),
    ("r32uint", R32Uint),
    ("rg32uint", Rg32Uint),
    ("rgba32uint", Rgba32Uint),
    ("stencil8", Stencil8),
    ("depth16unorm", Depth16Unorm),
    ("depth24plus", Depth24Plus),
    ("depth24plus-stencil8", Depth24PlusStencil8),
    ("depth32float", Depth32Float),
    ("depth32float-stencil8", Depth32FloatStencil8),
];

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = NAMES.iter().find(|(known, _)| *known == name).map(|&(_, format)| Self(format));
        known.ok_or_else(|| format!("unknown format {name:?}: use one of {}", NAMES.map(|(name, _)| name).join(", ")))
    }
}

impl From<Format> for String {
    fn from(Format(format): Format) -> Self {
        NAMES.iter().find(|(_, known)| *known == format).map_or(format!("{format:?}"), |(name, _)| (*name).into())
    }
}

impl Format {
    /// Whether shaders see integers.
    pub fn is_uint(self) -> bool {
        self.0.sample_type(None, None) == Some(wgpu::TextureSampleType::Uint)
    }

    /// Whether every device can blend and resolve it.
    pub fn blends(self) -> bool {
        let flags = self.0.guaranteed_format_features(wgpu::Features::empty()).flags;
        flags.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE) && !self.is_float(4)
    }

    fn is_float(self, bytes: u32) -> bool {
        let all = [[R16Float, Rg16Float, Rgba16Float], [R32Float, Rg32Float, Rgba32Float]];
        all[bytes as usize / 4].contains(&self.0)
    }

    /// The WGSL type of a channel.
    pub(super) fn scalar(self) -> &'static str {
        if self.is_uint() { "u32" } else { "f32" }
    }

    /// The largest code of each channel, and the code of 1.0, in WGSL.
    fn codes(self) -> (&'static str, &'static str) {
        match self.0 {
            Rgb10a2Unorm => ("vec4u(1023, 1023, 1023, 3)", "vec4f(1023.0, 1023.0, 1023.0, 3.0)"),
            Rg11b10Ufloat => ("vec4u(31)", "32.0"),
            _ if self.is_float(2) || self.is_float(4) || self.0.has_depth_aspect() => ("vec4u(255)", "256.0"),
            _ => ("vec4u(255)", "255.0"),
        }
    }

    /// WGSL for the codes of a texel.
    pub(super) fn codes_of(self, texel: &str) -> String {
        match self.0 {
            _ if self.is_uint() => texel.into(),
            format if frameloom::compat::is_srgb(format) => format!("vec4u(round(to_srgb({texel}) * 255.0))"),
            format if format.has_depth_aspect() => format!("vec4u(u32(round(vec4f({texel}).x * 256.0)))"),
            _ => format!("vec4u(round({texel} * {}))", self.codes().1),
        }
    }

    /// WGSL for a texel made of a hash, which the format holds exactly.
    pub(super) fn texel_of(self, hash: &str) -> String {
        let (most, one) = self.codes();
        let codes = format!("(spread({hash}) & {most})");
        match self.0 {
            _ if self.is_uint() => codes,
            format if frameloom::compat::is_srgb(format) => format!("from_srgb(vec4f({codes}) / 255.0)"),
            _ => format!("(vec4f({codes}) / {one})"),
        }
    }

    /// `bytes` bytes of texels that are whole codes.
    pub(super) fn pattern(self, seed: u32, bytes: usize) -> Vec<u8> {
        let half = |code: u32| u32::from(half::f16::from_f32(f32::from(code as u8) / 256.0).to_bits());
        let word = |index: usize| {
            let hash = super::mix(seed, index as u32);
            match self.0 {
                _ if self.is_float(2) => half(hash) | half(hash >> 8) << 16,
                _ if self.is_float(4) => (f32::from(hash as u8) / 256.0).to_bits(),
                Rg11b10Ufloat => half(hash & 0xf8) >> 4 | (half(hash >> 8 & 0xf8) >> 4) << 11,
                _ => hash,
            }
        };
        (0..).flat_map(|index| word(index).to_le_bytes()).take(bytes).collect()
    }
}
