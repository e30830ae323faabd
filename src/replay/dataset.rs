//! A run's positions as training data for another learner.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Epoch, PlayedGame, Sampler, Samples};
use crate::config::{AugmentConfig, Config};
use crate::error::catch_panic;
use crate::game::{Rules, Shape};
use crate::random::{self, Purpose};
use crate::{Result, Stop};

/// Every position that a run can learn from, each once. At first they are augmented, and in the order of play.
///
/// ```
/// use zerokiln::{Run, Stop, games};
///
/// let run = Run::open("tests/data/version-3/run", &games::registry())?;
/// let dataset = run.dataset(&Stop::new())?.seed(7).shuffled();
/// for start in (0..dataset.len()).step_by(64) {
///     let samples = dataset.batch(start..start + 64)?;
///     assert!(samples.result.len() <= 64);
/// }
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Dataset {
    rules: Rules,
    config: Config,
    epoch: Arc<Epoch>,
    sampler: Arc<Sampler>,
    seed: u64,
}

impl Dataset {
    pub(crate) fn read(
        games: impl Iterator<Item = Result<PlayedGame>>,
        rules: &Rules,
        config: &Config,
        stop: &Stop,
    ) -> Result<Self> {
        let mut epoch = Epoch::default();
        for game in games {
            stop.check()?;
            epoch.add(game?, &config.replay);
        }
        let sampler = Arc::new(Sampler::of_run(config, rules));
        Ok(Self { rules: rules.clone(), config: config.clone(), epoch: Arc::new(epoch), sampler, seed: 1 })
    }

    /// Sets whether each sample is turned and mirrored at random, as far as the run's `[augment]` allows.
    pub fn augmented(self, augments: bool) -> Self {
        let augment = if augments { self.config.augment.clone() } else { AugmentConfig::NONE };
        Self { sampler: Arc::new(Sampler::of_run(&Config { augment, ..self.config.clone() }, &self.rules)), ..self }
    }

    /// Sets the seed of the augmentation and of a later shuffle.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps at most so many positions, from the first on.
    pub fn take(mut self, positions: usize) -> Self {
        Arc::make_mut(&mut self.epoch).truncate(positions);
        self
    }

    /// Puts the positions in a random order.
    pub fn shuffled(mut self) -> Self {
        Arc::make_mut(&mut self.epoch).shuffle(&mut random::generator(self.seed, Purpose::Batch, &[]));
        self
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.epoch.len()
    }

    /// Whether it has no position.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sizes of one sample's input and policy.
    pub fn shape(&self) -> Shape {
        self.config.network.encoding(self.rules.shape()).shape()
    }

    /// The samples of these `positions`, as far as there are any. The same range always gives the same samples.
    ///
    /// # Errors
    /// If the game fails.
    pub fn batch(&self, positions: Range<usize>) -> Result<Samples> {
        let numbers = positions.start as u64..positions.end.min(self.len()) as u64;
        let mut rng = random::generator(self.seed, Purpose::Batch, &[numbers.start]);
        catch_panic(|| {
            let mut samples = Samples::default();
            self.sampler.sample(&*self.epoch, numbers, &mut rng, &mut samples);
            Ok(samples)
        })
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dataset").field("rules", &self.rules).field("len", &self.len()).finish_non_exhaustive()
    }
}
