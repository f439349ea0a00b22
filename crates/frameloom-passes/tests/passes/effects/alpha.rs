use super::*;
use frameloom::{PassHandle, Transfer};
use frameloom_passes::{Bloom, Composite, Dither, Fxaa, Grade, Taa, ToneMap, Vignette};

/// Like [`Rig`], with the painting's `w` as alpha, and the depth at the far plane.
fn rig() -> Rig {
    let mut rig = Rig::new([32, 32]);
    let shader = "@group(0) @binding(0) var painting: texture_2d<f32>;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            return textureLoad(painting, vec2i(at.xy), 0);
        }";
    rig.graph.add_pass(Pixel::new("alpha", Shader::new("alpha", shader)).bind("painting", rig.painting).to(rig.color));
    rig.graph.add_pass(Transfer::new("far").clear(rig.depth.clear_depth_to(0.0, 0)));
    rig
}

fn render(rig: &mut Rig, pixel: impl Fn(u32, u32) -> Vec4) -> Vec<Vec4> {
    rig.paint_with_depth(pixel);
    let target = rig.gpu.target(Rgba16Float, rig.size);
    rig.graph.render(&(), &target).unwrap();
    rig.gpu.read_pixels(&target).into_iter().map(Vec4::from).collect()
}

/// Transparent, faint, half and fully covered pixels of random colours, in the left half only.
fn confetti(seed: u32, brightness: f32) -> impl Fn(u32, u32) -> Vec4 {
    move |x, y| {
        let alpha = [0.0, 0.0625, 0.5, 1.0][hash(x + 32 * y + (seed << 16)) as usize >> 30];
        (noise(x + seed, y) * brightness).extend(1.0) * if x < 16 { alpha } else { 0.0 }
    }
}

#[test]
fn every_effect_keeps_colour_under_its_alpha() {
    type Add = fn(&mut Rig);
    let effects: [(&str, f32, Add); 8] = [
        ("taa", 1.0, |rig| _ = rig.graph.add_pass(Taa::new(rig.color, rig.depth, rig.camera))),
        ("bloom", 1.0, |rig| _ = rig.graph.add_pass(Bloom::new(rig.color))),
        ("tone map", 20.0, |rig| _ = rig.graph.add_pass(ToneMap::new(rig.color))),
        ("fxaa", 1.0, |rig| _ = rig.graph.add_pass(Fxaa::new(rig.color))),
        ("grade", 1.0, |rig| {
            let grade = rig.graph.add_pass(Grade::new(rig.color));
            (rig.graph[grade].tint, rig.graph[grade].contrast) = (Vec3::splat(3.0), 0.3);
        }),
        ("vignette", 1.0, |rig| _ = rig.graph.add_pass(Vignette::new(rig.color))),
        ("dither", 1.0, |rig| _ = rig.graph.add_pass(Dither::new(rig.color))),
        ("bloom and tone map", 200.0, |rig| {
            rig.graph.add_pass(Bloom::new(rig.color));
            rig.graph.add_pass(ToneMap::new(rig.color));
        }),
    ];
    for (name, brightness, add) in effects {
        let mut rig = rig();
        add(&mut rig);
        rig.show(rig.color);
        for seed in 0..3 {
            let picture = render(&mut rig, confetti(seed, brightness));
            for pixel in &picture {
                let is_valid = pixel.truncate().max_element() <= pixel.w * 1.003 + 1e-7 && pixel.w <= 1.0;
                assert!(is_valid && pixel.min_element() >= 0.0, "{name}: {pixel}");
            }
            assert!(picture[31].w < 0.01 && picture.iter().any(|pixel| pixel.w > 0.6), "{name}");
        }
    }
}

#[test]
fn curves_treat_a_half_covered_pixel_as_half_of_an_opaque_one_and_pure_light_as_opaque() {
    let mut rig = rig();
    rig.graph.add_pass(ToneMap::new(rig.color));
    rig.graph.add_pass(Grade::new(rig.color));
    rig.show(rig.color);
    let light = |x, y| noise(x, y) * 4.0;
    let opaque = render(&mut rig, |x, y| light(x, y).extend(1.0));
    let half = render(&mut rig, |x, y| light(x, y).extend(1.0) / 2.0);
    let pure = render(&mut rig, |x, y| light(x, y).extend(0.0));
    for ((opaque, half), pure) in opaque.into_iter().zip(half).zip(pure) {
        assert!(half.abs_diff_eq(opaque / 2.0, 0.002) && pure == opaque.with_w(0.0), "{opaque} {half} {pure}");
    }
}

#[test]
fn bloom_glows_over_a_transparent_background_and_leaves_the_opaque_opaque() {
    let mut rig = rig();
    rig.graph.add_pass(Bloom::new(rig.color));
    rig.graph.add_pass(ToneMap::new(rig.color));
    rig.show(rig.color);
    let picture = render(&mut rig, |x, _| if x < 16 { Vec4::new(20.0, 0.0, 0.0, 1.0) } else { Vec4::ZERO });
    assert!(picture[15].w == 1.0 && picture[16].x > 0.3 && picture[17].w < picture[16].w, "{:?}", &picture[15..18]);
}

#[test]
fn taa_settles_alpha_like_colour() {
    let mut rig = rig();
    rig.graph.add_pass(Taa::new(rig.color, rig.depth, rig.camera));
    rig.show(rig.color);
    let seen: Vec<_> =
        (0..16).map(|frame| render(&mut rig, |x, y| Vec4::splat(((x + y + frame) % 2) as f32))[100]).collect();
    assert!((seen[15].w - seen[14].w).abs() < 0.1 && (0.3..0.7).contains(&seen[15].w), "{seen:?}");
    assert!(seen.iter().all(|pixel| (pixel.x - pixel.w).abs() < 0.002), "{seen:?}");
}

#[test]
fn fxaa_smooths_the_outline_of_a_black_shape_on_a_transparent_background() {
    let mut rig = rig();
    rig.graph.add_pass(Fxaa::new(rig.color));
    rig.show(rig.color);
    let picture = render(&mut rig, |x, y| Vec4::W * f32::from(5 * y > 60 + x));
    assert!(picture.iter().filter(|pixel| (0.1..0.9).contains(&pixel.w)).count() > 20);
}

#[test]
fn a_composite_fills_its_area_pixel_for_pixel_and_can_blend_and_move() {
    let mut rig = rig();
    rig.size = [33, 4];
    let half = rig.graph.texture("half", Texture::new(Rgba16Float).scale_xy(0.5, 1.0));
    let stripes = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(0.5 * f32(u32(at.x) % 2), 0.0, 0.0, 0.5);
    }";
    rig.graph.add_pass(Pixel::new("stripes", Shader::new("stripes", stripes)).to(half));
    let inset: PassHandle<Composite> = rig.graph.add_pass(Composite::new(half, rig.color, [0.0; 4]).blended());
    rig.show(rig.color);
    for (area, columns) in [([0.0, 0.0, 0.5, 1.0], 0..17), ([0.5, 0.0, 0.5, 1.0], 17..33)] {
        rig.graph[inset].area = area;
        let picture = render(&mut rig, |_, _| Vec4::new(0.0, 1.0, 0.0, 1.0));
        for (x, pixel) in picture[..33].iter().enumerate() {
            let red = || 0.5 * ((x - columns.start).min(15) % 2) as f32;
            let wanted = if columns.contains(&x) { [red(), 0.5, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 1.0] };
            assert!(pixel.abs_diff_eq(wanted.into(), 0.004), "column {x} of {area:?}: {pixel}");
        }
    }
    rig.graph[inset].area[2] = f32::NAN;
    assert!(rig.error().contains("give it finite shares"));
}
