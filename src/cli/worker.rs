//! `zerokiln worker`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::Context;
use super::output::{detail, note, print};
use crate::config::Setting;
use crate::pipeline::workers::{ExitReason, News, Worker};
use crate::store::RunFolder;
use crate::{Error, Result};

/// Play games for a run that another process trains, on this machine or on any that sees its folder
#[derive(Args)]
#[command(after_help = "Example: zerokiln worker runs/gomoku15 --device gpu:1")]
pub struct Arguments {
    /// The run's folder, which need not be there yet
    run: PathBuf,
    /// Change a key of the run's config for this worker, such as selfplay.games_in_flight; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let overrides: Vec<_> = arguments.set.iter().map(|text| Setting::from_assignment(text)).collect::<Result<_>>()?;
    let is_own =
        |setting: &&Setting| ["search.", "selfplay.", "workers."].iter().any(|own| setting.key.starts_with(own));
    if let Some(other) = overrides.iter().find(|setting| !is_own(setting)) {
        return Err(Error::input("a worker can change only search.*, selfplay.* and workers.*").at(&other.origin));
    }
    let folder = RunFolder::new(&arguments.run);
    let stop = context.watch_for_interruption()?;
    folder.check_vacant_or_run()?;
    let device = context.common.device.unwrap_or_default();
    let worker = Worker { folder: &folder, overrides, device, registry: &context.registry, stop: &stop };
    let (run, mut last) = (arguments.run.display(), String::new());
    let (games, reason) = worker.run(&mut |news| {
        let (say, line): (fn(String), _) = match news {
            News::Waiting => (note, format!("Waiting for a trainer of {run}")),
            News::Playing { name, game, device } => (note, format!("Playing {game} for {run} as {name} on {device}")),
            News::Delivered { games, steps } => (detail, format!("Delivered {games} games of step {steps}")),
            News::Paused => (detail, "Paused until the trainer catches up".to_owned()),
            News::Warning(error) => (note, format!("warning: {error}")),
        };
        if line != last {
            last.clone_from(&line);
            say(line);
        }
    })?;
    let state = if reason == ExitReason::Finished { "The run has ended" } else { "Interrupted" };
    print(match context.common.json {
        true => json!({"games": games, "finished": reason == ExitReason::Finished}).to_string(),
        false => format!("{state}; this worker has delivered {games} games"),
    })
}
