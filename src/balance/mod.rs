//! Whether a game is fair: how its seats fare from the real start, as the players get stronger.

mod effort;
mod estimates;
mod report;
mod verdict;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

pub use self::effort::{LEAST_SIMULATIONS, affordable_simulations};
use self::estimates::{fraction, quantity};
pub use self::report::{tables, write_report};
use crate::evaluation::{MatchGame, Table};
use crate::game::{Action, Images, Rules, Side};
use crate::player::{Opened, Player, PlayerSpec, VariedPlayer};
use crate::random::mix;
use crate::stats::Estimate;
use crate::{Result, Stop};

/// Each level of search has this many times the simulations of the one below.
const SEARCH_STEP: usize = 4;

/// The openings that are listed.
const LEADING_OPENINGS: usize = 5;

/// A game, and the networks that play it.
pub struct Subject {
    pub name: String,
    pub rules: Rules,
    /// If there are several, they have been trained apart, and the intervals allow for the luck of that.
    pub networks: Vec<Opened>,
}

/// How each subject is measured.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// At each level, over all networks.
    pub games: usize,
    /// Of the strongest level.
    pub simulations: usize,
    /// The moves that make an opening.
    pub opening_moves: usize,
    pub seed: u64,
    pub stop: &'a Stop,
    /// Hears of each game that ends.
    pub advance: &'a (dyn Fn() + Sync),
}

pub struct Balance {
    pub game: String,
    pub sides: Vec<&'static str>,
    pub networks: usize,
    /// From random play to the strongest.
    pub levels: Vec<Level>,
    /// Those of the strongest level, the commonest first.
    pub openings: Vec<Opening>,
}

/// The games that equal players of one strength play among themselves.
pub struct Level {
    /// 0 stands for random play.
    pub simulations: usize,
    pub games: usize,
    pub distinct_games: usize,
    /// Each seat's share of the points.
    pub shares: Vec<Estimate>,
    pub draws: Estimate,
    /// The moves of the players, without the outcomes of chance.
    pub length: Estimate,
    /// One such player's share of the points among those of the level below, from each seat in turn.
    pub skill: Option<Estimate>,
}

/// First moves, and all that a symmetry makes of them.
pub struct Opening {
    pub moves: Vec<String>,
    /// The share of the games that begin so.
    pub frequency: Estimate,
    /// The first seat's share of the points in those.
    pub first_share: Estimate,
}

/// The games of each network.
type Games = Vec<Vec<MatchGame>>;

impl Trial<'_> {
    fn ladder(self) -> [usize; 4] {
        [0, self.simulations / SEARCH_STEP.pow(2), self.simulations / SEARCH_STEP, self.simulations]
    }

    /// About how many games [`Self::measure`] plays.
    pub fn games_in_all(self) -> usize {
        let levels = self.ladder().len();
        levels * self.games + (levels - 1) * self.games / 2
    }

    pub fn measure(self, subject: &Subject) -> Result<Balance> {
        let rules = &subject.rules;
        let ladder = self.ladder();
        let mut levels = Vec::new();
        let mut games = Games::new();
        for (rung, &simulations) in ladder.iter().enumerate() {
            games = self.play(subject, &[simulations], self.games)?;
            if simulations == 0 {
                // Random play uses no network, so only the luck of the games counts.
                games = vec![games.into_iter().flatten().collect()];
            }
            let rounds = self.games.div_ceil(2 * rules.players());
            let against = |weaker: usize| self.play(subject, &[simulations, ladder[weaker]], rounds);
            let skill = rung.checked_sub(1).map(against).transpose()?.map(|games| skill(rules, &games));
            levels.push(Level { skill, ..Level::of(rules, simulations, &games) });
        }
        Ok(Balance {
            game: subject.name.clone(),
            sides: rules.side_names(),
            networks: subject.networks.len(),
            levels,
            openings: leading_openings(rules, &games, self.opening_moves),
        })
    }

    /// So many `rounds`, shared out among the networks, between players with these `simulations`.
    fn play(self, subject: &Subject, simulations: &[usize], rounds: usize) -> Result<Games> {
        let Subject { rules, networks, .. } = subject;
        let play = |(network, number): (&Opened, u64)| {
            let players = simulations.iter().map(|&simulations| player(rules, network, simulations));
            let players = players.collect::<Result<Vec<_>>>()?;
            let players: Vec<_> = players.iter().map(|player| &**player).collect();
            let seed = simulations.iter().fold(mix(self.seed) ^ number, |seed, &part| mix(seed) ^ part as u64);
            let table = Table { rules, players: &players, stop: self.stop, advance: self.advance };
            table.play_from_start(rounds.div_ceil(networks.len()), seed)
        };
        networks.iter().zip(0..).map(play).collect()
    }
}

fn player(rules: &Rules, network: &Opened, simulations: usize) -> Result<Arc<dyn Player>> {
    if simulations == 0 {
        return PlayerSpec::Random.for_game(rules);
    }
    let text = format!("network:sims={simulations},symmetry=random,resign=never");
    Ok(Arc::new(VariedPlayer(PlayerSpec::parse_with(&text, &mut |_| Ok(network.clone()))?.for_game(rules)?)))
}

impl Level {
    fn of(rules: &Rules, simulations: usize, games: &Games) -> Self {
        let sides = || rules.kind().sides();
        let is_drawn = |game: &MatchGame| sides().all(|side| seat_share(game, side) < 1.0);
        let length = |game: &MatchGame| decisions(rules, game.actions()).len() as f64;
        Self {
            simulations,
            games: games.iter().flatten().count(),
            distinct_games: games.iter().flatten().map(MatchGame::actions).collect::<HashSet<_>>().len(),
            shares: sides().map(|side| fraction(&values(games, |game| seat_share(game, side)))).collect(),
            draws: fraction(&values(games, |game| is_drawn(game).into())),
            length: quantity(&values(games, length)),
            skill: None,
        }
    }
}

/// The games of a round have had the same dice, so a round counts as one.
fn skill(rules: &Rules, games: &Games) -> Estimate {
    let seats = rules.players();
    let of_round = |round: &[MatchGame]| round.iter().map(|game| game.share(0)).sum::<f64>() / seats as f64;
    fraction(&games.iter().map(|games| games.chunks_exact(seats).map(of_round).collect()).collect::<Vec<_>>())
}

fn leading_openings(rules: &Rules, games: &Games, moves: usize) -> Vec<Opening> {
    let images = Images::at_start(rules);
    let opening_of = |game: &MatchGame| {
        let plies = decisions(rules, game.actions()).get(moves - 1).map_or(game.actions().len(), |ply| ply + 1);
        images.least_of(rules, &game.actions()[..plies])
    };
    let mut shares = BTreeMap::<Vec<Action>, Vec<Vec<f64>>>::new();
    for (network, own) in games.iter().enumerate() {
        for game in own {
            let of_opening = shares.entry(opening_of(game)).or_insert_with(|| vec![Vec::new(); games.len()]);
            of_opening[network].push(seat_share(game, Side::First));
        }
    }
    let mut shares = Vec::from_iter(shares);
    shares.sort_by_key(|(_, shares)| std::cmp::Reverse(shares.iter().flatten().count()));
    let opening = |(actions, shares): (Vec<Action>, Vec<Vec<f64>>)| {
        let hits =
            |(own, all): (&Vec<f64>, &Vec<MatchGame>)| (0..all.len()).map(|n| f64::from(n < own.len())).collect();
        Opening {
            moves: rules.move_names(&actions),
            frequency: fraction(&shares.iter().zip(games).map(hits).collect::<Vec<_>>()),
            first_share: fraction(&[shares.concat()]),
        }
    };
    shares.into_iter().take(LEADING_OPENINGS).map(opening).collect()
}

fn seat_share(game: &MatchGame, side: Side) -> f64 {
    game.result.share(side, game.kind).into()
}

/// The places among a game's `actions` of those that a player has chosen.
fn decisions(rules: &Rules, actions: &[Action]) -> Vec<usize> {
    if !rules.kind().has_chance {
        return (0..actions.len()).collect();
    }
    let positions = rules.positions_along(actions);
    (0..actions.len()).filter(|&ply| positions[ply].turn().mover().is_some()).collect()
}

fn values(games: &Games, value: impl Fn(&MatchGame) -> f64) -> Vec<Vec<f64>> {
    games.iter().map(|games| games.iter().map(&value).collect()).collect()
}
