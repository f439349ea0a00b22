//! What `--motion` changes. Each frame's state depends on its number alone.

use crate::{Motion, Renderer};
use frameloom_passes::scene::{Light, Scene, Sun};
use frameloom_passes::{Camera, Grade};
use glam::{Quat, Vec3};
use std::f32::consts::{PI, TAU};

const FRAMES_PER_SECOND: f64 = 60.0;
/// Metres a second.
const WALKING_SPEED: f64 = 1.5;
/// The longest way out, in metres.
const LONGEST_WALK: f32 = 18.0;
/// Of the half circle at each end of the walk, in metres. A corridor has room for it.
const TURNING_RADIUS: f32 = 0.25;
/// The walker turns round to face the way back over so many metres.
const TURNING_DISTANCE: f32 = 4.0;
/// How far the walker looks to each side, in radians.
const GLANCE: f32 = 0.5;

/// Moves one thing in a scene, frame by frame.
pub struct Animation {
    motion: Motion,
    frame: u64,
    camera: Camera,
    sun: Sun,
    lights: Vec<Light>,
    /// From the camera to the middle of the scene.
    to_middle: Vec3,
}

impl Animation {
    /// Starts from the scene as it was loaded, seen from `camera`.
    pub fn new(motion: Motion, scene: &Scene, camera: Camera) -> Self {
        let to_middle = scene.bounds().center() - camera.position;
        Self { motion, frame: 0, camera, sun: scene.sun, lights: scene.lights.clone(), to_middle }
    }

    /// Sets the renderer up for the next frame.
    pub fn advance(&mut self, renderer: &mut Renderer) {
        match self.motion {
            Motion::Still => {}
            Motion::Grade => {
                if let Some(grade) = renderer.graph.find_pass_mut::<Grade>() {
                    grade.saturation = 1.0 + 0.5 * self.angle(4.0).sin();
                }
            }
            Motion::Light => renderer.scene().set_lights(&[&self.lights[..], &[self.circling_light()]].concat()),
            Motion::Walk => renderer.view().camera = self.walker(),
            Motion::Sun => {
                renderer.view().camera = self.walker();
                renderer.scene().sun.direction = Quat::from_rotation_y(self.angle(120.0)) * self.sun.direction;
            }
        }
        self.frame += 1;
    }

    fn seconds(&self) -> f64 {
        self.frame as f64 / FRAMES_PER_SECOND
    }

    /// The angle of something that goes round once in so many seconds.
    fn angle(&self, period: f64) -> f32 {
        (self.seconds() / period).fract() as f32 * TAU
    }

    /// A model's units may be anything, so the light's sizes follow the distance to the middle of the scene.
    fn circling_light(&self) -> Light {
        let distance = self.to_middle.length().max(self.camera.near * 50.0);
        let center = self.camera.position + self.camera.forward() * distance * 0.6;
        let position = center + Quat::from_rotation_y(self.angle(3.0)) * Vec3::X * distance * 0.12;
        // As bright as the sun at a fifth of that distance.
        let intensity = self.sun.color.max_element() * (distance * 0.2).powi(2);
        Light::point(position, Vec3::new(1.0, 0.6, 0.3) * intensity, distance)
    }

    /// Walks level, as far past the middle of the scene as it started before it, turns left, and comes back.
    fn walker(&self) -> Camera {
        let ahead = self.camera.forward().with_y(0.0).normalize_or(Vec3::NEG_Z);
        let left = Vec3::Y.cross(ahead);
        let straight = (2.0 * self.to_middle.dot(ahead)).clamp(0.0, LONGEST_WALK);
        let half_lap = straight + PI * TURNING_RADIUS;
        let in_lap = (self.seconds() * WALKING_SPEED % f64::from(2.0 * half_lap)) as f32;

        let in_half = in_lap % half_lap;
        let bend = (in_half - straight).max(0.0) / TURNING_RADIUS;
        let mut offset =
            ahead * (in_half.min(straight) + TURNING_RADIUS * bend.sin()) + left * TURNING_RADIUS * (1.0 - bend.cos());
        let turned = 1.0 - ((half_lap - in_half) / TURNING_DISTANCE.min(half_lap)).min(1.0);
        let mut heading = PI * (1.0 - (PI * turned).cos()) / 2.0;
        // The way back is the way out, turned half round.
        if in_lap >= half_lap {
            offset = ahead * straight + left * 2.0 * TURNING_RADIUS - offset;
            heading += PI;
        }
        let gaze = Quat::from_rotation_y(heading + GLANCE * self.angle(8.0).sin());
        Camera { position: self.camera.position + offset, rotation: gaze * self.camera.rotation, ..self.camera }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_keeps_its_pace_turns_smoothly_and_stays_in_a_corridor() {
        let start = Camera::looking_at(Vec3::new(-8.0, 1.8, 0.0), Vec3::new(4.0, 3.5, 0.0));
        let mut animation = Animation::new(Motion::Walk, &Scene::default(), start);
        let mut last = animation.walker();
        assert_eq!(last, start);
        for frame in 1..4000 {
            animation.frame = frame;
            let camera = animation.walker();
            let (speed, at) = (camera.position.distance(last.position) * 60.0, camera.position);
            assert!((speed - 1.5).abs() < 0.01, "frame {frame}: {speed} m/s");
            assert!(camera.forward().distance(last.forward()) < 0.04, "frame {frame}");
            assert!(at.x.abs() < 8.251 && at.y == 1.8 && (-0.501..0.001).contains(&at.z), "frame {frame}: {at}");
            last = camera;
        }
    }
}
