//! `zerokiln train`

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use serde_json::json;

use super::output::{minutes_and_seconds, note, print, print_json_of_both, quoted, warn};
use super::progress::Display;
use super::{Context, slurm};
use crate::config::{Config, Setting, presets, settings};
use crate::pipeline::{Ending, Event, Summary, Training};
use crate::store::RunFolder;
use crate::{Error, Model, Result};

/// Train a network by self-play or on imported games, or continue a run
#[derive(Args)]
#[command(after_help = "Example: zerokiln train gomoku15 --minutes 30 --set network.blocks=6")]
pub struct Arguments {
    /// A TOML file, a GAME, or a preset: gomoku9, gomoku15, gomoku15-gpu, fivestone, connect4, dots3, twixt8, twixt24,
    /// chess, go9, othello, hex11, tictactoe, renju, gomoku15-standard [default: the run's own config, or gomoku9]
    config: Option<PathBuf>,
    /// The run's folder; one that holds a run is continued [default: runs/<the config's name>]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// Change a key of the config; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Train until the run has taken this long in total
    #[arg(long, value_name = "M")]
    minutes: Option<f64>,
    /// Train until the run has played this many games in total
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(0..))]
    games: Option<i64>,
    /// Learn the run's imported games this often in total, before any self-play
    #[arg(long, value_name = "E")]
    epochs: Option<f64>,
    /// Start a new run from this model's weights, which may be those of another board size
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    /// Begin the games of self-play with those of this file: records, or an opening on each line
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
    #[command(flatten)]
    cluster: slurm::Arguments,
    /// Also submit an array of this many workers
    #[arg(long, value_name = "N", requires = "slurm")]
    workers: Option<u16>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (folder, config) = configure(arguments, context)?;
    let training = Training::new(&config, folder.path(), &context.registry);
    let training = arguments.from.iter().fold(training, Training::start_from);
    if arguments.cluster.slurm {
        return arguments.cluster.submit_run(&training, arguments.workers.unwrap_or(0).into(), context);
    }
    let stop = context.watch_for_interruption()?;
    let mut display = Display::new(&config, &folder);
    let mut printed = Ok(());
    let summary = training.stop_on(&stop).run(|event| {
        display.show(&event);
        if let Event::Evaluated(metrics) = event
            && context.common.json
            && let Err(error) = print_json_of_both(metrics, json!({}))
        {
            // With nobody to read the results, the run saves and stops as after Ctrl-C.
            stop.request();
            printed = Err(error);
        }
    })?;
    drop(display);
    if printed.is_err() {
        let advice = format!("{} train --run {}", context.program(), quoted(folder.path().display()));
        warn(format!(
            "standard output was closed, so the run was saved and stopped at {}; `{advice}` continues it",
            summary.progress
        ));
    }
    printed?;
    conclude(&summary, &config, &folder, context.common.json)?;
    if !context.is_called() {
        advise(&summary, &config, &folder, &context.program());
    }
    Ok(())
}

fn configure(arguments: &Arguments, context: &Context) -> Result<(RunFolder, Config)> {
    let named = arguments.config.as_deref().unwrap_or(Path::new(settings::default_name(&context.registry)));
    // Windows allows no colon in a name, and a GAME string would be read as a PLAYER's options.
    let is_game = settings::is_game(named, &context.registry);
    let stem = if is_game { named.file_name() } else { named.file_stem() };
    let name = stem.unwrap_or_default().to_string_lossy().replace([':', ',', '='], "-");
    let default_folder = || Path::new("runs").join(name);
    let folder = RunFolder::new(arguments.run.clone().unwrap_or_else(default_folder));
    if arguments.config.is_some() && named.join("config.toml").is_file() && presets::find(named).is_none() {
        return Err(Error::input(format!("{0} is a folder; to continue its run, give --run {0}", named.display())));
    }
    let builder = match &arguments.config {
        Some(name) => Config::builder().load(name),
        None if folder.holds_run() => Config::builder().layer(settings::read_stored(&folder)?),
        None => Config::builder(),
    };
    let common = &context.common;
    let flags = [
        common.seed.map(|seed| Setting::new("seed", seed, "--seed")),
        common.threads_setting(),
        common.device_setting(),
        arguments.minutes.map(|minutes| Setting::new("budget.minutes", minutes, "--minutes")),
        arguments.games.map(|games| Setting::new("budget.games", games, "--games")),
        arguments.epochs.map(|epochs| Setting::new("records.epochs", epochs, "--epochs")),
        arguments.openings.as_ref().map(|file| {
            Setting::new("selfplay.openings", Path::new(".").join(file).display().to_string(), "--openings")
        }),
    ];
    let weights = if folder.holds_run() { Some(folder.path()) } else { arguments.from.as_deref() };
    let model = weights.and_then(|path| Model::load(path, &context.registry).ok());
    // The colours that a GAME string calls for give way to those of weights that are there already.
    let colours =
        model.as_ref().filter(|_| is_game).and_then(|model| toml::Value::try_from(model.config().colours).ok());
    let colours = colours.map(|colours| Setting::new("network.colours", colours, "the weights"));
    let is_preset =
        arguments.config.as_ref().map_or(!folder.holds_run(), |name| is_game || presets::find(name).is_some());
    let source = model.as_ref().filter(|_| is_preset && arguments.from.is_some());
    let sizes = source.zip(builder.build(&context.registry).ok()).map(|(model, preset)| room_for(model, &preset));
    let builder = builder
        .layer(colours)
        .layer(sizes.into_iter().flatten())
        .assign(&arguments.set)?
        .layer(flags.into_iter().flatten());
    Ok((folder, builder.build(&context.registry)?))
}

/// The settings that make a `preset`'s network large enough to start from a `model`, if it is not.
fn room_for(model: &Model, preset: &Config) -> Vec<Setting> {
    if preset.network_conflicts(model).is_empty() {
        return Vec::new();
    }
    let (own, usual) = (model.config(), &preset.network);
    let sizes = [
        ("network.blocks", own.blocks, usual.blocks),
        ("network.channels", own.channels, usual.channels),
        ("network.global_pooling_every", own.global_pooling_every, usual.global_pooling_every),
    ];
    let larger = sizes.into_iter().filter(|(_, own, usual)| own > usual);
    larger.map(|(key, own, _)| Setting::new(key, own as i64, "the weights")).collect()
}

fn conclude(
    Summary { progress, device, ending }: &Summary,
    config: &Config,
    folder: &RunFolder,
    json: bool,
) -> Result<()> {
    let (path, time) = (folder.path().display(), minutes_and_seconds(progress.seconds));
    if json {
        print_json_of_both(
            progress,
            json!({"device": device, "run": path.to_string(), "finished": *ending != Ending::Interrupted}),
        )?;
    } else {
        let state = match ending {
            Ending::Interrupted => "Interrupted and saved",
            _ if progress.steps == 0 => "Ended without training",
            Ending::Finished => "Finished",
            Ending::AlreadyFinished => "Already finished",
        };
        let epochs = if progress.epochs > 0.0 {
            format!("{:.2} epochs of records, then ", progress.epochs)
        } else {
            String::new()
        };
        print(format!(
            "{state}: {epochs}{} games, {} positions and {} steps in {time}",
            progress.games, progress.positions, progress.steps
        ))?;
    }
    if progress.steps == 0 && config.budget.games == Some(0) {
        note(format!(
            "This budget has no self-play. To learn from records: zerokiln import FILE --run {}",
            quoted(&path)
        ));
    } else if progress.steps == 0 && *ending != Ending::Interrupted {
        let remedy =
            if config.train.replay_ratio > 0.0 { "give it a larger budget" } else { "`train.replay_ratio` is 0" };
        warn(format!("the run has taken no training step, so its network is as it began; {remedy}"));
    }
    Ok(())
}

/// Names the commands that come next.
fn advise(Summary { progress, ending, .. }: &Summary, config: &Config, folder: &RunFolder, program: &str) {
    let path = folder.path().display();
    let (run, raw) = (quoted(&path), quoted(format!("{path}:sims=0")));
    let (more, budget) = match (ending, config.budget.games) {
        (Ending::Interrupted, _) => ("Continue it", String::new()),
        (_, Some(0)) if progress.epochs > 0.0 => ("Train it further", format!(" --epochs {}", 2.0 * progress.epochs)),
        (_, Some(_)) => ("Train it further", format!(" --games {}", (2 * progress.games).max(1000))),
        (_, None) if config.budget.evaluations.is_some() => {
            ("Train it further", format!(" --set budget.evaluations={}", 2 * progress.evaluations))
        }
        (_, None) => ("Train it further", format!(" --minutes {}", (progress.seconds / 30.0).round().max(1.0))),
    };
    let plots = Some(folder.plots()).filter(|plots| plots.exists());
    let charts = plots.map_or(String::new(), |plots| format!(", and its charts are in {}", plots.display()));
    note(format!(
        "\nThe run is in {path}{charts}.\n\
         \x20 {more:18}{program} train --run {run}{budget}\n\
         \x20 Measure it        {program} benchmark {raw}\n\
         \x20 Play against it   {program} play {run}\n\
         \x20 Export it         {program} export {run} --format onnx --out model.onnx"
    ));
}
