//! Openings for players who might otherwise repeat one game.

use std::collections::HashSet;

use crate::game::{Action, Rules};
use crate::random::{self, Purpose, Rng};

/// The number of random openings for a game that has no benchmark openings of its own.
const BENCHMARK_OPENINGS: usize = 104;

/// After so many draws in a row that have all been seen, the openings of their length count as used up.
const TRIES: usize = 200;

/// How many moves longer than the game's usual ones they may grow.
const MOST_ADDED_MOVES: usize = 8;

/// Random openings that lead to different positions, drawn as they are needed. They end when the game has no more.
pub struct RandomOpenings<'a> {
    rules: &'a Rules,
    moves: usize,
    most_moves: usize,
    rng: Rng,
    seen: HashSet<u64>,
}

impl<'a> RandomOpenings<'a> {
    pub fn for_benchmark(rules: &'a Rules, seed: u64) -> Self {
        let openings = Self::new(rules, None, random::generator(seed, Purpose::Match, &[0]));
        // A game that opens with a single move does so to leave the swap to the players. A benchmark can do with few.
        if openings.moves > 1 { openings } else { Self { most_moves: openings.moves, ..openings } }
    }

    pub fn for_match(rules: &'a Rules, moves: Option<usize>, seed: u64) -> Self {
        Self::new(rules, moves, random::generator(seed, Purpose::Match, &[2]))
    }

    /// These openings without an end: once they are used up, they come again.
    pub fn endless(mut self) -> impl Iterator<Item = Vec<Action>> {
        std::iter::from_fn(move || {
            self.next().or_else(|| {
                self.seen.clear();
                self.next()
            })
        })
    }

    /// Unless the `moves` are given, they are the game's, and grow when those are used up.
    fn new(rules: &'a Rules, moves: Option<usize>, rng: Rng) -> Self {
        let usual = rules.match_opening_moves();
        let most_moves = moves.unwrap_or(usual + MOST_ADDED_MOVES);
        Self { rules, moves: moves.unwrap_or(usual), most_moves, rng, seen: HashSet::new() }
    }

    /// `None` if it has been seen.
    fn draw(&mut self) -> Option<Vec<Action>> {
        // The dice make the games differ, and a score counts from the start.
        if self.moves == 0 && (self.rules.kind().has_chance || self.rules.players() == 1) {
            return Some(Vec::new());
        }
        let opening = self.rules.random_opening(self.moves, &mut self.rng);
        let of_moves = || opening.iter().fold(0, |hash, action| random::mix(hash) ^ action.index() as u64);
        let key = self.rules.after(&opening).key().unwrap_or_else(of_moves);
        self.seen.insert(key).then_some(opening)
    }
}

impl Iterator for RandomOpenings<'_> {
    type Item = Vec<Action>;

    fn next(&mut self) -> Option<Vec<Action>> {
        loop {
            let opening = (0..TRIES).find_map(|_| self.draw());
            if opening.is_some() || self.moves == self.most_moves {
                return opening;
            }
            self.moves += 1;
        }
    }
}

/// The game's benchmark openings, or else fixed random ones.
pub fn standard_openings(rules: &Rules) -> Vec<Vec<Action>> {
    let own = rules.benchmark_openings();
    if own.is_empty() { RandomOpenings::for_benchmark(rules, 0).take(BENCHMARK_OPENINGS).collect() } else { own }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::registry;

    #[test]
    fn openings_grow_rather_than_repeat_a_position() {
        let rules = registry().rules("connect4").unwrap();
        let openings: Vec<_> = RandomOpenings::for_benchmark(&rules, 1).take(500).collect();
        let positions: HashSet<_> = openings.iter().map(|opening| rules.after(opening).key()).collect();
        assert_eq!((positions.len(), openings[0].len(), openings[499].len()), (500, 3, 4));
    }

    #[test]
    fn they_leave_the_swap_open_unless_a_match_needs_more_of_them() {
        let rules = registry().rules("hex:size=4").unwrap();
        assert_eq!(standard_openings(&rules).iter().map(Vec::len).collect::<Vec<_>>(), [1; 16]);
        let of_match: Vec<_> =
            RandomOpenings::for_match(&rules, None, 1).take(50).map(|opening| opening.len()).collect();
        assert_eq!((of_match[0], of_match[15], of_match[49]), (1, 1, 2));
    }
}
