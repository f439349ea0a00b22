//! A vello drawing, as a pass.

use std::{f64::consts::TAU, sync::Mutex};

use frameloom::{Declare, Pass, PassResult, Pixel, Prepare, Resources, TextureHandle, compat, wgpu, wgsl};
use vello::{
    AaConfig, AaSupport, RenderParams, Renderer, RendererOptions, Scene,
    kurbo::{Affine, Circle, Ellipse, Stroke},
    peniko::{Color, Fill, Gradient},
};

/// Draws a flower over `target`.
///
/// vello submits its own commands, so it draws in `prepare`, which comes before the frame's submit. It draws to a
/// texture of this pass's, which the graph imports, and only when the drawing has changed.
pub struct Drawing {
    pub petals: u32,
    target: TextureHandle,
    picture: TextureHandle,
    /// A pass must be `Sync`, which vello's renderer is not.
    renderer: Mutex<Renderer>,
    /// The size and the number of petals that `picture` holds.
    drawn: Option<([u32; 2], u32)>,
}

impl Drawing {
    pub fn new(resources: &mut Resources, target: TextureHandle) -> Result<Self, vello::Error> {
        let options = RendererOptions { antialiasing_support: AaSupport::area_only(), ..Default::default() };
        let renderer = Mutex::new(Renderer::new(resources.device(), options)?);
        let picture = resources.import_texture("drawing", &texture(resources.device(), [1, 1]));
        Ok(Self { petals: 7, target, picture, renderer, drawn: None })
    }

    fn scene(&self, [width, height]: [f64; 2]) -> Scene {
        let place = Affine::translate((width / 2.0, height * 0.4)) * Affine::scale(width.min(height) / 3.0);
        let colors = [Color::from_rgb8(255, 200, 40), Color::from_rgba8(255, 40, 120, 200)];
        let gradient = Gradient::new_linear((0.1, 0.0), (1.0, 0.0)).with_stops(colors);
        let (mut scene, petal) = (Scene::new(), Ellipse::new((0.55, 0.0), (0.45, 0.17), 0.0));
        for index in 0..self.petals {
            let turned = place * Affine::rotate(TAU * f64::from(index) / f64::from(self.petals));
            scene.fill(Fill::NonZero, turned, &gradient, None, &petal);
            scene.stroke(&Stroke::new(0.012), turned, Color::WHITE, None, &petal);
        }
        scene.fill(Fill::NonZero, place, Color::from_rgb8(0, 160, 128), None, &Circle::new((0.0, 0.0), 0.16));
        scene
    }
}

fn texture(device: &wgpu::Device, [width, height]: [u32; 2]) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        ..compat::TEXTURE
    })
}

impl Pass for Drawing {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        let node = Pixel::new("drawing", wgsl!("drawing.wgsl")).bind("drawing", self.picture);
        d.pixel(node.blend(wgpu::BlendState::ALPHA_BLENDING).to(self.target));
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        let size @ [width, height] = p.size(self.target);
        if self.drawn == Some((size, self.petals)) {
            return Ok(());
        }
        let (scene, texture) = (self.scene(size.map(f64::from)), texture(p.device(), size));
        let params =
            RenderParams { base_color: Color::TRANSPARENT, width, height, antialiasing_method: AaConfig::Area };
        let renderer = self.renderer.get_mut().map_err(|_| "vello has panicked")?;
        renderer.render_to_texture(
            p.device(),
            p.queue(),
            &scene,
            &texture.create_view(&Default::default()),
            &params,
        )?;
        p.replace_texture(self.picture, &texture);
        self.drawn = Some((size, self.petals));
        Ok(())
    }
}
