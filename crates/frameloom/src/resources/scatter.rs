//! Writes many scattered elements of a buffer with one upload and one dispatch.

use std::ops::Range;

use super::Resources;
use crate::{Error, device::catch};

pub(super) struct Scatter {
    pipeline: wgpu::ComputePipeline,
    records: Vec<u8>,
    staging: Option<wgpu::Buffer>,
}

impl Scatter {
    pub fn can_write(device: &wgpu::Device, buffer: &wgpu::Buffer) -> bool {
        let limits = device.limits();
        limits.max_compute_workgroups_per_dimension > 0 && buffer.size() <= limits.max_storage_buffer_binding_size
    }

    pub fn new(device: &wgpu::Device) -> Self {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("frameloom scatter"),
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("scatter.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { pipeline, records: Vec::new(), staging: None }
    }

    /// The ranges together cover less than half of `items`, so the records are no larger than the buffer.
    pub fn write<T: bytemuck::Pod>(
        &mut self,
        Resources { device, queue, .. }: &Resources,
        buffer: &wgpu::Buffer,
        items: &[T],
        changed: &[Range<usize>],
    ) -> Result<(), Error> {
        let stride = size_of::<T>() / 4;
        let words = changed.iter().map(Range::len).sum::<usize>() * stride;
        self.records.clear();
        self.records.extend_from_slice(bytemuck::bytes_of(&[stride as u32, words as u32]));
        for index in changed.iter().cloned().flatten() {
            self.records.extend_from_slice(&(index as u32).to_ne_bytes());
            self.records.extend_from_slice(bytemuck::bytes_of(&items[index]));
        }
        let size = self.records.len() as u64;
        let sent = catch(device, || {
            self.staging.take_if(|staging| staging.size() < size);
            let staging = self.staging.get_or_insert_with(|| {
                device.create_buffer(&wgpu::BufferDescriptor {
                    label: Some("frameloom scatter"),
                    size: size.next_power_of_two().min(buffer.size()).max(size),
                    usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                    mapped_at_creation: false,
                })
            });
            queue.write_buffer(staging, 0, &self.records);
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.pipeline.get_bind_group_layout(0),
                entries: &[(0, &*staging), (1, buffer)]
                    .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }),
            });
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(words.div_ceil(64).min(65_535) as u32, 1, 1);
            drop(pass);
            queue.submit([encoder.finish()]);
        });
        sent.inspect_err(|_| self.staging = None)
    }
}
