//! The recipe: the defaults of every key, as a pure function of the game and of the compute that the budget buys.
//!
//! `docs/reference/configuration.md` explains it, and `docs/results.md` has the measurements behind it.

mod compute;
mod game;
mod pretrained;
mod sizes;

pub use self::compute::{Compute, Machine, SAMPLE_COST, YARDSTICK, evaluation_seconds, game_length, yardstick};
pub use self::game::of_game;
pub use self::pretrained::Pretrained;
use self::sizes::Size;
use super::Config;
use crate::game::Rules;

/// About how many checkpoints a long run gets.
const CHECKPOINTS: f64 = 40.0;

/// A thread has at most this share of a run's games in flight, so that the first of them end early in the run.
const IN_FLIGHT_SHARE: f64 = 1.0 / 32.0;
const LEAST_GAMES_PER_THREAD: usize = 4;

/// An imported game's result is one label for all its positions, and soon learned by heart.
const VALUE_WEIGHT_FOR_RECORDS: f64 = 0.5;

/// What the recipe can know of a run beside its config. The default is a run from scratch on a nominal machine.
#[derive(Clone, Default)]
pub struct Situation {
    /// The machine, once it has been timed.
    pub machine: Option<Machine>,
    /// The model from which the run begins.
    pub pretrained: Option<Pretrained>,
    /// Whether the run first learns imported games, which its budget does not count.
    pub learns_records: bool,
}

/// Completes the defaults [of a game](of_game) with the sizes that the `compute` can afford.
///
/// No choice of the user's enters here, so that choosing one size leaves the others as they were.
pub fn sized(mut config: Config, rules: &Rules, compute: Compute, situation: &Situation) -> Config {
    config.budget = compute.budget;
    let size = Size::affordable(compute, &config, rules, situation.learns_records);
    size.raise(&mut config, rules);
    if situation.learns_records {
        config.train.value_weight = config.train.value_weight.min(VALUE_WEIGHT_FOR_RECORDS);
    }
    if let Some(pretrained) = &situation.pretrained {
        pretrained.adapt_sizes(&mut config, rules);
    }
    if compute.machine.is_gpu {
        fill_a_gpu(&mut config);
    }
    config
}

/// Completes a [`sized`] recipe with what depends on the games and the steps that the run will have. Those follow from
/// the `actual` config, which has the user's choices too.
pub fn paced(mut config: Config, actual: &Config, rules: &Rules, compute: Compute, situation: &Situation) -> Config {
    if let Some(pretrained) = &situation.pretrained {
        let steps = if situation.learns_records { f64::INFINITY } else { compute.steps(actual, rules) };
        pretrained.adapt_rates(&mut config, steps);
    }
    let games = compute.games(actual, rules);
    let in_flight = (IN_FLIGHT_SHARE * games) as usize;
    config.selfplay.games_per_thread = config.selfplay.games_per_thread.min(in_flight.max(LEAST_GAMES_PER_THREAD));
    let intervals = (games / CHECKPOINTS / config.evaluation.every_games as f64).round().clamp(1.0, 1000.0);
    config.evaluation.every_games *= intervals as u64;
    config
}

/// Gives a `config` at least the sizes of a `larger` one.
pub fn raise_sizes(config: &mut Config, larger: &Config) {
    fn raise<T: PartialOrd + Copy>(value: &mut T, least: T) {
        if *value < least {
            *value = least;
        }
    }
    raise(&mut config.network.blocks, larger.network.blocks);
    raise(&mut config.network.channels, larger.network.channels);
    raise(&mut config.search.simulations, larger.search.simulations);
    raise(&mut config.search.root_moves, larger.search.root_moves);
    raise(&mut config.selfplay.games_per_thread, larger.selfplay.games_per_thread);
    raise(&mut config.replay.min_window, larger.replay.min_window);
    raise(&mut config.replay.max_window, larger.replay.max_window);
    raise(&mut config.train.batch_size, larger.train.batch_size);
    raise(&mut config.train.value_weight, larger.train.value_weight);
    raise(&mut config.train.learning_rate, larger.train.learning_rate);
    raise(&mut config.train.muon_learning_rate, larger.train.muon_learning_rate);
    raise(&mut config.evaluation.every_games, larger.evaluation.every_games);
}

/// A card needs large batches, and several cores to feed it. These sizes are reasoned, not measured.
fn fill_a_gpu(config: &mut Config) {
    config.train.batch_size = config.train.batch_size.max(512);
    config.selfplay.round_evaluations = config.selfplay.round_evaluations.max(32_768);
    config.replay.min_window = config.replay.min_window.max(20_000);
    config.replay.shard_games = config.replay.shard_games.max(5000);
    config.slurm.cpus = config.slurm.cpus.max(8);
}
