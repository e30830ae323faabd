//! The threads that play, sample and learn.
//!
//! ```text
//! actors ──leaves──► inference service        samplers ──batches──► learner
//!   ▲   ◄──priors, WDL──┘  │ games               ▲ replay              │ weights
//!   └────── orders ─────── ▼ ─────────── orders ─┴──────────────────── ▼
//!                          whoever owns the scheduler
//! ```
//!
//! Its owner gives orders and collects their results, and no thread waits for either. An owner that lets all orders be
//! carried out before it gives the next ones runs in lock step, and its results then do not depend on timing.

mod acting;
mod learning;
mod self_play;
mod worker;

use std::sync::{Arc, Barrier, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use acting::PlayOrder;
pub use learning::{Learning, Steps, TrainOrder, Update};

use self::acting::Acting;
pub use self::self_play::SelfPlay;
use crate::eval::InferenceService;
use crate::learner::Learner;
use crate::selfplay::{Played, Setup};
use crate::threads::Pool;
use crate::{Error, Result};

/// The longest that an owner should go without a look at its clock and its stop handle.
pub const TICK: Duration = Duration::from_millis(20);

/// Outside lock step, the steps from one set of weights to the next.
pub const UPDATE_STEPS: u64 = 16;

/// Outside lock step an order is renewed at every tick. This many evaluations outlast a slow disk.
pub const STANDING_ORDER: u64 = 100_000;

/// Dropping it waits for all its threads, so that no evaluator, game or device is called afterwards.
pub struct Scheduler {
    pool: Pool,
    /// Only for an evaluator on a device. It is dropped after the pool's threads, which use it, have ended.
    _service: Option<Arc<InferenceService>>,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    /// Wakes the threads, and the owner.
    has_work: Condvar,
    has_news: Condvar,
}

struct State {
    acting: Acting,
    learning: Option<Learning>,
    /// The first one. No task is begun after it.
    failure: Option<Error>,
    is_closed: bool,
    /// Whether there are new weights, or all work has been done, since the owner last collected.
    has_news: bool,
}

impl Scheduler {
    /// Sets all threads of a `pool` to work, for an evaluator with this `batch_size`.
    pub fn start(pool: Pool, setup: Setup, batch_size: Option<usize>, learning: Option<Learning>) -> Result<Self> {
        let threads = pool.current_num_threads();
        let acting = Acting::new(setup.actors(threads, batch_size));
        let shared = Arc::new(Shared {
            state: Mutex::new(State { acting, learning, failure: None, is_closed: false, has_news: false }),
            has_work: Condvar::new(),
            has_news: Condvar::new(),
        });
        let service = batch_size.map(|_| InferenceService::start()).transpose()?.map(Arc::new);
        let threads_service = service.clone();
        let threads_shared = Arc::clone(&shared);
        // A thread that helped another before it had begun its own loop would begin that in the middle of the help.
        let all_started = Barrier::new(threads);
        pool.spawn_broadcast(move |context| {
            all_started.wait();
            worker::work(&threads_shared, threads_service.as_deref(), context.index());
        });
        Ok(Self { pool, _service: service, shared })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Replaces the order before. The actors take up its network with their next batch; with `None` they rest.
    pub fn play(&self, order: Option<PlayOrder>) {
        self.shared.lock().acting.order(order);
        self.shared.has_work.notify_all();
    }

    /// Follows the orders before.
    pub fn train(&self, order: TrainOrder) {
        self.shared.lock().learning().order(order);
        self.shared.has_work.notify_all();
    }

    /// While the learner is behind, the threads of its team take parts of its steps before they play.
    pub fn set_learner_is_behind(&self, is_behind: bool) {
        self.shared.lock().learning().is_behind = is_behind;
    }

    /// The threads that a learner on the CPU cannot use, however far behind it is.
    pub fn spare_threads(&self) -> usize {
        self.threads() - self.shared.lock().learning().team()
    }

    pub fn steps(&self) -> Steps {
        self.shared.lock().learning().steps()
    }

    /// Waits for at most a [`TICK`], and returns whether every order has been carried out.
    pub fn wait_until_idle(&self) -> Result<bool> {
        let state = self.shared.wait_a_tick(State::is_idle);
        state.check().map(|()| state.is_idle())
    }

    /// Waits for at most a [`TICK`], or until there are new weights or the work has run out.
    pub fn wait_for_news(&self) -> Result<()> {
        self.shared.wait_a_tick(|state| state.has_news).check()
    }

    /// What has been played since the last call, actor by actor.
    pub fn collect_games(&self) -> Played {
        let mut state = self.shared.lock();
        state.has_news = false;
        state.acting.collect()
    }

    /// The newest weights, if there are any since the last call.
    pub fn collect_update(&self) -> Option<Update> {
        self.shared.lock().learning().collect()
    }

    /// Cancels the actors' order, and waits for the batches that are under way.
    pub fn halt_actors(&self) -> Result<()> {
        self.play(None);
        self.shared.wait(|state| state.acting.is_idle()).check()
    }

    /// Cancels the learner's orders, waits for the step that is under way, and lends the learner to `look`.
    /// The next [update](Self::collect_update) includes every step that it has taken.
    pub fn halt_learner<T>(&self, look: impl FnOnce(&mut Learner) -> Result<T>) -> Result<T> {
        self.shared.lock().learning().cancel();
        let mut state = self.shared.wait(|state| state.learning.as_ref().is_none_or(Learning::is_idle));
        state.check()?;
        let mut learner = state.learning().take_idle_learner();
        drop(state);

        let update = learning::publish(&mut learner)?;
        let seen = look(&mut learner);
        self.shared.lock().learning().return_learner(learner, update);
        seen
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.has_work.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Until the state `is_ready`, or a task has failed.
    fn wait(&self, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.has_news.wait_while(self.lock(), |state| state.failure.is_none() && !is_ready(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_a_tick(&self, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let must_wait = |state: &mut State| state.failure.is_none() && !is_ready(state);
        self.has_news.wait_timeout_while(self.lock(), TICK, must_wait).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Records the end of a task, and wakes whoever may have been waiting for it.
    fn finish(&self, record: impl FnOnce(&mut State) -> Result<()>) {
        let mut state = self.lock();
        if let Err(error) = record(&mut state) {
            state.failure.get_or_insert(error);
        }
        let has_update = state.learning.as_ref().is_some_and(Learning::has_update);
        state.has_news |= has_update || state.is_idle();
        // The owner is not woken for every batch, as it would take a core from the work each time.
        let is_cancelling = state.acting.is_idle() || state.learning.as_ref().is_some_and(Learning::is_cancelled);
        if state.has_news || is_cancelling || state.has_ended() {
            self.has_news.notify_all();
        }
        self.has_work.notify_all();
    }
}

impl State {
    fn learning(&mut self) -> &mut Learning {
        self.learning.as_mut().expect("the scheduler has been started with a learner")
    }

    /// Whether every order has been carried out.
    fn is_idle(&self) -> bool {
        self.acting.is_idle() && self.learning.as_ref().is_none_or(Learning::is_idle)
    }

    fn has_ended(&self) -> bool {
        self.is_closed || self.failure.is_some()
    }

    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}
