//! The command line.

mod board;
mod engine;
mod entry;
mod interrupt;
mod play;
mod terminal;
mod text;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

pub use self::entry::run;
use self::terminal::Terminal;
pub use crate::commands::Server;
use crate::commands::{CommonOptions, Context, VERSION};
use crate::game::Position;
pub use crate::program::{Output, Program, Request};
use crate::{Result, program, threads};

/// AlphaZero in one binary: train a strong board-game player from scratch in minutes.
#[derive(Parser)]
#[command(name = "zerokiln", version = VERSION, after_help = "Start with: zerokiln train, or zerokiln play")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Options of every command")]
    options: CommonOptions,
    #[command(flatten, next_help_heading = "Options of every command")]
    terminal: Terminal,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    WithResults(Box<program::Command>),
    #[command(display_order = 1)]
    Play(play::Arguments),
    #[command(display_order = 11)]
    Engine(engine::Arguments),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example: source <(zerokiln completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// A position as the terminal shows it, in colour if standard output has that.
pub fn draw_board(position: &Position) -> String {
    board::draw(&position.rules(), position)
}

impl Command {
    fn run(&self, context: &Context<'_>, json: bool) -> Result<()> {
        let threads = context.options.threads();
        match self {
            Self::WithResults(command) => command.run(context),
            Self::Play(arguments) => threads::in_pool(threads, || play::run(arguments, context, json)),
            Self::Engine(arguments) => threads::in_pool(threads, || engine::run(arguments, context, json)),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "zerokiln", &mut script);
                terminal::print(String::from_utf8_lossy(&script))
            }
        }
    }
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
