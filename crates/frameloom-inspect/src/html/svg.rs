//! Paints a sheet as SVG.

use std::fmt::{self, Display, Formatter};

use frameloom::Report;

use super::Escaped;
use crate::layout::{Anchor, FONT, Figure, SLANT, Sheet, explain};

pub(super) struct Svg<'a>(pub &'a Report, pub &'a Sheet);

impl Display for Svg<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let &Self(report, Sheet { size: [width, height], marks }) = self;
        writeln!(f, "<svg width=\"{width:.0}\" height=\"{height}\" font-size=\"{FONT}\">")?;
        for mark in marks {
            let (tag, text) = match &mark.figure {
                Figure::Box([x, y, width, height]) => {
                    write!(f, "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"")?;
                    ("rect", "")
                }
                Figure::Triangle([[ax, ay], [bx, by], [cx, cy]]) => {
                    write!(f, "<path d=\"M{ax} {ay} {bx} {by} {cx} {cy}z\"")?;
                    ("path", "")
                }
                Figure::Text([x, y], anchor, text) => {
                    write!(f, "<text x=\"{x}\" y=\"{y}\"")?;
                    match anchor {
                        Anchor::Start => {}
                        Anchor::Middle => write!(f, " text-anchor=\"middle\"")?,
                        Anchor::End => write!(f, " text-anchor=\"end\"")?,
                        Anchor::Slanted => write!(f, " transform=\"rotate({:.0} {x} {y})\"", -SLANT.to_degrees())?,
                    }
                    ("text", text.as_str())
                }
            };
            write!(f, " fill=\"#{:08x}\"", mark.ink)?;
            match mark.subject {
                None => write!(f, ">")?,
                Some(subject) => {
                    write!(f, " class=\"spot\"><title>")?;
                    explain(report, subject).iter().try_for_each(|line| writeln!(f, "{}", Escaped(line)))?;
                    write!(f, "</title>")?;
                }
            }
            writeln!(f, "{}</{tag}>", Escaped(text))?;
        }
        write!(f, "</svg>")
    }
}
