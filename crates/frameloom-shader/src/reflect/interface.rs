//! The inputs and outputs of an entry point, with structs taken apart.

use naga::{Binding, BuiltIn, Function, Handle, Sampling, Type, TypeInner};

/// One value that enters or leaves a stage.
pub(crate) struct Varying<'a> {
    pub name: &'a str,
    pub ty: Handle<Type>,
    pub binding: &'a Binding,
}

impl Varying<'_> {
    pub fn location(&self) -> Option<u32> {
        match *self.binding {
            Binding::Location { location, .. } => Some(location),
            Binding::BuiltIn(_) => None,
        }
    }

    /// Whether, with several samples, this input is not taken at the pixel's centre or makes the shader run for each.
    pub fn is_off_centre(&self) -> bool {
        matches!(
            self.binding,
            Binding::BuiltIn(BuiltIn::SampleIndex)
                | Binding::Location { sampling: Some(Sampling::Sample | Sampling::Centroid), .. }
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
