//! The scene shown when there is no model: a courtyard in the evening, with something in it for every pass.

mod architecture;
mod exhibits;
mod landscape;
mod noise;
mod shapes;
mod textures;

use frameloom_passes::scene::{Instance, Light, Material, Scene, Sun};
use frameloom_passes::{Camera, Projection};
use glam::{Affine3A, Quat, Vec3, vec3};
use shapes::Shape;

/// Builds the scene. It is the same every time, and its first camera shows it well.
pub fn scene() -> Scene {
    let mut stage = Stage::new();
    architecture::add(&mut stage);
    exhibits::add(&mut stage);
    landscape::add(&mut stage);

    let camera = Camera::looking_at(vec3(2.4, 2.0, 10.0), vec3(-0.5, 2.0, -4.0));
    let projection = Projection::Perspective { fov_y: 46_f32.to_radians() };
    Scene {
        sun: Sun { direction: vec3(0.56, -0.52, -0.64).normalize(), color: vec3(2.5, 1.75, 1.05) },
        cameras: vec![Camera { projection, near: 0.1, far: 1500.0, ..camera }],
        ..stage.scene
    }
}

/// A mesh with its material.
#[derive(Clone, Copy)]
struct Prop {
    mesh: usize,
    material: usize,
}

/// The scene so far, and what its parts share.
struct Stage {
    scene: Scene,
    marble: usize,
    masonry: usize,
    bronze: usize,
    bulb: usize,
    /// A material for each of [`LAMP_COLORS`].
    glows: [usize; LAMP_COLORS.len()],
}

const LAMP_COLORS: [Vec3; 5] =
    [vec3(1.0, 0.45, 0.1), vec3(1.0, 0.1, 0.3), vec3(0.45, 0.2, 1.0), vec3(0.08, 0.5, 1.0), vec3(0.1, 1.0, 0.55)];

impl Stage {
    fn new() -> Self {
        let mut scene = Scene::default();
        let marble = textures::material(&mut scene, 2.0, textures::marble);
        let masonry = textures::material(&mut scene, 2.0, textures::masonry);
        scene.materials = vec![marble, masonry, metal(vec3(0.3, 0.19, 0.1), 0.4)];
        scene.meshes = vec![shapes::ball(10).into()];
        let mut stage = Self { scene, marble: 0, masonry: 1, bronze: 2, bulb: 0, glows: Default::default() };
        stage.glows = LAMP_COLORS.map(|color| stage.material(Material { emissive: color * 28.0, ..paint(color, 0.3) }));
        stage
    }

    fn material(&mut self, material: Material) -> usize {
        self.scene.materials.push(material);
        self.scene.materials.len() - 1
    }

    fn prop(&mut self, shape: Shape, material: usize) -> Prop {
        self.scene.meshes.push(shape.into());
        Prop { mesh: self.scene.meshes.len() - 1, material }
    }

    /// Places a shape that is used once.
    fn build(&mut self, shape: Shape, material: usize, at: Vec3) {
        let prop = self.prop(shape, material);
        self.put(prop, at);
    }

    fn put(&mut self, prop: Prop, at: Vec3) {
        self.place(prop, at, 0.0, Vec3::ONE);
    }

    fn place(&mut self, Prop { mesh, material }: Prop, at: Vec3, yaw: f32, scale: Vec3) {
        let transform = Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(yaw), at);
        self.scene.instances.push(Instance { mesh, material, transform });
    }

    /// A glowing ball with a point light in it.
    fn lamp(&mut self, at: Vec3, radius: f32, color: usize, intensity: f32) {
        let color = color % LAMP_COLORS.len();
        self.place(Prop { mesh: self.bulb, material: self.glows[color] }, at, 0.0, Vec3::splat(radius));
        self.scene.lights.push(Light::point(at, LAMP_COLORS[color] * intensity, 2.0 * intensity.sqrt()));
    }
}

fn paint(color: Vec3, roughness: f32) -> Material {
    Material { base_color: color.extend(1.0), roughness, ..Material::default() }
}

fn metal(color: Vec3, roughness: f32) -> Material {
    Material { metallic: 1.0, ..paint(color, roughness) }
}
