//! What every front end does with the options.

use super::{Executor, Options, Viewpoint};
use crate::model::{self, Model, Progress, limits};
use crate::{Renderer, showcase};
use anyhow::{Context, Result, ensure};
use frameloom_inspect::{Overlay, Scope};
use frameloom_passes::{Camera, DynamicResolution};
use glam::Vec3;

impl Options {
    /// The model or the generated scene, repeated as asked, with the loader's notes.
    pub fn load(&self, progress: Progress) -> Result<Model> {
        self.arrange(match &self.model {
            Some(path) => model::load_file(path, progress)?,
            None => Model { scene: showcase::scene(), notes: Vec::new(), origin: Vec3::ZERO },
        })
    }

    /// Brings a distant model to the origin, and repeats it and moves its sun as asked.
    pub fn arrange(&self, mut model: Model) -> Result<Model> {
        let times = |count: usize| count as u64 * u64::from(self.instances);
        limits::check(times(model.scene.instances.len()), limits::INSTANCES, "placed primitives")
            .and(limits::check(times(model.scene.lights.len()), limits::LIGHTS, "lights"))
            .context("--instances is too high")?;
        // Further out, 32-bit positions are too coarse for shadow texels, and surfaces shade themselves.
        let bounds = model.scene.bounds();
        if bounds.center().length() > 100.0 * bounds.radius() {
            model.scene.translate(-bounds.center());
            model.origin += bounds.center();
        }
        model.scene.repeat(self.instances);
        if let Some(to_sun) = self.sun {
            model.scene.sun.direction = -to_sun;
        }
        Ok(model)
    }

    /// The camera that was asked for. By default it frames a model, and is the generated scene's own.
    pub(crate) fn camera(&self, Model { scene, origin, .. }: &Model) -> Result<Camera> {
        let default = if self.model.is_some() { Viewpoint::Fit } else { Viewpoint::Scene(0) };
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        match self.camera.unwrap_or(default) {
            // glTF models face +z.
            Viewpoint::Fit => Ok(Camera::framing(scene.bounds(), Vec3::new(-0.45, -0.4, -1.0), aspect)),
            Viewpoint::At(camera) => {
                Ok(Camera { position: camera.position - origin, ..camera }.with_range_for(scene.bounds()))
            }
            Viewpoint::Scene(index) => (scene.cameras.get(index).copied())
                .with_context(|| format!("there is no camera {index}: the scene has {}, from 0", scene.cameras.len())),
        }
    }

    /// A renderer with these options and no scene yet.
    pub(crate) fn renderer(
        &self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        format: wgpu::TextureFormat,
    ) -> Result<Renderer> {
        let mut renderer = Renderer::new(device, queue, format, self.pipeline);
        // Builds pipelines side by side, which shortens the first frame. Frames are too small to record that way.
        #[cfg(not(target_family = "wasm"))]
        renderer.graph.set_thread_pool(1, |count, job| {
            use rayon::prelude::*;
            (0..count).into_par_iter().for_each(job);
        });
        #[cfg(target_family = "wasm")]
        let is_native = false;
        #[cfg(not(target_family = "wasm"))]
        // SAFETY: the viewer's passes keep no graph texture and destroy nothing. `GpuScene` checks every index as it
        // loads, and culling writes each indirect draw from the ranges of the loaded meshes.
        let is_native = self.executor != Some(Executor::Wgpu) && unsafe { renderer.graph.enable_vulkan() };
        ensure!(
            is_native || self.executor != Some(Executor::Vulkan),
            "--executor vulkan needs a Vulkan 1.1 adapter, and this one uses {}: leave the option out",
            device.adapter_info().backend
        );
        #[cfg(not(target_family = "wasm"))]
        self.pipeline_cache.iter().try_for_each(|folder| crate::pipeline_cache::load(&mut renderer.graph, folder))?;
        ensure!(
            self.target_ms.is_none() || device.features().contains(wgpu::Features::TIMESTAMP_QUERY),
            "--target-ms needs GPU timestamps, which this adapter lacks: leave the option out"
        );
        renderer.resolution = self.target_ms.map(DynamicResolution::new);
        let settings = renderer.graph.settings_mut();
        settings.optimizations = self.optimize;
        settings.tile_based |= self.tile;
        settings.prefer_compute |= self.compute;
        // A motion names all that moves.
        if self.motion.is_some() {
            renderer.set_effect("particles", false)?;
        }
        self.with.iter().try_for_each(|name| renderer.set_effect(name, true))?;
        self.without.iter().try_for_each(|name| renderer.set_effect(name, false))?;
        Ok(renderer)
    }

    /// Adds the overlay, open and with the heatmap if they were asked for.
    pub(crate) fn overlay(&self, renderer: &mut Renderer) -> Overlay {
        let mut overlay = Overlay::new(&mut renderer.graph);
        overlay.open = self.overlay.is_some();
        overlay.inspector.overdraw.scope = self.overdraw.then_some(Scope::Frame);
        overlay
    }

    /// Writes the latest frame's report and the pipeline cache, if they were asked for.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn write_files(&self, graph: &frameloom::Graph) -> Result<()> {
        if let Some(path) = &self.report {
            let text = frameloom_inspect::export(&graph.report()?, path)?;
            std::fs::write(path, text).with_context(|| format!("cannot write {path:?}"))?;
        }
        self.pipeline_cache.iter().try_for_each(|folder| crate::pipeline_cache::save(graph, folder))
    }
}
