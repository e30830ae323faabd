//! `zerokiln inspect`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};

use super::fields::Bounded;
use super::{Context, Report};
use crate::Result;
use crate::device::Device;
use crate::inspect::behaviour;
use crate::inspect::openings;
use crate::inspect::{Stage, Subject, Trial, kernels};
use crate::store::{self, RunFolder};

/// The most checkpoints in the film of the kernels.
const FRAMES: usize = 60;

const CHECKPOINTS: usize = 6;
const GAMES: usize = 200;
const OPENING_MOVES: usize = 2;

/// Draw and count what a run's network has learned
#[derive(Args, Deserialize)]
#[serde(transparent)]
#[command(after_help = "Example: zerokiln inspect kernels runs/gomoku9")]
pub struct Request {
    #[command(subcommand)]
    view: View,
}

#[derive(Deserialize, Subcommand)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
enum View {
    /// The first layer as pictures and as a film, and its dead kernels
    #[command(after_help = "Example: zerokiln inspect kernels runs/gomoku9")]
    Kernels {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
    },
    /// The first move as a heat map, and the commonest openings
    #[command(after_help = "Example: zerokiln inspect openings runs/gomoku9 --moves 3")]
    Openings {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        #[command(flatten)]
        #[serde(flatten)]
        sample: Sample,
        /// The moves that make an opening [default: 2]
        #[arg(long, value_name = "N")]
        moves: Option<Bounded<1, 255>>,
    },
    /// Game length, distances, threats, policy entropy and value calibration
    #[command(alias = "behavior", after_help = "Example: zerokiln inspect behaviour runs/gomoku9")]
    #[serde(alias = "behavior")]
    Behaviour {
        #[command(flatten)]
        #[serde(flatten)]
        target: Target,
        #[command(flatten)]
        #[serde(flatten)]
        sample: Sample,
    },
}

#[derive(Args, Deserialize)]
struct Target {
    /// A run's folder, or any other MODEL
    run: PathBuf,
    /// Where the pictures go [default: RUN/plots, or ./plots for another model]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Args, Deserialize)]
struct Sample {
    /// How many checkpoints to look at, from the first to the last [default: 6]
    #[arg(long, value_name = "N")]
    checkpoints: Option<Bounded<1, 30>>,
    /// The new games that each of them plays against itself [default: 200]
    #[arg(long, value_name = "N")]
    games: Option<Bounded<1, 100_000>>,
}

/// The first layer of one checkpoint.
#[derive(Serialize)]
pub struct Kernels {
    pub games: u64,
    pub kernels: usize,
    pub dead_kernels: usize,
}

impl Kernels {
    fn of(Stage { games, model }: &Stage) -> Self {
        Self { games: *games, kernels: model.config().channels, dead_kernels: model.dead_kernels() }
    }
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let files = match &request.view {
        View::Kernels { target } => {
            let (subject, out) = target.open(FRAMES, context)?;
            context.report(Report::Kernels(&subject.stages.iter().map(Kernels::of).collect::<Vec<_>>()))?;
            kernels::draw(&subject, &out)?
        }
        View::Openings { target, sample, moves } => {
            let (subject, out) = target.open(sample.checkpoints.map_or(CHECKPOINTS, Bounded::count), context)?;
            let stages = measure_each(&subject, sample, context, |stage, trial| {
                openings::measure(&subject, stage, trial, moves.map_or(OPENING_MOVES, Bounded::count))
            })?;
            context.report(Report::Openings(&stages))?;
            openings::draw(subject.last().model.rules(), &stages, &out)?
        }
        View::Behaviour { target, sample } => {
            let (subject, out) = target.open(sample.checkpoints.map_or(CHECKPOINTS, Bounded::count), context)?;
            let stages =
                measure_each(&subject, sample, context, |stage, trial| behaviour::measure(&subject, stage, trial))?;
            context.report(Report::Behaviour(&stages))?;
            let program = context.program();
            context.note(format!(
                "These games begin from the openings of self-play. `{program} balance` says which side is ahead."
            ));
            behaviour::draw(&stages, &out)?
        }
    };
    context.note(files.iter().fold("\nPictures:".to_owned(), |text, file| format!("{text}\n  {}", file.display())));
    Ok(())
}

impl Target {
    /// Up to `most` stages, and the folder for the pictures.
    fn open(&self, most: usize, context: &Context<'_>) -> Result<(Subject, PathBuf)> {
        let mut subject = Subject::load(&self.run, most, &context.registry)?;
        subject.config.seed = context.seed();
        context.note(format!("Loaded {} ({})", subject.source, subject.last().model.rules().name()));
        let out = self.out.clone().unwrap_or_else(|| subject.run.as_ref().map_or("plots".into(), RunFolder::plots));
        store::create_folder(&out)?;
        Ok((subject, out))
    }
}

fn measure_each<T>(
    subject: &Subject,
    sample: &Sample,
    context: &Context<'_>,
    measure: impl Fn(&Stage, Trial<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let choice = context.options.device.unwrap_or_default();
    let device = Device::open(choice, &subject.last().model, |error| context.warn(error))?;
    let games = sample.games.map_or(GAMES, Bounded::count);
    let progress = context.bar((subject.stages.len() * games) as u64);
    let trial =
        Trial { device: &device, games, stop: &context.caller.stop(), advance: &|games| progress.inc(games as u64) };
    let measure = |stage: &Stage| {
        progress.suspend(|| context.note(format!("The network after {} games plays {games}", stage.games)));
        measure(stage, trial)
    };
    let stages = subject.stages.iter().map(measure).collect();
    progress.finish_and_clear();
    stages
}
