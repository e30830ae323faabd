//! What is measured of a run's network at each checkpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::benchmark::{Benchmark, Score, benchmark_within};
use super::cost::move_seconds;
use super::meter::{Meter, Tariff};
use super::puzzles::{self, Solved};
use super::validation::{Validation, validate};
use super::{Forfeits, Table, standard_openings};
use crate::config::Config;
use crate::device::Device;
use crate::formats::record::{self, Puzzle};
use crate::game::Registry;
use crate::nn::{Cpu, Model};
use crate::player::PlayerSpec;
use crate::replay::PlayedGame;
use crate::{Result, Stop};

/// The share of the benchmark's time that the baseline gets if there are further opponents.
const BASELINE_SHARE: f64 = 0.5;

/// Among the opponents, the raw policy of the checkpoint before.
const PREVIOUS: &str = "previous";

/// What an evaluation has found.
#[derive(Clone, Debug, Serialize)]
pub struct Measurements {
    /// The PLAYER that the benchmark was played against.
    pub opponent: &'static str,
    #[serde(flatten)]
    pub benchmark: Benchmark,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub puzzles_solved: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub opponents: BTreeMap<String, OpponentScore>,
    pub dead_kernels: usize,
    #[serde(flatten)]
    pub validation: Option<Validation>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct OpponentScore {
    #[serde(flatten)]
    pub score: Score,
    #[serde(flatten)]
    forfeits: Forfeits,
}

pub struct CheckpointEvaluator {
    puzzles: Vec<Puzzle>,
    /// `None` stands for the previous checkpoint.
    opponents: Vec<(String, Option<PlayerSpec>)>,
    seed: u64,
    pub previous: Model,
    pub held_out: Vec<PlayedGame>,
    pub device: Device,
}

impl CheckpointEvaluator {
    /// Reads what the config names, and refuses what networks like `model` cannot be measured by.
    pub fn new(config: &Config, model: &Model, registry: &Registry) -> Result<Self> {
        let puzzles = read_puzzles(config, model, registry).map_err(|error| error.at("`evaluation.puzzles`"))?;
        let mut opponents = Vec::new();
        for name in &config.evaluation.opponents {
            let opponent = (name != PREVIOUS).then(|| read_opponent(name, model, registry));
            opponents.push((name.clone(), opponent.transpose().map_err(|error| error.at("`evaluation.opponents`"))?));
        }
        let device = Device::Cpu(Cpu::open()?);
        Ok(Self { puzzles, opponents, seed: config.seed, previous: model.clone(), held_out: Vec::new(), device })
    }

    /// Measures a `model` with as many games as fit into so many `seconds`. Also returns the seconds that it has taken.
    pub fn evaluate(
        &mut self,
        model: &Model,
        tariff: Tariff,
        seconds: f64,
        stop: &Stop,
    ) -> Result<(Measurements, f64)> {
        let mut meter = Meter::start(tariff);
        let rules = model.rules();
        let raw_policy = PlayerSpec::raw_policy(model, &self.device);
        let player = raw_policy.for_game(rules)?;
        let openings = standard_openings(rules);
        let mut against = |opponent: &PlayerSpec, share: f64| {
            let move_seconds = move_seconds([&raw_policy, opponent], rules);
            let opponent = opponent.for_game(rules)?;
            let table = Table { rules, players: &[&*player, &*opponent], stop, advance: &|| () };
            benchmark_within(table, &openings, self.seed, &mut meter, share * seconds, move_seconds)
        };

        let (opponent, baseline) = PlayerSpec::baseline(rules);
        let mut share = if self.opponents.is_empty() { 1.0 } else { BASELINE_SHARE };
        let mut benchmark = against(&baseline, share)?;
        let mut opponents = BTreeMap::new();
        let previous = PlayerSpec::raw_policy(&self.previous, &self.device);
        for (name, further) in &self.opponents {
            share += (1.0 - BASELINE_SHARE) / self.opponents.len() as f64;
            let Benchmark { overall, forfeits, concessions, .. } =
                against(further.as_ref().unwrap_or(&previous), share)?;
            benchmark.concessions.extend(concessions.iter().map(|reason| format!("{name}: {reason}")));
            opponents.insert(name.clone(), OpponentScore { score: overall, forfeits });
        }
        self.previous = model.clone();

        let answers = puzzles::answer(&self.puzzles, &raw_policy, self.seed, stop, &drop)?;
        let measurements = Measurements {
            opponent,
            benchmark,
            puzzles_solved: (!answers.is_empty()).then(|| Solved::of(self.puzzles.iter().zip(&answers)).share()),
            opponents,
            dead_kernels: model.dead_kernels(),
            validation: validate(model, &self.held_out, &self.device, stop)?,
        };
        Ok((measurements, meter.seconds()))
    }
}

fn read_opponent(name: &str, model: &Model, registry: &Registry) -> Result<PlayerSpec> {
    let opponent = PlayerSpec::parse(name, registry, &|_| Ok(Arc::new(Cpu::open()?)), &mut drop)?;
    opponent.for_game(model.rules())?;
    Ok(opponent)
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
