use super::{
    Context, Node, Pipeline, Work,
    binding::{Bindings, binding_methods},
    outline::{Outline, attachment_methods, flag_methods, geometry_methods},
};
use crate::Error;

/// Geometry drawn with described pipelines: a node for [`Graph::add_draw`](crate::Graph::add_draw) or
/// [`Declare::draw`](crate::Declare::draw).
///
/// Its bindings serve all its pipelines, by name. Since the graph builds the pipelines, it can merge the node with
/// others that have different attachments, make it a subpass and record it natively.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draw {
    outline: Outline,
    bindings: Bindings,
    pipelines: Vec<Pipeline>,
}

impl Draw {
    /// A node with no attachments and no pipelines yet. Without pipelines it can still clear.
    pub fn new(name: &str) -> Self {
        Self { outline: Outline::new(name), bindings: Bindings::default(), pipelines: Vec::new() }
    }

    /// Adds a pipeline. The first is set when recording starts, and
    /// [`Recorder::set_pipeline`](crate::Recorder::set_pipeline) counts them from 0.
    pub fn pipeline(self, pipeline: Pipeline) -> Self {
        self.pipelines([pipeline])
    }

    /// Adds several pipelines.
    pub fn pipelines(mut self, pipelines: impl IntoIterator<Item = Pipeline>) -> Self {
        self.pipelines.extend(pipelines);
        self
    }

    binding_methods!();
    attachment_methods!(color);
    geometry_methods!();
    flag_methods!();

    pub(crate) fn name(&self) -> &str {
        &self.outline.name
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        let Self { outline, bindings, pipelines } = self;
        let stages = pipelines.iter().map(|pipeline| pipeline.stages(context, &outline.name));
        let stages = stages.collect::<Result<Vec<_>, _>>()?;
        let mut uses = outline.uses(context.resources, false)?;
        bindings.declare(context.resources, &outline.name, stages.iter().map(|(vertex, _)| vertex))?;
        let rasters = pipelines.iter().zip(stages);
        let rasters = rasters.map(|(pipeline, stages)| pipeline.link(context, (outline, bindings, &mut uses), stages));
        let rasters = rasters.collect::<Result<_, _>>()?;
        Ok(outline.finish(uses, Work::Draw(rasters)))
    }
}
