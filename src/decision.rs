//! What a player is asked for, and what it answers.

use std::time::Instant;

use crate::game::Action;

/// A player's answer to one position.
#[derive(Clone)]
pub struct Decision {
    pub action: Action,
    /// The mover's expected result, if the player has an opinion.
    pub value: Option<f32>,
    /// Legal moves that are left out have the probability 0.
    pub policy: Vec<(Action, f32)>,
    /// The best play for both sides, as far as a search has looked.
    pub line: Vec<Action>,
    /// The visits that each move of the line has had.
    pub line_visits: Vec<u32>,
    /// The visits behind it, including those kept from earlier moves.
    pub simulations: usize,
    /// Whether it would rather give up, where it may.
    pub resigns: bool,
}

impl Decision {
    /// A move and nothing more.
    pub fn of(action: Action) -> Self {
        let (policy, line, line_visits) = (vec![(action, 1.0)], Vec::new(), Vec::new());
        Self { action, value: None, policy, line, line_visits, simulations: 0, resigns: false }
    }

    /// Up to `count` moves that have a probability worth naming, the likeliest first.
    pub fn top(&self, count: usize) -> Vec<(Action, f32)> {
        let mut policy = self.policy.clone();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        policy.into_iter().take(count).filter(|&(_, share)| share >= 0.005).collect()
    }
}

/// What cuts a search short, for a player that can be cut short.
#[derive(Clone, Copy, Default)]
pub struct Limits<'a> {
    pub deadline: Option<Instant>,
    pub visits: Option<usize>,
    /// The memory of a tree.
    pub bytes: Option<usize>,
    pub watcher: Option<&'a dyn Watcher>,
}

/// Someone who follows a search as it goes on.
pub trait Watcher {
    /// Asked between any two batches.
    fn says_stop(&self) -> bool;

    /// What the search would answer now. It comes several times a second.
    fn hear(&self, so_far: &Decision);
}

impl Limits<'_> {
    /// Whether the search may have to end at any moment.
    pub fn can_interrupt(&self) -> bool {
        self.deadline.is_some() || self.watcher.is_some()
    }

    pub fn interrupts(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline) || self.watcher.is_some_and(Watcher::says_stop)
    }
}
