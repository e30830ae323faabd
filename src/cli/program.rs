//! The ways into the command line: as a process of its own, and as a function.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use clap::Parser;

use super::listener::{self, Output};
use super::output::{self, detail, note};
use super::{Cli, Command, Context, VERSION, interrupt};
use crate::error::catch_panic;
use crate::{Error, ErrorKind, Registry, Result, Stop};

/// What a tournament manager gets, which starts a program of such a name without arguments.
const BRAIN_PREFIX: &str = "pbrain-";
const BRAIN_COMMAND: [&str; 5] = ["zerokiln", "engine", "gomoku15", "--device", "cpu"];

/// Runs the `zerokiln` program on the process's arguments, for the games of a `registry`.
///
/// The exit code is 0 for success, 2 for bad usage or input and 1 for any other failure.
pub fn run(registry: Registry) -> ExitCode {
    let cli = if is_started_as_brain() { Cli::parse_from(BRAIN_COMMAND) } else { Cli::parse() };
    ExitCode::from(Program::new(registry).run(cli))
}

fn is_started_as_brain() -> bool {
    let arguments: Vec<_> = std::env::args_os().map(PathBuf::from).collect();
    let name = |program: &Path| program.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    matches!(&arguments[..], [program] if name(program).starts_with(BRAIN_PREFIX))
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

    /// Does as [`run`] does with these `arguments`, which begin with the command, and returns the exit status.
    ///
    /// It takes over the process's signals, and exits by itself after help or bad usage.
    pub fn main(&self, arguments: impl IntoIterator<Item: Into<OsString>>) -> u8 {
        self.run(Cli::parse_from(after_name(arguments)))
    }

    /// Runs a command as under `--json`, but prints nothing and leaves signals alone. A `stop` does what Ctrl-C would.
    ///
    /// `serve` returns once it has given its address, and serves until the process ends.
    ///
    /// # Errors
    /// Those of the command. `play`, `engine` and `completions` are refused, as they have no results.
    pub fn call(
        &self,
        arguments: impl IntoIterator<Item: Into<OsString>>,
        stop: &Stop,
        listener: impl Fn(Output) + Send + Sync + 'static,
    ) -> Result<()> {
        let usage = |error: clap::Error| Error::input(error.to_string().trim_start_matches("error: ").trim_end());
        let Cli { command, mut common } = Cli::try_parse_from(after_name(arguments)).map_err(usage)?;
        if matches!(command, Command::Play(_) | Command::Engine(_) | Command::Completions { .. }) {
            return Err(Error::input("this command needs standard input and output, so it runs only as a program"));
        }
        common.json = true;
        let context = self.context(common, Some(stop.clone()));
        listener::with(Some(Arc::new(listener)), || command.run(&context))
    }

    fn run(&self, Cli { command, common }: Cli) -> u8 {
        output::set_verbosity(common.verbosity());
        interrupt::survive_file_size_limit();
        let began = Instant::now();
        detail(format!("zerokiln {VERSION} on {} {}", std::env::consts::OS, std::env::consts::ARCH));
        let outcome = catch_panic(|| command.run(&self.context(common, None)));
        detail(format!("Ended after {:.2} s", began.elapsed().as_secs_f64()));
        let Err(error) = outcome else { return 0 };
        let status = match error.kind() {
            ErrorKind::ClosedPipe => return 0,
            ErrorKind::Input | ErrorKind::Damaged => 2,
            _ => 1,
        };
        note(format!("error: {error}"));
        status
    }

    fn context(&self, common: super::Common, callers_stop: Option<Stop>) -> Context {
        Context { registry: Arc::clone(&self.registry), common, launcher: self.launcher.clone(), callers_stop }
    }
}

fn after_name(arguments: impl IntoIterator<Item: Into<OsString>>) -> impl Iterator<Item = OsString> {
    std::iter::once("zerokiln".into()).chain(arguments.into_iter().map(Into::into))
}
