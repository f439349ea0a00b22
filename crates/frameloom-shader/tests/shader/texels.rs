//! Colours as bytes.

use frameloom_shader::encode_texel;
use wgpu::TextureFormat::*;

#[test]
fn a_colour_becomes_the_bytes_of_its_format() {
    for (format, color, bytes) in [
        (R8Unorm, [0.2, 1.0, 1.0, 1.0], &[51][..]),
        (Rgba8Unorm, [-1.0, 2.0, f32::NAN, 0.5], &[0, 255, 0, 128]),
        (Bgra8UnormSrgb, [0.5, 0.001, 1.0, 0.5], &[255, 3, 188, 128]),
        (Rg8Snorm, [-2.0, 1.0, 0.0, 0.0], &[0x81, 0x7f]),
        (Rg16Sint, [-2.0, 1e9, 0.0, 0.0], &[0xfe, 0xff, 0xff, 0x7f]),
        (R32Uint, [1e12, 0.0, 0.0, 0.0], &[0xff; 4]),
        (Rg16Float, [1.0, -2.0, 0.0, 0.0], &[0x00, 0x3c, 0x00, 0xc0]),
        (Rgba32Float, [1.0, 2.0, 3.0, 4.0], bytemuck::bytes_of(&[1f32, 2.0, 3.0, 4.0])),
        (Rgb10a2Unorm, [1.0, 0.0, 1.0, 0.34], &0x7ff0_03ff_u32.to_le_bytes()),
        (Rg11b10Ufloat, [1.0, 1e9, 1.5, 0.0], &(0x3c0_u32 | 0x7bf << 11 | 0x1f0 << 22).to_le_bytes()),
        (Rg11b10Ufloat, [-1.0, 2f32.powi(-20), f32::INFINITY, 0.0], &(1_u32 << 11 | 0x3e0 << 22).to_le_bytes()),
    ] {
        assert_eq!(encode_texel(format, color).as_deref(), Some(bytes), "{format:?}");
    }
    assert_eq!(encode_texel(Depth32Float, [1.0; 4]), None);
}
