//! Checks Rust values against the WGSL types that read them, and finds fields by name.
//!
//! Each error continues a sentence that starts with the binding's name.

use frameloom_shader::{DataKind, DataLayout, Number};

use crate::device::Span;

/// The Rust type of a value for a shader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataType(&'static str);

impl DataType {
    #[inline]
    pub fn of<T>() -> Self {
        Self(std::any::type_name::<T>())
    }

    /// True only for the same type. One type may have several names in memory, so `false` says nothing.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    /// The type inside any arrays. glam keeps its types in modules that are named after their numbers.
    fn element(self) -> &'static str {
        let element = self.0.trim_start_matches('[').split(';').next().unwrap_or_default();
        match element.strip_prefix("glam::") {
            Some(path) => path.split("::").next().unwrap_or_default(),
            None => element,
        }
    }

    /// Refuses numbers that the shader would read as garbage. A literal without a suffix is the usual cause.
    fn check_numbers(self, layout: &DataLayout) -> Result<(), String> {
        let (element, wgsl) = (self.element(), &layout.wgsl);
        let has = |float: bool, bytes: u8| {
            any_number(layout, &|number, width| (number == Number::Float) == float && width == bytes)
        };
        let problem = match element {
            "f64" if !has(true, 8) => "a bare literal such as 0.5 is f64, so write 0.5f32",
            "f32" if !has(true, 4) && has(false, 4) => "integers are read, so write 1u32 or 1i32",
            "i32" | "u32" if !has(false, 4) && has(true, 4) => {
                "floats are read, and a bare literal such as 1 is i32, so write 1f32"
            }
            "f32" if !has(true, 4) => "convert it to the numbers that the shader reads",
            "i64" | "u64" if !has(false, 8) => "convert it with `as`, or give its bits through `bytemuck::cast`",
            // Half floats are handed over as their bits.
            "i16" | "u16" if !has(false, 2) && !has(true, 2) => {
                "convert it with `as`, or give its bits through `bytemuck::cast`"
            }
            "usize" | "isize" | "i128" | "u128" | "i8" | "bool" | "char" => "convert it with `as`",
            _ => return Ok(()),
        };
        Err(format!("is given {element} for its {wgsl}: {problem}"))
    }
}

fn any_number(layout: &DataLayout, wanted: &dyn Fn(Number, u8) -> bool) -> bool {
    match &layout.kind {
        DataKind::Numbers { number, width, .. } => wanted(*number, *width),
        DataKind::Array { element, .. } => any_number(element, wanted),
        DataKind::Struct(members) => members.iter().any(|(_, _, member)| any_number(member, wanted)),
    }
}

/// Where the last member ends.
fn unpadded_size(layout: &DataLayout) -> usize {
    match &layout.kind {
        DataKind::Struct(members) => members.last().map_or(0, |(_, at, last)| *at as usize + unpadded_size(last)),
        _ => layout.size as usize,
    }
}

fn describe_offsets(layout: &DataLayout) -> String {
    match &layout.kind {
        DataKind::Struct(members) => {
            let members = members.iter().map(|(name, at, member)| format!("`{name}: {}` at {at}", member.wgsl));
            format!(", with {}", members.collect::<Vec<_>>().join(", "))
        }
        DataKind::Array { stride, .. } => format!(", with an element every {stride}"),
        DataKind::Numbers { columns: 1, .. } => String::new(),
        DataKind::Numbers { column_stride, .. } => format!(", with a column every {column_stride}"),
    }
}

/// Checks a whole value of `bytes` bytes. It may differ from WGSL's size only by padding at its end, unless the shader
/// reads a `prefix` of it.
pub(crate) fn check_value(layout: &DataLayout, ty: DataType, bytes: usize, prefix: bool) -> Result<(), String> {
    ty.check_numbers(layout)?;
    let mend = if bytes < unpadded_size(layout) {
        "match that layout, padding included"
    } else if bytes > (layout.size as usize).next_multiple_of(16) && !prefix {
        "match that layout, or bind `uniform.prefix()` if the shader declares only the value's start"
    } else {
        return Ok(());
    };
    let (wgsl, size, offsets) = (&layout.wgsl, layout.size, describe_offsets(layout));
    Err(format!("is given {bytes} bytes, and in WGSL `{wgsl}` has {size} bytes{offsets}: {mend}"))
}

/// The range that a binding with a dynamic offset shows at offset 0: one without an end has room to move.
pub(super) fn dynamic_span(span: Span, layout: &DataLayout) -> Result<Span, String> {
    fn is_open(layout: &DataLayout) -> bool {
        match &layout.kind {
            DataKind::Struct(members) => members.last().is_some_and(|(_, _, last)| is_open(last)),
            DataKind::Array { count, .. } => count.is_none(),
            DataKind::Numbers { .. } => false,
        }
    }
    if span.size.is_none() && is_open(layout) {
        return Err("has a dynamic offset and no length in the shader: bind a range with an end".into());
    }
    Ok(Span { size: span.size.or(Some(layout.size.into())), ..span })
}

/// Splits `lights[2].color` into the variable's name and the path within it.
#[inline]
pub(crate) fn split_path(name: &str) -> (&str, &str) {
    name.split_at(name.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(name.len()))
}

/// The offset and the layout of the part at a path such as `[2].color`.
fn find_field<'a>(mut layout: &'a DataLayout, mut path: &str) -> Result<(usize, &'a DataLayout), String> {
    let mut offset = 0;
    while let Some(first) = path.chars().next() {
        let (step, rest) = split_path(&path[1..]);
        match (&layout.kind, first) {
            (DataKind::Struct(members), '.') => {
                let Some((_, at, member)) = members.iter().find(|(name, ..)| name == step) else {
                    let names: Vec<_> = members.iter().map(|(name, ..)| name).collect();
                    return Err(format!("has no field {step:?} in `{}`: set one of {names:?}", layout.wgsl));
                };
                (offset, layout) = (offset + *at as usize, member);
            }
            (DataKind::Array { element, stride, count }, '[') => {
                let index = step.strip_suffix(']').and_then(|index| index.parse::<u32>().ok());
                let Some(index) = index.filter(|&index| index < count.unwrap_or(1)) else {
                    return Err(format!("has no element `[{step}` in `{}`: count from 0", layout.wgsl));
                };
                (offset, layout) = (offset + (index * stride) as usize, element);
            }
            _ => return Err(format!("has no part `{first}{step}` in `{}`: set that whole", layout.wgsl)),
        }
        path = rest;
    }
    Ok((offset, layout))
}

/// Writes one field into the `bytes` of a whole value, which are at least as many as [`check_value`] asks for.
pub(crate) fn write_field(
    bytes: &mut [u8],
    layout: &DataLayout,
    path: &str,
    (value, ty): (&[u8], DataType),
) -> Result<(), String> {
    let (offset, field) = find_field(layout, path)?;
    let in_field = |problem| format!("at `{path}` {problem}");
    ty.check_numbers(field).map_err(in_field)?;
    let (target, size) = (&mut bytes[offset..], unpadded_size(field));
    let mut most = field.size as usize;
    if let DataKind::Numbers { width, rows: 3, columns, column_stride, .. } = field.kind {
        let column = 3 * usize::from(width);
        // Rust packs the columns that WGSL pads.
        if value.len() == column * usize::from(columns) {
            for (to, from) in target.chunks_mut(column_stride as usize).zip(value.chunks(column)) {
                to[..column].copy_from_slice(from);
            }
            return Ok(());
        }
        // A fourth lane is padding, and another field may lie there.
        most = most.next_multiple_of(4 * usize::from(width));
    }
    if !(size..=most).contains(&value.len()) {
        let (given, wgsl, offsets) = (value.len(), &field.wgsl, describe_offsets(field));
        return Err(in_field(format!("is given {given} bytes, and `{wgsl}` has {size}{offsets}: give it that type")));
    }
    target[..size].copy_from_slice(&value[..size]);
    Ok(())
}
