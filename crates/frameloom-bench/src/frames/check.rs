//! Renders the same frames in two ways and compares all that outlives each frame.

use anyhow::{Context, Result};

use super::{Stage, Tick};
use crate::snapshot::Snapshot;

/// One frame to render.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// The output size.
    pub size: [u32; 2],
    /// A bit for each skippable pass that is skipped.
    pub skipped: u64,
}

impl std::fmt::Display for Shot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}x{} skipping {:#x}", self.size[0], self.size[1], self.skipped as u32)
    }
}

/// Renders the shots without waiting in between, and gives what each left behind.
pub fn film(stage: &mut Stage, shots: &[Shot]) -> Result<Vec<Snapshot>> {
    let mut pending = Vec::new();
    for (number, &Shot { size, skipped }) in (0..).zip(shots) {
        stage.resize(size)?;
        stage.render(Tick { number, epoch: 0, skipped })?;
        pending.push(stage.capture());
    }
    pending.into_iter().map(|pending| pending.read(stage.graph.device())).collect()
}

/// Fails with the first difference between two films of the same shots.
pub fn compare_films(film: &[Snapshot], expected: &[Snapshot]) -> Result<()> {
    let mut frames = film.iter().zip(expected).enumerate();
    frames.try_for_each(|(number, (ours, theirs))| ours.compare(theirs).with_context(|| format!("frame {number}")))
}
