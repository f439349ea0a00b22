//! The planner's uses, layouts and barriers in Vulkan's terms and in wgpu's.

use std::ops::Range;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use frameloom_plan::{
    AllocationId, Part, Plan,
    sync::{self, Dependency, Layout, State, Uses},
};
use wgpu::{BufferUses, TextureUses};

use super::device::Device;

/// The stages of some uses, their reads and their writes.
fn scope(uses: Uses) -> (Stage, Access, Access) {
    let (none, tests) = (Access::empty(), Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS);
    let stages = [
        (Uses::INDIRECT, Stage::DRAW_INDIRECT),
        (Uses::GEOMETRY, Stage::VERTEX_INPUT),
        (Uses::VERTEX_UNIFORM | Uses::VERTEX_READ | Uses::VERTEX_WRITE, Stage::VERTEX_SHADER),
        (Uses::FRAGMENT_UNIFORM | Uses::FRAGMENT_READ | Uses::FRAGMENT_WRITE | Uses::INPUT, Stage::FRAGMENT_SHADER),
        (Uses::COMPUTE_UNIFORM | Uses::COMPUTE_READ | Uses::COMPUTE_WRITE, Stage::COMPUTE_SHADER),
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
pub(super) fn masks(Dependency { after, before }: Dependency) -> ([Stage; 2], [Access; 2]) {
    let ((source, _, flushed), (destination, reads, writes)) = (scope(after), scope(before));
    ([source, destination], [flushed, reads | writes])
}

pub(super) fn layout(layout: Layout, format: wgpu::TextureFormat) -> vk::ImageLayout {
    match layout {
        Layout::Undefined => vk::ImageLayout::UNDEFINED,
        Layout::General => vk::ImageLayout::GENERAL,
        Layout::ReadOnly if format.is_depth_stencil_format() => vk::ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        Layout::ReadOnly => vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        Layout::Color => vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
        Layout::DepthStencil => vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::DepthOnly => vk::ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        Layout::StencilOnly => vk::ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::CopySource => vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
        Layout::CopyDestination => vk::ImageLayout::TRANSFER_DST_OPTIMAL,
    }
}

/// What wgpu calls a texture's home.
pub(super) fn texture_state(state: State) -> TextureUses {
    match state.layout {
        Layout::ReadOnly => TextureUses::RESOURCE,
        Layout::Color => TextureUses::COLOR_TARGET,
        Layout::DepthStencil => super::compat::DEPTH_STENCIL_WRITE,
        Layout::CopySource => TextureUses::COPY_SRC,
        Layout::CopyDestination => TextureUses::COPY_DST,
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

/// The arguments of one barrier command. It does nothing if it has no stages.
pub(super) struct Barrier {
    pub stages: [Stage; 2],
    pub memory: Option<vk::MemoryBarrier<'static>>,
    /// Positions in the plan's [`Transitions`].
    pub images: Range<usize>,
}

/// Image barriers, with the allocations whose images they still lack.
pub(super) type Transitions = Vec<(AllocationId, vk::ImageMemoryBarrier<'static>)>;

impl Barrier {
    pub fn new(device: &Device, plan: &Plan, planned: &sync::Barrier, all: &mut Transitions) -> Self {
        let (start, mut whole) = (all.len(), planned.memory);
        for sync::Transition { location, from, to, dependency } in &planned.transitions {
            let Some(texture) = plan.allocations[location.allocation].shape.texture() else { continue };
            // Reads need no flush, but without them the validation layer misses a chain through a skipped reader.
            let [src_access_mask, dst_access_mask] =
                [dependency.after, dependency.before].map(scope).map(|(_, reads, writes)| reads | writes);
            let barrier = vk::ImageMemoryBarrier {
                src_access_mask,
                dst_access_mask,
                old_layout: layout(*from, texture.format),
                new_layout: layout(*to, texture.format),
                src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                subresource_range: range(&location.part, device.aspects(texture.format)),
                ..Default::default()
            };
            all.push((location.allocation, barrier));
            whole = Dependency { after: whole.after | dependency.after, before: whole.before | dependency.before };
        }
        let [flushed, seen] = masks(planned.memory).1;
        let memory = vk::MemoryBarrier::default().src_access_mask(flushed).dst_access_mask(seen);
        Self {
            stages: masks(whole).0,
            memory: (!planned.memory.is_empty()).then_some(memory),
            images: start..all.len(),
        }
    }
}
