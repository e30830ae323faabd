//! Thread pools. All parallel work runs in the current rayon pool, so a pool's size is the whole setting.

use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::{Error, Result};

/// A pool of `threads`, or of one for each core if that is 0.
pub fn pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::other(error).at("cannot start the threads"))
}

/// Does `work` in a new [`pool`].
pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    pool(threads)?.install(work)
}

/// Lets a thread of a pool wait without being lost to that pool.
pub struct Lender(ThreadPool);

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
    fn a_waiting_thread_does_its_pools_jobs() {
        let (sender, receiver) = mpsc::channel();
        let answer = in_pool(1, move || {
            rayon::spawn(move || sender.send(7).unwrap());
            Ok(Lender::new()?.lend_during(move || receiver.recv_timeout(Duration::from_secs(60))))
        });
        assert_eq!(answer, Ok(Ok(7)));
    }
}
