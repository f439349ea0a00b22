//! The static assets that draws bring along: materials, and buffers that are not the graph's.

use std::{
    any::Any,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use ash::vk;
use frameloom_plan::sync::ImageLayout;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    commands::Commands,
    descriptors::{Descriptor, Set},
    dynamic::UsedGroup,
};
use crate::{
    Error,
    device::{Asset, Object},
    exec::sink::DrawBuffer,
    nodes::FixedSet,
    slots::unique,
};

/// A material as one layout sees it.
pub(super) struct NativeMaterial {
    set: Set,
    pub assets: Vec<Object>,
    /// Tells its set from an earlier one with the same handle.
    stamp: u64,
    /// The number of the command buffer that used it last.
    last_user: AtomicU64,
    zeroed: AtomicBool,
    _held: Vec<Asset>,
}

impl NativeMaterial {
    /// Whether wgpu has zeroed whatever was unwritten in its assets.
    pub fn is_zeroed(&self) -> bool {
        self.zeroed.load(Relaxed)
    }

    pub fn set_zeroed(&self) {
        self.zeroed.store(true, Relaxed);
    }
}

/// The graph's own objects that a run does more with than read.
pub(super) struct Busy(pub FxHashSet<Object>);

/// The assets of one command buffer's draws. wgpu is told of them afterwards, in a command buffer that goes first.
pub(super) struct Assets<'a> {
    pub busy: &'a Busy,
    number: u64,
    pub materials: Vec<Arc<NativeMaterial>>,
    pub groups: Vec<UsedGroup>,
    /// Buffers to draw from, and what is new in the groups. wgpu may not have zeroed these yet.
    pub loose: Vec<Object>,
    raw_buffers: FxHashMap<wgpu::Buffer, vk::Buffer>,
}

impl<'a> Assets<'a> {
    pub fn new(busy: &'a Busy) -> Self {
        let (materials, groups, loose, raw_buffers) = Default::default();
        Self { busy, number: unique(), materials, groups, loose, raw_buffers }
    }

    /// The run has no barrier for an asset, since the planner does not know of it.
    #[inline]
    pub fn check_idle(&self, asset: &Object) -> Result<(), Error> {
        let cause = "a static asset is also a resource of the graph that the frame writes or copies: bind its handle";
        match self.busy.0.contains(asset) {
            true => Err(Error::Gpu { pass: None, cause: cause.into() }),
            false => Ok(()),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        let groups = self.groups.iter().flat_map(|group| &group.set.watched);
        self.materials.iter().flat_map(|material| &material.assets).chain(groups).chain(&self.loose)
    }
}

impl Commands<'_> {
    /// A material's descriptor set. Its assets join those of this command buffer.
    #[inline]
    pub fn material_set(&mut self, set: &FixedSet) -> Result<vk::DescriptorSet, Box<Error>> {
        let held = match set.native.get() {
            Some(held) => held,
            None => {
                let built = self.build_material(set)?;
                set.native.get_or_init(|| built)
            }
        };
        match held.downcast_ref::<NativeMaterial>() {
            Some(native) if native.last_user.load(Relaxed) == self.assets.number => {
                self.stamp(native.stamp);
                Ok(native.set.raw)
            }
            _ => Ok(self.add_material(held.clone())?),
        }
    }

    fn add_material(&mut self, held: Arc<dyn Any + Send + Sync>) -> Result<vk::DescriptorSet, Error> {
        let material: Arc<NativeMaterial> =
            held.downcast().map_err(|_| Error::internal("a material's set is another executor's"))?;
        for asset in &material.assets {
            self.device.check_alive(asset)?;
            self.assets.check_idle(asset)?;
        }
        material.last_user.store(self.assets.number, Relaxed);
        self.stamp(material.stamp);
        let raw = material.set.raw;
        self.assets.materials.push(material);
        Ok(raw)
    }

    #[cold]
    fn build_material(&self, fixed: &FixedSet) -> Result<Arc<NativeMaterial>, Error> {
        let (device, descriptors) = (&self.vulkan.device, &self.vulkan.descriptors);
        let contents = fixed.assets.iter().map(|asset| Descriptor::of_asset(device, asset, ImageLayout::ReadOnly));
        let layout = descriptors.layout(device, Some(&fixed.layout), Default::default())?;
        let set = descriptors.set(device, layout, contents)?;
        let (assets, _held) = (fixed.assets.iter().filter_map(Asset::object).collect(), fixed.assets.clone());
        Ok(Arc::new(NativeMaterial { set, assets, stamp: unique(), last_user: 0.into(), zeroed: false.into(), _held }))
    }

    /// A buffer to draw from. An asset joins those of this command buffer.
    #[inline]
    pub fn draw_buffer(&mut self, buffer: DrawBuffer) -> Result<vk::Buffer, Box<Error>> {
        let buffer = match buffer {
            DrawBuffer::Graph(allocation) => return Ok(self.handles.buffers[allocation]),
            DrawBuffer::Asset(buffer) => buffer,
        };
        if let Some(tape) = &mut self.tape {
            tape.buffers.put(buffer);
        }
        if let Some(&raw) = self.assets.raw_buffers.get(buffer) {
            return Ok(raw);
        }
        let raw = self.device.buffer(buffer)?;
        let asset = Object::Buffer(buffer.clone());
        self.assets.check_idle(&asset)?;
        self.assets.raw_buffers.insert(buffer.clone(), raw);
        self.assets.loose.push(asset);
        Ok(raw)
    }
}
