//! Inputs that their owners change without a call on the graph: binding arrays, and materials' own uniforms. Each counts
//! its changes, so a change is dated when it is first seen.

use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Cause;
use crate::{BindingArray, Resources, device::Object, nodes::Revision, resources::Stamps};

pub(super) enum Shared {
    Array(BindingArray),
    Material(Revision),
}

impl Shared {
    fn writable_assets(&self) -> Vec<Object> {
        match self {
            Self::Array(array) if !array.is_static() => {
                array.table().entries.iter().flatten().filter_map(|asset| asset.object()).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
struct Seen {
    version: Option<u64>,
    changed: u64,
    /// Those of an array whose entries may be written in place. `None` until they are listed.
    assets: Option<Vec<Object>>,
}

/// By address.
type List = IndexMap<usize, (Shared, Mutex<Seen>), FxBuildHasher>;

#[derive(Default)]
pub(super) struct SharedInputs {
    current: List,
    /// Those from before the last `clear`, whose dates carry over.
    earlier: List,
}

impl SharedInputs {
    pub fn clear(&mut self) {
        std::mem::swap(&mut self.current, &mut self.earlier);
        self.current.clear();
    }

    pub fn release_assets(&mut self) {
        for (_, seen) in self.current.values_mut() {
            seen.get_mut().unwrap_or_else(PoisonError::into_inner).assets = None;
        }
    }

    pub fn add(&mut self, input: Shared) {
        let address = match &input {
            Shared::Array(array) => array.address(),
            Shared::Material(revision) => revision.address(),
        };
        let known = || self.earlier.swap_remove(&address).unwrap_or((input, Mutex::default()));
        self.current.entry(address).or_insert_with(known);
    }

    pub fn visit<'a>(&'a self, resources: &Resources, now: u64, visit: &mut impl FnMut(Cause<'a>, Stamps)) {
        for (input, seen) in self.current.values() {
            let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            let (name, version) = match input {
                Shared::Array(array) => (array.name(), array.table().version),
                Shared::Material(revision) => (revision.material(), revision.number()),
            };
            if seen.version.replace(version) != Some(version) {
                (seen.changed, seen.assets) = (now, None);
            }
            visit(Cause::Shared(name), Stamps::all(seen.changed));
            let mut has_untracked = false;
            for asset in seen.assets.get_or_insert_with(|| input.writable_assets()) {
                match resources.announced(asset) {
                    Some(stamps) => visit(Cause::Shared(name), stamps),
                    None => has_untracked = true,
                }
            }
            if has_untracked {
                visit(Cause::UntrackedArray(name), Stamps::unknown(now));
            }
        }
    }
}
