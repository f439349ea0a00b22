//! The stages of a pipeline.

use std::fmt;

/// The pipeline stage of an entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `@vertex`
    Vertex,
    /// `@fragment`
    Fragment,
    /// `@compute`
    Compute,
    /// `@task`
    Task,
    /// `@mesh`
    Mesh,
}

impl Stage {
    /// Its flag in a binding's visibility.
    pub fn to_wgpu(self) -> wgpu_types::ShaderStages {
        wgpu_naga_bridge::map_naga_stage(self.to_naga())
    }

    pub(crate) fn to_naga(self) -> naga::ShaderStage {
        match self {
            Self::Vertex => naga::ShaderStage::Vertex,
            Self::Fragment => naga::ShaderStage::Fragment,
            Self::Compute => naga::ShaderStage::Compute,
            Self::Task => naga::ShaderStage::Task,
            Self::Mesh => naga::ShaderStage::Mesh,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vertex => "@vertex",
            Self::Fragment => "@fragment",
            Self::Compute => "@compute",
            Self::Task => "@task",
            Self::Mesh => "@mesh",
        })
    }
}
