//! What is measured of a run's network at each checkpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use crate::arena::puzzles::{self, Solved};
use crate::arena::{self, Benchmark, Score, Table};
use crate::config::Config;
use crate::device::Device;
use crate::eval::{Batch, Evaluator, first_best};
use crate::formats::record::{self, Puzzle};
use crate::game::{Action, Registry};
use crate::nn::{Backend, Cpu, Model};
use crate::player::{Player, PlayerSpec};
use crate::replay::PlayedGame;
use crate::{Bot, Result, Stop};

/// Among the opponents, the raw policy of the checkpoint before.
const PREVIOUS: &str = "previous";

/// What an evaluation has found.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// The PLAYER that the benchmark was played against.
    pub opponent: &'static str,
    #[serde(flatten)]
    pub benchmark: Benchmark,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub puzzles_solved: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub opponents: BTreeMap<String, Score>,
    pub dead_kernels: usize,
    #[serde(flatten)]
    pub validation: Option<Validation>,
}

/// Means over the positions of imported games that were held out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// The policy's cross-entropy, in nats.
    pub validation_loss: f64,
    /// The value's squared distance from the game's result.
    pub validation_value_error: f64,
    /// The fraction in which the likeliest move is the one that was played.
    pub move_accuracy: f64,
}

pub struct Judge {
    puzzles: Vec<Puzzle>,
    /// `None` stands for the previous checkpoint.
    opponents: Vec<(String, Option<Bot>)>,
    seed: u64,
    pub previous: Model,
    pub held_out: Vec<PlayedGame>,
    pub device: Device,
}

impl Judge {
    /// Reads what the config names, and refuses what networks like `model` cannot be judged by.
    pub fn new(config: &Config, model: &Model, registry: &Registry) -> Result<Self> {
        let puzzles = read_puzzles(config, model, registry).map_err(|error| error.at("`evaluation.puzzles`"))?;
        let mut opponents = Vec::new();
        for name in &config.evaluation.opponents {
            let bot = (name != PREVIOUS).then(|| Bot::load(name, Some(&config.game), registry));
            opponents.push((name.clone(), bot.transpose().map_err(|error| error.at("`evaluation.opponents`"))?));
        }
        let device = Device::Cpu(Cpu::open()?);
        Ok(Self { puzzles, opponents, seed: config.seed, previous: model.clone(), held_out: Vec::new(), device })
    }

    pub fn judge(&mut self, model: &Model, stop: &Stop) -> Result<Verdict> {
        let rules = model.rules();
        let raw_policy = PlayerSpec::raw_policy(model, &self.device);
        let player = raw_policy.for_game(rules)?;
        let openings = arena::standard_openings(rules);
        let against = |opponent: &dyn Player| {
            arena::benchmark(
                Table { rules, players: [&*player, opponent], stop, advance: &|| () },
                &openings,
                self.seed,
            )
        };

        let (opponent, baseline) = PlayerSpec::baseline(rules);
        let mut benchmark = against(&*baseline.for_game(rules)?)?;
        let mut opponents = BTreeMap::new();
        for (name, bot) in &self.opponents {
            let Benchmark { overall, concessions, .. } = match bot {
                Some(bot) => against(bot.player())?,
                None => against(&*PlayerSpec::raw_policy(&self.previous, &self.device).for_game(rules)?)?,
            };
            benchmark.concessions.extend(concessions.iter().map(|reason| format!("{name}: {reason}")));
            opponents.insert(name.clone(), overall);
        }
        self.previous = model.clone();

        let answers = puzzles::answer(&self.puzzles, &raw_policy, self.seed, stop, &drop)?;
        Ok(Verdict {
            opponent,
            benchmark,
            puzzles_solved: (!answers.is_empty()).then(|| Solved::of(self.puzzles.iter().zip(&answers)).share()),
            opponents,
            dead_kernels: model.dead_kernels(),
            validation: self.validate(model, stop)?,
        })
    }

    fn validate(&self, model: &Model, stop: &Stop) -> Result<Option<Validation>> {
        if self.held_out.is_empty() {
            return Ok(None);
        }
        let network = self.device.load(model);
        let validate = |game| stop.check().and_then(|()| validate_game(game, model, &network));
        let positions = self.held_out.par_iter().map(validate).collect::<Result<Vec<_>>>()?.concat();
        let mean = |part: fn(&Validation) -> f64| positions.iter().map(part).sum::<f64>() / positions.len() as f64;
        Ok((!positions.is_empty()).then(|| Validation {
            validation_loss: mean(|position| position.validation_loss),
            validation_value_error: mean(|position| position.validation_value_error),
            move_accuracy: mean(|position| position.move_accuracy),
        }))
    }
}

fn read_puzzles(config: &Config, model: &Model, registry: &Registry) -> Result<Vec<Puzzle>> {
    if config.evaluation.puzzles.as_os_str().is_empty() {
        return Ok(Vec::new());
    }
    let puzzles = record::read_puzzles(&config.evaluation.puzzles, registry, Some(model.rules()))?;
    for alike in puzzles.chunk_by(|a, b| a.record.rules.name() == b.record.rules.name()) {
        model.for_game(&alike[0].record.rules)?;
    }
    Ok(puzzles)
}

/// The [`Validation`] of each of a game's positions by itself.
fn validate_game(game: &PlayedGame, model: &Model, network: &Arc<dyn Evaluator>) -> Result<Vec<Validation>> {
    let positions = game.positions(model.rules());
    let mut batch = Batch::of(model.encoding(), &positions);
    network.evaluate(&mut batch)?;
    let validate = |index: usize| {
        let evaluation = batch.evaluation(index);
        let policy: Vec<_> = batch.actions(index).iter().copied().zip(evaluation.probabilities()).collect();
        let surprisal = |action: Action| {
            let found = policy.iter().find(|&&(legal, _)| legal == action);
            found.map_or(0.0, |(_, probability)| -probability.max(1e-12).ln())
        };
        let loss: f32 = game.targets[index].policy.iter().map(|&(action, target)| target * surprisal(action)).sum();
        let mover = positions[index].turn().mover().expect("a move was made here");
        let played = game.actions[game.opening_length() + index];
        let likeliest = first_best(&policy, |(_, probability)| *probability);
        Validation {
            validation_loss: loss.into(),
            validation_value_error: (evaluation.wdl.value() - game.result.to(mover)).powi(2).into(),
            move_accuracy: likeliest.is_some_and(|&(action, _)| action == played).into(),
        }
    };
    Ok(game.samples().map(validate).collect())
}
