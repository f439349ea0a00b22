//! How a fragment shader's inputs fit a full-screen vertex stage.

use naga::common::wgsl::ToWgsl;
use naga::valid::FunctionInfo;
use naga::{Binding, BuiltIn, Expression, Function, Interpolation, Sampling, Scalar, Span, TypeInner, VectorSize};

use super::interface::{self, Varying};
use crate::FULLSCREEN_WGSL;
use crate::cover::Cover;

/// The graph's own vertex stage for these inputs. It gives one `vec2f`, wherever and however the shader takes it.
pub(super) fn standard(module: &naga::Module, inputs: &[Varying]) -> Result<(Cover, String), String> {
    let vec2f = TypeInner::Vector { size: VectorSize::Bi, scalar: Scalar::F32 };
    let mut uv = None;
    for input in inputs {
        let Binding::Location { location, interpolation, sampling, .. } = *input.binding else { continue };
        let interpolation = interpolation.unwrap_or(Interpolation::Perspective);
        let smooth = matches!(interpolation, Interpolation::Perspective | Interpolation::Linear);
        if uv.replace((location, interpolation, sampling)).is_some() || !smooth || module.types[input.ty].inner != vec2f
        {
            let given = "the full-screen stage gives only one interpolated vec2f";
            return Err(format!("it takes `{}` at @location({location}), but {given}", input.name));
        }
    }
    let (location, interpolation, sampling) = uv.unwrap_or((0, Interpolation::Perspective, Some(Sampling::Center)));
    let attribute = match (interpolation, sampling) {
        (Interpolation::Perspective, Some(Sampling::Center)) => String::new(),
        (_, Some(sampling)) => format!(" @interpolate({}, {})", interpolation.to_wgsl(), sampling.to_wgsl()),
        (_, None) => format!(" @interpolate({})", interpolation.to_wgsl()),
    };
    Ok((
        Cover::standard(location),
        FULLSCREEN_WGSL.replace("@location(0)", &format!("@location({location}){attribute}")),
    ))
}

/// The first input that the shader uses and a fused shader could not give it, with the reason.
pub(super) fn unknown_input(
    module: &naga::Module,
    function: &Function,
    info: &FunctionInfo,
    cover: &Cover,
) -> Option<(Span, String)> {
    for (index, argument) in function.arguments.iter().enumerate() {
        for (member, input) in interface::of_argument(module, argument).iter().enumerate() {
            let is_known = match *input.binding {
                Binding::BuiltIn(
                    BuiltIn::Position { .. } | BuiltIn::SampleIndex | BuiltIn::SampleMask | BuiltIn::ViewIndex,
                ) => true,
                Binding::BuiltIn(BuiltIn::FrontFacing) => cover.faces_front().is_some(),
                Binding::BuiltIn(BuiltIn::PrimitiveIndex) => cover.vertices() == 3,
                Binding::BuiltIn(_) => false,
                Binding::Location { location, .. } => {
                    cover.planes(location).is_some_and(|planes| planes.iter().all(Option::is_some))
                }
            };
            let member = argument.binding.is_none().then_some(member as u32);
            if !is_known && let Some(span) = first_use(function, info, index as u32, member) {
                let why =
                    format!("it uses the input `{}`, which does not follow from the pixel's place alone", input.name);
                return Some((span, why));
            }
        }
    }
    None
}

/// Any use of a struct but the access of another member counts as a use of this one.
fn first_use(function: &Function, info: &FunctionInfo, argument: u32, member: Option<u32>) -> Option<Span> {
    let expressions = &function.expressions;
    for (whole, _) in expressions.iter().filter(|(_, it)| **it == Expression::FunctionArgument(argument)) {
        let mut other_members = 0;
        for (handle, expression) in expressions.iter() {
            match *expression {
                Expression::AccessIndex { base, index } if base == whole && Some(index) == member => {
                    return Some(expressions.get_span(handle));
                }
                Expression::AccessIndex { base, .. } if base == whole && member.is_some() => other_members += 1,
                _ => {}
            }
        }
        if info[whole].ref_count > other_members {
            return Some(expressions.get_span(whole));
        }
    }
    None
}
