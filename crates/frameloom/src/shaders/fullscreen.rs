//! Finds the vertex stage of a full-screen shader.

use frameloom_shader::Stage;
use wgpu::PrimitiveTopology;

use super::{Shader, ShaderCache, StageRef};
use crate::Error;

/// What the user has said about a pixel node's vertex stage.
#[derive(Clone, Debug, Default)]
pub(crate) struct VertexChoice {
    /// Another shader than the fragment stage's.
    pub shader: Option<Shader>,
    pub entry: Option<String>,
    pub count: Option<u32>,
    /// Whether the graph's own stage is to run, whatever the shader has.
    pub standard: bool,
}

pub(crate) struct Fullscreen {
    pub vertex: StageRef,
    /// Reflected for that vertex stage. It has a `cover` if every pixel is proven to be drawn.
    pub fragment: StageRef,
    pub vertices: u32,
    pub topology: PrimitiveTopology,
}

impl ShaderCache {
    pub(super) fn generated_vertex(&mut self, wgsl: String, pass: &str) -> Result<StageRef, Error> {
        // It is too small to be worth another frame's wait.
        let deferring = std::mem::replace(&mut self.tasks.deferring, false);
        let stage = self.stage(&Shader::new("fullscreen", wgsl), Stage::Vertex, None, pass);
        self.tasks.deferring = deferring;
        stage
    }

    pub fn fullscreen(
        &mut self,
        shader: &Shader,
        entry: Option<&str>,
        choice: &VertexChoice,
        pass: &str,
    ) -> Result<Fullscreen, Error> {
        let fragment = self.stage(shader, Stage::Fragment, entry, pass)?;
        let refuse = |problem: String| Error::misuse(pass, problem);
        let own = match choice {
            VertexChoice { standard: true, .. } => None,
            VertexChoice { shader: None, entry: None, count: None, .. } => partner(&fragment).map_err(refuse)?,
            _ => Some(self.stage(
                choice.shader.as_ref().unwrap_or(shader),
                Stage::Vertex,
                choice.entry.as_deref(),
                pass,
            )?),
        };
        let Some(vertex) = own else {
            let mend = "give it a vertex stage with `.vertex_shader(..)`, or take only @location(0) uv: vec2f";
            let wgsl = fragment.entry().fullscreen_wgsl.clone().map_err(|why| refuse(format!("{why}: {mend}")))?;
            let vertex = self.generated_vertex(wgsl, pass)?;
            return Ok(Fullscreen { vertex, fragment, vertices: 3, topology: PrimitiveTopology::TriangleList });
        };

        let name = &vertex.entry().name;
        let standard = "`.fullscreen_vertex()` to replace it with the graph's, whose uv starts at the top left";
        if let Some((_, attribute)) = vertex.entry().attributes.first() {
            let problem = format!("its vertex stage `{name}` takes `{attribute}` from a buffer");
            return Err(refuse(format!("{problem}: make it a `Draw`, or add {standard}")));
        }
        if let Some((location, input)) = unfed(&vertex, &fragment) {
            return Err(refuse(format!(
                "it takes `{input}` at @location({location}), which its vertex stage `{name}` does not give"
            )));
        }
        let cover =
            vertex.entry().cover.clone().filter(|cover| choice.count.is_none_or(|count| count == cover.vertices()));
        let vertices = choice.count.or(cover.as_ref().map(|cover| cover.vertices())).ok_or_else(|| {
            let problem = format!("its vertex stage `{name}` is not seen to cover the target with 3, 4 or 6 vertices");
            refuse(format!("{problem}: add `.vertex_count(..)` to run it as it is, or {standard}"))
        })?;
        let topology = if vertices == 4 { PrimitiveTopology::TriangleStrip } else { PrimitiveTopology::TriangleList };
        let entry = fragment.compiled.module.fragment_after(&fragment.entry().name, cover);
        let entry = entry.map_err(|error| self.error(shader, pass, error))?;
        Ok(Fullscreen { vertex, fragment: StageRef { entry, ..fragment }, vertices, topology })
    }
}

/// The first varying that the fragment stage takes and the vertex stage does not give.
fn unfed<'a>(vertex: &StageRef, fragment: &'a StageRef) -> Option<&'a (u32, String)> {
    let is_given = |location| vertex.entry().varyings.iter().any(|given| given.0 == location);
    fragment.entry().varyings.iter().find(|taken| !is_given(taken.0))
}

/// The vertex stage of its own module that a fragment stage was written for, if any. A module may also hold those of
/// other passes, which draw meshes.
fn partner(fragment: &StageRef) -> Result<Option<StageRef>, String> {
    let (module, taken) = (&fragment.compiled.module, fragment.entry());
    let stages = module
        .entry_names(Stage::Vertex)
        .map(|name| StageRef::new(fragment.compiled.clone(), Stage::Vertex, Some(name)));
    let fitting: Vec<_> = stages.flatten().filter(|vertex| unfed(vertex, fragment).is_none()).collect();
    let is_only_pair = [Stage::Vertex, Stage::Fragment].iter().all(|&stage| module.entry_names(stage).count() == 1);
    let shares_struct =
        |vertex: &StageRef| taken.varyings_type.is_some() && vertex.entry().varyings_type == taken.varyings_type;
    // A mesh's stage cannot be meant, and nothing is lost without it, where the fragment stage takes nothing from it.
    let is_mesh = |vertex: &StageRef| !vertex.entry().attributes.is_empty() && taken.varyings.is_empty();
    let rank = |vertex: &StageRef| {
        (vertex.entry().cover.is_some(), (shares_struct(vertex) || is_only_pair) && !is_mesh(vertex))
    };
    let Some(best) = fitting.iter().map(rank).max().filter(|&best| best != (false, false)) else { return Ok(None) };
    let best: Vec<_> = fitting.iter().filter(|vertex| rank(vertex) == best).collect();
    let cover = &best[0].entry().cover;
    if best[1..].iter().all(|other| cover.is_some() && other.entry().cover == *cover) {
        return Ok(Some(best[0].clone()));
    }
    let names: Vec<_> = best.iter().map(|vertex| &vertex.entry().name).collect();
    Err(format!("several of its vertex stages could feed it: pick one of {names:?} with `.vertex(..)`"))
}
