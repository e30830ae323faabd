//! A network as a player, raw or with search.

use std::sync::Arc;
use std::time::Instant;

use super::{Decision, Player};
use crate::Result;
use crate::eval::{Batch, Evaluation, Evaluator, first_best, softmax};
use crate::game::{Encoding, Position};
use crate::random::Rng;
use crate::search::{MAX_SIMULATIONS, Search, SearchConfig, Step, TreeSearch};

pub struct NetworkPlayer {
    pub network: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    /// With 0 it plays the legal move with the highest logit, and knows no rule beyond legality.
    pub simulations: usize,
}

impl Player for NetworkPlayer {
    fn decide(&self, positions: &[Position], rng: &mut Rng, deadline: Option<Instant>) -> Result<Vec<Decision>> {
        if self.simulations == 0 {
            let mut batch = Batch::of(self.encoding, positions);
            self.network.evaluate(&mut batch)?;
            return Ok(positions
                .iter()
                .zip(batch.evaluations())
                .map(|(position, evaluation)| raw(position, evaluation))
                .collect());
        }
        let mut decisions = Vec::new();
        // Several trees together take no more memory than the largest single one.
        for positions in positions.chunks((MAX_SIMULATIONS / self.simulations).max(1)) {
            let config = SearchConfig::for_play(self.simulations);
            let mut searches: Vec<_> =
                positions.iter().map(|position| TreeSearch::new(config, position, rng.clone())).collect();
            self.run(&mut searches, deadline)?;
            decisions.extend(searches.iter_mut().map(decision));
        }
        Ok(decisions)
    }
}

impl NetworkPlayer {
    fn run(&self, searches: &mut [TreeSearch], deadline: Option<Instant>) -> Result<()> {
        // A batch is quicker for each position, but its leaves are chosen without each other's results.
        let width = (self.simulations / 64).clamp(1, 8);
        let (mut batch, mut leaves) = (Batch::new(self.encoding), Vec::new());
        loop {
            batch.clear();
            for (index, search) in searches.iter_mut().enumerate() {
                for _ in 0..width {
                    let Step::Evaluate(leaf, position) = search.next_leaf() else { break };
                    batch.push(position);
                    leaves.push((index, leaf));
                }
            }
            if leaves.is_empty() {
                return Ok(());
            }
            self.network.evaluate(&mut batch)?;
            for ((index, leaf), evaluation) in leaves.drain(..).zip(batch.evaluations()) {
                searches[index].apply(leaf, evaluation);
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(());
            }
        }
    }
}

fn raw(position: &Position, evaluation: Evaluation<'_>) -> Decision {
    let mut legal = position.legal_actions();
    legal.sort();
    let mut shares: Vec<_> = legal.iter().map(|action| evaluation.logits[action.index()]).collect();
    let action = *first_best(&legal, |action| evaluation.logits[action.index()]).expect("the game is not over");
    softmax(&mut shares);
    Decision { action, value: Some(evaluation.value), policy: legal.into_iter().zip(shares).collect() }
}

fn decision(search: &mut TreeSearch) -> Decision {
    let conclusion = search.conclude();
    let value = conclusion.value.zip(search.position().turn().mover()).map(|(value, mover)| value.to(mover));
    Decision { action: conclusion.action, value, policy: conclusion.policy }
}
