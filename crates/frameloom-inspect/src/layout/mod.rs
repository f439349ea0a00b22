//! A report as flat drawings, which the HTML page and the overlay both paint.

mod columns;
mod explain;
mod glyphs;
mod memory;
mod reuse;
mod timeline;

use frameloom::plan::{AllocationId, NodeId, ResourceId};

pub(crate) use self::{
    columns::Columns,
    explain::{explain, headline},
    glyphs::legend,
    memory::memory_map,
    reuse::reuse_sections,
    timeline::{rows, timeline},
};

/// The width of the names beside a chart.
pub(crate) const LABELS: f32 = 210.0;
/// The height of a resource's row.
pub(crate) const ROW: f32 = 18.0;
/// The size of all text.
pub(crate) const FONT: f32 = 12.0;
/// A generous guess at a character's width, since a page without script cannot measure text.
const LETTER: f32 = 6.2;
/// How far the names of nodes lean, in radians.
pub(crate) const SLANT: f32 = 0.87;

/// A colour as `0xRRGGBBAA`, in sRGB.
pub(crate) type Ink = u32;

pub(crate) mod ink {
    use super::Ink;

    pub const NONE: Ink = 0;
    pub const TEXT: Ink = 0xdde2ecff;
    pub const DIM: Ink = 0x8c95a8ff;
    pub const DARK: Ink = 0x10131aff;
    pub const BAND: Ink = 0x1c212cff;
    pub const LIFE: Ink = 0x434c60ff;
    pub const KEPT: Ink = 0x35506bff;
    pub const READ: Ink = 0x58c98bff;
    pub const WRITE: Ink = 0xf2706aff;
    pub const LOAD: Ink = 0x6cb6ffff;
    pub const STORE: Ink = 0xf5c451ff;
    pub const FUSED: Ink = 0xd7a1ffff;
    pub const NO_MEMORY: Ink = 0x63458aff;
    pub const RENDER: Ink = 0x6ea8f7ff;
    pub const COMPUTE: Ink = 0xf0a35eff;
    pub const COPY: Ink = 0x5fcfc6ff;
    pub const RAW: Ink = 0xb3bacaff;
}

/// What a mark stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Step(usize),
    Node(NodeId),
    Resource(ResourceId),
    /// All that a node does with a resource.
    Use(ResourceId, NodeId),
    /// An allocation, and a position in its tenants.
    Tenant(AllocationId, usize),
}

/// Left, top, width and height.
pub(crate) type Area = [f32; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
    /// It starts at its point and rises by [`SLANT`].
    Slanted,
}

#[derive(Clone, Debug)]
pub(crate) enum Figure {
    Box(Area),
    Triangle([[f32; 2]; 3]),
    /// One line, centred on its point's height.
    Text([f32; 2], Anchor, String),
}

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub figure: Figure,
    pub ink: Ink,
    pub subject: Option<Subject>,
}

/// Marks in the order in which they are painted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sheet {
    pub size: [f32; 2],
    pub marks: Vec<Mark>,
}

/// Rows that run along the [`Columns`], with their names beside them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chart {
    pub labels: Sheet,
    pub body: Sheet,
}

impl Sheet {
    fn add(&mut self, figure: Figure, ink: Ink) -> &mut Mark {
        self.marks.push_mut(Mark { figure, ink, subject: None })
    }

    fn fill(&mut self, area: Area, ink: Ink) -> &mut Mark {
        self.add(Figure::Box(area), ink)
    }

    /// An unseen area that explains itself when pointed at.
    fn spot(&mut self, area: Area, subject: Subject) {
        self.fill(area, ink::NONE).subject = Some(subject);
    }

    /// Writes as much of the text as fits in `width`.
    fn write(&mut self, at: [f32; 2], anchor: Anchor, text: &str, width: f32, ink: Ink) -> &mut Mark {
        self.add(Figure::Text(at, anchor, shortened(text, (width / LETTER) as usize)), ink)
    }
}

impl Chart {
    fn finish(mut self, columns: &Columns, height: f32) -> Self {
        (self.labels.size, self.body.size) = ([LABELS, height], [columns.width(), height]);
        self.body.marks.splice(0..0, columns.bands(height).marks);
        self
    }

    /// Names a row, with a figure at the right.
    fn label(&mut self, middle: f32, name: &str, figure: &str, ink: Ink) {
        self.labels.write([6.0, middle], Anchor::Start, name, LABELS - 12.0 - text_width(figure), ink);
        self.labels.write([LABELS - 6.0, middle], Anchor::End, figure, LABELS, ink::DIM);
    }
}

pub(crate) fn text_width(text: &str) -> f32 {
    text.chars().count() as f32 * LETTER
}

/// One line of at most `most` characters. The middle goes, since names often differ only in their last digit.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let letters: Vec<_> = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    match most.checked_sub(1) {
        _ if letters.len() <= most => letters.iter().collect(),
        Some(kept) => {
            letters[..kept - kept / 3].iter().chain(&['…']).chain(&letters[letters.len() - kept / 3..]).collect()
        }
        None => String::new(),
    }
}
