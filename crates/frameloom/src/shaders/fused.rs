//! The shaders that fusion generates.

use std::{sync::Arc, task::Poll};

use frameloom_shader::{FuseStage, Origin, Over, ShaderError, Stage};

use super::{ShaderCache, StageRef, cache::not_ready, stage::Compiled};
use crate::Error;

/// How many fused shaders and pipelines stay that no plan uses. There is one for each combination of effects, so they
/// would pile up, and few return.
pub(crate) const SPARE_FUSED: usize = 16;

/// One member of a fused shader.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FusedStage {
    pub stage: StageRef,
    /// Binding names, each with the earlier member that it reads.
    pub inputs: Vec<(String, usize)>,
    pub format: wgpu::TextureFormat,
    pub over: Option<Over>,
}

/// The location and format of each texture that a compute shader stores to. A fragment shader has none.
pub(crate) type Stored = Vec<(u32, wgpu::TextureFormat)>;

pub(super) type Recipe = (Vec<FusedStage>, Stored);

pub(crate) struct Fused {
    pub stage: StageRef,
    /// What feeds a fragment shader.
    pub vertex: Option<StageRef>,
    pub origins: Vec<(String, Origin)>,
}

impl ShaderCache {
    pub fn fuse(&mut self, members: Vec<FusedStage>, stored: Stored, label: &str) -> Result<Arc<Fused>, Error> {
        let recipe = (members, stored);
        if let Some(fused) = self.fused.get(&recipe) {
            return Ok(fused.clone());
        }
        let own_label = Arc::<str>::from(label);
        let Poll::Ready(linked) = self.tasks.result(recipe.clone(), move |recipe| link(recipe, &own_label)) else {
            return Err(not_ready());
        };
        let (stage, vertex, origins) = linked.map_err(|error| Error::Gpu { pass: None, cause: error.message })?;
        let vertex = vertex.map(|wgsl| self.generated_vertex(wgsl, label)).transpose()?;
        let fused = Arc::new(Fused { stage, vertex, origins });
        self.fused.insert(recipe, fused.clone());
        Ok(fused)
    }
}

/// With the text of its vertex shader.
type Linked = (StageRef, Option<String>, Vec<(String, Origin)>);

fn link((members, stored): &Recipe, label: &str) -> Result<Linked, ShaderError> {
    let stages: Vec<_> = (members.iter())
        .map(|FusedStage { stage, inputs, format, over }| FuseStage {
            module: &stage.compiled.module,
            entry: stage.entry(),
            inputs: inputs.iter().map(|(name, producer)| (&**name, *producer)).collect(),
            format: *format,
            over: *over,
        })
        .collect();
    let (stage, fused) = match &stored[..] {
        [] => (Stage::Fragment, frameloom_shader::fuse(&stages)),
        stored => (Stage::Compute, frameloom_shader::fuse_as_compute(&stages, stored)),
    };
    let frameloom_shader::Fused { module, origins, vertex } = fused?;
    Ok((StageRef::new(Compiled::new(label, module, 0), stage, None)?, vertex, origins))
}
