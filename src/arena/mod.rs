//! Players against each other: the opening benchmark, matches and puzzles.

mod games;
mod matches;
pub mod puzzles;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

pub use self::games::Played;
use self::games::play_out;
pub use self::matches::{Match, Terms};
use crate::Result;
use crate::error::Kind;
use crate::game::{Action, Rules, Side};
use crate::player::Player;
use crate::random::{self, Purpose};
use crate::stats::Tally;

/// Games that one task plays in step, so that a network gets their positions as a batch.
const GAMES_IN_STEP: usize = 26;

/// The number of random openings for a game that has no benchmark openings of its own.
const DEFAULT_OPENINGS: usize = 104;
const RANDOM_OPENING_MOVES: usize = 3;

/// A player's results in the benchmark.
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    #[serde(flatten)]
    pub overall: Score,
    /// As the side that begins the game.
    pub as_first: Score,
    pub as_second: Score,
    #[serde(flatten)]
    pub probes: BTreeMap<&'static str, f64>,
    /// The reasons for which games were lost off the board.
    #[serde(skip)]
    pub concessions: BTreeSet<String>,
}

/// Results with their win rate and its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Score {
    #[serde(flatten)]
    pub tally: Tally,
    pub win_rate: f64,
    pub win_rate_low: f64,
    pub win_rate_high: f64,
}

impl From<Tally> for Score {
    fn from(tally: Tally) -> Self {
        let (win_rate_low, win_rate_high) = tally.interval();
        Self { tally, win_rate: tally.win_rate(), win_rate_low, win_rate_high }
    }
}

/// Plays each of the `openings` with either colour, and runs the game's probes.
/// The result does not depend on the number of threads.
pub fn benchmark(
    rules: &Rules,
    openings: &[Vec<Action>],
    player: &dyn Player,
    opponent: &dyn Player,
    seed: u64,
) -> Result<Benchmark> {
    let in_step = if player.plays_one_at_a_time() || opponent.plays_one_at_a_time() { 1 } else { GAMES_IN_STEP };
    let play_as = |side: Side| {
        let play = |(number, openings): (usize, &[Vec<Action>])| {
            let mut rng = random::generator(seed, Purpose::Match, &[side.index() as u64, number as u64]);
            play_out(rules, openings, side, [player, opponent], &mut rng, &|| false)
        };
        openings
            .par_chunks(in_step)
            .enumerate()
            .map(play)
            .collect::<Result<Vec<_>>>()
            .map(|parts| parts.into_iter().flatten().collect::<Vec<_>>())
    };
    let (first, second) = rayon::join(|| play_as(Side::First), || play_as(Side::Second));
    let (first, second, mut rng) = (first?, second?, random::generator(seed, Purpose::Match, &[]));
    let concessions = first.iter().chain(&second).filter_map(|game| game.reason.clone()).collect();
    let (first, second) = (tally(&first), tally(&second));
    let probes = match rules.probe(&mut |positions| player.moves(positions, &mut rng)) {
        // An outside engine may refuse positions that no game can reach.
        Err(error) if error.kind() == Kind::Forfeit => BTreeMap::new(),
        probes => probes?.into_iter().collect(),
    };
    Ok(Benchmark {
        overall: (first + second).into(),
        as_first: first.into(),
        as_second: second.into(),
        probes,
        concessions,
    })
}

/// The game's benchmark openings, or else fixed random ones: two deterministic players would otherwise repeat one game.
pub fn standard_openings(rules: &Rules) -> Vec<Vec<Action>> {
    let own = rules.benchmark_openings();
    if own.is_empty() { random_openings(rules, DEFAULT_OPENINGS, 0) } else { own }
}

pub fn random_openings(rules: &Rules, count: usize, seed: u64) -> Vec<Vec<Action>> {
    let mut rng = random::generator(seed, Purpose::Match, &[0]);
    (0..count).map(|_| rules.random_opening(RANDOM_OPENING_MOVES, &mut rng)).collect()
}

/// The first player's results.
fn tally(games: &[Played]) -> Tally {
    let mut tally = Tally::default();
    games.iter().for_each(|game| tally.count(game.outcome()));
    tally
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::toy::Pairs;
    use crate::player::{AlphaBetaPlayer, RandomPlayer};

    const DEPTH_1: AlphaBetaPlayer = AlphaBetaPlayer { depth: 1, prune: true };

    #[test]
    fn the_baseline_against_itself_gives_the_originals_results() {
        for (game, overall, by_colour) in
            [("gomoku:size=9", (99, 10, 99), (52, 47)), ("gomoku", (104, 0, 104), (77, 27))]
        {
            let rules = crate::games::registry().rules(game).unwrap();
            let result = benchmark(&rules, &standard_openings(&rules), &DEPTH_1, &DEPTH_1, 0).unwrap();
            let Tally { wins, draws, losses } = result.overall.tally;
            assert_eq!((wins, draws, losses), overall);
            assert_eq!((result.as_first.tally.wins, result.as_second.tally.wins), by_colour);
        }
    }

    #[test]
    fn a_game_without_openings_gets_random_ones() {
        let perfect = AlphaBetaPlayer { depth: 8, prune: true };
        let rules = Rules::new(Pairs::default());
        let tally = benchmark(&rules, &standard_openings(&rules), &perfect, &RandomPlayer, 0).unwrap().overall.tally;
        assert!(tally.games() == 208 && tally.wins > 2 * tally.losses, "{tally:?}");
    }
}
