//! What is remembered of each node from frame to frame, whichever configuration it is in.

use std::sync::Mutex;

use super::{Cause, commands::Commands, inputs::Inputs};
use crate::{nodes::Node, pass::Prepared, resources::Stamps, slots::Id};

/// A node that has not changed for this many frames is worth keeping.
const FRAMES_TO_STEADY: u64 = 4;

/// The longest that a node has to wait to be kept, or to have its commands compared again.
const LONGEST_WAIT: u64 = 64;

pub(super) struct NodeHistory {
    pub inputs: Inputs,
    /// The uniforms that its code has asked for.
    pub code_uniforms: Mutex<Vec<Id>>,
    /// What its code recorded in the last frame, if that is known.
    pub commands: Option<Box<Commands>>,
    /// When its declaration, its place in the frame, what `prepare` says of it or its commands last changed.
    pub own: Stamps,
    pub own_cause: Cause<'static>,
    /// When it last began or ceased to be skipped or settled.
    pub toggled: Stamps,
    pub prepared: Prepared,
    /// The latest submitted frame that it was looked at for.
    pub last_frame: u64,
    /// The tick of the latest look at it.
    pub last_tick: u64,
    /// Whether it changes so seldom that its result is worth keeping.
    pub steady: bool,
    lineage: u64,
    /// A bit for each of the latest frames in which it changed.
    activity: u16,
    steady_since: u64,
    frames_to_steady: u64,
    /// Commands that keep changing are compared ever more rarely: not before this frame.
    next_comparison: u64,
    differences_in_a_row: u32,
}

impl NodeHistory {
    pub fn new(node: &Node) -> Self {
        Self {
            inputs: Inputs::of(node),
            code_uniforms: Mutex::default(),
            commands: None,
            own: Stamps::default(),
            own_cause: Cause::Declaration,
            toggled: Stamps::default(),
            prepared: Prepared::default(),
            last_frame: 0,
            last_tick: 0,
            steady: false,
            lineage: 0,
            activity: u16::MAX,
            steady_since: 0,
            frames_to_steady: FRAMES_TO_STEADY,
            next_comparison: 0,
            differences_in_a_row: 0,
        }
    }

    pub fn note(&mut self, cause: Cause<'static>, stamps: Stamps) {
        self.own.include(stamps);
        self.own_cause = cause;
    }

    /// Takes up what is known of the node before its inputs are looked at.
    #[inline]
    pub fn observe(&mut self, lineage: u64, prepared: Prepared, now: u64) {
        if prepared != self.prepared {
            let before = std::mem::replace(&mut self.prepared, prepared);
            let stamps = if prepared.converges { Stamps::refinement(now) } else { Stamps::all(now) };
            if (prepared.skipped, prepared.settled) != (before.skipped, before.settled) {
                self.toggled = stamps;
                self.note(Cause::Toggled, stamps);
            }
            if prepared.groups != before.groups {
                self.note(Cause::Groups, stamps);
            }
            if prepared.key != before.key {
                self.note(Cause::Key, Stamps::all(now));
            }
        }
        // Caches compare lineages themselves, so that two configurations can take turns without rebuilding them.
        if std::mem::replace(&mut self.lineage, lineage) != lineage {
            self.note(Cause::Declaration, Stamps::unknown(now));
        }
    }

    /// Lets go of the textures and buffers that the user may have dropped since.
    pub fn release_assets(&mut self) {
        self.commands = None;
        self.inputs.release_assets();
    }

    pub fn is_comparison_due(&self, now: u64) -> bool {
        now >= self.next_comparison
    }

    /// `differs` is `None` for a first recording, with nothing to compare.
    pub fn compared(&mut self, differs: Option<bool>, now: u64) {
        match differs {
            Some(false) => self.differences_in_a_row = 0,
            Some(true) => {
                self.differences_in_a_row += 1;
                let wait = 1_u64 << self.differences_in_a_row.min(LONGEST_WAIT.ilog2() + 2) >> 2;
                self.next_comparison = now + wait;
            }
            None => {}
        }
    }

    /// Counts a submitted frame, given when the node's inputs last changed. Says whether it came to rest or woke.
    pub fn count_frame(&mut self, changed: u64, now: u64) -> bool {
        let has_changed = changed > std::mem::replace(&mut self.last_frame, now);
        self.activity = self.activity << 1 | u16::from(has_changed);
        // The gap between the two tests keeps a node that changes now and then from going back and forth.
        if self.steady && (self.activity & 0b111 == 0b111 || self.activity.count_ones() >= 10) {
            let was_brief = now - self.steady_since < 2 * self.frames_to_steady;
            self.frames_to_steady =
                if was_brief { LONGEST_WAIT.min(2 * self.frames_to_steady) } else { FRAMES_TO_STEADY };
            (self.steady, self.activity) = (false, u16::MAX);
            return true;
        }
        let is_calm = !has_changed && self.activity.count_ones() <= 6 && self.frames_to_steady == FRAMES_TO_STEADY;
        if !self.steady && (now.saturating_sub(changed) >= self.frames_to_steady || is_calm) {
            (self.steady, self.activity, self.steady_since) = (true, 0, now);
            return true;
        }
        false
    }
}
