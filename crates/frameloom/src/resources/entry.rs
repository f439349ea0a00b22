//! What the graph knows of each resource, and how that looks to the planner.

use std::{
    any::Any,
    ops::Range,
    sync::{
        Weak,
        atomic::{AtomicBool, AtomicU64},
    },
};

use frameloom_plan::{self as plan, ClearValue, Lifetime, Name, Usage};

use super::{
    Buffer, Contents, Output, Resources, Stamps, Texture, initial::InitialPart, sizes::NoShape, tracked::Promise,
};
use crate::{Error, device::Object, slots::Id};

pub(crate) struct Entry {
    pub name: Name,
    pub kind: Kind,
    /// When a uniform was given another value, an import swapped, or contents reset.
    pub changed: Stamps,
    /// The first frame that starts with what the graph's own nodes last changed in it.
    pub evolved: Stamps,
    pub contents: Contents,
    pub(super) initial: Vec<InitialPart>,
    /// The tick of its last use.
    pub last_used: AtomicU64,
    /// The same for a history's second texture or buffer.
    pub(super) next_used: u64,
    /// Whether the user has had its texture or buffer, and so can write to it.
    pub exposed: AtomicBool,
    /// Of a private uniform: the value that it was last declared with.
    pub(super) declared_value: Box<[u8]>,
    /// Of a growable buffer's import: lives for as long as that does.
    pub(super) owner: Option<Weak<Promise>>,
}

pub(crate) enum Kind {
    Texture(Texture),
    Buffer(Buffer),
    Import(Object),
    Output(Output),
    Uniform(Range<usize>),
    Value(Published),
}

#[cfg(not(target_family = "wasm"))]
pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;
#[cfg(target_family = "wasm")]
pub(crate) type AnyValue = Box<dyn Any>;

#[derive(Default)]
pub(crate) struct Published {
    /// By publisher. The fallback has the default id.
    pub values: Vec<(Id, AnyValue)>,
    /// The last publisher so far in a round of `prepare`, with that round's number.
    pub latest: (Id, u64),
}

impl Entry {
    pub(super) fn new(name: Name, kind: Kind, frame: u64, tick: u64) -> Self {
        Self {
            name,
            kind,
            changed: Stamps::all(frame),
            evolved: Stamps::default(),
            contents: Contents::default(),
            initial: Vec::new(),
            last_used: tick.into(),
            next_used: tick,
            exposed: false.into(),
            declared_value: Box::default(),
            owner: None,
        }
    }

    /// Whether it is a cached resource that changes to its inputs do not rebuild.
    pub fn waits_for_mark(&self) -> bool {
        matches!(
            self.kind,
            Kind::Texture(Texture { waits_for_mark: true, .. }) | Kind::Buffer(Buffer { waits_for_mark: true, .. })
        )
    }

    pub fn declared_lifetime(&self) -> Option<Lifetime> {
        match &self.kind {
            Kind::Texture(texture) => Some(texture.lifetime),
            Kind::Buffer(buffer) => Some(buffer.lifetime),
            _ => None,
        }
    }

    pub fn is_cached(&self) -> bool {
        matches!(self.declared_lifetime(), Some(Lifetime::Cached { .. }))
    }

    pub fn clear(&self) -> ClearValue {
        match &self.kind {
            Kind::Texture(texture) => texture.clear,
            _ => ClearValue::default(),
        }
    }

    /// The format and the number of samples, neither of which follows the size.
    pub fn texel(&self) -> Option<(wgpu::TextureFormat, u32)> {
        match &self.kind {
            Kind::Texture(texture) => Some((texture.format, texture.samples)),
            Kind::Import(Object::Texture(texture)) => Some((texture.format(), texture.sample_count())),
            Kind::Output(output) => Some((output.format, output.info.map_or(1, |info| info.samples))),
            _ => None,
        }
    }
}

impl Resources {
    #[inline]
    pub(crate) fn entry(&self, id: Id, user: &str) -> Result<&Entry, Error> {
        self.entries.get(id).ok_or_else(|| Error::stale(user))
    }

    /// When a uniform or an import last changed. One that is gone has just done so.
    #[inline]
    pub(crate) fn changed(&self, id: Id) -> Stamps {
        self.entries.get(id).map_or(Stamps::all(self.now()), |entry| entry.changed)
    }

    /// A cached resource comes out as dirty, which is how one is planned while it has writers.
    pub(crate) fn for_planner(&self, id: Id, user: &str) -> Result<plan::Resource, Error> {
        let entry = self.entry(id, user)?;
        let (shape, size_class) = self.try_shape(id).map_err(|cause| match cause {
            NoShape::Stale => Error::stale(&entry.name),
            NoShape::Circular => Error::Setup(format!(
                "the size of {:?} follows itself through `size_of`: give one texture a size",
                entry.name
            )),
        })?;
        entry.check_initial(&shape)?;
        if let Kind::Texture(texture) = &entry.kind {
            texture.check_clear(&entry.name)?;
        }
        let lifetime = match &entry.kind {
            Kind::Import(object) => Lifetime::Imported { usage: object.usage(), surface: false },
            Kind::Output(Output { info: Some(info), present: true, surface, .. }) => {
                Lifetime::Imported { usage: Usage { texture: info.usage, ..Usage::NONE }, surface: *surface }
            }
            // An output without a target is one more transient, so what only it needs is culled.
            _ => entry.declared_lifetime().unwrap_or(Lifetime::Transient),
        };
        Ok(plan::Resource { name: entry.name.clone(), shape, lifetime, size_class, clear: entry.clear() })
    }
}
