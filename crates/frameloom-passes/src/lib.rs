//! Ready passes for the frameloom render graph, written against its public API alone.
//!
//! ```
//! use frameloom::{Graph, wgpu::TextureFormat};
//! use frameloom_passes::*;
//! # let gpu = frameloom_testing::Gpu::new();
//! # let (model, target) = (scene::Scene::default(), gpu.target(TextureFormat::Rgba16Float, [8, 8]));
//!
//! let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba16Float);
//! let mut scene = GpuScene::new(&mut graph);
//! scene.load(&model)?;
//! let (world, gbuffer, color) = (scene.world(), GBufferTargets::new(&mut graph), graph.output());
//!
//! graph.add_pass(scene);
//! graph.add_pass(View::new(world, Camera::default()));
//! graph.add_pass(FrustumCulling::new(world));
//! graph.add_pass(Shadows::new(world).cascades(2, 1024));
//! graph.add_pass(GBuffer::new(world, gbuffer));
//! graph.add_pass(DeferredLighting::new(world, gbuffer, color));
//! graph.render(&(), &target)?;
//! # Ok::<(), frameloom::Error>(())
//! ```

mod camera;
mod dynamic_resolution;
mod geometry;
mod gpu_scene;
mod lighting;
mod particles;
mod post;
pub mod scene;
mod ssao;
mod steady_camera;
mod view;
mod world;

pub use camera::{CAMERA_WGSL, Camera, CameraUniform, Projection};
pub use dynamic_resolution::DynamicResolution;
pub use geometry::{
    DepthPrepass, ForwardOpaque, FrustumCulling, GBuffer, GBufferTargets, HiZ, OcclusionCulling, Transparent,
};
pub use glam;
pub use gpu_scene::GpuScene;
pub use lighting::{DeferredLighting, PunctualLights, Shadows, Sky, SkyLut, Weather};
pub use particles::{ParticleView, Particles, Sort};
pub use post::{AutoExposure, Blit, Bloom, Composite, Dither, Fxaa, Grade, Taa, ToneCurve, ToneMap, Vignette};
pub use ssao::Ssao;
pub use steady_camera::SteadyCamera;
pub use view::View;
pub use world::World;
