//! The accesses that reach memory, in the order in which they run, and what lies ahead of each.

use std::{iter::successors, ops::Range};

use crate::{
    Access, Few, Frame, Lifetime, NodeId, ResourceId, Write,
    cull::Survivors,
    defaults,
    fuse::Fusion,
    region::Region,
    version::{AccessId, Versions},
};

/// An access that reaches memory.
pub(super) struct Touch {
    pub access: AccessId,
    pub resource: ResourceId,
    pub previous: bool,
    pub region: Region,
    pub write: Option<Write>,
    /// Whether it writes what its own shader reads.
    pub ping_pong: bool,
    /// The next touch of this frame's version of the resource.
    next: Option<usize>,
}

/// A node or fused shader. Its reads come before its writes.
pub(super) struct Unit {
    pub nodes: Few<NodeId>,
    pub touches: Range<usize>,
}

/// What is known of all touches of one resource.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub ping_pongs: bool,
    pub written: bool,
    /// Whether it is an import that was not created for one of them.
    pub lacks_usage: bool,
    /// Whether last frame's version is still needed when this frame's is first written.
    pub overlaps_previous: bool,
    last: Option<usize>,
}

pub(super) struct Touches {
    pub all: Vec<Touch>,
    pub summaries: Vec<Summary>,
}

/// How the contents that a write begins come to an end.
#[derive(PartialEq)]
pub(super) enum Fate {
    /// They are used together with other parts of the resource.
    Mingled,
    PingPong,
    Replaced,
    Final,
}

impl Touches {
    pub fn gather(frame: &Frame, versions: &Versions, survivors: &Survivors, fusion: &Fusion) -> (Self, Vec<Unit>) {
        let accesses = frame.nodes.iter().map(|node| node.accesses.len()).sum();
        let mut touches =
            Self { all: Vec::with_capacity(accesses), summaries: vec![Summary::default(); frame.resources.len()] };
        let mut members = defaults::<Few<NodeId>>(frame.nodes.len());
        let mut units = Vec::with_capacity(frame.nodes.len());
        for id in (0..frame.nodes.len()).filter(|&id| survivors.live[id]) {
            members[fusion.root[id]].push(id);
            if fusion.is_folded(id) {
                continue;
            }
            let (nodes, start) = (std::mem::take(&mut members[id]), touches.all.len());
            for &node in &nodes {
                let mut fused = fusion.reads(versions, node).map(|(index, _)| index).peekable();
                for (index, read) in frame.nodes[node].accesses.iter().enumerate() {
                    let access = AccessId { node, index };
                    if (nodes.len() == 1 || fused.next_if_eq(&index).is_none())
                        && !read.role.writes()
                        && !versions.get(access).fallback
                    {
                        touches.push(frame, access, read, None, start);
                    }
                }
            }
            for (index, write) in frame.nodes[id].accesses.iter().enumerate() {
                if write.role.writes() {
                    touches.push(frame, AccessId { node: id, index }, write, frame.nodes[id].effect(write), start);
                }
            }
            for touch in touches.all[start..].iter().filter(|touch| touch.previous) {
                let summary = &mut touches.summaries[touch.resource];
                summary.overlaps_previous |= summary.written;
            }
            units.push(Unit { nodes, touches: start..touches.all.len() });
        }
        (touches, units)
    }

    #[inline(always)]
    fn push(&mut self, frame: &Frame, id: AccessId, access: &Access, write: Option<Write>, unit_start: usize) {
        let (resource, previous) = (access.resource, access.previous);
        let declared = &frame.resources[resource];
        let region = Region::of(&access.part, &declared.shape);
        let summary = &mut self.summaries[resource];
        if let Lifetime::Imported { usage, .. } = declared.lifetime {
            summary.lacks_usage |= !usage.contains(access.role.usage().for_shape(&declared.shape));
        }
        let is_read_here = |touch: &Touch| {
            touch.resource == resource && touch.write.is_none() && !touch.previous && touch.region.overlaps(region)
        };
        let ping_pong =
            write.is_some() && summary.last >= Some(unit_start) && self.all[unit_start..].iter().any(is_read_here);
        summary.ping_pongs |= ping_pong;
        summary.written |= write.is_some();
        if !previous && let Some(last) = summary.last.replace(self.all.len()) {
            self.all[last].next = Some(self.all.len());
        }
        self.all.push(Touch { access: id, resource, previous, region, write, ping_pong, next: None });
    }

    pub fn fate(&self, write: &Touch) -> Fate {
        let later = successors(write.next, |&index| self.all[index].next).map(|index| &self.all[index]);
        for touch in later.filter(|touch| touch.region.overlaps(write.region)) {
            if touch.write.is_some_and(|write| write != Write::Keep) && touch.region.contains(write.region) {
                return if touch.ping_pong { Fate::PingPong } else { Fate::Replaced };
            }
            if !write.region.contains(touch.region) {
                return Fate::Mingled;
            }
        }
        Fate::Final
    }
}
