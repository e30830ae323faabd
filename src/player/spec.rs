//! PLAYER strings.

use std::path::Path;
use std::time::Duration;

use super::Player;
use super::engine::{EngineClock, EnginePlayer};
use super::models::{self, load_model};
use super::oracle::{NetworkOracle, Playouts, View};
use super::raw::RawPlayer;
use super::scoring::ScoringPlayer;
use super::searching::SearchingPlayer;
use super::simple::{AlphaBetaPlayer, RandomPlayer};
use crate::formats::Process;
use crate::game::{Options, Registry, Rules};
use crate::nn::{Device, DeviceChoice, Model, Precision};
use crate::search::{Algorithm, MAX_SIMULATIONS, SearchConfig};
use crate::{Error, Result};

const DEFAULT_SIMULATIONS: usize = 400;
const MAX_DEPTH: usize = 256;
const MAX_SECONDS: f64 = 86_400.0;

/// A player that has yet to be told which game it plays.
#[derive(Clone)]
pub enum PlayerSpec {
    Random,
    Scoring(ScoringPlayer),
    AlphaBeta(AlphaBetaPlayer),
    Playouts(SearchConfig),
    Network(Box<NetworkSpec>),
    Engine { command: Vec<String>, clock: EngineClock },
}

#[derive(Clone)]
pub struct NetworkSpec {
    model: Model,
    device: Device,
    manner: Manner,
}

/// How a network plays.
#[derive(Clone, Copy)]
struct Manner {
    /// With 0 simulations there is no search.
    search: SearchConfig,
    time: Option<Duration>,
    /// That of [`RawPlayer`].
    power: f32,
    hopeless: f32,
    view: View,
    precision: Precision,
}

impl PlayerSpec {
    /// Reads a PLAYER string. For a network it opens the `device`, and tells `note` what it loaded and where.
    pub fn parse(text: &str, registry: &Registry, device: DeviceChoice, note: &mut dyn FnMut(String)) -> Result<Self> {
        let mut source = String::new();
        let spec = Self::parse_with(text, &mut |name| {
            if !models::is_built_in(Path::new(name)) && !Path::new(name).exists() {
                return Err(Error::input(format!(
                    "there is no player or path `{name}`; a player is random, greedy, cautious, alphabeta:depth=N, \
                     minimax:depth=N, mcts:rollouts=N, engine:COMMAND, or a model with :sims=N, which is a path or \
                     one of {}",
                    models::built_in_names().collect::<Vec<_>>().join(", ")
                )));
            }
            let file;
            (file, source) = load_model(Path::new(name), registry)?;
            let device = Device::open(device, &file.model, |error| note(format!("warning: {error}")))?;
            Ok((file.model, device))
        })?;
        if let Self::Network(network) = &spec {
            let NetworkSpec { model, device, manner } = &**network;
            note(format!("Loaded {source} ({}) on {device} in {}", model.rules().name(), manner.precision));
        }
        Ok(spec)
    }

    /// The same, where `open` alone says what the name of a model stands for.
    pub fn parse_with(text: &str, open: &mut dyn FnMut(&str) -> Result<(Model, Device)>) -> Result<Self> {
        let place = |error: Error| error.at(format!("`{text}`"));
        if let Some((_, command)) = text.split_once(':').filter(|(name, _)| name.trim().eq_ignore_ascii_case("engine"))
        {
            return Ok(Self::Engine { command: words(command).map_err(place)?, clock: EngineClock::default() });
        }
        let (name, mut options) = Options::split(text).map_err(place)?;
        let network = |(model, device): (Model, Device), manner: Manner| {
            let precision = device.precision(manner.precision, &model)?;
            Ok(Self::Network(Box::new(NetworkSpec { model, device, manner: Manner { precision, ..manner } })))
        };
        let spec = match Self::read(name, &mut options).map_err(place)? {
            Read::Whole(spec) => spec,
            Read::Model => network(open(name)?, Manner::read(&mut options).map_err(place)?)?,
            Read::ValueOf(model, manner) => network(open(&model)?, manner)?,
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
                    Some(model) => Read::ValueOf(model, Manner { search, ..Manner::raw() }),
                    None => Read::Whole(Self::AlphaBeta(AlphaBetaPlayer { depth, prune })),
                }
            }
            "mcts" => Read::Whole(Self::Playouts(SearchConfig {
                algorithm: Algorithm::Playouts,
                temperature: options.choice("select", &[("greedy", 0.0), ("weighted", 1.0)])?,
                rule_depth: 0,
                radius: 1,
                ..SearchConfig::for_play(options.number("rollouts", DEFAULT_SIMULATIONS, 1..=MAX_SIMULATIONS)?)
            })),
            _ => Read::Model,
        })
    }

    pub fn raw_policy(model: &Model, device: &Device) -> Self {
        Self::Network(Box::new(NetworkSpec { model: model.clone(), device: device.clone(), manner: Manner::raw() }))
    }

    /// The same player on another model of the same shape.
    pub fn with_model(&self, model: Model) -> Self {
        match self {
            Self::Network(spec) => {
                Self::Network(Box::new(NetworkSpec { model, device: spec.device.clone(), manner: spec.manner }))
            }
            other => other.clone(),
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
        if let Self::Network(spec) = self { Some(spec.model.rules()) } else { None }
    }

    /// Those of a tree search, for each move; 0 for any other player.
    pub fn simulations(&self) -> usize {
        match self {
            Self::Playouts(search) => search.simulations,
            Self::Network(spec) if spec.manner.search.algorithm != Algorithm::Lookahead => {
                spec.manner.search.simulations
            }
            _ => 0,
        }
    }

    /// Whether it is a network with a search.
    pub fn searches(&self) -> bool {
        matches!(self, Self::Network(spec) if spec.manner.search.simulations > 0)
    }

    pub fn for_game(&self, rules: &Rules) -> Result<Box<dyn Player>> {
        Ok(match self {
            Self::Random => Box::new(RandomPlayer),
            Self::Scoring(_) if rules.start().score().is_none() => {
                return Err(Error::input(format!(
                    "greedy and cautious play for a score, and {} keeps none",
                    rules.name()
                )));
            }
            Self::Scoring(player) => Box::new(*player),
            Self::AlphaBeta(_) if rules.start().heuristic().is_none() => {
                return Err(Error::input(format!("{} has no hand-written evaluation for alpha-beta", rules.name())));
            }
            Self::AlphaBeta(player) => Box::new(*player),
            Self::Playouts(config) => {
                let oracle = Box::new(Playouts { actions: rules.shape().actions() });
                Box::new(SearchingPlayer { oracle, config: *config, time: None, hopeless: f32::NEG_INFINITY })
            }
            Self::Network(spec) => spec.for_game(rules)?,
            Self::Engine { command, clock } => {
                // A mistyped command shows now, not after other players' matches.
                Process::spawn(command)?;
                Box::new(EnginePlayer { command: command.clone(), rules: rules.clone(), clock: *clock })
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
    ValueOf(String, Manner),
}

impl NetworkSpec {
    fn for_game(&self, rules: &Rules) -> Result<Box<dyn Player>> {
        let (Manner { search, time, power, hopeless, view, precision }, model) =
            (self.manner, self.model.for_game(rules)?);
        let symmetries = rules.views();
        if let View::Fixed(number) = view
            && number >= symmetries.len()
        {
            let last = symmetries.len() - 1;
            return Err(Error::input(format!("`symmetry` is {number}, but those of {} are 0 to {last}", rules.name())));
        }
        let network = self.device.load_in(precision, &model);
        let oracle = NetworkOracle { network, encoding: model.encoding(), view, symmetries };
        Ok(match search.simulations {
            0 => Box::new(RawPlayer { oracle, power, hopeless }),
            _ => Box::new(SearchingPlayer { oracle: Box::new(oracle), config: search, time, hopeless }),
        })
    }
}

impl Manner {
    fn raw() -> Self {
        let (search, view) = (SearchConfig::for_play(0), View::Fixed(0));
        Self { search, time: None, power: f32::INFINITY, hopeless: f32::NEG_INFINITY, view, precision: Precision::F32 }
    }

    fn read(options: &mut Options) -> Result<Self> {
        let time = options.text("time").map(|text| seconds(&text)).transpose()?;
        let level = options.optional("level", 0.0..=1.0_f32)?;
        let usual = if time.is_some() { MAX_SIMULATIONS } else { level.map_or(DEFAULT_SIMULATIONS, |_| 0) };
        let plain = SearchConfig::for_play(options.number("sims", usual, 0..=MAX_SIMULATIONS)?);
        if plain.simulations > 0 && level.is_some_and(|level| level < 1.0) {
            return Err(Error::input("`level` is for the raw policy, sims=0; a search is varied by `temperature`"));
        }
        if plain.simulations == 0 && time.is_some() {
            return Err(Error::input("`time` is for a search, and sims=0 has none"));
        }
        let search = SearchConfig {
            cpuct: options.number("cpuct", plain.cpuct, 0.0..=100.0)?,
            noise: options.number("noise", 0.0, 0.0..=1.0)?,
            temperature: options.number("temperature", 0.0, 0.0..=100.0)?,
            smart_accept: options.switch("smart_accept", false)?,
            smart_root: options.switch("smart_root", false)?,
            ..plain
        };
        let precisions = [("f32", Precision::F32), ("int16", Precision::Int16), ("f16", Precision::F16)];
        Ok(Self {
            search,
            time,
            power: level.map_or(search.temperature.abs().recip() as f32, |level| level / (1.0 - level)),
            hopeless: options.optional("resign", -1.0..=1.0_f32)?.map_or(f32::NEG_INFINITY, |limit| -limit.abs()),
            view: options.text("symmetry").map_or(Ok(View::Fixed(0)), |text| view(&text))?,
            precision: options.choice("precision", &precisions)?,
        })
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let (number, unit) = text.strip_suffix("ms").map_or((text.trim_end_matches('s'), 1.0), |number| (number, 1e-3));
    let seconds =
        number.parse::<f64>().ok().map(|number| number * unit).filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    let expected =
        || Error::input(format!("`time` is `{text}`, but must be seconds such as 0.5, or 500ms, up to a day"));
    seconds.map(Duration::from_secs_f64).ok_or_else(expected)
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

/// Splits a command at spaces outside quotes. Unlike in a shell a backslash is itself, as Windows' paths need.
fn words(command: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in command.chars() {
        match (quote, c) {
            (None, '"' | '\'') => (quote, word) = (Some(c), word.or(Some(String::new()))),
            (Some(open), _) if c == open => quote = None,
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    match quote {
        Some(open) => Err(Error::input(format!("a {open} is never closed"))),
        None if words.is_empty() => Err(Error::input("a program must follow `engine:`")),
        None => Ok(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_split_at_spaces_outside_quotes_and_nothing_else_is_special() {
        let found = words(r#" "C:\My Games\a.exe"  -x='1 2' $HOME;# "" "#).unwrap();
        assert_eq!(found, [r"C:\My Games\a.exe", "-x=1 2", "$HOME;#", ""]);
        assert!(words("a 'b").is_err() && words(" ").is_err());
    }
}
