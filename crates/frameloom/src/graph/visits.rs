//! Tells sizes that take turns from those that a window or a render scale has passed through.

/// When a configuration was current, in ticks.
pub(super) struct Visits {
    pub last: u64,
    /// How long it was away the last two times, the later one first. 0 if it has not been.
    gaps: [u64; 2],
    /// Whether it has been found, since the last, to hold next to no memory of its own.
    pub is_cheap: bool,
}

impl Visits {
    /// The most views of different sizes that are drawn in turn.
    const MOST_TURNS: u64 = 16;

    pub fn new(tick: u64) -> Self {
        Self { last: tick, gaps: [0; 2], is_cheap: false }
    }

    pub fn note(&mut self, tick: u64) {
        let gap = tick - std::mem::replace(&mut self.last, tick);
        self.is_cheap = false;
        if gap > 1 {
            self.gaps = [gap, self.gaps[0]];
        }
    }

    /// Whether it is likely to have its turn again soon. Any two sizes may take turns.
    ///
    /// A render scale that wanders comes back to a value by chance, so there it takes a short and steady beat.
    pub fn is_due_back(&self, now: u64, is_only_scale: bool) -> bool {
        let (age, [gap, earlier]) = (now - self.last, self.gaps);
        let has_turns = if is_only_scale { gap == earlier && gap <= 4 } else { gap <= Self::MOST_TURNS };
        age <= 1 || (has_turns && age <= 2 * gap)
    }
}
