//! A render pipeline's fixed-function state, and whether it goes with its shaders and its node's attachments.

use frameloom_plan::Aspect;
use frameloom_shader::{Number, Stage};

use super::{
    Immediate, Slot, features,
    link::Interface,
    outline::{Context, Outline},
};
use crate::{Error, device::Gpu, shaders::StageRef, slots::Id};

/// The fixed-function state of a pipeline, attachments aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    /// One without attributes is a slot that is left empty.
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
    /// A bit for each sample that is left unwritten.
    pub masked_samples: u64,
}

impl State {
    /// The blending and the written channels of a colour attachment.
    pub fn target(&self, slot: u32) -> (Option<wgpu::BlendState>, wgpu::ColorWrites) {
        let special = self.targets.iter().find(|(special, ..)| *special == slot);
        special.map_or((self.blend, wgpu::ColorWrites::ALL), |&(_, blend, channels)| (blend, channels))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexLayout {
    pub stride: u64,
    pub step_mode: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
    /// Where an element's last attribute ends.
    pub read_bytes: u64,
}

pub(super) struct Stages {
    pub task: Option<StageRef>,
    /// Or the mesh stage.
    pub vertex: StageRef,
    pub fragment: Option<StageRef>,
}

impl Stages {
    pub fn all(&self) -> impl Iterator<Item = &StageRef> + Clone {
        self.task.iter().chain([&self.vertex]).chain(&self.fragment)
    }
}

/// A render pipeline matched with its node. Its depth and stencil state is off for aspects that the node lacks.
#[derive(Clone)]
pub(crate) struct Raster {
    pub task: Option<StageRef>,
    /// Or the mesh stage.
    pub vertex: StageRef,
    pub fragment: Option<StageRef>,
    pub slots: Vec<Slot>,
    pub immediate: Option<Immediate>,
    pub state: State,
    /// The uniform that holds a pixel node's [`PixelConstants`](super::PixelConstants), if its state reads them.
    pub constants: Option<Id>,
}

impl Raster {
    pub fn stages_mut(&mut self) -> impl Iterator<Item = &mut StageRef> {
        self.task.iter_mut().chain([&mut self.vertex]).chain(&mut self.fragment)
    }

    /// Checks the pipeline against the node's attachments, since a merged pass may have more of them.
    pub(super) fn new(
        context: &mut Context,
        outline: &Outline,
        mut stages: Stages,
        Interface { slots, immediate }: Interface,
        mut state: State,
        default_compare: wgpu::CompareFunction,
    ) -> Result<Self, Error> {
        let refuse = |problem: String| Error::misuse(&outline.name, problem);
        check_attributes(&stages.vertex, &state).map_err(refuse)?;
        check_mesh(context.gpu, outline, &stages, &state).map_err(refuse)?;
        check_depth_stencil(outline, &stages, &state).map_err(refuse)?;
        let attached = outline.colors().fold(0, |mask, (slot, _)| mask | 1u32.checked_shl(slot).unwrap_or(0));
        // wgpu drops what is written where nothing is attached, but a merged pass may have something there.
        if let Some(fragment) = &mut stages.fragment
            && fragment.entry().outputs.iter().any(|&slot| outline.color(slot).is_none())
        {
            *fragment = context.shaders.without_outputs(fragment, attached, &outline.name)?;
        }
        if state.alpha_to_coverage && outline.color(0).is_none() {
            return Err(refuse("it has `alpha_to_coverage` and no colour at @location(0): attach one".into()));
        }
        let mut formats = Vec::new();
        let entry = stages.fragment.as_ref().map(StageRef::entry);
        for (&slot, &(number, count)) in entry.iter().flat_map(|entry| entry.outputs.iter().zip(&entry.output_types)) {
            let Some(texture) = outline.color(slot) else { continue };
            let (format, name) =
                (context.resources.format(texture)?, context.resources.name(texture).unwrap_or_default());
            let (wanted, channels) = (Number::of_format(format), format.components());
            if format.has_color_aspect() && (number != wanted || count < channels) {
                let written = format!("its shader writes {count} {number:?} to {name:?}");
                return Err(refuse(format!(
                    "{written}, whose format {format:?} takes {channels} {wanted:?}: change either"
                )));
            }
            formats.push((slot, format));
        }
        if let Some((slot, ..)) = state.targets.iter().find(|(slot, ..)| outline.color(*slot).is_none()) {
            return Err(refuse(format!("it has a `target` for slot {slot}, where nothing is attached: count from 0")));
        }
        features::check_state(context.gpu, &state, &formats).map_err(refuse)?;
        let depth = outline.attaches(Aspect::Depth);
        state.depth_write = depth.map(|writes| writes && state.depth_write != Some(false));
        state.depth_compare = depth.map(|_| state.depth_compare.unwrap_or(default_compare));
        let Stages { task, vertex, fragment } = stages;
        Ok(Self { task, vertex, fragment, slots, immediate, state, constants: None })
    }
}

fn check_attributes(vertex: &StageRef, state: &State) -> Result<(), String> {
    let given = state.vertex_buffers.iter().flat_map(|buffer| &buffer.attributes);
    let is_given = |location| given.clone().any(|attribute| attribute.shader_location == location);
    match vertex.entry().attributes.iter().find(|(location, _)| !is_given(*location)) {
        Some((location, name)) => Err(format!(
            "its shader takes `{name}` at @location({location}), which no buffer gives: add `.vertex_buffer(..)`"
        )),
        None => Ok(()),
    }
}

fn check_mesh(gpu: &Gpu, outline: &Outline, stages: &Stages, state: &State) -> Result<(), String> {
    match stages.vertex.entry().stage == Stage::Mesh {
        false if stages.task.is_some() => Err("it has a task stage before a vertex stage: pick a `mesh` stage".into()),
        true if !state.vertex_buffers.is_empty() => {
            Err("it has a mesh stage, which takes no vertex buffer: bind that as storage".into())
        }
        true if outline.flags.multiview => features::require(gpu, wgpu::Features::EXPERIMENTAL_MESH_SHADER_MULTIVIEW)
            .map_err(|problem| format!("its mesh stage with multiview {problem}")),
        _ => Ok(()),
    }
}

fn check_depth_stencil(outline: &Outline, stages: &Stages, state: &State) -> Result<(), String> {
    let needs_depth = [
        (stages.fragment.as_ref().is_some_and(|stage| stage.entry().writes_depth), "its shader writes frag_depth"),
        (state.depth_compare.is_some_and(|compare| compare != wgpu::CompareFunction::Always), "it has a depth test"),
        (state.depth_bias.is_enabled(), "it has a depth bias"),
    ];
    if let Some((_, what)) = needs_depth.iter().find(|(needs, _)| *needs && outline.attaches(Aspect::Depth).is_none()) {
        return Err(format!("{what} with no depth attached: add `.depth(..)`"));
    }
    match outline.attaches(Aspect::Stencil) {
        None if state.stencil.is_enabled() => Err("it has stencil state and no stencil: add `.stencil(..)`".into()),
        Some(false) if !state.stencil.is_read_only(state.primitive.cull_mode) => {
            Err("it writes a stencil that it attaches with `stencil_read`: use `.stencil(..)`".into())
        }
        _ => Ok(()),
    }
}

/// The state that pipelines and pixel nodes both have. The type has a `state` field.
macro_rules! state_methods {
    () => {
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

        /// Leaves depth as it is, although the node attaches it for writing.
        pub fn no_depth_write(mut self) -> Self {
            self.state.depth_write = Some(false);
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

        /// Writes only the samples whose bits are set.
        pub fn sample_mask(mut self, mask: u64) -> Self {
            self.state.masked_samples = !mask;
            self
        }
    };
}

pub(super) use state_methods;
