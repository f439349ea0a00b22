//! What an entry point needs and does.

mod binding;
mod effects;
mod fullscreen;
pub(crate) mod interface;
mod layout;

use std::{num::NonZeroU32, sync::Arc};

use naga::{BuiltIn, Span};

pub use binding::{Binding, Immediate};
use effects::Effects;
pub use layout::{DataKind, DataLayout};

use crate::{Cover, Module, ShaderError, Slot, Stage, module::Feed, proof};

/// A reflected entry point. The `not_` fields hold reasons that read after the node's name, such as "it writes depth".
#[derive(Clone, Debug)]
pub struct Entry {
    /// The function's name.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// The bindings that it uses, sorted by group and binding.
    pub bindings: Vec<Binding>,
    /// The immediate data that it uses.
    pub immediate: Option<Immediate>,
    /// Its `@workgroup_size`; zeros for vertex and fragment shaders.
    pub workgroup_size: [u32; 3],
    /// Whether it has a `@payload`, which a task shader hands to a mesh shader.
    pub has_payload: bool,
    /// The location and name of each attribute that a vertex shader takes.
    pub attributes: Vec<(u32, String)>,
    /// The location and name of each varying that a vertex shader gives, or that a fragment shader takes.
    pub varyings: Vec<(u32, String)>,
    /// The name of the struct that holds those, if one does.
    pub varyings_type: Option<String>,
    /// For a vertex shader, its triangles if they are proven to cover the target. For a fragment shader, those of
    /// the vertex stage that it was reflected for.
    pub cover: Option<Arc<Cover>>,
    /// Each texture that a fragment shader samples at a level that derivatives choose, with its sampler.
    pub implicit_levels: Vec<(Slot, Slot)>,
    /// The colour locations that a fragment shader writes, ascending.
    pub outputs: Vec<u32>,
    /// Beside [`outputs`](Self::outputs): the kind of number that each holds, and how many.
    pub output_types: Vec<(Number, u8)>,
    /// Whether it can reach `discard`.
    pub discards: bool,
    /// Whether it returns `@builtin(frag_depth)`.
    pub writes_depth: bool,
    /// Whether it returns `@builtin(sample_mask)`.
    pub writes_sample_mask: bool,
    /// [`FULLSCREEN_WGSL`](crate::FULLSCREEN_WGSL) with the uv where this shader takes it, or why that cannot feed it.
    pub fullscreen_wgsl: Result<String, String>,
    /// Why it cannot be folded into a reader of its output.
    pub not_producer: Option<String>,
    /// Why nothing can be folded into it.
    pub not_consumer: Option<String>,
    /// Why it cannot be part of a compute shader.
    pub not_compute: Option<String>,
    /// Why `spirv` cannot compile it as wgpu would.
    pub not_native: Option<String>,
}

/// What a fragment output, a colour format or a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Number {
    /// Floats, which normalised formats take too.
    Float,
    /// Signed integers.
    Sint,
    /// Unsigned integers.
    Uint,
}

impl Number {
    fn of_type(ty: &naga::TypeInner) -> (Self, u8) {
        let number = match ty.scalar_kind() {
            Some(naga::ScalarKind::Sint) => Self::Sint,
            Some(naga::ScalarKind::Uint) => Self::Uint,
            _ => Self::Float,
        };
        (number, if let naga::TypeInner::Vector { size, .. } = ty { *size as u8 } else { 1 })
    }

    /// What a shader must write to a colour format.
    pub fn of_format(format: wgpu_types::TextureFormat) -> Self {
        match format.sample_type(None, None) {
            Some(wgpu_types::TextureSampleType::Sint) => Self::Sint,
            Some(wgpu_types::TextureSampleType::Uint) => Self::Uint,
            _ => Self::Float,
        }
    }
}

pub(crate) fn entry(module: &Module, index: usize, stage: Stage, feed: &Feed) -> Entry {
    let point = &module.ir.entry_points[index];
    let fragment = stage == Stage::Fragment;
    let inputs = interface::inputs(&module.ir, &point.function);
    let results = if fragment { interface::results(&module.ir, &point.function) } else { Vec::new() };
    let returns = |built_in| results.iter().any(|result| *result.binding == naga::Binding::BuiltIn(built_in));
    let (writes_depth, writes_sample_mask) = (returns(BuiltIn::FragDepth), returns(BuiltIn::SampleMask));
    let mut outputs: Vec<u32> = results.iter().filter_map(|result| result.location()).collect();
    outputs.sort_unstable();
    outputs.dedup();
    let typed =
        outputs.iter().filter_map(|&location| results.iter().find(|result| result.location() == Some(location)));
    let output_types = typed.map(|result| Number::of_type(&module.ir.types[result.ty].inner)).collect();

    let attributes = inputs.iter().filter(|_| stage == Stage::Vertex);
    let named = |varying: &interface::Varying| Some((varying.location()?, String::from(varying.name)));
    let attributes: Vec<_> = attributes.filter_map(named).collect();

    let (varyings, carriers) = match stage {
        Stage::Fragment => {
            (inputs.iter().filter_map(named).collect(), point.function.arguments.iter().map(|it| it.ty).collect())
        }
        _ => {
            let results = interface::results(&module.ir, &point.function);
            (results.iter().filter_map(named).collect(), Vec::from_iter(point.function.result.as_ref().map(|it| it.ty)))
        }
    };
    let mut structs = carriers
        .into_iter()
        .map(|ty| &module.ir.types[ty])
        .filter(|ty| matches!(ty.inner, naga::TypeInner::Struct { .. }));

    let standard = match fragment {
        true => fullscreen::standard(&module.ir, &inputs),
        false => Err("it is not a fragment shader".into()),
    };
    let cover = match feed {
        _ if stage == Stage::Vertex && attributes.is_empty() => proof::cover(module, index).map(Arc::new),
        Feed::Standard => standard.as_ref().ok().map(|(cover, _)| Arc::new(cover.clone())),
        Feed::Own(cover) => cover.clone(),
    };
    let effects = Effects::of(&module.ir, &point.function);
    let verdicts = proof::Verdicts::new(module, index, cover.as_deref());
    let mut entry = Entry {
        name: point.name.clone(),
        stage,
        bindings: binding::used(module, index, &verdicts),
        immediate: binding::immediate(module, index),
        workgroup_size: point.workgroup_size,
        has_payload: point.task_payload.is_some(),
        attributes,
        varyings,
        varyings_type: structs.next().and_then(|ty| ty.name.clone()),
        cover,
        implicit_levels: verdicts.implicit_levels().unwrap_or_default().to_vec(),
        outputs,
        output_types,
        discards: effects.discards.is_some(),
        writes_depth,
        writes_sample_mask,
        fullscreen_wgsl: standard.map(|(_, wgsl)| wgsl),
        not_producer: None,
        not_consumer: None,
        not_compute: None,
        not_native: None,
    };
    let at = |(span, why): (Span, String)| module.source.at(span, &why);
    entry.not_native = entry.why_not_native(&effects).map(at);
    entry.not_consumer = entry.why_not_consumer(module, index).map(at);
    let needs_target = [
        (effects.discards_in_loop, "it discards inside a loop"),
        (writes_depth.then_some(effects.returns), "it writes depth"),
        (writes_sample_mask.then_some(effects.returns), "it writes the sample mask"),
    ];
    let neither = entry.not_consumer.clone().or_else(|| first_reason(needs_target).map(at));
    let as_producer = [
        ((results.len() > 1).then_some(effects.returns), "it has several outputs"),
        ((entry.outputs != [0]).then_some(effects.returns), "it writes no colour at @location(0)"),
    ];
    let as_compute = [
        (effects.derivative, "it takes a derivative"),
        (verdicts.implicit_levels().is_none().then_some(Span::UNDEFINED), "its calls are too many to follow"),
        ((results.len() > entry.outputs.len()).then_some(effects.returns), "it has a second blend source"),
    ];
    entry.not_producer = neither.clone().or_else(|| first_reason(as_producer).map(at));
    entry.not_compute = neither.or_else(|| first_reason(as_compute).map(at));
    entry
}

/// `None` for an array whose length the shader leaves open.
fn length(module: &naga::Module, size: naga::ArraySize) -> Option<NonZeroU32> {
    match size.resolve(module.to_ctx()).ok()? {
        naga::proc::IndexableLength::Known(length) => NonZeroU32::new(length),
        naga::proc::IndexableLength::Dynamic => None,
    }
}

fn first_reason<const N: usize>(reasons: [(Option<Span>, &str); N]) -> Option<(Span, String)> {
    reasons.into_iter().find_map(|(span, reason)| Some((span?, reason.into())))
}

impl Entry {
    fn why_not_native(&self, effects: &Effects) -> Option<(Span, String)> {
        let declared = self.bindings.iter().find_map(Binding::exotic);
        let (span, why) = effects.exotic.or(declared.map(|why| (Span::UNDEFINED, why)))?;
        Some((span, why.into()))
    }

    fn why_not_consumer(&self, module: &Module, index: usize) -> Option<(Span, String)> {
        let (point, globals) = (&module.ir.entry_points[index], &module.ir.global_variables);
        let declaration = |name: &String| {
            let global = globals.fetch_if(|global| global.name.as_ref() == Some(name));
            global.map(|global| globals.get_span(global)).unwrap_or_default()
        };
        if let Some(why) = &self.not_native {
            return Some((Span::UNDEFINED, why.clone()));
        }
        let Some(cover) = self.cover.as_ref().filter(|_| self.stage == Stage::Fragment) else {
            let why = self.fullscreen_wgsl.clone().err().filter(|_| !module.has_stage(Stage::Vertex));
            return Some((Span::UNDEFINED, why.unwrap_or("its vertex stage is not known to cover the target".into())));
        };
        if let Some(written) = self.bindings.iter().find(|binding| binding.writes) {
            return Some((declaration(&written.name), format!("it writes to storage (`{}`)", written.name)));
        }
        // It becomes a uniform, whose layout is stricter.
        let nested = self.immediate.as_ref().filter(|immediate| !immediate.layout.is_flat());
        let array = self.bindings.iter().find(|binding| binding.count.is_some());
        fullscreen::unknown_input(&module.ir, &point.function, module.info.get_entry_point(index), cover).or_else(
            || {
                first_reason([
                    (nested.map(|nested| declaration(&nested.name)), "its immediate data holds an array or a struct"),
                    (array.map(|array| declaration(&array.name)), "it uses a binding array"),
                    (point.early_depth_test.map(|_| Span::UNDEFINED), "it forces an early depth test"),
                ])
            },
        )
    }

    /// The global variable behind a binding that is about to stop being a texture, if the proof allows that.
    pub(crate) fn own_pixel_input(
        &self,
        module: &naga::Module,
        wanted: impl Fn(&Binding) -> bool,
    ) -> Option<Result<(&Binding, naga::Handle<naga::GlobalVariable>), ShaderError>> {
        let binding = self.bindings.iter().find(|binding| wanted(binding))?;
        let global = (module.global_variables)
            .fetch_if(|global| global.binding.is_some() && global.name.as_ref() == Some(&binding.name))?;
        Some(match &binding.own_pixel {
            Err(why) if binding.own_pixel_if.is_none() => {
                Err(ShaderError::new(format!("`{}` is not read at its own pixel alone: {why}", binding.name)))
            }
            _ => Ok((binding, global)),
        })
    }
}
