//! What a run has to tell while it works, and the log that it keeps of it.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Write;
use std::time::SystemTime;

use super::{Metrics, Progress, Start};
use crate::store::RunFolder;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Started(&'a Start),
    /// After every round.
    Advanced(&'a Progress),
    Evaluated(&'a Metrics),
    Warning(&'a Error),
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
            Self::Evaluated(Metrics { progress, verdict, checkpoint, .. }) => {
                let wins = 100.0 * verdict.benchmark.overall.win_rate;
                write!(f, "checkpoint {checkpoint} at {progress}: wins {wins:.1}% against {}", verdict.opponent)
            }
            Self::Warning(error) => write!(f, "warning: {error}"),
        }
    }
}

/// Passes events on to a listener, and keeps all but the rounds in the run's log.
pub struct Log<'a> {
    listener: &'a mut dyn FnMut(Event<'_>),
    file: Option<File>,
}

impl<'a> Log<'a> {
    /// It writes nothing until it is [opened](Self::open).
    pub fn new(listener: &'a mut dyn FnMut(Event<'_>)) -> Self {
        Self { listener, file: None }
    }

    pub fn open(&mut self, folder: &RunFolder) -> Result<()> {
        let file = File::options().create(true).append(true).open(folder.log());
        self.file = Some(file.map_err(|error| Error::unwritable(&folder.log(), error))?);
        Ok(())
    }

    pub fn report(&mut self, event: Event<'_>) {
        if !matches!(event, Event::Advanced(_)) {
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
