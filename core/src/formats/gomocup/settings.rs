//! What a manager tells the engine by `INFO`.

use std::time::Duration;

use rayon::ThreadPool;

use crate::formats::{OVERTIME_FACTOR, SAFETY_MARGIN, allowance, thread_pool};
use crate::games::GomokuRule;
use crate::{Error, Result};

/// A move gets at most this part of the time that is left for the game.
const MOVES_TO_GO: u64 = 20;

/// What the program is taken to need beside its tree.
const PROGRAM_BYTES: u64 = 30 << 20;

pub struct Settings {
    /// `INFO` may not be answered, so an impossible rule is kept until the next move is asked for.
    pub rule: Result<GomokuRule>,
    pub clock: Clock,
    pub visits: Option<usize>,
    pub threads: Option<ThreadPool>,
    /// In bytes, for the whole program.
    max_memory: Option<u64>,
    /// In kilobytes, for the tree.
    hash_size: Option<u64>,
}

/// The manager's limits, in milliseconds.
#[derive(Default)]
pub struct Clock {
    /// 0 means as fast as possible.
    turn: Option<u64>,
    /// 0 means unlimited.
    game: Option<u64>,
    pub left: Option<u64>,
}

impl Settings {
    pub fn new(rule: GomokuRule) -> Self {
        Self { rule: Ok(rule), clock: Clock::default(), visits: None, threads: None, max_memory: None, hash_size: None }
    }

    pub fn set(&mut self, key: &str, value: &str) {
        let number = value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs());
        let positive = number.filter(|&number| number > 0);
        match key {
            "TIMEOUT_TURN" => self.clock.turn = number,
            "TIMEOUT_MATCH" => self.clock.game = number,
            "TIME_LEFT" => self.clock.left = number,
            "MAX_MEMORY" => self.max_memory = positive,
            "HASH_SIZE" => self.hash_size = positive,
            "MAX_NODE" => self.visits = positive.map(|visits| visits as usize),
            "THREAD_NUM" => self.threads = positive.and_then(|threads| thread_pool(threads as usize)),
            "RULE" => self.rule = rule(value),
            _ => {}
        }
    }

    pub fn tree_bytes(&self) -> Option<usize> {
        // Managers count the memory that is reserved, which is up to twice what a growing tree uses.
        let of_program = self.max_memory.map(|bytes| bytes.saturating_sub(PROGRAM_BYTES) / 2);
        let of_hash = self.hash_size.map(|kilobytes| kilobytes.saturating_mul(1024));
        of_program.into_iter().chain(of_hash).min().map(|bytes| bytes as usize)
    }
}

impl Clock {
    pub fn allowance(&self) -> Option<Duration> {
        self.allowance_of(1)
    }

    /// What a close choice may take, if that is more.
    pub fn overtime(&self) -> Option<Duration> {
        self.allowance_of(OVERTIME_FACTOR.into()).filter(|&time| Some(time) > self.allowance())
    }

    fn allowance_of(&self, moves: u64) -> Option<Duration> {
        let share = self.left.or(self.game).filter(|_| self.game != Some(0)).map(|left| left / MOVES_TO_GO * moves);
        let limit = self.turn.into_iter().chain(share).min()?;
        Some(allowance(Duration::from_millis(limit), SAFETY_MARGIN))
    }
}

/// Yixin's boards send 2 for renju. Gomocup's continuous game, which also has that number, is not played.
fn rule(number: &str) -> Result<GomokuRule> {
    let number = if ["2", "5"].contains(&number) { "4" } else { number };
    let found = GomokuRule::NAMED.into_iter().map(|(_, rule)| rule).find(|rule| rule.number().to_string() == number);
    found.ok_or_else(|| Error::input(format!("rule {number} is not supported; 0, 1, 4, 8 and 9 are")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_games_clock_has_overtime_and_that_keeps_the_turns_limit() {
        assert_eq!(Clock { turn: Some(1000), game: Some(0), left: None }.overtime(), None);
        let clock = Clock { turn: Some(1000), game: Some(20_000), left: Some(10_000) };
        assert_eq!([clock.allowance(), clock.overtime()], [420, 870].map(|time| Some(Duration::from_millis(time))));
    }

    #[test]
    fn a_game_limit_of_zero_is_no_limit_but_a_turn_limit_of_zero_is() {
        assert_eq!(Clock { turn: None, game: Some(0), left: Some(5) }.allowance(), None);
        assert_eq!(Clock { turn: Some(0), game: Some(0), left: None }.allowance(), Some(Duration::ZERO));
        assert_eq!(
            Clock { turn: Some(5000), game: Some(9000), left: Some(2000) }.allowance(),
            Some(Duration::from_millis(60))
        );
    }
}
