//! Spreads work over the user's thread pool.

#[cfg(not(target_family = "wasm"))]
use std::sync::Mutex;

#[cfg(not(target_family = "wasm"))]
type Pool = dyn Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync;

#[derive(Default)]
pub(super) struct Threads {
    #[cfg(not(target_family = "wasm"))]
    pool: Option<(usize, Box<Pool>)>,
}

#[cfg(not(target_family = "wasm"))]
impl Threads {
    pub fn count(&self) -> usize {
        self.pool.as_ref().map_or(1, |(count, _)| *count)
    }

    /// The results of `job(0)` to `job(count - 1)`, in order.
    pub fn map<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
        let results: Vec<_> = (0..count).map(|_| Mutex::new(None)).collect();
        if let Some((_, pool)) = &self.pool {
            pool(count, &|index| {
                if let Some(Ok(mut result)) = results.get(index).map(Mutex::lock) {
                    result.get_or_insert_with(|| job(index));
                }
            });
        }
        results
            .into_iter()
            .enumerate()
            .map(move |(index, result)| result.into_inner().ok().flatten().unwrap_or_else(|| job(index)))
    }
}

#[cfg(target_family = "wasm")]
impl Threads {
    pub fn count(&self) -> usize {
        1
    }

    pub fn map<T>(&self, count: usize, job: impl Fn(usize) -> T) -> impl Iterator<Item = T> {
        (0..count).map(job)
    }
}

#[cfg(not(target_family = "wasm"))]
impl<D: crate::FrameData> crate::Graph<D> {
    /// Records frames and builds pipelines on your threads.
    ///
    /// `pool(count, job)` runs `job(0)` to `job(count - 1)` side by side and returns when all are done. With rayon that
    /// is `|count, job| (0..count).into_par_iter().for_each(job)`. A frame's GPU passes are divided among `threads`
    /// encoders, which pays when they hold many draws. With `threads` at 1, only pipelines are built in parallel.
    pub fn set_thread_pool(
        &mut self,
        threads: usize,
        pool: impl Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync + 'static,
    ) {
        self.threads.pool = Some((threads.max(1), Box::new(pool)));
    }
}
