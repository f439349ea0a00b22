use super::*;
use frameloom::PassHandle;
use frameloom_passes::{AutoExposure, ToneMap};

/// Shows the exposure itself.
fn rig() -> (Rig, PassHandle<AutoExposure>) {
    let mut rig = Rig::new([32, 32]);
    let exposure = rig.graph.texture("exposure", AutoExposure::texture());
    let pass = rig.graph.add_pass(AutoExposure::new(rig.color, exposure, rig.camera));
    rig.graph[pass].key = 0.25;
    rig.graph[pass].range = [-4.0, 4.0];
    let shader = "@group(0) @binding(0) var exposure: texture_2d<f32>;
        @fragment fn main() -> @location(0) vec4f { return vec4f(log2(textureLoad(exposure, vec2i(0), 0).r)); }";
    let show = Pixel::new("stops", Shader::new("stops", shader)).bind("exposure", exposure.or([1.0; 4]));
    rig.graph.add_pass(show.to(rig.graph.output()));
    (rig, pass)
}

#[track_caller]
fn assert_stops(rig: &mut Rig, stops: f32) {
    rig.render().assert_near(0.01, |_, _| Vec3::splat(stops));
}

#[test]
fn exposure_follows_the_mean_logarithm_without_black_and_the_extremes() {
    let (mut rig, pass) = rig();
    rig.graph[pass].percentiles = [0.1, 0.9];
    rig.paint(|x, y| {
        Vec3::splat(match (x, y) {
            (_, 16..) => 0.0,
            (0, _) => 1e-4,
            (31, _) => 1e4,
            (..16, _) => 0.5,
            _ => 8.0,
        })
    });
    assert_stops(&mut rig, -3.0);
}

#[test]
fn exposure_adapts_at_its_rate_within_its_range_and_jumps_after_a_pause() {
    let (mut rig, pass) = rig();
    rig.graph[pass].adaptation_time = 2.0 / 60.0;
    rig.paint(|_, _| Vec3::splat(1.0));
    assert_stops(&mut rig, -2.0);
    rig.paint(|_, _| Vec3::splat(0.001));
    for frame in 1..4 {
        assert_stops(&mut rig, 4.0 - 6.0 * (-0.5 * frame as f32).exp());
    }
    rig.graph.set_enabled(pass, false);
    assert_stops(&mut rig, 0.0);
    rig.graph.set_enabled(pass, true);
    assert_stops(&mut rig, 4.0);
}

#[test]
fn the_tone_map_brings_a_dim_picture_to_the_key() {
    let mut rig = Rig::new([4, 4]);
    let exposure = rig.graph.texture("exposure", AutoExposure::texture());
    let pass = rig.graph.add_pass(AutoExposure::new(rig.color, exposure, rig.camera));
    rig.graph.add_pass(ToneMap::new(rig.color).auto_exposure(exposure));
    rig.show(rig.color);
    rig.paint(|_, _| Vec3::splat(0.125));
    let key = rig.graph[pass].key;
    rig.render().assert_near(0.002, |_, _| Vec3::splat(key - 0.04));
}
