//! Self-play without a learner.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{PlayOrder, STANDING_ORDER, Scheduler};
use crate::config::Config;
use crate::eval::{Checked, Evaluator};
use crate::game::{Registry, Rules};
use crate::replay::PlayedGame;
use crate::selfplay::Network;
use crate::selfplay::Setup;
use crate::{Error, Result, Stop, threads};

/// Lets any [`Evaluator`] play itself, with the same actors, search and inference service as a run.
///
/// Games that are unfinished when a call returns go on in the next. Answers are cached, so an evaluator whose weights
/// have changed must be [set](Self::set_evaluator) again.
///
/// ```
/// use zerokiln::{Config, Model, SelfPlay, Stop, games};
///
/// let registry = games::registry();
/// let config = Config::builder().load("connect4").set("search.simulations", 4).build(&registry)?;
/// let evaluator = Model::load("connect4", &registry)?.evaluator()?;
///
/// let mut self_play = SelfPlay::new(&config, evaluator, &registry)?;
/// assert_eq!(self_play.play(5, &Stop::new())?.len(), 5);
/// # Ok::<(), zerokiln::Error>(())
/// ```
pub struct SelfPlay {
    scheduler: Scheduler,
    network: Network,
    round_evaluations: u64,
    /// The finished games that have not been handed out.
    finished: Vec<PlayedGame>,
    evaluations: u64,
}

impl SelfPlay {
    /// Starts the threads. It follows the config's `game`, `seed`, `threads`, `[search]` and `[selfplay]`, and encodes
    /// positions for its `[network]`.
    ///
    /// # Errors
    /// If the config's game is not in the `registry`.
    pub fn new(config: &Config, evaluator: Arc<dyn Evaluator>, registry: &Registry) -> Result<Self> {
        let network = Network { evaluator: Arc::new(Checked(evaluator)), steps: 0 };
        Self::start(config, &config.checked_rules(registry)?, network, 0)
    }

    /// Replaces the evaluator, as after a network has been trained further. The targets of later moves record its `steps`.
    ///
    /// # Errors
    /// If its [batch size](Evaluator::batch_size) is another, as the actors have been laid out for that.
    pub fn set_evaluator(&mut self, evaluator: Arc<dyn Evaluator>, steps: u64) -> Result<()> {
        self.set_network(Network { evaluator: Arc::new(Checked(evaluator)), steps })
    }

    /// Plays so many games, or fewer if a stop is requested. For an evaluator without a batch size, they depend only on
    /// the config and the number of threads.
    ///
    /// # Errors
    /// If the evaluator or the game fails. Every later call then fails too.
    pub fn play(&mut self, games: usize, stop: &Stop) -> Result<Vec<PlayedGame>> {
        self.play_reporting(games, stop, &drop)
    }

    /// Plays for some `time`, or until a stop is requested, and returns the games that have ended.
    ///
    /// # Errors
    /// If the evaluator or the game fails. Every later call then fails too.
    pub fn play_for(&mut self, time: Duration, stop: &Stop) -> Result<Vec<PlayedGame>> {
        let began = Instant::now();
        while began.elapsed() < time && !stop.is_requested() {
            self.order(u64::MAX, STANDING_ORDER);
            self.scheduler.wait_for_news()?;
            self.collect();
        }
        self.halt()?;
        Ok(std::mem::take(&mut self.finished))
    }

    /// The positions that have been evaluated so far.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// The games of a run that has `games_before` are not played again.
    pub(crate) fn start(config: &Config, rules: &Rules, network: Network, games_before: u64) -> Result<Self> {
        config.check_games_in_flight()?;
        let setup = Setup::new(config, rules, games_before)?;
        Ok(Self {
            scheduler: Scheduler::start(threads::pool(config.threads)?, setup, network.evaluator.batch_size(), None)?,
            network,
            round_evaluations: config.selfplay.round_evaluations as u64,
            finished: Vec::new(),
            evaluations: 0,
        })
    }

    pub(crate) fn set_network(&mut self, network: Network) -> Result<()> {
        if network.evaluator.batch_size() != self.network.evaluator.batch_size() {
            return Err(Error::input("the evaluator has another batch size than the one before"));
        }
        self.network = network;
        Ok(())
    }

    /// The training steps behind the evaluator.
    pub(crate) fn steps(&self) -> u64 {
        self.network.steps
    }

    /// Like [`Self::play`], where `advance` hears how many more games have ended.
    pub(crate) fn play_reporting(
        &mut self,
        games: usize,
        stop: &Stop,
        advance: &dyn Fn(usize),
    ) -> Result<Vec<PlayedGame>> {
        let is_lock_step = self.network.evaluator.batch_size().is_none();
        while self.finished.len() < games && !stop.is_requested() {
            let before = self.finished.len();
            if is_lock_step {
                self.order((games - before) as u64, self.round_evaluations);
                while !self.scheduler.wait_until_idle()? && !stop.is_requested() {}
            } else {
                self.order((games - before) as u64, STANDING_ORDER);
                self.scheduler.wait_for_news()?;
            }
            self.collect();
            advance(self.finished.len().min(games) - before);
        }
        self.halt()?;
        Ok(self.finished.drain(..games.min(self.finished.len())).collect())
    }

    fn order(&self, games: u64, evaluations: u64) {
        self.scheduler.play(Some(PlayOrder { network: self.network.clone(), games, evaluations, deepening: 1.0 }));
    }

    fn collect(&mut self) {
        let played = self.scheduler.collect_games();
        self.finished.extend(played.games);
        self.evaluations += played.evaluations;
    }

    fn halt(&mut self) -> Result<()> {
        self.scheduler.halt_actors().map(|()| self.collect())
    }
}

impl fmt::Debug for SelfPlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SelfPlay").field("evaluations", &self.evaluations).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::Batch;
    use crate::eval::testing::{Arbitrary, Ignorant};
    use crate::game::toy::Pairs;
    use crate::game::{Forced, Value};

    fn start(rules: &Rules, settings: &[&str], evaluator: impl Evaluator + 'static, games_before: u64) -> SelfPlay {
        let small = ["threads=3", "selfplay.games_per_thread=4", "selfplay.opening_moves=3", "selfplay.draw_after=0"];
        let assignments: Vec<_> = small.iter().chain(settings).map(|&text| text.to_owned()).collect();
        let config = Config::builder().assign(&assignments).unwrap().build(&crate::games::registry()).unwrap();
        SelfPlay::start(&config, rules, Network { evaluator: Arc::new(evaluator), steps: 0 }, games_before).unwrap()
    }

    fn rules(game: &str) -> Rules {
        crate::games::registry().rules(game).unwrap()
    }

    #[test]
    fn exactly_the_wanted_games_are_played_legally_and_to_their_result() {
        for rules in [rules("gomoku:size=5,row=4"), Rules::new(Pairs::default())] {
            for batch_size in [None, Some(7)] {
                let mut self_play = start(&rules, &["selfplay.round_evaluations=100"], Arbitrary { batch_size }, 0);
                let games = self_play.play(29, &Stop::new()).unwrap();
                assert_eq!(games.len(), 29);
                for game in games {
                    let end = rules.try_after(&game.actions).unwrap();
                    let dead_draw = (end.forced(1, &mut Vec::new()) == Forced::Draw).then_some(Value::DRAW);
                    assert_eq!(end.result().or(dead_draw), Some(game.result));
                }
            }
        }
    }

    #[test]
    fn a_level_game_is_drawn_once_it_is_long_enough() {
        for algorithm in ["search.algorithm=gumbel", "search.algorithm=lookahead"] {
            let settings =
                ["selfplay.draw_after=0.12", "selfplay.draw_probability=0", "selfplay.draw_check_share=0", algorithm];
            let mut self_play = start(&rules("gomoku:size=10,row=8"), &settings, Ignorant, 0);
            for game in self_play.play(5, &Stop::new()).unwrap() {
                assert_eq!((game.actions.len(), game.result), (12, Value::DRAW));
            }
        }
    }

    #[test]
    fn an_even_game_is_not_a_drawn_one_and_a_game_that_is_checked_is_played_out() {
        let rules = rules("gomoku:size=6,row=4");
        for setting in ["selfplay.draw_probability=0.5", "selfplay.draw_check_share=1"] {
            let mut self_play = start(&rules, &["selfplay.draw_after=0.1", setting], Ignorant, 0);
            let games = self_play.play(10, &Stop::new()).unwrap();
            assert!(games.iter().all(|game| game.actions.len() > 6), "{setting}");
        }
    }

    #[test]
    fn the_most_level_of_several_openings_is_played() {
        let rules = rules("gomoku:size=7,row=4");
        let imbalance = |settings: &[&str]| {
            let games = start(&rules, settings, Arbitrary::default(), 0).play(40, &Stop::new()).unwrap();
            let openings: Vec<_> =
                games.iter().map(|game| rules.after(&game.actions[..game.opening_length()])).collect();
            let mut batch = Batch::of(rules.shape(), &openings);
            Arbitrary::default().evaluate(&mut batch).unwrap();
            batch.evaluations().map(|evaluation| evaluation.wdl.value().abs()).sum::<f32>()
        };
        let any = imbalance(&["network.hints=0"]);
        assert!(imbalance(&["network.hints=0", "selfplay.opening_tries=12"]) < any / 2.0);
    }

    #[test]
    fn games_begin_on_the_empty_board_with_the_policys_moves_or_inside_an_earlier_game() {
        let rules = rules("gomoku:size=9");
        let openings = |setting: &str| {
            let settings = [setting, "threads=1", "selfplay.games_per_thread=1"];
            let games = start(&rules, &settings, Arbitrary::default(), 0).play(12, &Stop::new()).unwrap();
            let openings: Vec<_> = games.iter().map(|game| game.actions[..game.opening_length()].to_vec()).collect();
            (openings, games)
        };
        assert!(openings("selfplay.empty_share=1").0.iter().all(Vec::is_empty));

        // The evaluator prefers the first row, in which no random opening lies.
        let moves = openings("selfplay.policy_share=1").0.concat();
        assert!(moves.len() > 5 && moves.iter().all(|action| action.index() < 12));

        let (openings, games) = openings("selfplay.restart_share=1");
        assert!(openings[1..].iter().zip(&games).all(|(opening, before)| before.actions.starts_with(opening)));
        assert!(openings.iter().any(|opening| opening.len() > 3));
    }

    #[test]
    fn reanalysis_gives_an_earlier_game_new_targets() {
        let settings = ["selfplay.reanalysis_share=0.5", "threads=1", "selfplay.games_per_thread=1"];
        let games = start(&rules("hex:size=5"), &settings, Arbitrary::default(), 0).play(30, &Stop::new()).unwrap();
        let mut repeated = 0;
        for (number, game) in games.iter().enumerate() {
            let Some(first) = games[..number].iter().find(|first| first.actions == game.actions) else { continue };
            assert_eq!(game.result, first.result);
            assert_eq!(game.targets.len(), first.targets.len());
            assert_ne!(game.targets, first.targets);
            repeated += 1;
        }
        assert!((8..=22).contains(&repeated), "{repeated}");
    }

    #[test]
    fn a_move_is_not_trained_on_if_its_search_was_fast_or_no_move_mattered() {
        let settings = ["selfplay.fast_share=1", "selfplay.fast_simulations=2"];
        for game in start(&rules("hex:size=4"), &settings, Ignorant, 0).play(5, &Stop::new()).unwrap() {
            assert!(game.samples().eq([0]));
        }
        let rules = rules("dots:rows=2,cols=3");
        let games = start(&rules, &[], Ignorant, 0).play(20, &Stop::new()).unwrap();
        let mut decided = 0;
        for (position, target) in games.iter().flat_map(|game| game.positions(&rules).into_iter().zip(&game.targets)) {
            let is_decided = position.forced(1, &mut Vec::new()) != Forced::Nothing;
            assert_eq!(target.policy.is_empty(), is_decided);
            decided += usize::from(is_decided);
        }
        assert!(decided > 0);
    }

    #[test]
    fn the_search_of_a_more_trained_network_has_more_simulations() {
        let evaluations = |steps: u64| {
            let settings =
                ["growth.steps=100", "growth.simulations_power=1", "growth.max_simulations=64", "search.rule_depth=0"];
            let mut self_play = start(&rules("hex:size=6"), &settings, Ignorant, 0);
            self_play.set_evaluator(Arc::new(Ignorant), steps).unwrap();
            let moves: usize = self_play.play(12, &Stop::new()).unwrap().iter().map(|game| game.targets.len()).sum();
            self_play.evaluations() as f64 / moves as f64
        };
        assert!(evaluations(400) > 3.0 * evaluations(100));
    }

    #[test]
    fn a_seed_repeats_its_games_but_a_resumed_run_plays_new_ones() {
        let play = |before| start(&rules("gomoku:size=7,row=4"), &[], Ignorant, before).play(20, &Stop::new()).unwrap();
        let [first, again, resumed] = [0, 0, 20].map(play);
        assert_eq!(first, again);
        assert!(resumed.iter().all(|game| !first.contains(game)));
    }

    #[test]
    fn the_cache_spares_evaluations_and_changes_no_game() {
        let play = |cache: &str| {
            let settings = [cache, "threads=1", "selfplay.games_per_thread=1"];
            let mut self_play = start(&rules("gomoku:size=5,row=3"), &settings, Arbitrary::default(), 0);
            (self_play.play(200, &Stop::new()).unwrap(), self_play.evaluations())
        };
        let [(cached, fewer), (plain, more)] = ["selfplay.cache_mb=1", "selfplay.cache_mb=0"].map(play);
        assert_eq!(cached, plain);
        assert!(fewer < more, "{fewer} {more}");
    }

    #[test]
    fn a_new_evaluator_is_not_answered_from_the_cache_of_the_old() {
        let settings = ["threads=1", "selfplay.games_per_thread=1", "selfplay.opening_moves=0"];
        let mut self_play = start(&Rules::new(Pairs::default()), &settings, Ignorant, 0);
        self_play.play(50, &Stop::new()).unwrap();
        self_play.set_evaluator(Arc::new(Broken), 1).unwrap();
        assert_eq!(self_play.play(1, &Stop::new()).unwrap_err().to_string(), "broken");
    }

    #[test]
    fn a_game_that_never_needs_the_network_still_lets_self_play_end() {
        let mut self_play = start(&rules("connect4:cols=1"), &[], Ignorant, 0);
        self_play.order(u64::MAX, 100);
        while !self_play.scheduler.wait_until_idle().unwrap() {}
        self_play.collect();
        assert_eq!(self_play.evaluations(), 0);
        assert!((1..5000).contains(&self_play.finished.len()));
    }

    struct Broken;

    impl Evaluator for Broken {
        fn evaluate(&self, _: &mut Batch) -> Result<()> {
            Err(Error::failure("broken"))
        }
    }

    #[test]
    fn a_failing_evaluator_ends_self_play_with_its_error() {
        let mut self_play = start(&Rules::new(Pairs::default()), &[], Broken, 0);
        assert_eq!(self_play.play(9, &Stop::new()).unwrap_err().to_string(), "broken");
    }
}
