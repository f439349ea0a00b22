//! Whether a history's previous version is the last frame's.

use frameloom_plan::Lifetime;

use super::{Handle, Resources, Stamps, kept::History};
use crate::{
    Error,
    device::{Gpu, catch},
    slots::Id,
};

impl Resources {
    /// Whether a history's `previous()`, or the handle's part of it, is what the last frame wrote, at the present size.
    /// If not, it reads as the clear value. A frame that has no target for the outputs that it serves does not count.
    pub fn history_valid(&self, handle: impl Into<Handle>) -> bool {
        let handle = handle.into();
        let (Some(entry), Some((shape, _))) = (self.entries.get(handle.id()), self.shape(handle.id())) else {
            return false;
        };
        let (History::Valid(reset), part) = (&entry.contents.history, handle.part(&shape)) else { return false };
        entry.contents.has_shape(&shape) && !reset.iter().any(|reset| reset.overlaps(&part))
    }

    /// How many frames have been submitted since the one that wrote a history, or `None` if it is not
    /// [valid](Self::history_valid). It is above 0 after frames that had no target for the outputs that it serves.
    pub fn history_age(&self, handle: impl Into<Handle>) -> Option<u64> {
        let handle = handle.into();
        let entry = self.entries.get(handle.id()).filter(|_| self.history_valid(handle))?;
        Some(self.frames.saturating_sub(entry.contents.advanced_in + 1))
    }

    /// Marks as lapsed each history that is not among those that the last frame wrote or left for another output.
    pub(crate) fn lapse_histories_except(&mut self, still_valid: impl Fn(Id) -> bool) {
        for (id, entry) in self.entries.iter_mut() {
            if matches!(entry.contents.history, History::Valid(_)) && !still_valid(id) {
                let is_history = entry.declared_lifetime() == Some(Lifetime::History);
                entry.contents.history = if is_history { History::Lapsed } else { History::Empty };
                self.lapsed.extend(is_history.then_some(id));
            }
        }
    }

    /// Clears the lapsed histories that this frame uses. No frame could read what they held, so none misses it.
    pub(crate) fn clear_lapsed_histories(&mut self, gpu: &Gpu) -> Result<(), Error> {
        let now = self.now();
        for index in (0..self.lapsed.len()).rev() {
            if let Some(entry) = self.entries.get_mut(self.lapsed[index]).filter(|it| it.contents.is_lapsed_history()) {
                if *entry.last_used.get_mut() != self.ticks {
                    continue;
                }
                if let Some(kept) = &entry.contents.kept {
                    catch(&gpu.device, || {
                        let mut encoder = gpu.device.create_command_encoder(&Default::default());
                        kept.fill(gpu, &mut encoder, entry.clear());
                        gpu.queue.submit([encoder.finish()]);
                    })?;
                    entry.write_initial(
                        (&gpu.device, &gpu.queue),
                        kept,
                        &frameloom_plan::Part::whole(&kept.shape()),
                    )?;
                }
                (entry.contents.history, entry.contents.written) = (History::Empty, [None; 2]);
                entry.changed = Stamps::all(now);
            }
            // One that this frame displaced is lapsed again if the frame fails.
            let id = self.lapsed[index];
            if !self.transaction.displaced_mut(id).any(|contents| contents.is_lapsed_history()) {
                self.lapsed.swap_remove(index);
            }
        }
        Ok(())
    }

    /// Fits contents to a resource's new lifetime. What a history did not write is not its previous version.
    pub(super) fn lifetime_changed(&mut self, id: Id) {
        let Some(entry) = self.entries.get_mut(id).filter(|entry| entry.contents.kept.is_some()) else { return };
        let is_history = entry.declared_lifetime() == Some(Lifetime::History);
        let contents = &mut entry.contents;
        (contents.cells, contents.written) = Default::default();
        match contents.history {
            History::Valid(_) => {}
            _ if is_history => {
                contents.history = History::Lapsed;
                self.lapsed.push(id);
            }
            _ => contents.history = History::Empty,
        }
    }
}
