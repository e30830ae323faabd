//! One game's search for the present move, as its player feeds it with evaluations.

use std::sync::{Mutex, PoisonError};

use rand::RngExt;
use rayon::prelude::*;

use crate::Result;
use crate::eval::{Batch, Cache, CacheKey, Evaluation, Evaluator};
use crate::game::Encoding;
use crate::random::Rng;
use crate::search::{Leaf, Search, Step};

/// The batches that each thread evaluates before the caller looks at its clock again.
const BATCHES_PER_ROUND: usize = 2;

pub struct Ongoing<'a> {
    pub search: &'a mut dyn Search,
    pub rng: &'a mut Rng,
    /// Through it, transpositions share their evaluation.
    pub cache: &'a mut Cache,
    /// The leaves that it has handed out.
    pub leaves: usize,
}

/// A leaf that is in a batch.
pub struct Pending(Leaf, Option<CacheKey>);

impl Ongoing<'_> {
    /// Takes up to `width` leaves, and adds those that the cache lacks to a `batch`. Returns whether it has made progress.
    pub fn gather(&mut self, width: usize, batch: &mut Batch, mut wait_for: impl FnMut(Pending)) -> bool {
        for taken in 0..width {
            let (leaf, position, actions) = match self.search.next_leaf() {
                Step::Evaluate { leaf, position, actions } => (leaf, position, actions),
                Step::Busy => return true,
                Step::Wait | Step::Done => return taken > 0,
            };
            self.leaves += 1;
            let key = self.cache.key(batch.encoding(), position, actions);
            if let Some(evaluation) = key.and_then(|key| self.cache.get(key)) {
                self.search.apply(leaf, evaluation);
            } else {
                batch.push_with(position, actions, self.rng.random());
                wait_for(Pending(leaf, key));
            }
        }
        true
    }

    pub fn apply(&mut self, Pending(leaf, key): Pending, evaluation: Evaluation<'_>) {
        self.search.apply(leaf, evaluation);
        if let Some(key) = key {
            self.cache.insert(key, evaluation);
        }
    }

    /// Lets every thread of the current pool descend the tree for a few batches of a `width`. Returns whether any has
    /// made progress. One descends at a time while the others evaluate, and virtual losses keep them apart.
    pub fn descend_together(&mut self, evaluator: &dyn Evaluator, encoding: Encoding, width: usize) -> Result<bool> {
        let shared = Mutex::new(self);
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let descend = |_| {
            let mut batch = Batch::with_encoding(encoding);
            let mut waiting = Vec::new();
            let made_progress = lock().gather(width, &mut batch, |leaf| waiting.push(leaf));
            if !waiting.is_empty() {
                evaluator.evaluate(&mut batch)?;
                let mut ongoing = lock();
                waiting.into_iter().zip(batch.evaluations()).for_each(|(leaf, found)| ongoing.apply(leaf, found));
            }
            Ok(made_progress)
        };
        let batches = BATCHES_PER_ROUND * rayon::current_num_threads();
        (0..batches).into_par_iter().with_max_len(1).map(descend).try_reduce(|| false, |a, b| Ok(a || b))
    }
}
