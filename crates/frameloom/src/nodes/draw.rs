use frameloom_plan::Role;

use super::{
    Context, Material, MaterialInputs, Node, Pipeline, Work,
    binding::{Bindings, Given, GivenOffset, binding_methods, offset_method},
    features,
    outline::{Intent, Outline, attachment_methods, flag_methods, geometry_methods},
};
use crate::{BufferHandle, Error};

/// Geometry drawn with described pipelines: a node for [`Graph::add_draw`](crate::Graph::add_draw) or
/// [`Declare::draw`](crate::Declare::draw).
///
/// Its bindings serve all its pipelines, by name, except where a pipeline [binds](Pipeline::bind) a name itself.
/// Since the graph builds the pipelines, it can merge the node with
/// others that have different attachments, make it a subpass and record it natively.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draw {
    outline: Outline,
    bindings: Bindings,
    pipelines: Vec<Pipeline>,
    materials: Vec<Bindings>,
    material_inputs: MaterialInputs,
    has_count_buffer: bool,
}

impl Draw {
    /// A node with no attachments and no pipelines yet. Without pipelines it can still clear.
    pub fn new(name: &str) -> Self {
        Self {
            outline: Outline::new(name),
            bindings: Bindings::default(),
            pipelines: Vec::new(),
            materials: Vec::new(),
            material_inputs: MaterialInputs::default(),
            has_count_buffer: false,
        }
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

    /// Takes the uniform of this name from [`Recorder::set`](crate::Recorder::set), which gives each draw a value of its
    /// own. Immediate data that is not bound works so without this call.
    pub fn per_draw(mut self, name: &str) -> Self {
        self.bindings.bind(name, Given::PerDraw);
        self
    }

    /// Lets [`Recorder::set_offset`](crate::Recorder::set_offset) move the range that the buffer binding of this name
    /// shows, whether the node or a material binds it. A buffer that is bound without an end shows as much as the
    /// shader's type takes.
    pub fn dynamic_offset(mut self, name: &str) -> Self {
        self.bindings.offsets.insert(0, (name.into(), GivenOffset::Recorder));
        self
    }

    /// Declares the textures and buffers of the graph that these materials hold. Any material that the node sets may
    /// then hold those, for the same kind of binding. Other materials need no mention, unless a cache is to follow
    /// their uniforms and tracked assets by itself.
    pub fn materials<'m>(mut self, materials: impl IntoIterator<Item = &'m Material>) -> Self {
        let is_declared = |(_, given): &&(String, Given)| matches!(given, Given::Handle(..) | Given::Array(..));
        for material in materials {
            let MaterialInputs { sources, revisions } = &mut self.material_inputs;
            revisions.extend(material.visit_inputs(|source| sources.push(source)).cloned());
            let list: Vec<_> = material.bindings.list.iter().filter(is_declared).cloned().collect();
            if !list.is_empty() {
                self.materials.push(Bindings::of(list));
            }
        }
        self
    }

    /// Reads a graph buffer as the number of [indirect draws](crate::Recorder::draw_indirect_count) to make. It may
    /// hold their arguments too. Needs `Features::MULTI_DRAW_INDIRECT_COUNT`.
    pub fn indirect_count(self, buffer: BufferHandle) -> Self {
        Self { has_count_buffer: true, ..self.indirect(buffer) }
    }

    /// Gives the node an [occlusion query](crate::Recorder::begin_occlusion_query) for each `u64` of this buffer, 4,096
    /// at most. Later nodes find there a number above 0 if any sample passed the query's tests, and otherwise 0.
    pub fn occlusion_queries(mut self, results: BufferHandle) -> Self {
        self.outline.intents.retain(|(_, intent)| *intent != Intent::Exactly(Role::QueryResults));
        self.with(results, Intent::Exactly(Role::QueryResults))
    }

    binding_methods!();
    offset_method!();
    attachment_methods!(color);
    geometry_methods!();
    flag_methods!();

    pub(crate) fn name(&self) -> &str {
        &self.outline.name
    }

    pub(crate) fn resolve(&mut self, context: &mut Context) -> Result<Node, Error> {
        let Self { outline, bindings, pipelines, materials, material_inputs, has_count_buffer } = self;
        if *has_count_buffer {
            features::require(context.gpu, wgpu::Features::MULTI_DRAW_INDIRECT_COUNT)
                .map_err(|problem| Error::misuse(&outline.name, format!("its count buffer {problem}")))?;
        }
        let stages = pipelines.iter().map(|pipeline| pipeline.stages(context, &outline.name));
        let stages = stages.collect::<Result<Vec<_>, _>>()?;
        let mut uses = outline.uses(context.resources, false)?;
        // A pipeline that has a name of its own does not ask the node for it.
        let askers = pipelines.iter().zip(&stages).map(|(pipeline, stages)| (stages.all(), &pipeline.bindings));
        bindings.declare_for(context.resources, &outline.name, askers)?;
        // Its code may set these even if no pipeline uses them.
        for (name, _) in bindings.list.iter().filter(|(_, given)| matches!(given, Given::PerDraw)) {
            uses.variable(name, false);
        }
        for (name, _) in bindings.offsets.iter().filter(|(_, given)| matches!(given, GivenOffset::Recorder)) {
            uses.variable(name, true);
        }
        let mut rasters = Vec::new();
        for (pipeline, stages) in pipelines.iter_mut().zip(stages) {
            rasters.push(pipeline.link(context, (outline, bindings, materials), &mut uses, stages)?);
        }
        let node = outline.finish(context.resources, uses, Work::Draw(rasters))?;
        Ok(Node { material_inputs: material_inputs.clone(), ..node })
    }
}
