//! The host's threads, and the garbage that they have been asked to free.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use super::Garbage;

/// Work that the graph hands to [your threads](crate::Graph::set_spawner). Call it once, whenever it suits you.
pub type Task = Box<dyn FnOnce() + Send>;

/// Dropping it waits for the tasks that are running, and no other starts: a process that exits while a thread is inside
/// the driver can crash.
pub(crate) struct Spawner {
    spawn: Box<dyn Fn(Task) + Send + Sync>,
    /// Each task holds it for reading while it runs.
    is_closed: Arc<RwLock<bool>>,
    disposals: Vec<Disposal>,
}

/// Garbage that a task frees, or the graph if none has in time. A pool that has stalled so holds no memory.
struct Disposal {
    garbage: Arc<Mutex<Garbage>>,
    frames_left: u64,
}

/// Returns once it is freed, by this thread or another.
fn free(garbage: &Mutex<Garbage>) {
    *garbage.lock().unwrap_or_else(PoisonError::into_inner) = Garbage::default();
}

impl Drop for Disposal {
    fn drop(&mut self) {
        free(&self.garbage);
    }
}

impl Spawner {
    pub fn new(spawn: impl Fn(Task) + Send + Sync + 'static) -> Self {
        Self { spawn: Box::new(spawn), is_closed: Arc::default(), disposals: Vec::new() }
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let is_closed = self.is_closed.clone();
        (self.spawn)(Box::new(move || {
            let is_closed = is_closed.read().unwrap_or_else(PoisonError::into_inner);
            if !*is_closed {
                work();
            }
        }));
    }

    /// Has a task free it within so many frames.
    pub fn dispose(&mut self, garbage: Garbage, frames: u64) {
        let garbage = Arc::new(Mutex::new(garbage));
        self.disposals.push(Disposal { garbage: garbage.clone(), frames_left: frames });
        self.spawn(move || free(&garbage));
    }

    /// Counts some frames, and frees the garbage whose time is up.
    pub fn free_overdue(&mut self, frames: u64) {
        self.disposals.retain_mut(|disposal| {
            disposal.frames_left = disposal.frames_left.saturating_sub(frames);
            disposal.frames_left > 0
        });
    }
}

impl Drop for Spawner {
    fn drop(&mut self) {
        *self.is_closed.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}

#[cfg(test)]
mod tests {
    use std::{
        sync::{atomic::AtomicBool, atomic::Ordering::SeqCst, mpsc},
        thread,
        time::Duration,
    };

    use super::*;

    #[test]
    fn dropping_it_waits_for_a_running_task_and_cancels_the_others() {
        let (queue, tasks) = mpsc::channel();
        let spawner = Spawner::new(move |task| queue.send(task).unwrap());
        let ((started, has_started), is_done) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let done = is_done.clone();
        spawner.spawn(move || {
            started.send(()).unwrap();
            thread::sleep(Duration::from_millis(50));
            done.store(true, SeqCst);
        });
        spawner.spawn(|| panic!("it had not started"));
        thread::spawn(tasks.recv().unwrap());
        has_started.recv().unwrap();
        drop(spawner);
        assert!(is_done.load(SeqCst));
        tasks.recv().unwrap()();
    }
}
