//! `zerokiln inspect`

use std::path::PathBuf;

use clap::{Args, Subcommand, value_parser};
use serde_json::json;

use super::Context;
use super::output::{bar, note, print, print_json_of_both, table};
use crate::Result;
use crate::device::Device;
use crate::inspect::behaviour::{self, Behaviour};
use crate::inspect::openings::{self, Repertoire};
use crate::inspect::{Stage, Subject, Trial, kernels};
use crate::store::{self, RunFolder};

/// The most checkpoints in the film of the kernels.
const FRAMES: usize = 60;

/// The openings that the table lists for each checkpoint.
const LISTED: usize = 3;

/// Draw and count what a run's network has learned
#[derive(Args)]
#[command(after_help = "Example: zerokiln inspect kernels runs/gomoku9")]
pub struct Arguments {
    #[command(subcommand)]
    view: View,
}

#[derive(Subcommand)]
enum View {
    /// The first layer as pictures and as a film, and its dead kernels
    #[command(after_help = "Example: zerokiln inspect kernels runs/gomoku9")]
    Kernels(Target),
    /// The first move as a heat map, and the commonest openings with their results
    #[command(after_help = "Example: zerokiln inspect openings runs/gomoku9 --moves 3")]
    Openings {
        #[command(flatten)]
        sample: Sample,
        /// The moves that make an opening
        #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..))]
        moves: u8,
    },
    /// Game length, first side's advantage, distances, threats, policy entropy and value calibration
    #[command(alias = "behavior", after_help = "Example: zerokiln inspect behaviour runs/gomoku9")]
    Behaviour(Sample),
}

#[derive(Args)]
struct Target {
    /// A run's folder, or any other MODEL
    run: PathBuf,
    /// Where the pictures go [default: RUN/plots, or ./plots for another model]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Args)]
struct Sample {
    #[command(flatten)]
    target: Target,
    /// How many checkpoints to look at, from the first to the last
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(u8).range(1..=30))]
    checkpoints: u8,
    /// The new games that each of them plays against itself
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..=100_000))]
    games: u32,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let files = match &arguments.view {
        View::Kernels(target) => {
            let (subject, out) = target.open(FRAMES, context)?;
            show_kernels(&subject, context)?;
            kernels::draw(&subject, &out)?
        }
        View::Openings { sample, moves } => {
            let (subject, out) = sample.target.open(sample.checkpoints.into(), context)?;
            let stages = measure_each(&subject, sample, context, |stage, trial| {
                openings::measure(&subject, stage, trial, usize::from(*moves))
            })?;
            show_openings(&stages, context)?;
            openings::draw(subject.last().model.rules(), &stages, &out)?
        }
        View::Behaviour(sample) => {
            let (subject, out) = sample.target.open(sample.checkpoints.into(), context)?;
            let stages =
                measure_each(&subject, sample, context, |stage, trial| behaviour::measure(&subject, stage, trial))?;
            show_behaviour(&stages, context)?;
            behaviour::draw(&stages, &out)?
        }
    };
    note(files.iter().fold("\nPictures:".to_owned(), |text, file| format!("{text}\n  {}", file.display())));
    Ok(())
}

impl Target {
    /// Up to `most` stages, and the folder for the pictures.
    fn open(&self, most: usize, context: &Context) -> Result<(Subject, PathBuf)> {
        let mut subject = Subject::load(&self.run, most, &context.registry)?;
        subject.config.seed = context.seed();
        note(format!("Loaded {} ({})", subject.source, subject.last().model.rules().name()));
        let out = self.out.clone().unwrap_or_else(|| subject.run.as_ref().map_or("plots".into(), RunFolder::plots));
        store::create_folder(&out)?;
        Ok((subject, out))
    }
}

fn measure_each<T>(
    subject: &Subject,
    sample: &Sample,
    context: &Context,
    measure: impl Fn(&Stage, Trial<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let choice = context.common.device.unwrap_or_default();
    let device = Device::open(choice, &subject.last().model, |error| note(format!("warning: {error}")))?;
    let progress = bar(subject.stages.len() as u64 * u64::from(sample.games));
    let trial = Trial {
        device: &device,
        games: sample.games as usize,
        stop: &context.stop(),
        advance: &|games| progress.inc(games as u64),
    };
    let measure = |stage: &Stage| {
        progress.suspend(|| note(format!("The network after {} games plays {}", stage.games, sample.games)));
        measure(stage, trial)
    };
    let stages = subject.stages.iter().map(measure).collect();
    progress.finish_and_clear();
    stages
}

fn show_kernels(subject: &Subject, context: &Context) -> Result<()> {
    let counts = |Stage { games, model }: &Stage| [*games, model.config().channels as u64, model.dead_kernels() as u64];
    let mut rows = subject.stages.iter().map(counts);
    if context.common.json {
        return rows.try_for_each(|[games, kernels, dead]| {
            print(json!({"games": games, "kernels": kernels, "dead_kernels": dead}))
        });
    }
    print(table(&["Games", "Kernels", "Dead"], rows.map(|row| row.map(|count| count.to_string()).into())))
}

fn show_openings(stages: &[Repertoire], context: &Context) -> Result<()> {
    if context.common.json {
        return stages.iter().try_for_each(|stage| print_json_of_both(stage, json!({})));
    }
    let mut rows = Vec::new();
    for stage in stages {
        for (place, opening) in stage.openings.iter().take(LISTED).enumerate() {
            let games = if place == 0 { stage.games.to_string() } else { String::new() };
            let results =
                [opening.results.wins, opening.results.draws, opening.results.losses].map(|count| count.to_string());
            rows.push([[games, opening.moves.join(" "), format!("{:.0}%", 100.0 * opening.share)], results].concat());
        }
    }
    print(table(&["Games", "Opening", "Share", "First wins", "Draws", "Second wins"], rows))
}

fn show_behaviour(stages: &[Behaviour], context: &Context) -> Result<()> {
    if context.common.json {
        return stages.iter().try_for_each(|stage| print_json_of_both(stage, json!({})));
    }
    let plain = |number: Option<f64>| number.map_or("–".to_owned(), |number| format!("{number:.2}"));
    let percent = |share: Option<f64>| share.map_or("–".to_owned(), |share| format!("{:.1}%", 100.0 * share));
    let row = |name: &str, cell: &dyn Fn(&Behaviour) -> String| {
        [name.to_owned()].into_iter().chain(stages.iter().map(cell)).collect()
    };
    let headings: Vec<_> = row("After self-play games", &|stage| stage.games.to_string());
    let rows = [
        row("Game length", &|stage| plain(stage.game_length)),
        row("First side's score", &|stage| percent(stage.first_side_score)),
        row("Distance from the last move", &|stage| plain(stage.distance)),
        row("Threats made in a game", &|stage| plain(stage.threats_made)),
        row("Threats that the raw policy misses", &|stage| percent(stage.threats_missed)),
        row("Wins that it misses", &|stage| percent(stage.wins_missed)),
        row("Policy entropy, nats", &|stage| plain(stage.policy_entropy)),
        row("Error of the value, mean square", &|stage| plain(stage.value_error)),
        row("Calibration error", &|stage| percent(stage.calibration_error)),
    ];
    print(table(&headings, rows))
}
