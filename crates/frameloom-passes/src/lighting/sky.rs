//! The sky: computed once into panoramas, then drawn behind the scene and reflected by it.

use super::shading::SKY_SAMPLER;
use crate::gpu_scene::SunUniform;
use crate::{SteadyCamera, World};
use bytemuck::Zeroable;
use frameloom::wgpu;
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Shader, TextureHandle, Uniform, wgsl};
use glam::Vec3;

fn with_panoramas(shader: Shader) -> Shader {
    wgsl!("../../shaders/lighting/lights.wgsl", "../../shaders/lighting/panorama.wgsl").and(shader)
}

/// What the sky looks like, beside where the sun is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weather {
    /// The linear colour of the ground below the horizon.
    pub ground_color: Vec3,
    /// From 0 for a clear sky to 1 for an overcast one.
    pub clouds: f32,
    /// Scales the sky, and the light that it gives.
    pub brightness: f32,
}

impl Default for Weather {
    fn default() -> Self {
        Self { ground_color: Vec3::new(0.2, 0.2, 0.2), clouds: 0.52, brightness: 1.0 }
    }
}

/// Computes [`World::sky`] and the blurred copies that light rough surfaces. They are cached: its nodes run only when
/// the sun or the weather changes.
pub struct SkyLut {
    /// Clouds, ground and brightness.
    pub weather: Weather,
    world: World,
    uniform: Uniform<[f32; 8]>,
    sun: Uniform<SunUniform>,
}

impl SkyLut {
    /// Add it once, before the passes that shade in any view.
    pub fn new(world: World) -> Self {
        Self { weather: Weather::default(), world, uniform: Uniform::default(), sun: Uniform::default() }
    }
}

impl<D: FrameData> Pass<D> for SkyLut {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let (sky, blurred_sky) = (self.world.sky, self.world.shared.blurred_sky);
        d.reads(self.world.shared.contents);
        self.sun = d.uniform("sun", SunUniform::zeroed());
        self.uniform = d.uniform("weather", [0.0; 8]);
        let node = Pixel::new("sky_lut", with_panoramas(wgsl!("../../shaders/lighting/atmosphere.wgsl")));
        d.pixel(node.bind("sun", self.sun).bind("weather", self.uniform).to(sky));
        for layer in 0..4 {
            let shader = with_panoramas(wgsl!("../../shaders/lighting/convolve.wgsl"));
            let node =
                Pixel::new(&format!("sky_lut.blur.{layer}"), shader).bind("sky", sky).bind("sky_sampler", SKY_SAMPLER);
            let roughness_and_rows = [(layer + 1) as f32 / 4.0, d.size(blurred_sky)[1] as f32];
            d.pixel(node.uniform("layer", roughness_and_rows).to(blurred_sky.layer(layer)));
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        let Weather { ground_color: ground, clouds, brightness } = self.weather;
        let rows = p.size(self.world.sky)[1] as f32;
        p.set(self.uniform, [ground.x, ground.y, ground.z, clouds, brightness, rows, 0.0, 0.0]);
        p.set(self.sun, p.get(self.world.shared.contents)?.sun);
        Ok(())
    }
}

/// Draws the sky and the sun's disc where nothing else has been drawn.
pub struct Sky {
    world: World,
    camera: SteadyCamera,
    sun: Uniform<SunUniform>,
    color: TextureHandle,
    depth: TextureHandle,
}

impl Sky {
    /// Draws to `color` where `depth` is still at the far plane. Add it after the opaque meshes are lit.
    pub fn new(world: World, color: TextureHandle, depth: TextureHandle) -> Self {
        Self { world, camera: SteadyCamera::new(world.camera), sun: Uniform::default(), color, depth }
    }
}

impl<D: FrameData> Pass<D> for Sky {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        d.reads(self.world.shared.contents);
        self.sun = d.uniform("sun", SunUniform::zeroed());
        let shader = with_panoramas(wgsl!("../../shaders/camera.wgsl", "../../shaders/lighting/sky.wgsl"));
        let node = Pixel::new("sky", shader).bind("camera", self.camera.declare(d)).bind("sun", self.sun);
        let node = node.bind("sky", self.world.sky.or([0.0; 4])).bind("sky_sampler", SKY_SAMPLER);
        d.pixel(node.depth_read(self.depth).depth_compare(wgpu::CompareFunction::Equal).to(self.color));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        p.set(self.sun, p.get(self.world.shared.contents)?.sun);
        Ok(())
    }
}
