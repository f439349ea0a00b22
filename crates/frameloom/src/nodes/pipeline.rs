use frameloom_plan::Aspect;
use frameloom_shader::{Number, Stage};

use super::{
    Slot,
    binding::Bindings,
    outline::{Context, Outline, Uses},
};
use crate::{Error, Resources, Shader, shaders::StageRef};

/// Describes a render pipeline of a [`Draw`](crate::Draw) node.
///
/// The graph adds the formats, the sample count and the layouts. By default it draws unculled triangles with the
/// shader's only vertex and fragment entry points, does not blend, and tests depth with `LessEqual`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pipeline {
    shader: Shader,
    vertex: Option<String>,
    /// `None` for no fragment stage, `Some(None)` for the shader's only one if it has any.
    fragment: Option<Option<String>>,
    material_groups: Vec<u32>,
    state: State,
}

/// The fixed-function state of a pipeline, attachments aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub vertex_buffers: Vec<VertexLayout>,
    pub primitive: wgpu::PrimitiveState,
    pub blend: Option<wgpu::BlendState>,
    /// Slots that differ from `blend` or do not write every channel.
    pub targets: Vec<(u32, Option<wgpu::BlendState>, wgpu::ColorWrites)>,
    pub depth_compare: Option<wgpu::CompareFunction>,
    pub depth_write: Option<bool>,
    pub depth_bias: wgpu::DepthBiasState,
    pub stencil: wgpu::StencilState,
    pub alpha_to_coverage: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexLayout {
    pub stride: u64,
    pub step_mode: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
    /// Where an element's last attribute ends.
    pub read_bytes: u64,
}

/// A render pipeline matched with its node. Its depth and stencil state is off for aspects that the node lacks.
#[derive(Clone)]
pub(crate) struct Raster {
    pub vertex: StageRef,
    pub fragment: Option<StageRef>,
    pub slots: Vec<Slot>,
    pub state: State,
}

impl Pipeline {
    /// A pipeline whose stages are in this shader.
    pub fn new(shader: Shader) -> Self {
        let state = State { depth_compare: Some(wgpu::CompareFunction::LessEqual), ..Default::default() };
        Self { shader, vertex: None, fragment: Some(None), material_groups: Vec::new(), state }
    }

    /// Picks the vertex entry point.
    pub fn vertex(self, entry: &str) -> Self {
        Self { vertex: Some(entry.into()), ..self }
    }

    /// Picks the fragment entry point.
    pub fn fragment(self, entry: &str) -> Self {
        Self { fragment: Some(Some(entry.into())), ..self }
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

    /// Sets the topology, the front face and the rest of the primitive state.
    pub fn primitive(mut self, primitive: wgpu::PrimitiveState) -> Self {
        self.state.primitive = primitive;
        self
    }

    /// Culls these faces.
    pub fn cull(mut self, face: wgpu::Face) -> Self {
        self.state.primitive.cull_mode = Some(face);
        self
    }

    /// Blends into every colour attachment.
    pub fn blend(mut self, blend: wgpu::BlendState) -> Self {
        self.state.blend = Some(blend);
        self
    }

    /// Sets the blending and the written channels of one colour attachment.
    pub fn target(mut self, slot: u32, blend: Option<wgpu::BlendState>, channels: wgpu::ColorWrites) -> Self {
        self.state.targets.insert(0, (slot, blend, channels));
        self
    }

    /// Sets the depth test.
    pub fn depth_compare(mut self, compare: wgpu::CompareFunction) -> Self {
        self.state.depth_compare = Some(compare);
        self
    }

    /// Leaves depth as it is, although the node writes it with other pipelines.
    pub fn no_depth_write(mut self) -> Self {
        self.state.depth_write = Some(false);
        self
    }

    /// Offsets depth, as for a shadow map.
    pub fn depth_bias(mut self, constant: i32, slope_scale: f32) -> Self {
        self.state.depth_bias = wgpu::DepthBiasState { constant, slope_scale, clamp: 0.0 };
        self
    }

    /// Sets the stencil test and operations.
    pub fn stencil_state(mut self, stencil: wgpu::StencilState) -> Self {
        self.state.stencil = stencil;
        self
    }

    /// Turns the alpha of the first colour output into sample coverage.
    pub fn alpha_to_coverage(mut self) -> Self {
        self.state.alpha_to_coverage = true;
        self
    }

    pub(super) fn stages(&self, context: &mut Context, node: &str) -> Result<(StageRef, Option<StageRef>), Error> {
        let vertex = context.shaders.stage(&self.shader, Stage::Vertex, self.vertex.as_deref(), node)?;
        let fragment =
            self.fragment.as_ref().filter(|name| name.is_some() || vertex.compiled.module.has_stage(Stage::Fragment));
        let fragment = fragment.map(|name| context.shaders.stage(&self.shader, Stage::Fragment, name.as_deref(), node));
        Ok((vertex, fragment.transpose()?))
    }

    pub(super) fn link(
        &self,
        context: &Context,
        (outline, bindings, uses): (&Outline, &Bindings, &mut Uses),
        (vertex, fragment): (StageRef, Option<StageRef>),
    ) -> Result<Raster, Error> {
        let stages: Vec<_> = std::iter::once(&vertex).chain(&fragment).collect();
        let slots = bindings.link(context, uses, &stages, &self.material_groups, false)?;
        Raster::new(context.resources, outline, vertex, fragment, slots, self.state.clone())
    }
}

impl Raster {
    /// Checks the pipeline against the node's attachments, since a merged pass may have more of them.
    pub(super) fn new(
        resources: &Resources,
        outline: &Outline,
        vertex: StageRef,
        fragment: Option<StageRef>,
        slots: Vec<Slot>,
        mut state: State,
    ) -> Result<Self, Error> {
        let refuse = |problem: &str| Err(Error::misuse(&outline.name, problem));
        let entry = fragment.as_ref().map(StageRef::entry);
        let depth = outline.attaches(Aspect::Depth);
        let given = state.vertex_buffers.iter().flat_map(|buffer| &buffer.attributes);
        let is_given = |location| given.clone().any(|attribute| attribute.shader_location == location);
        if let Some((location, name)) = vertex.entry().attributes.iter().find(|(location, _)| !is_given(*location)) {
            return refuse(&format!(
                "its shader takes `{name}` at @location({location}), which no buffer gives: add `.vertex_buffer(..)`"
            ));
        }
        if let Some(location) =
            entry.and_then(|entry| entry.outputs.iter().find(|&&slot| slot >= outline.color_count()))
        {
            return refuse(&format!(
                "its shader writes @location({location}), where nothing is attached: attach a texture"
            ));
        }
        for (&slot, &(number, count)) in entry.iter().flat_map(|entry| entry.outputs.iter().zip(&entry.output_types)) {
            let Some(texture) = outline.colors().nth(slot as usize) else { continue };
            let (format, name) = (resources.format(texture)?, resources.name(texture).unwrap_or_default());
            let (wanted, channels) = (Number::of_format(format), format.components());
            if format.has_color_aspect() && (number != wanted || count < channels) {
                let written = format!("its shader writes {count} {number:?} to {name:?}");
                return refuse(&format!(
                    "{written}, whose format {format:?} takes {channels} {wanted:?}: change either"
                ));
            }
        }
        if entry.is_some_and(|entry| entry.writes_depth) && depth.is_none() {
            return refuse("its shader writes frag_depth with no depth attached: add `.depth(..)`");
        }
        match outline.attaches(Aspect::Stencil) {
            None if state.stencil.is_enabled() => {
                return refuse("it has stencil state and no stencil: add `.stencil(..)`");
            }
            Some(false) if !state.stencil.is_read_only(state.primitive.cull_mode) => {
                return refuse("it writes a stencil that it attaches with `stencil_read`: use `.stencil(..)`");
            }
            _ => {}
        }
        state.depth_write = depth.map(|writes| writes && state.depth_write != Some(false));
        if depth.is_none() {
            (state.depth_compare, state.depth_bias) = Default::default();
        }
        Ok(Self { vertex, fragment, slots, state })
    }
}
