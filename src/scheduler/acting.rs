//! Which actor plays next, and how far.

use std::collections::VecDeque;

use crate::Result;
use crate::selfplay::{Actor, Allowance, Network, Played};

pub struct PlayOrder {
    pub network: Network,
    /// No game is begun beyond these, counting those that are in flight or have not been collected.
    pub games: u64,
    /// Over all actors, and counting the cache's. Each actor finishes the batch in which it reaches its part.
    pub evaluations: u64,
    /// The factor on the simulations of each move, at least 1.
    pub deepening: f64,
}

pub struct Acting {
    network: Option<Network>,
    deepening: f64,
    /// The actors that no thread or service holds, the one that has waited longest first.
    waiting: VecDeque<Box<Actor>>,
    /// One for each actor, by its number.
    accounts: Vec<Account>,
    under_way: usize,
}

#[derive(Default)]
struct Account {
    allowance: Allowance,
    games_in_flight: usize,
    played: Played,
}

/// One batch of one actor.
pub struct PlayTask {
    actor: Box<Actor>,
    pub network: Network,
    deepening: f64,
    allowance: Allowance,
}

/// An actor that has filled its next batch.
pub struct Advanced {
    pub actor: Box<Actor>,
    played: Played,
    used: Allowance,
}

impl PlayTask {
    pub fn run(mut self) -> Advanced {
        let (played, used) = self.actor.advance(&self.network, self.deepening, self.allowance);
        self.network.evaluator.prepare_batch(&mut self.actor.batch);
        Advanced { actor: self.actor, played, used }
    }
}

impl Account {
    fn has_work(&self) -> bool {
        self.allowance.answers > 0 && (self.games_in_flight > 0 || self.allowance.new_games > 0)
    }
}

impl Acting {
    pub fn new(actors: Vec<Actor>) -> Self {
        let accounts = actors.iter().map(|_| Account::default()).collect();
        Self {
            network: None,
            deepening: 1.0,
            waiting: actors.into_iter().map(Box::new).collect(),
            accounts,
            under_way: 0,
        }
    }

    /// Shares an order out evenly, so that what an actor does depends on no other.
    pub fn order(&mut self, order: Option<PlayOrder>) {
        let Some(PlayOrder { network, games, evaluations, deepening }) = order else {
            self.network = None;
            return;
        };
        let begun: usize =
            self.accounts.iter().map(|account| account.games_in_flight + account.played.games.len()).sum();
        let new_games = games.saturating_sub(begun as u64);
        let actors = self.accounts.len() as u64;
        for (account, number) in self.accounts.iter_mut().zip(0..) {
            account.allowance = Allowance {
                new_games: new_games / actors + u64::from(number < new_games % actors),
                answers: evaluations.div_ceil(actors),
            };
        }
        self.network = Some(network);
        self.deepening = deepening;
    }

    pub fn next(&mut self) -> Option<PlayTask> {
        let network = self.network.as_ref()?;
        let place = self.waiting.iter().position(|actor| self.accounts[actor.number()].has_work())?;
        let actor = self.waiting.remove(place)?;
        self.under_way += 1;
        let allowance = self.accounts[actor.number()].allowance;
        Some(PlayTask { actor, network: network.clone(), deepening: self.deepening, allowance })
    }

    /// Takes back an actor whose batch has been evaluated.
    pub fn finish(&mut self, advanced: Result<Advanced>) -> Result<()> {
        self.under_way -= 1;
        let Advanced { actor, played, used } = advanced?;
        let account = &mut self.accounts[actor.number()];
        account.allowance.new_games = account.allowance.new_games.saturating_sub(used.new_games);
        account.allowance.answers = account.allowance.answers.saturating_sub(used.answers);
        account.games_in_flight = actor.games_in_flight();
        account.played.append(played);
        self.waiting.push_back(actor);
        Ok(())
    }

    pub fn collect(&mut self) -> Played {
        let mut played = Played::default();
        self.accounts.iter_mut().for_each(|account| played.append(std::mem::take(&mut account.played)));
        played
    }

    fn is_busy(&self) -> bool {
        self.under_way > 0
    }

    pub fn is_idle(&self) -> bool {
        !self.is_busy() && (self.network.is_none() || !self.accounts.iter().any(Account::has_work))
    }
}
