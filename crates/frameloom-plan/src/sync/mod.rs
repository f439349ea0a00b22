//! Barriers, layouts and hand-overs for the steps of a plan that a native executor records.
//!
//! Native steps come in [`NativeRun`]s, between steps that wgpu records. wgpu tracks its textures and buffers by itself and
//! sees nothing of a run, so each run borrows what it needs in a known [`State`] and gives it back in that state.
//! Textures that the executor [owns](is_owned) are shown to wgpu only where one of its steps uses them.

#[cfg(feature = "check")]
mod check;
mod heap;
mod needs;
mod pass;
mod runs;
mod tracker;

use std::ops::Range;

#[cfg(feature = "check")]
pub use self::check::check;
pub use self::runs::schedule;
use crate::{Allocation, AllocationId, Backing, Few, Location, NodeId};

bitflags::bitflags! {
    /// Ways to use memory. Each is one kind of access in one pipeline stage.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Uses: u32 {
        /// Arguments of a draw or dispatch.
        const INDIRECT = 1;
        /// Vertices or indices.
        const GEOMETRY = 1 << 1;
        /// A vertex shader's uniform buffer.
        const VERTEX_UNIFORM = 1 << 2;
        /// A vertex shader's texture or storage.
        const VERTEX_READ = 1 << 3;
        /// Storage that a vertex shader writes, and may read.
        const VERTEX_WRITE = 1 << 4;
        /// A fragment shader's uniform buffer.
        const FRAGMENT_UNIFORM = 1 << 5;
        /// A fragment shader's texture or storage.
        const FRAGMENT_READ = 1 << 6;
        /// Storage that a fragment shader writes, and may read.
        const FRAGMENT_WRITE = 1 << 7;
        /// A compute shader's uniform buffer.
        const COMPUTE_UNIFORM = 1 << 8;
        /// A compute shader's texture or storage.
        const COMPUTE_READ = 1 << 9;
        /// Storage that a compute shader writes, and may read.
        const COMPUTE_WRITE = 1 << 10;
        /// A subpass input.
        const INPUT = 1 << 11;
        /// A colour attachment or resolve target, with its load and store.
        const COLOR = 1 << 12;
        /// A depth-stencil attachment that is only tested against.
        const DEPTH_TEST = 1 << 13;
        /// A depth-stencil attachment that is cleared, written or stored.
        const DEPTH_WRITE = 1 << 14;
        /// The source of a copy.
        const COPY_READ = 1 << 15;
        /// The destination of a copy or clear.
        const COPY_WRITE = 1 << 16;
    }
}

impl Uses {
    /// A texture or read-only storage in any shader.
    pub const SHADER_READ: Self = Self::VERTEX_READ.union(Self::FRAGMENT_READ).union(Self::COMPUTE_READ);
    /// Writable storage in any shader.
    pub const SHADER_WRITE: Self = Self::VERTEX_WRITE.union(Self::FRAGMENT_WRITE).union(Self::COMPUTE_WRITE);
    /// A uniform buffer in any shader.
    pub const UNIFORM: Self = Self::VERTEX_UNIFORM.union(Self::FRAGMENT_UNIFORM).union(Self::COMPUTE_UNIFORM);
    /// All that write.
    pub const WRITES: Self = Self::SHADER_WRITE.union(Self::COLOR).union(Self::DEPTH_WRITE).union(Self::COPY_WRITE);

    /// Whether any of them writes.
    pub fn writes(self) -> bool {
        self.intersects(Self::WRITES)
    }
}

/// How the texels of a mip and layer are arranged. Both aspects share one. A buffer's is always `General`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageLayout {
    /// It holds nothing.
    Undefined,
    /// For storage.
    General,
    /// For sampling, subpass inputs and depth-stencil tests.
    ReadOnly,
    /// For a colour attachment.
    Color,
    /// For a depth-stencil attachment that is written.
    DepthStencil,
    /// Depth is written, and stencil read.
    DepthOnly,
    /// Stencil is written, and depth read.
    StencilOnly,
    /// For the source of a copy.
    CopySource,
    /// For the destination of a copy.
    CopyDestination,
}

/// What wgpu believes of a whole texture or buffer: its layout, and how it was last used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// Its layout.
    pub layout: ImageLayout,
    /// What it is ready for, and what wgpu will wait for.
    pub uses: Uses,
}

/// Makes later uses wait for earlier ones, and see what those wrote. An empty one does nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dependency {
    /// What is waited for.
    pub after: Uses,
    /// What waits.
    pub before: Uses,
}

impl Dependency {
    /// Whether nothing waits.
    pub fn is_empty(self) -> bool {
        self.before.is_empty()
    }

    fn widen(&mut self, after: Uses, before: Uses) {
        self.after |= after;
        self.before |= before;
    }
}

/// A change of layout.
#[derive(Clone, Debug)]
pub struct Transition {
    /// Which mips and layers, with every aspect.
    pub location: Location,
    /// The old layout.
    pub from: ImageLayout,
    /// The new one.
    pub to: ImageLayout,
    /// The uses of this texture on either side.
    pub dependency: Dependency,
}

/// One barrier command.
#[derive(Clone, Debug, Default)]
pub struct Barrier {
    /// For all memory.
    pub memory: Dependency,
    /// The layouts that change.
    pub transitions: Vec<Transition>,
}

/// Native steps in a row. One with no steps only hands heap memory to textures that wgpu's steps use first.
#[derive(Clone, Debug, Default)]
pub struct NativeRun {
    /// Its steps.
    pub steps: Range<usize>,
    /// What wgpu has to bring into a state first.
    pub borrowed: Vec<(AllocationId, State)>,
    /// Comes first: owned memory waits for earlier frames, whichever plan they ran.
    pub opening: Dependency,
    /// Comes last: it leaves everything as wgpu believes it to be.
    pub closing: Barrier,
    /// The owned textures that `closing` makes ready for their first step, which is wgpu's.
    pub handed_over: Vec<AllocationId>,
}

/// The synchronization of a native step.
#[derive(Clone, Debug, Default)]
pub struct StepBarriers {
    /// One before a render pass. Otherwise one before each transfer, then one before each group. They are recorded
    /// whether or not their nodes are skipped.
    pub barriers: Vec<Barrier>,
    /// What happens inside a render pass.
    pub pass: Pass,
}

/// The layouts and dependencies inside a render pass.
#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// The step's attachments, then those resolve targets that are not among them.
    pub images: Vec<PassImage>,
    /// From an earlier subpass to a later one, pixel by pixel.
    pub dependencies: Vec<(usize, usize, Dependency)>,
}

/// An image of a render pass. It enters in its first layout and leaves in its last.
#[derive(Clone, Debug)]
pub struct PassImage {
    /// Where it is.
    pub location: Location,
    /// The subpasses that use it, in order. The uses include its load and its store.
    pub states: Few<(usize, State)>,
    /// The subpass that resolves it, and the position of the target.
    pub resolve: Option<(usize, usize)>,
}

/// All the synchronization of a plan.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// In order.
    pub runs: Vec<NativeRun>,
    /// Beside the plan's steps, and empty for wgpu's.
    pub steps: Vec<StepBarriers>,
    /// By allocation: the state in which a texture passes between wgpu and runs. wgpu must start out believing an owned
    /// texture to be in it.
    pub rest_states: Vec<State>,
    /// By allocation: the layout that it is sampled in.
    pub sampled: Vec<ImageLayout>,
    /// The owned textures that wgpu has to return to their rest state after the last step.
    pub returned: Vec<AllocationId>,
}

/// What the schedule depends on besides the plan.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Whether a draw node's vertex shaders see one of its accesses, given by position.
    pub in_vertex_stage: &'a dyn Fn(NodeId, usize) -> bool,
    /// Whether a render pass can leave a read-only attachment alone. If not it stores it, which is a write.
    pub store_none: bool,
    /// No run crosses a multiple of this, which is at least 1: wgpu must hear of all that a submit uses.
    pub steps_per_submit: usize,
}

/// Whether the native executor creates an allocation, rather than wgpu.
pub fn is_owned(allocation: &Allocation) -> bool {
    allocation.input_attachment || matches!(allocation.backing, Backing::Placed { .. })
}
