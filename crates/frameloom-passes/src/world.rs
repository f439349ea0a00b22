//! The handles through which the scene passes find each other's results.

use crate::CameraUniform;
use crate::gpu_scene::{Contents, LightingUniform};

use bytemuck::Zeroable;
use frameloom::{Buffer, BufferHandle, Resources, Texture, TextureHandle, Uniform, Value};
use wgpu::TextureFormat;

/// What the scene passes share. [`GpuScene::world`](crate::GpuScene::world) gives it, and each pass takes a copy.
#[derive(Clone, Copy, Debug)]
pub struct World {
    /// This frame's camera, for shaders. [`View`](crate::View) sets it.
    pub camera: Uniform<CameraUniform>,
    /// The same for passes to read.
    pub view: Value<CameraUniform>,
    /// The three rows of each instance's transform, as `array<mat3x4f>`.
    pub instances: BufferHandle,
    /// The sun's depth, with a layer for each cascade.
    pub shadow_map: TextureHandle,
    /// The sky in every direction, by longitude and latitude.
    pub sky: TextureHandle,
    /// The indirect arguments that culling wrote: five `u32` for each batch of opaque instances.
    pub draws: BufferHandle,
    pub(crate) visible: BufferHandle,
    pub(crate) batches: BufferHandle,
    pub(crate) members: BufferHandle,
    pub(crate) lights: BufferHandle,
    pub(crate) light_bins: BufferHandle,
    pub(crate) blurred_sky: TextureHandle,
    pub(crate) lighting: Uniform<LightingUniform>,

    pub(crate) contents: Value<Contents>,
    /// The depth texture that a prepass has filled.
    pub(crate) prepassed: Value<Option<TextureHandle>>,
}

impl World {
    /// A depth buffer for these passes: 32-bit floats, cleared to the far plane, which is 0.
    pub fn depth_texture() -> Texture {
        Texture::new(TextureFormat::Depth32Float).clear_depth(0.0)
    }

    pub(crate) fn new(resources: &mut Resources, [instances, batches, members, lights]: [BufferHandle; 4]) -> Self {
        let panorama = Texture::new(TextureFormat::Rgba16Float).cached();
        Self {
            camera: resources.uniform("camera", CameraUniform::zeroed()),
            view: resources.value("view"),
            instances,
            shadow_map: resources.texture("shadow", Self::depth_texture().size(2048, 2048).layers(4)),
            sky: resources.texture("sky_lut", panorama.size(1024, 384)),
            draws: resources.buffer("draws", Buffer::new(4)),
            visible: resources.buffer("visible", Buffer::new(4)),
            batches,
            members,
            lights,
            light_bins: resources.buffer("light_bins", Buffer::new(4)),
            blurred_sky: resources.texture("sky_blurred", panorama.size(64, 33).layers(4)),
            lighting: resources.uniform("lighting", LightingUniform::zeroed()),

            contents: resources.value("scene"),
            prepassed: resources.value_or("prepassed", None),
        }
    }
}
