//! The values that a draw node's code sets by name, and the buffers that carry those which are uniforms.

use frameloom_shader::DataLayout;
use smallvec::SmallVec;

use crate::{
    Error,
    device::{Gpu, catch},
    nodes::{DataType, check_value, write_field},
};

/// Errors follow the variable's name.
#[derive(Default)]
pub(super) struct Variable<'a> {
    /// Once checked, as long as the layout.
    pub bytes: SmallVec<[u8; 128]>,
    /// The type and the size of the whole value that was set last.
    whole: Option<(DataType, usize)>,
    /// The layout that fields have been written by since.
    fields_of: Option<&'a DataLayout>,
    checked_for: Option<&'a DataLayout>,
    /// The chunk and the offset of this value, once a draw has needed it there.
    pub place: Option<(usize, u32)>,
    /// A dynamic offset has only this.
    pub offset: u32,
}

impl<'a> Variable<'a> {
    #[inline]
    pub fn set(&mut self, value: &[u8], ty: DataType) {
        if !self.replace(value, ty) {
            *self = Self { bytes: value.into(), whole: Some((ty, value.len())), ..Self::default() };
        }
    }

    /// Takes a value of the last one's type, which needs no new check. Says whether it is one.
    #[inline]
    pub fn replace(&mut self, value: &[u8], ty: DataType) -> bool {
        let is_alike = self.is_whole(value.len()) && self.whole.is_some_and(|(last, _)| last.is(ty));
        if is_alike {
            self.bytes[..value.len()].copy_from_slice(value);
            self.place = None;
        }
        is_alike
    }

    /// Whether it was set in one piece of this size.
    #[inline]
    pub fn is_whole(&self, bytes: usize) -> bool {
        self.fields_of.is_none() && self.whole.is_some_and(|(_, last)| last == bytes)
    }

    pub fn set_field(&mut self, layout: &'a DataLayout, path: &str, value: &[u8], ty: DataType) -> Result<(), String> {
        if self.whole.is_none() && self.fields_of.is_none() {
            self.fields_of = Some(layout);
        }
        self.check(layout, || false)?;
        (self.fields_of, self.place) = (Some(layout), None);
        write_field(&mut self.bytes, layout, path, (value, ty))
    }

    /// `is_prefix` says whether another of the node's pipelines reads more of it.
    #[inline]
    pub fn check(&mut self, layout: &'a DataLayout, is_prefix: impl FnOnce() -> bool) -> Result<(), String> {
        match self.checked_for.is_some_and(|checked| std::ptr::eq(checked, layout)) {
            true => Ok(()),
            false => self.check_anew(layout, is_prefix()),
        }
    }

    #[cold]
    fn check_anew(&mut self, layout: &'a DataLayout, is_prefix: bool) -> Result<(), String> {
        match (self.whole, self.fields_of) {
            (None, None) => return Err("has no value: call `set` before the draw".into()),
            (_, Some(written)) if written.kind != layout.kind => {
                return Err("has had fields set for a pipeline that gives it another type: set all of it".into());
            }
            (Some((ty, bytes)), _) => check_value(layout, ty, bytes, is_prefix)?,
            (None, Some(_)) => {}
        }
        let padded = (layout.size as usize).next_multiple_of(16);
        self.bytes.resize(self.bytes.len().max(padded), 0);
        self.checked_for = Some(layout);
        Ok(())
    }
}

/// A node's buffers for per-draw uniforms. Each is larger than the last, so that any number of draws needs few.
#[derive(Default)]
pub(super) struct Chunks {
    /// Each with the time of its last use.
    buffers: Vec<(wgpu::Buffer, u64)>,
    current: usize,
    /// What the current one is to hold.
    bytes: Vec<u8>,
}

impl Chunks {
    const FIRST_BYTES: u64 = 16 << 10;
    const MOST_BYTES: u64 = 16 << 20;

    pub fn restart(&mut self) {
        self.current = 0;
        self.bytes.clear();
    }

    pub fn buffer(&self, chunk: usize) -> &wgpu::Buffer {
        &self.buffers[chunk].0
    }

    /// Gives the chunk and the offset that the value will have.
    #[inline]
    pub fn push(&mut self, gpu: &Gpu, value: &[u8], now: u64) -> Result<(usize, u32), Error> {
        let mut offset = self.bytes.len().next_multiple_of(gpu.limits.min_uniform_buffer_offset_alignment as usize);
        while self.buffers.get(self.current).is_none_or(|(buffer, _)| (offset + value.len()) as u64 > buffer.size()) {
            self.advance(gpu, value.len() as u64, now)?;
            offset = 0;
        }
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(value);
        Ok((self.current, offset as u32))
    }

    /// Moves on from a chunk that is full, or creates the current one.
    #[cold]
    fn advance(&mut self, gpu: &Gpu, least: u64, now: u64) -> Result<(), Error> {
        if self.current < self.buffers.len() {
            self.upload(gpu, now);
            self.current += 1;
            return Ok(());
        }
        let grown = self.buffers.last().map_or(Self::FIRST_BYTES, |(last, _)| 8 * last.size());
        let descriptor = wgpu::BufferDescriptor {
            label: Some("frameloom per-draw data"),
            size: grown.min(Self::MOST_BYTES).max(least),
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        self.buffers.push((catch(&gpu.device, || gpu.device.create_buffer(&descriptor))?, now));
        Ok(())
    }

    /// A queue write lands before the frame. One of a frame that fails is harmless, as each frame writes all it reads.
    pub fn upload(&mut self, gpu: &Gpu, now: u64) {
        if let Some((buffer, used)) = self.buffers.get_mut(self.current).filter(|_| !self.bytes.is_empty()) {
            self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
            gpu.queue.write_buffer(buffer, 0, &self.bytes);
            *used = now;
        }
        self.bytes.clear();
    }

    pub fn evict_before(&mut self, time: u64) {
        while self.buffers.pop_if(|(_, used)| *used < time).is_some() {
            self.bytes = Vec::new();
        }
    }
}
