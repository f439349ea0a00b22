//! The inputs and outputs of an entry point, with structs taken apart.

use naga::{Binding, BuiltIn, Function, Handle, Interpolation, Sampling, Scalar, Type, TypeInner, VectorSize};

/// One value that enters or leaves a stage.
pub(crate) struct Varying<'a> {
    pub name: &'a str,
    pub ty: Handle<Type>,
    pub binding: &'a Binding,
}

/// What the full-screen vertex stage gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Position,
    Uv,
}

impl Varying<'_> {
    pub fn location(&self) -> Option<u32> {
        match *self.binding {
            Binding::Location { location, .. } => Some(location),
            Binding::BuiltIn(_) => None,
        }
    }

    pub fn as_fullscreen(&self, module: &naga::Module) -> Option<Input> {
        let vec2f = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 };
        match *self.binding {
            Binding::BuiltIn(BuiltIn::Position { .. }) => Some(Input::Position),
            Binding::Location {
                location: 0,
                interpolation: None | Some(Interpolation::Perspective),
                sampling: None | Some(Sampling::Center),
                per_primitive: false,
                ..
            } if module.types[self.ty].inner == vec2f => Some(Input::Uv),
            _ => None,
        }
    }

    /// Whether taking this input makes the shader run once for each sample.
    pub fn is_per_sample(&self) -> bool {
        matches!(
            self.binding,
            Binding::BuiltIn(BuiltIn::SampleIndex) | Binding::Location { sampling: Some(Sampling::Sample), .. }
        )
    }
}

/// One argument: itself, or its members if it is a struct.
pub(crate) fn of_argument<'a>(module: &'a naga::Module, argument: &'a naga::FunctionArgument) -> Vec<Varying<'a>> {
    flatten(module, argument.name.as_deref(), argument.ty, argument.binding.as_ref())
}

pub(crate) fn inputs<'a>(module: &'a naga::Module, function: &'a Function) -> Vec<Varying<'a>> {
    function.arguments.iter().flat_map(|argument| of_argument(module, argument)).collect()
}

pub(crate) fn results<'a>(module: &'a naga::Module, function: &'a Function) -> Vec<Varying<'a>> {
    function.result.iter().flat_map(|result| flatten(module, None, result.ty, result.binding.as_ref())).collect()
}

fn flatten<'a>(
    module: &'a naga::Module,
    name: Option<&'a str>,
    ty: Handle<Type>,
    binding: Option<&'a Binding>,
) -> Vec<Varying<'a>> {
    match (binding, &module.types[ty].inner) {
        (Some(binding), _) => vec![Varying { name: name.unwrap_or_default(), ty, binding }],
        (None, TypeInner::Struct { members, .. }) => members
            .iter()
            .flat_map(|member| flatten(module, member.name.as_deref(), member.ty, member.binding.as_ref()))
            .collect(),
        (None, _) => Vec::new(),
    }
}
