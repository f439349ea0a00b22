//! What the planner and the native executor assume of the clears that wgpu adds by itself.

/// One assumption about how wgpu keeps uninitialised memory from being read.
///
/// wgpu promises only that such memory reads as zeros. When it clears is private to it, and may change in any release,
/// so `frameloom`'s tests hold each of these against plain wgpu.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LazyClear {
    /// A new texture or buffer is cleared at the first use that wgpu records, not when it is created. So the native
    /// executor has wgpu use each once before it touches it.
    AtFirstUse,
    /// A dispatch of no workgroups, a vertex or index buffer that is set and a render pass that only loads all count as
    /// such a use, and a transition does not. So that is how the native executor asks for the clear.
    ByEmptyUse,
    /// A discard makes a mip and layer uninitialised again, and wgpu clears it before storage or a copy writes to it.
    /// So a texture that is also written outside render passes is stored.
    AfterDiscard,
    /// When one aspect of a depth-stencil attachment is discarded and the other is not, wgpu clears the first in a render
    /// pass of its own. So stencil is stored beside depth, and both are stored in a texture that wgpu did not create.
    LoneAspect,
    /// wgpu does not see native commands, so it clears a discarded texture that they have written since. So a texture is
    /// stored if it is still in use when the next native step runs.
    AfterNativeWrite,
    /// A discard takes effect after the writes of later command buffers in the same submit, so the next read clears what
    /// they wrote. So kept and imported textures are stored, and those with several mips or layers that are used again.
    AfterLaterCommandBuffer,
}

impl LazyClear {
    /// Every assumption.
    pub const ALL: &[Self] = &[
        Self::AtFirstUse,
        Self::ByEmptyUse,
        Self::AfterDiscard,
        Self::LoneAspect,
        Self::AfterNativeWrite,
        Self::AfterLaterCommandBuffer,
    ];
}
