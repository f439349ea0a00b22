use crate::{CameraUniform, SteadyCamera};
use frameloom::wgpu::TextureFormat;
use frameloom::{Declare, FrameData, Pass, PassResult, Pixel, Prepare, Texture, TextureHandle, Uniform, wgsl};

/// Screen-space ambient occlusion from depth alone: 1 in the open, less in creases and under things.
///
/// Read the result as `occlusion.or([1.0; 4])`, so that this pass can be off.
#[derive(Clone, Debug)]
pub struct Ssao {
    /// How far away something still shades a surface, in world units. It never spans more than a tenth of the picture.
    pub radius: f32,
    /// How dark creases get. 0 shades nothing.
    pub intensity: f32,
    depth: TextureHandle,
    occlusion: TextureHandle,
    camera: SteadyCamera,
    settings: Uniform<[f32; 2]>,
}

impl Ssao {
    /// Describes the result: one byte a texel, at half the render size.
    pub fn texture() -> Texture {
        Texture::new(TextureFormat::R8Unorm).scale(0.5)
    }

    /// Fills `occlusion`, usually a [`texture`](Self::texture), from a depth buffer with one sample.
    pub fn new(depth: TextureHandle, occlusion: TextureHandle, camera: Uniform<CameraUniform>) -> Self {
        Self {
            radius: 0.7,
            intensity: 1.0,
            depth,
            occlusion,
            camera: SteadyCamera::new(camera),
            settings: Uniform::default(),
        }
    }
}

impl<D: FrameData> Pass<D> for Ssao {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let noisy = d.texture("ao_raw", Texture::new(TextureFormat::R8Unorm).size_of(self.occlusion));
        self.settings = d.uniform("ssao", [0.0; 2]);
        let camera = self.camera.declare(d);
        let shader = wgsl!("../shaders/camera.wgsl", "../shaders/ssao.wgsl");
        let node = |name, entry| {
            Pixel::new(name, shader.clone()).entry(entry).bind("camera", camera).bind("depth", self.depth)
        };
        d.pixel(node("ssao", "occlude").bind("settings", self.settings).to(noisy));
        d.pixel(node("ssao.blur", "blur").bind("noisy", noisy).to(self.occlusion));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.camera.prepare(p)?;
        p.set(self.settings, [self.radius.max(1e-9), self.intensity.max(0.0)]);
        Ok(())
    }
}
