//! A graph with a scene and a camera, apart from any window or command line.

mod frame;

use anyhow::{Result, bail};
use frameloom::{Graph, Outcome, PassHandle, PassId, Target};
use frameloom_passes::scene::{Bounds, Scene};
use frameloom_passes::{AutoExposure, Camera, DynamicResolution, GpuScene, Particles, Ssao, Taa, View};

/// How opaque meshes are lit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Pipeline {
    /// Prepass, occlusion culling, G-buffer, ambient occlusion and temporal anti-aliasing.
    #[default]
    Deferred,
    /// Lit as they are drawn, with 4x multisampling.
    Forward,
}

/// Renders a scene to any target.
pub struct Renderer {
    /// The graph: change its settings, read its report, add passes.
    pub graph: Graph,
    /// Moves the render scale before each frame, if there is one.
    pub resolution: Option<DynamicResolution>,
    scene: PassHandle<GpuScene>,
    view: PassHandle<View>,
    effects: Vec<(&'static str, PassId)>,
}

impl Renderer {
    /// A renderer with an empty scene, for targets of `format`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, format: wgpu::TextureFormat, pipeline: Pipeline) -> Self {
        let mut graph = Graph::new(device, queue, format);
        let mut scene = GpuScene::new(&mut graph);
        // Software drivers take many times as long with anisotropic filtering.
        if device.adapter_info().device_type == wgpu::DeviceType::Cpu {
            scene.anisotropy = 1;
        }
        let world = scene.world();
        let scene = graph.add_pass(scene);
        let view = graph.add_pass(View::new(world, Camera::default()));
        let effects = frame::add_passes(&mut graph, world, pipeline);
        Self { graph, resolution: None, scene, view, effects }
    }

    /// Shows this scene from now on. After an error the old one stays.
    pub fn load(&mut self, scene: &Scene) -> Result<()> {
        self.graph[self.scene].load(scene)?;
        if let Some(ssao) = self.graph.find_pass_mut::<Ssao>() {
            ssao.radius = (typical_radius(scene) * 0.5).max(scene.bounds().radius() * 0.002);
        }
        if let Some(exposure) = self.graph.find_pass_mut::<AutoExposure>() {
            // Shade may be brightened only so far that sunlit surfaces keep their detail.
            let sun = scene.sun.color.max_element().clamp(0.05, 1e4);
            exposure.range = [-16.0, (9.0 / sun).log2()];
        }
        if let Some(particles) = self.graph.find_pass_mut::<Particles>() {
            particles.emitters.clone_from(&scene.emitters);
        }
        if let Some(taa) = self.graph.find_pass_mut::<Taa>() {
            taa.reset();
        }
        Ok(())
    }

    /// The sun, the lights and the instances.
    pub fn scene(&mut self) -> &mut GpuScene {
        &mut self.graph[self.scene]
    }

    /// The camera and the time step.
    pub fn view(&mut self) -> &mut View {
        &mut self.graph[self.view]
    }

    /// The passes that can be switched on and off, by name, in the order of the frame.
    pub fn effects(&self) -> &[(&'static str, PassId)] {
        &self.effects
    }

    /// Switches one of the [`effects`](Self::effects), from the next frame on.
    pub fn set_effect(&mut self, name: &str, enabled: bool) -> Result<()> {
        let Some(&(_, pass)) = self.effects.iter().find(|(known, _)| *known == name) else {
            let names: Vec<_> = self.effects.iter().map(|(name, _)| *name).collect();
            bail!("this pipeline has no effect {name:?}: it has {}", names.join(", "));
        };
        self.graph.set_enabled(pass, enabled);
        Ok(())
    }

    /// Renders one frame to a texture or a surface.
    pub fn render<'a>(&mut self, target: impl Into<Target<'a>>) -> Result<Outcome, frameloom::Error> {
        self.view().jitter = self.graph.find_handle::<Taa>().is_some_and(|taa| self.graph.is_enabled(taa));
        if let Some(resolution) = &mut self.resolution {
            resolution.update(&mut self.graph);
        }
        self.graph.render(&(), target)
    }
}

/// Of the median instance. A model's units may be anything, so distances are taken from its parts.
fn typical_radius(scene: &Scene) -> f32 {
    let boxes =
        scene.instances.iter().map(|instance| scene.meshes[instance.mesh].bounds.transformed(instance.transform));
    let mut radii: Vec<_> = boxes.map(Bounds::radius).collect();
    radii.sort_unstable_by(f32::total_cmp);
    radii.get(radii.len() / 2).copied().unwrap_or(1.0)
}
