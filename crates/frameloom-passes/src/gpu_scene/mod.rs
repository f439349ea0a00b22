//! A [`Scene`] on the GPU.

mod assets;
mod batches;
mod lights;
mod materials;
mod mipmaps;

pub(crate) use self::{
    assets::Assets,
    batches::{Batch, Batches, Group, Variant},
    lights::SunUniform,
};

use crate::World;
use crate::scene::{Bounds, Instance, Light, Scene, Sun};
use batches::GpuBatch;
use frameloom::wgpu;
use frameloom::{Declare, Error, FrameData, GrowableBuffer, Pass, PassResult, Prepare, Resources, Tracked};
use glam::{Mat4, Vec4};
use lights::GpuLight;
use std::sync::Arc;

/// Holds a scene's meshes, materials, instances and lights on the GPU, for the passes after it. It records nothing.
///
/// Instances and lights live in [`GrowableBuffer`]s, so only what changes is uploaded.
pub struct GpuScene {
    /// The light that casts shadows and lights the sky.
    pub sun: Sun,
    /// The most samples of anisotropic filtering for the textures of the next [`load`](Self::load): 8 by default.
    pub anisotropy: u16,
    /// The next [`load`](Self::load) cuts meshes into parts of about this many triangles, 1,024 by default. Where a
    /// mesh has one instance, each part is culled by itself. `u32::MAX` keeps meshes whole, and gives the same picture.
    pub part_triangles: u32,
    world: World,
    device: wgpu::Device,
    queue: wgpu::Queue,
    assets: Option<Arc<Assets>>,
    /// The promise that nothing writes to the images again. `None` until the assets' first frame.
    tracked: Option<Vec<Tracked>>,
    instances: Vec<Instance>,
    transforms: GrowableBuffer<[Vec4; 3]>,
    /// `None` when instances have changed in a way that regroups them.
    batches: Option<Arc<Batches>>,
    regroupings: u64,
    gpu_batches: GrowableBuffer<GpuBatch>,
    members: GrowableBuffer<u32>,
    lights: GrowableBuffer<GpuLight>,
    bounds: Option<Bounds>,
}

/// What the scene publishes each frame.
#[derive(Clone)]
pub(crate) struct Contents {
    pub assets: Arc<Assets>,
    pub batches: Arc<Batches>,
    /// Changes whenever those two do, so it can be the key of a node that draws from them.
    pub revision: u64,
    pub bounds: Bounds,
    pub sun: SunUniform,
    pub light_count: u32,
}

impl Contents {
    /// A bin of lights has a bit for each.
    pub fn words_per_bin(&self) -> u32 {
        self.light_count.div_ceil(32)
    }
}

impl GpuScene {
    /// An empty scene, and the [`World`] around it.
    pub fn new(resources: &mut Resources) -> Self {
        let transforms = GrowableBuffer::new(resources, "instances");
        let gpu_batches = GrowableBuffer::new(resources, "batches");
        let members = GrowableBuffer::new(resources, "members");
        let lights = GrowableBuffer::new(resources, "lights");
        Self {
            sun: Sun::default(),
            anisotropy: 8,
            part_triangles: 1024,
            world: World::new(
                resources,
                [transforms.handle(), gpu_batches.handle(), members.handle(), lights.handle()],
            ),
            device: resources.device().clone(),
            queue: resources.queue().clone(),
            assets: None,
            tracked: None,
            instances: Vec::new(),
            transforms,
            batches: None,
            regroupings: 0,
            gpu_batches,
            members,
            lights,
            bounds: None,
        }
    }

    /// What to hand to the other scene passes.
    pub fn world(&self) -> World {
        self.world
    }

    /// Replaces everything with `scene`, and submits its uploads and mipmaps. After an error nothing has changed.
    ///
    /// The scene is not kept: load it again after the graph's device is replaced.
    pub fn load(&mut self, scene: &Scene) -> Result<(), Error> {
        let (meshes, materials) = (scene.meshes.len(), scene.materials.len());
        scene.instances.iter().try_for_each(|instance| check_instance(instance, meshes, materials))?;
        self.assets =
            Some(Arc::new(Assets::upload(&self.device, &self.queue, scene, self.anisotropy, self.part_triangles)?));
        (self.sun, self.tracked) = (scene.sun, None);
        self.set_lights(&scene.lights);
        self.clear_instances();
        scene.instances.iter().try_for_each(|&instance| self.add_instance(instance).map(drop))
    }

    /// The instances, by index.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// Adds an instance of a loaded mesh and material, and gives its index.
    pub fn add_instance(&mut self, instance: Instance) -> Result<usize, Error> {
        self.admit(&instance)?;
        self.instances.push(instance);
        self.transforms.push(rows(&instance));
        self.batches = None;
        Ok(self.instances.len() - 1)
    }

    /// Moves an instance, or gives it another mesh or material. One that is as it was is not uploaded again.
    pub fn set_instance(&mut self, index: usize, instance: Instance) -> Result<(), Error> {
        let count = self.instances.len();
        let old = *self.instances.get(index).ok_or_else(|| missing("instance", index, count))?;
        if instance == old {
            return Ok(());
        }
        let assets = self.admit(&instance)?;
        if !batches::stays_in_place(&old, &instance, &assets) {
            self.batches = None;
        }
        self.instances[index] = instance;
        self.transforms.get_mut(index).into_iter().for_each(|transform| *transform = rows(&instance));
        Ok(())
    }

    /// Removes an instance. The last one takes its index.
    pub fn swap_remove_instance(&mut self, index: usize) -> Option<Instance> {
        self.transforms.swap_remove(index)?;
        self.batches = None;
        Some(self.instances.swap_remove(index))
    }

    /// Removes all instances.
    pub fn clear_instances(&mut self) {
        self.instances.clear();
        self.transforms.clear();
        (self.batches, self.bounds) = (None, None);
    }

    /// Replaces the punctual lights. Those that are as they were are not uploaded again.
    pub fn set_lights(&mut self, lights: &[Light]) {
        self.lights.truncate(lights.len());
        for (index, light) in lights.iter().map(GpuLight::new).enumerate() {
            match self.lights.get(index) {
                None => self.lights.push(light),
                Some(old) if *old != light => self.lights.get_mut(index).into_iter().for_each(|old| *old = light),
                Some(_) => {}
            }
        }
    }

    /// Checks an instance, and grows the bounds that shadows cover to hold it.
    fn admit(&mut self, instance: &Instance) -> Result<Arc<Assets>, Error> {
        let assets = self.assets()?;
        check_instance(instance, assets.meshes.len(), assets.materials.len())?;
        let placed = assets.meshes[instance.mesh].bounds.transformed(instance.transform);
        self.bounds = Some(self.bounds.map_or(placed, |bounds| bounds.union(placed)));
        Ok(assets)
    }

    fn assets(&mut self) -> Result<Arc<Assets>, Error> {
        match &self.assets {
            Some(assets) => Ok(assets.clone()),
            None => Ok(self
                .assets
                .insert(Arc::new(Assets::upload(&self.device, &self.queue, &Scene::default(), 1, 1)?))
                .clone()),
        }
    }
}

impl<D: FrameData> Pass<D> for GpuScene {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.publishes(self.world.shared.contents);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let assets = self.assets()?;
        let images = assets.materials.iter().flat_map(|material| &material.images);
        self.tracked.get_or_insert_with(|| images.map(|image| p.track(image)).collect());
        self.regroupings += u64::from(self.batches.is_none());
        let regroup = || Arc::new(Batches::new(&self.instances, &assets, &mut self.gpu_batches, &mut self.members));
        let batches = self.batches.get_or_insert_with(regroup).clone();
        self.transforms.upload(p)?;
        self.gpu_batches.upload(p)?;
        self.members.upload(p)?;
        self.lights.upload(p)?;
        let (bounds, sun) = (self.bounds.unwrap_or_default(), SunUniform::new(self.sun));
        let light_count = self.lights.len() as u32;
        p.publish(
            self.world.shared.contents,
            Contents { assets, batches, revision: self.regroupings, bounds, sun, light_count },
        );
        Ok(())
    }

    fn device_replaced(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        (self.device, self.queue, self.assets, self.tracked) = (device.clone(), queue.clone(), None, None);
        self.clear_instances();
    }
}

fn rows(instance: &Instance) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Mat4::from(instance.transform).row(row))
}

fn check_instance(instance: &Instance, meshes: usize, materials: usize) -> Result<(), Error> {
    match (instance.mesh < meshes, instance.material < materials) {
        (false, _) => Err(missing("mesh", instance.mesh, meshes)),
        (_, false) => Err(missing("material", instance.material, materials)),
        _ => Ok(()),
    }
}

fn missing(kind: &str, index: usize, count: usize) -> Error {
    Error::Setup(format!("{kind} {index} is not in the scene, which has {count}: use a lower index"))
}
