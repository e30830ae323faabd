//! The commands that have results, for the command line and for any program that calls them.

mod listener;

use std::sync::Arc;

use clap::Subcommand;
use serde::{Deserialize, Deserializer};

use self::listener::Listener;
pub use self::listener::Output;
use crate::commands::{
    Caller, CommonOptions, Context, ablate, analyze, arena, balance, benchmark, doctor, export, import, inspect, perft,
    plot, puzzles, show, speed, train, tune, worker,
};
use crate::error::catch_panic;
use crate::web::serve;
use crate::{Error, Registry, Result, Stop, threads};

#[derive(Deserialize, Subcommand)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Train(train::Request),
    Serve(serve::Request),
    Arena(arena::Request),
    Benchmark(benchmark::Request),
    Balance(balance::Request),
    Plot(plot::Request),
    Ablate(ablate::Request),
    Tune(tune::Request),
    Inspect(inspect::Request),
    Export(export::Request),
    Show(show::Request),
    Analyze(analyze::Request),
    Puzzles(puzzles::Request),
    Import(import::Request),
    Worker(worker::Request),
    Speed(speed::Request),
    Doctor(doctor::Request),
    Perft(perft::Request),
}

impl Command {
    pub fn run(&self, context: &Context<'_>) -> Result<()> {
        let run = || match self {
            Self::Train(request) => train::run(request, context),
            Self::Serve(request) => serve::run(request, context),
            Self::Arena(request) => arena::run(request, context),
            Self::Benchmark(request) => benchmark::run(request, context),
            Self::Balance(request) => balance::run(request, context),
            Self::Plot(request) => plot::run(request, context),
            Self::Ablate(request) => ablate::run(request, context),
            Self::Tune(request) => tune::run(request, context),
            Self::Inspect(request) => inspect::run(request, context),
            Self::Export(request) => export::run(request, context),
            Self::Show(request) => show::run(request, context),
            Self::Analyze(request) => analyze::run(request, context),
            Self::Puzzles(request) => puzzles::run(request, context),
            Self::Import(request) => import::run(request, context),
            Self::Worker(request) => worker::run(request, context),
            Self::Speed(request) => speed::run(request, context),
            Self::Doctor(request) => doctor::run(request, context),
            Self::Perft(request) => perft::run(request, context),
        };
        match self {
            // These set up their threads themselves.
            Self::Train(_) | Self::Speed(_) | Self::Serve(_) => run(),
            _ => threads::in_pool(context.options.threads(), run),
        }
    }
}

/// A command with its arguments, which serde reads from any format.
///
/// Under `command` and its name are its arguments, named as on the command line but with underscores. Under `options`
/// are `seed`, `threads` and `device`.
///
/// ```
/// use serde_json::json;
/// use zerokiln::cli::{Output, Program, Request};
/// use zerokiln::{Stop, games};
///
/// let request = Request::read(json!({"command": {"perft": {"game": "tictactoe", "depth": 2}}}))?;
/// Program::new(games::registry()).answer(&request, &Stop::new(), |output| {
///     if let Output::Result(line) = output {
///         assert_eq!(line["nodes"], 72);
///     }
/// })?;
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub(crate) command: Command,
    #[serde(default)]
    pub(crate) options: CommonOptions,
}

impl Request {
    /// Deserialises a request.
    ///
    /// # Errors
    /// If an argument is missing, unknown or wrong. The error says where.
    pub fn read<'de>(fields: impl Deserializer<'de>) -> Result<Self> {
        serde_path_to_error::deserialize(fields).map_err(|error| {
            // The first segment is `command` or `options`, which no user writes.
            let place: Vec<_> = error.path().iter().skip(1).map(ToString::to_string).collect();
            let cause = Error::input(error.inner());
            if place.is_empty() { cause } else { cause.at(place.join(".")) }
        })
    }
}

/// The command line inside another program.
///
/// ```
/// use std::sync::mpsc;
/// use zerokiln::cli::{Output, Program};
/// use zerokiln::{Stop, games};
///
/// let (sender, receiver) = mpsc::channel();
/// let arguments = ["perft", "--game", "tictactoe", "--depth", "2"];
/// Program::new(games::registry()).call(arguments, &Stop::new(), move |output| {
///     if let Output::Result(line) = output {
///         sender.send(line).unwrap();
///     }
/// })?;
/// assert_eq!(receiver.recv().unwrap()["nodes"], 72);
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Program {
    registry: Arc<Registry>,
    launcher: Option<Vec<String>>,
}

impl Program {
    /// The commands for the games of a `registry`.
    pub fn new(registry: Registry) -> Self {
        Self { registry: Arc::new(registry), launcher: None }
    }

    /// Sets the words with which a Slurm job or a hint starts the program, if that takes more than this process's executable.
    #[must_use]
    pub fn launched_by(self, words: Vec<String>) -> Self {
        Self { launcher: Some(words), ..self }
    }

    /// Runs a command as under `--json`, but prints nothing and leaves signals alone. A `stop` does what Ctrl-C would.
    ///
    /// `serve` returns once it has given its address and its [server](Output::Server).
    ///
    /// # Errors
    /// If the request is invalid, or its command fails.
    pub fn answer(
        &self,
        request: &Request,
        stop: &Stop,
        listener: impl Fn(Output) + Send + Sync + 'static,
    ) -> Result<()> {
        let listener = Listener { hear: Arc::new(listener), stop: stop.clone() };
        catch_panic(|| request.command.run(&self.context(&request.options, &listener)))
    }

    pub(crate) fn context<'a>(&self, options: &'a CommonOptions, caller: &'a dyn Caller) -> Context<'a> {
        Context { registry: Arc::clone(&self.registry), options, launcher: self.launcher.clone(), caller }
    }
}
