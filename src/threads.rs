//! Thread pools. All parallel work runs in the current rayon pool, so a pool's size is the whole setting.

use crate::{Error, Result};

/// Does `work` in a pool of `threads`, or of one for each core if that is 0.
pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::failure(format!("cannot start the threads: {error}")))?.install(work)
}
