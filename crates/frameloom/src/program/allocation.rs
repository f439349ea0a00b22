//! The textures and buffers that a program runs on, and where each comes from.

use std::ops::Range;

use frameloom_plan::{
    self as plan, Backing, ClearValue, Lifetime, Name, Shape, Usage,
    sync::{self, ImageLayout},
};

use super::Described;
use crate::{Resources, resources::Kind, slots::Id};

pub(crate) struct Allocation {
    /// That of the first resource that it holds.
    pub name: Name,
    pub shape: Shape,
    pub usage: Usage,
    pub origin: Origin,
    /// The steps from its first use to its last.
    pub steps: Range<usize>,
    /// Whether a subpass reads it.
    pub input_attachment: bool,
    /// Whether a native executor creates it, rather than wgpu.
    pub owned: bool,
    /// Whether a node's code can get hold of it.
    pub reachable: bool,
    /// With a native executor: the state in which a texture passes between it and wgpu.
    pub rest_state: Option<sync::State>,
    /// The layout that native steps sample it in.
    pub sampled_layout: ImageLayout,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    /// The pool that programs share.
    Transient,
    /// The same, for a texture that lives within one render pass.
    Memoryless,
    Placed {
        heap: usize,
        offset: u64,
    },
    /// What a persistent, cached or history resource holds when the frame starts.
    Kept(Id),
    /// The second texture or buffer of a history.
    Next(Id),
    Import(Id),
    /// An output's target that is a texture of the user's.
    Target(Id),
    /// An output's target that is a swapchain's image.
    Surface(Id),
    Constant(Constant),
}

/// Contents that never change.
#[derive(Clone, PartialEq)]
pub(crate) enum Constant {
    /// What an optional read sees.
    Fallback(ClearValue),
    /// Padded rows of one texel, to fill a texture from.
    Texels(Vec<u8>),
}

impl Origin {
    /// The resource behind an allocation whose object can differ from frame to frame.
    #[inline]
    pub fn resource(&self) -> Option<Id> {
        match *self {
            Self::Kept(id) | Self::Next(id) | Self::Import(id) | Self::Target(id) | Self::Surface(id) => Some(id),
            Self::Transient | Self::Memoryless | Self::Placed { .. } | Self::Constant(_) => None,
        }
    }
}

impl Allocation {
    pub(super) fn planned(planned: &plan::Allocation, described: &Described, resources: &Resources) -> Self {
        let Described { frame, ids, .. } = described;
        let origin = match planned.backing {
            Backing::Transient => Origin::Transient,
            Backing::Memoryless => Origin::Memoryless,
            Backing::Placed { heap, offset } => Origin::Placed { heap, offset },
            Backing::Kept(resource) => Origin::Kept(ids[resource]),
            Backing::Next(resource) => Origin::Next(ids[resource]),
            Backing::Imported(resource) => {
                let id = ids[resource];
                if matches!(frame.resources[resource].lifetime, Lifetime::Imported { surface: true, .. }) {
                    Origin::Surface(id)
                } else if resources.entries.get(id).is_some_and(|entry| matches!(entry.kind, Kind::Output(_))) {
                    Origin::Target(id)
                } else {
                    Origin::Import(id)
                }
            }
        };
        let tenant = planned.tenants.first().map(|tenant| &frame.resources[tenant.resource]);
        Self {
            name: tenant.map(|resource| resource.name.clone()).unwrap_or_default(),
            shape: planned.shape.clone(),
            usage: planned.usage,
            origin,
            steps: planned.steps.clone(),
            input_attachment: planned.input_attachment,
            owned: sync::is_owned(planned),
            reachable: false,
            rest_state: None,
            sampled_layout: ImageLayout::ReadOnly,
        }
    }

    pub(super) fn constant(shape: Shape, constant: Constant) -> Self {
        Self {
            name: "frameloom constant".into(),
            shape,
            usage: Usage::NONE,
            origin: Origin::Constant(constant),
            steps: 0..0,
            input_attachment: false,
            owned: false,
            reachable: false,
            rest_state: None,
            sampled_layout: ImageLayout::ReadOnly,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.origin, Origin::Constant(_))
    }

    pub fn is_surface(&self) -> bool {
        matches!(self.origin, Origin::Surface(_))
    }
}
