use frameloom_shader::Stage;

use super::{
    Raster, State, VertexLayout,
    binding::{Bindings, binding_methods},
    link::{Request, link},
    outline::{Context, Outline},
    raster::{Stages, state_methods},
    uses::Uses,
};
use crate::{Error, Shader};

/// Describes a render pipeline of a [`Draw`](crate::Draw) node.
///
/// The graph adds the formats, the sample count and the layouts. By default it draws unculled triangles with the
/// shader's only vertex and fragment entry points, does not blend, and tests depth with `LessEqual`. What it
/// [binds](Self::bind) itself takes the place of the node's binding of that name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pipeline {
    shader: Shader,
    vertex: Option<String>,
    mesh: Option<String>,
    task: Option<String>,
    /// `None` for no fragment stage, `Some(None)` for the shader's only one if it has any.
    fragment: Option<Option<String>>,
    fragment_shader: Option<Shader>,
    material_groups: Vec<u32>,
    pub(super) bindings: Bindings,
    state: State,
    culled: Option<wgpu::Face>,
}

impl Pipeline {
    /// A pipeline whose stages are in this shader.
    pub fn new(shader: Shader) -> Self {
        let (vertex, mesh, task, fragment_shader, material_groups, bindings, state, culled) = Default::default();
        Self {
            shader,
            vertex,
            mesh,
            task,
            fragment: Some(None),
            fragment_shader,
            material_groups,
            bindings,
            state,
            culled,
        }
    }

    /// Picks the vertex entry point.
    pub fn vertex(self, entry: &str) -> Self {
        Self { vertex: Some(entry.into()), mesh: None, ..self }
    }

    /// Picks a mesh entry point in place of a vertex one, for [`draw_mesh_tasks`](crate::Recorder::draw_mesh_tasks). A
    /// shader with one mesh stage and no vertex stage needs no such call. Needs `Features::EXPERIMENTAL_MESH_SHADER`.
    pub fn mesh(self, entry: &str) -> Self {
        Self { mesh: Some(entry.into()), vertex: None, ..self }
    }

    /// Picks the task entry point. A mesh stage that takes a `@payload` has the shader's only one by default.
    pub fn task(self, entry: &str) -> Self {
        Self { task: Some(entry.into()), ..self }
    }

    /// Picks the fragment entry point.
    pub fn fragment(self, entry: &str) -> Self {
        Self { fragment: Some(Some(entry.into())), ..self }
    }

    /// Takes the fragment stage from another shader. The two share a binding where its group and number are the same.
    pub fn fragment_shader(self, shader: Shader) -> Self {
        Self { fragment_shader: Some(shader), fragment: self.fragment.or(Some(None)), ..self }
    }

    /// Has no fragment stage, as for depth alone.
    pub fn no_fragment(self) -> Self {
        Self { fragment: None, ..self }
    }

    /// Takes this `@group` from [`Recorder::set_material`](crate::Recorder::set_material), not from the node.
    pub fn material(mut self, group: u32) -> Self {
        self.material_groups.push(group);
        self
    }

    binding_methods!();

    /// Reads a buffer of `T`, one for each vertex, at the next slot.
    pub fn vertex_buffer<T>(self, attributes: &[wgpu::VertexAttribute]) -> Self {
        self.buffer(size_of::<T>() as u64, wgpu::VertexStepMode::Vertex, attributes)
    }

    /// Reads a buffer of `T`, one for each instance, at the next slot.
    pub fn instance_buffer<T>(self, attributes: &[wgpu::VertexAttribute]) -> Self {
        self.buffer(size_of::<T>() as u64, wgpu::VertexStepMode::Instance, attributes)
    }

    /// Reads a buffer with any stride at the next slot.
    pub fn buffer(
        mut self,
        stride: u64,
        step_mode: wgpu::VertexStepMode,
        attributes: &[wgpu::VertexAttribute],
    ) -> Self {
        let ends = attributes.iter().map(|attribute| attribute.offset.saturating_add(attribute.format.size()));
        let read_bytes = ends.max().unwrap_or(0);
        self.state.vertex_buffers.push(VertexLayout { stride, step_mode, attributes: attributes.into(), read_bytes });
        self
    }

    /// Leaves the next slot without a buffer.
    pub fn no_buffer(self) -> Self {
        self.buffer(0, wgpu::VertexStepMode::Vertex, &[])
    }

    /// Sets the topology, the front face and the rest of the primitive state. If that culls nothing, an earlier
    /// [`cull`](Self::cull) still counts.
    pub fn primitive(mut self, primitive: wgpu::PrimitiveState) -> Self {
        self.state.primitive = wgpu::PrimitiveState { cull_mode: primitive.cull_mode.or(self.culled), ..primitive };
        self
    }

    /// Culls these faces.
    pub fn cull(mut self, face: wgpu::Face) -> Self {
        (self.state.primitive.cull_mode, self.culled) = (Some(face), Some(face));
        self
    }

    /// Offsets depth, as for a shadow map.
    pub fn depth_bias(mut self, constant: i32, slope_scale: f32) -> Self {
        self.state.depth_bias = wgpu::DepthBiasState { constant, slope_scale, ..self.state.depth_bias };
        self
    }

    /// Limits the [depth bias](Self::depth_bias).
    pub fn depth_bias_clamp(mut self, clamp: f32) -> Self {
        self.state.depth_bias.clamp = clamp;
        self
    }

    state_methods!();

    pub(super) fn stages(&self, context: &mut Context, node: &str) -> Result<Stages, Error> {
        let mut stage =
            |stage, name: &Option<String>| context.shaders.stage(&self.shader, stage, name.as_deref(), node);
        let vertex = match (&self.vertex, self.mesh.is_some() || self.task.is_some()) {
            (Some(_), _) => stage(Stage::Vertex, &self.vertex)?,
            (None, true) => stage(Stage::Mesh, &self.mesh)?,
            (None, false) => stage(Stage::Vertex, &None).or_else(|error| match stage(Stage::Mesh, &None) {
                Ok(mesh) if !mesh.compiled.module.has_stage(Stage::Vertex) => Ok(mesh),
                _ => Err(error),
            })?,
        };
        let has_task = self.task.is_some() || vertex.entry().has_payload;
        let task = has_task.then(|| stage(Stage::Task, &self.task)).transpose()?;
        let has_fragment = self.fragment_shader.is_some() || vertex.compiled.module.has_stage(Stage::Fragment);
        let fragment = self.fragment.as_ref().filter(|name| name.is_some() || has_fragment);
        let shader = self.fragment_shader.as_ref().unwrap_or(&self.shader);
        let fragment = fragment.map(|name| context.shaders.stage(shader, Stage::Fragment, name.as_deref(), node));
        Ok(Stages { task, vertex, fragment: fragment.transpose()? })
    }

    pub(super) fn link(
        &mut self,
        context: &mut Context,
        (outline, bindings, materials): (&Outline, &Bindings, &[Bindings]),
        uses: &mut Uses,
        stages: Stages,
    ) -> Result<Raster, Error> {
        self.bindings.declare(context.resources, &outline.name, stages.all())?;
        let request = Request {
            stages: &stages.all().collect::<Vec<_>>(),
            bindings: &[&self.bindings, bindings],
            material_groups: &self.material_groups,
            materials,
            fullscreen: false,
            has_recorder: true,
        };
        let interface = link(context, uses, &request)?;
        Raster::new(context, outline, stages, interface, self.state.clone(), wgpu::CompareFunction::LessEqual)
    }
}
