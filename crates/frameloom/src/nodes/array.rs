use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{Binding, binding::Given};
use crate::{Error, device::Asset};

/// The entries of a WGSL `binding_array`: texture views, samplers or buffers that shaders pick by index.
///
/// Clones share their entries, as wgpu's handles do. A change shows in the next frame and causes no planning. An entry
/// that is not set reads as zeros. With `Features::PARTIALLY_BOUND_BINDING_ARRAY`, those past the highest that was ever
/// set cost nothing, and shaders must not read them.
///
/// ```
/// # use frameloom::*;
/// # let gpu = frameloom_testing::Gpu::new();
/// # let bricks = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [1, 1]).create_view(&Default::default());
/// let textures = BindingArray::new("textures", 4096);
/// textures.set(7, &bricks)?;
/// let node = Draw::new("scene").bind("textures", &textures);
/// # Ok::<(), Error>(())
/// ```
///
/// For a list that never changes, bind a Rust array or a `Vec`. That may also hold the graph's own resources.
#[derive(Clone, Debug)]
pub struct BindingArray(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    name: String,
    capacity: u32,
    is_static: AtomicBool,
    /// Copied on a change only while a recording still reads it.
    table: Mutex<Arc<Table>>,
}

/// An array's entries at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// Up to the highest that was ever set.
    pub entries: Vec<Option<Asset>>,
    /// Beside the entries: the version that last changed each.
    pub changed_in: Vec<u64>,
    /// The number of changes so far.
    pub version: u64,
}

impl BindingArray {
    /// An array with room for `capacity` entries, none of them set. That is the length of a `binding_array` whose
    /// shader gives none.
    pub fn new(name: &str, capacity: u32) -> Self {
        Self(Arc::new(Shared { name: name.into(), capacity, is_static: false.into(), table: Mutex::default() }))
    }

    /// Promises that its textures and buffers are only read by shaders while they are in it: after you write one, or
    /// use it in any other way, you [`set`](Self::set) it again. Nor do you `destroy` one that frames still read.
    ///
    /// A frame then does no work for the entries that did not change, and can reuse what was drawn from them.
    #[must_use]
    pub fn static_entries(self) -> Self {
        self.0.is_static.store(true, Relaxed);
        self
    }

    /// How many entries it has room for.
    pub fn capacity(&self) -> u32 {
        self.0.capacity
    }

    /// Sets an entry to a `&wgpu::TextureView`, a `&wgpu::Buffer`, a slice of one, or a sampler.
    pub fn set(&self, index: u32, asset: impl Into<Binding>) -> Result<(), Error> {
        let Given::Asset(asset) = asset.into().0 else {
            return Err(Error::Setup(format!(
                "entry {index} of {:?} is not a view, buffer or sampler: put resources of the graph there with `with`",
                self.0.name
            )));
        };
        self.replace(index, Some(asset))
    }

    /// Lets go of an entry, which then reads as zeros.
    pub fn remove(&self, index: u32) -> Result<(), Error> {
        self.replace(index, None)
    }

    /// What to bind so that one node sees textures or buffers of the graph at some indices, and this array elsewhere.
    pub fn with<B: Into<Binding>>(&self, entries: impl IntoIterator<Item = (u32, B)>) -> Binding {
        let entries = entries.into_iter().map(|(index, binding)| (index, binding.into().0));
        Binding(Given::Array(self.clone(), entries.collect()))
    }

    fn replace(&self, index: u32, asset: Option<Asset>) -> Result<(), Error> {
        let Shared { name, capacity, .. } = &*self.0;
        if index >= *capacity {
            return Err(Error::Setup(format!("{name:?} has no entry {index}: give it a capacity above {capacity}")));
        }
        let mut table = self.lock();
        let (table, index) = (Arc::make_mut(&mut table), index as usize);
        table.version += 1;
        if index >= table.entries.len() {
            table.entries.resize(index + 1, None);
            table.changed_in.resize(index + 1, table.version);
        }
        (table.entries[index], table.changed_in[index]) = (asset, table.version);
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Table>> {
        self.0.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn table(&self) -> Arc<Table> {
        self.lock().clone()
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn is_static(&self) -> bool {
        self.0.is_static.load(Relaxed)
    }

    /// A fixed list: its assets go into an array of their own, and the rest lies over that.
    pub(super) fn of_list(list: impl Iterator<Item = Binding>) -> Given {
        let (mut table, mut others) = (Table { version: 1, ..Table::default() }, Vec::new());
        for (index, Binding(given)) in (0..).zip(list) {
            table.changed_in.push(1);
            table.entries.push(match given {
                Given::Asset(asset) => Some(asset),
                other => {
                    others.push((index, other));
                    None
                }
            });
        }
        let array = Self::new("a list", table.entries.len() as u32);
        *array.lock() = Arc::new(table);
        Given::Array(array, others)
    }
}

/// Clones are equal.
impl PartialEq for BindingArray {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for BindingArray {}

impl std::hash::Hash for BindingArray {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}
