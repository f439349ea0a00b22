//! Completes a node's [dynamic bindings](crate::program::DynamicBindings) while it is recorded, for any executor.
//!
//! | module | job |
//! | --- | --- |
//! | `binder` | follows what the node's code sets, and binds what has changed before each draw |
//! | `group` | bind groups by their contents, which a node keeps from frame to frame |
//! | `per_draw` | the values of variables, and the buffers that carry them |

mod binder;
mod group;
mod per_draw;

use std::sync::{Mutex, PoisonError};

pub(super) use self::{
    binder::Binder,
    group::{DynamicGroup, Entries, Tracking},
};
use self::{group::Groups, per_draw::Chunks};
use crate::device::RECENT_FRAMES;

/// What one node keeps for as long as its program is bound. One thread at a time records a node.
#[derive(Default)]
struct NodeCache {
    groups: Groups,
    chunks: Chunks,
}

pub(super) struct DynamicCaches {
    /// By node.
    nodes: Vec<Mutex<NodeCache>>,
    /// The clock of the caches. Frames are none, since those that fail bring new contents too and are not counted.
    refreshes: u64,
}

impl DynamicCaches {
    /// A frame with a swapchain is refreshed twice.
    const KEPT_REFRESHES: u64 = 4 * RECENT_FRAMES;

    pub fn new(nodes: usize) -> Self {
        Self { nodes: (0..nodes).map(|_| Mutex::default()).collect(), refreshes: 0 }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut NodeCache> {
        self.nodes.iter_mut().map(|cache| cache.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Frees the groups that have not been bound lately, and the buffers that have gone unused for `evict_after`.
    pub fn refresh(&mut self, evict_after: u64) {
        self.refreshes += 1;
        let now = self.refreshes;
        if now.is_multiple_of(Self::KEPT_REFRESHES) {
            for NodeCache { groups, chunks } in self.all() {
                groups.retain(|_, group| now - group.used <= Self::KEPT_REFRESHES);
                chunks.evict_before(now.saturating_sub(evict_after.max(Self::KEPT_REFRESHES)));
            }
        }
    }

    pub fn forget_groups(&mut self) {
        self.all().for_each(|cache| cache.groups.clear());
    }
}
