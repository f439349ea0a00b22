//! A camera that orbits and flies.

use frameloom_passes::{Camera, Projection, scene::Bounds};
use glam::{Quat, Vec2, Vec3};
use std::collections::HashSet;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

/// Radians for a drag over the window's height.
const TURN: f32 = 3.0;
/// Short of straight up or down, where the picture would flip.
const STEEPEST: f32 = 1.55;
const MOVES: [(KeyCode, Vec3); 10] = [
    (KeyCode::KeyW, Vec3::NEG_Z),
    (KeyCode::KeyS, Vec3::Z),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyQ, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Y),
    (KeyCode::ArrowUp, Vec3::NEG_Z),
    (KeyCode::ArrowDown, Vec3::Z),
    (KeyCode::ArrowLeft, Vec3::NEG_X),
    (KeyCode::ArrowRight, Vec3::X),
];

#[derive(Default)]
pub struct Controls {
    camera: Camera,
    /// How far ahead the point is that it orbits. Speeds follow this, since a model's units may be anything.
    distance: f32,
    /// The camera and the distance that F returns to.
    home: (Camera, f32),
    bounds: Bounds,
    height: f32,
    pointer: Option<Vec2>,
    button: Option<MouseButton>,
    keys: HashSet<KeyCode>,
    shift: bool,
}

impl Controls {
    pub fn new(camera: Camera, bounds: Bounds) -> Self {
        let to_middle = (bounds.center() - camera.position).dot(camera.forward());
        let distance = to_middle.max(camera.near * 100.0).max(1e-6);
        Self { camera, distance, home: (camera, distance), bounds, ..Self::default() }
    }

    /// An event that the overlay has `taken` can end a drag or a flight, but not start one. Says whether
    /// the camera has moved.
    pub fn handle(&mut self, event: &WindowEvent, taken: bool) -> bool {
        let before = self.camera;
        match *event {
            WindowEvent::MouseInput { state, button, .. } => {
                self.button = (state.is_pressed() && !taken).then_some(button)
            }
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                if let Some((before, button)) = self.pointer.replace(now).zip(self.button) {
                    self.drag(button, (now - before) / self.height.max(1.0));
                }
            }
            WindowEvent::MouseWheel { delta, .. } if !taken => self.zoom(match delta {
                MouseScrollDelta::LineDelta(_, lines) => lines,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 60.0,
            }),
            WindowEvent::KeyboardInput { ref event, .. } => {
                match (event.physical_key, event.state.is_pressed() && !taken) {
                    (PhysicalKey::Code(KeyCode::KeyF), true) => (self.camera, self.distance) = self.home,
                    (PhysicalKey::Code(key), true) => _ = self.keys.insert(key),
                    (PhysicalKey::Code(key), false) => _ = self.keys.remove(&key),
                    _ => {}
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.shift = modifiers.state().shift_key(),
            WindowEvent::Focused(false) => (self.button, self.keys) = Default::default(),
            _ => {}
        }
        self.camera != before
    }

    pub fn is_flying(&self) -> bool {
        MOVES.iter().any(|(key, _)| self.keys.contains(key))
    }

    /// `by` is in heights of the window.
    fn drag(&mut self, button: MouseButton, by: Vec2) {
        let camera = &mut self.camera;
        if button == MouseButton::Middle || (button == MouseButton::Left && self.shift) {
            let height = match camera.projection {
                Projection::Perspective { fov_y } => 2.0 * self.distance * (fov_y / 2.0).tan(),
                Projection::Orthographic { height } => height,
            };
            camera.position += camera.rotation * Vec3::new(-by.x, by.y, 0.0) * height;
            return;
        }
        let (pivot, pitch) =
            (camera.position + camera.forward() * self.distance, camera.forward().y.clamp(-1.0, 1.0).asin());
        let turn = by * if button == MouseButton::Left { TURN } else { TURN / 2.0 };
        let tilt = (pitch - turn.y).clamp(-STEEPEST, STEEPEST) - pitch;
        camera.rotation = (Quat::from_rotation_y(-turn.x) * camera.rotation * Quat::from_rotation_x(tilt)).normalize();
        if button == MouseButton::Left {
            camera.position = pivot - camera.forward() * self.distance;
        }
    }

    fn zoom(&mut self, notches: f32) {
        let distance = (self.distance * 0.88_f32.powf(notches)).clamp(self.home.1 * 1e-3, self.home.1 * 1e2);
        self.camera.position += self.camera.forward() * (self.distance - distance);
        if let Projection::Orthographic { height } = &mut self.camera.projection {
            *height *= distance / self.distance.max(f32::MIN_POSITIVE);
        }
        self.distance = distance;
    }

    /// Flies on for so many seconds, and gives the camera for a window of this height.
    pub fn advance(&mut self, seconds: f32, height: u32) -> Camera {
        self.height = height as f32;
        let direction: Vec3 =
            MOVES.iter().filter(|(key, _)| self.keys.contains(key)).map(|&(_, direction)| direction).sum();
        let speed = self.distance.max(self.home.1 * 0.05) * if self.shift { 1.6 } else { 0.4 };
        self.camera.position += self.camera.rotation * direction.normalize_or_zero() * speed * seconds;
        let (camera, home) = (self.camera, self.home.0);
        if camera.position == home.position {
            return camera;
        }
        let far = home.far.max(camera.position.distance(self.bounds.center()) + self.bounds.radius());
        Camera { near: home.near * (self.distance / self.home.1).min(1.0), far, ..camera }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn controls() -> Controls {
        Controls::new(
            Camera::looking_at(Vec3::new(0.0, 0.0, 10.0), Vec3::ZERO),
            Bounds::around([-Vec3::ONE, Vec3::ONE]),
        )
    }

    #[test]
    fn orbiting_and_zooming_keep_the_middle_in_view_and_never_flip() {
        let mut controls = controls();
        controls.drag(MouseButton::Left, Vec2::new(0.3, 5.0));
        controls.zoom(1.0);
        let camera = controls.advance(1.0, 100);
        assert!(camera.position.abs_diff_eq(-8.8 * camera.forward(), 1e-4));
        assert!(camera.position.y > 8.0 && (camera.rotation * Vec3::Y).y > 0.0);
    }

    #[test]
    fn flight_follows_the_gaze_and_keeps_the_scene_within_range() {
        let mut controls = controls();
        controls.drag(MouseButton::Right, Vec2::new(std::f32::consts::PI / TURN, 0.0));
        controls.keys.insert(KeyCode::KeyW);
        assert!(controls.advance(0.5, 100).position.abs_diff_eq(Vec3::new(2.0, 0.0, 10.0), 1e-4));
        let far_away = controls.advance(1e4, 100);
        assert!(far_away.far > far_away.position.length());
    }
}
