//! The workloads on the vk-graph crate, on a Vulkan device of its own.
//!
//! It gets every safe advantage: push constants, prebuilt descriptor sets, one reused command buffer and one submit,
//! and graphs of 16 passes, each with its own pool: a pool keeps 16 render passes, and builds the others and their
//! pipelines again in every frame.

use std::sync::Arc;

use anyhow::{Context, Result};
use naga::ShaderStage;
use vk_graph::{
    Graph,
    cmd::{LoadOp, StoreOp},
    driver::{
        ash::vk,
        buffer::{Buffer, BufferInfo},
        cmd_buf::{CommandBuffer, CommandBufferInfo},
        compute::{ComputePipeline, ComputePipelineInfo},
        descriptor_set::{DescriptorSet, DescriptorSetInfo, DescriptorSetUpdateInfo},
        device::Device,
        fence::Fence,
        graphics::{GraphicsPipeline, GraphicsPipelineInfo},
        image::{Image, ImageInfo},
        instance::{Instance, InstanceInfo},
        shader::Shader,
        sync::AccessType,
    },
    pool::hash::HashPool,
    submission::{QueueSubmitInfo, RecordSelection, RecordedSubmission},
};

use super::{
    BUFFER_BYTES, GROUPS, SIZE, Workload, params,
    spirv::{entry, spirv},
};
use crate::{
    snapshot::Snapshot,
    timing::{Clock, Contender},
};

const PASSES_A_GRAPH: usize = 16;

enum Work {
    /// With a set for each of the first three images.
    Raster(GraphicsPipeline, Vec<DescriptorSet>),
    Compute(ComputePipeline, DescriptorSet),
    Shared(GraphicsPipeline),
}

pub(super) struct VkGraph {
    in_flight: Vec<RecordedSubmission<Arc<CommandBuffer>>>,
    work: Work,
    passes: usize,
    /// The first source, the two that take turns, and the output.
    images: [Arc<Image>; 4],
    words: Arc<Buffer>,
    commands: Arc<CommandBuffer>,
    fence: Fence,
    /// One for each graph of a frame.
    pools: Vec<HashPool>,
    device: Device,
}

fn graphics(device: &Device, workload: Workload) -> Result<GraphicsPipeline> {
    let vertex = Shader::new_vertex(&*spirv(workload, ShaderStage::Vertex)?).entry_name(entry(ShaderStage::Vertex));
    let fragment = Shader::new_fragment(&*spirv(workload, ShaderStage::Fragment)?);
    let info = GraphicsPipelineInfo::builder().cull_mode(vk::CullModeFlags::NONE);
    Ok(GraphicsPipeline::create(device, info, [vertex, fragment])?)
}

impl VkGraph {
    pub fn new(adapter: &wgpu::AdapterInfo, workload: Workload, passes: usize) -> Result<Self> {
        let same = Instance::physical_devices(&Instance::create(InstanceInfo::default())?)?
            .into_iter()
            .find(|physical| physical.properties_v1_0.device_name == adapter.name);
        let device = Device::try_from_physical_device(same.context("vk-graph does not see this adapter")?)?;
        use vk::{BufferUsageFlags as B, ImageUsageFlags as I};
        let usage = I::COLOR_ATTACHMENT | I::SAMPLED | I::TRANSFER_SRC | I::TRANSFER_DST;
        let info = ImageInfo::image_2d(SIZE[0], SIZE[1], vk::Format::R8G8B8A8_UNORM, usage);
        let image = || Image::create(&device, info).map(Arc::new);
        let images = [image()?, image()?, image()?, image()?];
        let info = BufferInfo::device_mem(BUFFER_BYTES, B::STORAGE_BUFFER | B::TRANSFER_SRC | B::TRANSFER_DST);
        let words = Arc::new(Buffer::create(&device, info)?);
        let first_set = DescriptorSetInfo::builder().set(0).build();
        let work = match workload {
            Workload::Raster => {
                let pipeline = graphics(&device, workload)?;
                let set = |image| {
                    DescriptorSet::alloc_and_update(&pipeline, first_set, DescriptorSetUpdateInfo::image(1, image))
                };
                let sets = images[..3].iter().map(set).collect::<Result<_, _>>()?;
                Work::Raster(pipeline, sets)
            }
            Workload::Compute => {
                let shader = Shader::new_compute(&*spirv(workload, ShaderStage::Compute)?);
                let pipeline = ComputePipeline::create(&device, ComputePipelineInfo::default(), shader)?;
                let update = DescriptorSetUpdateInfo::buffer(1, &words);
                let set = DescriptorSet::alloc_and_update(&pipeline, first_set, update)?;
                Work::Compute(pipeline, set)
            }
            Workload::Shared => Work::Shared(graphics(&device, workload)?),
        };
        let (mut graph, mut pool) = (Graph::new(), HashPool::new(&device));
        let (first, buffer) = (graph.bind_resource(&images[0]), graph.bind_resource(&words));
        graph.clear_color_image(first, [0.0f32; 4]).fill_buffer(buffer, 0..BUFFER_BYTES, 0);
        graph.finalize().queue_submit(&mut pool, 0, 0)?.wait()?;
        let commands = Arc::new(CommandBuffer::create(&device, CommandBufferInfo::new(0))?);
        let fence = Fence::create(&device, false)?;
        let pools = (0..passes.div_ceil(PASSES_A_GRAPH)).map(|_| HashPool::new(&device)).collect();
        Ok(Self { in_flight: Vec::new(), work, passes, images, words, commands, fence, pools, device })
    }

    fn add(&self, graph: &mut Graph, pass: usize, number: u32) {
        let constants: [u8; 16] = bytemuck::cast(params(number, pass));
        let written_by = |pass: usize| if pass + 1 == self.passes { 3 } else { 1 + pass % 2 };
        let draw = move |commands: vk_graph::cmd::GraphicsCommandRef| {
            commands.push_constants(0, &constants).draw(3, 1, 0, 0);
        };
        match &self.work {
            Work::Raster(pipeline, sets) => {
                let from = pass.checked_sub(1).map_or(0, written_by);
                let [source, target] = [from, written_by(pass)].map(|image| graph.bind_resource(&self.images[image]));
                (graph.begin_cmd().bind_pipeline(pipeline).bind_descriptor_set(&sets[from]))
                    .resource_access(source, AccessType::FragmentShaderReadSampledImageOrUniformTexelBuffer)
                    .color_attachment_image(0, target, LoadOp::DontCare, StoreOp::Store)
                    .record_cmd(draw);
            }
            Work::Compute(pipeline, set) => {
                let words = graph.bind_resource(&self.words);
                (graph.begin_cmd().bind_pipeline(pipeline).bind_descriptor_set(set))
                    .resource_access(words, AccessType::ComputeShaderReadWrite)
                    .record_cmd(move |commands| {
                        commands.push_constants(0, &constants).dispatch(GROUPS, 1, 1);
                    });
            }
            Work::Shared(pipeline) => {
                let target = graph.bind_resource(&self.images[3]);
                let load = if pass == 0 { LoadOp::CLEAR_BLACK_ALPHA_ZERO } else { LoadOp::Load };
                let command = graph.begin_cmd().bind_pipeline(pipeline);
                command.color_attachment_image(0, target, load, StoreOp::Store).record_cmd(draw);
            }
        }
    }
}

impl Contender for VkGraph {
    fn frame(&mut self, number: u32, _: Option<&Clock>) -> Result<()> {
        self.commands
            .begin(&vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT))?;
        for first in (0..self.passes).step_by(PASSES_A_GRAPH) {
            let mut graph = Graph::new();
            (first..self.passes.min(first + PASSES_A_GRAPH)).for_each(|pass| self.add(&mut graph, pass, number));
            let pool = &mut self.pools[first / PASSES_A_GRAPH];
            let recording = graph.finalize().record(pool, self.commands.clone(), RecordSelection::All)?;
            self.in_flight.push(recording.finish()?);
        }
        self.commands.end()?;
        let last = self.in_flight.last_mut().context("the frame has no passes")?;
        Ok(last.queue_submit(&mut self.fence, 0, QueueSubmitInfo::QUEUE_SUBMIT)?)
    }

    fn wait(&mut self) -> Result<()> {
        self.fence.wait()?.reset()?;
        self.in_flight.clear();
        Ok(())
    }

    fn result(&mut self) -> Result<Snapshot> {
        // The buffer and the image are of the same size.
        let info = BufferInfo::host_mem(BUFFER_BYTES, vk::BufferUsageFlags::TRANSFER_DST);
        let (mapped, mut graph) = (Arc::new(Buffer::create(&self.device, info)?), Graph::new());
        let (to, words) = (graph.bind_resource(&mapped), graph.bind_resource(&self.words));
        let output = graph.bind_resource(&self.images[3]);
        match self.work {
            Work::Compute(..) => graph.copy_buffer(words, to),
            _ => graph.copy_image_to_buffer(output, to),
        };
        graph.finalize().queue_submit(&mut HashPool::new(&self.device), 0, 0)?.wait()?;
        let mut snapshot = Snapshot::default();
        snapshot.add("the result".into(), mapped.mapped_slice());
        Ok(snapshot)
    }
}
