//! Thread pools. All parallel work runs in the current rayon pool, so a pool's size is the whole setting.

use std::cell::Cell;
use std::ops::Deref;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::joining::JoinOnDrop;
use crate::{Error, Result};

/// A rayon pool whose threads have ended once it has been dropped.
pub struct Pool {
    pool: ThreadPool,
    /// The last field, since the threads end only after the pool has been dropped.
    _threads: JoinOnDrop,
}

/// A pool of `threads`, or of one for each core if that is 0.
pub fn pool(threads: usize) -> Result<Pool> {
    let mut handles = JoinOnDrop::default();
    let builder =
        ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| handles.spawn("pool", || worker.run()));
    let pool = builder.build().map_err(|error| Error::other(error).at("cannot start the threads"))?;
    Ok(Pool { pool, _threads: handles })
}

impl Deref for Pool {
    type Target = ThreadPool;

    fn deref(&self) -> &ThreadPool {
        &self.pool
    }
}

/// Does `work` in a new [`pool`].
pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    pool(threads)?.install(work)
}

/// The parallel regions that a thread has begun. Each ends in a join of all threads.
#[derive(Clone, Copy, Default)]
pub struct Regions {
    pub joins: u64,
    pub time: Duration,
}

thread_local! {
    static REGIONS: Cell<Regions> = Cell::default();
}

/// Does the `work` for all `items` side by side, as one of the [regions](count_regions) that are counted.
pub fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    let began = Instant::now();
    let results = items.into_par_iter().with_max_len(1).map(work).collect();
    REGIONS.with(|regions| {
        regions.update(|Regions { joins, time }| Regions { joins: joins + 1, time: time + began.elapsed() });
    });
    results
}

/// The regions that some `work` begins on this thread.
pub fn count_regions(work: impl FnOnce() -> Result<()>) -> Result<Regions> {
    REGIONS.take();
    work().map(|()| REGIONS.take())
}

/// Lets a thread of a pool wait without being lost to that pool.
pub struct Lender(Pool);

impl Lender {
    pub fn new() -> Result<Self> {
        pool(1).map(Self)
    }

    /// Lends the calling thread to the parallel work of its pool until `wait` returns.
    ///
    /// A rayon thread that waits for another pool goes on taking jobs from its own, and sleeps when there are none.
    pub fn lend_during<T: Send>(&self, wait: impl FnOnce() -> T + Send) -> T {
        self.0.install(wait)
    }
}

/// Takes parts of the parallel work in the calling thread's pool, until none has come for a moment of `patience`.
pub fn help_out(patience: Duration) {
    let mut last_job = Instant::now();
    while last_job.elapsed() < patience {
        if rayon::yield_now() == Some(Yield::Executed) {
            last_job = Instant::now();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_dropped_pool_has_ended_its_work() {
        let (sender, receiver) = mpsc::channel();
        pool(2).unwrap().spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            sender.send(7).unwrap();
        });
        assert_eq!(receiver.try_recv(), Ok(7));
    }

    #[test]
    fn a_waiting_thread_does_its_pools_jobs() {
        let (sender, receiver) = mpsc::channel();
        let answer = in_pool(1, move || {
            rayon::spawn(move || sender.send(7).unwrap());
            Ok(Lender::new()?.lend_during(move || receiver.recv_timeout(Duration::from_secs(60))))
        });
        assert_eq!(answer, Ok(Ok(7)));
    }
}
