//! What PLAYER strings mean.

use std::path::Path;
use std::sync::Arc;

use super::Player;
use super::engine::{EngineClock, OutsideEngine, Program};
use super::models::{self, load_model};
use super::options::{DEFAULT_SIMULATIONS, PlayerOptions};
use super::scoring::ScoringPlayer;
use super::simple::{AlphaBetaPlayer, RandomPlayer};
use super::string::{PlayerString, Rest};
use crate::eval::{Playouts, Symmetric, View};
use crate::game::names::{is_about_the_board, learned_game, usual_game, without_options};
use crate::game::{Options, Registry, Rules};
use crate::nn::{Backend, Cpu, Model, Precision};
use crate::search::{Algorithm, MOST_VISITS, SearchConfig};
use crate::{Error, Result, Stop};

const MAX_DEPTH: usize = 256;

/// A model, and what is to run it.
pub type Opened = (Model, Arc<dyn Backend>);

/// A player that has yet to be told which game it plays.
#[derive(Clone)]
pub enum PlayerSpec {
    Random,
    Scoring(ScoringPlayer),
    AlphaBeta(AlphaBetaPlayer),
    Playouts(SearchConfig),
    Network(Box<NetworkSpec>),
    Engine { program: Program, clock: EngineClock },
}

#[derive(Clone)]
pub struct NetworkSpec {
    model: Model,
    backend: Arc<dyn Backend>,
    options: PlayerOptions,
    view: View,
    precision: Precision,
}

impl PlayerSpec {
    /// Reads a PLAYER string. For a network it calls `open_backend`, and tells `note` what it loaded and where.
    pub fn parse(
        text: &str,
        registry: &Registry,
        open_backend: &dyn Fn(&Model) -> Result<Arc<dyn Backend>>,
        note: &mut dyn FnMut(String),
    ) -> Result<Self> {
        let mut source = String::new();
        let spec = Self::parse_with(text, &mut |name| {
            if !models::is_built_in(Path::new(name), registry) && !Path::new(name).exists() {
                return Err(Error::input(format!(
                    "there is no player or path `{name}`; a player is random, greedy, cautious, alphabeta:depth=N, \
                     minimax:depth=N, mcts:rollouts=N, engine:COMMAND, or a model with :sims=N, which is a path or \
                     one of {}",
                    models::built_in_names(registry).collect::<Vec<_>>().join(", ")
                )));
            }
            let model;
            (model, source) = load_model(Path::new(name), registry)?;
            open_backend(&model).map(|backend| (model, backend))
        })?;
        if let Self::Network(network) = &spec {
            let NetworkSpec { model, backend, precision, .. } = &**network;
            note(format!("Loaded {source} ({}) on {backend} in {precision}", model.rules().name()));
        }
        Ok(spec)
    }

    /// Reads a PLAYER string, where `open` alone says what the name of a model stands for.
    pub fn parse_with(text: &str, open: &mut dyn FnMut(&str) -> Result<Opened>) -> Result<Self> {
        let place = |error: Error| error.at(format!("`{text}`"));
        let PlayerString { name, rest, .. } = PlayerString::parse(text)?;
        let mut options = match rest {
            Rest::Options(options) => options,
            Rest::Command(command) => {
                let program = Program::parse(command).map_err(place)?;
                return Ok(Self::Engine { program, clock: EngineClock::default() });
            }
        };
        let spec = match Self::read(name, &mut options).map_err(place)? {
            Read::Whole(spec) => spec,
            Read::Model => {
                let mut network = NetworkSpec::read(open(name)?, &mut options).map_err(place)?;
                network.precision = network.backend.precision(network.precision, &network.model)?;
                network.into()
            }
            Read::ValueOf(model, search) => NetworkSpec::new(open(&model)?, PlayerOptions::searching(search)).into(),
        };
        options.finish().map_err(place).map(|()| spec)
    }

    fn read(name: &str, options: &mut Options) -> Result<Read> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "random" | "$random" => Read::Whole(Self::Random),
            "greedy" | "$l1" => Read::Whole(Self::Scoring(ScoringPlayer::Greedy)),
            "cautious" | "$l2" => Read::Whole(Self::Scoring(ScoringPlayer::Cautious)),
            "$l3" => Read::Whole(Self::AlphaBeta(AlphaBetaPlayer { depth: 4, prune: true })),
            kind @ ("alphabeta" | "minimax") => {
                let prune = kind == "alphabeta";
                let depth = options.number("depth", if prune { 1 } else { 2 }, 1..=MAX_DEPTH)?;
                let search =
                    SearchConfig { algorithm: Algorithm::Lookahead, depth, radius: 1, ..SearchConfig::default() };
                match options.text("value") {
                    Some(model) => Read::ValueOf(model, search),
                    None => Read::Whole(Self::AlphaBeta(AlphaBetaPlayer { depth, prune })),
                }
            }
            "mcts" => Read::Whole(Self::Playouts(SearchConfig {
                algorithm: Algorithm::Playouts,
                temperature: options.choice("select", &[("greedy", 0.0), ("weighted", 1.0)])?,
                rule_depth: 0,
                radius: 1,
                ..SearchConfig::for_play(options.number("rollouts", DEFAULT_SIMULATIONS, 1..=MOST_VISITS)?)
            })),
            _ => Read::Model,
        })
    }

    pub fn raw_policy(model: &Model, backend: &(impl Backend + Clone + 'static)) -> Self {
        Self::searching(model, backend, 0)
    }

    pub fn searching(model: &Model, backend: &(impl Backend + Clone + 'static), simulations: usize) -> Self {
        let options = PlayerOptions::searching(SearchConfig::for_play(simulations));
        NetworkSpec::new((model.clone(), Arc::new(backend.clone())), options).into()
    }

    /// This player with another model of the same shape.
    pub fn with_model(&self, model: Model) -> Self {
        match self {
            Self::Network(spec) => NetworkSpec { model, ..(**spec).clone() }.into(),
            other => other.clone(),
        }
    }

    /// This player's network, if it has one, with the usual search.
    pub fn at_usual_strength(&self) -> Option<Self> {
        let Self::Network(spec) = self else { return None };
        let options = PlayerOptions::parse("").expect("no option is wrong");
        Some(NetworkSpec { options, view: View::Fixed(0), ..(**spec).clone() }.into())
    }

    /// The opponent that a game is measured against, with its PLAYER string.
    pub fn baseline(rules: &Rules) -> (&'static str, Self) {
        let kind = rules.kind();
        let position = rules.first_decision();
        match (position.heuristic(), position.scores()) {
            (Some(_), _) if kind.is_duel() => {
                ("alphabeta:depth=1", Self::AlphaBeta(AlphaBetaPlayer { depth: 1, prune: true }))
            }
            (_, Some(_)) if kind.players == 1 => ("greedy", Self::Scoring(ScoringPlayer::Greedy)),
            (_, Some(_)) if !kind.is_duel() => ("cautious", Self::Scoring(ScoringPlayer::Cautious)),
            _ => ("random", Self::Random),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        if let Self::Network(spec) = self { Some(&spec.model) } else { None }
    }

    /// The game that a network was trained on.
    pub fn rules(&self) -> Option<&Rules> {
        self.model().map(Model::rules)
    }

    /// What its user should know if it is a network that has learned other `rules` than these, the board aside.
    pub fn caveat(&self, rules: &Rules) -> Option<String> {
        let Self::Network(spec) = self else { return None };
        let [learned, played] = [spec.model.rules(), rules].map(Rules::name);
        // Only a network with a lead has been shown other komis.
        let general = |name: &str| match spec.model.config().has_lead() {
            true => learned_game(name),
            false => without_options(&usual_game(name), &["rules"]),
        };
        let [old, new] = [&learned, &played].map(|name| general(name));
        let is_rule = |option: &&str| !is_about_the_board(option);
        let is_same = old.split([':', ',']).filter(is_rule).eq(new.split([':', ',']).filter(is_rule));
        (!is_same).then(|| format!("the model has learned {learned}, so it may misjudge {played}"))
    }

    /// The simulations of a tree search for each move; 0 for any other player.
    pub fn simulations(&self) -> usize {
        match self {
            Self::Playouts(search) => search.simulations,
            Self::Network(spec) if spec.options.search.algorithm != Algorithm::Lookahead => {
                spec.options.search.simulations
            }
            _ => 0,
        }
    }

    /// Whether it is a network with a search.
    pub fn searches(&self) -> bool {
        matches!(self, Self::Network(spec) if spec.options.search.simulations > 0)
    }

    pub fn for_game(&self, rules: &Rules) -> Result<Arc<dyn Player>> {
        Ok(match self {
            Self::Random => Arc::new(RandomPlayer),
            Self::Scoring(_) if rules.start().scores().is_none() => {
                return Err(Error::input(format!(
                    "greedy and cautious play for a score, and {} keeps none",
                    rules.name()
                )));
            }
            Self::Scoring(player) => Arc::new(*player),
            Self::AlphaBeta(_) if !rules.kind().is_duel() => {
                return Err(Error::input(format!(
                    "alpha-beta needs two players who win, draw or lose, unlike {}; use mcts",
                    rules.name()
                )));
            }
            Self::AlphaBeta(_) if rules.first_decision().heuristic().is_none() => {
                return Err(Error::input(format!("{} has no hand-written evaluation for alpha-beta", rules.name())));
            }
            Self::AlphaBeta(player) => Arc::new(*player),
            Self::Playouts(search) => {
                PlayerOptions::searching(*search).player(Arc::new(Playouts), rules.shape().into())
            }
            Self::Network(spec) => spec.for_game(rules)?,
            Self::Engine { program, clock } => {
                // A mistyped command shows now, not after other players' matches.
                program.spawn(Stop::new())?;
                Arc::new(OutsideEngine { program: program.clone(), rules: rules.clone(), clock: *clock })
            }
        })
    }
}

/// What a PLAYER string says before any file is opened.
enum Read {
    Whole(PlayerSpec),
    /// The name is a model's.
    Model,
    /// A search on the value of the model of this name.
    ValueOf(String, SearchConfig),
}

impl NetworkSpec {
    pub fn model(&self) -> &Model {
        &self.model
    }

    fn new((model, backend): Opened, options: PlayerOptions) -> Self {
        Self { model, backend, options, view: View::Fixed(0), precision: Precision::F32 }
    }

    fn read(opened: Opened, options: &mut Options) -> Result<Self> {
        let plain = Self::new(opened, PlayerOptions::read(options)?);
        let mut precisions =
            [("f32", Precision::F32), ("bf16", Precision::Bf16), ("int16", Precision::Int16), ("f16", Precision::F16)];
        // The first is the default.
        if plain.options.has_usual_search() {
            precisions.swap(0, 1);
        }
        Ok(Self {
            view: options.text("symmetry").map_or(Ok(plain.view), |text| view(&text))?,
            precision: options.choice("precision", &precisions)?,
            ..plain
        })
    }

    fn for_game(&self, rules: &Rules) -> Result<Arc<dyn Player>> {
        let model = self.model.for_game(rules)?;
        if !self.options.search.algorithm.suits(rules.kind()) {
            return Err(Error::input(format!(
                "alpha-beta on a network's value cannot play {}; use :sims=N",
                rules.name()
            )));
        }
        if self.options.may_resign() && !rules.kind().is_duel() {
            return Err(Error::input(format!(
                "`resign` needs two players who win, draw or lose, unlike {}",
                rules.name()
            )));
        }
        let symmetries = rules.views();
        if let View::Fixed(number) = self.view
            && number >= symmetries.len()
        {
            let last = symmetries.len() - 1;
            return Err(Error::input(format!("`symmetry` is {number}, but those of {} are 0 to {last}", rules.name())));
        }
        let network = self.backend.load_in(self.precision, &model);
        let evaluator = match self.view {
            View::Fixed(0) => network,
            view => Arc::new(Symmetric { network, view, symmetries }),
        };
        let on_cpu = model.config().has_lead().then(Cpu::open).transpose()?;
        let for_ownership = on_cpu.map(|cpu| cpu.network(Precision::F32, &model));
        Ok(self.options.with_manners(self.options.player(evaluator, model.encoding()), rules, for_ownership))
    }
}

impl From<NetworkSpec> for PlayerSpec {
    fn from(network: NetworkSpec) -> Self {
        Self::Network(Box::new(network))
    }
}

fn view(text: &str) -> Result<View> {
    let named = [
        ("off", View::Fixed(0)),
        ("random", View::Random),
        ("average", View::Average),
        ("best_value", View::BestValue),
        ("best_probability", View::BestProbability),
    ];
    let found = named.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text.replace('-', "_")));
    let names = named.iter().map(|(name, _)| *name).chain(["a symmetry's number"]);
    found
        .map(|&(_, view)| view)
        .or(text.parse().ok().map(View::Fixed))
        .ok_or_else(|| Error::unknown("symmetry", text, names))
}
