//! Textures and buffers of the user's whose changes are announced.

use std::sync::{
    Arc, Mutex, PoisonError, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use rustc_hash::FxHashMap;
use wgpu::{BufferUsages, TextureUsages};

use super::Kind;
use super::{Resources, Stamps};
use crate::{device::Object, slots::Id};

/// A `&wgpu::Texture`, a `&wgpu::TextureView` for its texture, or a `&wgpu::Buffer`. Each converts into it.
#[derive(Clone, Debug)]
pub struct Asset(Object);

impl From<&wgpu::Texture> for Asset {
    fn from(texture: &wgpu::Texture) -> Self {
        Self(Object::Texture(texture.clone()))
    }
}

impl From<&wgpu::TextureView> for Asset {
    fn from(view: &wgpu::TextureView) -> Self {
        view.texture().into()
    }
}

impl From<&wgpu::Buffer> for Asset {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self(Object::Buffer(buffer.clone()))
    }
}

/// Your promise to call [`changed`](Self::changed) whenever you write to a texture or buffer: see [`Resources::track`].
///
/// The promise ends when the last clone is dropped.
#[derive(Clone, Debug)]
#[must_use = "the promise ends when this is dropped: keep it beside the asset"]
pub struct Tracked(pub(super) Arc<Promise>);

type Inbox = Mutex<Vec<Object>>;

#[derive(Debug)]
pub(super) struct Promise {
    object: Object,
    /// Whether the inbox has it already.
    announced: AtomicBool,
    /// Whether it is a growable buffer's own promise, and the user has had the buffer too.
    handed_out: AtomicBool,
    /// Whether the user has made it.
    by_user: AtomicBool,
    inbox: Weak<Inbox>,
}

impl Promise {
    fn post(&self) {
        if let Some(inbox) = self.inbox.upgrade() {
            inbox.lock().unwrap_or_else(PoisonError::into_inner).push(self.object.clone());
        }
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        self.post();
    }
}

impl Tracked {
    /// Says that the contents have changed. Call it from any thread, after the write and before the frame that shows it.
    pub fn changed(&self) {
        if !self.0.announced.swap(true, Relaxed) {
            self.0.post();
        }
    }
}

impl Tracked {
    /// Notes that someone who has promised nothing can write to it.
    pub(super) fn hand_out(&self) {
        if !self.0.handed_out.swap(true, Relaxed) {
            self.changed();
        }
    }
}

struct Promised {
    promise: Weak<Promise>,
    changed: u64,
    holds: bool,
}

/// The promises that have been made to one graph.
#[derive(Default)]
pub(crate) struct Promises {
    assets: FxHashMap<Object, Promised>,
    inbox: Arc<Inbox>,
}

impl Promises {
    /// Takes up what has been announced, and forgets the promises that have ended.
    pub fn collect(&mut self, now: u64) {
        if self.assets.is_empty() {
            return;
        }
        let posted = std::mem::take(&mut *self.inbox.lock().unwrap_or_else(PoisonError::into_inner));
        for object in posted {
            let Some(promised) = self.assets.get_mut(&object) else { continue };
            match promised.promise.upgrade() {
                Some(promise) => {
                    promise.announced.store(false, Relaxed);
                    promised.changed = now;
                    promised.holds = promise.by_user.load(Relaxed) || !promise.handed_out.load(Relaxed);
                }
                None => _ = self.assets.remove(&object),
            }
        }
    }
}

/// Whether anyone can write to a texture or buffer.
fn is_writable(object: &Object, features: wgpu::Features) -> bool {
    let read_only_texture = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
    let read_only_buffer = BufferUsages::VERTEX
        | BufferUsages::INDEX
        | BufferUsages::INDIRECT
        | BufferUsages::UNIFORM
        | BufferUsages::COPY_SRC
        | BufferUsages::MAP_READ;
    match object {
        // `clear_texture` needs no usage.
        Object::Texture(texture) => {
            !read_only_texture.contains(texture.usage()) || features.contains(wgpu::Features::CLEAR_TEXTURE)
        }
        Object::Buffer(buffer) => !read_only_buffer.contains(buffer.usage()),
    }
}

impl Resources {
    /// Promises to announce every write to an asset or an import, so that what depends on it can be reused in between.
    ///
    /// Without the promise, a texture or buffer that can be written counts as changing in every frame.
    ///
    /// ```
    /// # use frameloom::*;
    /// # let gpu = frameloom_testing::Gpu::new();
    /// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
    /// # let photo = graph.create_target([1, 1])?;
    /// let tracked = graph.track(&photo);
    /// // Later:
    /// graph.queue().write_texture(photo.as_image_copy(), &[255; 4], Default::default(), photo.size());
    /// tracked.changed();
    /// # Ok::<(), Error>(())
    /// ```
    pub fn track(&mut self, asset: impl Into<Asset>) -> Tracked {
        let tracked = self.promise(asset.into().0);
        if !tracked.0.by_user.swap(true, Relaxed) {
            tracked.changed();
        }
        tracked
    }

    pub(super) fn promise(&mut self, object: Object) -> Tracked {
        let changed = self.now();
        let Promises { assets, inbox } = &mut self.promises;
        if let Some(promise) = assets.get(&object).and_then(|promised| promised.promise.upgrade()) {
            return Tracked(promise);
        }
        let [announced, handed_out, by_user] = [false; 3].map(AtomicBool::new);
        let promise =
            Arc::new(Promise { object: object.clone(), announced, handed_out, by_user, inbox: Arc::downgrade(inbox) });
        assets.insert(object, Promised { promise: Arc::downgrade(&promise), changed, holds: true });
        Tracked(promise)
    }

    /// When an asset or an import's object last changed, or `None` if it can change unannounced.
    #[inline]
    pub(crate) fn announced(&self, object: &Object) -> Option<Stamps> {
        match self.promises.assets.get(object) {
            Some(promised) if promised.holds => Some(Stamps::all(promised.changed)),
            _ if is_writable(object, self.features) => None,
            _ => Some(Stamps::default()),
        }
    }

    /// Notes that a node writes an import or a target, which other nodes may bind as an asset. Those after it see
    /// the change in the same `frame`, and those before it in the next.
    pub(crate) fn announce_graph_write(&mut self, id: Id, frame: u64) {
        let object = match self.entries.get(id).map(|entry| &entry.kind) {
            Some(Kind::Import(object)) => Some(object),
            Some(Kind::Output(output)) => output.texture.as_ref(),
            _ => None,
        };
        if let Some(promised) = object.and_then(|object| self.promises.assets.get_mut(object)) {
            promised.changed = frame;
        }
    }
}
