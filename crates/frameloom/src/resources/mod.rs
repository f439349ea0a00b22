//! The resources of a graph, and the handles that name them.

mod changes;
mod data;
mod describe;
mod distrust;
mod entry;
mod evict;
mod growable;
mod handle;
mod history;
mod initial;
mod kept;
mod lifecycle;
mod outputs;
mod private;
mod reset;
mod scatter;
mod sizes;
mod tracked;
mod transaction;
mod uniforms;

use rustc_hash::FxHashMap;

#[cfg(feature = "encase")]
pub use self::data::Encase;
pub(crate) use self::{
    changes::{Changes, Mistake, Stamps},
    entry::{Entry, Kind, Published},
    evict::Declared,
    handle::{Start, typed_id},
    kept::{Cell, Contents, Written},
    outputs::Output,
    private::{Answer, Declaring, Private, Query},
    tracked::Promises,
    transaction::Transaction,
    uniforms::{UniformArena, uniform_binding},
};
pub use self::{
    data::ShaderData,
    describe::{Buffer, Texture, TextureInfo},
    growable::GrowableBuffer,
    handle::{BufferHandle, Handle, TextureHandle, Uniform, Value},
    tracked::{Asset, Tracked},
};
use crate::{
    Error,
    device::{Object, catch},
    slots::{Id, Slots},
};

/// Creates, imports and updates resources. [`Graph`](crate::Graph), [`Declare`](crate::Declare) and
/// [`Prepare`](crate::Prepare) all dereference to it.
///
/// What a pass creates while it declares is private to it: the same name gives the same resource, contents and all,
/// each time it declares, and the resource goes when the pass does or when it stops declaring it. What it creates in
/// `prepare` is new each time, and goes once another has taken its name and nothing has used it for a while.
///
/// A method given a stale handle does nothing, and the next frame fails once with [`Error::StaleHandle`].
pub struct Resources {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    features: wgpu::Features,
    pub(crate) entries: Slots<Entry>,
    pub(crate) uniforms: UniformArena,
    pub(crate) output: Id,
    output_size: [u32; 2],
    render_scale: f32,
    followed: sizes::FollowedSizes,
    /// Whether any output has a target in this frame.
    pub(crate) has_targets: bool,
    /// How many frames have been submitted.
    pub(crate) frames: u64,
    /// How many frames have been begun. Memory ages by these, so that it is freed also while frames fail or are skipped.
    pub(crate) ticks: u64,
    pub(crate) declaring: Option<Declaring>,
    /// The pass whose `prepare` is running.
    pub(crate) preparing: Option<Id>,
    /// Whether the last frame was handed over and no other has begun, so that its submit may be still to come.
    pub(crate) awaits_host_submit: bool,
    /// By owner.
    private: FxHashMap<Id, Private>,
    made_in_prepare: evict::MadeInPrepare,
    /// The histories that may have to be cleared before they are read.
    lapsed: Vec<Id>,
    pub(crate) promises: Promises,
    pub(crate) changes: Changes,
    pub(crate) transaction: Transaction,
    pub(crate) mistake: Mistake,
}

impl Resources {
    pub(crate) fn new(device: &wgpu::Device, queue: &wgpu::Queue, output_format: wgpu::TextureFormat) -> Self {
        let mut resources = Self {
            device: device.clone(),
            queue: queue.clone(),
            features: device.features(),
            entries: Slots::default(),
            uniforms: UniformArena::new(device),
            output: Id::default(),
            output_size: [1, 1],
            render_scale: 1.0,
            followed: Default::default(),
            has_targets: false,
            frames: 0,
            ticks: 0,
            declaring: None,
            preparing: None,
            awaits_host_submit: false,
            private: FxHashMap::default(),
            made_in_prepare: Default::default(),
            lapsed: Vec::new(),
            promises: Promises::default(),
            changes: Changes::new(),
            transaction: Transaction::default(),
            mistake: Mistake::default(),
        };
        resources.output = resources.add_output("output", output_format).id;
        resources
    }

    /// The graph's device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The graph's queue. Its writes land before every pass of the frame, and a failed frame does not undo them.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The main output: whatever [`Graph::render`](crate::Graph::render) is given.
    pub fn output(&self) -> TextureHandle {
        TextureHandle::new(self.output)
    }

    /// The size of the main output's latest target, and 1 by 1 before there is one.
    pub fn output_size(&self) -> [u32; 2] {
        self.query(Query::Output)
    }

    /// The size that textures have by default: the output size times the render scale.
    pub fn render_size(&self) -> [u32; 2] {
        self.query(Query::Render)
    }

    /// How many frames have been submitted.
    pub fn frame_index(&self) -> u64 {
        self.frames
    }

    /// Adds an output, to be given a target in [`Graph::render_to`](crate::Graph::render_to).
    pub fn add_output(&mut self, name: &str, format: wgpu::TextureFormat) -> TextureHandle {
        TextureHandle::new(self.add(name, Kind::Output(Output::new(format))))
    }

    /// Creates a texture in the main output's format, for frames without a window. It can be drawn to, sampled, and
    /// copied from and to. A [`Readback`](crate::Readback) of the output brings its pixels to the CPU.
    pub fn create_target(&self, [width, height]: [u32; 2]) -> Result<wgpu::Texture, Error> {
        use wgpu::TextureUsages as Usage;
        let format = self.format(self.output())?;
        let twin = if crate::compat::is_srgb(format) { format.remove_srgb_suffix() } else { format.add_srgb_suffix() };
        let has_twin =
            twin != format && crate::compat::downlevel(&self.device).contains(wgpu::DownlevelFlags::VIEW_FORMATS);
        let descriptor = wgpu::TextureDescriptor {
            label: Some("target"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            view_formats: if has_twin { &[twin] } else { &[] },
            usage: Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING | Usage::COPY_SRC | Usage::COPY_DST,
            ..crate::compat::TEXTURE
        };
        catch(&self.device, || self.device.create_texture(&descriptor)).map_err(|error| match error {
            Error::Gpu { cause, .. } => Error::Setup(format!("there can be no target of {width}x{height}: {cause}")),
            other => other,
        })
    }

    /// Creates a texture. It gets memory only while a pass that runs uses it.
    pub fn texture(&mut self, name: &str, texture: Texture) -> TextureHandle {
        TextureHandle::new(self.add(name, Kind::Texture(texture)))
    }

    /// Creates a buffer. It gets memory only while a pass that runs uses it.
    pub fn buffer(&mut self, name: &str, buffer: Buffer) -> BufferHandle {
        BufferHandle::new(self.add(name, Kind::Buffer(buffer)))
    }

    /// Lets passes read and write a texture of yours. Static assets need no import: bind their views directly.
    pub fn import_texture(&mut self, name: &str, texture: &wgpu::Texture) -> TextureHandle {
        TextureHandle::new(self.add(name, Kind::Import(Object::Texture(texture.clone()))))
    }

    /// Lets passes read and write a buffer of yours.
    pub fn import_buffer(&mut self, name: &str, buffer: &wgpu::Buffer) -> BufferHandle {
        BufferHandle::new(self.add(name, Kind::Import(Object::Buffer(buffer.clone()))))
    }

    /// Creates shader parameters with their first value.
    pub fn uniform<T: ShaderData>(&mut self, name: &str, value: T) -> Uniform<T> {
        Uniform::new(value.with_bytes(|bytes| self.uniform_bytes(name, bytes)))
    }

    /// Creates CPU data for passes to publish and read.
    pub fn value<T: wgpu::WasmNotSendSync + 'static>(&mut self, name: &str) -> Value<T> {
        Value::new(self.add(name, Kind::Value(Published::default())))
    }

    /// Creates CPU data that reads as `fallback` where no earlier pass publishes it.
    pub fn value_or<T: wgpu::WasmNotSendSync + 'static>(&mut self, name: &str, fallback: T) -> Value<T> {
        let published = Published { values: vec![(Id::default(), Box::new(fallback))], ..Default::default() };
        Value::new(self.add(name, Kind::Value(published)))
    }

    /// Changes shader parameters, from this frame on.
    #[inline]
    pub fn set<T: ShaderData>(&mut self, uniform: Uniform<T>, value: T) {
        value.with_bytes(|bytes| self.set_bytes(uniform.id, bytes));
    }

    /// What shader parameters were last set to, for a pass that needs only a part of them.
    pub fn uniform_value<T: bytemuck::Pod>(&self, uniform: Uniform<T>) -> Result<T, Error> {
        let bytes = match self.entries.get(uniform.id).map(|entry| &entry.kind) {
            Some(Kind::Uniform(range)) => self.uniforms.read(range.clone()),
            _ => &[],
        };
        bytemuck::try_pod_read_unaligned(bytes).map_err(|_| Error::stale(Error::UNNAMED))
    }

    /// Describes a texture anew. Kept contents are lost if its shape changes.
    pub fn set_texture(&mut self, handle: TextureHandle, texture: Texture) {
        self.replace(handle.id, Kind::Texture(texture), "set_texture");
    }

    /// Describes a buffer anew. Kept contents are lost if its size changes.
    pub fn set_buffer(&mut self, handle: BufferHandle, buffer: Buffer) {
        self.replace(handle.id, Kind::Buffer(buffer), "set_buffer");
    }

    /// Puts a texture of yours behind a handle. One like the last needs no planning.
    pub fn replace_texture(&mut self, handle: TextureHandle, texture: &wgpu::Texture) {
        self.replace(handle.id, Kind::Import(Object::Texture(texture.clone())), "replace_texture");
    }

    /// Puts a buffer of yours behind a handle. One like the last needs no planning.
    pub fn replace_buffer(&mut self, handle: BufferHandle, buffer: &wgpu::Buffer) {
        self.replace(handle.id, Kind::Import(Object::Buffer(buffer.clone())), "replace_buffer");
    }

    /// Removes a texture or buffer. A pass that still uses it makes the frame fail.
    pub fn remove_resource(&mut self, handle: impl Into<Handle>) {
        let id = handle.into().id();
        if id == self.output {
            self.note(Error::Setup("the main output cannot be removed".into()));
        } else if !self.remove(id) {
            self.note(Error::stale("remove_resource"));
        }
    }

    /// The width and height of a texture, or of the handle's mip. Zeros for a stale handle.
    pub fn size(&self, handle: TextureHandle) -> [u32; 2] {
        self.query(Query::Size(handle))
    }

    /// A buffer's size in bytes. 0 for a stale handle.
    pub fn buffer_size(&self, handle: BufferHandle) -> u64 {
        bytemuck::cast(self.query(Query::Bytes(handle)))
    }

    /// How many mip levels a texture has at the present size. 0 for a stale handle.
    pub fn mip_count(&self, handle: TextureHandle) -> u32 {
        self.query(Query::Mips(handle))[0]
    }

    /// The format that a handle's views have.
    pub fn format(&self, handle: TextureHandle) -> Result<wgpu::TextureFormat, Error> {
        Ok(handle.format.unwrap_or(self.texel(handle)?.0))
    }

    /// A texture's samples a pixel.
    pub fn samples(&self, handle: TextureHandle) -> Result<u32, Error> {
        Ok(self.texel(handle)?.1)
    }

    fn texel(&self, handle: TextureHandle) -> Result<(wgpu::TextureFormat, u32), Error> {
        self.entries.get(handle.id).and_then(Entry::texel).ok_or_else(|| Error::stale(Error::UNNAMED))
    }

    /// All that a tool needs to know of a texture that is not its own. `None` for a stale handle.
    ///
    /// A pass that calls this declares again when the usage changes, but not when the size does.
    pub fn texture_info(&self, handle: TextureHandle) -> Option<TextureInfo> {
        let (entry, (shape, _)) = (self.entries.get(handle.id)?, self.shape(handle.id)?);
        let usage = wgpu::TextureUsages::from_bits_retain(self.query(Query::Usage(handle))[0]);
        Some(TextureInfo { shape: shape.texture()?.clone(), clear: entry.clear(), usage })
    }

    /// A resource's name.
    pub fn name(&self, handle: impl Into<Handle>) -> Option<&str> {
        self.entries.get(handle.into().id()).map(|entry| &*entry.name)
    }
}

/// Repeats the methods whose arguments often read the resources too, as in `graph.set(size, graph.render_size())`.
/// Through `DerefMut` such a call does not borrow-check.
macro_rules! forward_to_resources {
    () => {
        /// See [`Resources::texture`](crate::Resources::texture).
        pub fn texture(&mut self, name: &str, texture: crate::Texture) -> crate::TextureHandle {
            self.resources.texture(name, texture)
        }

        /// See [`Resources::buffer`](crate::Resources::buffer).
        pub fn buffer(&mut self, name: &str, buffer: crate::Buffer) -> crate::BufferHandle {
            self.resources.buffer(name, buffer)
        }

        /// See [`Resources::uniform`](crate::Resources::uniform).
        pub fn uniform<T: crate::ShaderData>(&mut self, name: &str, value: T) -> crate::Uniform<T> {
            self.resources.uniform(name, value)
        }

        /// See [`Resources::set`](crate::Resources::set).
        #[inline]
        pub fn set<T: crate::ShaderData>(&mut self, uniform: crate::Uniform<T>, value: T) {
            self.resources.set(uniform, value);
        }
    };
}
pub(crate) use forward_to_resources;
