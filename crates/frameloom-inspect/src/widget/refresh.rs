//! When the inspector looks at the graph again.
//!
//! New figures make a new picture, and so a new frame with new figures. A still window could then never sleep. So the
//! frames that only show a refresh are no reason for another.

/// Seconds between looks at the plan and the timings. Figures that change every frame cannot be read.
const INTERVAL: f64 = 0.25;
/// One frame shows a new picture, and the graph takes one more to see that the draw's commands stay the same.
const OWN_FRAMES: u64 = 2;

pub(super) struct Refresh {
    not_before: f64,
    /// How many frames need no further look.
    seen: u64,
    /// The frame after which to look again at once.
    after: Option<u64>,
}

impl Refresh {
    pub const NOW: Self = Self { not_before: f64::MIN, seen: 0, after: None };

    /// When to look, once this many frames have been submitted. `None` is never.
    pub fn due_at(&self, frames: u64) -> Option<f64> {
        match self.after {
            Some(frame) if frame != frames => Some(f64::MIN),
            _ => (frames > self.seen || self.not_before == f64::MIN).then_some(self.not_before),
        }
    }

    /// The coming frame may show what the user has done.
    pub fn note_input(&mut self, frames: u64) {
        self.seen = self.seen.min(frames);
    }

    pub fn done(&mut self, frames: u64, now: f64) {
        (self.not_before, self.seen) = (now + INTERVAL, frames + OWN_FRAMES);
        self.after.take_if(|frame| *frame != frames);
    }

    pub fn again_after_this_frame(&mut self, frames: u64) {
        self.after = Some(frames);
    }
}
