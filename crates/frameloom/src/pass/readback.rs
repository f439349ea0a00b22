use std::{
    collections::VecDeque,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crate::{
    Declare, Error, FrameData, Handle, NodeHandle, Pass, PassResult, Prepare, Raw, ResourceRegion, Resources,
    device::wgpu_aspect, nodes::Texels,
};

/// A pass that copies a texture or buffer to the CPU.
///
/// It never waits for the GPU unless you call [`wait`](Self::wait). It sees what the passes before it wrote.
/// Results arrive some frames later, each once and in order. wgpu delivers them during a later submit or
/// `Device::poll`.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [2, 2]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
/// # let picture = graph.texture("picture", Texture::new(wgpu::TextureFormat::Rgba8Unorm));
/// # graph.add_pass(Transfer::new("red").clear(picture.clear_to([1.0, 0.0, 0.0, 1.0])));
/// let screenshot = graph.add_pass(Readback::new(picture));
/// graph[screenshot].request();
/// graph.render(&(), &target)?;
/// # gpu.wait();
/// // In a later frame:
/// let data = graph[screenshot].take().unwrap();
/// assert_eq!(data.bytes[..4], [255, 0, 0, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Readback {
    source: ResourceRegion,
    /// The handle that its node was declared with.
    declared: Option<Handle>,
    every_frame: bool,
    requested: bool,
    /// Whether the latest copy has yet to be mapped, because a host had yet to submit it.
    unmapped: bool,
    node: NodeHandle,
    /// The copy of the frame that is being recorded.
    staged: Option<Copied>,
    in_flight: VecDeque<Copied>,
    spare: Vec<wgpu::Buffer>,
    device: Option<wgpu::Device>,
}

/// One result of a [`Readback`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadbackData {
    /// The [`frame_index`](crate::Resources::frame_index) of the frame that it comes from.
    pub frame: u64,
    /// Width, height, and layers or depth. For a buffer, its bytes and two ones.
    pub size: [u32; 3],
    /// The contents. A texture's rows have no padding.
    pub bytes: Vec<u8>,
}

impl ReadbackData {
    /// The contents as values of `T`.
    pub fn to_vec<T: bytemuck::Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.bytes)
    }
}

#[derive(Debug)]
struct Copied {
    buffer: wgpu::Buffer,
    frame: u64,
    layout: Rows,
    has_run: Arc<AtomicBool>,
    mapped: Arc<OnceLock<bool>>,
}

#[derive(Clone, Copy, Debug)]
struct Rows {
    /// Where they start in a buffer, or in a texture.
    offset: u64,
    origin: wgpu::Origin3d,
    size: [u32; 3],
    bytes: u64,
    padded: u64,
    count: u64,
}

/// A browser drops a bad frame's commands and still maps its buffers, and a host may drop those that it was handed. So a
/// buffer ends in these bytes, which the frame clears, and a result that still has them never happened.
const SEAL: &[u8] = &[1; 4];

impl Readback {
    /// While this many results wait to be taken, no more are made.
    const MOST_WAITING: usize = 64;

    /// Reads a buffer, one mip of a texture, or a range or region of one, in each frame after a [`request`](Self::request).
    /// A multisampled colour texture is resolved, and of a depth-stencil texture the handle's aspect is read.
    pub fn new(source: impl Into<ResourceRegion>) -> Self {
        let (node, staged, in_flight, spare, device) = Default::default();
        Self {
            source: source.into(),
            declared: None,
            every_frame: false,
            requested: false,
            unmapped: false,
            node,
            staged,
            in_flight,
            spare,
            device,
        }
    }

    /// Reads in every frame, except while 64 results wait to be taken.
    #[must_use]
    pub fn every_frame(self) -> Self {
        Self { every_frame: true, ..self }
    }

    /// Asks for a result from the next frame that is submitted.
    pub fn request(&mut self) {
        self.requested = true;
    }

    /// Reads this from now on. Another range or region of the same handle, as for picking, needs no planning.
    pub fn set_source(&mut self, source: impl Into<ResourceRegion>) {
        self.source = source.into();
    }

    /// Of a depth-stencil texture, a handle that names no aspect means the depth.
    fn handle(&self, resources: &Resources) -> Result<Handle, Error> {
        let mut handle = self.source.handle;
        if let Handle::Texture(texture) = &mut handle
            && resources.format(*texture)?.is_combined_depth_stencil_format()
        {
            texture.aspect.get_or_insert(frameloom_plan::Aspect::Depth);
        }
        Ok(handle)
    }

    /// The oldest result, if it has arrived.
    pub fn take(&mut self) -> Option<ReadbackData> {
        // No `prepare` may follow a frame that was handed over.
        if self.unmapped && self.in_flight.back().is_some_and(|latest| latest.has_run.load(Relaxed)) {
            self.map_latest();
            _ = self.device.as_ref().map(|device| device.poll(wgpu::PollType::Poll));
        }
        let Copied { buffer, frame, layout, .. } =
            self.in_flight.pop_front_if(|copied| copied.mapped.get().is_some())?;
        // Mapping fails only on a lost device, whose results are lost with it.
        let mapped = buffer.get_mapped_range(..).ok()?;
        let (rows, seal) = mapped.split_at(mapped.len() - SEAL.len());
        let happened = seal.iter().all(|&byte| byte == 0);
        let bytes =
            rows.chunks(layout.padded as usize).map(|row| &row[..layout.bytes as usize]).collect::<Vec<_>>().concat();
        drop(mapped);
        buffer.unmap();
        self.spare.push(buffer);
        self.requested |= !happened;
        if happened { Some(ReadbackData { frame, size: layout.size, bytes }) } else { self.take() }
    }

    /// Blocks until the oldest result has arrived, as a screenshot tool or a test may. The web cannot block, so there
    /// it is an error. A frame that was handed over to a host must have been submitted by now.
    pub fn wait(&mut self) -> Result<ReadbackData, Error> {
        self.map_latest();
        let (Some(oldest), Some(device)) = (self.in_flight.front(), &self.device) else {
            let problem =
                "it has nothing to wait for: call `request`, then render a frame in which it is not `pending`";
            return Err(Error::misuse("readback", problem));
        };
        if cfg!(target_arch = "wasm32") {
            return Err(Error::misuse("readback", "the web cannot wait: call `take` in later frames"));
        }
        let waited = device.poll(wgpu::PollType::wait_indefinitely());
        waited.map_err(|cause| Error::Gpu { pass: Some("readback".into()), cause: cause.to_string() })?;
        // Another thread's poll may have taken the callback and not yet have run it.
        let failure = match oldest.mapped.wait() {
            true => Error::misuse("readback", "the host has dropped the frame that it read: render another"),
            false => Error::DeviceLost,
        };
        self.take().ok_or(failure)
    }

    fn map_latest(&mut self) {
        if let Some(copied) = self.in_flight.back().filter(|_| self.unmapped) {
            let mapped = copied.mapped.clone();
            copied.buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = mapped.set(result.is_ok()));
        }
        self.unmapped = false;
    }

    fn rows(&self, prepare: &Prepare) -> Result<Rows, Error> {
        let (source, window) = (self.handle(prepare)?, self.source.window);
        let (shape, _) = prepare.shape(source.id()).ok_or_else(|| Error::stale("readback"))?;
        let refuse =
            |problem| Error::misuse("readback", format!("{:?} {problem}", prepare.name(source).unwrap_or_default()));
        let (Some(handle), Some(texture)) = (source.texture(), shape.texture()) else {
            let (offset, bytes) = window.bytes(shape.bytes()).map_err(refuse)?;
            if bytes == 0 || !bytes.is_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) {
                return Err(refuse(format!(
                    "has {bytes} bytes, and copies take whole words: give it a multiple of 4 above 0"
                )));
            }
            let (origin, size) = (wgpu::Origin3d::ZERO, [bytes.try_into().unwrap_or(u32::MAX), 1, 1]);
            return Ok(Rows { offset, origin, size, bytes, padded: bytes, count: 1 });
        };
        let (format, part) = (texture.format, handle.part(&shape));
        let block = format.block_copy_size(Some(wgpu_aspect(part.aspect)));
        let block = block.ok_or_else(|| refuse(format!("is {format:?}, which cannot be copied: use Depth32Float")))?;
        let Texels { origin, size } = window.texels(texture, &part).map_err(refuse)?;
        Texels { origin, size }.check_readable(prepare.device()).map_err(refuse)?;
        if self.source.has_several_mips() {
            return Err(refuse("is read one mip at a time: choose one".into()));
        }
        if format.is_depth_stencil_format() && size != Texels::whole(texture, &part).size {
            return Err(refuse("is depth or stencil, which is copied only whole: drop the region".into()));
        }
        let (block_width, block_height) = format.block_dimensions();
        let bytes = u64::from(size.width / block_width) * u64::from(block);
        let count = u64::from(size.height / block_height) * u64::from(size.depth_or_array_layers);
        let padded = bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
        Ok(Rows {
            offset: 0,
            origin,
            size: [size.width, size.height, size.depth_or_array_layers],
            bytes,
            padded,
            count,
        })
    }
}

impl<D: FrameData> Pass<D> for Readback {
    fn declare(&mut self, declare: &mut Declare<Self, D>) -> PassResult {
        let source = *self.declared.insert(self.handle(declare)?);
        self.device = Some(declare.device().clone());
        let name = format!("readback of {}", declare.name(source).unwrap_or_default());
        self.node = declare.raw_encoder(
            Raw::new(&name).copy_from(source).skippable().side_effect(),
            move |this, encoder, frame| {
                let Some(Copied { buffer, layout, has_run, .. }) = &this.staged else { return Ok(()) };
                let has_run = has_run.clone();
                encoder.on_submitted_work_done(move || has_run.store(true, Relaxed));
                encoder.clear_buffer(buffer, buffer.size() - SEAL.len() as u64, None);
                match source {
                    Handle::Buffer(source) => {
                        encoder.copy_buffer_to_buffer(frame.buffer(source)?, layout.offset, buffer, 0, layout.bytes)
                    }
                    Handle::Texture(source) => {
                        let [width, height, depth_or_array_layers] = layout.size;
                        let mut from = frame.texture(source)?;
                        from.origin = wgpu::Origin3d { z: from.origin.z + layout.origin.z, ..layout.origin };
                        let layout = wgpu::TexelCopyBufferLayout {
                            offset: 0,
                            bytes_per_row: Some(layout.padded as u32),
                            rows_per_image: Some(layout.count as u32 / depth_or_array_layers.max(1)),
                        };
                        let size = wgpu::Extent3d { width, height, depth_or_array_layers };
                        crate::device::copy_to_buffer(
                            encoder,
                            from,
                            wgpu::TexelCopyBufferInfo { buffer, layout },
                            size,
                        );
                    }
                }
                Ok(())
            },
        );
        Ok(())
    }

    fn prepare(&mut self, prepare: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if !prepare.awaits_host_submit {
            self.map_latest();
        }
        self.spare.extend(self.staged.take().map(|unsubmitted| unsubmitted.buffer));
        if self.declared != Some(self.handle(prepare)?) {
            prepare.declare_again();
            return Ok(());
        }
        if !(self.every_frame || self.requested) || self.in_flight.len() >= Self::MOST_WAITING {
            self.spare.truncate(usize::from(self.every_frame));
            prepare.skip(self.node);
            return Ok(());
        }
        let layout = self.rows(prepare)?;
        let size = layout.padded * layout.count + SEAL.len() as u64;
        self.spare.retain(|buffer| buffer.size() == size);
        let buffer = match self.spare.pop() {
            Some(buffer) => buffer,
            None => {
                let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
                let descriptor =
                    wgpu::BufferDescriptor { label: Some("readback"), size, usage, mapped_at_creation: false };
                crate::device::catch(prepare.device(), || prepare.device().create_buffer(&descriptor))?
            }
        };
        prepare.queue().write_buffer(&buffer, size - SEAL.len() as u64, SEAL);
        let (has_run, mapped) = Default::default();
        self.staged = Some(Copied { buffer, frame: prepare.frame_index(), layout, has_run, mapped });
        Ok(())
    }

    fn submitted(&mut self) {
        Pass::<D>::handed_over(self);
        self.map_latest();
    }

    fn handed_over(&mut self) {
        if let Some(copied) = self.staged.take() {
            self.in_flight.push_back(copied);
            (self.requested, self.unmapped) = (false, true);
        }
    }

    fn device_replaced(&mut self, _: &wgpu::Device, _: &wgpu::Queue) {
        self.requested |= !self.in_flight.is_empty();
        (self.staged, self.in_flight, self.spare) = Default::default();
    }
}
