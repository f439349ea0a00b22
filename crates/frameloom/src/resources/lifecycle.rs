//! How resources come, change and go, and what that invalidates.

use std::mem::discriminant;

use frameloom_plan::Name;

use super::{Contents, Entry, Kind, Resources, UniformArena};
use crate::{Error, slots::Id};

impl Resources {
    /// Remembers the first mistake made where no error can be returned.
    pub(crate) fn note(&mut self, mistake: Error) {
        self.mistake.get_or_insert(mistake);
    }

    pub(super) fn add(&mut self, name: &str, kind: Kind) -> Id {
        let name = Name::from(name);
        let family =
            |kind: &Kind| (discriminant(kind), matches!(kind, Kind::Import(object) if object.buffer().is_some()));
        let same_family = |id: &Id| self.entries.get(*id).is_some_and(|entry| family(&entry.kind) == family(&kind));
        let id = match self.declaring.as_ref().and_then(|declaring| declaring.earlier(&name)).filter(same_family) {
            Some(id) => {
                self.replace(id, kind, &name);
                id
            }
            None => {
                let contents = Contents::default();
                self.entries.insert(Entry { name: name.clone(), kind, contents, last_used: self.frames })
            }
        };
        if let Some(declaring) = &mut self.declaring {
            declaring.name(name, id);
        }
        id
    }

    pub(crate) fn uniform_bytes(&mut self, name: &str, value: &[u8]) -> Id {
        let earlier = self.declaring.as_ref().and_then(|declaring| self.entries.get(declaring.earlier(&name.into())?));
        let range = match earlier.map(|entry| &entry.kind) {
            Some(Kind::Uniform(range)) if range.len() == value.len() => range.clone(),
            _ => self.uniforms.add(value),
        };
        self.uniforms.write(range.start, value);
        self.add(name, Kind::Uniform(range))
    }

    #[inline]
    pub(crate) fn set_bytes(&mut self, id: Id, value: &[u8]) {
        match self.entries.get(id).map(|entry| &entry.kind) {
            Some(Kind::Uniform(range)) if range.len() == value.len() => self.uniforms.write(range.start, value),
            _ => self.note(Error::stale("set")),
        }
    }

    pub(super) fn replace(&mut self, id: Id, kind: Kind, user: &str) {
        let Some(entry) = self.entries.get_mut(id) else { return self.note(Error::stale(user)) };
        let same_plans = match (&entry.kind, &kind) {
            (Kind::Output(old), Kind::Output(new)) if old.format == new.format => return,
            (Kind::Output(_), Kind::Texture(_) | Kind::Import(_)) => {
                return self
                    .note(Error::Setup(format!("{user} was given an output, which gets its target in `render`")));
            }
            (Kind::Texture(old), Kind::Texture(new)) => old == new,
            (Kind::Buffer(old), Kind::Buffer(new)) => old == new,
            (Kind::Import(old), Kind::Import(new)) => old.usage() == new.usage() && old.shape() == new.shape(),
            (Kind::Uniform(old), Kind::Uniform(new)) => old == new,
            (Kind::Value(_), Kind::Value(_)) => true,
            _ => false,
        };
        let traits = |entry: &Entry| {
            let view_format = if let Kind::Texture(texture) = &entry.kind { texture.view_format } else { None };
            (entry.texel(), entry.clear(), entry.declared_lifetime(), view_format)
        };
        let before = traits(entry);
        self.rebound = true;
        let old = std::mem::replace(&mut entry.kind, kind);
        if same_plans {
            return;
        }
        if traits(entry) != before {
            entry.contents = Contents::default();
            self.displaced.retain(|(displaced, _)| *displaced != id);
            self.retyped |= self.declaring.is_none();
        }
        self.retire(id, old);
    }

    pub(crate) fn set_output_format(&mut self, id: Id, format: wgpu::TextureFormat) {
        match self.entries.get(id).map(|entry| &entry.kind) {
            Some(Kind::Output(_)) => self.replace(id, Kind::Output(super::Output::new(format)), "set_output_format"),
            _ => self.note(Error::stale("set_output_format")),
        }
    }

    fn retire(&mut self, id: Id, old: Kind) {
        if let Kind::Uniform(range) = old {
            self.uniforms.remove(range);
        }
        self.reshaped.push(id);
        self.stale = true;
    }

    pub(super) fn remove(&mut self, id: Id) -> bool {
        let Some(entry) = self.entries.remove(id) else { return false };
        self.retire(id, entry.kind);
        true
    }

    pub(super) fn change_contents(&mut self, id: Id, user: &str, change: impl Fn(&mut Contents)) {
        self.roll_back();
        match self.entries.get_mut(id) {
            Some(entry) => change(&mut entry.contents),
            None => self.note(Error::stale(user)),
        }
        self.stale = true;
    }

    /// Brings back the contents that an unsubmitted frame displaced.
    pub(crate) fn roll_back(&mut self) {
        while let Some((id, contents)) = self.displaced.pop() {
            if let Some(entry) = self.entries.get_mut(id) {
                entry.contents = contents;
            }
            self.stale = true;
        }
    }

    /// Forgets all that lived on the old device. Imports stay until their owners replace them.
    pub(crate) fn move_to(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        (self.device, self.queue) = (device.clone(), queue.clone());
        let old = std::mem::replace(&mut self.uniforms, UniformArena::new(device));
        self.displaced.clear();
        for (_, entry) in self.entries.iter_mut() {
            entry.contents = Contents::default();
            match &mut entry.kind {
                Kind::Uniform(range) => *range = self.uniforms.add(old.read(range.clone())),
                Kind::Output(output) => output.texture = None,
                _ => {}
            }
        }
        self.stale = true;
    }
}
