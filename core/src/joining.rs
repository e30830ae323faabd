//! Threads that do not outlive their owner. One that did might still be inside a GPU's driver when the process exits.

use std::thread::{self, JoinHandle};
use std::{io, mem, process};

/// Dropping it waits for the threads, so whatever makes them end must be dropped first.
pub struct JoinOnDrop {
    threads: Vec<JoinHandle<()>>,
    process: u32,
}

impl Default for JoinOnDrop {
    fn default() -> Self {
        Self { threads: Vec::new(), process: process::id() }
    }
}

impl JoinOnDrop {
    pub fn spawn(&mut self, name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        self.threads.push(thread::Builder::new().name(name.to_owned()).spawn(work)?);
        Ok(())
    }
}

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        // A child of `fork` has the handles, but not the threads.
        let is_parent = self.process == process::id();
        for thread in self.threads.drain(..) {
            if is_parent { drop(thread.join()) } else { mem::forget(thread) }
        }
    }
}
