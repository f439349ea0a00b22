//! The workloads on the vulkano-taskgraph crate, on a Vulkan device of its own.
//!
//! It gets every advantage: a graph that is compiled once, push constants, prebuilt descriptor sets and commands
//! without vulkano's own validation.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, anyhow};
use naga::ShaderStage;
use vulkano::{
    VulkanLibrary,
    buffer::{Buffer, BufferCreateInfo, BufferUsage},
    descriptor_set::{DescriptorSet, WriteDescriptorSet, allocator::StandardDescriptorSetAllocator},
    device::{Device, DeviceCreateInfo, Queue, QueueCreateInfo, QueueFlags},
    format::Format,
    image::{Image, ImageCreateInfo, ImageUsage, view::ImageView},
    instance::Instance,
    memory::allocator::{AllocationCreateInfo, DeviceLayout, MemoryTypeFilter},
    pipeline::{
        ComputePipeline, GraphicsPipeline, PipelineBindPoint, PipelineLayout, PipelineShaderStageCreateInfo,
        compute::ComputePipelineCreateInfo,
        graphics::{
            GraphicsPipelineCreateInfo,
            color_blend::ColorBlendState,
            viewport::{Viewport, ViewportState},
        },
        layout::PipelineDescriptorSetLayoutCreateInfo,
    },
    render_pass::Subpass,
    shader::{ShaderModule, ShaderModuleCreateInfo},
};
use vulkano_taskgraph::{
    ClearValues, Id, QueueFamilyType, Task, TaskContext, TaskResult,
    command_buffer::{
        ClearColorImageInfo, CopyBufferInfo, CopyImageToBufferInfo, FillBufferInfo, RecordingCommandBuffer,
    },
    graph::{AttachmentInfo, CompileInfo, ExecutableTaskGraph, ResourceMap, TaskGraph},
    resource::{AccessTypes, Flight, HostAccessType, ImageLayoutType::Optimal, Resources},
};

use super::{
    BUFFER_BYTES, GROUPS, SIZE, Workload, params,
    spirv::{entry, spirv},
};
use crate::{
    snapshot::Snapshot,
    timing::{Clock, Contender},
};

enum Work {
    Draw(Arc<GraphicsPipeline>),
    Dispatch(Arc<ComputePipeline>),
}

/// One pass. Its world is the frame number.
struct Node {
    pass: usize,
    layout: Arc<PipelineLayout>,
    set: Option<Arc<DescriptorSet>>,
    clears: Option<Id<Image>>,
    /// A graphics pipeline needs its subpass, which only compiling gives.
    work: Option<Work>,
}

impl Task for Node {
    type World = u32;

    fn clear_values(&self, values: &mut ClearValues<'_>) {
        self.clears.inspect(|&image| values.set(image, [0.0f32; 4]));
    }

    unsafe fn execute(
        &self,
        commands: &mut RecordingCommandBuffer<'_>,
        _: &mut TaskContext<'_>,
        number: &u32,
    ) -> TaskResult {
        let Some(work) = &self.work else { return Ok(()) };
        let point =
            if matches!(work, Work::Draw(_)) { PipelineBindPoint::Graphics } else { PipelineBindPoint::Compute };
        // SAFETY: the pipeline, its set and its constants were made for each other, and the node declares their uses.
        unsafe {
            match work {
                Work::Draw(pipeline) => commands.bind_pipeline_graphics_unchecked(pipeline),
                Work::Dispatch(pipeline) => commands.bind_pipeline_compute_unchecked(pipeline),
            };
            if let Some(set) = &self.set {
                commands.as_raw().bind_descriptor_sets_unchecked(point, &self.layout, 0, &[set.as_raw()], &[]);
            }
            commands.push_constants_unchecked(&self.layout, 0, &params(*number, self.pass));
            match work {
                Work::Draw(_) => commands.draw_unchecked(3, 1, 0, 0),
                Work::Dispatch(_) => commands.dispatch_unchecked([GROUPS, 1, 1]),
            };
        }
        Ok(())
    }
}

/// A device with what the workloads use.
struct Objects {
    queue: Arc<Queue>,
    resources: Arc<Resources>,
    flight: Id<Flight>,
    /// The first source, the two that take turns, and the output.
    images: [Id<Image>; 4],
    words: Id<Buffer>,
    mapped: Id<Buffer>,
}

impl Objects {
    fn new(adapter: &wgpu::AdapterInfo) -> Result<Self> {
        let instance = Instance::new(VulkanLibrary::new()?, Default::default())?;
        let mut physicals = instance.enumerate_physical_devices()?;
        let physical = physicals.find(|it| it.properties().device_name == adapter.name);
        let physical = physical.context("vulkano does not see this adapter")?;
        let wanted = QueueFlags::GRAPHICS | QueueFlags::COMPUTE;
        let family = physical.queue_family_properties().iter().position(|it| it.queue_flags.contains(wanted));
        let queue = QueueCreateInfo { queue_family_index: family.context("no queue")? as u32, ..Default::default() };
        let (device, mut queues) =
            Device::new(physical, DeviceCreateInfo { queue_create_infos: vec![queue], ..Default::default() })?;
        let (queue, resources) = (queues.next().context("no queue")?, Resources::new(&device, &Default::default()));

        let usage =
            ImageUsage::COLOR_ATTACHMENT | ImageUsage::SAMPLED | ImageUsage::TRANSFER_SRC | ImageUsage::TRANSFER_DST;
        let (format, extent) = (Format::R8G8B8A8_UNORM, [SIZE[0], SIZE[1], 1]);
        let image = || {
            resources.create_image(ImageCreateInfo { format, extent, usage, ..Default::default() }, Default::default())
        };
        let layout = DeviceLayout::from_size_alignment(BUFFER_BYTES, 4).context("an empty buffer")?;
        let buffer = |memory_type_filter| {
            let usage = BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
            let memory = AllocationCreateInfo { memory_type_filter, ..Default::default() };
            resources.create_buffer(BufferCreateInfo { usage, ..Default::default() }, memory, layout)
        };
        let (words, mapped) = (buffer(MemoryTypeFilter::PREFER_DEVICE)?, buffer(MemoryTypeFilter::HOST_RANDOM_ACCESS)?);
        let (images, flight) = ([image()?, image()?, image()?, image()?], resources.create_flight(1)?);
        let objects = Self { queue, resources, flight, images, words, mapped };

        let clear = AccessTypes::CLEAR_TRANSFER_WRITE;
        objects.once(&[], &[(words, AccessTypes::COPY_TRANSFER_WRITE)], &[(images[0], clear)], |commands, _| {
            // SAFETY: both uses are declared, and allowed by the objects' usages.
            unsafe {
                commands.clear_color_image(&ClearColorImageInfo { image: images[0], ..Default::default() })?;
                commands.fill_buffer(&FillBufferInfo {
                    dst_buffer: words,
                    size: BUFFER_BYTES,
                    ..Default::default()
                })?;
            }
            Ok(())
        })?;
        Ok(objects)
    }

    /// Runs one task with these uses, and waits for it.
    fn once(
        &self,
        host: &[(Id<Buffer>, HostAccessType)],
        buffers: &[(Id<Buffer>, AccessTypes)],
        images: &[(Id<Image>, AccessTypes)],
        task: impl FnOnce(&mut RecordingCommandBuffer<'_>, &mut TaskContext<'_>) -> TaskResult,
    ) -> Result<()> {
        let images = images.iter().map(|&(image, access)| (image, access, Optimal));
        let (host, buffers) = (host.iter().copied(), buffers.iter().copied());
        // SAFETY: nothing else is running, and the queue can do everything.
        unsafe { vulkano_taskgraph::execute(&self.queue, &self.resources, self.flight, task, host, buffers, images) }?;
        self.wait()
    }

    fn wait(&self) -> Result<()> {
        Ok(self.resources.flight(self.flight)?.wait(None)?)
    }
}

pub(super) struct Vulkano {
    graph: ExecutableTaskGraph<u32>,
    workload: Workload,
    objects: Objects,
}

fn stage(device: &Arc<Device>, workload: Workload, stage: ShaderStage) -> Result<PipelineShaderStageCreateInfo> {
    // SAFETY: naga has validated the module.
    let module = unsafe { ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(&spirv(workload, stage)?)) }?;
    Ok(PipelineShaderStageCreateInfo::new(module.entry_point(entry(stage)).context("no entry point")?))
}

fn graphics(
    stages: &[PipelineShaderStageCreateInfo],
    layout: &Arc<PipelineLayout>,
    subpass: &Subpass,
) -> Result<Arc<GraphicsPipeline>> {
    let viewport = Viewport { extent: SIZE.map(|side| side as f32), ..Default::default() };
    let info = GraphicsPipelineCreateInfo {
        stages: stages.iter().cloned().collect(),
        vertex_input_state: Some(Default::default()),
        input_assembly_state: Some(Default::default()),
        viewport_state: Some(ViewportState { viewports: [viewport].into_iter().collect(), ..Default::default() }),
        rasterization_state: Some(Default::default()),
        multisample_state: Some(Default::default()),
        color_blend_state: Some(ColorBlendState::with_attachment_states(1, Default::default())),
        subpass: Some(subpass.clone().into()),
        ..GraphicsPipelineCreateInfo::layout(layout.clone())
    };
    Ok(GraphicsPipeline::new(vulkano::device::DeviceOwned::device(&**layout).clone(), None, info)?)
}

impl Vulkano {
    pub fn new(adapter: &wgpu::AdapterInfo, workload: Workload, passes: usize) -> Result<Self> {
        let objects = Objects::new(adapter)?;
        let Objects { queue, resources, flight, images, words, .. } = &objects;
        let device = queue.device();
        let kinds: &[_] = match workload {
            Workload::Compute => &[ShaderStage::Compute],
            _ => &[ShaderStage::Vertex, ShaderStage::Fragment],
        };
        let stages = kinds.iter().map(|&kind| stage(device, workload, kind)).collect::<Result<Vec<_>>>()?;
        let layout = PipelineDescriptorSetLayoutCreateInfo::from_stages(&stages);
        let layout = layout.into_pipeline_layout_create_info(device.clone()).map_err(|error| anyhow!("{error}"))?;
        let layout = PipelineLayout::new(device.clone(), layout)?;
        let allocator = Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default()));
        let set = |write| DescriptorSet::new(allocator.clone(), layout.set_layouts()[0].clone(), [write], []);
        let mut sets = Vec::new();
        if workload == Workload::Compute {
            let buffer = resources.buffer(*words)?.buffer().clone();
            sets.push(set(WriteDescriptorSet::buffer(1, vulkano::buffer::Subbuffer::new(buffer)))?);
        }
        for &image in images.iter().filter(|_| workload == Workload::Raster) {
            let view = ImageView::new_default(resources.image(image)?.image().clone())?;
            sets.push(set(WriteDescriptorSet::image_view(1, view))?);
        }

        let mut graph = TaskGraph::new(resources, passes as u32, 8);
        let framebuffers = images.map(|_| graph.add_framebuffer());
        let written_by =
            |pass: usize| if pass + 1 == passes || workload == Workload::Shared { 3 } else { 1 + pass % 2 };
        let mut nodes = Vec::new();
        for pass in 0..passes {
            let (from, to) = (pass.checked_sub(1).map_or(0, written_by), written_by(pass));
            let clears = (workload == Workload::Shared && pass == 0).then_some(images[to]);
            let set = sets.get(from).or(sets.first()).cloned();
            let task = Node { pass, layout: layout.clone(), set, clears, work: None };
            let mut node =
                graph.create_task_node("pass", QueueFamilyType::Specific { index: queue.queue_family_index() }, task);
            if workload == Workload::Compute {
                let both = AccessTypes::COMPUTE_SHADER_STORAGE_READ | AccessTypes::COMPUTE_SHADER_STORAGE_WRITE;
                node.buffer_access(*words, both);
            } else {
                let mut access = AccessTypes::COLOR_ATTACHMENT_WRITE;
                if workload == Workload::Raster {
                    node.image_access(images[from], AccessTypes::FRAGMENT_SHADER_SAMPLED_READ, Optimal);
                } else if pass > 0 {
                    access |= AccessTypes::COLOR_ATTACHMENT_READ;
                }
                let info =
                    AttachmentInfo { clear: clears.is_some(), format: Format::R8G8B8A8_UNORM, ..Default::default() };
                node.framebuffer(framebuffers[to]).color_attachment(images[to], access, Optimal, &info);
            }
            nodes.push(node.build());
        }
        nodes.windows(2).try_for_each(|pair| graph.add_edge(pair[0], pair[1]))?;
        // SAFETY: the edges order every pair of nodes, and the queue can run them all.
        let compiled =
            unsafe { graph.compile(&CompileInfo { queues: &[queue], flight_id: *flight, ..Default::default() }) };
        let mut graph = compiled.map_err(|error| anyhow!("{error:?}"))?;

        let compute = (workload == Workload::Compute).then(|| {
            let info = ComputePipelineCreateInfo::stage_layout(stages[0].clone(), layout.clone());
            ComputePipeline::new(device.clone(), None, info)
        });
        let (compute, mut by_subpass) = (compute.transpose()?, HashMap::new());
        for id in nodes {
            let node = graph.task_node_mut(id)?;
            let work = match (&compute, node.subpass()) {
                (Some(pipeline), _) => Work::Dispatch(pipeline.clone()),
                (None, subpass) => {
                    let subpass = subpass.context("a draw has no subpass")?;
                    let key = (Arc::as_ptr(subpass.render_pass()), subpass.index());
                    Work::Draw(match by_subpass.get(&key) {
                        Some(pipeline) => Arc::clone(pipeline),
                        None => by_subpass.entry(key).or_insert(graphics(&stages, &layout, subpass)?).clone(),
                    })
                }
            };
            node.task_mut().downcast_mut::<Node>().context("a task of another type")?.work = Some(work);
        }
        Ok(Self { graph, workload, objects })
    }
}

impl Contender for Vulkano {
    fn frame(&mut self, number: u32, _: Option<&Clock>) -> Result<()> {
        // SAFETY: the last frame has been waited for, and no other graph is running.
        Ok(unsafe { self.graph.execute(ResourceMap::new(&self.graph)?, &number, || {}) }?)
    }

    fn wait(&mut self) -> Result<()> {
        self.objects.wait()
    }

    fn result(&mut self) -> Result<Snapshot> {
        let Objects { images: [.., output], words, mapped, .. } = self.objects;
        let (read, write) = (AccessTypes::COPY_TRANSFER_READ, AccessTypes::COPY_TRANSFER_WRITE);
        self.objects.once(&[], &[(words, read), (mapped, write)], &[(output, read)], |commands, _| {
            let from_buffer = CopyBufferInfo { src_buffer: words, dst_buffer: mapped, ..Default::default() };
            let from_image = CopyImageToBufferInfo { src_image: output, dst_buffer: mapped, ..Default::default() };
            // SAFETY: the uses are declared, and the buffers and the image are of the same size.
            unsafe {
                match self.workload {
                    Workload::Compute => commands.copy_buffer(&from_buffer)?,
                    _ => commands.copy_image_to_buffer(&from_image)?,
                };
            }
            Ok(())
        })?;
        let mut snapshot = Snapshot::default();
        self.objects.once(&[(mapped, HostAccessType::Read)], &[], &[], |_, context| {
            snapshot.add("the result".into(), context.read_buffer::<[u8]>(mapped, ..)?);
            Ok(())
        })?;
        Ok(snapshot)
    }
}
