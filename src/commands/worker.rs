//! `zerokiln worker`

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Context, Message, Report};
use crate::cluster::{ExitReason, News, Worker};
use crate::config::Setting;
use crate::store::RunFolder;
use crate::{Error, Result};

/// Play games for a run that another process trains, on this machine or on any that sees its folder
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln worker runs/gomoku15 --device gpu:1")]
pub struct Request {
    /// The run's folder, which need not be there yet
    run: PathBuf,
    /// Change a key of the run's config for this worker, such as selfplay.games_in_flight; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    #[serde(default)]
    set: Vec<String>,
}

#[derive(Serialize)]
pub struct Delivered {
    pub games: u64,
    /// Whether the run has ended, and not only this worker.
    pub finished: bool,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let overrides: Vec<_> = request.set.iter().map(|text| Setting::from_assignment(text)).collect::<Result<_>>()?;
    let is_own =
        |setting: &&Setting| ["search.", "selfplay.", "workers."].iter().any(|own| setting.key.starts_with(own));
    if let Some(other) = overrides.iter().find(|setting| !is_own(setting)) {
        return Err(Error::input("a worker can change only search.*, selfplay.* and workers.*").at(&other.origin));
    }
    let folder = RunFolder::new(&request.run);
    let stop = context.caller.watch_for_interruption()?;
    folder.check_vacant_or_run()?;
    let device = context.options.device.unwrap_or_default();
    let worker = Worker { folder: &folder, overrides, device, registry: &context.registry, stop: &stop };
    let run = request.run.display();
    let mut last = None;
    let (games, reason) = worker.run(&mut |news| {
        let message = match news {
            News::Waiting => Message::Note(format!("Waiting for a trainer of {run}")),
            News::Playing { name, game, device } => {
                Message::Note(format!("Playing {game} for {run} as {name} on {device}"))
            }
            News::Delivered { games, steps } => Message::Detail(format!("Delivered {games} games of step {steps}")),
            News::Paused => Message::Detail("Paused until the trainer catches up".to_owned()),
            News::Warning(error) => Message::Warning(error.to_string()),
        };
        if last.as_ref() != Some(&message) {
            last = Some(message.clone());
            context.caller.tell(message);
        }
    })?;
    context.report(Report::Delivered(&Delivered { games, finished: reason == ExitReason::Finished }))
}
