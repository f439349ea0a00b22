//! A pipeline's bindings once they are matched with what fills them.

use std::sync::Arc;

use frameloom_shader::DataLayout;

use super::BindingArray;
use crate::{
    device::{Asset, MaterialEntry, Span},
    slots::Id,
};

/// Where a binding's data comes from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// A position in the node's uses. Of a buffer, the slot has the span.
    Use(usize),
    Uniform(Id),
    Asset(Asset),
    /// With the index, the use and the span of each resource of the graph that lies over the array's entries.
    Array(BindingArray, Vec<(u32, usize, Span)>),
    /// A position in the node's variables.
    PerDraw(usize),
    /// Only a material can fill it.
    Material,
}

/// Where a dynamic offset comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offset {
    /// A position in the node's variables.
    Variable(usize),
    /// A `u32`.
    Uniform(Id),
}

/// One binding of a pipeline.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub name: String,
    pub group: u32,
    pub layout: wgpu::BindGroupLayoutEntry,
    pub source: Source,
    pub span: Span,
    /// How shaders read a buffer.
    pub data: Option<Arc<DataLayout>>,
    /// Per-draw data has one too.
    pub offset: Option<Offset>,
    /// Set in a group that materials fill. The source then serves those that lack this binding.
    pub material: Option<MaterialEntry>,
}

impl Slot {
    pub fn new(name: &str, group: u32, layout: wgpu::BindGroupLayoutEntry, source: Source) -> Self {
        Self {
            name: name.into(),
            group,
            layout,
            source,
            span: Span::default(),
            data: None,
            offset: None,
            material: None,
        }
    }

    /// Whether its group's contents or offsets are known only while a frame is recorded.
    pub fn is_dynamic(&self) -> bool {
        self.material.is_some() || self.offset.is_some() || matches!(self.source, Source::Array(..))
    }
}

/// A pipeline's immediate data.
#[derive(Clone, Debug)]
pub(crate) struct Immediate {
    pub name: String,
    pub data: Arc<DataLayout>,
    pub source: ImmediateSource,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ImmediateSource {
    Uniform(Id),
    /// A position in the node's variables.
    PerDraw(usize),
}

/// What a draw node's code sets by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub name: String,
    /// A dynamic offset, or else per-draw data.
    pub is_offset: bool,
}
