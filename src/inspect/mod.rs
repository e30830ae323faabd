//! What a run's network has learned, from checkpoint to checkpoint.

pub mod behaviour;
pub mod kernels;
pub mod openings;

use std::path::Path;

use crate::Result;
use crate::game::Registry;
use crate::nn::{Device, Model, ModelFile};
use crate::pipeline::Config;
use crate::pipeline::settings::{self, Setting};
use crate::player::{is_built_in, load_model};
use crate::replay::PlayedGame;
use crate::selfplay::Wanted;
use crate::store::RunFolder;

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
        let stage = |file: ModelFile| Stage { games: file.origin.games, model: file.model };
        let (last, source) = load_model(name, registry)?;
        let run = Some(RunFolder::new(name)).filter(|run| !is_built_in(name) && run.holds_run());
        let game = Setting::new("game", last.model.rules().name(), &source);
        let (mut config, mut stages) = (settings::resolve(&[vec![game]], registry)?, Vec::new());
        if let Some(run) = &run {
            config = settings::of_run(run, registry)?;
            let checkpoints = run.all_checkpoints()?;
            let gaps = checkpoints.len().min(most).saturating_sub(1);
            for gap in 0..gaps {
                stages.push(stage(ModelFile::read(&checkpoints[gap * (checkpoints.len() - 1) / gaps], registry)?));
            }
        }
        config.network = last.model.config().clone();
        stages.push(stage(last));
        Ok(Self { run, source, config, stages })
    }

    pub fn last(&self) -> &Stage {
        self.stages.last().expect("there is a stage")
    }
}

/// New games that a network plays against itself, so that it is not judged on the ones that it has been trained on.
fn play(config: &Config, model: &Model, device: &Device, count: usize) -> Result<Vec<PlayedGame>> {
    let (network, mut self_play, mut games) =
        (device.load(model), config.self_play(model.rules(), u64::MAX), Vec::new());
    while games.len() < count {
        games.extend(self_play.round(&*network, 0, Wanted::games((count - games.len()) as u64), &|| false)?.games);
    }
    Ok(games)
}
