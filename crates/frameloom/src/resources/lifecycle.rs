//! How resources come, change and go, and what that invalidates.

use std::mem::discriminant;

use frameloom_plan::Name;

use super::{Contents, Entry, Kind, Resources, Stamps, UniformArena, transaction::Phase};
use crate::{Error, slots::Id};

impl Resources {
    /// Remembers the first mistake made where no error can be returned.
    pub(crate) fn note(&mut self, mistake: Error) {
        self.mistake.note(mistake);
    }

    /// The number of the frame that is being made, or else of the next one, counted from 1.
    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.frames + 1
    }

    pub(super) fn running_pass(&self) -> Option<(Id, Phase)> {
        let declaring = self.declaring.as_ref().map(|declaring| (declaring.owner, Phase::Declare));
        declaring.or(self.preparing.map(|pass| (pass, Phase::Prepare)))
    }

    pub(super) fn add(&mut self, name: &str, kind: Kind) -> Id {
        let name = Name::from(name);
        let family =
            |kind: &Kind| (discriminant(kind), matches!(kind, Kind::Import(object) if object.buffer().is_some()));
        let same_family = |id: &Id| self.entries.get(*id).is_some_and(|entry| family(&entry.kind) == family(&kind));
        let id = match self.declaring.as_ref().and_then(|declaring| declaring.earlier(&name)).filter(same_family) {
            Some(id) => {
                self.transaction.note_declared(id);
                self.replace(id, kind, &name);
                id
            }
            None => self.entries.insert(Entry::new(name.clone(), kind, self.now(), self.ticks)),
        };
        if let Some(declaring) = &mut self.declaring {
            declaring.name(name, id);
        } else if let Some(pass) = self.preparing {
            self.made_in_prepare.entry((pass, name)).or_default().push((id, self.ticks));
        }
        id
    }

    /// A private uniform keeps what it was set to, unless its pass declares it with another value than before.
    pub(crate) fn uniform_bytes(&mut self, name: &str, value: &[u8]) -> Id {
        let earlier = self.declaring.as_ref().and_then(|declaring| self.entries.get(declaring.earlier(&name.into())?));
        let range = match earlier.map(|entry| &entry.kind) {
            Some(Kind::Uniform(range)) if range.len() == value.len() => range.clone(),
            _ => self.uniforms.add(value),
        };
        let (id, is_private) = (self.add(name, Kind::Uniform(range)), self.declaring.is_some());
        if let Some(entry) = self.entries.get_mut(id).filter(|entry| is_private && *entry.declared_value != *value) {
            entry.declared_value = value.into();
            self.set_bytes(id, value);
        }
        id
    }

    #[inline]
    pub(crate) fn set_bytes(&mut self, id: Id, value: &[u8]) {
        self.write_uniform(id, value, Stamps::all(self.now()));
    }

    /// The same value again is no change. Inlined, the comparison and the copy have a known length.
    #[inline(always)]
    pub(crate) fn write_uniform(&mut self, id: Id, value: &[u8], stamps: Stamps) {
        match self.entries.get_mut(id) {
            Some(Entry { kind: Kind::Uniform(range), changed, .. }) if range.len() == value.len() => {
                if self.uniforms.read(range.clone()) != value {
                    self.uniforms.write(range.start, value);
                    changed.include(stamps);
                }
            }
            _ => self.note_stale_uniform(),
        }
    }

    #[cold]
    fn note_stale_uniform(&mut self) {
        self.note(Error::stale("set"));
    }

    pub(super) fn replace(&mut self, id: Id, mut kind: Kind, user: &str) {
        let now = self.now();
        let Some(entry) = self.entries.get_mut(id) else { return self.note(Error::stale(user)) };
        let same_plans = match (&mut entry.kind, &mut kind) {
            (Kind::Output(old), Kind::Output(new)) if old.format == new.format => return,
            (Kind::Output(_), Kind::Texture(_) | Kind::Import(_)) => {
                return self
                    .note(Error::Setup(format!("{user} was given an output, which gets its target in `render`")));
            }
            (Kind::Texture(old), Kind::Texture(new)) if old == new => return,
            (Kind::Buffer(old), Kind::Buffer(new)) if old == new => return,
            (Kind::Import(old), Kind::Import(new)) if old == new => return,
            (Kind::Uniform(old), Kind::Uniform(new)) if old == new => return,
            (Kind::Import(old), Kind::Import(new)) => old.usage() == new.usage() && old.shape() == new.shape(),
            (Kind::Value(old), Kind::Value(new)) => {
                // Only the fallback is declared. What passes have published stays.
                old.values.retain(|(publisher, _)| *publisher != Id::default());
                return old.values.append(&mut new.values);
            }
            _ => false,
        };
        let traits = |entry: &Entry| {
            let view_format = if let Kind::Texture(texture) = &entry.kind { texture.view_format } else { None };
            (entry.declared_lifetime(), entry.texel(), entry.clear(), view_format)
        };
        let before = traits(entry);
        let old = std::mem::replace(&mut entry.kind, kind);
        let after = traits(entry);
        (entry.changed, entry.owner) = (Stamps::all(now), None);
        self.changes.import_swapped();
        if same_plans {
            return;
        }
        self.retire(id, old);
        if before != after && self.declaring.is_none() {
            self.changes.format_changed();
        }
        if before.0 != after.0 {
            self.lifetime_changed(id);
        }
        match self.running_pass() {
            Some((pass, _)) => self.transaction.note_redescribed(id, pass),
            None => self.drop_unsuitable_contents(id),
        }
    }

    fn retire(&mut self, id: Id, old: Kind) {
        if let Kind::Uniform(range) = old {
            self.uniforms.remove(range);
        }
        self.changes.resource_redescribed(id);
        self.sizes_changed();
    }

    pub(crate) fn remove(&mut self, id: Id) -> bool {
        let Some(entry) = self.entries.remove(id) else { return false };
        self.retire(id, entry.kind);
        true
    }

    /// Forgets all that lived on the old device. Imports stay until their owners replace them.
    pub(crate) fn move_to(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        (self.device, self.queue, self.features) = (device.clone(), queue.clone(), device.features());
        let old = std::mem::replace(&mut self.uniforms, UniformArena::new(device));
        self.roll_back();
        for (_, entry) in self.entries.iter_mut() {
            entry.contents = Contents::default();
            match &mut entry.kind {
                Kind::Uniform(range) => *range = self.uniforms.add(old.read(range.clone())),
                Kind::Output(output) => (output.texture, output.resting_texture, output.shown) = (None, None, None),
                _ => {}
            }
        }
        self.changes.configuration_changed();
    }
}
