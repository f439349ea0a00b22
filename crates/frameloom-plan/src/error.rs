//! Why a frame cannot be planned.

use crate::{Name, NodeId};

/// A frame that cannot be planned. Each message names the pass, the resource and the mend.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The frame is past [`MAX_NODES`](crate::MAX_NODES) or [`MAX_RESOURCES`](crate::MAX_RESOURCES).
    #[error("the frame has {count} {what}, and the limit is {limit}: split it into several graphs")]
    #[non_exhaustive]
    TooMany {
        /// `nodes` or `resources`.
        what: &'static str,
        /// How many it has.
        count: usize,
        /// How many it may have.
        limit: usize,
    },
    /// A read of something that no earlier node has written.
    #[error("pass {pass:?} reads {resource:?} before anything has written it: {}", match writer {
        Some(writer) => format!("add {writer:?}, which writes it, before {pass:?}"),
        None => "add or enable a pass that writes it first, keep it between frames (`persistent()`, or `history()` \
            with `previous()`), or make the input optional (`or(..)`)".to_owned(),
    })]
    #[non_exhaustive]
    Unwritten {
        /// The reader.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// What it reads.
        resource: Name,
        /// A later node that writes it.
        writer: Option<Name>,
    },
    /// A node other than a pixel node reads the part that it also keeps or blends into.
    #[error(
        "pass {pass:?} reads the part of {resource:?} that it also keeps or blends into: \
         copy it first and read the copy (`Transfer::copy`), or overwrite it instead (`overwrite()`)"
    )]
    #[non_exhaustive]
    Feedback {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// What it reads and keeps.
        resource: Name,
    },
    /// A skippable node reads and replaces the same part.
    #[error(
        "pass {pass:?} reads and replaces {resource:?}, so one plan cannot serve with and without it: \
         switch it with set_enabled instead of making it skippable"
    )]
    #[non_exhaustive]
    SkippablePingPong {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// What it reads and replaces.
        resource: Name,
    },
    /// A resource that the device cannot create.
    #[error("pass {pass:?} uses {resource:?}, which {problem}")]
    #[non_exhaustive]
    InvalidResource {
        /// The first node that uses it.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// The resource.
        resource: Name,
        /// What is wrong, and the mend.
        problem: String,
    },
    /// A resource cannot be used in this way.
    #[error("pass {pass:?} cannot use {resource:?} as a {role}: {problem}")]
    #[non_exhaustive]
    InvalidAccess {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// The resource.
        resource: Name,
        /// How it is used.
        role: &'static str,
        /// What is wrong, and the mend.
        problem: String,
    },
    /// Two attachments of one node do not go together.
    #[error("pass {pass:?} attaches {first:?} and {second:?}, {problem}")]
    #[non_exhaustive]
    AttachmentMismatch {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// One attachment.
        first: Name,
        /// The other.
        second: Name,
        /// What is wrong, and the mend.
        problem: String,
    },
    /// An import was not created for what a node, or a copy or clear on its behalf, needs.
    #[error("pass {pass:?} needs the imported {resource:?} {purpose}: create it with the usage {usage}")]
    #[non_exhaustive]
    MissingUsage {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// The import.
        resource: Name,
        /// What it is needed for.
        purpose: String,
        /// The flags that this takes.
        usage: String,
    },
    /// A node that cannot run, whatever its resources are.
    #[error("pass {pass:?} {problem}")]
    #[non_exhaustive]
    InvalidNode {
        /// The node.
        node: NodeId,
        /// Its name.
        pass: Name,
        /// What is wrong, and the mend.
        problem: String,
    },
}

impl PlanError {
    /// The node at fault, if there is one.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Self::TooMany { .. } => None,
            Self::Unwritten { node, .. }
            | Self::Feedback { node, .. }
            | Self::SkippablePingPong { node, .. }
            | Self::InvalidResource { node, .. }
            | Self::InvalidAccess { node, .. }
            | Self::AttachmentMismatch { node, .. }
            | Self::MissingUsage { node, .. }
            | Self::InvalidNode { node, .. } => Some(node),
        }
    }
}
