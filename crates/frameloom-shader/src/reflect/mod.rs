//! What an entry point needs and does.

mod binding;
mod effects;
pub(crate) mod interface;
mod layout;

use std::num::NonZeroU32;

use naga::BuiltIn;

pub use binding::{Binding, Immediate};
use effects::Effects;
use interface::Input;
pub use layout::{DataKind, DataLayout};

use crate::{Module, ShaderError, Stage, proof};

/// A reflected entry point. The `not_` fields hold reasons that read after the node's name, such as "it discards".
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
    /// The location and name of each attribute that a vertex shader takes.
    pub attributes: Vec<(u32, String)>,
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
    /// Why [`FULLSCREEN_WGSL`](crate::FULLSCREEN_WGSL) cannot feed it.
    pub not_fullscreen: Option<String>,
    /// Why it cannot be folded into a reader of its output.
    pub not_producer: Option<String>,
    /// Why nothing can be folded into it.
    pub not_consumer: Option<String>,
    /// Why `spirv` cannot compile it as wgpu would.
    pub not_native: Option<String>,
}

/// What a fragment output, a colour format or a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub(crate) fn entry(module: &Module, index: usize, stage: Stage) -> Result<Entry, ShaderError> {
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
    let attributes = attributes.filter_map(|input| Some((input.location()?, input.name.into()))).collect();

    let not_fullscreen = if fragment {
        inputs.iter().find_map(|input| input.not_fullscreen(&module.ir))
    } else {
        Some("it is not a fragment shader".into())
    };
    let effects = Effects::of(&module.ir, &point.function);
    let verdicts = proof::Verdicts::new(module, index, &inputs, not_fullscreen.is_none());
    let bindings = binding::used(module, index, &verdicts);
    let immediate = binding::immediate(module, index);

    let meshes = matches!(stage, Stage::Task | Stage::Mesh).then_some("it is a mesh or task shader");
    let not_native = meshes.or(effects.exotic).or_else(|| bindings.iter().find_map(Binding::exotic)).map(String::from);
    let not_consumer = (not_fullscreen.clone())
        .or_else(|| not_native.clone())
        .or_else(|| {
            let other = inputs.iter().find(|input| input.as_fullscreen(&module.ir).is_none());
            other.map(|input| format!("it takes the built-in value `{}`", input.name))
        })
        .or_else(|| {
            let written = bindings.iter().find(|binding| binding.writes);
            written.map(|binding| format!("it writes to storage (`{}`)", binding.name))
        })
        .or_else(|| {
            first_reason([
                (immediate.is_some(), "it takes immediate data"),
                (bindings.iter().any(|binding| binding.count.is_some()), "it uses a binding array"),
                (point.early_depth_test.is_some(), "it forces an early depth test"),
                (effects.stores_builtin_struct, "it keeps the result of modf or frexp in a `var`; use `let`"),
            ])
        });
    let not_producer = not_consumer.clone().or_else(|| {
        first_reason([
            (effects.discards, "it discards"),
            (writes_depth, "it writes depth"),
            (writes_sample_mask, "it writes the sample mask"),
            (results.len() > 1, "it has several outputs"),
            (outputs != [0], "it writes no colour at @location(0)"),
        ])
    });
    Ok(Entry {
        name: point.name.clone(),
        stage,
        bindings,
        immediate,
        workgroup_size: point.workgroup_size,
        attributes,
        outputs,
        output_types,
        discards: effects.discards,
        writes_depth,
        writes_sample_mask,
        not_fullscreen,
        not_producer,
        not_consumer,
        not_native,
    })
}

/// `None` for an array whose length the shader leaves open.
fn length(module: &naga::Module, size: naga::ArraySize) -> Option<NonZeroU32> {
    match size.resolve(module.to_ctx()).ok()? {
        naga::proc::IndexableLength::Known(length) => NonZeroU32::new(length),
        naga::proc::IndexableLength::Dynamic => None,
    }
}

fn first_reason<const N: usize>(reasons: [(bool, &str); N]) -> Option<String> {
    reasons.into_iter().find(|&(applies, _)| applies).map(|(_, reason)| reason.into())
}

impl Entry {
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
            Ok(()) => Ok((binding, global)),
            Err(why) => Err(ShaderError::new(format!("`{}` is not read at its own pixel alone: {why}", binding.name))),
        })
    }
}

impl interface::Varying<'_> {
    fn not_fullscreen(&self, module: &naga::Module) -> Option<String> {
        let location = self.location()?;
        (self.as_fullscreen(module) != Some(Input::Uv)).then(|| {
            format!(
                "it takes `{}` at @location({location}), but the full-screen stage gives only a vec2f at @location(0), \
                 with the default interpolation",
                self.name
            )
        })
    }
}
