//! What the graph gives up when frames that it took for done turn out not to have run.

use frameloom_plan::Lifetime;

use super::{Contents, Kind, Resources, Stamps};

impl Resources {
    /// Has uniforms sent again, cached resources and kept results rebuilt, and histories started afresh.
    pub(crate) fn distrust_contents(&mut self) {
        let now = self.now();
        self.uniforms.drop_buffer();
        for (_, entry) in self.entries.iter_mut() {
            (entry.contents.cells, entry.contents.written) = Default::default();
            entry.changed = Stamps::all(now);
            if entry.declared_lifetime() == Some(Lifetime::History) {
                entry.contents = Contents::default();
            } else if let Kind::Output(output) = &mut entry.kind {
                output.shown = None;
            }
        }
        self.changes.configuration_changed();
    }
}
