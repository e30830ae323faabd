//! The benchmark: fixed openings against one opponent, each from every seat.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::Serialize;

use super::games::{Fixture, Table};
use super::meter::Meter;
use super::{Forfeits, MatchGame, MeanScores, Share, comparisons, tally};
use crate::game::Action;
use crate::random::{self, Purpose};
use crate::stats::{Tally, show_score};
use crate::{ErrorKind, Result};

/// A player's results in the benchmark.
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    #[serde(flatten)]
    pub overall: Score,
    /// As the side that begins the game. A game for one has neither of these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_first: Option<Score>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_second: Option<Score>,
    /// From the third seat on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub as_further: Vec<Score>,
    #[serde(flatten)]
    pub share: Option<Share>,
    #[serde(flatten)]
    pub scores: Option<MeanScores>,
    /// Against each other seat, as if each were a game of its own.
    #[serde(skip)]
    pub comparisons: Tally,
    #[serde(flatten)]
    pub forfeits: Forfeits,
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

impl Benchmark {
    /// The results in each seat, unless the game is for one.
    pub fn by_side(&self) -> impl Iterator<Item = &Score> {
        self.as_first.iter().chain(&self.as_second).chain(&self.as_further)
    }
}

/// The figure that suits the game: a mean score, a share or a win rate.
impl Display for Benchmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scores {
            Some(scores) => f.write_str(&show_score(scores.mean_score, scores.mean_score)),
            None => write!(f, "{:.1}%", 100.0 * self.share.map_or(self.overall.win_rate, |share| share.share)),
        }
    }
}

impl From<Tally> for Score {
    fn from(tally: Tally) -> Self {
        let (win_rate_low, win_rate_high) = tally.interval();
        Self { tally, win_rate: tally.win_rate(), win_rate_low, win_rate_high }
    }
}

/// Plays each of the `openings` from each seat, and runs the game's probes on the first player.
pub fn benchmark(table: Table<'_>, openings: &[Vec<Action>], seed: u64) -> Result<Benchmark> {
    let numbers: Vec<_> = (0..openings.len()).collect();
    sum_up(table, &play(table, openings, &numbers, seed)?, seed)
}

/// The [benchmark] on as many of the `openings` as a `meter` allows below a `limit`.
pub fn benchmark_within(
    table: Table<'_>,
    openings: &[Vec<Action>],
    seed: u64,
    meter: &mut Meter,
    limit: f64,
    move_seconds: f64,
) -> Result<Benchmark> {
    // A game's openings may be sorted, so that the first few would be no fair sample.
    let mut numbers: Vec<_> = (0..openings.len()).collect();
    numbers.shuffle(&mut random::generator(0, Purpose::Match, &[]));
    let mut numbers = numbers.into_iter();
    let play_more = |rounds| play(table, openings, &numbers.by_ref().take(rounds).collect::<Vec<_>>(), seed);
    sum_up(table, &meter.play_until(limit, move_seconds, table.rules.players(), play_more)?, seed)
}

/// Plays the `openings` that have these `numbers`. A game does not depend on which others are played.
fn play(table: Table<'_>, openings: &[Vec<Action>], numbers: &[usize], seed: u64) -> Result<Vec<MatchGame>> {
    let mut fixtures = Vec::new();
    for &number in numbers {
        let dice = random::generator(seed, Purpose::Match, &[number as u64]).random();
        for (lineup, seat) in table.lineups(number).zip(0..) {
            let rng = random::generator(seed, Purpose::Match, &[seat, number as u64]);
            fixtures.push(Fixture { opening: &openings[number], lineup, rng, dice });
        }
    }
    let games = table.play(&fixtures)?;
    table.stop.check()?;
    Ok(games)
}

fn sum_up(table: Table<'_>, games: &[MatchGame], seed: u64) -> Result<Benchmark> {
    let kind = table.rules.kind();
    let score_as = |side| tally(games.iter().filter(|game| game.side() == side)).into();
    let mut by_side = kind.sides().filter(|_| kind.players > 1).map(score_as);
    Ok(Benchmark {
        overall: tally(games).into(),
        as_first: by_side.next(),
        as_second: by_side.next(),
        as_further: by_side.collect(),
        share: (kind.players > 2).then(|| Share::of(games.chunks_exact(kind.players), 0)),
        scores: MeanScores::of(games),
        comparisons: comparisons(games),
        forfeits: Forfeits::of(games),
        probes: probe(table, seed)?,
        concessions: games.iter().flat_map(MatchGame::concessions).map(|(_, reason)| reason.to_owned()).collect(),
    })
}

fn probe(Table { rules, players, stop, .. }: Table<'_>, seed: u64) -> Result<BTreeMap<&'static str, f64>> {
    let mut rng = random::generator(seed, Purpose::Match, &[]);
    match rules.probe(&mut |positions| players[0].moves(positions, &mut rng, stop)) {
        // An outside engine may refuse positions that no game can reach.
        Err(error) if error.kind() == ErrorKind::Forfeit => Ok(BTreeMap::new()),
        probes => Ok(probes?.into_iter().collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evaluation::standard_openings;
    use crate::game::toy::Pairs;
    use crate::player::{AlphaBetaPlayer, Player, RandomPlayer};
    use crate::{Rules, Stop};

    const DEPTH_1: AlphaBetaPlayer = AlphaBetaPlayer { depth: 1, prune: true };

    fn play(rules: &Rules, players: [&dyn Player; 2]) -> Benchmark {
        benchmark(Table { rules, players: &players, stop: &Stop::new(), advance: &|| () }, &standard_openings(rules), 0)
            .unwrap()
    }

    #[test]
    fn the_baseline_against_itself_gives_the_originals_results() {
        for (game, overall, by_colour) in
            [("gomoku:size=9", (99, 10, 99), (52, 47)), ("gomoku", (104, 0, 104), (77, 27))]
        {
            let rules = crate::games::registry().rules(game).unwrap();
            let result = play(&rules, [&DEPTH_1, &DEPTH_1]);
            let Tally { wins, draws, losses } = result.overall.tally;
            assert_eq!((wins, draws, losses), overall);
            assert_eq!((result.as_first.unwrap().tally.wins, result.as_second.unwrap().tally.wins), by_colour);
        }
    }

    #[test]
    fn a_game_without_openings_gets_random_ones() {
        let perfect = AlphaBetaPlayer { depth: 8, prune: true };
        let rules = Rules::new(Pairs::default());
        let tally = play(&rules, [&perfect, &RandomPlayer]).overall.tally;
        assert!(tally.games() >= 100 && tally.wins > 2 * tally.losses, "{tally:?}");
    }
}
