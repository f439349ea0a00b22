//! Copies, and the garbage that [`Settings::poison`](crate::Settings) asks for.

use ash::vk::{self, ImageLayout};
use frameloom_plan::{AllocationId, Location, Part};

use super::{barrier, commands::Commands, device::conv, pass::clear_value};
use crate::{
    device::wgpu_aspect,
    exec::{sink::CopySink, wgpu::GARBAGE},
    program::{Copy, Corner, Origin},
};

/// One end of a copy.
struct Texels {
    image: vk::Image,
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
    format: wgpu::TextureFormat,
}

impl Texels {
    fn rows(&self, part: &Part, layout: &wgpu::TexelCopyBufferLayout) -> [vk::BufferImageCopy; 1] {
        let (width, height) = self.format.block_dimensions();
        let block = self.format.block_copy_size(Some(wgpu_aspect(part.aspect))).unwrap_or(1);
        [vk::BufferImageCopy::default()
            .buffer_offset(layout.offset)
            .buffer_row_length(layout.bytes_per_row.unwrap_or(0) / block * width)
            .buffer_image_height(layout.rows_per_image.unwrap_or(0) * height)
            .image_subresource(self.layers)
            .image_offset(self.offset)
            .image_extent(self.extent)]
    }
}

impl Commands<'_> {
    /// `None` if the copy is empty.
    fn texels(&self, Corner { location, origin }: &Corner, size: wgpu::Extent3d) -> Option<Texels> {
        let Location { allocation, part } = location;
        let texture = self.handles.object(*allocation).texture()?;
        let (format, deep) = (texture.format(), size.depth_or_array_layers);
        let (depth, layer_count) =
            if texture.dimension() == wgpu::TextureDimension::D3 { (deep, 1) } else { (1, deep) };
        // wgpu counts whole blocks, and Vulkan stops at the edge.
        let mip = texture.size().mip_level_size(part.mips.start, texture.dimension());
        let extent = vk::Extent3D {
            width: size.width.min(mip.width - origin.x),
            height: size.height.min(mip.height - origin.y),
            depth,
        };
        let offset = vk::Offset3D { x: origin.x as i32, y: origin.y as i32, z: origin.z as i32 };
        let layers = vk::ImageSubresourceLayers {
            aspect_mask: conv::map_aspects(wgpu::hal::FormatAspects::new(format, wgpu_aspect(part.aspect))),
            mip_level: part.mips.start,
            base_array_layer: part.layers.start,
            layer_count,
        };
        let image = self.handles.images[*allocation];
        (![size.width, size.height, deep].contains(&0)).then_some(Texels { image, layers, offset, extent, format })
    }
}

impl CopySink for Commands<'_> {
    fn copy(&mut self, copy: &Copy) {
        let (device, raw, buffer) =
            (self.device, self.raw, |allocation: &AllocationId| self.handles.buffers[*allocation]);
        let (read, write) = (ImageLayout::TRANSFER_SRC_OPTIMAL, ImageLayout::TRANSFER_DST_OPTIMAL);
        // SAFETY: wgpu has accepted the same copy, and the barrier before it gave these layouts.
        unsafe {
            match copy {
                Copy::ClearBuffer { target, offset, bytes } => {
                    device.cmd_fill_buffer(raw, buffer(target), *offset, bytes.unwrap_or(vk::WHOLE_SIZE), 0)
                }
                Copy::Buffer { bytes: 0, .. } => {}
                Copy::Buffer { from, to, bytes } => {
                    let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size: *bytes };
                    device.cmd_copy_buffer(raw, buffer(&from.0), buffer(&to.0), &[region]);
                }
                Copy::Texture { from, to, size } => {
                    let Some((from, to)) = self.texels(from, *size).zip(self.texels(to, *size)) else { return };
                    let (width, height) =
                        (from.extent.width.min(to.extent.width), from.extent.height.min(to.extent.height));
                    let extent = vk::Extent3D { width, height, depth: from.extent.depth.max(to.extent.depth) };
                    let region = vk::ImageCopy::default().src_subresource(from.layers).dst_subresource(to.layers);
                    let region = region.src_offset(from.offset).dst_offset(to.offset).extent(extent);
                    device.cmd_copy_image(raw, from.image, read, to.image, write, &[region]);
                }
                Copy::ToBuffer { from, to, layout, size } => {
                    let Some(texels) = self.texels(from, *size) else { return };
                    device.cmd_copy_image_to_buffer(
                        raw,
                        texels.image,
                        read,
                        buffer(to),
                        &texels.rows(&from.location.part, layout),
                    );
                }
                Copy::ToTexture { from, to, layout, size } => {
                    let Some(texels) = self.texels(to, *size) else { return };
                    device.cmd_copy_buffer_to_image(
                        raw,
                        buffer(from),
                        texels.image,
                        write,
                        &texels.rows(&to.location.part, layout),
                    );
                }
            }
        }
    }
}

impl Commands<'_> {
    /// Poisons the owned textures whose first step this is.
    pub fn poison_new_tenants(&self, step: usize) {
        for (id, allocation) in self.context.program.allocations.iter().enumerate() {
            if allocation.owned && allocation.steps.start == step {
                self.poison(id);
            }
        }
    }

    /// Fills an owned texture whose memory has just become its own. Vulkan may drop that at the hand-over, though
    /// software drivers do not.
    pub fn poison(&self, allocation: AllocationId) {
        let planned = &self.context.program.allocations[allocation];
        let fillable = |shape: &&frameloom_plan::TextureShape| {
            planned.origin != Origin::Memoryless && !shape.format.is_compressed()
        };
        let Some(shape) = planned.shape.texture().filter(fillable) else { return };
        let (image, layout) = (self.handles.images[allocation], ImageLayout::TRANSFER_DST_OPTIMAL);
        let range = barrier::barrier_range(self.device, shape, &Part::whole(&planned.shape));
        let (stages, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let memory = [vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access)];
        let transition = vk::ImageMemoryBarrier::default()
            .src_access_mask(access)
            .dst_access_mask(access)
            .new_layout(layout)
            .image(image)
            .subresource_range(range);
        let (device, value) = (self.device, clear_value(shape.format, GARBAGE));
        // SAFETY: with poison on it can be a copy's destination, and everything else waits on both sides.
        unsafe {
            device.cmd_pipeline_barrier(self.raw, stages, stages, Default::default(), &memory, &[], &[transition]);
            match shape.format.is_depth_stencil_format() {
                true => device.cmd_clear_depth_stencil_image(self.raw, image, layout, &value.depth_stencil, &[range]),
                false => device.cmd_clear_color_image(self.raw, image, layout, &value.color, &[range]),
            }
            device.cmd_pipeline_barrier(self.raw, stages, stages, Default::default(), &memory, &[], &[]);
        }
    }
}
