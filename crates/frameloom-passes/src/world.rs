//! The handles through which the scene passes find each other's results.

use crate::CameraUniform;
use crate::gpu_scene::Contents;
use crate::lighting::Cascades;
use crate::particles::Cloud;

use bytemuck::Zeroable;
use frameloom::wgpu::TextureFormat;
use frameloom::{Buffer, BufferHandle, Resources, Texture, TextureHandle, Uniform, Value};

/// A scene as one view sees it. [`GpuScene::world`](crate::GpuScene::world) gives the first. Each pass takes a copy.
#[derive(Clone, Copy, Debug)]
pub struct World {
    /// This frame's camera, for shaders. [`View`](crate::View) sets it.
    pub camera: Uniform<CameraUniform>,
    /// The same for passes to read.
    pub view: Value<CameraUniform>,
    /// The three rows of each instance's transform, as `array<mat3x4f>`. All views share it.
    pub instances: BufferHandle,
    /// The sun's depth, with a layer for each cascade.
    pub shadow_map: TextureHandle,
    /// The sky in every direction, by longitude and latitude. All views share it.
    pub sky: TextureHandle,
    /// The indirect arguments that culling wrote: five `u32` for each batch of opaque instances, or for each
    /// [part](crate::GpuScene::part_triangles) of its mesh.
    pub draws: BufferHandle,
    pub(crate) shared: Shared,
    pub(crate) visible: BufferHandle,
    pub(crate) light_bins: BufferHandle,
    /// Where the layers of the shadow map lie.
    pub(crate) cascades: Value<Cascades>,
    /// The depth texture that a prepass has filled.
    pub(crate) prepassed: Value<Option<TextureHandle>>,
    /// What materials add to their mip level.
    pub(crate) mip_bias: Uniform<f32>,
    /// What the view's [`Taa`](crate::Taa) leaves for its next frame: the number of the sample to take, from 1. No
    /// shader binds it. It is a uniform because a value reaches only later passes.
    pub(crate) next_sample: Uniform<u32>,
    /// Whether a view has set the camera in this frame.
    pub(crate) has_view: Value<bool>,
    /// Never drawn to: they tell the view's size, now and at a render scale of 1.
    pub(crate) picture: TextureHandle,
    pub(crate) full_picture: TextureHandle,
}

/// What does not depend on the view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shared {
    pub instances: BufferHandle,
    pub batches: BufferHandle,
    pub members: BufferHandle,
    pub lights: BufferHandle,
    pub sky: TextureHandle,
    pub blurred_sky: TextureHandle,
    pub contents: Value<Contents>,
    pub particles: Value<Option<Cloud>>,
}

impl World {
    /// A depth buffer for these passes: 32-bit floats, cleared to the far plane, which is 0.
    pub fn depth_texture() -> Texture {
        Texture::new(TextureFormat::Depth32Float).clear_depth(0.0)
    }

    /// The same scene for another [`View`](crate::View), whose picture has the size of `target`.
    ///
    /// It has its own camera, culling, light bins and shadows. Meshes, materials, instances, lights, the sky and
    /// [shared particles](crate::Particles::shared) exist once.
    pub fn new_view(&self, resources: &mut Resources, target: TextureHandle) -> Self {
        Self::of_view(resources, self.shared, Texture::new(TextureFormat::R8Unorm).size_of(target))
    }

    /// Uses the shadows that are drawn for another view, as the second eye of a stereo pair can.
    ///
    /// Add no [`Shadows`](crate::Shadows) for this view. What lies outside the other's cascades is not shadowed.
    #[must_use]
    pub fn with_shadows_of(self, other: &Self) -> Self {
        Self { shadow_map: other.shadow_map, cascades: other.cascades, ..self }
    }

    pub(crate) fn new(resources: &mut Resources, [instances, batches, members, lights]: [BufferHandle; 4]) -> Self {
        let panorama = Texture::new(TextureFormat::Rgba16Float).cached();
        let shared = Shared {
            instances,
            batches,
            members,
            lights,
            sky: resources.texture("sky_lut", panorama.size(1024, 384)),
            blurred_sky: resources.texture("sky_blurred", panorama.size(64, 33).layers(4)),
            contents: resources.value("scene"),
            particles: resources.value_or("particles", None),
        };
        Self::of_view(resources, shared, Texture::new(TextureFormat::R8Unorm))
    }

    fn of_view(resources: &mut Resources, shared: Shared, picture: Texture) -> Self {
        Self {
            camera: resources.uniform("camera", CameraUniform::zeroed()),
            view: resources.value("view"),
            instances: shared.instances,
            shadow_map: resources.texture("shadow", Self::depth_texture().size(2048, 2048).layers(4)),
            sky: shared.sky,
            draws: resources.buffer("draws", Buffer::new(4)),
            shared,
            visible: resources.buffer("visible", Buffer::new(4)),
            light_bins: resources.buffer("light_bins", Buffer::new(4)),
            cascades: resources.value_or("cascades", Cascades::zeroed()),
            prepassed: resources.value_or("prepassed", None),
            mip_bias: resources.uniform("mip_bias", 0.0),
            next_sample: resources.uniform("next sample", 0),
            has_view: resources.value_or("has view", false),
            picture: resources.texture("view size", picture),
            full_picture: resources.texture("view size at scale 1", picture.unscaled()),
        }
    }
}
