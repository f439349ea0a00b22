//! Runs a vertex shader that takes no attributes, to see whether it covers the target.

use naga::valid::GlobalUse;
use naga::{Binding, BuiltIn, Interpolation, TypeInner};

use super::{interpreter, value::Value};
use crate::Module;
use crate::cover::{Cover, Vertex};
use crate::reflect::interface::{self, Varying};

/// A triangle, a list of two or a strip of two, whichever is the first to cover the target.
pub(crate) fn cover(module: &Module, entry: usize) -> Option<Cover> {
    let info = module.info.get_entry_point(entry);
    let mut bindings = module.ir.global_variables.iter().filter(|(_, global)| global.binding.is_some());
    // Another stage with the same triangles could not stand in for this one.
    if bindings.any(|(handle, _)| info[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)) {
        return None;
    }
    let mut vertices = (0..3).map(|index| vertex(module, entry, index)).collect::<Option<Vec<_>>>()?;
    Cover::of(&vertices).or_else(|| {
        vertices.extend((3..6).map_while(|index| vertex(module, entry, index)));
        [6, 4].into_iter().find_map(|count| Cover::of(vertices.get(..count)?))
    })
}

fn vertex(module: &Module, entry: usize, index: usize) -> Option<Vertex> {
    let function = &module.ir.entry_points[entry].function;
    let arguments = super::arguments(&module.ir, function, |input| match input.binding {
        Binding::BuiltIn(BuiltIn::VertexIndex) => Value::constant(index as f64),
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Value::constant(0.0),
        _ => Value::PLAIN,
    });
    let (result, findings) = interpreter::run(module, entry, &arguments);
    if findings.gave_up.is_some() {
        return None;
    }
    let (mut position, mut varyings) = (None, Vec::new());
    let is_struct = function.result.as_ref()?.binding.is_none();
    for (member, Varying { ty, binding, .. }) in interface::results(&module.ir, function).into_iter().enumerate() {
        let value = if is_struct { result.part(member) } else { result.clone() };
        let lanes = if let TypeInner::Vector { size, .. } = module.ir.types[ty].inner { size as usize } else { 1 };
        let numbers: Vec<_> = (0..lanes).map(|lane| value.part(lane).number()).collect();
        match *binding {
            Binding::BuiltIn(BuiltIn::Position { .. }) => {
                position = numbers.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok();
            }
            Binding::BuiltIn(BuiltIn::PointSize) => {}
            // Clip distances may cut a part away.
            Binding::BuiltIn(_) => return None,
            Binding::Location { location, interpolation, .. } => {
                let smooth = matches!(interpolation, None | Some(Interpolation::Perspective | Interpolation::Linear));
                varyings.push((location, smooth, numbers));
            }
        }
    }
    Some(Vertex { position: position?, varyings })
}
