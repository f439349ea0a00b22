//! Counts the process's memory, for the soak and the race of planning.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
};

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator. It counts live bytes only when asked, so that races do not pay for it.
pub struct CountingAllocator;

fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

impl CountingAllocator {
    /// Counts from now on.
    pub(crate) fn start() {
        COUNTING.store(true, Relaxed);
    }

    /// The bytes allocated less the bytes freed, while it counted.
    pub(crate) fn live() -> isize {
        LIVE.load(Relaxed)
    }

    /// The most bytes that some work holds at once. It is 0 unless this is the global allocator.
    pub(crate) fn peak_during<T>(work: impl FnOnce() -> T) -> (T, isize) {
        let (was_counting, before) = (COUNTING.swap(true, Relaxed), LIVE.load(Relaxed));
        PEAK.store(before, Relaxed);
        let value = work();
        COUNTING.store(was_counting, Relaxed);
        (value, PEAK.load(Relaxed) - before)
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}
