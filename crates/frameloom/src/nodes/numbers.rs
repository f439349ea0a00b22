//! Catches parameters whose numbers a shader would read as garbage. A literal without a suffix is the usual cause.

use frameloom_shader::Number;

/// A Rust type of parameters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numbers(&'static str);

impl Numbers {
    #[inline]
    pub fn of<T>() -> Self {
        Self(std::any::type_name::<T>())
    }

    /// The type inside any arrays.
    fn element(self) -> &'static str {
        self.0.trim_start_matches('[').split(';').next().unwrap_or_default()
    }

    /// `None` for what may hold anything: a struct, or bytes.
    fn kind(self) -> Option<Number> {
        match self.element() {
            "f32" => Some(Number::Float),
            "i32" => Some(Number::Sint),
            "u32" => Some(Number::Uint),
            _ => None,
        }
    }

    /// Why they cannot stand where numbers of this kind are read. It continues "it is given ".
    pub fn misfit(self, read: Option<Number>) -> Option<String> {
        let (element, is_float) = (self.element(), |number| number == Number::Float);
        let problem = match self.kind().zip(read) {
            _ if element == "f64" => "which WGSL lacks: a bare literal such as 0.5 is f64, so write 0.5f32",
            Some((given, read)) if is_float(given) == is_float(read) => return None,
            Some((_, Number::Float)) => "where floats are read: a bare literal such as 1 is i32, so write 1f32",
            Some(_) => "where integers are read: write 1u32 or 1i32",
            None => return None,
        };
        Some(format!("{element}, {problem}"))
    }

    /// The same for a value that replaces an earlier one.
    #[inline]
    pub fn misfit_after(self, earlier: Self) -> Option<String> {
        if std::ptr::eq(self.0, earlier.0) || self.0 == earlier.0 { None } else { self.misfit(earlier.kind()) }
    }
}
