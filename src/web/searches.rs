//! Searches in the background, each on a thread of its own, and quick evaluations.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::board::Place;
use super::thought::describe;
use crate::game::names::usual_game;
use crate::game::{Action, Position, Side, Turn};
use crate::random::{self, Purpose, Rng};
use crate::search::{Limits, SearchResult, Watcher};
use crate::{Bot, Error, Result};

/// Searches and evaluations at one time.
const MAX_SEARCHES: usize = 8;
pub const MAX_VISITS: usize = 20_000;
const MAX_TREE_BYTES: usize = 256 << 20;
const MAX_SEARCH_TIME: Duration = Duration::from_secs(600);

/// The positions of one request for evaluations, and their time.
const MAX_PLIES: usize = 64;
const MAX_EVALUATION_TIME: Duration = Duration::from_secs(2);

/// How long a poll waits for the search to end.
const POLL: Duration = Duration::from_millis(100);

/// A search that nobody has asked about for this long has lost its page.
const ABANDONED: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub struct Question {
    #[serde(flatten)]
    place: Place,
    player: String,
    /// For evaluations: after how many of the moves each position is.
    #[serde(default)]
    plies: Vec<usize>,
    /// For a search: whether it goes on although there is only one move to consider.
    #[serde(default)]
    analyses: bool,
}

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
    position: Position,
    /// The evaluator's own, which the search may never ask for.
    priors: Vec<(Action, f32)>,
    /// The simulations at which it will end, or 0 if the player counts none.
    goal: usize,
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

fn limits<'a>(time: Duration) -> Limits<'a> {
    Limits {
        deadline: Some(Instant::now() + time),
        visits: Some(MAX_VISITS),
        bytes: Some(MAX_TREE_BYTES),
        ..Limits::default()
    }
}

impl Site {
    /// Begins a search, and answers as its first poll.
    pub(super) fn search(&self, question: &Question) -> Result<Value> {
        let record = self.record(&question.place)?;
        let spec = self.library.player(&question.player)?;
        let bot = Bot::new(&spec, &record.rules)?;
        let position = record.position();
        position.require_mover()?;
        let priors = bot.player().priors(&position)?.unwrap_or_default();
        let (id, permit, mut rng) = self.searches.admit()?;
        let state = Mutex::new(State { so_far: None, outcome: None, last_asked: Instant::now() });
        let goal = spec.simulations().min(MAX_VISITS);
        let job = Arc::new(Job {
            position,
            priors,
            goal,
            is_stopped: false.into(),
            began: Instant::now(),
            state,
            ended: Condvar::new(),
        });
        let mut jobs = lock(&self.searches.jobs);
        jobs.retain(|_, job| !job.is_abandoned());
        jobs.insert(id, Arc::clone(&job));
        drop(jobs);
        // Under a deadline, a forced move is made at once.
        let deadline = (!question.analyses).then(|| job.began + MAX_SEARCH_TIME);
        std::thread::spawn(move || {
            let limits = Limits { watcher: Some(&*job), deadline, ..limits(MAX_SEARCH_TIME) };
            let outcome = bot.with_generator(&mut rng).analyze_within(&job.position, limits);
            drop(permit);
            lock(&job.state).outcome = Some(outcome);
            job.ended.notify_all();
        });
        self.searches.poll(&Ticket { id })
    }

    /// The first side's value and the mover's policy in some positions of a game, and the game that the model has
    /// `learned` if that is another.
    pub(super) fn evaluate(&self, question: &Question) -> Result<Value> {
        let record = self.record(&question.place)?;
        if question.plies.len() > MAX_PLIES || question.plies.iter().any(|&ply| ply > record.actions.len()) {
            return Err(Error::input(format!("`plies` must name at most {MAX_PLIES} positions of the game")));
        }
        let spec = self.library.player(&question.player)?;
        let bot = Bot::new(&spec, &record.rules)?;
        let is_other_board = spec.rules().is_some_and(|rules| rules.shape() != record.rules.shape());
        let may_misjudge = is_other_board || spec.caveat(&record.rules).is_some();
        let other_game = spec.rules().filter(|_| may_misjudge).map(|rules| usual_game(&rules.name()));
        let (_, _permit, mut rng) = self.searches.admit()?;
        let limits = limits(MAX_EVALUATION_TIME);
        let evaluate = |&ply: &usize| {
            let position = if ply == record.actions.len() {
                record.position()
            } else {
                record.rules.after(&record.actions[..ply])
            };
            let mut opinion = match position.result() {
                Some(result) if position.kind().is_duel() => json!({"value": result.to(Side::First), "policy": []}),
                Some(_) => json!({"value": null, "returns": position.returns(), "policy": []}),
                None if position.turn() == Turn::Chance => json!({"value": null, "policy": []}),
                None => {
                    let result = bot.with_generator(&mut rng).analyze_within(&position, limits)?;
                    describe(&position, &result.with_ownership(bot.player().ownership(&position)))
                }
            };
            opinion["learned"] = json!(other_game);
            Ok(opinion)
        };
        question.plies.iter().map(evaluate).collect()
    }
}

impl Searches {
    pub fn new(seed: u64) -> Self {
        Self { seed, begun: 0.into(), jobs: Mutex::default(), permit: Mutex::default() }
    }

    /// A number, a permit to hold while at work, and a generator.
    pub fn admit(&self) -> Result<(u64, Arc<()>, Rng)> {
        let permit = lock(&self.permit);
        if Arc::strong_count(&permit) > MAX_SEARCHES {
            return Err(Error::failure(format!("{MAX_SEARCHES} searches are running already; stop one, or wait")));
        }
        let id = self.begun.fetch_add(1, Ordering::Relaxed);
        Ok((id, Arc::clone(&permit), random::generator(self.seed, Purpose::Match, &[id])))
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
        let thought =
            outcome.transpose()?.or(so_far).map(|result| describe(&job.position, &result.with_priors(&job.priors)));
        Ok(json!({"id": id, "done": done, "goal": job.goal, "thought": thought}))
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
