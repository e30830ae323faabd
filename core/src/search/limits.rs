//! What ends a search before it has had all its simulations.

use rayon::ThreadPool;

use super::SearchResult;
use crate::host::Instant;
use crate::{Result, Stop};

/// For a player that can be cut short.
#[derive(Clone, Copy, Default)]
pub struct Limits<'a> {
    pub deadline: Option<Instant>,
    /// Under a game's clock: until when a search may go on past its deadline, while the choice is close.
    pub overtime: Option<Instant>,
    pub visits: Option<usize>,
    /// The memory of a tree.
    pub bytes: Option<usize>,
    /// Whether these limits take the place of the simulations of a player that has not been given any.
    pub overrides_default: bool,
    /// The threads that evaluate, instead of the current ones.
    pub threads: Option<&'a ThreadPool>,
    pub watcher: Option<&'a dyn Watcher>,
    /// The other limits get the best move so far. After this one nobody wants a move, so it gets an error.
    pub stop: Option<&'a Stop>,
}

/// Someone who follows a search as it goes on.
pub trait Watcher {
    /// Asked between any two batches.
    fn wants_answer(&self) -> bool;

    /// What the search would answer now. It comes several times a second.
    fn hear(&self, so_far: &SearchResult);
}

/// As a watcher, a stop handle asks for the best move so far.
#[doc(hidden)]
impl Watcher for Stop {
    fn wants_answer(&self) -> bool {
        self.is_requested()
    }

    fn hear(&self, _: &SearchResult) {}
}

impl<'a> Limits<'a> {
    /// The memory of a tree that nobody has limited.
    pub const USUAL_BYTES: usize = 2 << 30;

    pub fn until(stop: &'a Stop) -> Self {
        Self { stop: Some(stop), ..Self::default() }
    }

    /// Whether an answer may be wanted at any moment.
    pub fn may_want_answer(&self) -> bool {
        self.deadline.is_some() || self.watcher.is_some()
    }

    pub fn wants_answer(&self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        is_late || self.watcher.is_some_and(Watcher::wants_answer)
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_some_and(Stop::is_requested)
    }

    pub fn check_stop(&self) -> Result<()> {
        self.stop.map_or(Ok(()), Stop::check)
    }
}
