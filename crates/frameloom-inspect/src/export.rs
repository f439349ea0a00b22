//! Picks a report's format by the name of its file.

use std::path::Path;

use frameloom::{Error, Report};

/// A format that a report can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.html`: see [`html`](crate::html).
    Html,
    /// `.json`.
    Json,
    /// `.dot`, for Graphviz.
    Dot,
    /// `.txt`.
    Text,
}

impl Format {
    /// The format that a file name's extension asks for, in either case.
    pub fn of(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Ok(Self::Html),
            Some("json") => Ok(Self::Json),
            Some("dot" | "gv") => Ok(Self::Dot),
            Some("txt") => Ok(Self::Text),
            _ => Err(Error::Setup(format!("{file:?} names no report format: end it in .html, .json, .dot or .txt"))),
        }
    }
}

/// The report in the [format](Format::of) that this file name asks for. Nothing is written.
pub fn export(report: &Report, file: impl AsRef<Path>) -> Result<String, Error> {
    Ok(match Format::of(file)? {
        Format::Html => crate::html(report),
        Format::Json => report.to_json(),
        Format::Dot => report.to_dot(),
        Format::Text => report.to_string(),
    })
}
