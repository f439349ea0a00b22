//! Descriptor sets for groups that are made while a frame is recorded, and immediate data.
//!
//! A set cannot be written while a frame in flight uses it. So a group whose arrays change has several, and each is
//! brought up to date with only the entries that changed since it was last used.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use ash::vk;
use frameloom_plan::sync::ImageLayout;

use super::{
    commands::Commands,
    descriptors::{Descriptor, Set},
};
use crate::{
    Error,
    device::{Asset, Elements, Gpu, LayoutKey, Object},
    exec::{
        dynamic::{DynamicGroup, Entries, Tracking},
        sink::{BindPoint, BindSink},
    },
};

/// Past this many changes, wgpu validates the whole group sooner than each change.
const MOST_VALIDATED_ALONE: usize = 64;
/// How often a group is prepared without a change before its spare sets go, and with them the assets that it has lost.
const QUIET_FRAMES: u32 = 8;

/// Its lists go by the layout's entries.
struct NativeGroup {
    /// The current one is last.
    sets: Vec<Arc<NativeSet>>,
    quiet_frames: u32,
    validated: Vec<u64>,
    /// The versions up to which a frame that wgpu was told of the assets in has run.
    announced: Arc<[AtomicU64]>,
}

pub(super) struct NativeSet {
    set: Set,
    /// New with each write, which spoils the command buffers that have bound it.
    stamp: u64,
    versions: Vec<u64>,
    held: Vec<Vec<Asset>>,
    /// The assets that may have been written or destroyed since the last frame.
    pub watched: Vec<Object>,
}

/// What a command buffer holds of a group.
pub(super) struct UsedGroup {
    pub set: Arc<NativeSet>,
    announced: Arc<[AtomicU64]>,
}

impl UsedGroup {
    /// The command buffer has run.
    pub fn confirm(&self) {
        for (announced, &version) in self.announced.iter().zip(&self.set.versions) {
            announced.fetch_max(version, Relaxed);
        }
    }
}

impl NativeGroup {
    fn new(entries: usize) -> Self {
        let announced = (0..entries).map(|_| AtomicU64::new(0)).collect();
        Self { sets: Vec::new(), quiet_frames: 0, validated: vec![0; entries], announced }
    }

    /// Shows wgpu whatever it has not seen in this group.
    fn validate(&mut self, gpu: &Gpu, group: &DynamicGroup, all: &[Entries]) -> Result<(), Error> {
        let changes = || {
            let all = all.iter().zip(&self.validated);
            all.flat_map(|(entries, &seen)| entries.changed_since(seen).map(move |index| (entries, index)))
        };
        if self.validated.contains(&0) || changes().nth(MOST_VALIDATED_ALONE).is_some() {
            Entries::bind(gpu, &group.layout, all)?;
        } else {
            for (entries, index) in changes() {
                let alone = wgpu::BindGroupLayoutEntry { count: None, ..*entries.slot };
                let layout = gpu.layout(LayoutKey { entries: vec![alone], material: Vec::new() })?;
                gpu.bind_assets(&layout, &[Elements::from_buf([entries.get(index)?.0])])?;
            }
        }
        self.validated = all.iter().map(Entries::version).collect();
        Ok(())
    }
}

impl Commands<'_> {
    /// Makes the group's current set hold these entries.
    fn update_group(&self, native: &mut NativeGroup, group: &DynamicGroup, all: &[Entries]) -> Result<(), Error> {
        let versions = || all.iter().map(Entries::version);
        if native.sets.last().is_some_and(|current| versions().eq(current.versions.iter().copied())) {
            native.quiet_frames = native.quiet_frames.saturating_add(1);
            if native.quiet_frames == QUIET_FRAMES {
                native.sets.drain(..native.sets.len() - 1);
            }
            return Ok(());
        }
        native.quiet_frames = 0;
        native.validate(self.context.gpu, group, all)?;
        let idle = native.sets.iter().rposition(|set| Arc::strong_count(set) == 1);
        let mut set = match idle.and_then(|position| Arc::into_inner(native.sets.remove(position))) {
            Some(set) => set,
            None => {
                let (device, descriptors) = (&self.vulkan.device, &self.vulkan.descriptors);
                let set = descriptors
                    .allocate(device, descriptors.layout(device, Some(&group.layout), Default::default())?)?;
                NativeSet {
                    set,
                    stamp: 0,
                    versions: vec![0; all.len()],
                    held: vec![Vec::new(); all.len()],
                    watched: Vec::new(),
                }
            }
        };
        set.stamp = crate::slots::unique();
        set.watched.clear();
        for (position, entries) in all.iter().enumerate() {
            for index in entries.changed_since(set.versions[position]) {
                self.write_element(&mut set, position, index, entries)?;
            }
            for index in if entries.is_static() { 0..0 } else { 0..entries.len } {
                set.watched.extend(asset_object(entries, index)?);
            }
        }
        set.versions = versions().collect();
        native.sets.push(Arc::new(set));
        Ok(())
    }

    /// Elements come in order of index, and those that a set has never held count as changed.
    fn write_element(
        &self,
        set: &mut NativeSet,
        position: usize,
        index: usize,
        entries: &Entries,
    ) -> Result<(), Error> {
        let (device, (asset, tracking)) = (&self.vulkan.device, entries.get(index)?);
        let layout = match tracking {
            Tracking::Graph(layout) => layout,
            Tracking::Asset => ImageLayout::ReadOnly,
        };
        let descriptor = Descriptor::of_asset(device, asset, layout)?;
        // SAFETY: no frame holds the set, and wgpu has accepted the asset for this entry.
        unsafe { self.vulkan.descriptors.write(device, &mut set.set, position, index as u32, descriptor) }?;
        match set.held[position].get_mut(index) {
            Some(held) => *held = asset.clone(),
            None => set.held[position].push(asset.clone()),
        }
        Ok(())
    }

    /// Adds the group's assets to those of this command buffer.
    fn use_group(&mut self, native: &NativeGroup, all: &[Entries]) -> Result<(), Error> {
        let set = native.sets.last().ok_or_else(|| Error::internal("a group has no descriptor set"))?;
        let first_new = self.assets.loose.len();
        for (entries, announced) in all.iter().zip(&*native.announced) {
            for index in entries.changed_since(announced.load(Relaxed)) {
                self.assets.loose.extend(asset_object(entries, index)?);
            }
        }
        // Each was checked in full when it was written to the set.
        for asset in set.watched.iter().chain(&self.assets.loose[first_new..]) {
            self.device.check_still_alive(asset)?;
            self.assets.check_idle(asset)?;
        }
        self.assets.groups.push(UsedGroup { set: set.clone(), announced: native.announced.clone() });
        Ok(())
    }
}

/// The texture or buffer at an index, if the planner knows nothing of it.
fn asset_object(entries: &Entries, index: usize) -> Result<Option<Object>, Error> {
    let (asset, tracking) = entries.get(index)?;
    Ok(if tracking == Tracking::Asset { asset.object() } else { None })
}

fn bind_point(point: BindPoint) -> vk::PipelineBindPoint {
    match point {
        BindPoint::Render => vk::PipelineBindPoint::GRAPHICS,
        BindPoint::Compute => vk::PipelineBindPoint::COMPUTE,
    }
}

impl BindSink for Commands<'_> {
    fn prepare_group(&mut self, gpu: &Gpu, group: &mut DynamicGroup) -> Result<(), Error> {
        let kept = group.native.take().and_then(|native| native.downcast().ok());
        let mut native = kept.unwrap_or_else(|| Box::new(NativeGroup::new(group.layout.key.entries.len())));
        let all = group.entries(gpu)?;
        self.update_group(&mut native, group, &all)?;
        self.use_group(&native, &all)?;
        drop(all);
        group.native = Some(native);
        Ok(())
    }

    #[inline]
    fn dynamic_group(&mut self, point: BindPoint, index: u32, group: &DynamicGroup, offsets: &[u32]) {
        let native = group.native.as_ref().and_then(|native| native.downcast_ref::<NativeGroup>());
        let current = native.and_then(|native| native.sets.last()).expect("a group is prepared before it is bound");
        self.stamp(current.stamp);
        self.want_set_at(bind_point(point), index, current.set.raw, offsets);
    }

    #[inline]
    fn immediates(&mut self, point: BindPoint, bytes: &[u8]) {
        self.push_constants(bind_point(point), bytes);
    }
}
