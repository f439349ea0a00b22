//! The cache that every kind of GPU object is kept in.

use std::{
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashMap;
use wgpu::WasmNotSendSync;

use super::Garbage;
use crate::slots::unique;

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

    pub fn take_unheld_before(&self, frame: u64) -> Vec<(K, (Arc<V>, u64))> {
        self.lock().extract_if(|_, (value, used)| *used < frame && Arc::strong_count(value) == 1).collect()
    }

    /// Of some kind of values, keeps only the latest few that nobody holds. Their times must come from [`unique`].
    pub fn keep_latest(&self, spare: usize, is_of_kind: impl Fn(&K) -> bool, garbage: &mut Garbage)
    where
        K: WasmNotSendSync + 'static,
        V: WasmNotSendSync + 'static,
    {
        let (mut map, now, mut times) = (self.lock(), unique(), Vec::new());
        for (_, (value, used)) in map.iter_mut().filter(|(key, _)| is_of_kind(key)) {
            match Arc::strong_count(value) {
                1 => times.push(*used),
                _ => *used = now,
            }
        }
        if let Some(excess) = times.len().checked_sub(spare + 1) {
            let latest_dropped = *times.select_nth_unstable(excess).1;
            garbage.add(map.extract_if(|key, (_, used)| *used <= latest_dropped && is_of_kind(key)));
        }
    }

    pub fn keep_spare(&self, spare: usize) {
        if self.lock().values().filter(|(value, _)| Arc::strong_count(value) == 1).count() > spare {
            self.take_unheld_before(u64::MAX);
        }
    }
}
