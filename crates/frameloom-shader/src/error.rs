//! The one error of this crate.

use std::error::Error;

use naga::{WithSpan, front::wgsl::ParseError, valid::ValidationError};

/// Why a shader cannot be parsed, reflected, fused or compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ShaderError {
    /// One line, with the whole chain of causes.
    pub message: String,
    /// The file that it is in, and the line there, counted from 1.
    pub place: Option<(String, usize)>,
    /// Where it is in the module's text, until that has become a place.
    pub(crate) offset: Option<usize>,
}

impl ShaderError {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self { message: one_line(message.as_ref()), place: None, offset: None }
    }

    pub(crate) fn at(self, span: naga::Span) -> Self {
        Self { offset: span.to_range().map(|range| range.start), ..self }
    }

    pub(crate) fn from_chain(error: &dyn Error) -> Self {
        let causes = std::iter::successors(Some(error), |&error| error.source());
        Self::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }

    pub(crate) fn from_parse(error: &ParseError) -> Self {
        let mut parts = vec![error.message()];
        for detail in error.labels().map(|(_, label)| label).chain(error.notes()) {
            if !parts.iter().any(|part| part.contains(detail)) {
                parts.push(detail);
            }
        }
        Self::new(parts.join(": ")).at(error.labels().next().map(|(span, _)| span).unwrap_or_default())
    }

    pub(crate) fn from_validation(error: &WithSpan<ValidationError>) -> Self {
        // Spans narrow from the function to the expression.
        Self::from_chain(error.as_inner()).at(error.spans().last().map(|(span, _)| *span).unwrap_or_default())
    }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Names for a message: "`a`, `b`", or "none".
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
