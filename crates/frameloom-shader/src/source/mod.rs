//! The text of a shader, and the user's file and line behind each of its lines.

mod directives;
mod foreign;
#[cfg(feature = "wesl")]
mod wesl;

use naga::Span;

#[cfg(feature = "wesl")]
pub use self::wesl::WeslFile;
use crate::error::{ShaderError, one_line};

/// A file of a shader.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Its text. A byte order mark and CRLF line ends are fine.
    pub text: &'a str,
}

impl<'a> File<'a> {
    fn code(self) -> &'a str {
        self.text.trim_start_matches('\u{feff}')
    }
}

/// What a module's spans point into.
#[derive(Clone, Default)]
pub(crate) struct Source {
    pub text: String,
    files: Vec<String>,
    /// For each line of the text, its file and its line there.
    lines: Vec<(usize, usize)>,
}

impl Source {
    /// The files one after another.
    #[cfg(feature = "glsl")]
    pub fn joined(files: &[File]) -> Self {
        let mut source = Self::named(files);
        files.iter().enumerate().for_each(|(index, file)| source.push(file.code(), index, 1));
        source
    }

    /// The files one after another, but with the directives of later ones at the top, where WGSL wants them.
    pub fn wgsl(files: &[File]) -> Self {
        let mut source = Self::named(files);
        let mut bodies = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let (header, body) = file.code().split_at(if index == 0 { 0 } else { directives::end(file.code()) });
            if !header.is_empty() {
                source.push(header, index, 1);
            }
            bodies.push((body, index, line_at(header, header.len())));
        }
        bodies.into_iter().for_each(|(body, file, line)| source.push(body, file, line));
        source
    }

    fn named(files: &[File]) -> Self {
        Self { files: files.iter().map(|file| file.name.into()).collect(), ..Self::default() }
    }

    fn push(&mut self, text: &str, file: usize, first_line: usize) {
        if !self.lines.is_empty() {
            self.text.push('\n');
        }
        self.text += text;
        self.lines.extend((first_line..).zip(text.split('\n')).map(|(line, _)| (file, line)));
    }

    fn place(&self, offset: usize) -> Option<(String, usize)> {
        let &(file, line) = self.lines.get(line_at(&self.text, offset) - 1)?;
        Some((self.files[file].clone(), line))
    }

    /// Gives an error the file and line of its offset.
    pub fn locate(&self, error: ShaderError) -> ShaderError {
        ShaderError { place: error.place.or_else(|| self.place(error.offset?)), offset: None, ..error }
    }

    /// A reason with the file and line of `span` after it, where those are known.
    pub fn at(&self, span: Span, reason: &str) -> String {
        match span.to_range().and_then(|range| self.place(range.start)) {
            Some((file, line)) if !file.is_empty() => format!("{reason}, at {file}:{line}"),
            _ => reason.into(),
        }
    }

    /// The call at `span` on one short line, with what it does and where it is.
    pub fn cite(&self, span: Span, what: &str) -> String {
        const MOST_CHARS: usize = 60;
        // naga's span of a call ends before its arguments.
        let rest = span.to_range().and_then(|range| self.text.get(range.start..)).unwrap_or_default();
        let mut depth = 0;
        let closes = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ')' && depth == 0
        };
        let code = one_line(rest.split_inclusive(closes).next().unwrap_or_default());
        let subject = match code.char_indices().nth(MOST_CHARS) {
            Some((end, _)) => format!("`{}...`", &code[..end]),
            None if code.is_empty() => "the shader".into(),
            None => format!("`{code}`"),
        };
        self.at(span, &format!("{subject} {what}"))
    }
}

/// The line that holds a byte, counted from 1.
fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
