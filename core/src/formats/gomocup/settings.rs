//! What a manager tells the engine by `INFO`.

use std::time::Duration;

use rayon::ThreadPool;

use crate::formats::clock::Clock;
use crate::formats::thread_pool;
use crate::games::GomokuRule;
use crate::{Error, Result};

/// A move gets at most this part of the time that is left for the game.
const MOVES_TO_GO: u32 = 20;

/// What the program is taken to need beside its tree.
const PROGRAM_BYTES: u64 = 30 << 20;

pub struct Settings {
    /// `INFO` may not be answered, so an impossible rule is kept until the next move is asked for.
    pub rule: Result<GomokuRule>,
    /// Zero means as fast as possible.
    timeout_turn: Option<Duration>,
    /// Zero means unlimited.
    timeout_match: Option<Duration>,
    pub time_left: Option<Duration>,
    pub visits: Option<usize>,
    pub threads: Option<ThreadPool>,
    /// In bytes, for the whole program.
    max_memory: Option<u64>,
    /// In kilobytes, for the tree.
    hash_size: Option<u64>,
}

impl Settings {
    pub fn new(rule: GomokuRule) -> Self {
        Self {
            rule: Ok(rule),
            timeout_turn: None,
            timeout_match: None,
            time_left: None,
            visits: None,
            threads: None,
            max_memory: None,
            hash_size: None,
        }
    }

    pub fn set(&mut self, key: &str, value: &str) {
        let number = value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs());
        let positive = number.filter(|&number| number > 0);
        let time = number.map(Duration::from_millis);
        match key {
            "TIMEOUT_TURN" => self.timeout_turn = time,
            "TIMEOUT_MATCH" => self.timeout_match = time,
            "TIME_LEFT" => self.time_left = time,
            "MAX_MEMORY" => self.max_memory = positive,
            "HASH_SIZE" => self.hash_size = positive,
            "MAX_NODE" => self.visits = positive.map(|visits| visits as usize),
            "THREAD_NUM" => self.threads = positive.and_then(|threads| thread_pool(threads as usize)),
            "RULE" => self.rule = rule(value),
            _ => {}
        }
    }

    pub fn clock(&self) -> Clock {
        let is_limited = self.timeout_match != Some(Duration::ZERO);
        let main_time = self.time_left.or(self.timeout_match).filter(|_| is_limited);
        Clock { move_limit: self.timeout_turn, main_time, moves_to_go: MOVES_TO_GO, ..Clock::UNLIMITED }
    }

    pub fn tree_bytes(&self) -> Option<usize> {
        // Managers count the memory that is reserved, which is up to twice what a growing tree uses.
        let of_program = self.max_memory.map(|bytes| bytes.saturating_sub(PROGRAM_BYTES) / 2);
        let of_hash = self.hash_size.map(|kilobytes| kilobytes.saturating_mul(1024));
        of_program.into_iter().chain(of_hash).min().map(|bytes| bytes as usize)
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

    fn milliseconds_after(info: &[(&str, &str)]) -> Option<u128> {
        let mut settings = Settings::new(GomokuRule::Freestyle);
        info.iter().for_each(|(key, value)| settings.set(key, value));
        settings.clock().allowance().usual.map(|time| time.as_millis())
    }

    #[test]
    fn a_game_limit_of_zero_is_no_limit_but_a_turn_limit_of_zero_is() {
        assert_eq!(milliseconds_after(&[("TIMEOUT_MATCH", "0"), ("TIME_LEFT", "5")]), None);
        assert_eq!(milliseconds_after(&[("TIMEOUT_MATCH", "0"), ("TIMEOUT_TURN", "0")]), Some(0));
        assert_eq!(milliseconds_after(&[("TIMEOUT_MATCH", "9000"), ("TIME_LEFT", "2000")]), Some(60));
    }
}
