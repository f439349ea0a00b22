//! Leaves out the work whose result is already in memory: cached resources, and the optimisation `reuse`.
//!
//! Everything that a node depends on carries the number of the frame in which it last changed. A result is up to date
//! while it is no older than those numbers, and comes from the same nodes.
//!
//! | module | job |
//! | --- | --- |
//! | `history`, `inputs`, `commands` | what is remembered of each node |
//! | `analysis`, `lineage`, `caches` | what each node and cache of a configuration depends on |
//! | `look` | brings that up to date, once a frame |
//! | `variant`, `kept` | the plan and the memory for what is kept, and the steps that a frame skips |
//! | `course` | where all this enters the course of a frame |
//! | `explain` | puts it into a report |

mod analysis;
mod caches;
mod commands;
mod course;
mod explain;
mod history;
mod inputs;
mod kept;
mod lineage;
mod look;
mod shared;
mod variant;

use std::sync::Mutex;

use frameloom_plan::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::{
    analysis::Analysis,
    course::ReuseState,
    explain::Explained,
    inputs::named_by,
    kept::handle_of,
    variant::{Skipping, Variant, double_buffered},
};
use self::{history::NodeHistory, kept::KeptResults};
use crate::{Resources, device::Object, program::Member, slots::Id};

/// Why a node may give another result than before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause<'a> {
    /// A uniform, an import or kept contents were set, swapped, rebuilt or reset.
    Changed(Id),
    Rewritten {
        resource: Id,
        writer: NodeId,
    },
    /// The last frame changed what a resource starts with.
    Evolved(Id),
    Asset(&'a Object),
    Declaration,
    Toggled,
    Groups,
    Key,
    Commands,
    NotCompared,
    Raw,
    /// The name of a binding array or a material.
    Shared(&'a str),
    UntrackedArray(&'a str),
    UntrackedAsset(&'a Object),
    UntrackedImport(Id),
    /// An acceleration structure or an external texture that is a static asset.
    Opaque,
    Exposed(Id),
    Target(Id),
    AlwaysRebuilt,
}

/// By declaration and node.
#[derive(Default)]
struct Histories(FxHashMap<(u64, usize), NodeHistory>);

impl Histories {
    #[inline]
    fn get(&self, member: &Member) -> Option<&NodeHistory> {
        self.0.get(&(member.declaration, member.index))
    }

    #[inline]
    fn get_or_insert(&mut self, member: &Member) -> &mut NodeHistory {
        self.0.entry((member.declaration, member.index)).or_insert_with(|| NodeHistory::new(&member.node))
    }
}

/// All that outlasts a configuration.
#[derive(Default)]
pub(super) struct Reuse {
    histories: Histories,
    kept: KeptResults,
    /// Whether every submitted frame from `awake_since` on has been looked at.
    is_awake: bool,
    awake_since: u64,
    /// How many frames it took from then on to see every node. They are several where windows take turns.
    frames_in_turn: u64,
    /// The latest frame that was looked at.
    looked_at: u64,
    /// While everything keeps changing, frames before this one are not looked at.
    next_look: u64,
    /// The frame after which looking paused, and a hash of which uniforms changed in it.
    last_busy: (u64, usize),
    /// The latest frame for which the user asked whether it would change anything.
    asked_at: Option<u64>,
    /// The latest frame in which a node came to rest or woke.
    standings_changed: u64,
    /// Since when that has happened in every frame, or else when a frontier was last chosen.
    standings_unsettled_since: u64,
    /// The latest frame in which something was kept, or a node that could be was unchanged.
    hopeful_at: u64,
    /// Nothing is kept before this tick, because memory ran out.
    resumes_at: u64,
    /// Whether the next plan is to cull the writers of every clean cache, for the same reason.
    is_short_of_memory: bool,
    /// How often a frame has skipped other steps than the one before.
    pub revision: u64,
    last_skipped: Vec<bool>,
}

impl Reuse {
    /// Where to note the uniforms that a node's code asks for, in a frame that is looked at.
    pub fn code_uniforms(&self, declaration: u64, index: usize, now: u64) -> Option<&Mutex<Vec<Id>>> {
        let history = (self.looked_at == now).then(|| self.histories.0.get(&(declaration, index)))??;
        Some(&history.code_uniforms)
    }

    /// Forgets the nodes of declarations that are gone.
    pub fn retire(&mut self, declarations: &FxHashSet<u64>) {
        self.histories.0.retain(|(declaration, _), _| !declarations.contains(declaration));
    }

    /// Frees what is kept for no recent frame, and lets go of the assets of nodes that were not looked at for `ticks`.
    pub fn evict(&mut self, resources: &mut Resources, ticks: u64) {
        self.kept.free(resources, |_| false);
        let idle = self.histories.0.values_mut().filter(|history| resources.ticks - history.last_tick > ticks);
        idle.for_each(NodeHistory::release_assets);
    }

    /// Frees all that is kept, and keeps nothing for a while.
    pub fn give_up_memory(&mut self, resources: &mut Resources) {
        const PAUSE: u64 = 600;
        self.kept.free(resources, |_| true);
        (self.resumes_at, self.is_short_of_memory) = (resources.ticks + PAUSE, true);
    }

    /// Starts again, after the device's objects have been lost.
    pub fn reset(&mut self, resources: &mut Resources) {
        self.kept.free(resources, |_| true);
        *self = Self { revision: self.revision + 1, ..Self::default() };
    }
}
