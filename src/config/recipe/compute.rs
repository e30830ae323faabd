//! What a budget buys. Time is counted in seconds of a reference core, which is one core of an AMD Zen 5.

use std::fmt::{self, Display};

use super::Situation;
use super::sizes::width;
use crate::config::{Budget, Config, DeviceChoice};
use crate::game::Rules;
use crate::nn::{NetworkConfig, Tower};
use crate::random::{self, Purpose};

/// The blocks and the channels of the network by which a machine is timed.
pub const YARDSTICK: [usize; 2] = [6, 64];

/// The seconds for each cell of one evaluation: for the search and the outer layers, and for a block of 32 channels.
const SECONDS_BESIDE_TOWER: f64 = 0.04e-6;
const SECONDS_PER_BLOCK: f64 = 0.061e-6;

/// The seconds of one evaluation by a dense tower: for the search, and for each weight.
const SECONDS_BESIDE_DENSE_TOWER: f64 = 1.5e-6;
const SECONDS_PER_WEIGHT: f64 = 18e-12;

/// A block's time grows with this power of its channels. It is below 2, because wider kernels are more efficient.
const WIDTH_POWER: f64 = 1.5;

/// What a training sample costs, in evaluations.
pub const SAMPLE_COST: f64 = 4.0;

/// The cores that a machine is taken to have until it has been timed, if it has no GPU and if it has one.
const NOMINAL_CPU: f64 = 2.0;
const NOMINAL_GPU: f64 = 128.0;

/// The speed of a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    /// The number of reference cores that would be as fast.
    pub cores: f64,
    pub is_gpu: bool,
}

/// A budget on a machine.
#[derive(Clone, Copy)]
pub struct Compute {
    pub budget: Budget,
    pub machine: Machine,
}

impl Machine {
    /// A machine that takes so many `seconds` for each evaluation by a `network`. Its speed is rounded to a power of
    /// two, so that the noise of a brief timing seldom changes a recipe.
    pub fn timed(network: &NetworkConfig, rules: &Rules, seconds: f64, is_gpu: bool) -> Self {
        let cores = evaluation_seconds(network, rules) / seconds;
        Self { cores: cores.log2().round().exp2(), is_gpu }
    }

    fn nominal(config: &Config) -> Self {
        match (config.device, config.threads) {
            (DeviceChoice::Gpu(_), _) => Self { cores: NOMINAL_GPU, is_gpu: true },
            (_, 0) => Self { cores: NOMINAL_CPU, is_gpu: false },
            (_, threads) => Self { cores: threads as f64, is_gpu: false },
        }
    }
}

impl Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = if self.is_gpu { "GPU" } else { "CPU" };
        write!(f, "this machine's {device}, which was timed at {}× the speed of a Zen 5 core", self.cores)
    }
}

impl Compute {
    /// A `budget` on the machine of a `situation`, or else on the one that a `config` suggests.
    pub fn new(budget: Budget, config: &Config, situation: &Situation) -> Self {
        Self { budget, machine: situation.machine.unwrap_or_else(|| Machine::nominal(config)) }
    }

    /// About how many positions it lets a `config` play and learn.
    pub fn positions(self, config: &Config, rules: &Rules) -> f64 {
        let Budget { minutes, games, evaluations } = self.budget;
        let limits = [
            minutes.map(|minutes| 60.0 * minutes * self.machine.cores / position_seconds(config, rules)),
            games.map(|games| games as f64 * game_length(rules)),
            evaluations.map(|evaluations| evaluations as f64 / config.search.simulations as f64),
        ];
        limits.into_iter().flatten().reduce(f64::min).unwrap_or(0.0)
    }

    pub fn games(self, config: &Config, rules: &Rules) -> f64 {
        self.positions(config, rules) / game_length(rules)
    }

    pub fn steps(self, config: &Config, rules: &Rules) -> f64 {
        self.positions(config, rules) * config.train.replay_ratio / config.train.batch_size as f64
    }
}

/// The network by which a machine is timed, for a run whose own is `like` this.
pub fn yardstick(like: &NetworkConfig) -> NetworkConfig {
    let [blocks, channels] = YARDSTICK;
    let NetworkConfig { tower, heads, .. } = *like;
    NetworkConfig {
        tower,
        blocks,
        channels: width(tower, channels),
        first_kernel: 3,
        heads,
        ..NetworkConfig::default()
    }
}

/// About how long a reference core takes for one evaluation by a `network`.
pub fn evaluation_seconds(network: &NetworkConfig, rules: &Rules) -> f64 {
    if network.tower == Tower::Dense {
        let shape = rules.shape();
        let weights = network.channels * (shape.inputs() + 2 * network.blocks * network.channels + shape.actions());
        return SECONDS_BESIDE_DENSE_TOWER + SECONDS_PER_WEIGHT * weights as f64;
    }
    let blocks = network.blocks as f64 * (network.channels as f64 / 32.0).powf(WIDTH_POWER);
    rules.shape().cells() as f64 * (SECONDS_BESIDE_TOWER + SECONDS_PER_BLOCK * blocks)
}

/// About how long a reference core takes to search one position and to learn it.
fn position_seconds(config: &Config, rules: &Rules) -> f64 {
    let evaluations = config.search.simulations as f64 + SAMPLE_COST * config.train.replay_ratio;
    evaluations * evaluation_seconds(&config.network, rules)
}

/// A guess of the searched positions in a game, which is right within a factor of about two for the built-in games.
pub fn game_length(rules: &Rules) -> f64 {
    const SHORTEST: usize = 8;
    let guess = if rules.kind().has_chance { decisions_at_random(rules) } else { rules.shape().cells() / 2 };
    guess.max(SHORTEST) as f64
}

/// The moves that the players make in one random game. With dice, the board says little about a game's length.
fn decisions_at_random(rules: &Rules) -> usize {
    const MOST_MOVES: usize = 400;
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut position = rules.start();
    let mut decisions = 0;
    while let Some(action) = position.random_action(&mut rng).filter(|_| position.moves().len() < MOST_MOVES) {
        decisions += usize::from(position.turn().mover().is_some());
        position.play(action);
    }
    decisions
}
