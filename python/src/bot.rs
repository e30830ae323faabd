//! Players, their analyses and their matches.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{IntoPyDict, PyDict};
use zerokiln::game::{Action, Side};
use zerokiln::{BotBuilder, Match, Model, PlayerString, SearchResult};

use crate::error::{guarded, to_python};
use crate::network::Network;
use crate::position::{Position, side_number};
use crate::rules::{Rules, registry};
use crate::threads::{interruptible, on_all_cores};

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Bot {
    /// A copy that never searches, so matches and further copies need not wait for an analysis.
    player: zerokiln::Bot,
    searcher: Mutex<zerokiln::Bot>,
}

/// The fields of the data classes in `_bots.py`.
#[derive(IntoPyObject)]
struct Analysis<'py> {
    #[pyo3(item("move"))]
    chosen: String,
    value: Option<f32>,
    wdl: Option<(f32, f32, f32)>,
    returns: Option<Vec<f32>>,
    lead: Option<f32>,
    ownership: Option<Vec<Vec<f32>>>,
    mate: Option<i32>,
    line: Vec<String>,
    simulations: usize,
    policy: Bound<'py, PyDict>,
    candidates: Vec<Candidate>,
}

#[derive(IntoPyObject)]
struct Candidate {
    #[pyo3(item("move"))]
    name: String,
    visits: u32,
    prior: f32,
    value: f32,
    lead: Option<f32>,
    mate: Option<i32>,
    line: Vec<String>,
}

#[derive(IntoPyObject)]
struct MatchResult {
    wins: usize,
    draws: usize,
    losses: usize,
    forfeits: usize,
    opponent_forfeits: usize,
    distinct_games: usize,
    as_first: (usize, usize, usize),
    as_second: (usize, usize, usize),
    elo: f64,
    elo_low: Option<f64>,
    elo_high: Option<f64>,
    share: f64,
    share_low: f64,
    share_high: f64,
    mean_score: Option<f64>,
    opponent_mean_score: Option<f64>,
    games: Vec<MatchGame>,
}

#[derive(IntoPyObject)]
struct MatchGame {
    moves: Vec<String>,
    side: usize,
    outcome: i32,
    returns: Vec<f32>,
    forfeit: Option<String>,
}

#[pyfunction]
pub fn with_options(player: &str, options: &str) -> PyResult<String> {
    PlayerString::parse(player).and_then(|player| player.with_options(options)).map_err(to_python)
}

impl Bot {
    fn new(player: &zerokiln::Bot, seed: u64) -> Self {
        Self { player: player.with_seed(seed), searcher: Mutex::new(player.with_seed(seed)) }
    }
}

#[pymethods]
impl Bot {
    #[staticmethod]
    fn load(py: Python<'_>, player: &str, rules: Option<&Rules>, device: &str, model: Option<&[u8]>) -> PyResult<Self> {
        let game = rules.map(|rules| rules.rules.name());
        interruptible(py, |_| {
            let registry = registry(rules);
            let model = model.map(|bytes| Model::from_bytes(bytes, &registry)).transpose()?;
            let builder = game.as_deref().into_iter().fold(BotBuilder::new(player).device(device), BotBuilder::game);
            Ok(Self::new(&model.into_iter().fold(builder, BotBuilder::model).build(&registry)?, 0))
        })
    }

    /// The file of the model that it has loaded, if any.
    fn model(&self) -> PyResult<Option<Vec<u8>>> {
        self.player.model().map(Model::to_bytes).transpose().map_err(to_python)
    }

    #[staticmethod]
    fn of_network(rules: &Rules, network: &Network, options: &str) -> PyResult<Self> {
        let player = zerokiln::Bot::with_evaluator(&rules.rules, Arc::clone(&network.0), options).map_err(to_python)?;
        Ok(Self::new(&player, 0))
    }

    fn rules(&self) -> Rules {
        Rules::found(self.player.rules(), None)
    }

    fn with_seed(&self, seed: u64) -> Self {
        Self::new(&self.player, seed)
    }

    fn analyze<'py>(&self, py: Python<'py>, position: &Position) -> PyResult<Analysis<'py>> {
        let position = &position.0;
        let mut guard = self.searcher.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let searcher = &mut *guard;
        let result = on_all_cores(py, |stop| searcher.analyze_until(position, stop))?;
        guarded(|| Ok(describe(py, position, &result)))?
    }

    fn play_match(
        &self,
        py: Python<'_>,
        opponent: &Self,
        games: usize,
        seed: u64,
        opening_moves: Option<usize>,
        openings: Vec<Py<Position>>,
    ) -> PyResult<MatchResult> {
        let openings: Vec<_> = openings.iter().map(|position| position.get().0.moves().to_vec()).collect();
        on_all_cores(py, |stop| {
            let terms = Match::new(&self.player, &opponent.player).games(games).seed(seed);
            let terms = opening_moves.into_iter().fold(terms, Match::opening_moves);
            let result = terms.openings(&openings).stop_on(stop).play()?;
            stop.check()?;

            let start = self.player.rules().start();
            let describe = |game: &zerokiln::MatchGame| MatchGame {
                moves: start.line_names(game.actions()),
                side: side_number(game.side()),
                outcome: game.outcome() as i32,
                returns: game.returns().to_vec(),
                forfeit: game.forfeit().map(str::to_owned),
            };
            let (elo_low, elo_high) = result.elo_interval().unzip();
            let (share, (share_low, share_high)) = result.share(0);
            let (mean_score, opponent_mean_score) = result.mean_scores().map(<(f64, f64)>::from).unzip();
            Ok(MatchResult {
                wins: result.wins(),
                draws: result.draws(),
                losses: result.losses(),
                forfeits: result.forfeits(),
                opponent_forfeits: result.opponent_forfeits(),
                distinct_games: result.distinct_games(),
                as_first: result.as_side(Side::First).into(),
                as_second: result.as_side(Side::Second).into(),
                elo: result.elo(),
                elo_low,
                elo_high,
                share,
                share_low,
                share_high,
                mean_score,
                opponent_mean_score,
                games: result.games().iter().map(describe).collect(),
            })
        })
    }
}

fn describe<'py>(py: Python<'py>, position: &zerokiln::Position, result: &SearchResult) -> PyResult<Analysis<'py>> {
    let probability = |action: Action| {
        let found = result.policy.iter().find(|(searched, _)| *searched == action);
        (position.action_name(action), found.map_or(0.0, |&(_, probability)| probability))
    };
    let candidate = |candidate: &zerokiln::Candidate| Candidate {
        name: position.action_name(candidate.action),
        visits: candidate.visits,
        prior: candidate.prior,
        value: candidate.value,
        lead: candidate.lead,
        mate: candidate.mate,
        line: position.line_names(&candidate.line),
    };
    Ok(Analysis {
        chosen: position.action_name(result.action),
        value: result.value,
        wdl: result.wdl.map(|wdl| (wdl.win, wdl.draw, wdl.loss)),
        returns: result.returns.clone(),
        lead: result.lead,
        ownership: result.ownership_rows(position.rules().shape().width),
        mate: result.mate,
        line: position.line_names(&result.line),
        simulations: result.simulations,
        policy: position.legal_actions().into_iter().map(probability).into_py_dict(py)?,
        candidates: result.candidates.iter().map(candidate).collect(),
    })
}
