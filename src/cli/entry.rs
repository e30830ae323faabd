//! The ways into the command line: as a process of its own, and as a function.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use super::{Cli, Command, interrupt};
use crate::commands::{Message, VERSION};
use crate::error::catch_panic;
use crate::program::{Output, Program, Request};
use crate::{Error, ErrorKind, Registry, Result, Stop, gpu};

/// What a tournament manager gets, which starts a program of such a name without arguments.
const BRAIN_PREFIX: &str = "pbrain-";
const BRAIN_COMMAND: [&str; 6] = ["zerokiln", "engine", "--game", "gomoku", "--device", "cpu"];

/// Runs the `zerokiln` program on the process's arguments, for the games of a `registry`.
///
/// The exit code is 0 for success, 2 for bad usage or input and 1 for any other failure.
pub fn run(registry: Registry) -> ExitCode {
    let cli = if is_started_as_brain() { Cli::parse_from(BRAIN_COMMAND) } else { Cli::parse() };
    ExitCode::from(Program::new(registry).run_as_process(&cli))
}

fn is_started_as_brain() -> bool {
    let arguments: Vec<_> = std::env::args_os().map(PathBuf::from).collect();
    let name = |program: &Path| program.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    matches!(&arguments[..], [program] if name(program).starts_with(BRAIN_PREFIX))
}

impl Program {
    /// Does as [`run`] does with these `arguments`, which begin with the command, and returns the exit status.
    ///
    /// It takes over the process's signals, and exits by itself after help or bad usage.
    pub fn main(&self, arguments: impl IntoIterator<Item: Into<OsString>>) -> u8 {
        self.run_as_process(&Cli::parse_from(after_name(arguments)))
    }

    /// Does as [`Self::answer`] does with the request that these `arguments` make, which begin with the command.
    ///
    /// # Errors
    /// If the arguments are invalid, or their command fails. `play`, `engine` and `completions` are refused, as they
    /// have no results.
    pub fn call(
        &self,
        arguments: impl IntoIterator<Item: Into<OsString>>,
        stop: &Stop,
        listener: impl Fn(Output) + Send + Sync + 'static,
    ) -> Result<()> {
        let usage = |error: clap::Error| Error::input(error.to_string().trim_start_matches("error: ").trim_end());
        let Cli { command, options, .. } = Cli::try_parse_from(after_name(arguments)).map_err(usage)?;
        let Command::WithResults(command) = command else {
            return Err(Error::input("this command needs standard input and output, so it runs only as a program"));
        };
        self.answer(&Request { command: *command, options }, stop, listener)
    }

    fn run_as_process(&self, Cli { command, options, terminal }: &Cli) -> u8 {
        let context = self.context(options, terminal);
        interrupt::survive_file_size_limit();
        let began = Instant::now();
        context.detail(format!("zerokiln {VERSION} on {} {}", std::env::consts::OS, std::env::consts::ARCH));
        let outcome = catch_panic(|| command.run(&context, terminal.json));
        gpu::wait_until_closed();
        context.detail(format!("Ended after {:.2} s", began.elapsed().as_secs_f64()));
        let Err(error) = outcome else { return 0 };
        if error.kind() == ErrorKind::Interrupted {
            interrupt::die_of_signal();
        }
        let status = match error.kind() {
            ErrorKind::ClosedPipe => return 0,
            ErrorKind::Input | ErrorKind::Damaged => 2,
            _ => 1,
        };
        context.caller.tell(Message::Failure(error.to_string()));
        status
    }
}

fn after_name(arguments: impl IntoIterator<Item: Into<OsString>>) -> impl Iterator<Item = OsString> {
    std::iter::once("zerokiln".into()).chain(arguments.into_iter().map(Into::into))
}
