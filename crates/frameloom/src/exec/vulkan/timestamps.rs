//! The timestamps of one command buffer, whose results go straight to the timer's readback buffer.

use std::{ops::Range, sync::Arc};

use ash::vk;

use super::{commands::Commands, device::Owned};
use crate::{
    Error,
    exec::{Timer, timer::NativeQueries},
};

pub(super) struct Timestamps<'a> {
    pub pool: Arc<Owned<vk::QueryPool>>,
    pub readback: &'a wgpu::Buffer,
    /// Where the result of the first query goes.
    offset: u64,
    first: u32,
    free: Range<u32>,
    /// The end of the last step or job, which serves as the start of the next.
    ended: Option<u32>,
}

impl<'a> Timestamps<'a> {
    /// Call it outside render passes.
    pub fn new(
        commands: &Commands,
        NativeQueries { range: free, readback, offset }: NativeQueries<'a>,
    ) -> Result<Self, Error> {
        let device = &commands.vulkan.device;
        let create = |_: &_| device.query_pool(vk::QueryType::TIMESTAMP, Timer::QUERIES);
        let pool = commands.vulkan.timestamps.get((), 0, create)?;
        // SAFETY: the device has timestamps, or the timer would have given no queries. No pass is open.
        unsafe {
            device.cmd_reset_query_pool(commands.raw, pool.raw, free.start, free.len() as u32);
            Ok(Self { pool, readback, offset, first: free.start, free, ended: None })
        }
    }

    /// `None` once the queries have run out.
    fn write(&mut self, device: &ash::Device, raw: vk::CommandBuffer) -> Option<u32> {
        let (query, stage) = (self.free.next()?, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        // SAFETY: the query was reset in this command buffer, and is written once.
        unsafe { device.cmd_write_timestamp(raw, stage, self.pool.raw, query) };
        Some(query)
    }

    pub fn start(&mut self, device: &ash::Device, raw: vk::CommandBuffer) -> Option<u32> {
        self.ended.take().or_else(|| self.write(device, raw))
    }

    pub fn end(&mut self, device: &ash::Device, raw: vk::CommandBuffer) -> Option<u32> {
        self.ended = self.write(device, raw);
        self.ended
    }

    pub fn copy_results(&self, &Commands { device, raw, .. }: &Commands) -> Result<(), Error> {
        let (buffer, count) = (device.buffer(self.readback)?, self.free.start - self.first);
        let (stride, flags) = (wgpu::QUERY_SIZE.into(), vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        if count > 0 {
            // SAFETY: all these queries are written, and wgpu readies the buffer as a copy's destination.
            unsafe {
                device.cmd_copy_query_pool_results(
                    raw,
                    self.pool.raw,
                    self.first,
                    count,
                    buffer,
                    self.offset,
                    stride,
                    flags,
                )
            };
        }
        Ok(())
    }
}
