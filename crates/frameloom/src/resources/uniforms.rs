//! One buffer for every uniform, so that a frame's parameters go up in one write.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub(crate) struct UniformArena {
    alignment: usize,
    bytes: Vec<u8>,
    /// Offsets of freed blocks, by their size.
    free: FxHashMap<usize, Vec<usize>>,
    changed: Range<usize>,
    buffer: Option<wgpu::Buffer>,
    /// A hash of which uniforms have been written since this was last taken, or 0 for none.
    pub written: usize,
}

const NOTHING: Range<usize> = Range { start: usize::MAX, end: 0 };

impl UniformArena {
    pub fn new(device: &wgpu::Device) -> Self {
        let alignment = Self::alignment_of(device);
        Self { alignment, bytes: Vec::new(), free: FxHashMap::default(), changed: NOTHING, buffer: None, written: 0 }
    }

    fn alignment_of(device: &wgpu::Device) -> usize {
        (device.limits().min_uniform_buffer_offset_alignment as usize).max(16)
    }

    fn block_size(&self, size: usize) -> usize {
        size.max(1).next_multiple_of(self.alignment)
    }

    pub fn add(&mut self, value: &[u8]) -> Range<usize> {
        let block = self.block_size(value.len());
        let offset = self.free.get_mut(&block).and_then(Vec::pop).unwrap_or_else(|| {
            self.bytes.resize(self.bytes.len() + block, 0);
            self.bytes.len() - block
        });
        self.write(offset, value);
        offset..offset + value.len()
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.free.entry(self.block_size(range.len())).or_default().push(range.start);
    }

    #[inline]
    pub fn read(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    #[inline]
    pub fn write(&mut self, offset: usize, value: &[u8]) {
        let end = offset + value.len();
        self.bytes[offset..end].copy_from_slice(value);
        self.written = self.written.rotate_left(5).wrapping_add(end);
        self.changed = self.changed.start.min(offset)..self.changed.end.max(end);
    }

    /// Makes the buffer large enough. Call it where wgpu's errors are caught.
    pub fn reserve(&mut self, device: &wgpu::Device) {
        if self.needs_buffer() {
            let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("frameloom uniforms"),
                size: self.bytes.len().next_power_of_two() as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                // wgpu zeroes what it has not seen written, even after a native executor has written it.
                mapped_at_creation: true,
            });
            buffer.unmap();
            self.buffer = Some(buffer);
            self.changed = 0..self.bytes.len();
        }
    }

    pub fn needs_buffer(&self) -> bool {
        self.buffer.as_ref().map_or(0, wgpu::Buffer::size) < self.bytes.len() as u64
    }

    pub fn drop_buffer(&mut self) {
        self.buffer = None;
    }

    #[inline]
    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        self.buffer.as_ref()
    }

    /// The buffer, and the offset and bytes that it still lacks.
    pub fn changes(&self) -> Option<(&wgpu::Buffer, u64, &[u8])> {
        let Range { start, end } = self.changed;
        let buffer = self.buffer.as_ref().filter(|_| start < end)?;
        Some((buffer, start as u64, &self.bytes[start..end.next_multiple_of(4)]))
    }

    pub fn forget_changes(&mut self) {
        self.changed = NOTHING;
    }

    pub fn upload(&mut self, queue: &wgpu::Queue) {
        if let Some((buffer, offset, bytes)) = self.changes() {
            queue.write_buffer(buffer, offset, bytes);
            self.forget_changes();
        }
    }
}

/// The range that a shader binds: WGSL pads a struct to 16 bytes where Rust may not.
#[inline]
pub(crate) fn uniform_binding<'a>(buffer: &'a wgpu::Buffer, range: &Range<usize>) -> wgpu::BufferBinding<'a> {
    let size = wgpu::BufferSize::new(range.len().max(1).next_multiple_of(16) as u64);
    wgpu::BufferBinding { buffer, offset: range.start as u64, size }
}
