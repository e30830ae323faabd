//! PLAYER and MODEL strings.

use std::path::{Path, PathBuf};

use super::{AlphaBetaPlayer, NetworkPlayer, Player, RandomPlayer};
use crate::game::{Options, Registry, Rules};
use crate::nn::{Device, DeviceChoice, Model, ModelFile};
use crate::search::MAX_SIMULATIONS;
use crate::store::RunFolder;
use crate::{Error, Result};

const DEFAULT_SIMULATIONS: usize = 400;
const MAX_DEPTH: usize = 256;

/// A player that has yet to be told which game it plays.
pub enum PlayerSpec {
    Random,
    AlphaBeta(AlphaBetaPlayer),
    Network { model: Box<Model>, device: Device, simulations: usize },
}

impl PlayerSpec {
    /// Reads a PLAYER string. For a network it opens the `device`, and tells `note` what it loaded and where.
    pub fn parse(text: &str, registry: &Registry, device: DeviceChoice, note: &mut dyn FnMut(String)) -> Result<Self> {
        let place = |error: Error| error.at(format!("`{text}`"));
        let (name, mut options) = Options::split(text).map_err(place)?;
        let mut minimax = |depth, prune| {
            let depth = options.number("depth", depth, 1..=MAX_DEPTH).map_err(place)?;
            Ok(Self::AlphaBeta(AlphaBetaPlayer { depth, prune }))
        };
        let spec = match name.to_ascii_lowercase().as_str() {
            "random" => Self::Random,
            "alphabeta" => minimax(1, true)?,
            "minimax" => minimax(2, false)?,
            _ if !Path::new(name).exists() => {
                let players = "random, alphabeta:depth=N, minimax:depth=N, or the path of a model with :sims=N";
                return Err(Error::input(format!("there is no player or path `{name}`; a player is {players}")));
            }
            _ => {
                let simulations = options.number("sims", DEFAULT_SIMULATIONS, 0..=MAX_SIMULATIONS).map_err(place)?;
                options.finish().map_err(place)?;
                let (ModelFile { model, .. }, path) = load_model(Path::new(name), registry)?;
                let device = Device::open(device, &model, |error| note(format!("warning: {error}")))?;
                note(format!("Loaded {} ({}) on {device}", path.display(), model.rules().name()));
                return Ok(Self::Network { model: Box::new(model), device, simulations });
            }
        };
        options.finish().map_err(place)?;
        Ok(spec)
    }

    /// The opponent that a game is measured against, with its PLAYER string.
    pub fn baseline(rules: &Rules) -> (&'static str, Self) {
        match rules.start().heuristic() {
            Some(_) => ("alphabeta:depth=1", Self::AlphaBeta(AlphaBetaPlayer { depth: 1, prune: true })),
            None => ("random", Self::Random),
        }
    }

    /// The game that a network was trained on.
    pub fn rules(&self) -> Option<&Rules> {
        match self {
            Self::Network { model, .. } => Some(model.rules()),
            Self::Random | Self::AlphaBeta(_) => None,
        }
    }

    pub fn for_game(&self, rules: &Rules) -> Result<Box<dyn Player>> {
        Ok(match self {
            Self::Random => Box::new(RandomPlayer),
            Self::AlphaBeta(_) if rules.start().heuristic().is_none() => {
                return Err(Error::input(format!("{} has no hand-written evaluation for alpha-beta", rules.name())));
            }
            Self::AlphaBeta(player) => Box::new(*player),
            Self::Network { model, device, simulations } => {
                let network = device.load(&model.for_game(rules)?);
                Box::new(NetworkPlayer { network, shape: rules.shape(), simulations: *simulations })
            }
        })
    }
}

/// Reads a MODEL, which is a file or a run's latest checkpoint, and says which file that was.
pub fn load_model(path: &Path, registry: &Registry) -> Result<(ModelFile, PathBuf)> {
    let no_checkpoint = || Error::input(format!("{} is not a run's folder: it holds no checkpoint", path.display()));
    let file = if path.is_dir() {
        RunFolder::new(path).latest_checkpoint()?.ok_or_else(no_checkpoint)?
    } else {
        path.to_owned()
    };
    Ok((ModelFile::read(&file, registry)?, file))
}
