//! Texel bytes to numbers.

use bytemuck::Pod;
use half::f16;
use wgpu::TextureFormat;

pub fn decode(format: TextureFormat, bytes: &[u8]) -> Vec<[f32; 4]> {
    use TextureFormat::*;
    let count = if format.has_depth_aspect() { 1 } else { format.components().into() };
    let unorm8 = |code: u8| f32::from(code) / 255.0;
    match format.remove_srgb_suffix() {
        R8Unorm | Rg8Unorm | Rgba8Unorm => channels(bytes, count, unorm8),
        Bgra8Unorm => channels(bytes, count, unorm8).into_iter().map(|[b, g, r, a]| [r, g, b, a]).collect(),
        R8Snorm | Rg8Snorm | Rgba8Snorm => channels(bytes, count, |code: i8| (f32::from(code) / 127.0).max(-1.0)),
        R16Unorm | Rg16Unorm | Rgba16Unorm | Depth16Unorm => {
            channels(bytes, count, |code: u16| f32::from(code) / 65535.0)
        }
        R16Float | Rg16Float | Rgba16Float => channels(bytes, count, |bits| f16::from_bits(bits).to_f32()),
        R32Float | Rg32Float | Rgba32Float | Depth32Float | Depth32FloatStencil8 => channels(bytes, count, |x: f32| x),
        R8Uint | Rg8Uint | Rgba8Uint | Stencil8 => channels(bytes, count, |x: u8| x.into()),
        R16Uint | Rg16Uint | Rgba16Uint => channels(bytes, count, |x: u16| x.into()),
        R32Uint | Rg32Uint | Rgba32Uint => channels(bytes, count, |x: u32| x as f32),
        R32Sint | Rg32Sint | Rgba32Sint => channels(bytes, count, |x: i32| x as f32),
        Rgb10a2Unorm => packed(bytes, |word| {
            [(0, 1023), (10, 1023), (20, 1023), (30, 3)].map(|(shift, max)| (word >> shift & max) as f32 / max as f32)
        }),
        // These small floats are half floats without the sign and the lowest bits.
        Rg11b10Ufloat => packed(bytes, |word| {
            let halves = [(word & 0x7ff) << 4, (word >> 11 & 0x7ff) << 4, word >> 22 << 5, f16::ONE.to_bits().into()];
            halves.map(|bits| f16::from_bits(bits as u16).to_f32())
        }),
        _ => panic!("{format:?} is not decoded: use read_texture"),
    }
}

fn channels<T: Pod>(bytes: &[u8], count: usize, value: impl Fn(T) -> f32) -> Vec<[f32; 4]> {
    let texel = |stored: &[T]| std::array::from_fn(|i| stored.get(i).map_or([0.0, 0.0, 0.0, 1.0][i], |&x| value(x)));
    bytemuck::pod_collect_to_vec(bytes).chunks(count).map(texel).collect()
}

fn packed(bytes: &[u8], texel: impl Fn(u32) -> [f32; 4]) -> Vec<[f32; 4]> {
    bytemuck::pod_collect_to_vec(bytes).into_iter().map(texel).collect()
}
