//! Replay for a learner from outside the program.

use std::fmt;

use super::{PlayedGame, Sampler, Samples, Window};
use crate::config::Config;
use crate::error::catch_panic;
use crate::game::{Registry, Rules, Shape};
use crate::random::{self, Purpose, Rng};
use crate::{Error, Result};

/// The most memory for one batch. An allocation that fails ends the process.
const MOST_SAMPLED_BYTES: u64 = 4 << 30;

/// The most recent games, from which augmented batches are drawn just as a run's own learner gets them.
///
/// ```
/// use zerokiln::{Config, Model, ReplayBuffer, SelfPlay, Stop, games};
///
/// let registry = games::registry();
/// let config = Config::builder().load("gomoku9").build(&registry)?;
/// let mut self_play = SelfPlay::new(&config, Model::load("gomoku9", &registry)?.evaluator()?, &registry)?;
///
/// let mut buffer = ReplayBuffer::new(&config, &registry)?;
/// for game in self_play.play(4, &Stop::new())? {
///     buffer.add(game)?;
/// }
/// let samples = buffer.sample(16)?;
/// assert_eq!(samples.planes.len(), 16 * buffer.shape().inputs());
/// assert_eq!(samples.policy.len(), 16 * 81);
/// # Ok::<(), zerokiln::Error>(())
/// ```
pub struct ReplayBuffer {
    rules: Rules,
    shape: Shape,
    window: Window,
    sampler: Sampler,
    rng: Rng,
}

impl ReplayBuffer {
    /// An empty buffer. It follows the config's `seed`, `[replay]` and `[augment]`, and the input of its `[network]`.
    ///
    /// # Errors
    /// If the config's game is not in the `registry`.
    pub fn new(config: &Config, registry: &Registry) -> Result<Self> {
        Ok(Self::of_rules(config, &config.checked_rules(registry)?))
    }

    pub(crate) fn of_rules(config: &Config, rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            shape: config.network.encoding(rules.shape()).shape(),
            window: Window::new(&config.replay, 0),
            sampler: Sampler::of_run(config, rules),
            rng: random::generator(config.seed, Purpose::Batch, &[]),
        }
    }

    /// Adds a game of its own rules, and drops those that leave the window.
    ///
    /// # Errors
    /// If its moves are not legal in the buffer's game.
    pub fn add(&mut self, game: PlayedGame) -> Result<()> {
        game.check_belongs_to(&self.rules)?;
        self.window.add(game);
        Ok(())
    }

    /// The positions that can be drawn.
    pub fn positions(&self) -> u64 {
        self.window.positions()
    }

    /// The sizes of one sample's input and policy.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Draws so many samples, with replacement.
    ///
    /// # Errors
    /// If the buffer holds no position, the samples would take more than 4 GB, or the game fails.
    pub fn sample(&mut self, count: usize) -> Result<Samples> {
        if self.positions() == 0 {
            return Err(Error::input("the replay buffer holds no position to draw"));
        }
        let numbers_each = self.shape.inputs() + 2 * self.shape.actions() + self.shape.cells();
        let most = MOST_SAMPLED_BYTES / (numbers_each * size_of::<f32>()) as u64;
        if count as u64 > most {
            return Err(Error::input(format!("a batch of this game may have at most {most} samples, not {count}")));
        }
        catch_panic(|| {
            let mut samples = Samples::default();
            self.sampler.sample(&self.window, 0..count as u64, &mut self.rng, &mut samples);
            Ok(samples)
        })
    }
}

impl fmt::Debug for ReplayBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ReplayBuffer");
        fields.field("rules", &self.rules).field("positions", &self.positions()).finish_non_exhaustive()
    }
}
