//! What a run has to tell while it works, and the log that it keeps of it.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;

use crate::config::{Config, Progress};
use crate::nn::{Build, Precision};
use crate::run::Metrics;
use crate::run::starts::Goal;
use crate::store::RunFolder;
use crate::{Error, Result};

/// What [`Training`](crate::Training), which has an example, tells its listener. It displays as a line for a log.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The run has been opened, and has work to do.
    Started(&'a Start),
    /// The run has come further. This is told several times a second, or in lock step after every round.
    Advanced(&'a Progress),
    /// A checkpoint is safe in this file.
    Saved(&'a Path),
    /// A checkpoint has been evaluated, while training went on.
    Evaluated(&'a Metrics),
    /// Training is over and saved, and so many checkpoints have yet to be evaluated.
    Evaluating(usize),
    /// Something went wrong that does not stop the run.
    Warning(&'a Error),
}

/// How a run has been started or continued; see [`Event::Started`]. It serialises to its line of `starts.jsonl`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Start {
    /// Where the run stands.
    #[serde(flatten)]
    pub progress: Progress,
    /// The config's seed.
    pub seed: u64,
    /// The threads that play and learn.
    pub threads: usize,
    /// What the network runs on, in words.
    pub device: String,
    /// The run's config, as it has been adapted to the machine and to the weights.
    #[serde(skip)]
    pub config: Config,
    /// The PLAYER of its benchmark.
    #[serde(skip)]
    pub(crate) baseline: &'static str,
    #[serde(skip)]
    pub(crate) players: usize,
    /// Whether its ratings are above the model from which it began, and not above the baseline.
    #[serde(skip)]
    pub(crate) began_from_model: bool,
    pub(crate) id: String,
    pub(crate) goal: Goal,
    /// The fingerprints of the game's rules and of the book of openings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) openings: Option<String>,
    /// The keys that options such as `--set` have given, in this start or an earlier one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) overrides: Vec<String>,
    /// The checkpoint that the last one has to meet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) start_checkpoint: Option<usize>,
    /// The precision of self-play.
    pub(crate) precision: Precision,
    pub(crate) training_precision: Precision,
    /// The network's blocks and channels, which may have grown beyond the config's.
    #[serde(skip)]
    pub(crate) tower: [usize; 2],
    #[serde(flatten)]
    pub(crate) build: Build,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) from: Option<String>,
    /// The imported games for training, and their positions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) records: Option<[u64; 2]>,
    /// How the config differs from that of the start before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<String>,
}

impl Display for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started(Start { progress, seed, threads, device, precision, build, changes, .. }) => {
                write!(f, "start at {progress}: version {} ({}), ", build.version, build.commit)?;
                write!(f, "{device} in {precision}, threads {threads}, seed {seed}")?;
                changes.iter().try_for_each(|change| write!(f, "; {change}"))
            }
            Self::Advanced(progress) => write!(f, "round ends at {progress}"),
            Self::Saved(path) => write!(f, "saved {}", path.display()),
            Self::Evaluated(Metrics { progress, measurements, checkpoint, .. }) => {
                let wins = 100.0 * measurements.benchmark.overall.win_rate;
                write!(f, "checkpoint {checkpoint} at {progress}: wins {wins:.1}% against {}", measurements.opponent)?;
                measurements
                    .benchmark
                    .scores
                    .iter()
                    .try_for_each(|scores| write!(f, ", scores {:.1}", scores.mean_score))
            }
            Self::Evaluating(left) => write!(f, "training is over and saved; evaluations left: {left}"),
            Self::Warning(error) => write!(f, "warning: {error}"),
        }
    }
}

/// Passes events on to a listener, and keeps the rarer ones in the run's log.
pub struct Log<'a> {
    listener: &'a mut dyn FnMut(Event<'_>),
    file: Option<File>,
}

impl<'a> Log<'a> {
    /// A log that writes nothing until it is [opened](Self::open).
    pub fn new(listener: &'a mut dyn FnMut(Event<'_>)) -> Self {
        Self { listener, file: None }
    }

    pub fn open(&mut self, folder: &RunFolder) -> Result<()> {
        let file = File::options().create(true).append(true).open(folder.log());
        self.file = Some(file.map_err(|error| Error::unwritable(&folder.log(), error))?);
        Ok(())
    }

    pub fn report(&mut self, event: Event<'_>) {
        if !matches!(event, Event::Advanced(_) | Event::Saved(_)) {
            self.write(event);
        }
        (self.listener)(event);
    }

    pub fn warn(&mut self, error: Error) {
        self.report(Event::Warning(&error));
    }

    /// Nothing reads the log back, so a line that is lost is no reason to stop.
    pub fn write(&mut self, text: impl Display) {
        let line = format!("{} {text}\n", humantime::format_rfc3339_seconds(SystemTime::now()));
        self.file.as_mut().map(|file| file.write_all(line.as_bytes()));
    }
}
