//! What a run's network has learned, from checkpoint to checkpoint.

pub mod behaviour;
pub mod kernels;
pub mod openings;

use std::path::Path;

use crate::config::Config;
use crate::device::Device;
use crate::game::Registry;
use crate::nn::{Backend, Model, checkpoint_files, read_checkpoint};
use crate::player::{is_built_in, load_model};
use crate::replay::PlayedGame;
use crate::scheduler::SelfPlay;
use crate::selfplay::Network;
use crate::store::RunFolder;
use crate::{Result, Stop};

/// The network at one point of its training.
pub struct Stage {
    /// The games that it has learned from.
    pub games: u64,
    pub model: Model,
}

/// A run, or a single model, to look into.
pub struct Subject {
    pub run: Option<RunFolder>,
    /// Where the last stage is from, in words.
    pub source: String,
    /// The run's own, or else its game's defaults.
    pub config: Config,
    /// The oldest first; there is at least one.
    pub stages: Vec<Stage>,
}

impl Subject {
    /// Reads up to `most` checkpoints of a run, evenly spaced from the first to the last; or any other MODEL alone.
    pub fn load(name: &Path, most: usize, registry: &Registry) -> Result<Self> {
        let stage = |model: Model| Stage { games: model.origin.games, model };
        let (last, source) = load_model(name, registry)?;
        let run = Some(RunFolder::new(name)).filter(|run| !is_built_in(name, registry) && run.holds_run());
        let mut config = Config::of_game(last.rules(), registry)?;
        let mut stages = Vec::new();
        if let Some(run) = &run {
            config = Config::of_run(run, registry)?;
            let checkpoints = checkpoint_files(run)?;
            let gaps = checkpoints.len().min(most).saturating_sub(1);
            for gap in 0..gaps {
                let path = &checkpoints[gap * (checkpoints.len() - 1) / gaps];
                stages.push(stage(read_checkpoint(run, path, registry)?.model));
            }
        }
        config.network = last.config().clone();
        stages.push(stage(last));
        Ok(Self { run, source, config, stages })
    }

    pub fn last(&self) -> &Stage {
        self.stages.last().expect("there is a stage")
    }
}

/// How each stage's games are played.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub device: &'a Device,
    pub games: usize,
    pub stop: &'a Stop,
    /// Hears how many more have been played.
    pub advance: &'a dyn Fn(usize),
}

impl Trial<'_> {
    /// New games that a network plays against itself, so that it is not judged on the ones that it has been trained on.
    fn play(self, config: &Config, model: &Model) -> Result<Vec<PlayedGame>> {
        let config = Config { threads: rayon::current_num_threads(), ..config.clone() };
        let network = Network { evaluator: self.device.load(model), steps: 0 };
        let mut self_play = SelfPlay::start(&config, model.rules(), network, u64::MAX)?;
        let games = self_play.play_reporting(self.games, self.stop, self.advance)?;
        self.stop.check().map(|()| games)
    }
}
