//! The network plays itself, on every core, with many games in flight so that its batches stay full.

mod actor;
mod draws;
mod episode;
mod opening;
mod past;

use std::sync::Arc;

use rand::RngExt;

pub use self::actor::{Actor, Allowance, Played};
pub use self::draws::DrawChecks;
use crate::Result;
use crate::config::{Config, GrowthConfig, SelfPlayConfig};
use crate::eval::Evaluator;
use crate::game::{Action, Encoding, Occasion, Rules};
use crate::random::Rng;
use crate::search::SearchConfig;

/// The evaluator that self-play uses for now.
#[derive(Clone)]
pub struct Network {
    pub evaluator: Arc<dyn Evaluator>,
    /// The training steps behind its weights.
    pub steps: u64,
}

/// All that decides which games are played, apart from the network.
pub struct Setup {
    pub rules: Rules,
    pub encoding: Encoding,
    pub config: SelfPlayConfig,
    pub search: SearchConfig,
    pub growth: GrowthConfig,
    /// The openings of [`Openings::book`](crate::config::Openings::book).
    pub book: Vec<Vec<Action>>,
    pub shift_max: usize,
    /// The number of moves from which a level game is drawn.
    pub draw_after_moves: usize,
    pub seed: u64,
    /// The games that the run already has. It enters every game's seed, so that a resumed run repeats none.
    pub games_before: u64,
}

impl Setup {
    /// For a run that already has `games_before`.
    pub fn new(config: &Config, rules: &Rules, games_before: u64) -> Result<Self> {
        Ok(Self {
            rules: rules.clone(),
            encoding: config.network.encoding(rules.shape()),
            config: config.selfplay.clone(),
            search: config.search,
            growth: config.growth,
            book: config.selfplay.openings.book(rules)?,
            shift_max: config.augment.shift_max,
            draw_after_moves: config.selfplay.draw_after_moves(rules),
            seed: config.seed,
            games_before,
        })
    }

    /// The run's rules, or under `varied_share` a random variant of them. Dead stones are always played out.
    fn rules_for_a_game(&self, rng: &mut Rng) -> Rules {
        let is_varied = self.config.varied_share > 0.0 && rng.random_bool(self.config.varied_share);
        let varied = is_varied.then(|| self.rules.variant(Occasion::SelfPlay { seed: rng.random() })).flatten();
        let rules = varied.unwrap_or_else(|| self.rules.clone());
        rules.start().played_out().map_or(rules, |start| start.rules())
    }

    fn has_usual_start(&self, rules: &Rules) -> bool {
        self.config.varied_share == 0.0 || rules.start().picture() == self.rules.start().picture()
    }

    pub fn actors(self, threads: usize, batch_size: Option<usize>) -> Vec<Actor> {
        let (actors, games) = self.config.layout(threads, batch_size);
        let cache_bytes = (self.config.cache_mb << 20) * threads / actors;
        let setup = Arc::new(self);
        (0..actors).map(|number| Actor::new(&setup, number, games, cache_bytes)).collect()
    }
}
