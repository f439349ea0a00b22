use std::ops::{Deref, Range};

use bytemuck::Pod;

use super::{BufferHandle, Resources, Stamps, Tracked, scatter::Scatter};
use crate::{
    Error,
    device::{Object, Subject, about, catch},
};

/// A `Vec<T>` mirrored on the GPU. It uploads only what changed, and doubles its buffer when it must grow.
///
/// Passes bind its [`handle`](Self::handle) and always get the current buffer. That buffer is usually longer than
/// the vector, so give shaders the length rather than rely on `arrayLength`. `T`'s size must be a multiple of 4.
///
/// After it is dropped, its buffer stays for as long as a pass names the handle.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
/// let mut lights = GrowableBuffer::<[f32; 4]>::new(&mut graph, "lights");
/// lights.push([0.0, 2.0, 0.0, 10.0]);
/// lights.upload(&mut graph)?; // Before rendering, or in a pass's `prepare`.
/// # Ok::<(), Error>(())
/// ```
pub struct GrowableBuffer<T> {
    items: Vec<T>,
    /// The changed ranges, in no order and perhaps overlapping.
    changed: Vec<Range<usize>>,
    handle: BufferHandle,
    buffer: wgpu::Buffer,
    /// Also tells the graph when this is dropped.
    tracked: Tracked,
    device: wgpu::Device,
    scatter: Option<Scatter>,
}

/// Past this many ranges, one upload and a compute shader cost less than a write for each.
const MOST_WRITES: usize = 32;

fn create(device: &wgpu::Device, name: &str, size: u64) -> wgpu::Buffer {
    use wgpu::BufferUsages as Usages;
    let mut usage = Usages::STORAGE | Usages::UNIFORM | Usages::VERTEX | Usages::COPY_SRC | Usages::COPY_DST;
    let downlevel = crate::device::downlevel(device);
    usage.set(Usages::INDIRECT, downlevel.contains(wgpu::DownlevelFlags::INDIRECT_EXECUTION));
    usage.set(Usages::INDEX, downlevel.contains(wgpu::DownlevelFlags::UNRESTRICTED_INDEX_BUFFER));
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation: false })
}

/// Ties an import to its owner, which announces its own uploads.
fn adopt(resources: &mut Resources, handle: BufferHandle, buffer: &wgpu::Buffer) -> Tracked {
    let tracked = resources.promise(Object::Buffer(buffer.clone()));
    if let Some(entry) = resources.entries.get_mut(handle.id) {
        entry.owner = Some(std::sync::Arc::downgrade(&tracked.0));
    }
    tracked
}

impl<T: Pod> GrowableBuffer<T> {
    const STRIDE: usize = {
        assert!(size_of::<T>() > 0 && size_of::<T>().is_multiple_of(4), "the element size must be a multiple of 4");
        size_of::<T>()
    };

    /// An empty vector, imported into the graph under this name.
    pub fn new(resources: &mut Resources, name: &str) -> Self {
        let device = resources.device.clone();
        let buffer = create(&device, name, Self::STRIDE as u64);
        let handle = resources.import_buffer(name, &buffer);
        let tracked = adopt(resources, handle, &buffer);
        Self { items: Vec::new(), changed: Vec::new(), handle, buffer, tracked, device, scatter: None }
    }

    /// What passes bind.
    pub fn handle(&self) -> BufferHandle {
        self.handle
    }

    /// The GPU's copy as of the last upload. You could write to it, so from now on the optimisation `reuse` takes it to
    /// change in every frame, unless you [`track`](Resources::track) it.
    pub fn buffer(&self) -> &wgpu::Buffer {
        self.tracked.hand_out();
        &self.buffer
    }

    /// Appends an element.
    pub fn push(&mut self, item: T) {
        self.extend([item]);
    }

    /// An element to change, or `None` past the end.
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.slice_mut(index..index.saturating_add(1))?.first_mut()
    }

    /// Elements to change, or `None` past the end.
    pub fn slice_mut(&mut self, range: Range<usize>) -> Option<&mut [T]> {
        self.items.get(range.clone())?;
        self.mark(range.clone());
        Some(&mut self.items[range])
    }

    /// Removes an element by moving the last one into its place. `None` past the end.
    pub fn swap_remove(&mut self, index: usize) -> Option<T> {
        self.get_mut(index)?;
        Some(self.items.swap_remove(index))
    }

    /// Shortens the vector. The buffer keeps its size.
    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    /// Empties the vector. The buffer keeps its size.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    fn mark(&mut self, range: Range<usize>) {
        match self.changed.last_mut() {
            Some(last) if last.start <= range.start && range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.changed.push(range),
        }
        // Bounds the list for a vector that is changed without end and never uploaded.
        if self.changed.len() > self.items.len() / 2 + MOST_WRITES {
            self.mark_all();
        }
    }

    fn mark_all(&mut self) {
        self.changed.clear();
        self.changed.push(0..self.items.len());
    }

    /// Sends the changes, in time for the next frame. After a change of device it sends everything.
    pub fn upload(&mut self, resources: &mut Resources) -> Result<(), Error> {
        let bytes = (self.items.len() * Self::STRIDE) as u64;
        let entry = resources.entries.get_mut(self.handle.id);
        let refused = entry.is_some_and(|entry| std::mem::take(&mut entry.contents.refused));
        if bytes > self.buffer.size() || self.device != resources.device || refused {
            self.grow(resources, bytes)?;
        }
        let len = self.items.len();
        self.changed.retain_mut(|range| {
            range.end = range.end.min(len);
            range.start < range.end
        });
        let changed: usize = self.changed.iter().map(Range::len).sum();
        if changed > 0 {
            self.tracked.changed();
            // Caches must hear of it even where the promise does not hold.
            let stamps = Stamps::all(resources.now());
            resources.entries.get_mut(self.handle.id).into_iter().for_each(|entry| entry.changed = stamps);
        }
        if self.changed.len() > MOST_WRITES {
            if changed < len / 2 && Scatter::can_write(&self.device, &self.buffer) {
                let scatter = self.scatter.get_or_insert_with(|| Scatter::new(&self.device));
                scatter.write(resources, &self.buffer, &self.items, &self.changed)?;
                self.changed.clear();
            } else {
                self.mark_all();
            }
        }
        for range in self.changed.drain(..) {
            let offset = (range.start * Self::STRIDE) as u64;
            resources.queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(&self.items[range]));
        }
        Ok(())
    }

    fn grow(&mut self, resources: &mut Resources, bytes: u64) -> Result<(), Error> {
        let device = resources.device.clone();
        let (name, limits) = (&resources.entry(self.handle.id, "GrowableBuffer::upload")?.name, device.limits());
        if bytes > limits.max_buffer_size {
            let limit = limits.max_buffer_size;
            return Err(Error::Setup(format!("{name:?} needs {bytes} bytes, past the device's limit of {limit}")));
        }
        // Doubling stops where the whole buffer could no longer be bound, unless the contents are past that already.
        let bindable = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let most = if bytes <= bindable { bindable } else { limits.max_buffer_size };
        let doubled = if bytes > self.buffer.size() { self.buffer.size() * 2 } else { self.buffer.size() };
        let size = doubled.min(most - most % Self::STRIDE as u64).max(bytes);
        self.buffer = about(Subject::Contents, self.handle.id, || catch(&device, || create(&device, name, size)))?;
        if self.device != device {
            (self.device, self.scatter) = (device, None);
        }
        resources.replace_buffer(self.handle, &self.buffer);
        self.tracked = adopt(resources, self.handle, &self.buffer);
        self.mark_all();
        Ok(())
    }
}

impl<T: Pod> Extend<T> for GrowableBuffer<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let start = self.items.len();
        self.items.extend(items);
        self.mark(start..self.items.len());
    }
}

impl<T> Deref for GrowableBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}
