//! The kinds of node: what users describe, and what the graph keeps of it once it is matched with its shaders.

mod array;
mod binding;
mod data;
mod dispatch;
mod draw;
mod features;
mod filtering;
mod fit;
mod link;
mod material;
mod outline;
mod parameters;
mod pipeline;
mod pixel;
mod pixel_vertex;
mod raster;
mod raw;
mod region;
mod slot;
mod structures;
mod transfer;
mod uses;
mod wanted;

use frameloom_plan::{Name, NodeKind, Role};
use rustc_hash::FxHashMap;

pub use self::{
    array::BindingArray,
    binding::Binding,
    dispatch::Dispatch,
    draw::Draw,
    material::Material,
    pipeline::Pipeline,
    pixel::Pixel,
    raw::Raw,
    region::{BufferRange, ResourceRegion},
    structures::{BlasHandle, TlasHandle},
    transfer::Transfer,
};
pub(crate) use self::{
    array::Table,
    data::{DataType, check_value, split_path, write_field},
    dispatch::Extent,
    features::require,
    fit::{check_span, offset_alignment},
    material::{FixedSet, Held, MaterialInputs, Revision},
    outline::Context,
    pixel::PixelConstants,
    raster::{Raster, State, VertexLayout},
    region::{Texels, Window},
    slot::{Immediate, ImmediateSource, Offset, Slot, Source, Variable},
    transfer::{End, Operation},
    wanted::{describe, is_writable},
};
use crate::{Handle, TextureHandle, shaders::StageRef, slots::Id};

/// Names a node within the pass that declared it, until that pass declares again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeHandle(pub(crate) usize);

impl Default for NodeHandle {
    /// Names nothing.
    fn default() -> Self {
        Self(usize::MAX)
    }
}

/// What a wrapper sees of a node of the pass that it wraps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeInfo {
    /// The node.
    pub handle: NodeHandle,
    /// Its name.
    pub name: Name,
    /// What kind of work it is.
    pub kind: NodeKind,
    /// Whether a frame may skip it.
    pub skippable: bool,
    /// Whether a [tool](crate::Pass::is_tool) declared it.
    pub tool: bool,
    /// What it reads and writes.
    pub uses: Vec<(Handle, Role)>,
}

impl NodeInfo {
    /// The colour attachments.
    pub fn colors(&self) -> impl Iterator<Item = TextureHandle> {
        let colors = self.uses.iter().filter(|(_, role)| matches!(role, Role::Color { .. }));
        colors.filter_map(|(handle, _)| handle.texture().copied())
    }
}

pub(crate) struct Node {
    pub name: Name,
    pub uses: Vec<Use>,
    /// What its code sets by name.
    pub variables: Vec<Variable>,
    /// The uniforms that are read while it is recorded: immediate data, dynamic offsets and a pixel node's constants.
    pub parameters: Vec<Id>,
    /// The use behind each handle that a material may give a binding of some type.
    pub of_materials: FxHashMap<(Handle, wgpu::BindingType), usize>,
    /// What the materials that it was told of read, or a build, beside the graph's resources.
    pub material_inputs: MaterialInputs,
    pub work: Work,
    pub flags: Flags,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flags {
    pub skippable: bool,
    pub side_effect: bool,
    pub multiview: bool,
    pub default_state: bool,
    pub tool: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Use {
    pub handle: Handle,
    pub role: Role,
    /// The stages whose described shaders bind it.
    pub stages: wgpu::ShaderStages,
}

pub(crate) enum Work {
    Pixel { raster: Box<Raster>, scissor: Option<[u32; 4]>, vertices: u32 },
    Draw(Vec<Raster>),
    Dispatch { stage: StageRef, slots: Vec<Slot>, immediate: Option<Immediate>, extent: Extent },
    Transfer(Vec<Operation>),
    Raw(NodeKind),
}

impl Node {
    pub fn kind(&self) -> NodeKind {
        match &self.work {
            Work::Pixel { raster, scissor, .. } => NodeKind::Pixel(pixel::facts(self, raster, scissor.is_some())),
            Work::Draw(_) => NodeKind::Draw,
            Work::Dispatch { .. } => NodeKind::Dispatch,
            Work::Transfer(_) => NodeKind::Copy,
            Work::Raw(kind) => kind.clone(),
        }
    }

    /// Whether its code gets its attachments as views, rather than a pass that is open on them.
    pub fn begins_own_passes(&self) -> bool {
        matches!(self.work, Work::Raw(NodeKind::RawEncoder))
    }

    pub fn rasters(&self) -> &[Raster] {
        match &self.work {
            Work::Pixel { raster, .. } => std::slice::from_ref(raster),
            Work::Draw(rasters) => rasters,
            Work::Dispatch { .. } | Work::Transfer(_) | Work::Raw(_) => &[],
        }
    }

    pub fn stages(&self) -> impl Iterator<Item = &StageRef> {
        let compute = if let Work::Dispatch { stage, .. } = &self.work { Some(stage) } else { None };
        self.rasters()
            .iter()
            .flat_map(|raster| raster.task.iter().chain([&raster.vertex]).chain(&raster.fragment))
            .chain(compute)
    }

    /// The bindings of all its pipelines.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        let compute = if let Work::Dispatch { slots, .. } = &self.work { &slots[..] } else { &[] };
        self.rasters().iter().flat_map(|raster| &raster.slots).chain(compute)
    }

    pub fn blends_two_sources(&self) -> bool {
        let states = self.rasters().iter().map(|raster| &raster.state);
        let blends = states.flat_map(|state| state.targets.iter().map(|target| target.1).chain([state.blend]));
        let mut components = blends.flatten().flat_map(|blend| [blend.color, blend.alpha]);
        components.any(|one| [one.src_factor, one.dst_factor].into_iter().any(crate::compat::uses_second_source))
    }

    pub fn info(&self, handle: NodeHandle) -> NodeInfo {
        let uses = self.uses.iter().map(|used| (used.handle, used.role.clone())).collect();
        NodeInfo {
            handle,
            name: self.name.clone(),
            kind: self.kind(),
            skippable: self.flags.skippable,
            tool: self.flags.tool,
            uses,
        }
    }
}
