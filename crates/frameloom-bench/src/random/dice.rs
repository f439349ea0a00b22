//! Repeatable choices.

use crate::frames::mix;

/// Gives the same choices for the same seed, on every platform and with every version of the dependencies.
pub struct Dice {
    seed: u32,
    throws: u32,
}

impl Dice {
    /// Dice that have not been thrown yet.
    pub fn new(seed: u64) -> Self {
        Self { seed: mix(mix(seed as u32, (seed >> 32) as u32), 0), throws: 0 }
    }

    /// Any number.
    pub fn any(&mut self) -> u32 {
        self.throws = self.throws.wrapping_add(1);
        mix(mix(self.seed, self.throws), self.seed)
    }

    /// A number from 0 to just under `count`.
    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.any()) * count as u64) >> 32) as usize
    }

    /// True this many times in a hundred.
    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// Any bits for [`Tick::skipped`](crate::frames::Tick::skipped).
    pub fn skips(&mut self) -> u64 {
        u64::from(self.any()) * 0x1_0000_0001
    }

    /// One of some choices.
    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    /// One of some items, if there are any.
    pub fn among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}
