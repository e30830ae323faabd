//! Asking work on other threads to end early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::ErrorKind;
use crate::{Error, Result};

/// A handle that ends training, self-play or a match early. Its clones share one request, which cannot be taken back.
///
/// ```
/// let stop = zerokiln_core::Stop::new();
/// let handle = stop.clone();
/// std::thread::spawn(move || handle.request()).join().unwrap();
/// assert!(stop.is_requested());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// A handle on which no stop has been requested.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to end. It returns at once.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether any clone has asked.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Lets a loop end with `?`.
    ///
    /// # Errors
    /// [`ErrorKind::Interrupted`], once a stop has been requested.
    pub fn check(&self) -> Result<()> {
        if self.is_requested() { Err(Error::new(ErrorKind::Interrupted, "interrupted")) } else { Ok(()) }
    }
}

/// A handle that also follows a flag, such as one that a signal handler sets.
impl From<Arc<AtomicBool>> for Stop {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}
