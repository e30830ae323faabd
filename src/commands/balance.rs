//! `zerokiln balance`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Bounded;
use super::{Context, Report};
use crate::balance::{self, Balance, LEAST_SIMULATIONS, Subject, Trial};
use crate::config::{Config, Setting};
use crate::device::Device;
use crate::game::Rules;
use crate::game::names::learned_game;
use crate::nn::closest_built_in;
use crate::player::{Opened, is_built_in};
use crate::run::{fingerprint, starts};
use crate::store::RunFolder;
use crate::study::folder_of;
use crate::training::{Event, Training};
use crate::{Error, Model, Result, Stop};

/// One network's quirks can look like a game's, so so many are trained apart.
const NETWORKS: u64 = 4;

const MINUTES: f64 = 2.0;
const GAMES: usize = 200;
const OPENING_MOVES: usize = 1;
const BAR_STEPS: u64 = 1000;

/// Find out whether a game is fair, or compare its variants
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln balance hex:size=7 hex:size=7,swap=false --minutes 2")]
pub struct Request {
    /// GAME strings, runs or models [default: the program's first game]
    #[arg(value_name = "GAME_OR_MODEL")]
    #[serde(default)]
    subjects: Vec<String>,
    /// Train networks for each game for this long in all [default: 2, or not at all where there is a model]
    #[arg(long, value_name = "M")]
    minutes: Option<f64>,
    /// The games at each strength [default: 200]
    #[arg(long, value_name = "N")]
    games: Option<Bounded<8, 100_000>>,
    /// The simulations of the strongest players [default: from 16 to 1024, by the cost of a game]
    #[arg(long, value_name = "N")]
    sims: Option<Bounded<{ LEAST_SIMULATIONS as i64 }, 100_000>>,
    /// The moves that make an opening [default: 1]
    #[arg(long, value_name = "N")]
    moves: Option<Bounded<1, 255>>,
    /// The folder for the report and the networks, which a later call uses again [default: runs/balance-<the game>]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
}

pub struct Balances<'a> {
    pub games: &'a [Balance],
    report: &'a Path,
}

impl Balances<'_> {
    pub fn lines(&self) -> Vec<Value> {
        let line = |balance: &Balance| {
            let mut line = balance.line();
            line["report"] = self.report.display().to_string().into();
            line
        };
        self.games.iter().map(line).collect()
    }
}

/// A game to measure, before it has its networks.
struct Candidate {
    name: String,
    rules: Rules,
    /// A MODEL that can play it.
    model: Option<String>,
    /// Whether that has learned this very game.
    has_own_model: bool,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    if request.minutes.is_some_and(|minutes| !(minutes > 0.0 && minutes.is_finite())) {
        return Err(Error::input("--minutes must be a number above 0"));
    }
    let default = [context.registry.default_game().to_owned()];
    let texts = if request.subjects.is_empty() { &default[..] } else { &request.subjects };
    let candidates = texts.iter().map(|text| Candidate::read(text, context)).collect::<Result<Vec<_>>>()?;
    let usual_folder = || Path::new("runs").join(format!("balance-{}", candidates[0].rules.family()));
    let folder = request.run.clone().unwrap_or_else(usual_folder);

    let stop = context.caller.watch_for_interruption()?;
    let prepare = |candidate: Candidate| candidate.with_networks(request.minutes, &folder, &stop, context);
    let subjects = candidates.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let balances = measure(&subjects, request, &stop, context)?;

    let report = balance::write_report(&balances, &folder)?;
    balances.iter().filter_map(Balance::warning).for_each(|warning| context.warn(warning));
    context.report(Report::Balance(&Balances { games: &balances, report: &report }))?;
    context.note(format!("Brackets are 95% intervals. The report {} says how to read all this.", report.display()));
    Ok(())
}

fn measure(subjects: &[Subject], request: &Request, stop: &Stop, context: &Context<'_>) -> Result<Vec<Balance>> {
    let bar = context.bar(0);
    let trial = Trial {
        games: request.games.map_or(GAMES, Bounded::count),
        simulations: request.sims.map_or_else(|| balance::affordable_simulations(subjects), Bounded::count),
        opening_moves: request.moves.map_or(OPENING_MOVES, Bounded::count),
        seed: context.seed(),
        stop,
        advance: &|| bar.inc(1),
    };
    bar.set_length((subjects.len() * trial.games_in_all()) as u64);
    let measure = |subject: &Subject| {
        bar.suspend(|| context.note(format!("Playing {} with up to {} simulations", subject.name, trial.simulations)));
        trial.measure(subject)
    };
    let balances = subjects.iter().map(measure).collect();
    bar.finish_and_clear();
    balances
}

impl Candidate {
    fn read(text: &str, context: &Context<'_>) -> Result<Self> {
        let registry = &context.registry;
        let path = Path::new(text);
        let is_model = is_built_in(path, registry) || path.is_file() || RunFolder::new(path).holds_run();
        let candidate = if is_model || text.contains(['/', '\\']) && registry.rules(text).is_err() {
            let rules = Model::load(path, registry)?.rules().clone();
            starts::check_rules(&RunFolder::new(path), &rules)?;
            Self { name: rules.name(), rules, model: Some(text.to_owned()), has_own_model: true }
        } else {
            let rules = registry.rules(text)?;
            let closest = closest_built_in(&rules, registry);
            let is_own = |(_, model): &(_, Model)| learned_game(&model.rules().name()) == learned_game(&rules.name());
            let has_own_model = closest.as_ref().is_some_and(is_own);
            Self { name: rules.name(), rules, model: closest.map(|(name, _)| name.to_owned()), has_own_model }
        };
        if candidate.rules.players() == 1 {
            return Err(Error::input(format!("{} has one player, so it has no seats to compare", candidate.name)));
        }
        Ok(candidate)
    }

    fn with_networks(self, minutes: Option<f64>, folder: &Path, stop: &Stop, context: &Context<'_>) -> Result<Subject> {
        let sources = match &self.model {
            Some(model) if self.has_own_model && minutes.is_none() => vec![model.into()],
            _ => self.train(minutes.unwrap_or(MINUTES), folder, stop, context)?,
        };
        let open = |source: PathBuf| -> Result<Opened> {
            let model = Model::load(source, &context.registry)?.for_game(&self.rules)?;
            let device = Device::open(context.options.device.unwrap_or_default(), &model, |error| context.warn(error))?;
            Ok((model, Arc::new(device)))
        };
        let networks = sources.into_iter().map(open).collect::<Result<_>>()?;
        Ok(Subject { name: self.name, rules: self.rules, networks })
    }

    /// Trains what is left of each network, from the model if there is one, and returns their runs.
    fn train(&self, minutes: f64, folder: &Path, stop: &Stop, context: &Context<'_>) -> Result<Vec<PathBuf>> {
        let start = self.model.as_ref().map_or(String::new(), |model| format!(", from {model}"));
        context.note(format!("Training {NETWORKS} networks of {} for {minutes} min in all{start}", self.name));
        // Rules that have been edited, and a model that has been trained further, get new networks.
        let weights = self.model.as_ref().map(|model| Model::load(model, &context.registry)?.to_bytes()).transpose()?;
        let origin = weights.map_or(String::new(), |bytes| format!(", model {:08x}", crc32fast::hash(&bytes)));
        let edition = fingerprint::of_rules(&self.rules).map_or(String::new(), |hash| format!(", rules {hash:.8}"));
        let home = folder.join(folder_of(&format!("{}{edition}{origin}", self.name)));

        let bar = context.bar(NETWORKS * BAR_STEPS);
        let train = |number: u64| {
            let seed = context.seed().wrapping_mul(NETWORKS).wrapping_add(number) % (1 << 62);
            let config = self.config(seed, minutes / NETWORKS as f64, context)?;
            let run = RunFolder::new(home.join(format!("seed-{seed}")));
            let training = Training::new(&config, run.path(), &context.registry).plots(false).stop_on(stop);
            let training = self.model.iter().filter(|_| !run.holds_run()).fold(training, Training::start_from);
            training.run(|event| match event {
                Event::Advanced(progress) => bar
                    .set_position(((number as f64 + config.budget.spent(progress).min(1.0)) * BAR_STEPS as f64) as u64),
                Event::Warning(error) => bar.suspend(|| context.warn(error)),
                _ => {}
            })?;
            stop.check().map(|()| run.path().to_owned())
        };
        let runs = (0..NETWORKS).map(train).collect();
        bar.finish_and_clear();
        runs
    }

    /// Nobody reads these runs' ratings, so their time goes to training.
    fn config(&self, seed: u64, minutes: f64, context: &Context<'_>) -> Result<Config> {
        let setting = |key: &str, value: toml::Value| Setting::new(key, value, "balance");
        let own = [
            setting("game", self.rules.name().into()),
            setting("seed", seed.cast_signed().into()),
            setting("budget.minutes", minutes.into()),
            setting("evaluation.rating_share", 0.0.into()),
            setting("evaluation.every_share", 1.0.into()),
            setting("evaluation.opponents", toml::Value::Array(Vec::new())),
        ];
        let common = [context.options.threads_setting(), context.options.device_setting()];
        let settings: Vec<_> = own.into_iter().chain(common.into_iter().flatten()).collect();
        Config::builder().layer(settings).build(&context.registry)
    }
}
