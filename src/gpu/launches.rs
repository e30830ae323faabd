//! Counting the kernels that this process launches, Burn's own included.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cubecl::logging::{LaunchObservation, LaunchObserver};

use crate::nn::operations::Launches;

/// CubeCL tells its observers nothing of replays.
static REPLAYED: AtomicU64 = AtomicU64::new(0);

#[derive(Default)]
struct Counter(AtomicU64);

impl LaunchObserver for Counter {
    fn launched(&self, _: &'static str) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

pub fn note_replayed(launches: u64) {
    REPLAYED.fetch_add(launches, Ordering::Relaxed);
}

/// The result of some `work`, and the launches of all threads during it.
pub fn count<T>(work: impl FnOnce() -> T) -> (T, Launches) {
    let counter = Arc::new(Counter::default());
    let _observation = LaunchObservation::new(Arc::clone(&counter) as _);
    let replayed_before = REPLAYED.load(Ordering::Relaxed);
    let result = work();
    let replayed = REPLAYED.load(Ordering::Relaxed) - replayed_before;
    (result, Launches { all: counter.0.load(Ordering::Relaxed) + replayed, replayed })
}
