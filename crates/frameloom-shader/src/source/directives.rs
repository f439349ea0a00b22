//! Finds the directives at the top of a WGSL file.

/// The offset after the last `enable`, `requires` or `diagnostic` directive, or 0 if there is none.
pub(super) fn end(text: &str) -> usize {
    let mut rest = text;
    loop {
        let next = skip_blanks(rest);
        let keyword = next.split(|character: char| !(character.is_alphanumeric() || character == '_')).next();
        match after_semicolon(next).filter(|_| matches!(keyword, Some("enable" | "requires" | "diagnostic"))) {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

fn after_semicolon(mut text: &str) -> Option<&str> {
    loop {
        let mut characters = skip_blanks(text).chars();
        let next = characters.next()?;
        text = characters.as_str();
        if next == ';' {
            return Some(text);
        }
    }
}

/// Skips white space and comments. Block comments nest.
fn skip_blanks(mut text: &str) -> &str {
    let mut depth = 0;
    loop {
        text = text.trim_start();
        if let Some(rest) = text.strip_prefix("/*") {
            depth += 1;
            text = rest;
        } else if depth == 0 && text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if depth == 0 || text.is_empty() {
            return text;
        } else if let Some(rest) = text.strip_prefix("*/") {
            depth -= 1;
            text = rest;
        } else {
            text = &text[text.ceil_char_boundary(1)..];
        }
    }
}
