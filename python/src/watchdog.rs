//! Ending a method of a user's game that does not return after Ctrl-C. Python itself interrupts only its main thread.

use std::collections::HashMap;
use std::ffi::c_ulong;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// A call that outlasts an interruption by this long is taken to loop.
const GRACE: Duration = Duration::from_secs(1);

/// A thread that has called a game. It changes its numbers only while it holds the GIL.
#[derive(Default)]
struct Caller {
    /// Python's number for the thread.
    ident: c_ulong,
    /// The calls that it is in, one inside the other.
    depth: AtomicU64,
    /// The outermost calls that it has begun.
    begun: AtomicU64,
}

static CALLERS: Mutex<Vec<Weak<Caller>>> = Mutex::new(Vec::new());

thread_local! {
    static OWN: OnceLock<Arc<Caller>> = const { OnceLock::new() };
}

/// Makes a `call` into a game, which a [`Watchdog`] can end.
pub fn watched<T>(py: Python<'_>, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> PyResult<T> {
    let caller = match OWN.with(|own| own.get().cloned()) {
        Some(caller) => caller,
        None => register(py)?,
    };
    if caller.depth.fetch_add(1, Ordering::Relaxed) == 0 {
        caller.begun.fetch_add(1, Ordering::Relaxed);
    }
    let outcome = call(py);
    caller.depth.fetch_sub(1, Ordering::Relaxed);
    outcome
}

fn register(py: Python<'_>) -> PyResult<Arc<Caller>> {
    let ident = py.import("_thread")?.call_method0("get_ident")?.extract()?;
    let caller = Arc::new(Caller { ident, ..Caller::default() });
    let mut callers = CALLERS.lock().unwrap_or_else(PoisonError::into_inner);
    callers.retain(|earlier| earlier.strong_count() > 0);
    callers.push(Arc::downgrade(&caller));
    Ok(OWN.with(|own| Arc::clone(own.get_or_init(|| caller))))
}

/// Watches the calls into games from the moment of an interruption.
#[derive(Default)]
pub struct Watchdog {
    /// When each call, known by its thread and its number there, was first seen.
    seen: HashMap<(c_ulong, u64), Instant>,
}

impl Watchdog {
    /// Raises `KeyboardInterrupt` in each call that has gone on for too long.
    #[expect(unsafe_code, reason = "PyO3 has no way to raise in another thread")]
    pub fn look(&mut self, _attached: Python<'_>) {
        let callers: Vec<_> =
            CALLERS.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade).collect();
        for caller in callers.iter().filter(|caller| caller.depth.load(Ordering::Relaxed) > 0) {
            let call = (caller.ident, caller.begun.load(Ordering::Relaxed));
            if self.seen.entry(call).or_insert_with(Instant::now).elapsed() > GRACE {
                self.seen.remove(&call);
                // SAFETY: this thread is attached, and the exception is one of the interpreter's own classes.
                unsafe { pyo3::ffi::PyThreadState_SetAsyncExc(caller.ident as _, pyo3::ffi::PyExc_KeyboardInterrupt) };
            }
        }
    }
}
