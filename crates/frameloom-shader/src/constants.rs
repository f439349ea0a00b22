//! Values for `override` constants.

use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Scalar, ScalarKind};

use crate::error::{ShaderError, listed};

/// The source with each value as its constant's default. Editing the text keeps what naga's WGSL writer would lose:
/// names, `@align`, `@size` and diagnostics.
pub(crate) fn bake(source: &str, module: &naga::Module, constants: &[(&str, f64)]) -> Result<String, ShaderError> {
    let names = || module.overrides.iter().filter_map(|(_, constant)| constant.name.as_deref());
    if let Some((unknown, _)) = constants.iter().find(|(name, _)| !names().any(|declared| declared == *name)) {
        let declared = listed(names());
        return Err(ShaderError::new(format!("there is no override constant `{unknown}`; the shader has {declared}")));
    }
    let mut edits = Vec::new();
    for (handle, constant) in module.overrides.iter() {
        let span = module.overrides.get_span(handle);
        if let Some((name, value)) = given(constant, constants)
            && let (Some(range), Some(scalar)) = (span.to_range(), module.types[constant.ty].inner.scalar())
        {
            let literal = literal(scalar, value).ok_or_else(|| {
                ShaderError::new(format!("{value} does not fit the type of override constant `{name}`")).at(span)
            })?;
            let line_breaks = "\n".repeat(source[range.clone()].matches('\n').count());
            edits.push((range, format!("override {name} = {literal};{line_breaks}")));
        }
    }
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut baked = source.to_owned();
    for (range, declaration) in edits {
        baked.replace_range(range, &declaration);
    }
    Ok(baked)
}

/// The IR with every override replaced by its value, and without whatever no entry point uses if there was any.
pub(crate) fn resolve(
    module: naga::Module,
    info: ModuleInfo,
    constants: &[(&str, f64)],
) -> Result<(naga::Module, ModuleInfo), ShaderError> {
    if module.overrides.is_empty() {
        return Ok((module, info));
    }
    let mut by_name = module;
    by_name.overrides.iter_mut().for_each(|(_, constant)| constant.id = None);
    let values = constants.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    let (module, info) =
        process_overrides(&by_name, &info, None, &values).map_err(|error| ShaderError::from_chain(&error))?;
    Ok((module.into_owned(), info.into_owned()))
}

/// The last value given wins.
fn given<'a>(constant: &naga::Override, constants: &[(&'a str, f64)]) -> Option<(&'a str, f64)> {
    constants.iter().rfind(|(name, _)| constant.name.as_deref() == Some(name)).copied()
}

/// Converts as WebGPU does for a pipeline's constants.
fn literal(scalar: Scalar, value: f64) -> Option<String> {
    let (whole, bits) = (value.trunc(), i32::from(scalar.width) * 8);
    let half_range = 2f64.powi(bits - 1);
    match (scalar.kind, bits) {
        (ScalarKind::Bool, _) => Some((value != 0.0 && !value.is_nan()).to_string()),
        (ScalarKind::Sint, _) if (-half_range..half_range).contains(&whole) => {
            Some(format!("i{bits}({})", whole as i64))
        }
        (ScalarKind::Uint, _) if (0.0..2.0 * half_range).contains(&whole) => Some(format!("u{bits}({})", whole as u64)),
        (ScalarKind::Float, 16) if value.abs() <= half::f16::MAX.to_f64() => Some(format!("f16({value:?})")),
        (ScalarKind::Float, 32) if (value as f32).is_finite() => Some(format!("f32({value:?})")),
        (ScalarKind::Float, 64) if value.is_finite() => Some(format!("f64({value:?})")),
        _ => None,
    }
}
