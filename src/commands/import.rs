//! `zerokiln import`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::records::{self, Charset, ENCODING_HELP};
use super::wording::quoted;
use super::{Context, Report};
use crate::run::import::{Import, Reason, Tally};
use crate::run::metrics::StoredMetrics;
use crate::store::RunFolder;
use crate::{Error, ErrorKind, Result};

/// Turn game records, or another run's games, into training data
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Examples:\n  zerokiln import games.pgn.gz --run runs/chess\n  \
                        zerokiln import runs/small --run runs/large")]
pub struct Request {
    /// Files of games (.jsonl, .pgn, .sgf, .psq, .ggf, .T1 or .tsgf, each also with .gz or .zst), runs' folders, shards, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<PathBuf>,
    /// The run that is to learn from them; it is created if need be
    #[arg(long, value_name = "DIR")]
    run: PathBuf,
    /// The game of a new run; other games are skipped [default: the commonest among the first records]
    #[arg(long)]
    game: Option<String>,
    #[arg(long, value_name = "LABEL", help = ENCODING_HELP)]
    encoding: Option<Charset>,
}

#[derive(Serialize)]
pub struct Imported {
    pub games: u64,
    pub positions: u64,
    pub skipped: u64,
    pub reasons: BTreeMap<Reason, u64>,
    pub game: Option<String>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let folder = RunFolder::new(&request.run);
    let progress = context.spinner();
    let stop = context.caller.watch_for_interruption()?;
    let typed_game = request.game.as_deref();
    let given = records::given(context.game(typed_game, None)?, typed_game, request.encoding);
    let import = Import { sources: &request.sources, folder: &folder, given, registry: &context.registry, stop: &stop };
    let mut warn_above = |error| progress.suspend(|| context.warn(error));
    let tally = import.run(&mut |tally| progress.set_message(format!("{} games", tally.games)), &mut warn_above);
    progress.finish_and_clear();
    if tally.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
        context.note("Interrupted and saved. The same command imports the rest.".to_owned());
    }
    let Tally { games, positions, skipped: reasons, first_fault, first_break, warnings, warning_count, game } = tally?;

    warnings.iter().for_each(|warning| context.warn(warning));
    if warning_count > warnings.len() as u64 {
        context.warn(format!("{} more warnings of such kinds are not shown", warning_count - warnings.len() as u64));
    }
    first_fault.into_iter().for_each(|error| context.warn(format!("the first unreadable game is {error}")));
    let imported = Imported { games, positions, skipped: reasons.values().sum(), reasons, game };
    context.report(Report::Imported(&imported))?;
    if let Some(error) = first_break {
        return Err(error);
    }
    if games == 0 && !imported.reasons.contains_key(&Reason::Duplicate) {
        return Err(Error::input("there is no game to learn from"));
    }
    let has_learned =
        StoredMetrics::read(&folder)?.pop().map(|line| line.progress.epochs).filter(|&epochs| epochs > 0.0);
    let more = has_learned.map(|epochs| format!(" --epochs {}", epochs.ceil() + 1.0)).unwrap_or_default();
    context.note(format!("Learn from them: zerokiln train --run {}{more}", quoted(folder.path().display())));
    Ok(())
}
