//! `zerokiln train`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize, Serializer};

use super::fields::{Bounded, refuse_without};
use super::progress::Display;
use super::wording::quoted;
use super::{Context, Report, slurm};
use crate::config::sources::Layer;
use crate::config::{Config, ConfigBuilder, Setting, presets, sources};
use crate::run::starts::StoredStart;
use crate::store::RunFolder;
use crate::training::{Ending, Event, Preview, Summary, Training};
use crate::{Error, Gain, Progress, Result};

const DRY_RUN_HELP: &str =
    "Write nothing, and print the config that the run would have, or with --slurm the batch scripts";

/// Train a network by self-play or on imported games, or continue a run
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln train gomoku15 --minutes 30 --set network.blocks=6")]
#[command(mut_arg("dry_run", |option| option.help(DRY_RUN_HELP)))]
pub struct Request {
    /// A TOML file, a GAME, or a preset: gomoku9, gomoku15, gomoku15-gpu, fivestone, connect4, dots3, twixt8, twixt24,
    /// chess, go9, othello, hex11, tictactoe, renju, gomoku15-standard [default: the run's own config, or gomoku9]
    config: Option<PathBuf>,
    /// The run's folder; one that holds a run is continued [default: runs/<the config's name>]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// Change a key of the config; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    #[serde(default)]
    set: Vec<String>,
    /// Train until the run has taken this long in total
    #[arg(long, value_name = "M")]
    minutes: Option<f64>,
    /// Train until the run has played this many games in total
    #[arg(long, value_name = "N")]
    games: Option<Bounded<0, { i64::MAX }>>,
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
    #[serde(flatten)]
    cluster: slurm::Arguments,
    /// Also submit an array of this many workers
    #[arg(long, value_name = "N")]
    workers: Option<u16>,
}

/// What a run would be, under `--dry-run`.
#[derive(Serialize)]
pub struct Plan<'a> {
    run: String,
    #[serde(serialize_with = "dotted_keys")]
    pub config: &'a Config,
}

fn dotted_keys<S: Serializer>(config: &Config, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(config.entries())
}

/// Where a run stands when the command ends.
#[derive(Serialize)]
pub struct Trained<'a> {
    #[serde(flatten)]
    pub progress: &'a Progress,
    #[serde(flatten)]
    pub gain: &'a Option<Gain>,
    device: &'a str,
    run: String,
    finished: bool,
    #[serde(skip)]
    pub ending: Ending,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    refuse_without(("--workers", request.workers.is_some()), ("--slurm", request.cluster.slurm))?;
    let overrides = overrides(request, context)?;
    let (folder, config) = configure(request, &overrides, context)?;
    let mut training = Training::new(&config, folder.path(), &context.registry);
    training.request.overrides = overrides.into_iter().flatten().map(|setting| setting.key).collect();
    let training = request.from.iter().fold(training, Training::start_from);
    if request.cluster.slurm {
        return request.cluster.submit_run(&training, request.workers.unwrap_or(0).into(), context);
    }
    if request.cluster.dry_run {
        return report_plan(&training, &folder, context);
    }
    let stop = context.caller.watch_for_interruption()?;
    let mut display = Display::new(&folder, context);
    let mut printed = Ok(());
    let summary = training.stop_on(&stop).run(|event| {
        display.show(&event);
        if let Event::Evaluated(metrics) = event
            && let Err(error) = context.report(Report::Checkpoint(metrics))
        {
            // With nobody to read the results, the run saves and stops as after Ctrl-C.
            stop.request();
            printed = Err(error);
        }
    })?;
    drop(display);
    if printed.is_err() {
        let advice = format!("{} train --run {}", context.program(), quoted(folder.path().display()));
        context.warn(format!(
            "standard output was closed, so the run was saved and stopped at {}; `{advice}` continues it",
            summary.progress
        ));
    }
    printed?;
    conclude(&summary, &config, &folder, context)?;
    if context.caller.is_whole_process() {
        advise(&summary, &config, &folder, context);
    }
    Ok(())
}

fn configure(request: &Request, overrides: &[Layer], context: &Context<'_>) -> Result<(RunFolder, Config)> {
    let named = request.config.as_deref().unwrap_or(Path::new(sources::default_name(&context.registry)));
    // Windows allows no colon in a name, and a GAME string would be read as a PLAYER's options.
    let is_game = sources::is_game(named, &context.registry);
    let stem = if is_game { named.file_name() } else { named.file_stem() };
    let name = stem.unwrap_or_default().to_string_lossy().replace([':', ',', '='], "-");
    let default_folder = || Path::new("runs").join(name);
    let folder = RunFolder::new(request.run.clone().unwrap_or_else(default_folder));
    if request.config.is_some() && named.join("config.toml").is_file() && presets::find(named).is_none() {
        return Err(Error::input(format!("{0} is a folder; to continue its run, give --run {0}", named.display())));
    }
    let stored = match folder.holds_run().then(|| Config::of_run(&folder, &context.registry)) {
        // A CONFIG can stand in for a config.toml that is damaged.
        Some(Err(_)) if request.config.is_some() => None,
        stored => stored.transpose()?,
    };
    let choices = stored.as_ref().map(Config::choices).unwrap_or_default();
    let builder = Config::builder().layer(choices.clone());
    let builder = request.config.iter().fold(builder, ConfigBuilder::load);

    let mut kept = kept_choices(choices, named, &folder);
    kept.retain(|choice| overrides.iter().flatten().all(|setting| setting.key != choice.key));
    if request.config.is_some() && !kept.is_empty() {
        note_overruled(&kept, named, context)?;
    }
    let builder = overrides.iter().cloned().fold(builder.layer(kept), ConfigBuilder::layer);
    Ok((folder, builder.build(&context.registry)?))
}

/// The `choices` of a run that naming its `config` again must not undo: all of them under a preset, which cannot have
/// been edited, and under a file those that options have given.
fn kept_choices(mut choices: Vec<Setting>, config: &Path, folder: &RunFolder) -> Vec<Setting> {
    let is_preset = presets::find(config).is_some();
    let given = StoredStart::last(folder).overrides;
    choices.retain(|choice| !choice.is_budget() && choice.key != "game" && (is_preset || given.contains(&choice.key)));
    choices
}

fn note_overruled(kept: &[Setting], config: &Path, context: &Context<'_>) -> Result<()> {
    let settings = sources::read(config, &context.registry)?.concat();
    for Setting { key, value, .. } in kept {
        let asked = settings.iter().rfind(|setting| setting.key == *key);
        let is_same = |other: &toml::Value| {
            other == value || other.as_integer().is_some_and(|whole| value.as_float() == Some(whole as f64))
        };
        if let Some(asked) = asked.filter(|asked| !is_same(&asked.value)) {
            context.note(format!(
                "The run keeps `{key}` = {value}, not {} of {}; --set changes it.",
                asked.value, asked.origin
            ));
        }
    }
    Ok(())
}

/// The settings of `--set`, and then those of the other options.
fn overrides(request: &Request, context: &Context<'_>) -> Result<[Layer; 2]> {
    let assignments = request.set.iter().map(|text| Setting::from_assignment(text)).collect::<Result<_>>()?;
    let common = &context.options;
    let flags = [
        common.seed_setting(),
        common.threads_setting(),
        common.device_setting(),
        request.minutes.map(|minutes| Setting::new("budget.minutes", minutes, "--minutes")),
        request.games.map(|games| Setting::new("budget.games", games.get(), "--games")),
        request.epochs.map(|epochs| Setting::new("records.epochs", epochs, "--epochs")),
        request.openings.as_ref().map(|file| {
            Setting::new("selfplay.openings", Path::new(".").join(file).display().to_string(), "--openings")
        }),
    ];
    Ok([assignments, flags.into_iter().flatten().collect()])
}

/// Reports the config with which a `training` would run.
fn report_plan(training: &Training<'_>, folder: &RunFolder, context: &Context<'_>) -> Result<()> {
    let Preview { config, machine, progress, changes } = training.preview()?;
    let run = folder.path().display().to_string();
    let Config { game, budget, network, search, train, .. } = &config;
    context.note(format!(
        "The plan for {game} in {run}, up to {budget}: a {}×{} network, {} simulations and batches of {}.",
        network.blocks, network.channels, search.simulations, train.batch_size
    ));
    if let Some(machine) = machine {
        context.note(format!("Those sizes suit {machine}."));
    }
    if let Some(progress) = progress {
        context.note(format!("The run would continue from {progress}."));
    }
    changes.iter().for_each(|change| context.note(format!("  {change}")));
    context.report(Report::Plan(&Plan { run, config: &config }))
}

fn conclude(
    Summary { progress, device, ending, gain }: &Summary,
    config: &Config,
    folder: &RunFolder,
    context: &Context<'_>,
) -> Result<()> {
    let path = folder.path().display();
    let finished = *ending != Ending::Interrupted;
    context.report(Report::Trained(&Trained {
        progress,
        gain,
        device,
        run: path.to_string(),
        finished,
        ending: *ending,
    }))?;
    if progress.steps == 0 && config.budget.games == Some(0) {
        context.note(format!(
            "This budget has no self-play. To learn from records: zerokiln import FILE --run {}",
            quoted(&path)
        ));
    } else if progress.steps == 0 && *ending != Ending::Interrupted {
        let remedy =
            if config.train.replay_ratio > 0.0 { "give it a larger budget" } else { "`train.replay_ratio` is 0" };
        context.warn(format!("the run has taken no training step, so its network is as it began; {remedy}"));
    }
    Ok(())
}

/// Names the commands that come next.
fn advise(Summary { progress, ending, .. }: &Summary, config: &Config, folder: &RunFolder, context: &Context<'_>) {
    let program = context.program();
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
    context.note(format!(
        "\nThe run is in {path}{charts}.\n\
         \x20 {more:18}{program} train --run {run}{budget}\n\
         \x20 Measure it        {program} benchmark {raw}\n\
         \x20 Play against it   {program} play {run}\n\
         \x20 Send it as a page {program} export {run} --out bot.html"
    ));
}
