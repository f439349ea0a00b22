//! Proves a plan right by replaying it on symbols. It shares no logic with the planner, on purpose.
//!
//! Every cell (one aspect of one mip and layer) holds a symbol that says who wrote it last. A write that builds on
//! earlier contents, or that may be skipped, has those contents checked like a read. Its symbol therefore means the same
//! in the plan as in registration order whether or not its node runs, and one replay covers every set of skipped nodes.

mod meaning;
mod render;
mod replay;
mod rules;

use crate::{Aspect, ClearValue, Frame, NodeId, Part, Plan, ResourceId, Shape};

/// Returns a formatted fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($fault:tt)+) => {
        match $condition {
            true => {}
            false => return Err(format!($($fault)+)),
        }
    };
}
use ensure;

/// Checks that `plan` means what `frame` does: every read sees the version that registration order promises whichever
/// nodes are skipped, nothing live is discarded or overlapped, and wgpu's usage rules hold.
///
/// It takes time in proportion to every mip and layer that is used, so it is meant for tests.
///
/// # Errors
///
/// The first fault, in words.
pub fn check(frame: &Frame, plan: &Plan) -> Result<(), String> {
    rules::check(frame, plan)?;
    let frame = plan.as_run(frame);
    replay::replay(frame, plan, &meaning::Meaning::of(frame, &plan.rebuilt))
}

/// The smallest thing that has contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Cell {
    mip: u32,
    layer: u32,
    stencil: bool,
}

/// The cells of a part, in an order that matches between equally shaped parts.
fn cells(shape: &Shape, part: &Part) -> Vec<Cell> {
    let format = shape.texture().map(|texture| texture.format);
    let main = part.aspect != Aspect::Stencil && format != Some(wgpu_types::TextureFormat::Stencil8);
    let stencil = part.aspect != Aspect::Depth && format.is_some_and(|format| format.has_stencil_aspect());
    let mut all = Vec::new();
    for mip in part.mips.clone() {
        for layer in part.layers.clone() {
            all.extend(main.then_some(Cell { mip, layer, stencil: false }));
            all.extend(stencil.then_some(Cell { mip, layer, stencil: true }));
        }
    }
    all
}

/// Where a cell's contents came from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Garbage,
    LastFrame(ResourceId, Cell),
    Cleared([f64; 4]),
    /// By this access of this node, as the cell of this position in its part.
    Written(NodeId, usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Symbol {
    origin: Origin,
    resolved: bool,
}

impl From<Origin> for Symbol {
    fn from(origin: Origin) -> Self {
        Self { origin, resolved: false }
    }
}

impl Symbol {
    fn cleared(shape: &Shape, cell: Cell, value: ClearValue) -> Self {
        let bits = match shape.texture() {
            None => [0.0; 4],
            Some(_) if cell.stencil => [value.stencil.into(); 4],
            Some(texture) if texture.format.has_depth_aspect() => [value.depth.into(); 4],
            Some(_) => value.color.map(|channel| channel.to_bits().into()),
        };
        Origin::Cleared(bits).into()
    }

    fn resolve(self) -> Self {
        Self { resolved: true, ..self }
    }
}
