//! What the graph gives up when frames that it took for done turn out not to have run.

use frameloom_plan::Lifetime;

use super::{Contents, Resources};

impl Resources {
    /// Has uniforms sent again, cached resources rebuilt and histories started afresh.
    pub(crate) fn distrust_contents(&mut self) {
        self.uniforms.drop_buffer();
        for (_, entry) in self.entries.iter_mut() {
            entry.contents.clean = false;
            if entry.declared_lifetime() == Some(Lifetime::History) {
                entry.contents = Contents::default();
            }
        }
        self.stale = true;
    }
}
