//! Compiles that run on the host's threads while frames go on.
//!
//! A compile that fails, panics or is dropped by the host just has no result. The frame that needs it then does the work
//! itself, and so reports errors exactly as it does with no threads.

use std::{
    any::Any,
    hash::{BuildHasher, Hash},
    sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError},
    task::Poll,
};

use rustc_hash::{FxBuildHasher, FxHashMap};
use wgpu::WasmNotSendSync;

/// How many frames a compile stays after it was last asked for. One that has not started by then never does.
const PATIENCE: u64 = 8;

/// How many finished shaders wait longer than that for the frame that asked for them, which may come only now and then.
const MOST_UNCLAIMED: usize = 32;

trait Value: Any + WasmNotSendSync {}
impl<T: Any + WasmNotSendSync> Value for T {}

trait Work: Fn() -> Option<Box<dyn Value>> + WasmNotSendSync {}
impl<F: Fn() -> Option<Box<dyn Value>> + WasmNotSendSync> Work for F {}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Queued,
    Running,
    Done,
}

/// One compile. It keeps what it works on alive, so that no cache drops that before a frame has used it.
pub(crate) struct Compile {
    key: Box<dyn Value>,
    work: Box<dyn Work>,
    result: OnceLock<Box<dyn Value>>,
    state: Mutex<State>,
    finished: Condvar,
}

impl Compile {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_done(&self) -> bool {
        *self.state() == State::Done
    }

    /// Takes it on, unless another thread has. It is done when the guard is dropped.
    fn claim(&self) -> Option<Claim<'_>> {
        let mut state = self.state();
        (*state == State::Queued).then(|| {
            *state = State::Running;
            Claim(self)
        })
    }

    /// Runs it on this thread, unless another has taken it on.
    pub fn run(&self) {
        if let Some(_claim) = self.claim()
            && let Some(result) = (self.work)()
        {
            _ = self.result.set(result);
        }
    }

    /// Returns when it is done. It never waits for a thread that has not started, so a busy pool cannot hang a frame.
    pub fn finish(&self) {
        self.run();
        drop(self.finished.wait_while(self.state(), |state| *state != State::Done));
    }

    fn result<T: Any + Clone>(&self) -> Option<T> {
        (&**self.result.get()? as &dyn Any).downcast_ref().cloned()
    }
}

struct Claim<'a>(&'a Compile);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        *self.0.state() = State::Done;
        self.0.finished.notify_all();
    }
}

/// The host's hold on a compile. It is weak, so that what nobody wants any more is not compiled.
#[cfg(not(target_family = "wasm"))]
struct Ticket(std::sync::Weak<Compile>);

#[cfg(not(target_family = "wasm"))]
impl Ticket {
    fn run(self) {
        if let Some(compile) = self.0.upgrade() {
            compile.run();
        }
    }
}

#[cfg(not(target_family = "wasm"))]
impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(compile) = self.0.upgrade() {
            drop(compile.claim());
        }
    }
}

/// What the graph has given up. Freeing a pipeline or a texture takes a while, so a task does it where there is a spawner.
#[derive(Default)]
pub(crate) struct Garbage(Vec<Box<dyn Value>>);

impl Garbage {
    pub fn add<T: Any + WasmNotSendSync>(&mut self, values: impl IntoIterator<Item = T>) {
        let values = Vec::from_iter(values);
        if !values.is_empty() {
            self.0.push(Box::new(values));
        }
    }
}

struct Entry {
    compile: Arc<Compile>,
    /// The frame that last asked for it.
    asked: u64,
    /// Whether a frame has gone without its result, and none has taken that since.
    is_wanted: bool,
}

impl Entry {
    fn is_unclaimed(&self) -> bool {
        self.is_wanted && self.compile.result.get().is_some()
    }
}

/// The compiles that are under way or have just finished.
#[derive(Default)]
pub(crate) struct Tasks {
    /// Whether shaders that are not yet compiled are left to a task, rather than compiled at once.
    pub deferring: bool,
    /// By the hash of its key.
    compiles: FxHashMap<u64, Entry>,
    /// Those that were asked for and not done, since [`Tasks::take_awaited`].
    awaited: Vec<Arc<Compile>>,
    frame: u64,
    /// Last, so that by the time it waits for running tasks, those that have not started have nothing left to hold.
    #[cfg(not(target_family = "wasm"))]
    pub spawner: Option<super::Spawner>,
}

impl Tasks {
    pub fn has_spawner(&self) -> bool {
        #[cfg(not(target_family = "wasm"))]
        return self.spawner.is_some();
        #[cfg(target_family = "wasm")]
        false
    }

    fn find<K: Any + Hash + Eq>(&mut self, key: &K) -> Option<&mut Entry> {
        let entry = self.compiles.get_mut(&FxBuildHasher.hash_one(key))?;
        entry.asked = self.frame;
        ((&*entry.compile.key as &dyn Any).downcast_ref() == Some(key)).then_some(entry)
    }

    /// The compile with this key, which starts now unless it has already.
    pub fn start<K, T>(&mut self, key: K, work: impl Fn() -> Option<T> + WasmNotSendSync + 'static) -> Arc<Compile>
    where
        K: Any + Hash + Eq + WasmNotSendSync,
        T: Any + WasmNotSendSync,
    {
        if let Some(entry) = self.find(&key) {
            return entry.compile.clone();
        }
        let hash = FxBuildHasher.hash_one(&key);
        let compile = Arc::new(Compile {
            key: Box::new(key),
            work: Box::new(move || Some(Box::new(work()?) as Box<dyn Value>)),
            result: OnceLock::new(),
            state: Mutex::new(State::Queued),
            finished: Condvar::new(),
        });
        self.compiles.insert(hash, Entry { compile: compile.clone(), asked: self.frame, is_wanted: false });
        #[cfg(not(target_family = "wasm"))]
        if let Some(spawner) = &self.spawner {
            let ticket = Ticket(Arc::downgrade(&compile));
            spawner.spawn(move || ticket.run());
        }
        compile
    }

    /// What `work` gives. That is pending only while [deferring](Self::deferring).
    pub fn result<K, T, E>(
        &mut self,
        key: K,
        work: impl Fn(&K) -> Result<T, E> + Clone + WasmNotSendSync + 'static,
    ) -> Poll<Result<T, E>>
    where
        K: Any + Clone + Hash + Eq + WasmNotSendSync,
        T: Any + Clone + WasmNotSendSync,
    {
        let deferring = self.deferring;
        if deferring {
            let (own_key, own_work) = (key.clone(), work.clone());
            self.start(key.clone(), move || own_work(&own_key).ok());
        }
        let Some(Entry { compile, is_wanted, .. }) = self.find(&key) else { return Poll::Ready(work(&key)) };
        if !deferring {
            compile.finish();
        }
        *is_wanted = !compile.is_done();
        if *is_wanted {
            let compile = compile.clone();
            self.awaited.push(compile);
            return Poll::Pending;
        }
        Poll::Ready(compile.result().map_or_else(|| work(&key), Ok))
    }

    /// Frees garbage within so many frames.
    #[cfg_attr(target_family = "wasm", expect(unused_variables))]
    pub fn dispose(&mut self, garbage: Garbage, frames: u64) {
        #[cfg(not(target_family = "wasm"))]
        if let Some(spawner) = self.spawner.as_mut().filter(|_| !garbage.0.is_empty()) {
            spawner.dispose(garbage, frames);
        }
    }

    /// Counts some frames, and frees the garbage that no task has in time.
    #[cfg_attr(target_family = "wasm", expect(unused_variables))]
    pub fn free_overdue(&mut self, frames: u64) {
        #[cfg(not(target_family = "wasm"))]
        if let Some(spawner) = &mut self.spawner {
            spawner.free_overdue(frames);
        }
    }

    /// How often [`result`](Self::result) has been pending.
    pub fn awaited_count(&self) -> usize {
        self.awaited.len()
    }

    /// Ends deferring, and gives the compiles that [`result`](Self::result) has been pending for.
    pub fn take_awaited(&mut self) -> Vec<Arc<Compile>> {
        self.deferring = false;
        std::mem::take(&mut self.awaited)
    }

    /// Gives up those that nobody holds and that no recent frame has asked for.
    pub fn next_frame(&mut self) {
        self.frame += 1;
        let is_due = |entry: &Entry| self.frame - entry.asked > PATIENCE && Arc::strong_count(&entry.compile) == 1;
        self.compiles.retain(|_, entry| !is_due(entry) || entry.is_unclaimed());
        if self.compiles.len() > MOST_UNCLAIMED {
            let due = self.compiles.iter().filter(|(_, entry)| is_due(entry));
            let mut oldest: Vec<_> = due.map(|(&hash, entry)| (entry.asked, hash)).collect();
            oldest.sort_unstable();
            oldest.truncate(oldest.len().saturating_sub(MOST_UNCLAIMED));
            let mut garbage = Garbage::default();
            garbage.add(oldest.iter().filter_map(|(_, hash)| self.compiles.remove(hash)));
            self.dispose(garbage, PATIENCE);
        }
    }

    pub fn clear(&mut self) {
        self.compiles.clear();
        self.take_awaited();
    }
}
