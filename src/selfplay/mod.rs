//! The network plays itself, on every core, with many games in flight so that its batches stay full.

mod lane;
mod last_threat;
mod opening;

use crossbeam::queue::ArrayQueue;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::lane::Lane;
pub use self::opening::Openings;
use crate::Result;
use crate::error::{BadValue, in_range};
use crate::eval::Evaluator;
use crate::game::{Encoding, Rules};
use crate::nn::Precision;
use crate::replay::PlayedGame;
use crate::search::SearchConfig;

/// The `[selfplay]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelfPlayConfig {
    /// The games that each thread keeps in flight, which is the size of its batches.
    pub games_per_worker: usize,
    /// The games that all threads together keep in flight, whatever their number. 0 leaves it to `games_per_worker`.
    pub games_in_flight: usize,
    /// The evaluations, over all threads, after which self-play gets new weights at the latest.
    pub round_evaluations: usize,
    pub openings: Openings,
    /// A random opening has from 0 to this many moves.
    pub opening_moves: usize,
    /// Once a game has this many moves for each cell of the board, it is a draw as soon as search finds it level.
    /// With 0 every game is played out.
    pub draw_after: f64,
    /// A side that is lost anyway answers the threat of a win in one with a threat of its own, if it has any.
    pub last_threat: bool,
    /// A device that lacks it uses 32-bit floats.
    pub precision: Precision,
    /// The megabytes of evaluations that each thread keeps until the weights change.
    pub cache_mb: usize,
}

impl Default for SelfPlayConfig {
    fn default() -> Self {
        Self {
            games_per_worker: 30,
            games_in_flight: 0,
            round_evaluations: 8000,
            openings: Openings::Random,
            opening_moves: 14,
            draw_after: 0.45,
            last_threat: false,
            precision: Precision::Int16,
            cache_mb: 4,
        }
    }
}

impl SelfPlayConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("selfplay.games_per_worker", self.games_per_worker, 1..=8192)?;
        in_range("selfplay.round_evaluations", self.round_evaluations, 1..=100_000_000)?;
        in_range("selfplay.games_in_flight", self.games_in_flight, 0..=65_536)?;
        in_range("selfplay.cache_mb", self.cache_mb, 0..=4096)?;
        in_range("selfplay.draw_after", self.draw_after, 0.0..=1000.0)?;
        in_range("selfplay.opening_moves", self.opening_moves, 0..=1000)
    }

    /// The games of each thread of the current rayon pool.
    pub fn lane_games(&self) -> usize {
        match self.games_in_flight {
            0 => self.games_per_worker,
            total => total.div_ceil(rayon::current_num_threads()),
        }
    }
}

/// All that decides which games are played, apart from the network.
pub struct Setup {
    pub rules: Rules,
    pub encoding: Encoding,
    pub config: SelfPlayConfig,
    pub search: SearchConfig,
    pub shift_max: usize,
    pub seed: u64,
    /// The games that the run already has. It enters every game's seed, so that a resumed run repeats none.
    pub games_before: u64,
}

impl Setup {
    /// The number of moves from which a level game is drawn.
    fn draw_after_moves(&self) -> usize {
        let moves = self.config.draw_after * self.rules.shape().cells() as f64;
        if moves > 0.0 { moves.round() as usize } else { usize::MAX }
    }
}

/// What is left of a budget.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub games: u64,
    pub evaluations: u64,
}

impl Wanted {
    pub fn games(games: u64) -> Self {
        Self { games, evaluations: u64::MAX }
    }

    pub fn is_nothing(self) -> bool {
        self.games == 0 || self.evaluations == 0
    }
}

/// What a round has produced.
#[derive(Default)]
pub struct Round {
    pub games: Vec<PlayedGame>,
    pub evaluations: u64,
    /// The evaluations that the cache has spared.
    pub cache_hits: u64,
}

/// One lane of games for each thread of the current rayon pool.
pub struct SelfPlay {
    setup: Setup,
    lanes: Vec<Lane>,
}

impl SelfPlay {
    pub fn new(setup: Setup) -> Self {
        let lanes = (0..rayon::current_num_threads() as u64).map(|number| Lane::new(&setup, number)).collect();
        Self { setup, lanes }
    }

    /// Plays a fixed number of batches with a network that has had `steps` of training. If told to `stop` it
    /// plays fewer, but one for each lane. Unfinished games carry over, and no game is begun beyond those `wanted`.
    pub fn round(
        &mut self,
        network: &dyn Evaluator,
        steps: u64,
        wanted: Wanted,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Round> {
        let (setup, lanes) = (&self.setup, self.lanes.len());
        let new_games = wanted.games.saturating_sub(self.lanes.iter().map(|lane| lane.in_flight() as u64).sum());
        let answers = (setup.config.round_evaluations as u64).min(wanted.evaluations).div_ceil(lanes as u64) as usize;
        // A thread takes a lane for one batch at a time. So the lanes finish together however late a thread joins in,
        // as the one that has been training does, and no core idles at the end of a round.
        let waiting = ArrayQueue::new(lanes);
        for (lane, number) in self.lanes.iter_mut().zip(0..) {
            lane.begin_round(new_games / lanes as u64 + u64::from(number < new_games % lanes as u64), answers);
            waiting.force_push(lane);
        }
        (0..lanes).into_par_iter().with_max_len(1).try_for_each(|_| {
            while let Some(lane) = waiting.pop() {
                if answers > 0 && lane.advance(setup, network, steps)? && !stop() {
                    waiting.force_push(lane);
                }
            }
            Ok(())
        })?;
        drop(waiting);
        let mut round = Round::default();
        for lane in &mut self.lanes {
            let Round { games, evaluations, cache_hits } = std::mem::take(&mut lane.round);
            round.games.extend(games);
            round.evaluations += evaluations;
            round.cache_hits += cache_hits;
        }
        Ok(round)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::{Batch, Ignorant};
    use crate::game::toy::Pairs;
    use crate::game::{Forced, Value};

    fn play(rules: &Rules, games_before: u64, wanted: usize, network: &dyn Evaluator) -> Result<Vec<PlayedGame>> {
        play_until(0.0, rules, games_before, wanted, network)
    }

    fn play_until(
        draw_after: f64,
        rules: &Rules,
        games_before: u64,
        wanted: usize,
        network: &dyn Evaluator,
    ) -> Result<Vec<PlayedGame>> {
        let config = SelfPlayConfig {
            games_per_worker: 4,
            round_evaluations: 100,
            opening_moves: 3,
            draw_after,
            ..SelfPlayConfig::default()
        };
        let setup = Setup {
            rules: rules.clone(),
            encoding: rules.shape().into(),
            config,
            search: SearchConfig::default(),
            shift_max: 1,
            seed: 5,
            games_before,
        };
        rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
            let (mut self_play, mut games) = (SelfPlay::new(setup), Vec::new());
            while games.len() < wanted {
                games.extend(
                    self_play.round(network, 0, Wanted::games((wanted - games.len()) as u64), &|| false)?.games,
                );
            }
            assert!(self_play.lanes.iter().all(|lane| lane.in_flight() == 0));
            Ok(games)
        })
    }

    #[test]
    fn exactly_the_wanted_games_are_played_legally_and_to_their_result() {
        for rules in [crate::games::registry().rules("gomoku:size=5,row=4").unwrap(), Rules::new(Pairs::default())] {
            let games = play(&rules, 0, 29, &Ignorant).unwrap();
            assert_eq!(games.len(), 29);
            for game in games {
                let end = rules.try_after(&game.actions).unwrap();
                let dead_draw = (end.forced(1, &mut Vec::new()) == Forced::Draw).then_some(Value::DRAW);
                assert_eq!(end.turn().result().or(dead_draw), Some(game.result));
            }
        }
    }

    #[test]
    fn a_level_game_is_drawn_once_it_is_long_enough() {
        let rules = crate::games::registry().rules("gomoku:size=10,row=8").unwrap();
        let games = play_until(0.12, &rules, 0, 5, &Ignorant).unwrap();
        assert!(games.iter().all(|game| game.actions.len() == 12 && game.result == Value::DRAW));
    }

    #[test]
    fn a_seed_repeats_its_games_but_a_resumed_run_plays_new_ones() {
        let rules = crate::games::registry().rules("gomoku:size=7,row=4").unwrap();
        let [first, again, resumed] = [0, 0, 20].map(|before| play(&rules, before, 20, &Ignorant).unwrap());
        assert_eq!(first, again);
        assert!(resumed.iter().all(|game| !first.contains(game)));
    }

    fn tiny_self_play() -> SelfPlay {
        let rules = crate::games::registry().rules("gomoku:size=5,row=3").unwrap();
        let config = SelfPlayConfig { opening_moves: 0, games_per_worker: 1, ..SelfPlayConfig::default() };
        let (encoding, search) = (rules.shape().into(), SearchConfig::for_play(4));
        SelfPlay::new(Setup { rules, encoding, config, search, shift_max: 0, seed: 0, games_before: 0 })
    }

    #[test]
    fn a_round_ends_even_if_the_cache_knows_every_position() {
        let round = tiny_self_play().round(&Ignorant, 0, Wanted::games(u64::MAX), &|| false).unwrap();
        assert!(round.cache_hits > round.evaluations && (8000..9000).contains(&(round.cache_hits + round.evaluations)));
    }

    #[test]
    fn a_round_that_is_out_of_time_from_its_start_still_advances() {
        let round = tiny_self_play().round(&Ignorant, 0, Wanted::games(u64::MAX), &|| true).unwrap();
        assert_eq!(round.evaluations, rayon::current_num_threads() as u64);
    }

    #[test]
    fn a_failing_network_ends_the_round_with_its_error() {
        struct Broken;
        impl Evaluator for Broken {
            fn evaluate(&self, _: &mut Batch) -> Result<()> {
                Err(crate::Error::failure("broken"))
            }
        }
        assert_eq!(play(&Rules::new(Pairs::default()), 0, 9, &Broken).unwrap_err().to_string(), "broken");
    }
}
