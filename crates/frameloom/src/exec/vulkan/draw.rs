//! The commands of draw nodes, and the static assets that they bring along.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    commands::Commands,
    descriptors::{Descriptor, Set},
    device::conv,
};
use crate::{
    Error, Material,
    device::Object,
    exec::sink::{DrawBuffer, RenderSink, Sunk},
    nodes::{MaterialSet, Source},
    program::Linked,
};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// A material as one layout sees it.
pub(super) struct NativeMaterial {
    set: Set,
    assets: Vec<Object>,
    /// The recording that met it last.
    met: AtomicU64,
    _views: Vec<wgpu::TextureView>,
}

/// What the draws of one command buffer have met. wgpu is told of it afterwards, in a command buffer that goes first.
pub(super) struct Assets<'a> {
    /// The imports that the run does more with than read.
    pub busy: Option<&'a FxHashSet<Object>>,
    recording: u64,
    pub materials: Vec<Arc<NativeMaterial>>,
    pub buffers: Vec<Object>,
    handles: FxHashMap<wgpu::Buffer, vk::Buffer>,
}

impl Default for Assets<'_> {
    fn default() -> Self {
        static RECORDINGS: AtomicU64 = AtomicU64::new(1);
        let (materials, buffers, handles) = Default::default();
        Self { busy: None, recording: RECORDINGS.fetch_add(1, Relaxed), materials, buffers, handles }
    }
}

impl Assets<'_> {
    /// The run has no barrier for an asset, since the planner does not know of it.
    pub fn check_idle(&self, asset: &Object) -> Result<(), Error> {
        let cause = "a static asset is also an import or a target that the frame writes or copies: bind its handle";
        match self.busy.is_some_and(|busy| busy.contains(asset)) {
            true => Err(Error::Gpu { pass: None, cause: cause.into() }),
            false => Ok(()),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        self.materials.iter().flat_map(|material| &material.assets).chain(&self.buffers)
    }
}

impl Commands<'_> {
    #[cold]
    fn build_material(&self, material: &Material, set: &MaterialSet) -> Result<Arc<NativeMaterial>, Error> {
        let (device, descriptors) = (&self.vulkan.device, &self.vulkan.descriptors);
        let (mut assets, mut views) = (Vec::new(), Vec::new());
        let contents = material.assets(&set.layout).map(|(_, source)| match source {
            Some(Source::View(view)) => {
                assets.push(Object::Texture(view.texture().clone()));
                views.push(view.clone());
                Descriptor::asset_view(device, view)
            }
            Some(Source::Buffer(buffer)) => {
                assets.push(Object::Buffer(buffer.clone()));
                Descriptor::buffer(device, buffer.as_entire_buffer_binding())
            }
            Some(Source::Sampler(sampler)) => Ok(Descriptor::Sampler(*sampler)),
            _ => Err(Error::stale(Error::UNNAMED)),
        });
        let set =
            descriptors.set(device, descriptors.layout(device, Some(&set.layout), Default::default())?, contents)?;
        self.vulkan.zeroing.ensure(self.gpu, assets.iter().map(|asset| (asset, false)))?;
        Ok(Arc::new(NativeMaterial { set, assets, met: 0.into(), _views: views }))
    }

    #[cold]
    fn meet(&mut self, material: &Arc<NativeMaterial>) -> Sunk {
        material
            .assets
            .iter()
            .try_for_each(|asset| self.device.check_alive(asset).and(self.assets.check_idle(asset)))?;
        material.met.store(self.assets.recording, Relaxed);
        self.assets.materials.push(material.clone());
        Ok(())
    }

    #[inline]
    fn handle(&mut self, buffer: DrawBuffer) -> Result<vk::Buffer, Box<Error>> {
        let buffer = match buffer {
            DrawBuffer::Graph(allocation) => return Ok(self.wiring.handles[allocation].1),
            DrawBuffer::Asset(buffer) => buffer,
        };
        if let Some(&handle) = self.assets.handles.get(buffer) {
            return Ok(handle);
        }
        let handle = self.device.buffer(buffer)?;
        let asset = Object::Buffer(buffer.clone());
        self.assets.check_idle(&asset)?;
        self.assets.handles.insert(buffer.clone(), handle);
        self.assets.buffers.push(asset);
        Ok(handle)
    }

    /// Gives the state that a new pass has. Each pass leaves it so, and mostly the next one has the same size.
    #[inline]
    pub fn default_state(&mut self, size @ [width, height]: [u32; 2]) {
        let earlier = self.size.replace(size);
        if earlier.is_none() {
            self.stencil_reference(0);
            self.blend_constant(wgpu::Color::TRANSPARENT);
        }
        if earlier != self.size {
            self.viewport([0.0, 0.0, width as f32, height as f32], 0.0..1.0);
            self.scissor([0, 0, width, height]);
        }
    }
}

// The recorder has checked every argument as wgpu would, and the frame holds every handle.
impl RenderSink for Commands<'_> {
    #[inline]
    fn pipeline(&mut self, linked: &Linked) {
        let pipeline = self.bind_pipeline(GRAPHICS, linked);
        if let Some(size) = self.size.filter(|_| !pipeline.inputs.is_empty()) {
            let (layout, stage) = (pipeline.layout.raw, vk::ShaderStageFlags::FRAGMENT);
            // SAFETY: every layout has this range.
            unsafe { self.device.cmd_push_constants(self.raw, layout, stage, 0, bytemuck::bytes_of(&size)) }
        }
    }

    #[inline]
    fn set(&mut self, group: u32, set: usize) {
        self.want_set(GRAPHICS, group, self.wiring.sets[set]);
    }

    fn material(&mut self, group: u32, material: &Material, set: &MaterialSet) -> Sunk {
        let native = match set.native.get() {
            Some(native) => native,
            None => {
                let built = self.build_material(material, set)?;
                set.native.get_or_init(|| built)
            }
        };
        let held = native;
        let native: &NativeMaterial =
            held.downcast_ref().ok_or_else(|| Error::internal("a material belongs to another executor"))?;
        if native.met.load(Relaxed) != self.assets.recording
            && let Ok(held) = held.clone().downcast()
        {
            self.meet(&held)?;
        }
        self.want_set(GRAPHICS, group, native.set.raw);
        Ok(())
    }

    fn vertex_buffer(&mut self, slot: u32, buffer: DrawBuffer, offset: u64) -> Sunk {
        let handle = self.handle(buffer)?;
        // SAFETY: see above.
        unsafe { self.device.cmd_bind_vertex_buffers(self.raw, slot, &[handle], &[offset]) };
        Ok(())
    }

    fn index_buffer(&mut self, buffer: DrawBuffer, offset: u64, format: wgpu::IndexFormat) -> Sunk {
        let handle = self.handle(buffer)?;
        // SAFETY: see above.
        unsafe { self.device.cmd_bind_index_buffer(self.raw, handle, offset, conv::map_index_format(format)) };
        Ok(())
    }

    fn viewport(&mut self, [x, y, width, height]: [f32; 4], depth: Range<f32>) {
        // wgpu flips y with a negative height. It allows an empty viewport, which Vulkan does not.
        let (width, min_depth, max_depth) = (width.max(f32::MIN_POSITIVE), depth.start, depth.end);
        let viewport = vk::Viewport { x, y: y + height, width, height: -height, min_depth, max_depth };
        // SAFETY: see above.
        unsafe { self.device.cmd_set_viewport(self.raw, 0, &[viewport]) }
    }

    fn scissor(&mut self, [x, y, width, height]: [u32; 4]) {
        let rect =
            vk::Rect2D { offset: vk::Offset2D { x: x as i32, y: y as i32 }, extent: vk::Extent2D { width, height } };
        // SAFETY: see above.
        unsafe { self.device.cmd_set_scissor(self.raw, 0, &[rect]) }
    }

    fn stencil_reference(&mut self, reference: u32) {
        // SAFETY: see above.
        unsafe { self.device.cmd_set_stencil_reference(self.raw, vk::StencilFaceFlags::FRONT_AND_BACK, reference) }
    }

    fn blend_constant(&mut self, wgpu::Color { r, g, b, a }: wgpu::Color) {
        // SAFETY: see above.
        unsafe { self.device.cmd_set_blend_constants(self.raw, &[r, g, b, a].map(|channel| channel as f32)) }
    }

    #[inline]
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        // SAFETY: see above.
        unsafe {
            self.device.cmd_draw(
                self.raw,
                vertices.len() as u32,
                instances.len() as u32,
                vertices.start,
                instances.start,
            )
        }
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.bind_sets(GRAPHICS);
        let (count, copies) = (indices.len() as u32, instances.len() as u32);
        // SAFETY: see above. That the indices are in range is the user's promise.
        unsafe { self.device.cmd_draw_indexed(self.raw, count, copies, indices.start, base_vertex, instances.start) }
    }

    fn draw_indirect(&mut self, buffer: DrawBuffer, offset: u64, count: u32, indexed: bool) -> Sunk {
        let (handle, most) = (self.handle(buffer)?, self.device.indirect_draws);
        self.bind_sets(GRAPHICS);
        let (draw, stride): (unsafe fn(&_, _, _, _, _, _), _) = match indexed {
            true => (ash::Device::cmd_draw_indexed_indirect, size_of::<vk::DrawIndexedIndirectCommand>() as u32),
            false => (ash::Device::cmd_draw_indirect, size_of::<vk::DrawIndirectCommand>() as u32),
        };
        for first in (0..count).step_by(most as usize) {
            let offset = offset + u64::from(first) * u64::from(stride);
            // SAFETY: see above. That the arguments are in range is the user's promise.
            unsafe { draw(self.device, self.raw, handle, offset, most.min(count - first), stride) };
        }
        Ok(())
    }
}
