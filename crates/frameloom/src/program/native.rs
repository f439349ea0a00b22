//! What planning and lowering need to know of an executor that records a native API.

use frameloom_plan::{MemoryRequirements, TextureShape, Usage};

use crate::{Settings, nodes::Node, slots::Id};

pub(crate) trait NativeSupport {
    /// The memory that the driver wants for a texture. `input` is whether a subpass reads it.
    fn requirements(&self, shape: &TextureShape, usage: Usage, input: bool, settings: &Settings) -> MemoryRequirements;

    /// Why a described node has to run through wgpu, if it does.
    fn refusal(&self, node: &Node) -> Option<&'static str>;

    /// The imports and targets that only wgpu may touch in this frame. Each cause follows the resource's name.
    fn wgpu_only(&self) -> &[(Id, &'static str)];
}
