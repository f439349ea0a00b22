//! Bind groups that are made while a frame is recorded.

use std::{any::Any, sync::Arc};

use frameloom_plan::{Few, sync::ImageLayout};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{
    BindingArray, Error,
    device::{Asset, Elements, Gpu, Layout},
    exec::RecordContext,
    nodes::{Table, describe, is_writable},
    program::SetEntry,
};

/// By the layout that a pipeline asks for, and what fills it.
pub(super) type Groups = IndexMap<(Arc<Layout>, Arc<[Content]>), DynamicGroup, FxBuildHasher>;

/// Who sees to it that a texture or buffer is ready to be read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::exec) enum Tracking {
    /// The planner knows nothing of it.
    Asset,
    /// The program's barriers do, and leave a texture in this layout.
    Graph(ImageLayout),
}

pub(super) type Element = (Asset, Tracking);

/// What fills one entry of a layout in this frame.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Content {
    One(Element),
    /// With what lies over some of its entries, in order of index.
    Array(BindingArray, Vec<(u32, Element)>),
}

impl Content {
    pub fn array(array: &BindingArray, mut overlay: Vec<(u32, Element)>) -> Self {
        overlay.sort_by_key(|&(index, _)| index);
        Self::Array(array.clone(), overlay)
    }

    /// The one asset, or of an array the first, which stands for the format of all.
    pub fn first(&self) -> Option<Asset> {
        match self {
            Self::One((asset, _)) => Some(asset.clone()),
            Self::Array(array, overlay) => array
                .table()
                .entries
                .iter()
                .flatten()
                .chain(overlay.first().map(|(_, (asset, _))| asset))
                .next()
                .cloned(),
        }
    }
}

impl RecordContext<'_> {
    /// What an entry of a set is in this frame.
    pub(super) fn element(&self, entry: &SetEntry, ty: &wgpu::BindingType) -> Result<Element, Error> {
        let asset =
            self.bound.asset(entry).ok_or_else(|| Error::internal("a set is bound before its objects exist"))?;
        let tracking = match *entry {
            SetEntry::Asset(_) => Tracking::Asset,
            SetEntry::View(view) if matches!(ty, wgpu::BindingType::Texture { .. }) => {
                Tracking::Graph(self.program.allocations[self.program.views[view].allocation].sampled_layout)
            }
            _ => Tracking::Graph(ImageLayout::General),
        };
        Ok((asset, tracking))
    }
}

/// The arrays in it may change. Each executor then brings its own object up to date.
pub(in crate::exec) struct DynamicGroup {
    /// The pipeline's, unless a material has textures that cannot be filtered.
    pub layout: Arc<Layout>,
    pub(super) contents: Arc<[Content]>,
    /// When it was last bound, by the clock of the caches.
    pub used: u64,
    /// The recording that last prepared it.
    pub(super) prepared_by: u64,
    /// With the version of each entry that it was made from.
    pub wgpu: Option<(wgpu::BindGroup, Few<u64>)>,
    pub native: Option<Box<dyn Any + Send + Sync>>,
}

impl DynamicGroup {
    pub(super) fn new(layout: Arc<Layout>, contents: Arc<[Content]>) -> Self {
        Self { layout, contents, used: 0, prepared_by: 0, wgpu: None, native: None }
    }

    /// What each entry of the layout holds now.
    pub fn entries(&self, gpu: &Gpu) -> Result<Vec<Entries<'_>>, Error> {
        self.contents
            .iter()
            .zip(&self.layout.key.entries)
            .map(|(content, slot)| Entries::new(gpu, content, slot))
            .collect()
    }

    /// Makes wgpu's bind group, unless it has one of these contents.
    pub fn prepare_wgpu(&mut self, gpu: &Gpu) -> Result<(), Error> {
        let entries = self.entries(gpu)?;
        let versions: Few<_> = entries.iter().map(Entries::version).collect();
        if self.wgpu.as_ref().is_none_or(|(_, made_from)| *made_from != versions) {
            let group = Entries::bind(gpu, &self.layout, &entries)?;
            drop(entries);
            self.wgpu = Some((group, versions));
        }
        Ok(())
    }
}

/// One entry of a layout as a list: a single element, or those of an array at one moment.
pub(in crate::exec) struct Entries<'a> {
    content: &'a Content,
    pub slot: &'a wgpu::BindGroupLayoutEntry,
    /// With what stands where nothing is set.
    table: Option<(Arc<Table>, Arc<Option<Asset>>)>,
    pub len: usize,
}

impl<'a> Entries<'a> {
    fn new(gpu: &Gpu, content: &'a Content, slot: &'a wgpu::BindGroupLayoutEntry) -> Result<Self, Error> {
        let Content::Array(array, overlay) = content else { return Ok(Self { content, slot, table: None, len: 1 }) };
        let (table, count) = (array.table(), slot.count.map_or(1, u32::from) as usize);
        let used = table.entries.len().max(overlay.last().map_or(1, |(index, _)| *index as usize + 1));
        if table.entries.iter().skip(count).any(Option::is_some) {
            return Err(refuse(array, &format!("has entries past the {count} that the shader declares: set fewer")));
        }
        let is_partial = gpu.features.contains(wgpu::Features::PARTIALLY_BOUND_BINDING_ARRAY);
        let len = if is_partial { used.min(count) } else { count };
        Ok(Self { content, slot, table: Some((table, gpu.placeholder(&slot.ty)?)), len })
    }

    /// It grows with each change, and is never 0.
    pub fn version(&self) -> u64 {
        self.table.as_ref().map_or(0, |(table, _)| table.version) + 1
    }

    /// The indices that have changed since a version. From 0 on, that is all of them.
    pub fn changed_since(&self, version: u64) -> impl Iterator<Item = usize> {
        let changed_in = self.table.as_ref().map_or(&[][..], |(table, _)| &table.changed_in);
        let indices = if version < self.version() { 0..self.len } else { 0..0 };
        indices.filter(move |&index| changed_in.get(index).unwrap_or(&0) + 1 > version)
    }

    /// Whether the user has promised to announce every change to its assets.
    pub fn is_static(&self) -> bool {
        matches!(self.content, Content::Array(array, _) if array.is_static())
    }

    pub fn get(&self, index: usize) -> Result<(&Asset, Tracking), Error> {
        let (array, overlay) = match self.content {
            Content::One((asset, tracking)) => return Ok((asset, *tracking)),
            Content::Array(array, overlay) => (array, overlay),
        };
        if let Ok(position) = overlay.binary_search_by_key(&index, |(index, _)| *index as usize) {
            let (_, (asset, tracking)) = &overlay[position];
            return Ok((asset, *tracking));
        }
        let asset = self.table.as_ref().and_then(|(table, placeholder)| {
            table.entries.get(index).and_then(Option::as_ref).or(Option::as_ref(placeholder))
        });
        let problem = match asset {
            None => format!("has nothing at {index}, and storage has no stand-in: bind every entry"),
            Some(_) if is_writable(&self.slot.ty) => {
                format!("has an asset at {index} that shaders may write: import it")
            }
            Some(asset) if asset.suits(&self.slot.ty) => return Ok((asset, Tracking::Asset)),
            Some(_) => format!("has something else than {} at {index}: set one there", describe(&self.slot.ty)),
        };
        Err(refuse(array, &problem))
    }

    pub fn bind(gpu: &Gpu, layout: &Layout, all: &[Self]) -> Result<wgpu::BindGroup, Error> {
        let mut contents = Vec::with_capacity(all.len());
        for entries in all {
            let mut elements = Elements::with_capacity(entries.len);
            for index in 0..entries.len {
                elements.push(entries.get(index)?.0);
            }
            contents.push(elements);
        }
        gpu.bind_assets(layout, &contents)
    }
}

fn refuse(array: &BindingArray, problem: &str) -> Error {
    Error::misuse(Error::UNNAMED, format!("binding array {:?} {problem}", array.name()))
}
