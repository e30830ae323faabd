//! `zerokiln import`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Context;
use super::interrupt::die_of_signal;
use super::output::{note, print, quoted, spinner, warn};
use super::records::Decoding;
use crate::pipeline::import::{Import, Reason, Tally};
use crate::store::RunFolder;
use crate::{Error, ErrorKind, Result};

/// Turn game records, or another run's games, into training data
#[derive(Args)]
#[command(after_help = "Examples:\n  zerokiln import games.pgn.gz --run runs/chess\n  \
                        zerokiln import runs/small --run runs/large")]
pub struct Arguments {
    /// Files of games (.jsonl, .pgn, .sgf, .psq, .T1 or .tsgf, each also with .gz or .zst), runs' folders, shards, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<PathBuf>,
    /// The run that is to learn from them; it is created if need be
    #[arg(long, value_name = "DIR")]
    run: PathBuf,
    /// The game of a new run; other games are skipped [default: the commonest among the first records]
    #[arg(long)]
    game: Option<String>,
    #[command(flatten)]
    decoding: Decoding,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let folder = RunFolder::new(&arguments.run);
    let progress = spinner();
    let stop = context.watch_for_interruption()?;
    let given = arguments.decoding.given(context.game(arguments.game.as_deref(), None)?);
    let import =
        Import { sources: &arguments.sources, folder: &folder, given, registry: &context.registry, stop: &stop };
    let mut warn_above = |error| progress.suspend(|| warn(error));
    let tally = import.run(&mut |tally| progress.set_message(format!("{} games", tally.games)), &mut warn_above);
    progress.finish_and_clear();
    if tally.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
        note("Interrupted and saved. The same command imports the rest.".to_owned());
        if !context.is_called() {
            die_of_signal();
        }
    }
    let Tally { games, positions, skipped: reasons, first_fault, first_break, warnings, warning_count, game } = tally?;

    warnings.iter().for_each(warn);
    if warning_count > warnings.len() as u64 {
        warn(format!("{} more warnings of such kinds are not shown", warning_count - warnings.len() as u64));
    }
    first_fault.into_iter().for_each(|error| warn(format!("the first unreadable game is {error}")));
    let skipped: u64 = reasons.values().sum();
    if context.common.json {
        print(json!({"games": games, "positions": positions, "skipped": skipped, "reasons": reasons, "game": game}))?;
    } else {
        let of_game = game.map(|game| format!(" of {game}")).unwrap_or_default();
        print(format!("Imported {games} games{of_game} with {positions} positions, and skipped {skipped}"))?;
        reasons.iter().try_for_each(|(&reason, count)| print(format!("{count:>9}  {}", explain(reason))))?;
    }
    if let Some(error) = first_break {
        return Err(error);
    }
    if games == 0 && !reasons.contains_key(&Reason::Duplicate) {
        return Err(Error::input("there is no game to learn from"));
    }
    let has_learned = folder.read_metrics()?.last().and_then(|line| line["epochs"].as_f64());
    let more = has_learned.map(|epochs| format!(" --epochs {}", epochs.ceil() + 1.0)).unwrap_or_default();
    note(format!("Learn from them: zerokiln train --run {}{more}", quoted(folder.path().display())));
    Ok(())
}

fn explain(reason: Reason) -> &'static str {
    match reason {
        Reason::Duplicate => "with the same moves as an earlier game",
        Reason::Unreadable => "malformed, or with an illegal move",
        Reason::OtherGame => "with other rules or another board",
        Reason::NoMoves => "without moves",
        Reason::BrokenFile => "where a file breaks off, with the rest of that file",
        Reason::NoResult => "without a result",
    }
}
