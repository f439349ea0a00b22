//! The proof that a texture is read only at the fragment's own pixel.
//!
//! The shader is run on symbols instead of numbers (`value`), following every call (`interpreter`, `expression`), and
//! each use of a texture is judged by the symbols that reach it (`access`). What is not understood is unknown, and
//! an unknown coordinate is refused.

mod access;
mod expression;
mod interpreter;
mod value;

use naga::{FastHashMap, GlobalVariable, Handle, ImageClass, ImageDimension, Span, TypeInner};

use crate::Module;
use crate::reflect::interface::Varying;

type Texture = Handle<GlobalVariable>;

/// What a call does that the proof cannot accept.
#[derive(Clone, Copy)]
struct Refusal {
    span: Span,
    why: &'static str,
}

/// The first refusal for each texture, and the first that holds for them all.
#[derive(Default)]
struct Findings {
    each: FastHashMap<Texture, Refusal>,
    all: Option<Refusal>,
}

impl Findings {
    fn against(&self, texture: Texture) -> Option<Refusal> {
        self.each.get(&texture).copied().or(self.all)
    }
}

/// The outcome for every texture of one entry point.
pub(crate) struct Verdicts<'a> {
    module: &'a Module,
    /// Why the entry point has no pixel to call its own.
    no_pixel: Option<&'static str>,
    by_position: Findings,
    /// With the full-screen uv trusted too, where the shader can have it.
    with_uv: Option<Findings>,
}

impl<'a> Verdicts<'a> {
    pub fn new(module: &'a Module, entry: usize, inputs: &[Varying], fullscreen: bool) -> Self {
        let no_pixel = if module.ir.entry_points[entry].stage != naga::ShaderStage::Fragment {
            Some("it is not read by a fragment shader")
        } else {
            let (globals, info) = (&module.ir.global_variables, module.info.get_entry_point(entry));
            let mut used = globals.iter().filter(|&(handle, _)| !info[handle].is_empty());
            // A subpass input's size travels in the same push constants.
            let immediate = used.any(|(_, global)| global.space == naga::AddressSpace::Immediate);
            (inputs.iter().any(Varying::is_per_sample).then_some("the shader runs once for each sample"))
                .or(immediate.then_some("the shader takes immediate data"))
        };
        if no_pixel.is_some() {
            return Self { module, no_pixel, by_position: Findings::default(), with_uv: None };
        }
        let takes_uv = fullscreen && inputs.iter().any(|input| input.location().is_some());
        let with_uv = takes_uv.then(|| interpreter::run(module, entry, true));
        Self { module, no_pixel, by_position: interpreter::run(module, entry, false), with_uv }
    }

    pub fn own_pixel(&self, texture: Texture) -> Result<(), String> {
        if let Some(why) = self.unfit(texture) {
            return Err(why.into());
        }
        match self.with_uv.as_ref().unwrap_or(&self.by_position).against(texture) {
            Some(Refusal { span, why }) => Err(format!("`{}` {why}", self.module.quote(span))),
            None => Ok(()),
        }
    }

    pub fn by_position(&self, texture: Texture) -> bool {
        let mut findings = self.with_uv.iter().chain([&self.by_position]);
        self.unfit(texture).is_none() && findings.all(|findings| findings.against(texture).is_none())
    }

    fn unfit(&self, texture: Texture) -> Option<&'static str> {
        let ir = &self.module.ir;
        match ir.types[ir.global_variables[texture].ty].inner {
            TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class } => match class {
                ImageClass::Storage { .. } => Some("it is a storage texture"),
                ImageClass::External => Some("it is an external texture"),
                _ if class.is_multisampled() => Some("it is multisampled"),
                _ => self.no_pixel,
            },
            _ => Some("it is not a plain 2D texture"),
        }
    }
}
