//! Blocking read-back of textures and buffers.

use crate::{Gpu, texel};
use wgpu::{BufferUsages, TextureAspect};

impl Gpu {
    /// The bytes of one mip of one layer (or 3D slice), in rows without padding. Depth formats give their depth.
    pub fn read_texture(&self, texture: &wgpu::Texture, mip: u32, layer: u32) -> Vec<u8> {
        let format = texture.format();
        let aspect = if format.has_depth_aspect() { TextureAspect::DepthOnly } else { TextureAspect::All };
        let texel = format.block_copy_size(Some(aspect)).unwrap_or_else(|| panic!("{format:?} cannot be copied"));
        let size = texture.size().mip_level_size(mip, texture.dimension());
        let row = size.width * texel;
        let padded_row = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let origin = wgpu::Origin3d { x: 0, y: 0, z: layer };
        let padded: Vec<u8> = self.read_copy(u64::from(padded_row) * u64::from(size.height), |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(padded_row), ..Default::default() };
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { texture, mip_level: mip, origin, aspect },
                wgpu::TexelCopyBufferInfo { buffer, layout },
                wgpu::Extent3d { depth_or_array_layers: 1, ..size },
            );
        });
        padded.chunks(padded_row as usize).flat_map(|padded| &padded[..row as usize]).copied().collect()
    }

    /// The first mip and layer as RGBA, row by row. See [`read_pixels_of`](Self::read_pixels_of).
    pub fn read_pixels(&self, texture: &wgpu::Texture) -> Vec<[f32; 4]> {
        self.read_pixels_of(texture, 0, 0)
    }

    /// One mip and layer as RGBA, row by row, with missing channels from `[0, 0, 0, 1]` and depth in red.
    ///
    /// sRGB formats give their stored code over 255, not the linear value, so one code is always 1/255.
    pub fn read_pixels_of(&self, texture: &wgpu::Texture, mip: u32, layer: u32) -> Vec<[f32; 4]> {
        texel::decode(texture.format(), &self.read_texture(texture, mip, layer))
    }

    /// The contents of a buffer that has `COPY_SRC` or `MAP_READ`.
    pub fn read_buffer<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer) -> Vec<T> {
        if !buffer.usage().contains(BufferUsages::MAP_READ) {
            return self.read_copy(buffer.size(), |encoder, to| encoder.copy_buffer_to_buffer(buffer, 0, to, 0, None));
        }
        buffer.map_async(wgpu::MapMode::Read, .., |mapped| mapped.expect("the buffer maps"));
        self.wait();
        let contents = bytemuck::pod_collect_to_vec(&buffer.get_mapped_range(..).expect("the buffer is mapped"));
        buffer.unmap();
        contents
    }

    fn read_copy<T: bytemuck::Pod>(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Vec<T> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor { label: Some("read-back"), size, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&descriptor);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        copy(&mut encoder, &buffer);
        self.queue.submit([encoder.finish()]);
        self.read_buffer(&buffer)
    }
}
