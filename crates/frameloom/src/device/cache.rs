//! The cache that every kind of GPU object is kept in.

use std::{
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashMap;

/// Values that stay while someone holds them, and for a while after.
pub(crate) struct Cache<K, V>(Mutex<FxHashMap<K, (Arc<V>, u64)>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<K, (Arc<V>, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What fails to be created is not kept.
    pub fn get<E>(&self, key: K, now: u64, create: impl FnOnce(&K) -> Result<V, E>) -> Result<Arc<V>, E> {
        let mut map = self.lock();
        if let Some((value, used)) = map.get_mut(&key) {
            *used = now;
            return Ok(value.clone());
        }
        let value = Arc::new(create(&key)?);
        map.insert(key, (value.clone(), now));
        Ok(value)
    }

    pub fn forget_unheld_before(&self, frame: u64) {
        self.lock().retain(|_, (value, used)| *used >= frame || Arc::strong_count(value) > 1);
    }

    pub fn keep_spare(&self, spare: usize) {
        if self.lock().values().filter(|(value, _)| Arc::strong_count(value) == 1).count() > spare {
            self.forget_unheld_before(u64::MAX);
        }
    }
}
