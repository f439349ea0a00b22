//! The textures and buffers behind the resources that outlive a frame.

use frameloom_plan::{Shape, Usage};

use super::{Kind, Resources};
use crate::{
    Error,
    device::{Gpu, Initial, Object, Subject, about},
    slots::Id,
};

impl Resources {
    /// The object behind an import, a target or a kept resource, or with `next` a history's second one.
    #[inline]
    pub(crate) fn object_in_use(&mut self, id: Id, next: bool) -> Option<&Object> {
        let entry = self.entries.get_mut(id)?;
        entry.last_used = self.frames;
        match &entry.kind {
            Kind::Import(object) => Some(object),
            Kind::Output(output) => output.texture.as_ref(),
            _ if next => entry.contents.next.as_ref(),
            _ => entry.contents.kept.as_ref(),
        }
    }

    /// Gives a kept resource an object of this shape and usage, or with `next` gives a history its second one.
    ///
    /// One that lacks a usage moves to a new object with its contents. One of another size starts again.
    pub(crate) fn allocate_kept(
        &mut self,
        gpu: &Gpu,
        id: Id,
        next: bool,
        shape: &Shape,
        needed: Usage,
    ) -> Result<Object, Error> {
        let entry = self.entries.get_mut(id).ok_or_else(|| Error::internal("a plan outlived one of its resources"))?;
        let (mut contents, clear) = (entry.contents.clone(), entry.clear());
        if contents.kept.as_ref().is_some_and(|kept| !kept.has_shape(shape)) {
            contents = Default::default();
        }
        // A history's two objects trade places, so each takes the other's usage too.
        let usage = contents.kept.iter().chain(&contents.next).fold(needed, |usage, object| usage | object.usage());
        let held = if next { &mut contents.next } else { &mut contents.kept };
        let initial = match held.as_ref().filter(|held| held.has_shape(shape)) {
            Some(held) if held.allows(needed) => return Ok(held.clone()),
            Some(held) if !next => Initial::CopyOf(held),
            _ => Initial::Clear(clear),
        };
        let object = about(Subject::Contents, id, || Object::with_contents(gpu, &entry.name, shape, usage, initial))?;
        *held = Some(object.clone());
        self.displaced.push((id, std::mem::replace(&mut entry.contents, contents)));
        Ok(object)
    }
}
