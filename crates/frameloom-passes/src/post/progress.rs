use frameloom::{Handle, Prepare};

/// State that moves on with a history. A frame that fails, or that leaves the history's view out, changes neither.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress<T> {
    reached: T,
    /// Where the frame that was last prepared leads, and whether it has been submitted.
    next: T,
    is_submitted: bool,
}

impl<T: Copy + Default> Progress<T> {
    /// The state that goes with what `history` holds: the default if that is nothing.
    pub fn reached(&mut self, p: &Prepare, history: impl Into<Handle>) -> T {
        match (p.history_age(history), std::mem::take(&mut self.is_submitted)) {
            (None, _) => self.reset(),
            (Some(0), true) => self.reached = self.next,
            _ => {}
        }
        self.reached
    }

    /// Says where this frame leads.
    pub fn expect(&mut self, next: T) {
        self.next = next;
    }

    pub fn submitted(&mut self) {
        self.is_submitted = true;
    }

    pub fn reset(&mut self) {
        *self = Self::default();
    }
}
