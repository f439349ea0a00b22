//! Pipelines: complete descriptions, each with the wgpu object made from it.

use std::{
    convert::Infallible,
    num::NonZeroU32,
    sync::{Arc, OnceLock},
};

use crate::{
    Error,
    device::{Cache, DryRun, Extras, Garbage, Layout, catch},
    nodes::VertexLayout,
    shaders::{SPARE_FUSED, StageRef},
    slots::unique,
};

/// The pipelines that programs share.
#[derive(Default)]
pub(crate) struct Pipelines(Cache<PipelineKey, Pipeline>);

impl Pipelines {
    /// The wgpu object is created later, by [`Pipeline::build`].
    pub fn get(&self, key: PipelineKey) -> Arc<Pipeline> {
        let Ok(pipeline) = self.0.get(key, unique(), |key| Ok::<_, Infallible>(Pipeline::new(key.clone())));
        pipeline
    }

    /// Bounds what is kept for configurations that may never return.
    pub fn trim(&self, garbage: &mut Garbage) {
        self.0.keep_latest(SPARE_FUSED, PipelineKey::is_fused, garbage);
        self.0.keep_latest(512, |_| true, garbage);
    }
}

/// No size is part of it, so a resize rebuilds no pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    pub stages: Stages,
    /// By group.
    pub layouts: Vec<Option<Arc<Layout>>>,
    pub immediate_size: u32,
}

impl PipelineKey {
    pub fn is_fused(&self) -> bool {
        match &self.stages {
            Stages::Render(stages) => stages.fragment.as_ref().is_some_and(StageRef::is_fused),
            Stages::Compute(stage) => stage.is_fused(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Stages {
    Render(Box<RenderStages>),
    Compute(StageRef),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct RenderStages {
    pub task: Option<StageRef>,
    /// Or the mesh stage.
    pub vertex: StageRef,
    pub fragment: Option<StageRef>,
    pub vertex_buffers: Vec<VertexLayout>,
    pub primitive: wgpu::PrimitiveState,
    pub depth_stencil: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    pub multiview: Option<NonZeroU32>,
}

pub(crate) fn multiview_mask(views: u32) -> Option<NonZeroU32> {
    NonZeroU32::new(u32::MAX >> (32 - views.clamp(1, 32)))
}

pub(crate) struct Pipeline {
    pub key: PipelineKey,
    pub uses_blend_constant: bool,
    render: OnceLock<wgpu::RenderPipeline>,
    compute: OnceLock<wgpu::ComputePipeline>,
    checked: OnceLock<()>,
    /// By the groups whose layouts differ.
    variants: Cache<Vec<(u32, Arc<Layout>)>, Pipeline>,
}

/// wgpu takes a pipeline's colour formats from its fragment stage, so one that has none borrows this in a merged pass.
const NO_FRAGMENT: &str = "@fragment fn nothing() {}";

impl Pipeline {
    pub fn new(key: PipelineKey) -> Self {
        let uses_blend_constant = matches!(&key.stages, Stages::Render(stages) if {
            let mut blends = stages.targets.iter().flatten().filter_map(|target| target.blend);
            blends.any(|blend| blend.color.uses_constant() || blend.alpha.uses_constant())
        });
        Self {
            key,
            uses_blend_constant,
            render: OnceLock::new(),
            compute: OnceLock::new(),
            checked: OnceLock::new(),
            variants: Cache::default(),
        }
    }

    /// The same pipeline, built, for materials that need other layouts in some groups.
    pub fn variant(
        &self,
        context: (&wgpu::Device, Option<&wgpu::PipelineCache>, &str),
        layouts: &[(u32, Arc<Layout>)],
    ) -> Result<Arc<Self>, Error> {
        let (device, cache, label) = context;
        self.variants.get(layouts.to_vec(), 0, |layouts| {
            let mut key = self.key.clone();
            for (group, layout) in layouts {
                key.layouts[*group as usize] = Some(layout.clone());
            }
            let variant = Self::new(key);
            variant.build(device, cache, label).map(|()| variant)
        })
    }

    pub fn is_built(&self) -> bool {
        self.render.get().is_some() || self.compute.get().is_some()
    }

    #[inline]
    pub fn render(&self) -> &wgpu::RenderPipeline {
        self.render.get().expect("a program's pipelines are built before it runs")
    }

    #[inline]
    pub fn compute(&self) -> &wgpu::ComputePipeline {
        self.compute.get().expect("a program's pipelines are built before it runs")
    }

    #[inline]
    pub fn render_stages(&self) -> Option<&RenderStages> {
        match &self.key.stages {
            Stages::Render(stages) => Some(stages),
            Stages::Compute(_) => None,
        }
    }

    pub fn build(&self, device: &wgpu::Device, cache: Option<&wgpu::PipelineCache>, label: &str) -> Result<(), Error> {
        self.create(device, label, (cache, Default::default()))
    }

    pub fn is_checked(&self) -> bool {
        self.checked.get().is_some()
    }

    /// Has wgpu validate it, for an executor that builds its own. That spares the driver a compile that nothing runs.
    pub fn check(&self, device: &wgpu::Device, dry_run: &DryRun, label: &str) -> Result<(), Error> {
        dry_run.run(|extras| self.create(device, label, extras))?;
        _ = self.checked.set(());
        Ok(())
    }

    fn create(&self, device: &wgpu::Device, label: &str, (cache, options): Extras) -> Result<(), Error> {
        profiling::scope!("frameloom::compile", label);
        let groups: Vec<_> = self.key.layouts.iter().map(|layout| layout.as_ref().map(|layout| &layout.gpu)).collect();
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: self.key.immediate_size,
        };
        let layout = catch(device, || device.create_pipeline_layout(&layout))?;
        let (label, layout) = (Some(label), Some(&layout));
        match &self.key.stages {
            Stages::Compute(stage) => {
                let descriptor = wgpu::ComputePipelineDescriptor {
                    label,
                    layout,
                    module: stage.gpu(device)?,
                    entry_point: Some(&stage.entry().name),
                    compilation_options: options,
                    cache,
                };
                _ = self.compute.set(catch(device, || device.create_compute_pipeline(&descriptor))?);
            }
            Stages::Render(stages) => _ = self.render.set(stages.create(device, label, layout, cache, options)?),
        }
        Ok(())
    }
}

impl RenderStages {
    #[inline]
    pub fn is_mesh(&self) -> bool {
        self.vertex.entry().stage == frameloom_shader::Stage::Mesh
    }

    fn create(
        &self,
        device: &wgpu::Device,
        label: Option<&str>,
        layout: Option<&wgpu::PipelineLayout>,
        cache: Option<&wgpu::PipelineCache>,
        compilation_options: wgpu::PipelineCompilationOptions,
    ) -> Result<wgpu::RenderPipeline, Error> {
        let nothing = (self.fragment.is_none() && !self.targets.is_empty()).then(|| {
            let source = wgpu::ShaderSource::Wgsl(NO_FRAGMENT.into());
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source })
        });
        let fragment = match &self.fragment {
            Some(stage) => Some((stage.gpu(device)?, Some(&*stage.entry().name))),
            None => nothing.as_ref().map(|module| (module, None)),
        };
        let fragment = fragment.map(|(module, entry_point)| wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: Default::default(),
            targets: &self.targets,
        });
        let (primitive, multisample, depth_stencil) = (self.primitive, self.multisample, self.depth_stencil.clone());
        let (module, entry_point) = (self.vertex.gpu(device)?, Some(&*self.vertex.entry().name));
        if self.is_mesh() {
            // wgpu-hal leaks a compiled task stage if the mesh stage then fails, as it is made to in a dry run.
            let mut first_options = Some(compilation_options);
            let task = self.task.as_ref().map(|task| {
                let compilation_options = first_options.take().unwrap_or_default();
                let (module, entry_point) = (task.gpu(device)?, Some(&*task.entry().name));
                Ok::<_, Error>(wgpu::TaskState { module, entry_point, compilation_options })
            });
            let compilation_options = first_options.unwrap_or_default();
            let (task, mesh) = (task.transpose()?, wgpu::MeshState { module, entry_point, compilation_options });
            let multiview = self.multiview;
            let descriptor = wgpu::MeshPipelineDescriptor {
                label,
                layout,
                task,
                mesh,
                primitive,
                depth_stencil,
                multisample,
                fragment,
                multiview,
                cache,
            };
            return catch(device, || device.create_mesh_pipeline(&descriptor));
        }
        let buffers = self.vertex_buffers.iter().map(|VertexLayout { stride, step_mode, attributes, .. }| {
            let layout = wgpu::VertexBufferLayout { array_stride: *stride, step_mode: *step_mode, attributes };
            (!attributes.is_empty()).then_some(layout)
        });
        let (buffers, multiview_mask) = (&buffers.collect::<Vec<_>>(), self.multiview);
        let vertex = wgpu::VertexState { module, entry_point, compilation_options, buffers };
        let descriptor = wgpu::RenderPipelineDescriptor {
            label,
            layout,
            vertex,
            primitive,
            depth_stencil,
            multisample,
            fragment,
            multiview_mask,
            cache,
        };
        catch(device, || device.create_render_pipeline(&descriptor))
    }
}
