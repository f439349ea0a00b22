//! Shaders and pipelines, built from the descriptions that wgpu has validated.

use std::{
    ffi::CString,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use ash::vk;
use frameloom_plan::Few;
use frameloom_shader::SpirvOptions;

use super::{
    Vulkan,
    descriptors::SetLayout,
    device::{Owned, conv},
    pass::PassKey,
};
use crate::{
    Error,
    device::{Cache, DryRun, Garbage, catch},
    program::{PipelineKey, RenderStages, Stages},
    shaders::{SPARE_FUSED, StageRef},
    slots::unique,
};

/// The group, binding and index of each subpass input.
pub(super) type Inputs = Few<(u32, u32, u32)>;

/// The group, binding and length of each binding array.
type ArraySizes = Vec<(u32, u32, u32)>;

/// Where a render pipeline draws.
#[derive(Clone)]
pub(super) struct SubpassTarget {
    pub pass: Arc<Owned<vk::RenderPass>>,
    pub compatibility: Arc<PassKey>,
    pub index: u32,
}

pub(super) struct Pipeline {
    built: OnceLock<Owned<vk::Pipeline>>,
    pub layout: Owned<vk::PipelineLayout>,
    /// By group.
    pub sets: Few<Arc<SetLayout>>,
    /// A bit for each group that has bindings.
    pub groups: u32,
    pub inputs: Inputs,
    array_sizes: ArraySizes,
    stages: Stages,
    subpass: Option<SubpassTarget>,
}

/// With the pass's compatibility and the subpass.
type Key = (PipelineKey, Option<(Arc<PassKey>, u32)>, Inputs);

#[derive(Default)]
pub(super) struct Pipelines {
    modules: Cache<(StageRef, Inputs, ArraySizes), OnceLock<Owned<vk::ShaderModule>>>,
    pipelines: Cache<Key, Pipeline>,
    /// The driver's own, if the user keeps one between runs. wgpu gives no handle to that of the settings.
    saved: Mutex<Option<Arc<Owned<vk::PipelineCache>>>>,
}

impl Pipelines {
    fn saved(&self) -> Option<Arc<Owned<vk::PipelineCache>>> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn trim(&self, garbage: &mut Garbage) {
        self.pipelines.keep_latest(SPARE_FUSED, |(key, ..)| key.is_fused(), garbage);
        self.pipelines.keep_latest(512, |_| true, garbage);
        self.modules.keep_latest(SPARE_FUSED, |(stage, ..)| stage.is_fused(), garbage);
        self.modules.keep_latest(512, |_| true, garbage);
    }
}

impl super::VulkanExecutor {
    /// # Safety
    ///
    /// `data` is empty, or what [`save_pipelines`](Self::save_pipelines) gave on some device.
    pub unsafe fn load_pipelines(&self, data: &[u8]) -> Result<(), Error> {
        let (device, info) = (&self.vulkan.device, vk::PipelineCacheCreateInfo::default().initial_data(data));
        // SAFETY: a driver ignores the data of another device or version.
        let cache =
            unsafe { device.own(device.create_pipeline_cache(&info, None), ash::Device::destroy_pipeline_cache) };
        *self.vulkan.pipelines.saved.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(cache?));
        Ok(())
    }

    pub fn save_pipelines(&self) -> Option<Vec<u8>> {
        // SAFETY: the cache is this device's.
        unsafe { self.vulkan.device.get_pipeline_cache_data(self.vulkan.pipelines.saved()?.raw) }.ok()
    }
}

impl Vulkan {
    /// The pipeline is created later, by [`Pipeline::build`].
    pub(super) fn pipeline(
        &self,
        key: &PipelineKey,
        subpass: Option<SubpassTarget>,
        inputs: Inputs,
    ) -> Result<Arc<Pipeline>, Error> {
        let (device, place) = (&self.device, subpass.as_ref().map(|at| (at.compatibility.clone(), at.index)));
        self.pipelines.pipelines.get((key.clone(), place, inputs), unique(), |(_, _, inputs)| {
            let sets = (0..).zip(&key.layouts).map(|(group, layout)| {
                let entries = layout.iter().flat_map(|layout| &layout.key.entries).enumerate();
                let read = entries
                    .filter(|(_, entry)| inputs.iter().any(|input| (input.0, input.1) == (group, entry.binding)));
                self.descriptors.layout(device, layout.as_deref(), read.map(|(position, _)| position).collect())
            });
            let sets = sets.collect::<Result<Few<_>, _>>()?;
            let handles: Few<_> = sets.iter().map(|set| set.handle.raw).collect();
            // Every layout has the same range, so that it never sets two of them apart.
            let pushed =
                [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(device.push_bytes)];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&handles).push_constant_ranges(&pushed);
            // SAFETY: wgpu has accepted these groups together.
            let layout = unsafe {
                device.own(device.create_pipeline_layout(&info, None), ash::Device::destroy_pipeline_layout)
            }?;
            let groups = (0..).zip(&key.layouts).map(|(group, layout)| u32::from(layout.is_some()) << group).sum();
            let entries = (0..).zip(&key.layouts).flat_map(|(group, layout)| {
                layout.iter().flat_map(|layout| &layout.key.entries).map(move |entry| (group, entry))
            });
            let array_sizes =
                entries.filter_map(|(group, entry)| Some((group, entry.binding, entry.count?.get()))).collect();
            let (inputs, stages) = (inputs.clone(), key.stages.clone());
            Ok(Pipeline { built: OnceLock::new(), layout, sets, groups, inputs, array_sizes, stages, subpass })
        })
    }

    fn shader(
        &self,
        stage: &StageRef,
        inputs: &Inputs,
        array_sizes: &ArraySizes,
        kind: vk::ShaderStageFlags,
    ) -> Result<Shader, Error> {
        let module =
            self.pipelines.modules.get((stage.clone(), inputs.clone(), array_sizes.clone()), unique(), |_| {
                Ok::<_, Error>(OnceLock::new())
            })?;
        // Compiled outside the cache's lock, so that threads compile side by side.
        if module.get().is_none() {
            let options = SpirvOptions { inputs, array_sizes, ..self.device.spirv };
            let words = frameloom_shader::spirv(&stage.compiled.module, stage.entry(), &options)
                .map_err(|error| Error::Gpu { pass: None, cause: format!("{}: {error}", stage.compiled.label) })?;
            let (device, info) = (&self.device, vk::ShaderModuleCreateInfo::default().code(&words));
            // SAFETY: naga wrote it from a shader that wgpu has accepted for this device.
            _ = module.set(unsafe {
                device.own(device.create_shader_module(&info, None), ash::Device::destroy_shader_module)
            }?);
        }
        Ok(Shader {
            flags: self.device.stage_flags,
            module,
            entry: CString::new(&*stage.entry().name).unwrap_or_default(),
            kind,
        })
    }
}

struct Shader {
    flags: vk::PipelineShaderStageCreateFlags,
    module: Arc<OnceLock<Owned<vk::ShaderModule>>>,
    entry: CString,
    kind: vk::ShaderStageFlags,
}

impl Shader {
    fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let module = self.module.get().map(|module| module.raw).unwrap_or_default();
        vk::PipelineShaderStageCreateInfo::default().flags(self.flags).stage(self.kind).module(module).name(&self.entry)
    }
}

impl Pipeline {
    pub fn is_built(&self) -> bool {
        self.built.get().is_some()
    }

    #[inline]
    pub fn raw(&self) -> vk::Pipeline {
        self.built.get().expect("a program's pipelines are built before it runs").raw
    }

    pub fn build(&self, vulkan: &Vulkan) -> Result<(), Error> {
        let device = &vulkan.device;
        let saved = vulkan.pipelines.saved();
        let cache = saved.as_ref().map(|cache| cache.raw).unwrap_or_default();
        let created = match &self.stages {
            Stages::Render(stages) => self.graphics(vulkan, cache, stages)?,
            Stages::Compute(stage) => {
                let shader = vulkan.shader(stage, &self.inputs, &self.array_sizes, vk::ShaderStageFlags::COMPUTE)?;
                let info = vk::ComputePipelineCreateInfo::default().stage(shader.info()).layout(self.layout.raw);
                // SAFETY: wgpu has accepted this shader with this layout.
                unsafe { device.create_compute_pipelines(cache, &[info], None) }.map_err(|(_, error)| error)
            }
        };
        // SAFETY: it is a new pipeline.
        _ = self.built.set(unsafe { device.own(created.map(|all| all[0]), ash::Device::destroy_pipeline) }?);
        Ok(())
    }

    fn graphics(
        &self,
        vulkan: &Vulkan,
        cache: vk::PipelineCache,
        stages: &RenderStages,
    ) -> Result<ash::prelude::VkResult<Vec<vk::Pipeline>>, Error> {
        let RenderStages { primitive, multisample, depth_stencil, .. } = stages;
        let first = if stages.is_mesh() { vk::ShaderStageFlags::MESH_EXT } else { vk::ShaderStageFlags::VERTEX };
        let mut shaders = vec![vulkan.shader(&stages.vertex, &Inputs::new(), &self.array_sizes, first)?];
        if let Some(task) = &stages.task {
            shaders.push(vulkan.shader(task, &Inputs::new(), &self.array_sizes, vk::ShaderStageFlags::TASK_EXT)?);
        }
        if let Some(fragment) = &stages.fragment {
            shaders.push(vulkan.shader(fragment, &self.inputs, &self.array_sizes, vk::ShaderStageFlags::FRAGMENT)?);
        }
        let shaders: Vec<_> = shaders.iter().map(Shader::info).collect();

        let (mut buffers, mut attributes) = (Vec::new(), Vec::new());
        for (binding, buffer) in (0..).zip(&stages.vertex_buffers).filter(|(_, buffer)| !buffer.attributes.is_empty()) {
            let input_rate = match buffer.step_mode {
                wgpu::VertexStepMode::Vertex => vk::VertexInputRate::VERTEX,
                wgpu::VertexStepMode::Instance => vk::VertexInputRate::INSTANCE,
            };
            buffers.push(vk::VertexInputBindingDescription { binding, stride: buffer.stride as u32, input_rate });
            attributes.extend(buffer.attributes.iter().map(|attribute| vk::VertexInputAttributeDescription {
                location: attribute.shader_location,
                binding,
                format: conv::map_vertex_format(attribute.format),
                offset: attribute.offset as u32,
            }));
        }
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(conv::map_topology(primitive.topology))
            .primitive_restart_enable(primitive.strip_index_format.is_some());

        let bias = depth_stencil.as_ref().map(|state| state.bias).unwrap_or_default();
        let mut conservative = vk::PipelineRasterizationConservativeStateCreateInfoEXT::default()
            .conservative_rasterization_mode(vk::ConservativeRasterizationModeEXT::OVERESTIMATE);
        let mut rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .polygon_mode(conv::map_polygon_mode(primitive.polygon_mode))
            .front_face(conv::map_front_face(primitive.front_face))
            .cull_mode(primitive.cull_mode.map(conv::map_cull_face).unwrap_or_default())
            .depth_clamp_enable(primitive.unclipped_depth)
            .depth_bias_enable(bias.is_enabled())
            .depth_bias_constant_factor(bias.constant as f32)
            .depth_bias_slope_factor(bias.slope_scale)
            .depth_bias_clamp(bias.clamp)
            .line_width(1.0);
        if primitive.conservative {
            rasterization = rasterization.push_next(&mut conservative);
        }
        let mask = [multisample.mask as u32, (multisample.mask >> 32) as u32];
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .sample_mask(&mask)
            .rasterization_samples(vk::SampleCountFlags::from_raw(multisample.count))
            .alpha_to_coverage_enable(multisample.alpha_to_coverage_enabled);
        let tests = depth_stencil.as_ref().map(tests).unwrap_or_default();
        let mut targets: Vec<_> =
            stages.targets.iter().map(|target| target.as_ref().map(blend).unwrap_or_default()).collect();
        targets.resize(targets.len().max(vulkan.device.least_color_slots), Default::default());
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
            vk::DynamicState::VIEWPORT,
            vk::DynamicState::SCISSOR,
            vk::DynamicState::BLEND_CONSTANTS,
            vk::DynamicState::STENCIL_REFERENCE,
        ]);
        let (pass, subpass) = self.subpass.as_ref().map(|at| (at.pass.raw, at.index)).unwrap_or_default();
        let mut info = vk::GraphicsPipelineCreateInfo::default();
        if !stages.is_mesh() {
            info = info.vertex_input_state(&vertices).input_assembly_state(&assembly);
        }
        let info = info
            .stages(&shaders)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .depth_stencil_state(&tests)
            .color_blend_state(&blending)
            .dynamic_state(&dynamic)
            .layout(self.layout.raw)
            .render_pass(pass)
            .subpass(subpass);
        // SAFETY: wgpu has accepted this description, whose formats are the subpass's.
        let created = unsafe { vulkan.device.create_graphics_pipelines(cache, &[info], None) };
        Ok(created.map_err(|(_, error)| error))
    }
}

fn tests(state: &wgpu::DepthStencilState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let wgpu::StencilState { front, back, read_mask, write_mask } = &state.stencil;
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.is_depth_enabled())
        .depth_write_enable(state.depth_write_enabled == Some(true))
        .depth_compare_op(conv::map_comparison(state.depth_compare.unwrap_or(wgpu::CompareFunction::Always)))
        .stencil_test_enable(state.stencil.is_enabled())
        .front(conv::map_stencil_face(front, *read_mask, *write_mask))
        .back(conv::map_stencil_face(back, *read_mask, *write_mask))
}

fn blend(target: &wgpu::ColorTargetState) -> vk::PipelineColorBlendAttachmentState {
    let state = target.blend.unwrap_or(wgpu::BlendState::REPLACE);
    let (color_blend_op, src_color_blend_factor, dst_color_blend_factor) = conv::map_blend_component(&state.color);
    let (alpha_blend_op, src_alpha_blend_factor, dst_alpha_blend_factor) = conv::map_blend_component(&state.alpha);
    vk::PipelineColorBlendAttachmentState {
        blend_enable: target.blend.is_some().into(),
        color_write_mask: vk::ColorComponentFlags::from_raw(target.write_mask.bits()),
        color_blend_op,
        src_color_blend_factor,
        dst_color_blend_factor,
        alpha_blend_op,
        src_alpha_blend_factor,
        dst_alpha_blend_factor,
    }
}

pub(super) fn dry_run(device: &wgpu::Device) -> Option<DryRun> {
    let descriptor = wgpu::PipelineCacheDescriptor { label: Some(DryRun::NAME), data: Some(&[]), fallback: false };
    let mut cache = None;
    // SAFETY: wgpu refuses data that lacks its header, so the driver sees none. That refusal is what is wanted.
    _ = catch(device, || cache = Some(unsafe { device.create_pipeline_cache(&descriptor) }));
    DryRun::new(device, cache?)
}
