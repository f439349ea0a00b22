use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::{FrameState, NodeKey};
use crate::{
    Error, NodeHandle, Resources, Uniform, Value,
    nodes::{DataType, Node, Work},
    resources::{Kind, Stamps, forward_to_resources},
    slots::Id,
};

/// What a pass can do before each frame is recorded. It dereferences to [`Resources`].
pub struct Prepare<'a> {
    pub(crate) resources: &'a mut Resources,
    pub(crate) pass: Id,
    pub(crate) nodes: &'a [Arc<Node>],
    /// The first node of the layer that is preparing.
    pub(crate) first_own: usize,
    pub(crate) reads: &'a [(Id, Id)],
    pub(crate) publishes: &'a [Id],
    pub(crate) state: &'a mut FrameState,
    pub(crate) resized: bool,
    pub(crate) declare_again: bool,
}

impl Prepare<'_> {
    /// Whether the output or render size differs from that of the last submitted frame.
    pub fn resized(&self) -> bool {
        self.resized
    }

    /// Has the pass declare again, and then prepare again, for this frame.
    pub fn declare_again(&mut self) {
        self.declare_again = true;
    }

    /// Leaves a skippable node out of this frame.
    pub fn skip(&mut self, node: NodeHandle) {
        if let Some(node) = self.node(node, |node| node.flags.skippable, "it is skipped: declare it `.skippable()`") {
            self.state.skip(node);
        }
    }

    pub(crate) fn skip_own(&mut self) {
        self.skip(NodeHandle(self.first_own));
    }

    /// Whether a node of this pass, or of the one that it wraps, has been skipped in this frame.
    pub fn is_skipped(&self, node: NodeHandle) -> bool {
        self.state.is_skipped(NodeKey { pass: self.pass, index: node.0 })
    }

    /// Changes how many workgroups a [`Dispatch`](crate::Dispatch) runs, from this frame on and without planning.
    pub fn set_groups(&mut self, node: NodeHandle, groups: [u32; 3]) {
        let is_dispatch = |node: &Node| matches!(node.work, Work::Dispatch { .. });
        if let Some(node) = self.node(node, is_dispatch, "`set_groups` is for dispatch nodes") {
            self.state.set_groups(node, groups);
        }
    }

    /// Promises that a node's code records the same commands on the same data for as long as `key` stays the same.
    ///
    /// A raw node can then be [reused](crate::Optimization::Reuse), and a draw's code is not run to be compared. The key
    /// must cover all that the code binds itself. It stays until it is set again or the pass declares again.
    pub fn set_key(&mut self, node: NodeHandle, key: u64) {
        if let Some(node) = self.node(node, |_| true, "") {
            self.state.set_key(node, key);
        }
    }

    /// In how many frames in a row, this one included, no news has reached a node. This is for a pass that converges
    /// on a still picture, as temporal anti-aliasing does, and can stop after a while.
    ///
    /// News is any change to the node's inputs, except what passes [`refine`](Self::refine), and what a pass that asks
    /// this keeps from its own last frame. If news arrives in this frame, all passes prepare again and it gives 0.
    /// The answer is the same with every optimisation.
    pub fn still_frames(&mut self, node: NodeHandle) -> u32 {
        self.node(node, |_| true, "").map_or(0, |node| self.state.still_frames(node))
    }

    /// Sets a uniform, such as a jitter or a blend weight, without that being news to [`still_frames`](Self::still_frames).
    pub fn refine<T: crate::ShaderData>(&mut self, uniform: Uniform<T>, value: T) {
        let stamps = Stamps::refinement(self.resources.now());
        value.with_bytes(|bytes| self.resources.write_uniform(uniform.id, bytes, stamps));
    }

    /// Promises that in this frame a node writes to its history and persistent resources exactly what they hold from
    /// the last frame. What reads those then has no reason to run again.
    pub fn settled(&mut self, node: NodeHandle) {
        if let Some(node) = self.node(node, |_| true, "") {
            self.state.settle(node);
        }
    }

    /// Changes the uniform or immediate data that a node binds by this name, or one field of it such as `"light.color"`,
    /// checked against the node's shader. Other nodes that bind the same [`Uniform`] see the change too.
    pub fn set_uniform<T: crate::ShaderData>(&mut self, node: NodeHandle, name: &str, value: T) {
        let result = match self.nodes.get(node.0) {
            Some(node) => value.with_bytes(|bytes| node.set_uniform(self.resources, name, bytes, DataType::of::<T>())),
            None => Err(Error::stale(Error::UNNAMED)),
        };
        if let Err(mistake) = result {
            self.resources.note(mistake);
        }
    }

    fn node(&mut self, handle: NodeHandle, suits: impl Fn(&Node) -> bool, problem: &str) -> Option<NodeKey> {
        let mistake = match self.nodes.get(handle.0) {
            Some(node) if suits(node) => return Some(NodeKey { pass: self.pass, index: handle.0 }),
            Some(node) => Error::misuse(&node.name, problem),
            None => Error::stale(Error::UNNAMED),
        };
        self.resources.note(mistake);
        None
    }

    /// Publishes a value for later passes, until this pass publishes it again.
    /// The pass must have declared that it [`publishes`](crate::Declare::publishes) it.
    pub fn publish<T: wgpu::WasmNotSendSync + 'static>(&mut self, value: Value<T>, data: T) {
        let entry = self.resources.entries.get_mut(value.id).filter(|_| self.publishes.contains(&value.id));
        let Some(Kind::Value(published)) = entry.map(|entry| &mut entry.kind) else {
            return self.resources.note(self.resources.undeclared(value.id, Error::UNNAMED));
        };
        let held = published.values.iter_mut().find(|(publisher, _)| *publisher == self.pass);
        match held.and_then(|(_, held)| held.downcast_mut()) {
            Some(held) => *held = data,
            None => published.values.insert(0, (self.pass, Box::new(data))),
        }
    }

    /// What an earlier pass published. This pass must have declared that it [`reads`](crate::Declare::reads) it.
    pub fn get<T: 'static>(&self, value: Value<T>) -> Result<&T, Error> {
        self.resources.published(value, self.reads, Error::UNNAMED)
    }

    forward_to_resources!();
}

impl Resources {
    pub(crate) fn undeclared(&self, id: Id, pass: &str) -> Error {
        match self.entries.get(id) {
            Some(entry) => Error::Undeclared { pass: pass.into(), resource: entry.name.to_string() },
            None => Error::stale(pass),
        }
    }

    pub(crate) fn published<T: 'static>(&self, value: Value<T>, reads: &[(Id, Id)], pass: &str) -> Result<&T, Error> {
        let find = || {
            let (_, publisher) = reads.iter().find(|(read, _)| *read == value.id)?;
            let Kind::Value(published) = &self.entries.get(value.id)?.kind else { return None };
            published.values.iter().find(|(by, _)| by == publisher)?.1.downcast_ref()
        };
        find().ok_or_else(|| self.undeclared(value.id, pass))
    }
}

impl Deref for Prepare<'_> {
    type Target = Resources;

    fn deref(&self) -> &Resources {
        self.resources
    }
}

impl DerefMut for Prepare<'_> {
    fn deref_mut(&mut self) -> &mut Resources {
        self.resources
    }
}
