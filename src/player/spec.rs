//! PLAYER strings.

use std::path::Path;

use super::models::{self, load_model};
use super::{AlphaBetaPlayer, NetworkPlayer, Player, RandomPlayer};
use crate::game::{Options, Registry, Rules};
use crate::nn::{Device, DeviceChoice, Model, ModelFile, Precision};
use crate::search::MAX_SIMULATIONS;
use crate::{Error, Result};

const DEFAULT_SIMULATIONS: usize = 400;
const MAX_DEPTH: usize = 256;

/// A player that has yet to be told which game it plays.
pub enum PlayerSpec {
    Random,
    AlphaBeta(AlphaBetaPlayer),
    Network { model: Box<Model>, device: Device, precision: Precision, simulations: usize },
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
            _ if !models::is_built_in(Path::new(name)) && !Path::new(name).exists() => {
                let players = format!(
                    "random, alphabeta:depth=N, minimax:depth=N, or a model with :sims=N: {} or a path",
                    models::built_in_names()
                );
                return Err(Error::input(format!("there is no player or path `{name}`; a player is {players}")));
            }
            _ => {
                let simulations = options.number("sims", DEFAULT_SIMULATIONS, 0..=MAX_SIMULATIONS).map_err(place)?;
                let precisions = [("f32", Precision::F32), ("int16", Precision::Int16), ("f16", Precision::F16)];
                let wanted = options.choice("precision", &precisions).map_err(place)?;
                options.finish().map_err(place)?;
                let (ModelFile { model, .. }, source) = load_model(Path::new(name), registry)?;
                let device = Device::open(device, &model, |error| note(format!("warning: {error}")))?;
                let precision = device.precision(wanted, &model)?;
                note(format!("Loaded {source} ({}) on {device} in {precision}", model.rules().name()));
                return Ok(Self::Network { model: Box::new(model), device, precision, simulations });
            }
        };
        options.finish().map_err(place)?;
        Ok(spec)
    }

    pub fn raw_policy(model: &Model, device: &Device) -> Self {
        Self::Network {
            model: Box::new(model.clone()),
            device: device.clone(),
            precision: Precision::F32,
            simulations: 0,
        }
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
            Self::Network { model, device, precision, simulations } => {
                let model = model.for_game(rules)?;
                Box::new(NetworkPlayer {
                    network: device.load_in(*precision, &model),
                    encoding: model.encoding(),
                    simulations: *simulations,
                })
            }
        })
    }
}
