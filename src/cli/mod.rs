//! The command line.

mod ablate;
mod analyze;
mod arena;
mod benchmark;
mod board;
mod campaign;
mod doctor;
mod engine;
mod export;
mod import;
mod inspect;
mod interrupt;
mod listener;
mod output;
mod perft;
mod play;
mod plot;
mod program;
mod progress;
mod puzzles;
mod records;
mod review;
mod serve;
mod show;
mod slurm;
mod speed;
mod train;
mod tune;
mod worker;

use std::path::Path;
use std::sync::Arc;

use clap::builder::RangedU64ValueParser;
use clap::{Args, CommandFactory, Parser, Subcommand, value_parser};
use clap_complete::Shell;

pub use self::listener::Output;
use self::output::{Verbosity, note};
pub use self::program::{Program, run};
use crate::config::{Config, MAX_THREADS, Setting};
use crate::device::{Device, DeviceChoice};
use crate::game::{Position, Registry, Rules};
use crate::nn::{Backend, Model};
use crate::player::PlayerSpec;
use crate::{Bot, Error, Result, Stop, threads};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("ZEROKILN_COMMIT"), ")");

const PLAYER_HELP: &str = "random, greedy, cautious, alphabeta:depth=N, minimax:depth=N, mcts:rollouts=N, \
                           engine:COMMAND, or a MODEL (gomoku9, gomoku15, gomoku15-standard, renju, connect4, dots3, \
                           twixt8, twixt24, chess, go9, othello, hex11, tictactoe, a run's folder or a .safetensors \
                           file) with :sims=N; sims=0 is its raw policy, and the default is 400. A MODEL also takes \
                           time, level, temperature, noise, cpuct, fpu, policy_temperature, rule_depth, cache, \
                           symmetry, smart_accept, smart_root, resign, memory and precision";

/// AlphaZero in one binary: train a strong board-game player from scratch in minutes.
#[derive(Parser)]
#[command(name = "zerokiln", version = VERSION, after_help = "Start with: zerokiln train, or zerokiln play")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Train(train::Arguments),
    Play(play::Arguments),
    Serve(serve::Arguments),
    Arena(arena::Arguments),
    Benchmark(benchmark::Arguments),
    Plot(plot::Arguments),
    Ablate(ablate::Arguments),
    Tune(tune::Arguments),
    Inspect(inspect::Arguments),
    Export(export::Arguments),
    Show(show::Arguments),
    Analyze(analyze::Arguments),
    Engine(engine::Arguments),
    Puzzles(puzzles::Arguments),
    Import(import::Arguments),
    Worker(worker::Arguments),
    Speed(speed::Arguments),
    Doctor(doctor::Arguments),
    Perft(perft::Arguments),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example: source <(zerokiln completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
struct Common {
    /// Print results as JSON Lines
    #[arg(long, global = true)]
    json: bool,
    /// The seed of every random choice [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(i64).range(0..))]
    seed: Option<i64>,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = thread_count())]
    threads: Option<usize>,
    /// Where the network runs: auto, cpu, gpu or gpu:N [default: auto]
    #[arg(long, global = true)]
    device: Option<DeviceChoice>,
    /// Also log each round, shard and checkpoint, and how long the command took
    #[arg(short, long, global = true, overrides_with = "quiet")]
    verbose: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true, overrides_with = "verbose")]
    quiet: bool,
}

impl Common {
    fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        }
    }

    fn device_setting(&self) -> Option<Setting> {
        self.device.map(|device| Setting::new("device", String::from(device), "--device"))
    }

    fn threads_setting(&self) -> Option<Setting> {
        self.threads.map(|threads| Setting::new("threads", threads as i64, "--threads"))
    }
}

fn thread_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_THREADS as u64)
}

/// What every command has at hand.
struct Context {
    registry: Arc<Registry>,
    common: Common,
    /// See [`Program::launched_by`].
    launcher: Option<Vec<String>>,
    /// If the command is [called](Program::call), the handle that takes the place of Ctrl-C.
    callers_stop: Option<Stop>,
}

/// A position as the terminal shows it, in colour if standard output has that.
pub fn draw_board(position: &Position) -> String {
    board::draw(&position.rules(), position)
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        let run = || match &self {
            Self::Train(arguments) => train::run(arguments, context),
            Self::Play(arguments) => play::run(arguments, context),
            Self::Serve(arguments) => serve::run(arguments, context),
            Self::Arena(arguments) => arena::run(arguments, context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "zerokiln", &mut script);
                output::print(String::from_utf8_lossy(&script))
            }
            Self::Benchmark(arguments) => benchmark::run(arguments, context),
            Self::Plot(arguments) => plot::run(arguments, context),
            Self::Ablate(arguments) => ablate::run(arguments, context),
            Self::Tune(arguments) => tune::run(arguments, context),
            Self::Inspect(arguments) => inspect::run(arguments, context),
            Self::Export(arguments) => export::run(arguments, context),
            Self::Show(arguments) => show::run(arguments, context),
            Self::Analyze(arguments) => analyze::run(arguments, context),
            Self::Engine(arguments) => engine::run(arguments, context),
            Self::Puzzles(arguments) => puzzles::run(arguments, context),
            Self::Import(arguments) => import::run(arguments, context),
            Self::Worker(arguments) => worker::run(arguments, context),
            Self::Perft(arguments) => perft::run(arguments, context),
            Self::Doctor(arguments) => doctor::run(arguments, context),
            Self::Speed(arguments) => speed::run(arguments, context),
        };
        match self {
            // These set up their threads themselves.
            Self::Train(_) | Self::Speed(_) | Self::Serve(_) => run(),
            _ => in_pool(context.common.threads.unwrap_or(0), run),
        }
    }
}

/// Does `work` in a new pool of `threads`, where it speaks to the same listener as here.
fn in_pool(threads: usize, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let listener = listener::current();
    threads::in_pool(threads, || listener::with(listener, work))
}

impl Context {
    /// The stop of a command that has something to save.
    fn watch_for_interruption(&self) -> Result<Stop> {
        self.callers_stop.clone().map_or_else(interrupt::watch_for_interruption, Ok)
    }

    /// That of any other. As a program it simply ends on a signal.
    fn stop(&self) -> Stop {
        self.callers_stop.clone().unwrap_or_default()
    }

    fn is_called(&self) -> bool {
        self.callers_stop.is_some()
    }

    /// How a hint names this program. One with a game of its own is not `zerokiln`, which does not know that game.
    fn program(&self) -> String {
        let as_started = || std::env::args_os().take(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let words: Vec<String> = self.launcher.clone().unwrap_or_else(as_started);
        match words.last().and_then(|word| Path::new(word).file_stem()) {
            Some(name) if name != "zerokiln" => words.iter().map(output::quoted).collect::<Vec<_>>().join(" "),
            _ => "zerokiln".to_owned(),
        }
    }

    fn seed(&self) -> u64 {
        self.common.seed.map_or(Config::general().seed, i64::unsigned_abs)
    }

    fn player(&self, text: &str) -> Result<PlayerSpec> {
        self.player_telling(text, note)
    }

    /// The same, where `listener` hears what has been loaded.
    fn player_telling(&self, text: &str, mut listener: fn(String)) -> Result<PlayerSpec> {
        let open_device = move |model: &Model| {
            let warn = |error| listener(format!("warning: {error}"));
            Ok(Arc::new(Device::open(self.common.device.unwrap_or_default(), model, warn)?) as Arc<dyn Backend>)
        };
        PlayerSpec::parse(text, &self.registry, &open_device, &mut listener)
    }

    /// The game that `--game` names, or else the one that a model was trained on, or else the program's only one.
    fn game(&self, option: Option<&str>, of_model: Option<&Rules>) -> Result<Option<Rules>> {
        let is_only = of_model.is_none() && self.registry.names().count() == 1;
        let option = option.or(is_only.then(|| self.registry.default_game()));
        Ok(option.map(|text| self.registry.rules(text)).transpose()?.or_else(|| of_model.cloned()))
    }

    fn default_game(&self) -> Result<Rules> {
        self.registry.rules(self.registry.default_game())
    }
}

/// The player for a game, with a note if its model has learned other rules.
fn bot(spec: &PlayerSpec, rules: &Rules) -> Result<Bot> {
    let bot = Bot::new(spec, rules)?;
    note_caveat(spec, rules);
    Ok(bot)
}

fn note_caveat(spec: &PlayerSpec, rules: &Rules) {
    if let Some(caveat) = spec.caveat(rules) {
        note(format!("Note: {caveat}"));
    }
}

fn refuse_to_overwrite(path: &Path, force: bool) -> Result<()> {
    if path.is_dir() {
        return Err(Error::input(format!("{} is a folder; name a file", path.display())));
    }
    if path.exists() && !path.is_file() {
        return Err(Error::input(format!("{} is not a regular file", path.display())));
    }
    if path.exists() && !force {
        return Err(Error::input(format!("{} exists; add --force to replace it", path.display())));
    }
    Ok(())
}

fn no_game() -> Error {
    Error::input("nothing says which game this is; add --game, such as --game gomoku:size=9")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_commands_help_has_an_example_that_parses() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> =
                help.lines().filter_map(|line| line.find("zerokiln ").map(|at| &line[at..])).collect();
            let parses = |example: &&str| {
                Cli::try_parse_from(shell_words::split(example.trim_end_matches(')')).unwrap()).is_ok()
            };
            assert!(!examples.is_empty() && examples.iter().all(parses), "{}", command.get_name());
        }
    }
}
