//! The proof that a texture is read only at the fragment's own pixel.
//!
//! The shader is run on symbols instead of numbers (`value`, `polynomial`, `arithmetic`), following every call and
//! variable (`interpreter`, `expression`, `memory`), and each use of a texture is judged by the symbols that reach it
//! (`access`). What is not understood is opaque, and an opaque coordinate is refused. A coordinate that is the own
//! pixel's only for some sizes or uniform values gives a `condition`.

mod access;
mod arithmetic;
mod condition;
mod expression;
mod fold;
mod interpreter;
mod memory;
mod polynomial;
mod value;
mod vertex;

use std::sync::Arc;

use naga::{BuiltIn, FastHashMap, GlobalVariable, Handle, ImageClass, ImageDimension, Span, TypeInner};

use self::condition::Assumption;
pub use self::condition::{Condition, Facts};
pub use self::polynomial::Slot;
use self::polynomial::{Polynomial, Symbol};
use self::value::{Formula, Texels, Value};
pub(crate) use self::vertex::cover;
use crate::Module;
use crate::cover::{Cover, Plane};
use crate::reflect::interface::{self, Varying};

type Texture = Handle<GlobalVariable>;

/// What a call does that the proof cannot accept.
#[derive(Clone, Copy)]
struct Obstacle {
    span: Span,
    why: &'static str,
}

/// The first obstacle of each kind for one texture.
#[derive(Default)]
struct Finding {
    /// A read of another pixel, which counts only if its result is [visible](Findings::visible).
    elsewhere: Option<Obstacle>,
    derivative: Option<Obstacle>,
    /// What stands in the way where an assumption fails.
    assumed: Option<Obstacle>,
    assumptions: Vec<Assumption>,
    /// The assumptions of the first coordinate that needed any.
    guessed: Option<Vec<Assumption>>,
    /// Whether a coordinate comes from the vertex stage.
    varying: bool,
    /// Whether the reads so far are upside down.
    mirrored: Option<bool>,
    /// How often the run has read it. A read in a loop counts at least twice.
    reads: usize,
}

impl Finding {
    fn assume(&mut self, assumption: Assumption, obstacle: Obstacle) {
        self.assumed.get_or_insert(obstacle);
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

#[derive(Default)]
struct Findings {
    textures: FastHashMap<Texture, Finding>,
    /// What reaches an output, a condition or memory.
    visible: Texels,
    /// Each texture that is sampled at a level that derivatives choose, with its sampler.
    implicit_levels: Vec<(Slot, Slot)>,
    gave_up: Option<Span>,
}

impl Findings {
    fn of(&mut self, texture: Texture) -> &mut Finding {
        self.textures.entry(texture).or_default()
    }
}

/// The outcome for one texture: see the fields of [`Binding`](crate::Binding).
pub(crate) struct Verdict {
    pub own_pixel: Result<(), String>,
    pub by_position: bool,
    pub condition: Option<Arc<Condition>>,
}

/// The outcome for every texture of one entry point.
pub(crate) struct Verdicts<'a> {
    module: &'a Module,
    /// Why the entry point has no pixel to call its own.
    no_pixel: Option<&'static str>,
    per_sample: bool,
    findings: Findings,
}

impl<'a> Verdicts<'a> {
    /// `cover` is what the vertex stage is known to give.
    pub fn new(module: &'a Module, entry: usize, cover: Option<&Cover>) -> Self {
        let (point, info) = (&module.ir.entry_points[entry], module.info.get_entry_point(entry));
        let uses =
            |space| module.ir.global_variables.iter().any(|(handle, it)| it.space == space && !info[handle].is_empty());
        let no_pixel = (point.stage != naga::ShaderStage::Fragment).then_some("it is not read by a fragment shader");
        let per_sample = interface::inputs(&module.ir, &point.function).iter().any(Varying::is_off_centre);
        let mut findings = Findings::default();
        if no_pixel.is_none() && !module.is_fused && uses(naga::AddressSpace::Handle) {
            let arguments = arguments(&module.ir, &point.function, |varying| input(varying, cover));
            findings = interpreter::run(module, entry, &arguments).1;
        }
        Self { module, no_pixel, per_sample, findings }
    }

    /// `None` if the run did not see them all.
    pub fn implicit_levels(&self) -> Option<&[(Slot, Slot)]> {
        (self.no_pixel.is_none() && self.findings.gave_up.is_none()).then_some(&self.findings.implicit_levels)
    }

    pub fn is_read_once(&self, texture: Texture) -> bool {
        self.findings.textures.get(&texture).is_some_and(|finding| finding.reads == 1)
    }

    pub fn of(&self, texture: Texture) -> Verdict {
        let refused = |why| Verdict { own_pixel: Err(why), by_position: false, condition: None };
        if let Some(why) = self.unfit(texture) {
            return refused(why.into());
        }
        let describe = |Obstacle { span, why }| self.module.source.cite(span, why);
        let nothing = Finding::default();
        let finding = self.findings.textures.get(&texture).unwrap_or(&nothing);
        let gave_up =
            self.findings.gave_up.map(|span| Obstacle { span, why: "makes calls too many or too deep to follow" });
        let elsewhere = finding.elsewhere.filter(|_| self.findings.visible.has_elsewhere(texture));
        if let Some(obstacle) = gave_up.or(elsewhere).or(finding.derivative) {
            return refused(describe(obstacle));
        }
        let by_position = !finding.varying;
        let why = match finding.assumed {
            Some(obstacle) => describe(obstacle),
            None if self.per_sample => "the shader runs once for each sample, or off the pixel's centre".into(),
            None => return Verdict { own_pixel: Ok(()), by_position, condition: None },
        };
        let mirrored = finding.mirrored == Some(true);
        let one_sample = self.per_sample.then_some(Assumption::OneSample);
        let assumptions = finding.assumptions.iter().cloned().chain(one_sample).collect();
        Verdict { condition: Some(Arc::new(Condition { assumptions, by_position, mirrored })), ..refused(why) }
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

/// The arguments of an entry point, from a value for each of its inputs.
fn arguments(module: &naga::Module, function: &naga::Function, input: impl Fn(&Varying) -> Value) -> Vec<Value> {
    let argument = |argument: &naga::FunctionArgument| match &interface::of_argument(module, argument)[..] {
        [only] if argument.binding.is_some() => input(only),
        members => Value::parts(members.iter().map(&input)),
    };
    function.arguments.iter().map(argument).collect()
}

fn input(varying: &Varying, cover: Option<&Cover>) -> Value {
    if let naga::Binding::BuiltIn(BuiltIn::Position { .. }) = varying.binding {
        let [x, y] = [0, 1].map(|axis| Value::symbol(Symbol::Centre(axis)));
        return Value::parts([x, y, Value::PLAIN, Value::PLAIN]);
    }
    let planes = varying.location().zip(cover).and_then(|(location, cover)| cover.planes(location));
    let component = |plane: &Option<Plane>| plane.and_then(interpolated).unwrap_or(Value::PLAIN);
    match planes {
        Some([scalar]) => component(scalar),
        Some(planes) => Value::parts(planes.iter().map(component)),
        None => Value::PLAIN,
    }
}

fn interpolated(plane: Plane) -> Option<Value> {
    let mut polynomial = Polynomial::constant(plane.origin);
    for (axis, slope) in plane.slopes.into_iter().enumerate() {
        let per_pixel = Polynomial::symbol(Symbol::Target(axis)).reciprocal()?.times(&Polynomial::constant(slope));
        polynomial = polynomial.plus(&per_pixel.times(&Polynomial::symbol(Symbol::Centre(axis))));
    }
    Formula { varying: true, ..Formula::new(polynomial, false) }.into_value()
}
