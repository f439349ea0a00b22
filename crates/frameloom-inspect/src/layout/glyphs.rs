//! The small signs of the timeline, and the legend that names them.

use super::{Anchor, Figure, Ink, ROW, Sheet, ink, text_width};

#[derive(Clone, Copy)]
pub(super) enum Glyph {
    Read,
    Write,
    ReadWrite,
    /// Drawn over an access that never reaches memory.
    Hollow,
    Load,
    Clear,
    Store,
    Resolve,
    Bar(Ink),
}

impl Glyph {
    /// Draws it around this centre.
    pub fn draw(self, sheet: &mut Sheet, [x, y]: [f32; 2]) {
        let square = |half: f32| Figure::Box([x - half, y - half, 2.0 * half, 2.0 * half]);
        let arrow = Figure::Triangle([[x - 2.5, y - 4.5], [x + 2.5, y], [x - 2.5, y + 4.5]]);
        let (figure, ink) = match self {
            Self::Read => (square(6.0), ink::READ),
            Self::Write => (square(6.0), ink::WRITE),
            Self::ReadWrite => {
                Self::Read.draw(sheet, [x, y]);
                (Figure::Triangle([[x + 6.0, y - 6.0], [x + 6.0, y + 6.0], [x - 6.0, y + 6.0]]), ink::WRITE)
            }
            Self::Hollow => (square(3.0), ink::DARK),
            Self::Load => (arrow, ink::LOAD),
            Self::Clear => (Figure::Box([x - 1.0, y - 6.0, 2.0, 12.0]), ink::TEXT),
            Self::Store => (arrow, ink::STORE),
            Self::Resolve => (arrow, ink::COPY),
            Self::Bar(ink) => (Figure::Box([x - 7.0, y - 3.0, 14.0, 6.0]), ink),
        };
        sheet.add(figure, ink);
    }
}

/// What each sign and colour means, in as many lines as this width takes.
pub(crate) fn legend(width: f32) -> Sheet {
    use Glyph::*;
    let entries: [(&[Glyph], &str); 16] = [
        (&[Read], "read"),
        (&[Write], "write"),
        (&[ReadWrite], "both"),
        (&[Read, Hollow], "stays on chip"),
        (&[Clear], "clear"),
        (&[Load], "load"),
        (&[Store], "store"),
        (&[Resolve], "resolve"),
        (&[Bar(ink::LIFE)], "transient"),
        (&[Bar(ink::KEPT)], "kept"),
        (&[Bar(ink::NO_MEMORY)], "no memory"),
        (&[Bar(ink::FUSED)], "fused"),
        (&[Bar(ink::RENDER)], "render"),
        (&[Bar(ink::COMPUTE)], "compute"),
        (&[Bar(ink::COPY)], "copy"),
        (&[Bar(ink::RAW)], "raw"),
    ];
    let (mut sheet, mut x, mut y) = (Sheet::default(), 0.0, ROW / 2.0);
    for (glyphs, name) in entries {
        let room = 29.0 + text_width(name);
        if x > 0.0 && x + room > width {
            (x, y) = (0.0, y + ROW);
        }
        glyphs.iter().for_each(|glyph| glyph.draw(&mut sheet, [x + 8.0, y]));
        sheet.write([x + 19.0, y], Anchor::Start, name, room, ink::DIM);
        x += room;
    }
    Sheet { size: [width, y + ROW / 2.0], ..sheet }
}
