//! Lights and cameras.

use super::hierarchy::Hierarchy;
use super::{item, known, limits};
use anyhow::{Context, Result, bail, ensure};
use frameloom_passes::scene::{Bounds, Light, LightKind, Scene, Sun};
use frameloom_passes::{Camera, Projection};
use glam::camera::rh::view::look_to_quat;
use glam::{Affine3A, Vec3};
use gltf::json::extensions::scene::khr_lights_punctual as punctual;
use gltf::json::{self, Root};
use std::f32::consts::{FRAC_PI_4, PI};

/// A light without a range ends where it gives less illuminance than this.
const DIMMEST: f32 = 0.002;

/// The first directional light becomes the sun. Call it once the scene has its instances.
pub fn add_lights_and_cameras(root: &Root, hierarchy: &Hierarchy, scene: &mut Scene) -> Result<()> {
    let extension = root.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref());
    let lights = extension.map_or(&[][..], |extension| &extension.lights);
    let bounds = scene.bounds();
    ensure!(bounds.radius() < 1e15, "the scene is too large for 32-bit floats");
    for &index in &hierarchy.shown {
        let (node, world) = (&root.nodes[index], hierarchy.world[index]);
        if let Some(used) = node.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref()) {
            let placed = light(item(lights, used.light, "light")?, world);
            scene.lights.push(placed.with_context(|| format!("light {}", used.light))?);
        }
        if let Some(used) = node.camera {
            let placed = camera(item(&root.cameras, used, "camera")?, world, bounds);
            scene.cameras.push(placed.with_context(|| format!("camera {used}"))?);
        }
    }
    if let Some(first) = scene.lights.iter().position(|light| light.kind == LightKind::Directional) {
        let Light { direction, color, .. } = scene.lights.remove(first);
        scene.sun = Sun { direction, color };
    } else {
        // Exporters give lamps anything from 1 to 100,000 candela, and no exposure shows those beside a fixed sun.
        let illuminance = |light: &Light| {
            let distance = light.position.distance(bounds.center()).max(bounds.radius()).max(0.1);
            light.color.max_element() / (distance * distance)
        };
        let brightest = scene.lights.iter().map(illuminance).fold(0.0, f32::max);
        scene.sun.color *= (0.1 * brightest).max(1.0);
    }
    limits::check(scene.lights.len() as u64, limits::LIGHTS, "lights")
}

fn forward(world: Affine3A) -> Vec3 {
    world.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z)
}

fn light(light: &punctual::Light, world: Affine3A) -> Result<Light> {
    let color = Vec3::from(light.color) * light.intensity;
    ensure!(color.is_finite() && color.min_element() >= 0.0, "its colour or intensity is negative or too large");
    let kind = match known(&light.type_, "type")? {
        punctual::Type::Directional => LightKind::Directional,
        punctual::Type::Point => LightKind::Point,
        punctual::Type::Spot => {
            let cone = light.spot.as_ref().map(|spot| (spot.inner_cone_angle, spot.outer_cone_angle));
            let (inner, outer) = cone.unwrap_or((0.0, FRAC_PI_4));
            LightKind::Spot { inner, outer }
        }
    };
    let range = light.range.filter(|&range| range > 0.0).unwrap_or((color.max_element() / DIMMEST).sqrt());
    Ok(Light { kind, position: world.translation.into(), direction: forward(world), color, range })
}

fn camera(camera: &json::Camera, world: Affine3A, bounds: Bounds) -> Result<Camera> {
    let (projection, near, far) = match (known(&camera.type_, "type")?, &camera.perspective, &camera.orthographic) {
        (json::camera::Type::Perspective, Some(lens), _) => {
            ensure!(lens.yfov > 0.0 && lens.yfov < PI && lens.znear > 0.0, "its yfov or znear is out of range");
            (Projection::Perspective { fov_y: lens.yfov }, lens.znear, lens.zfar)
        }
        (json::camera::Type::Orthographic, _, Some(lens)) => {
            ensure!(lens.ymag.is_normal(), "its ymag is out of range");
            (
                Projection::Orthographic { height: 2.0 * lens.ymag.abs() },
                lens.znear.max(lens.zfar * 1e-6),
                Some(lens.zfar),
            )
        }
        _ => bail!("it lacks the properties of its type"),
    };
    let forward = forward(world);
    let up =
        world.transform_vector3(Vec3::Y).reject_from_normalized(forward).normalize_or(forward.any_orthonormal_vector());
    let rotation = look_to_quat(forward, up).inverse();
    let placed = Camera { position: world.translation.into(), rotation, ..Camera::default() }.with_range_for(bounds);
    let far = far.unwrap_or(placed.far.max(near * 2.0));
    ensure!(far > near && far.is_finite(), "its zfar is not beyond its znear");
    Ok(Camera { projection, near, far, ..placed })
}
