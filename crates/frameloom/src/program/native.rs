//! What planning and lowering do for an executor that records a native API.

use frameloom_plan::{MemoryRequirements, NodeId, TextureShape, Usage, sync};

use super::Program;
use crate::{
    Settings,
    nodes::{Node, Work},
    slots::Id,
};

/// The capabilities of a native executor.
pub(crate) trait NativeSupport {
    fn limits(&self) -> NativeLimits;

    /// The memory that the driver wants for a texture. `input` is whether a subpass reads it.
    fn requirements(&self, shape: &TextureShape, usage: Usage, input: bool, settings: &Settings) -> MemoryRequirements;

    /// Why a described node has to run through wgpu, if it does.
    fn refusal(&self, node: &Node) -> Option<&'static str>;

    /// The imports and targets that only wgpu may touch in this frame. Each cause follows the resource's name.
    fn wgpu_only(&self) -> &[(Id, &'static str)];
}

#[derive(Clone, Copy)]
pub(crate) struct NativeLimits {
    /// The most input attachments of a subpass.
    pub max_inputs: u32,
    /// Whether a render pass can leave a read-only attachment alone. If not it stores it, which is a write.
    pub store_none: bool,
}

/// What barriers depend on besides the plan.
#[derive(Clone, Copy)]
pub(crate) struct BarrierOptions {
    pub store_none: bool,
    pub steps_per_submit: usize,
}

impl Program {
    /// Gives each native step its barriers, and each allocation the states that those assume.
    pub(super) fn add_barriers(&mut self, BarrierOptions { store_none, steps_per_submit }: BarrierOptions) {
        let in_vertex_stage = &|node: NodeId, access| is_bound_before_fragments(&self.nodes[node].node, access);
        let options = sync::Options { in_vertex_stage, store_none, steps_per_submit };
        let sync::Schedule { runs, steps, rest_states, sampled, returned } =
            sync::schedule(&self.frame, &self.plan, options);
        for ((step, planned), barriers) in self.steps.iter_mut().zip(&self.plan.steps).zip(steps) {
            step.native = planned.native.then_some(barriers);
        }
        for ((allocation, rest_state), sampled) in self.allocations.iter_mut().zip(rest_states).zip(sampled) {
            allocation.rest_state = Some(rest_state);
            allocation.sampled_layout = sampled;
        }
        self.native_runs = runs;
        self.left_with_wgpu = returned;
    }
}

fn is_bound_before_fragments(node: &Node, access: usize) -> bool {
    matches!(node.work, Work::Draw(_) | Work::Pixel { .. })
        && node.uses.get(access).is_some_and(|used| !wgpu::ShaderStages::FRAGMENT.contains(used.stages))
}
