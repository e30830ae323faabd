//! Long work beside the interpreter, and calls into it from that work.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use zerokiln::{Error, Stop};

use crate::error::{from_python, to_python};
use crate::watchdog::Watchdog;

/// How often the waiting thread looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Work that is this many messages ahead of Python waits, so that its results do not pile up in memory.
const MOST_UNREAD: usize = 1024;

thread_local! {
    /// Whether Rust has called the Python code that this thread is running.
    static IS_CALLED_BACK: Cell<bool> = const { Cell::new(false) };
}

static WORK: Mutex<Work> = Mutex::new(Work { under_way: Vec::new(), exiting_thread: None });

struct Work {
    /// Each with the process that it belongs to, since a child of `fork` inherits this list but not the threads.
    under_way: Vec<(u32, Weak<Stop>)>,
    /// Once Python exits, only this thread may begin more.
    exiting_thread: Option<ThreadId>,
}

/// What the working thread tells the waiting one.
pub enum Message<N, T> {
    News(N),
    Done(zerokiln::Result<T>),
}

/// Does `work` on another thread, without the GIL. This one waits, and passes the work's news to a `listener`.
///
/// An exception from the listener or from a signal, such as Ctrl-C, stops the work and is raised once that has ended.
/// An `outer_stop` only stops it.
pub fn attended<N: Send, T: Send>(
    py: Python<'_>,
    outer_stop: &Stop,
    work: impl FnOnce(&Stop, SyncSender<Message<N, T>>) -> zerokiln::Result<T> + Send,
    listener: impl Fn(Python<'_>, N) -> PyResult<()> + Sync,
) -> PyResult<T> {
    let stop = &begin_work().map_err(to_python)?;
    let (sender, receiver) = mpsc::sync_channel(MOST_UNREAD);
    let listener = &listener;
    let wait = move || {
        let mut interruption = None;
        let mut watchdog = Watchdog::default();
        loop {
            let news = match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(Message::Done(outcome)) => return interruption.map_or_else(|| outcome.map_err(to_python), Err),
                Ok(Message::News(news)) => Some(news),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => unreachable!("the work sends its outcome before it ends"),
            };
            if outer_stop.is_requested() {
                stop.request();
            }
            let listen = |py: Python<'_>| news.map_or(Ok(()), |news| listener(py, news)).and(py.check_signals());
            if let Err(exception) = Python::attach(listen) {
                stop.request();
                interruption.get_or_insert(exception);
            }
            if stop.is_requested() {
                Python::attach(|py| watchdog.look(py));
            }
        }
    };
    py.detach(move || {
        thread::scope(move |scope| {
            scope.spawn(move || sender.send(Message::Done(Error::catch(|| work(stop, sender.clone())))).ok());
            wait()
        })
    })
}

/// A handle by which [`end_all_work`] can stop the work, for as long as it is held.
fn begin_work() -> zerokiln::Result<Arc<Stop>> {
    let mut work = WORK.lock().unwrap_or_else(PoisonError::into_inner);
    let is_too_late = work.exiting_thread.is_some_and(|exiting| exiting != thread::current().id());
    if is_too_late && !IS_CALLED_BACK.get() {
        return Err(Error::failure("no work can begin on this thread, because Python is exiting"));
    }
    let stop = Arc::new(Stop::new());
    work.under_way.retain(|(_, earlier)| earlier.strong_count() > 0);
    work.under_way.push((std::process::id(), Arc::downgrade(&stop)));
    Ok(stop)
}

/// Stops what daemon threads are doing, and waits for it. Python calls this when it exits: a run is then saved, and no
/// thread is left inside a GPU's driver.
#[pyfunction]
pub fn end_all_work(py: Python<'_>) -> PyResult<()> {
    let under_way = {
        let mut work = WORK.lock().unwrap_or_else(PoisonError::into_inner);
        work.exiting_thread = Some(thread::current().id());
        work.under_way.clone()
    };
    let own: Vec<_> = under_way.into_iter().filter(|&(process, _)| process == std::process::id()).collect();
    own.iter().filter_map(|(_, stop)| stop.upgrade()).for_each(|stop| stop.request());
    while own.iter().any(|(_, stop)| stop.strong_count() > 0) {
        py.detach(|| thread::sleep(SIGNAL_INTERVAL));
        py.check_signals()?;
    }
    Ok(())
}

/// Runs `work` that has no news to report, and lets Ctrl-C stop it.
pub fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce(&Stop) -> zerokiln::Result<T> + Send) -> PyResult<T> {
    interruptible_by(py, &Stop::new(), work)
}

/// Like [`interruptible`], for work that an `outer_stop` ends too.
pub fn interruptible_by<T: Send>(
    py: Python<'_>,
    outer_stop: &Stop,
    work: impl FnOnce(&Stop) -> zerokiln::Result<T> + Send,
) -> PyResult<T> {
    attended(py, outer_stop, |stop, _| work(stop), |_, ()| Ok(()))
}

/// Whether Rust has called the Python code that this thread is running.
pub fn is_called_back() -> bool {
    IS_CALLED_BACK.get()
}

/// Like [`interruptible`], for work that can use all cores.
pub fn on_all_cores<T: Send>(py: Python<'_>, work: impl FnOnce(&Stop) -> zerokiln::Result<T> + Send) -> PyResult<T> {
    // A game or a network that calls this module may have all of the shared pool waiting for it.
    let pool = if IS_CALLED_BACK.get() { new_pool(1) } else { shared_pool() }.map_err(to_python)?;
    interruptible(py, |stop| pool.install(|| work(stop)))
}

fn new_pool(threads: usize) -> zerokiln::Result<Arc<ThreadPool>> {
    ThreadPoolBuilder::new().num_threads(threads).build().map(Arc::new).map_err(Error::other)
}

/// A child of `fork`, as `multiprocessing` makes them, lacks its parent's threads. So each process has a pool of its own.
fn shared_pool() -> zerokiln::Result<Arc<ThreadPool>> {
    static POOLS: Mutex<Vec<(u32, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((_, pool)) = pools.iter().find(|(owner, _)| *owner == process) {
        return Ok(Arc::clone(pool));
    }
    let pool = new_pool(0)?;
    pools.push((process, Arc::clone(&pool)));
    Ok(pool)
}

/// Runs Python code on any thread.
pub fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> zerokiln::Result<T> {
    Python::attach(|py| {
        keep_thread_state(py);
        let was_called_back = IS_CALLED_BACK.replace(true);
        let outcome = work(py);
        IS_CALLED_BACK.set(was_called_back);
        outcome.map_err(|exception| from_python(py, exception))
    })
}

/// Python would make and free its state for a foreign thread around every call, which costs more than a game's move.
/// One reference that is never released keeps it, at a few kilobytes for each thread that has ever called.
#[expect(unsafe_code, reason = "PyO3 has no way to keep a thread's state")]
fn keep_thread_state(_attached: Python<'_>) {
    thread_local!(static IS_KEPT: Cell<bool> = const { Cell::new(false) });
    if !IS_KEPT.replace(true) {
        // SAFETY: the thread is attached, so the call only counts one more reference to its state.
        unsafe { pyo3::ffi::PyGILState_Ensure() };
    }
}
