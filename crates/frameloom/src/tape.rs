//! Finds out whether a frame does what the last one did.

/// A sequence that is compared while it is written again, so that an unchanged one costs no clone.
pub(crate) struct Tape<T> {
    items: Vec<T>,
    cursor: usize,
    differs: bool,
}

impl<T> Default for Tape<T> {
    fn default() -> Self {
        Self { items: Vec::new(), cursor: 0, differs: false }
    }
}

impl<T: PartialEq + Clone> Tape<T> {
    #[inline]
    pub fn put(&mut self, item: &T) {
        if self.items.get(self.cursor) != Some(item) {
            self.replace_rest(std::slice::from_ref(item));
        }
        self.cursor += 1;
    }

    #[inline]
    pub fn put_all(&mut self, items: &[T]) {
        if self.items.get(self.cursor..self.cursor + items.len()) != Some(items) {
            self.replace_rest(items);
        }
        self.cursor += items.len();
    }

    fn replace_rest(&mut self, items: &[T]) {
        self.items.truncate(self.cursor);
        self.items.extend_from_slice(items);
        self.differs = true;
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn rewind(&mut self) {
        self.cursor = 0;
    }

    /// Ends a recording, and says whether it differs from the last one that was ended.
    pub fn finish(&mut self) -> bool {
        let is_shorter = self.cursor < self.items.len();
        self.items.truncate(self.cursor);
        std::mem::take(&mut self.differs) || is_shorter
    }
}
