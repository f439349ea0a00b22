//! Tells sizes that take turns from those that a window or a render scale has passed through.

/// When a configuration was current, in ticks.
#[derive(Clone)]
pub(super) struct Visits {
    pub last: u64,
    /// How long it was away the last few times, the latest first. 0 if it has not been.
    gaps: [u64; 4],
    /// Whether it has been found, since the last, to hold next to no memory of its own.
    pub is_cheap: bool,
}

impl Visits {
    /// The most views of different sizes that are drawn in turn.
    pub const MOST_TURNS: u64 = 16;

    pub fn new(tick: u64) -> Self {
        Self { last: tick, gaps: [0; 4], is_cheap: false }
    }

    pub fn note(&mut self, tick: u64) {
        let gap = tick - std::mem::replace(&mut self.last, tick);
        self.is_cheap = false;
        if gap > 1 {
            self.gaps.rotate_right(1);
            self.gaps[0] = gap;
        }
    }

    /// Whether it is likely to have its turn again soon. Any two sizes may take turns.
    ///
    /// A render scale that wanders comes back to a value by chance, so there it takes a short and steady beat.
    pub fn is_due_back(&self, now: u64, is_only_scale: bool) -> bool {
        let turn = match self.gaps {
            [gap, earlier, ..] if is_only_scale => (gap == earlier && gap <= 4).then_some(gap),
            // A size that two views have comes back after gaps of different lengths.
            gaps => gaps.into_iter().filter(|&gap| gap <= Self::MOST_TURNS).max(),
        };
        now - self.last <= turn.map_or(0, |turn| 2 * turn).max(1)
    }
}
