use super::*;
use frameloom::PassHandle;
use frameloom_passes::{Particles, Projection, scene::Emitter};
use glam::{Vec2, vec2, vec3};

/// A black picture of 32 by 32 world units around the origin, a pixel each, in steps of 1/8 s.
fn rig(samples: u32, emitters: impl IntoIterator<Item = Emitter>) -> (Rig, PassHandle<Particles>) {
    let mut rig = Rig::with([32, 32], Rgba16Float, samples);
    let projection = Projection::Orthographic { height: 32.0 };
    let camera = Camera { position: Vec3::Z * 50.0, projection, near: 0.0, far: 100.0, ..Camera::default() };
    rig.graph.set(rig.camera, CameraUniform { time_step: 0.125, ..CameraUniform::new(&camera, rig.size) });
    let pass = rig.graph.add_pass(Particles::new(rig.color, rig.depth, rig.camera).with_emitters(emitters));
    rig.show(rig.color);
    (rig, pass)
}

/// One still, opaque particle that lives for a second.
fn dot(position: Vec3, color: Vec3) -> Emitter {
    let (color, velocity) = ([color.extend(1.0); 2], Vec3::ZERO);
    let still = Emitter { position, velocity, color, radius: 0.0, spread: 0.0, ..Emitter::default() };
    Emitter { rate: 1.0, lifetime: 1.0, size: [3.0; 2], ..still }
}

/// Where the red is, in world units.
fn middle(picture: &Picture) -> Vec2 {
    let moment = (0..).zip(&picture.pixels).map(|(i, pixel)| vec2((i % 32) as f32, (i / 32) as f32) * pixel.x);
    (moment.sum::<Vec2>() / (picture.mean().x * 1024.0) - 15.5) * vec2(1.0, -1.0)
}

#[test]
fn a_particle_follows_its_parabola_and_is_born_again_where_the_emitter_has_moved() {
    let (velocity, acceleration) = (vec3(8.0, 12.0, 0.0), vec3(0.0, -20.0, 0.0));
    let (mut rig, pass) = rig(1, [Emitter { velocity, acceleration, ..dot(Vec3::ZERO, Vec3::X) }]);
    for frame in 4..12 {
        let picture = rig.render();
        rig.graph[pass].emitters[0].position.x = -5.0;
        let (born_at, age) = (Vec3::X * if frame < 8 { 0.0 } else { -5.0 }, (frame % 8) as f32 / 8.0);
        let expected = (born_at + velocity * age + acceleration * age * age / 2.0).truncate();
        match frame {
            8 => assert_eq!(picture.mean(), Vec3::ZERO, "a newborn fades in"),
            _ => assert!(middle(&picture).distance(expected) < 0.05, "{} is not {expected}", middle(&picture)),
        }
    }
}

#[test]
fn particles_blend_from_back_to_front_and_hide_behind_depth_with_any_sample_count() {
    let layer = |z, color: Vec3| Emitter { color: [color.extend(0.5); 2], size: [1e3; 2], ..dot(Vec3::Z * z, color) };
    let empty = Emitter { rate: 0.0, ..layer(30.0, Vec3::ONE) };
    for samples in [1, 4] {
        let (mut rig, _) =
            rig(samples, [empty, layer(10.0, Vec3::Y), empty, layer(20.0, Vec3::X), layer(-10.0, Vec3::Z)]);
        // A wall through the origin covers the left half.
        rig.paint_with_depth(|x, _| Vec3::ZERO.extend(if x < 16 { 0.5 } else { 0.0 }));
        rig.render().assert_near(0.003, |x, _| vec3(0.5, 0.25, if x < 16 { 0.0 } else { 0.125 }));
    }
}

#[test]
fn a_cloud_fills_its_ball_the_same_way_every_time() {
    let cloud = Emitter { radius: 10.0, rate: 3000.0, size: [0.1; 2], ..dot(Vec3::ZERO, Vec3::X) };
    let [first, second] = [0; 2].map(|_| {
        let (mut rig, _) = rig(1, [cloud]);
        [rig.render(), rig.render()]
    });
    assert_eq!(first, second);
    assert_ne!(first[0], first[1]);
    assert!(middle(&first[1]).length() < 0.3);
    assert!(first[1].at(16, 16).x > first[1].at(24, 16).x && first[1].at(24, 16).x > 0.0);
    assert_eq!(first[1].at(28, 16), Vec3::ZERO);
}

#[test]
fn an_emitter_that_splits_in_two_hands_on_none_of_its_particles() {
    let (mut rig, pass) = rig(1, [Emitter { rate: 2.0, ..dot(Vec3::X * -8.0, Vec3::X) }]);
    assert!(middle(&rig.render()).distance(Vec2::X * -8.0) < 0.05);
    rig.graph[pass].emitters = vec![dot(Vec3::X * 4.0, Vec3::X); 2];
    assert!(middle(&rig.render()).distance(Vec2::X * 4.0) < 0.05);
}

#[test]
fn emitters_come_and_go_and_bad_ones_are_refused() {
    let (mut rig, pass) = rig(1, []);
    let good = dot(Vec3::X * 4.0, Vec3::X);
    assert_eq!(rig.render().mean(), Vec3::ZERO);
    for (rate, problem) in [(f32::NAN, "emitter 0 has a negative or endless"), (1e30, "past the limit of 4194304")] {
        rig.graph[pass].emitters = vec![Emitter { rate, ..good }];
        assert!(rig.error().contains(problem));
    }
    let unseen = Emitter { position: Vec3::X * 100.0, ..good };
    for emitters in
        [vec![good], vec![Emitter { rate: 2.0, ..unseen }, good], vec![unseen, Emitter { rate: 2.0, ..good }]]
    {
        rig.graph[pass].emitters = emitters;
        assert!(middle(&rig.render()).distance(Vec2::X * 4.0) < 0.05);
    }
    rig.graph[pass].emitters.clear();
    assert_eq!(rig.render().mean(), Vec3::ZERO);
}
