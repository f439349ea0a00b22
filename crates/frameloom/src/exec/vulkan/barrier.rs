//! The planner's uses, layouts and barriers in Vulkan's terms and in wgpu's.

use std::ops::Range;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use frameloom_plan::{
    AllocationId, Part, TextureShape,
    sync::{self, Dependency, ImageLayout, State, Uses},
};
use wgpu::{BufferUses, TextureUses};

use super::device::Device;
use crate::program::Allocation;

/// The stages of some uses, their reads and their writes.
fn scope(device: &Device, uses: Uses) -> (Stage, Access, Access) {
    let (none, tests) = (Access::empty(), Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS);
    let stages = [
        (Uses::INDIRECT, Stage::DRAW_INDIRECT),
        (Uses::GEOMETRY, Stage::VERTEX_INPUT),
        (Uses::VERTEX_UNIFORM | Uses::VERTEX_READ | Uses::VERTEX_WRITE, device.vertex_stages),
        (Uses::FRAGMENT_UNIFORM | Uses::FRAGMENT_READ | Uses::FRAGMENT_WRITE | Uses::INPUT, Stage::FRAGMENT_SHADER),
        (Uses::COMPUTE_UNIFORM | Uses::COMPUTE_READ | Uses::COMPUTE_WRITE, device.compute_stages),
        (Uses::COLOR, Stage::COLOR_ATTACHMENT_OUTPUT),
        (Uses::DEPTH_TEST | Uses::DEPTH_WRITE, tests),
        (Uses::COPY_READ | Uses::COPY_WRITE, Stage::TRANSFER),
    ];
    let accesses = [
        (Uses::INDIRECT, Access::INDIRECT_COMMAND_READ, none),
        (Uses::GEOMETRY, Access::INDEX_READ | Access::VERTEX_ATTRIBUTE_READ, none),
        (Uses::UNIFORM, Access::UNIFORM_READ, none),
        (Uses::SHADER_READ, Access::SHADER_READ, none),
        (Uses::SHADER_WRITE, Access::SHADER_READ, Access::SHADER_WRITE),
        (Uses::INPUT, Access::INPUT_ATTACHMENT_READ, none),
        (Uses::COLOR, Access::COLOR_ATTACHMENT_READ, Access::COLOR_ATTACHMENT_WRITE),
        (Uses::DEPTH_TEST, Access::DEPTH_STENCIL_ATTACHMENT_READ, none),
        (Uses::DEPTH_WRITE, Access::DEPTH_STENCIL_ATTACHMENT_READ, Access::DEPTH_STENCIL_ATTACHMENT_WRITE),
        (Uses::COPY_READ, Access::TRANSFER_READ, none),
        (Uses::COPY_WRITE, none, Access::TRANSFER_WRITE),
    ];
    let stages = stages.iter().filter(|one| uses.intersects(one.0)).fold(Stage::empty(), |all, one| all | one.1);
    let accesses = accesses.iter().filter(|one| uses.intersects(one.0));
    accesses.fold((stages, none, none), |(stages, reads, writes), one| (stages, reads | one.1, writes | one.2))
}

/// The stages and the accesses of a dependency, each as source and destination.
pub(super) fn masks(device: &Device, Dependency { after, before }: Dependency) -> ([Stage; 2], [Access; 2]) {
    let ((source, _, flushed), (destination, reads, writes)) = (scope(device, after), scope(device, before));
    ([source, destination], [flushed, reads | writes])
}

pub(super) fn layout(layout: ImageLayout, format: wgpu::TextureFormat) -> vk::ImageLayout {
    match layout {
        ImageLayout::Undefined => vk::ImageLayout::UNDEFINED,
        ImageLayout::General => vk::ImageLayout::GENERAL,
        ImageLayout::ReadOnly if format.is_depth_stencil_format() => vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        ImageLayout::ReadOnly => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        ImageLayout::Color => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
        ImageLayout::DepthStencil => vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        ImageLayout::DepthOnly => vk::ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        ImageLayout::StencilOnly => vk::ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        ImageLayout::CopySource => vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
        ImageLayout::CopyDestination => vk::ImageLayout::TRANSFER_DST_OPTIMAL,
    }
}

/// What wgpu calls a texture's rest state.
pub(super) fn texture_state(state: State) -> TextureUses {
    match state.layout {
        ImageLayout::ReadOnly => TextureUses::RESOURCE,
        ImageLayout::Color => TextureUses::COLOR_TARGET,
        ImageLayout::DepthStencil => super::compat::DEPTH_STENCIL_WRITE,
        ImageLayout::CopySource => TextureUses::COPY_SRC,
        ImageLayout::CopyDestination => TextureUses::COPY_DST,
        _ => TextureUses::STORAGE_READ_WRITE,
    }
}

/// One state for every way to read a buffer, so that wgpu has no barrier to add from one run to the next.
pub(super) const BUFFER_READS: BufferUses = BufferUses::INDIRECT
    .union(BufferUses::INDEX)
    .union(BufferUses::VERTEX)
    .union(BufferUses::UNIFORM)
    .union(BufferUses::STORAGE_READ_ONLY)
    .union(BufferUses::COPY_SRC);

pub(super) fn buffer_state(state: State) -> BufferUses {
    if state.uses.writes() { BufferUses::STORAGE_READ_WRITE } else { BUFFER_READS }
}

pub(super) fn range(part: &Part, aspect_mask: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange {
        aspect_mask,
        base_mip_level: part.mips.start,
        level_count: part.mips.len() as u32,
        base_array_layer: part.layers.start,
        layer_count: part.layers.len() as u32,
    }
}

/// Every aspect of some mips and layers.
pub(super) fn barrier_range(device: &Device, texture: &TextureShape, part: &Part) -> vk::ImageSubresourceRange {
    let range = range(part, device.aspects(texture.format));
    match texture.dimension {
        // Where slices can be attached, newer drivers may take a count of 1 to mean the first slice alone.
        wgpu::TextureDimension::D3 => range.layer_count(vk::REMAINING_ARRAY_LAYERS),
        _ => range,
    }
}

/// The arguments of one barrier command. It does nothing if it has no stages.
#[derive(Default)]
pub(super) struct Barrier {
    pub stages: [Stage; 2],
    pub memory: Option<vk::MemoryBarrier<'static>>,
    /// Positions in the program's [`Transitions`].
    pub images: Range<usize>,
}

/// Image barriers, with the allocations whose images they still lack.
pub(super) type Transitions = Vec<(AllocationId, vk::ImageMemoryBarrier<'static>)>;

impl Barrier {
    pub fn new(device: &Device, allocations: &[Allocation], planned: &sync::Barrier, all: &mut Transitions) -> Self {
        let (start, mut whole) = (all.len(), planned.memory);
        for sync::Transition { location, from, to, dependency } in &planned.transitions {
            let Some(texture) = allocations[location.allocation].shape.texture() else { continue };
            // Reads need no flush, but without them the validation layer misses a chain through a skipped reader.
            let [src_access_mask, dst_access_mask] = [dependency.after, dependency.before]
                .map(|uses| scope(device, uses))
                .map(|(_, reads, writes)| reads | writes);
            let barrier = vk::ImageMemoryBarrier {
                src_access_mask,
                dst_access_mask,
                old_layout: layout(*from, texture.format),
                new_layout: layout(*to, texture.format),
                src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                subresource_range: barrier_range(device, texture, &location.part),
                ..Default::default()
            };
            all.push((location.allocation, barrier));
            whole = Dependency { after: whole.after | dependency.after, before: whole.before | dependency.before };
        }
        let [flushed, seen] = masks(device, planned.memory).1;
        let memory = vk::MemoryBarrier::default().src_access_mask(flushed).dst_access_mask(seen);
        Self {
            stages: masks(device, whole).0,
            memory: (!planned.memory.is_empty()).then_some(memory),
            images: start..all.len(),
        }
    }

    /// A memory barrier with every stage and access of these.
    pub fn covering(barriers: &[Self], all: &Transitions) -> Self {
        let (mut stages, mut memory) = ([Stage::empty(); 2], vk::MemoryBarrier::default());
        for barrier in barriers {
            stages = [0, 1].map(|side| stages[side] | barrier.stages[side]);
            let images = all[barrier.images.clone()].iter().map(|(_, it)| (it.src_access_mask, it.dst_access_mask));
            for (flushed, seen) in images.chain(barrier.memory.map(|it| (it.src_access_mask, it.dst_access_mask))) {
                memory.src_access_mask |= flushed;
                memory.dst_access_mask |= seen;
            }
        }
        Self { stages, memory: Some(memory), images: 0..0 }
    }
}
