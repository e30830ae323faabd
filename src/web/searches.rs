//! Searches in the background, each on a thread of its own.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::page::{MAX_SEARCH_TIME, PreparedSearch};
use crate::random::{self, Purpose, Rng};
use crate::search::{SearchResult, Watcher};
use crate::{Error, Result};

/// Searches and evaluations at one time.
const MAX_SEARCHES: usize = 8;

/// How long a poll waits for the search to end.
const POLL: Duration = Duration::from_millis(100);

/// A search that nobody has asked about for this long has lost its page.
const ABANDONED: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct Ticket {
    id: u64,
}

pub struct Searches {
    seed: u64,
    begun: AtomicU64,
    jobs: Mutex<HashMap<u64, Arc<Job>>>,
    /// Whatever is at work holds a clone, so the count is right however the work ends.
    permit: Mutex<Arc<()>>,
}

struct Job {
    search: PreparedSearch,
    is_stopped: AtomicBool,
    began: Instant,
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    so_far: Option<SearchResult>,
    outcome: Option<Result<SearchResult>>,
    last_asked: Instant,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Searches {
    pub fn new(seed: u64) -> Self {
        Self { seed, begun: 0.into(), jobs: Mutex::default(), permit: Mutex::default() }
    }

    /// A permit to hold while at work.
    pub fn admit(&self) -> Result<Arc<()>> {
        let permit = lock(&self.permit);
        if Arc::strong_count(&permit) > MAX_SEARCHES {
            return Err(Error::failure(format!("{MAX_SEARCHES} searches are running already; stop one, or wait")));
        }
        Ok(Arc::clone(&permit))
    }

    /// A new number, and its generator.
    pub fn draw(&self) -> (u64, Rng) {
        let id = self.begun.fetch_add(1, Ordering::Relaxed);
        (id, random::generator(self.seed, Purpose::Match, &[id]))
    }

    /// Begins a search, and answers as its first poll.
    pub fn begin(&self, search: PreparedSearch) -> Result<Value> {
        let permit = self.admit()?;
        let (id, rng) = self.draw();
        let began = Instant::now();
        let state = Mutex::new(State { so_far: None, outcome: None, last_asked: began });
        let job = Arc::new(Job { search, is_stopped: false.into(), began, state, ended: Condvar::new() });
        let mut jobs = lock(&self.jobs);
        jobs.retain(|_, job| !job.is_abandoned());
        jobs.insert(id, Arc::clone(&job));
        drop(jobs);
        std::thread::spawn(move || {
            let outcome = job.search.run(rng, &*job);
            drop(permit);
            lock(&job.state).outcome = Some(outcome);
            job.ended.notify_all();
        });
        self.poll(&Ticket { id })
    }

    /// Waits briefly for the end. The answer that is `done` comes once.
    pub fn poll(&self, &Ticket { id }: &Ticket) -> Result<Value> {
        let job = lock(&self.jobs).get(&id).cloned().ok_or_else(|| Error::input("that search is over"))?;
        let waited = job.ended.wait_timeout_while(lock(&job.state), POLL, |state| state.outcome.is_none());
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.last_asked = Instant::now();
        let (outcome, so_far) = (state.outcome.clone(), state.so_far.clone());
        drop(state);
        let done = outcome.is_some();
        if done {
            lock(&self.jobs).remove(&id);
        }
        let mut report = job.search.report(outcome.transpose()?.or(so_far), done);
        report["id"] = id.into();
        Ok(report)
    }

    /// The search then ends with its best move so far.
    pub fn stop(&self, Ticket { id }: &Ticket) -> Value {
        lock(&self.jobs).get(id).into_iter().for_each(|job| job.is_stopped.store(true, Ordering::Relaxed));
        json!({})
    }
}

impl Job {
    fn is_abandoned(&self) -> bool {
        lock(&self.state).last_asked.elapsed() > ABANDONED
    }
}

impl Watcher for Job {
    fn wants_answer(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed) || self.is_abandoned() || self.began.elapsed() > MAX_SEARCH_TIME
    }

    fn hear(&self, so_far: &SearchResult) {
        lock(&self.state).so_far = Some(so_far.clone());
    }
}
