//! A scene as plain data: no GPU and no file format. Right-handed, +y up, with linear colours.

mod bounds;
mod emitter;
mod light;
mod material;
mod mesh;

pub use bounds::Bounds;
pub use emitter::Emitter;
pub use light::{Light, LightKind, Sun};
pub use material::{AlphaMode, Image, Material, Sampler, TextureSlot};
pub use mesh::{Mesh, Topology, Vertex};

use crate::Camera;
use glam::{Affine3A, Vec3, Vec3A};

/// One placement of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// An index into [`Scene::materials`].
    pub material: usize,
    /// From the mesh's space to the world. It may mirror.
    pub transform: Affine3A,
}

/// Everything there is to draw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Geometry, shared by instances.
    pub meshes: Vec<Mesh>,
    /// Surfaces, shared by instances.
    pub materials: Vec<Material>,
    /// Pictures, shared by materials.
    pub images: Vec<Image>,
    /// What is drawn, and where.
    pub instances: Vec<Instance>,
    /// The light that casts shadows and lights the sky.
    pub sun: Sun,
    /// All other lights.
    pub lights: Vec<Light>,
    /// Views that the author placed.
    pub cameras: Vec<Camera>,
    /// Sources of particles.
    pub emitters: Vec<Emitter>,
}

impl Scene {
    /// The box around all instances, or a point at the origin if there is none.
    pub fn bounds(&self) -> Bounds {
        let placed = |instance: &Instance| Some(self.meshes.get(instance.mesh)?.bounds.transformed(instance.transform));
        self.instances.iter().filter_map(placed).reduce(Bounds::union).unwrap_or_default()
    }

    /// The triangles of all instances together.
    pub fn triangle_count(&self) -> u64 {
        let meshes = self.instances.iter().filter_map(|instance| self.meshes.get(instance.mesh));
        meshes.filter(|mesh| mesh.topology == Topology::Triangles).map(|mesh| mesh.indices.len() as u64 / 3).sum()
    }

    /// Moves instances, lights, cameras and emitters. Shading is precise only near the origin.
    pub fn translate(&mut self, by: Vec3) {
        self.instances.iter_mut().for_each(|instance| instance.transform.translation += Vec3A::from(by));
        self.lights.iter_mut().for_each(|light| light.position += by);
        self.cameras.iter_mut().for_each(|camera| camera.position += by);
        self.emitters.iter_mut().for_each(|emitter| emitter.position += by);
    }

    /// Repeats instances, lights and emitters to `copies` in all, on a square grid that grows along +x and -z.
    pub fn repeat(&mut self, copies: u32) {
        let size = self.bounds().size();
        let pitch = size + size.max_element() * 0.1;
        let columns = f64::from(copies).sqrt().ceil() as u32;
        let offset = |copy: u32| Vec3::new((copy % columns) as f32, 0.0, -((copy / columns) as f32)) * pitch;
        let offsets: Vec<_> = (0..copies).map(offset).collect();

        self.instances = moved(&self.instances, &offsets, |instance, by| {
            instance.transform = Affine3A::from_translation(by) * instance.transform;
        });
        self.emitters = moved(&self.emitters, &offsets, |emitter, by| emitter.position += by);
        let (everywhere, local): (Vec<Light>, Vec<Light>) =
            self.lights.iter().partition(|light| light.kind == LightKind::Directional);
        self.lights = [everywhere, moved(&local, &offsets, |light, by| light.position += by)].concat();
    }
}

fn moved<T: Copy>(items: &[T], offsets: &[Vec3], move_by: impl Fn(&mut T, Vec3)) -> Vec<T> {
    let mut copies = items.repeat(offsets.len());
    for (index, copy) in copies.iter_mut().enumerate() {
        move_by(copy, offsets[index / items.len()]);
    }
    copies
}
