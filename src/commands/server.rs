//! A server that goes on after its command has returned.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::Stop;

/// The server that `serve` has started. Unless it is stopped it serves until the process ends, even if this is dropped.
#[derive(Clone, Debug)]
pub struct Server {
    stop: Stop,
    thread: Arc<Mutex<Option<JoinHandle<()>>>>,
}

impl Server {
    /// `serve` runs until its stop is requested.
    pub(crate) fn spawn(serve: impl FnOnce(Stop) + Send + 'static) -> Self {
        let stop = Stop::new();
        let own_stop = stop.clone();
        Self { stop, thread: Arc::new(Mutex::new(Some(thread::spawn(|| serve(own_stop))))) }
    }

    /// Ends it, and returns once its port is free.
    pub fn stop(&self) {
        self.stop.request();
        self.wait();
    }

    pub(crate) fn wait(&self) {
        let mut thread = self.thread.lock().unwrap_or_else(PoisonError::into_inner);
        // A panic has been printed already.
        thread.take().map(JoinHandle::join);
    }
}
