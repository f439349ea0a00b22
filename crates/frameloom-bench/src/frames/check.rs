//! Renders the same frames in two ways and compares all that outlives each frame.

use anyhow::{Context, Result};

use super::{Plain, Spec, Stage, Tick};
use crate::{gpu, snapshot::Snapshot};

/// One frame to render.
#[derive(Clone, Copy, Debug)]
pub struct Shot {
    /// The output size.
    pub size: [u32; 2],
    /// The frame's data.
    pub tick: Tick,
    /// Whether histories and persistent resources are read back too. From then on, `reuse` leaves those alone.
    pub reads_kept: bool,
}

impl Shot {
    /// Frames of one size in which every parameter changes.
    pub fn moving(size: [u32; 2], frames: u32) -> Vec<Self> {
        (0..frames).map(|number| Self { size, tick: Tick::moving(number), reads_kept: true }).collect()
    }
}

impl std::fmt::Display for Shot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Tick { number, epoch, skipped, nudged }, [width, height]) = (self.tick, self.size);
        write!(f, "{width}x{height} at {number}/{epoch} skipping {:#x} nudging {nudged:#x}", skipped as u32)
    }
}

/// Renders the shots without waiting in between, and gives what each left behind.
pub fn film(stage: &mut Stage, shots: &[Shot]) -> Result<Vec<Snapshot>> {
    let mut pending = Vec::new();
    for shot in shots {
        stage.resize(shot.size)?;
        stage.render(shot.tick)?;
        pending.push(stage.capture(shot.reads_kept));
    }
    pending.into_iter().map(|pending| pending.read(stage.graph.device())).collect()
}

/// Like [`film`], by the plain wgpu loop. That cannot resize, so it stops at the first shot of another size.
pub fn plain_film(device: &wgpu::Device, spec: &Spec, shots: &[Shot]) -> Result<Vec<Snapshot>> {
    let Some(&Shot { size, .. }) = shots.first() else { return Ok(Vec::new()) };
    let mut plain = Plain::new(device, spec, size)?;
    let shoot = |shot: &Shot| {
        gpu::checked(device, || plain.render(shot.tick, None))??;
        plain.capture(shot.reads_kept).read(device)
    };
    shots.iter().take_while(|shot| shot.size == size).map(shoot).collect()
}

/// Fails with the first difference between two films of the same shots.
pub fn compare_films(film: &[Snapshot], expected: &[Snapshot]) -> Result<()> {
    let mut frames = film.iter().zip(expected).enumerate();
    frames.try_for_each(|(number, (ours, theirs))| ours.compare(theirs).with_context(|| format!("frame {number}")))
}
