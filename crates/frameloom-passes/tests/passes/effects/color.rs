use super::*;
use frameloom::Pass;
use frameloom_passes::{Dither, Grade, ToneCurve, ToneMap, Vignette};

fn apply<P: Pass>(pass: fn(TextureHandle) -> P, set: impl Fn(&mut P), input: impl Fn(u32, u32) -> Vec3) -> Picture {
    let mut rig = Rig::new([32, 16]);
    let pass = rig.graph.add_pass(pass(rig.color));
    set(&mut rig.graph[pass]);
    rig.show(rig.color);
    rig.paint(input);
    rig.render()
}

/// The Khronos definition, case by case.
fn neutral(color: Vec3) -> Vec3 {
    let least = color.min_element();
    let color = color - if least < 0.08 { least - 6.25 * least * least } else { 0.04 };
    let peak = color.max_element();
    if peak < 0.76 {
        return color;
    }
    let new_peak = 1.0 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
    (color * new_peak / peak).lerp(Vec3::splat(new_peak), 1.0 - 1.0 / (0.15 * (peak - new_peak) + 1.0))
}

#[test]
fn the_neutral_curve_matches_its_definition_after_exposure() {
    let light = |x, y| noise(x, y) * (y as f32 - 8.0).exp2();
    apply(ToneMap::new, |pass| pass.exposure = 1.0, light).assert_near(0.002, |x, y| neutral(light(x, y) * 2.0));
}

#[test]
fn the_filmic_curve_rises_from_black_to_white() {
    let picture =
        apply(ToneMap::new, |pass| pass.curve = ToneCurve::Filmic, |x, _| Vec3::splat((x as f32 / 2.0 - 12.0).exp2()));
    assert!((0..31).all(|x| picture.at(x, 0).x < picture.at(x + 1, 0).x));
    assert!(picture.at(0, 0).x < 1e-4 && picture.at(31, 0).x > 0.98);
    assert!((picture.at(24, 0).x - 0.673).abs() < 0.002, "{}", picture.at(24, 0));
}

#[test]
fn a_neutral_grade_changes_nothing_and_no_saturation_gives_the_tinted_luminance() {
    apply(Grade::new, |pass| (pass.saturation, pass.contrast) = (1.0, 1.0), noise).assert_near(0.002, noise);
    let tint = Vec3::new(1.0, 0.5, 0.25);
    let grey = apply(Grade::new, |pass| (pass.saturation, pass.contrast, pass.tint) = (0.0, 1.0, tint), noise);
    grey.assert_near(0.002, |x, y| Vec3::splat((noise(x, y) * tint).dot(Vec3::new(0.2126, 0.7152, 0.0722))));
}

#[test]
fn contrast_keeps_black_grey_and_white_and_pushes_the_rest_apart() {
    let ramp = |x: u32, _| Vec3::splat([0.0, 0.09, 0.18, 0.59, 1.0][x as usize % 5]);
    let picture = apply(Grade::new, |pass| pass.contrast = 2.0, ramp);
    picture.assert_near(0.002, |x, _| Vec3::splat([0.0, 0.0427, 0.18, 0.9042, 1.0][x as usize % 5]));
}

#[test]
fn the_vignette_darkens_with_the_square_of_the_distance() {
    let picture = apply(Vignette::new, |pass| (pass.strength, pass.start) = (0.5, 0.25), |_, _| Vec3::ONE);
    picture.assert_near(0.002, |x, y| {
        let outwards = ((x as f32 - 15.5) / 16.0).hypot((y as f32 - 7.5) / 8.0) / 2_f32.sqrt();
        Vec3::splat(1.0 - 0.5 * ((outwards - 0.25).max(0.0) / 0.75).powi(2))
    });
}

#[test]
fn dither_keeps_a_shade_between_two_codes_and_leaves_black_and_white_clean() {
    let mut rig = Rig::with([32, 32], TextureFormat::Rgba8UnormSrgb, 1);
    rig.graph.add_pass(Dither::new(rig.color));
    rig.show(rig.color);
    rig.paint(|_, _| Vec3::new(0.0, ((40.4 / 255.0 + 0.055) / 1.055_f32).powf(2.4), 1.0));
    let picture = rig.render();
    assert!((picture.mean().y * 255.0 - 40.4).abs() < 0.2, "{}", picture.mean() * 255.0);
    picture.assert_near(0.7 / 255.0, |_, _| Vec3::new(0.0, 40.4 / 255.0, 1.0));
}

#[test]
fn a_higher_peak_gives_highlights_more_room_and_leaves_the_middle_tones() {
    let ramp = |x, _| Vec3::splat((x as f32 / 2.0 - 7.0).exp2());
    for curve in [ToneCurve::Neutral, ToneCurve::Filmic] {
        let [standard, high] =
            [1.0, 4.0].map(|peak| apply(ToneMap::new, |pass| (pass.curve, pass.peak) = (curve, peak), ramp));
        assert!((0..=12).all(|x| (high.at(x, 0).x - standard.at(x, 0).x).abs() < 0.003), "{curve:?}");
        assert!((0..26).all(|x| high.at(x, 0).x < high.at(x + 1, 0).x), "{curve:?}");
        assert!((3.95..=4.0).contains(&high.at(31, 0).x), "{curve:?}: {}", high.at(31, 0));
    }
}

#[test]
fn a_grade_with_a_peak_keeps_black_grey_and_that_peak() {
    let bright = |x, y| noise(x, y) * 4.0;
    apply(Grade::new, |pass| (pass.saturation, pass.contrast, pass.peak) = (1.0, 1.0, 4.0), bright)
        .assert_near(0.005, bright);
    let fixed = |x: u32, _| Vec3::splat([0.0, 0.18, 4.0][x as usize % 3]);
    apply(Grade::new, |pass| (pass.contrast, pass.peak) = (2.0, 4.0), fixed).assert_near(0.005, fixed);
}

#[test]
fn a_peak_below_one_is_refused() {
    let mut rig = Rig::new([1, 1]);
    let tone_map = rig.graph.add_pass(ToneMap::new(rig.color));
    for peak in [0.5, f32::NAN, f32::INFINITY] {
        rig.graph[tone_map].peak = peak;
        assert!(rig.error().contains("from 1 to 1000"));
    }
}
