//! What has changed since the graph last looked.

use crate::{Error, slots::Id};

/// Changes to the resources and the passes that the next frame has to act on.
pub(crate) struct Changes {
    configuration: bool,
    formats: bool,
    imports: bool,
    redescribed: Vec<Id>,
}

impl Changes {
    pub fn new() -> Self {
        Self { configuration: true, formats: false, imports: false, redescribed: Vec::new() }
    }

    /// Another plan may apply: passes, sizes, outputs or settings are not as they were.
    pub fn configuration_changed(&mut self) {
        self.configuration = true;
    }

    /// A resource is gone or described anew, so the plans that have it can never apply again.
    pub fn resource_redescribed(&mut self, id: Id) {
        self.redescribed.push(id);
        self.configuration = true;
    }

    /// A format, sample count, clear value or lifetime changed, on which any declaration may rest.
    pub fn format_changed(&mut self) {
        self.formats = true;
    }

    /// An import or a target is another texture or buffer.
    pub fn import_swapped(&mut self) {
        self.imports = true;
    }

    pub fn has_configuration_changed(&self) -> bool {
        self.configuration
    }

    /// The current plan is the one for this configuration.
    pub fn configuration_handled(&mut self) {
        self.configuration = false;
    }

    pub fn take_format_change(&mut self) -> bool {
        std::mem::take(&mut self.formats)
    }

    pub fn take_import_swap(&mut self) -> bool {
        std::mem::take(&mut self.imports)
    }

    pub fn take_redescribed(&mut self) -> Vec<Id> {
        std::mem::take(&mut self.redescribed)
    }
}

/// The first mistake made in a method that cannot return an error. The next frame fails with it.
#[derive(Default)]
pub(crate) struct Mistake(Option<Error>);

impl Mistake {
    pub fn note(&mut self, mistake: Error) {
        self.0.get_or_insert(mistake);
    }

    #[inline]
    pub fn take(&mut self) -> Result<(), Error> {
        self.0.take().map_or(Ok(()), Err)
    }
}

/// The number of the frame in which something last changed, counted from 1, in three senses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamps {
    /// The graph saw it change. Cached resources follow this.
    pub seen: u64,
    /// It may have changed, for all that the graph knows. The optimisation `reuse` follows this.
    pub possible: u64,
    /// Like `possible`, but not counting what a pass does to refine a still picture.
    pub news: u64,
}

impl Stamps {
    pub const fn all(frame: u64) -> Self {
        Self { seen: frame, possible: frame, news: frame }
    }

    /// For what the graph cannot look into.
    pub const fn unknown(frame: u64) -> Self {
        Self { seen: 0, possible: frame, news: frame }
    }

    /// For a change that only refines a still picture.
    pub const fn refinement(frame: u64) -> Self {
        Self { seen: frame, possible: frame, news: 0 }
    }

    #[inline]
    pub fn include(&mut self, other: Self) {
        self.seen = self.seen.max(other.seen);
        self.possible = self.possible.max(other.possible);
        self.news = self.news.max(other.news);
    }
}
