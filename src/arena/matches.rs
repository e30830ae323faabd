//! A match between two players: each opening once with either colour.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::games::{Played, play_out};
use crate::Result;
use crate::game::{Action, Rules, Side};
use crate::player::Player;
use crate::random::{self, Purpose};
use crate::stats::elo::{self, Sprt};
use crate::stats::{Estimate, Tally};

/// The games for each thread between two looks at the sequential test.
const GAMES_AT_ONCE: usize = 8;

/// How often an opening is drawn before one that has been played is accepted.
const TRIES: usize = 20;

pub struct Terms {
    pub games: usize,
    pub opening_moves: usize,
    pub seed: u64,
    pub sprt: Option<Sprt>,
}

/// The games in order. An even one and the next share their opening.
pub struct Match(pub Vec<Played>);

impl Match {
    /// Plays until the games are over, the test is decided or it is told to `stop`. `advance` hears of each game.
    /// The games do not depend on the number of threads unless a player has a clock.
    pub fn play(
        rules: &Rules,
        players: [&dyn Player; 2],
        terms: &Terms,
        stop: &(dyn Fn() -> bool + Sync),
        advance: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let (openings, mut played) = (openings(rules, terms), Self(Vec::new()));
        let game = |number: usize| {
            let mut rng = random::generator(terms.seed, Purpose::Match, &[1, number as u64]);
            let games = play_out(rules, &openings[number / 2..][..1], Side::BOTH[number % 2], players, &mut rng, stop);
            games.map(|mut games| games.pop()).transpose().inspect(|_| advance())
        };
        let step = if terms.sprt.is_some() { GAMES_AT_ONCE * rayon::current_num_threads() } else { terms.games };
        for first in (0..terms.games).step_by(step) {
            let numbers = first..terms.games.min(first + step);
            // In order, so that a match which is cut short has a whole beginning.
            let mut games: Vec<_> =
                numbers.clone().par_bridge().map(|number| Some((number, game(number)?))).while_some().collect();
            games.sort_by_key(|&(number, _)| number);
            let mut games = games.into_iter();
            for wanted in numbers {
                let Some((_, game)) = games.next().filter(|&(number, _)| number == wanted) else { return Ok(played) };
                played.0.push(game?);
                if wanted % 2 == 1 && terms.sprt.is_some_and(|sprt| sprt.verdict(&played.pairs()).is_some()) {
                    return Ok(played);
                }
            }
        }
        Ok(played)
    }

    /// From the first player's view, as are the others.
    pub fn tally(&self) -> Tally {
        super::tally(&self.0)
    }

    /// Whether some games were move for move the same, with the same colours, and so add nothing.
    pub fn repeats_itself(&self) -> bool {
        let finished = || self.0.iter().filter(|game| game.reason.is_none());
        finished().map(|game| (&game.actions, game.side.index())).collect::<BTreeSet<_>>().len() < finished().count()
    }

    pub fn pairs(&self) -> Vec<f64> {
        self.0.chunks_exact(2).map(|pair| super::tally(pair).score()).collect()
    }

    pub fn elo(&self) -> Estimate {
        elo::difference(self.tally().score(), &self.pairs())
    }
}

/// Different ones, as far as the game has enough: deterministic players would repeat their games.
fn openings(rules: &Rules, terms: &Terms) -> Vec<Vec<Action>> {
    let (mut rng, mut seen) = (random::generator(terms.seed, Purpose::Match, &[2]), BTreeSet::new());
    let draw = |_| {
        let tries = (1..=TRIES).map(|number| (number, rules.random_opening(terms.opening_moves, &mut rng)));
        let mut fresh = tries.filter(|(number, opening)| seen.insert(opening.clone()) || *number == TRIES);
        fresh.next().expect("the last try is accepted").1
    };
    (0..terms.games.div_ceil(2)).map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::player::{AlphaBetaPlayer, RandomPlayer};

    const DEPTH_1: AlphaBetaPlayer = AlphaBetaPlayer { depth: 1, prune: true };

    fn play(opponent: &dyn Player, games: usize, sprt: Option<Sprt>) -> Match {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        Match::play(&rules, [&DEPTH_1, opponent], &Terms { games, opening_moves: 3, seed: 0, sprt }, &|| false, &|| ())
            .unwrap()
    }

    #[test]
    fn a_deterministic_player_is_level_with_itself_over_varied_games() {
        let played = play(&DEPTH_1, 40, None);
        assert_eq!((played.pairs(), played.elo().mean), (vec![0.5; 20], 0.0));
        assert_eq!(played.0.iter().map(|game| &game.actions).collect::<BTreeSet<_>>().len(), 20);
        assert_eq!(play(&DEPTH_1, 5, None).tally().games(), 5);
    }

    #[test]
    fn a_clear_difference_ends_the_match_early() {
        let sprt = Sprt { low: 0.0, high: 50.0 };
        let played = play(&RandomPlayer, 1000, Some(sprt));
        assert!(played.0.len() < 40 && sprt.verdict(&played.pairs()) == Some(true));
    }
}
