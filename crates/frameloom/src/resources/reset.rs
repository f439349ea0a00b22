//! Dirty marks and resets, of whole resources and of their parts.

use frameloom_plan::Part;

use super::{Contents, Handle, Resources, Stamps, kept::History};
use crate::{
    Error,
    device::{Object, catch},
};

impl Resources {
    /// Has a cached resource, or the handle's mips and layers of it, rebuilt before it is next read.
    ///
    /// That is needed only after a change that the graph cannot see, such as one to a mesh or to what draw code reads.
    /// For an import, it tells the cached resources that are made from it of a write.
    pub fn mark_dirty(&mut self, handle: impl Into<Handle>) {
        let (handle, now) = (handle.into(), self.now());
        if !self.has_part(handle, "mark_dirty") {
            return;
        }
        let Some(entry) = self.entries.get_mut(handle.id()) else { return };
        if !entry.is_cached() {
            entry.changed = Stamps::all(now);
            return;
        }
        entry.contents.mark_dirty(handle);
        // The mark outlasts a failed frame, since the pass that made it may have forgotten why.
        self.transaction.displaced_mut(handle.id()).for_each(|contents| contents.mark_dirty(handle));
        self.changes.configuration_changed();
    }

    /// Returns a history, persistent or cached resource, or the handle's part of it, to its clear value, as for a
    /// camera cut. One made in `prepare` is undone if that frame fails.
    pub fn reset(&mut self, handle: impl Into<Handle>) {
        let handle = handle.into();
        if !self.has_part(handle, "reset") {
            return;
        }
        let caller = self.running_pass();
        match caller {
            Some((pass, phase)) => self.transaction.note_reset(pass, phase, handle),
            None => self.roll_back(),
        }
        self.reset_contents(handle, caller.is_some());
    }

    /// Whether a handle names something. If not, the mistake is noted.
    fn has_part(&mut self, handle: Handle, method: &str) -> bool {
        let Some((shape, _)) = self.shape(handle.id()) else {
            self.note(Error::stale(method));
            return false;
        };
        let (Part { mips, layers, .. }, count) = (handle.part(&shape), Part::whole(&shape).layers.end);
        // How many mips there are depends on the size, so one that is missing now is no mistake.
        let exists = !layers.is_empty() && !mips.is_empty() && layers.end <= count;
        if !exists {
            let name = self.name(handle).unwrap_or_default();
            let problem =
                format!("`{method}` got mips {mips:?} and layers {layers:?} of {name:?}, which has {count} layers");
            self.note(Error::Setup(problem));
        }
        exists
    }

    pub(super) fn reset_contents(&mut self, handle: Handle, undoable: bool) {
        let (id, now) = (handle.id(), self.now());
        if self.entries.get(id).is_none_or(|entry| entry.contents.shape.is_none()) {
            return;
        }
        let contents = match self.without_part(handle, undoable) {
            Ok(contents) => contents,
            Err(error) => return self.note(error),
        };
        let Some(entry) = self.entries.get_mut(id) else { return };
        entry.changed = Stamps::all(now);
        let earlier = std::mem::replace(&mut entry.contents, contents);
        if undoable {
            self.transaction.displace(id, earlier);
        }
        self.changes.configuration_changed();
    }

    /// A resource's contents with a part cleared: in a copy if the original must stay, and otherwise in place.
    fn without_part(&self, handle: Handle, in_a_copy: bool) -> Result<Contents, Error> {
        let entry = self.entry(handle.id(), "reset")?;
        let mut contents = entry.contents.clone();
        let Some((shape, part)) = contents.shape.clone().zip(contents.part(handle)) else { return Ok(contents) };
        if part == Part::whole(&shape) {
            return Ok(Contents::default());
        }
        contents.set_cells(&part, None);
        contents.written = [None; 2];
        if let History::Valid(reset) = &mut contents.history {
            reset.retain(|earlier| *earlier != part);
            reset.push(part.clone());
        }
        if let Some(kept) = &mut contents.kept {
            catch(&self.device, || {
                let mut encoder = self.device.create_command_encoder(&Default::default());
                if in_a_copy {
                    let copy = Object::new(&self.device, &entry.name, &shape, kept.usage());
                    copy.copy_from(&mut encoder, kept);
                    *kept = copy;
                    // A clear may be a queue write, which would land before the copy.
                    let next = self.device.create_command_encoder(&Default::default());
                    self.queue.submit([std::mem::replace(&mut encoder, next).finish()]);
                }
                kept.fill_part(&self.device, &self.queue, &mut encoder, &part, entry.clear());
                self.queue.submit([encoder.finish()]);
            })?;
            entry.write_initial((&self.device, &self.queue), kept, &part)?;
        }
        Ok(contents)
    }
}
