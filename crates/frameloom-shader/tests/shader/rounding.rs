//! A fused shader rounds, clamps and fills channels as the vanished texture would have.

use frameloom_shader::can_fuse_format;
use frameloom_testing::Gpu;
use wgpu::TextureFormat::{self, *};

use crate::chain::{Pixels, draw_both, link};

/// What a reader sees, unfused and fused, of `value`, in which `i` counts the pixels.
fn through(gpu: &Gpu, format: TextureFormat, scalar: &str, value: &str) -> (Pixels, Pixels) {
    let writer = format!(
        "fn decode(e: vec3f) -> vec3f {{ return select(pow((e + 0.055) / 1.055, vec3f(2.4)), e / 12.92, e <= vec3f(0.04045)); }}
         @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4<{scalar}> {{
            let i = floor(p.x) + floor(p.y) * 19;
            let k = vec4f(i, i + 85, i + 170, i + 1) % 256;
            return {value};
         }}"
    );
    let reader = format!(
        "@group(0) @binding(0) var t: texture_2d<{scalar}>;
         @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {{ return vec4f(textureLoad(t, vec2i(p.xy), 0)); }}"
    );
    draw_both(gpu, &[link(&writer, &[], format), link(&reader, &[("t", 0)], Rgba32Float)])
}

fn gpu() -> Gpu {
    let features = wgpu::Features::TEXTURE_FORMAT_16BIT_NORM
        | wgpu::Features::RG11B10UFLOAT_RENDERABLE
        | wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    Gpu::with(features, wgpu::Limits::default())
}

/// From -1.5 to 1.5, then tiny, then far beyond every range.
const SWEEP: &str = "sin(i * vec4f(1.1, 2.3, 3.7, 5.9)) * select(select(1.5, 1e-4, i > 200), 1e5, i > 250)";

/// The gap between the format's values near this one.
fn gap(format: TextureFormat, channel: usize, near: f32) -> f32 {
    let float = |mantissa: f32| (near.abs().log2().floor().max(-14.0) - mantissa).exp2();
    match format {
        Rgba8UnormSrgb | Bgra8UnormSrgb if channel < 3 => (2.4 / 1.055 * near.powf(1.4 / 2.4)).max(1.0 / 12.92) / 255.0,
        R8Snorm | Rgba8Snorm => 1.0 / 127.0,
        Rg16Unorm => 1.0 / 65535.0,
        Rgba16Snorm => 1.0 / 32767.0,
        Rgb10a2Unorm => 1.0 / [1023.0, 1023.0, 1023.0, 3.0][channel],
        R16Float | Rgba16Float => float(10.0),
        Rg11b10Ufloat => float([6.0, 6.0, 5.0, 23.0][channel]),
        _ => 1.0 / 255.0,
    }
}

/// Which of the format's values this is, as a number that must be whole.
fn code(format: TextureFormat, channel: usize, value: f32) -> f32 {
    match format {
        Rgba8UnormSrgb | Bgra8UnormSrgb if channel < 3 && value > 0.0031308 => {
            (1.055 * value.powf(1.0 / 2.4) - 0.055) * 255.0
        }
        _ => value / gap(format, channel, value),
    }
}

#[test]
fn values_in_and_out_of_range_land_on_the_formats_grid_within_one_step() {
    let gpu = gpu();
    let normalised = [R8Unorm, Rg8Unorm, Bgra8Unorm, R8Snorm, Rgba8Snorm, Rg16Unorm, Rgba16Snorm, Rgb10a2Unorm];
    for format in normalised.into_iter().chain([Rgba8UnormSrgb, Bgra8UnormSrgb, R16Float, Rgba16Float, Rg11b10Ufloat]) {
        let (unfused, fused) = through(&gpu, format, "f32", SWEEP);
        for (index, (&stored, &rounded)) in unfused.as_flattened().iter().zip(fused.as_flattened()).enumerate() {
            // Drivers that round to nearest overflow, and those that truncate do not.
            let (stored, channel) = (stored.clamp(-65504.0, 65504.0), index % 4);
            let step = gap(format, channel, stored.abs().max(rounded.abs()));
            let [stored_code, code] = [stored, rounded].map(|value| code(format, channel, value));
            // Drivers decode sRGB only roughly, so there the codes are compared.
            let steps = if format != format.remove_srgb_suffix() {
                (stored_code - code).round()
            } else {
                (stored - rounded) / step
            };
            assert!(steps.abs() <= 1.01, "{format:?} at {index}: {stored}, fused {rounded}");
            assert!((code - code.round()).abs() < 0.01, "{format:?} at {index}: {rounded} is code {code}");
        }
    }
}

#[test]
fn values_that_a_format_holds_exactly_keep_their_code() {
    let gpu = gpu();
    for (format, value) in [
        (Rgba8Unorm, "k / 255"),
        (Rgba8UnormSrgb, "vec4f(decode(k.rgb / 255), k.a / 255)"),
        (Rgba16Float, "k / 256"),
        (Rg11b10Ufloat, "k / 256"),
    ] {
        // Eleven-bit floats cannot hold every k/256, so only multiples of eight go through them.
        let coarse = format == Rg11b10Ufloat;
        let value = if coarse { value.replace('k', "(k - k % 8)") } else { value.into() };
        for (index, &[red, ..]) in through(&gpu, format, "f32", &value).1.iter().enumerate() {
            let k = (index % 256 - if coarse { index % 8 } else { 0 }) as f32;
            match format {
                Rgba16Float | Rg11b10Ufloat => assert_eq!(red, k / 256.0),
                _ => assert!((code(format, 0, red) - k).abs() < 1e-3, "{format:?}: {k} became {red}"),
            }
            assert!(k != 255.0 || format == Rgba16Float || red == 1.0);
        }
    }
}

#[test]
fn eleven_bit_floats_round_towards_zero() {
    let (_, fused) = through(&gpu(), Rg11b10Ufloat, "f32", "vec4f(1.015, 1.016, 1.03, 1) + i");
    assert_eq!(fused[0], [1.0, 1.015625, 1.0, 1.0]);
}

#[test]
fn integers_and_full_floats_are_the_same_bit_for_bit() {
    let gpu = gpu();
    for (scalar, formats) in [
        ("u32", &[R8Uint, Rg16Uint, Rgb10a2Uint, Rgba32Uint][..]),
        ("i32", &[Rgba8Sint, R16Sint, Rg32Sint]),
        ("f32", &[R32Float, Rgba32Float]),
    ] {
        for &format in formats {
            let (unfused, fused) =
                through(&gpu, format, scalar, &format!("vec4<{scalar}>(pow(k, vec4f(3)) * (i % 3 - 1) / 8)"));
            assert!(unfused == fused, "{format:?}: {:?}", unfused.iter().zip(&fused).find(|(a, b)| a != b));
        }
    }
}

#[test]
fn nan_and_infinity_survive_only_in_float_formats() {
    let gpu = gpu();
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let value = "bitcast<vec4f>(vec4u(0x7fc00000, 0x7f800000, 0xff800000, 0x7fc00000) + u32(p.z))";
    for (format, expected) in [
        (Rgba8Unorm, [0.0, 1.0, 0.0, 0.0]),
        (Rgba8UnormSrgb, [0.0, 1.0, 0.0, 0.0]),
        (Rgba8Snorm, [0.0, 1.0, -1.0, 0.0]),
        (Rgba16Float, [nan, inf, -inf, nan]),
        (Rg11b10Ufloat, [nan, inf, 0.0, 1.0]),
    ] {
        assert_eq!(format!("{:?}", through(&gpu, format, "f32", value).1[0]), format!("{expected:?}"), "{format:?}");
    }
}

#[test]
fn only_colour_formats_that_can_be_drawn_to_fuse() {
    assert!(can_fuse_format(Bgra8UnormSrgb));
    assert!(![Depth32Float, Stencil8, Bc1RgbaUnorm, Rgb9e5Ufloat, R64Uint, NV12].into_iter().any(can_fuse_format));
}
