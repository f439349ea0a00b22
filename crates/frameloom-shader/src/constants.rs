//! Values for `override` constants.

use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Scalar, ScalarKind};

use crate::error::{ShaderError, listed};

/// The source with each value as its constant's default. Editing the text keeps what naga's WGSL writer would lose:
/// names, `@align`, `@size` and diagnostics.
pub(crate) fn bake(source: &str, module: &naga::Module, constants: &[(&str, f64)]) -> Result<String, ShaderError> {
    let mut edits = Vec::new();
    for (handle, constant) in module.overrides.iter() {
        let span = module.overrides.get_span(handle);
        if let Some((name, value)) = constant.name.as_ref().zip(given(constant, constants))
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

/// An entry point that uses an override with no value, or with one that it cannot work with.
pub(crate) struct Unsettled {
    pub stage: naga::ShaderStage,
    pub name: String,
    pub error: ShaderError,
}

/// The IR with every override replaced by its value, and without whatever no entry point uses if there was any.
///
/// As in wgpu, an entry point needs only the overrides that it uses. Those that lack one are left out, unless all do.
pub(crate) fn resolve(
    mut module: naga::Module,
    info: ModuleInfo,
    constants: &[(&str, f64)],
) -> Result<(naga::Module, ModuleInfo, Vec<Unsettled>), ShaderError> {
    let overrides = || module.overrides.iter().map(|(_, constant)| constant);
    if let Some((unknown, _)) = constants.iter().find(|(key, _)| !overrides().any(|it| is_called(it, key))) {
        let declared = listed(overrides().filter_map(|constant| constant.name.as_deref()));
        return Err(ShaderError::new(format!("there is no override constant `{unknown}`; the shader has {declared}")));
    }
    if module.overrides.is_empty() {
        return Ok((module, info, Vec::new()));
    }
    let values = overrides().filter_map(|constant| constant.name.clone().zip(given(constant, constants))).collect();
    module.overrides.iter_mut().for_each(|(_, constant)| constant.id = None);
    let settle = |module: &naga::Module, only| match process_overrides(module, &info, only, &values) {
        Ok((module, info)) => Ok((module.into_owned(), info.into_owned())),
        Err(error) => Err(ShaderError::from_chain(&error)),
    };
    let first_error = match settle(&module, None) {
        Ok((module, info)) => return Ok((module, info, Vec::new())),
        Err(error) => error,
    };
    let mut unsettled = Vec::new();
    for naga::EntryPoint { stage, name, .. } in &module.entry_points {
        let error = settle(&module, Some((*stage, name))).err();
        unsettled.extend(error.map(|error| Unsettled { stage: *stage, name: name.clone(), error }));
    }
    let mut rest = module.clone();
    rest.entry_points.retain(|entry| !unsettled.iter().any(|it| (it.stage, &it.name) == (entry.stage, &entry.name)));
    if rest.entry_points.is_empty() {
        return Err(first_error);
    }
    settle(&rest, None).map(|(module, info)| (module, info, unsettled))
}

fn is_called(constant: &naga::Override, key: &str) -> bool {
    constant.name.as_deref() == Some(key) || constant.id.is_some_and(|id| key.parse() == Ok(id))
}

/// The last value given wins.
fn given(constant: &naga::Override, constants: &[(&str, f64)]) -> Option<f64> {
    constants.iter().rfind(|(key, _)| is_called(constant, key)).map(|&(_, value)| value)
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
