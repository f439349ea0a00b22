//! The workloads' shaders for the contenders that speak Vulkan.

use anyhow::Result;
use naga::{ShaderStage, back::spv, valid};

use super::{IMMEDIATE, Workload};

/// The name of a stage's entry point.
pub(super) fn entry(stage: ShaderStage) -> &'static str {
    if stage == ShaderStage::Vertex { "place" } else { "main" }
}

/// One stage, which takes its parameters as push constants.
pub(super) fn spirv(workload: Workload, shader_stage: ShaderStage) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(&workload.whole(IMMEDIATE))?;
    let info =
        valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::IMMEDIATES).validate(&module)?;
    let stage = spv::PipelineOptions { shader_stage, entry_point: entry(shader_stage).into() };
    Ok(spv::write_vec(&module, &info, &spv::Options { lang_version: (1, 3), ..Default::default() }, Some(&stage))?)
}
