//! Training as a whole: from a config to a saved and evaluated run.

mod assessment;
mod checkpoint_policy;
mod coordinator;
mod evaluations;
mod events;
mod pacing;
mod plan;
mod start;
mod supervised;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use self::assessment::Assessment;
use self::coordinator::Coordinator;
use self::evaluations::Evaluations;
use self::events::Log;
pub use self::events::{Event, Start};
pub use self::plan::Preview;
use self::plan::Venue;
use self::start::{Opened, Request};
pub use self::start::{check_device, rehearse};
use crate::config::{Config, Progress};
use crate::error::{catch_panic, unless_interrupted};
use crate::evaluation::gain::Gain;
use crate::game::Registry;
use crate::run::metrics::StoredMetrics;
use crate::store::RunFolder;
use crate::{Result, Stop};

/// How long a run that has been stopped, and is saved, goes on evaluating. What takes longer is left to its next start.
const GRACE: Duration = Duration::from_millis(700);

/// Trains a network in a run's folder, as `zerokiln train` does. A folder that holds a run is continued.
///
/// ```
/// use zerokiln::{Config, Ending, Event, Stop, Training, games};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path();
/// let registry = games::registry();
/// let config = Config::builder().load("gomoku:size=6,row=4").set("device", "cpu").build(&registry)?;
///
/// let stop = Stop::new();
/// let summary = Training::new(&config, folder, &registry).stop_on(&stop).run(|event| match event {
///     Event::Advanced(progress) if progress.games >= 10 => stop.request(),
///     Event::Evaluated(metrics) => println!("wins {:.0}%", 100.0 * metrics.win_rate()),
///     _ => {}
/// })?;
/// assert_eq!(summary.ending, Ending::Interrupted);
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[must_use]
pub struct Training<'a> {
    pub(crate) request: Request<'a>,
    draws_plots: bool,
}

/// Where a run stands when [`Training::run`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Its totals, all of which are saved.
    pub progress: Progress,
    /// What it has trained on, in words; empty if it was stopped before it had chosen.
    pub device: String,
    /// Why it has returned.
    pub ending: Ending,
    /// What it has gained, if it has finished and had begun from a model or been extended.
    pub gain: Option<Gain>,
}

/// Why [`Training::run`] has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The budget is spent, and the last checkpoint has been evaluated.
    Finished,
    /// The run had finished before the call, which therefore changed nothing.
    AlreadyFinished,
    /// A stop was requested. Training again continues the run.
    Interrupted,
}

impl<'a> Training<'a> {
    /// Nothing is read or written until it is [run](Self::run).
    pub fn new(config: &Config, folder: impl Into<PathBuf>, registry: &'a Registry) -> Self {
        let folder = RunFolder::new(folder);
        let request =
            Request { config: config.clone(), folder, from: None, overrides: Vec::new(), registry, stop: Stop::new() };
        Self { request, draws_plots: true }
    }

    /// Gives a new run the weights of a model: a built-in one, a file or another run's folder. The network, the rates
    /// and the window then suit that model, unless the config sets them.
    pub fn start_from(mut self, model: impl Into<PathBuf>) -> Self {
        self.request.from = Some(model.into());
        self
    }

    /// Lets a handle end the run early. It then finishes the batches that are under way, and saves.
    pub fn stop_on(mut self, stop: &Stop) -> Self {
        self.request.stop = stop.clone();
        self
    }

    /// Sets whether charts are drawn into the run's folder. By default they are.
    pub fn plots(self, draws_plots: bool) -> Self {
        Self { draws_plots, ..self }
    }

    /// The config with which it would run: adapted to this machine, to the model that it starts from, and to the run
    /// that it continues. Nothing is written.
    ///
    /// # Errors
    /// If the folder holds something else, or the config does not fit the run or the model.
    pub fn plan(&self) -> Result<Config> {
        self.preview().map(|preview| preview.config)
    }

    pub(crate) fn preview(&self) -> Result<Preview> {
        catch_panic(|| self.request.preview())
    }

    /// Trains until the budget is spent or a stop is requested. The work is done on threads of its own, and the
    /// `listener` is called on this one.
    ///
    /// # Errors
    /// If the folder holds something else or is in use, if the config does not fit the run, or if the device, the disk
    /// or the game fails. The run can always continue from its last checkpoint.
    pub fn run(self, mut listener: impl FnMut(Event<'_>)) -> Result<Summary> {
        self.run_logged(&mut Log::new(&mut listener))
    }

    fn run_logged(&self, log: &mut Log<'_>) -> Result<Summary> {
        let outcome = catch_panic(|| {
            let prepared = self.request.prepare(Venue::Here)?;
            let saved = prepared.progress();
            match unless_interrupted(prepared.open(log))? {
                Some(opened) => self.train(opened, log),
                None => Ok(Summary { progress: saved, device: String::new(), ending: Ending::Interrupted, gain: None }),
            }
        });
        match &outcome {
            Ok(Summary { progress, ending: Ending::Finished, .. }) => log.write(format!("finished at {progress}")),
            Ok(Summary { progress, ending: Ending::Interrupted, .. }) => {
                log.write(format!("interrupted at {progress}"))
            }
            Ok(_) => {}
            Err(error) => log.write(format!("error: {error}")),
        }
        outcome
    }

    fn train(&self, opened: Opened<'_>, log: &mut Log<'_>) -> Result<Summary> {
        let Opened { request, mut coordinator, evaluator, start_checkpoint, unevaluated, lock: _lock } = opened;
        let was_finished = coordinator.is_complete() && unevaluated.is_empty();
        let device = coordinator.device.to_string();
        let assessment = Assessment::resume(&request, evaluator, start_checkpoint, coordinator.supervised.is_some())?;
        let is_evaluated = thread::scope(|scope| {
            let first = unevaluated.first().copied().unwrap_or(coordinator.counters.checkpoints);
            let mut evaluations = Evaluations::start(scope, &request, assessment, first, self.draws_plots)?;
            unevaluated.into_iter().for_each(|number| evaluations.queue(number));
            self.coordinate(&mut coordinator, &mut evaluations, log)
        })?;
        if self.draws_plots {
            request.update_plots(log);
        }
        let ending = match coordinator.is_complete() && is_evaluated {
            _ if was_finished => Ending::AlreadyFinished,
            true => Ending::Finished,
            false => Ending::Interrupted,
        };
        let last_line = StoredMetrics::read(&request.folder)?.pop().filter(|_| ending != Ending::Interrupted);
        let gain = last_line.and_then(|line| line.gain);
        Ok(Summary { progress: coordinator.counters.progress, device, ending, gain })
    }

    /// Returns whether every checkpoint has been evaluated.
    fn coordinate(&self, run: &mut Coordinator, evaluations: &mut Evaluations, log: &mut Log<'_>) -> Result<bool> {
        if let Err(error) = catch_panic(|| run.run(evaluations, log)) {
            let error = run.salvage(error);
            evaluations.wait_for(GRACE, log).ok();
            return Err(error);
        }
        self.finish_evaluating(evaluations, log).map_err(|error| run.salvage(error))?;
        run.thin_out(evaluations, log);
        Ok(evaluations.pending().is_empty())
    }

    fn finish_evaluating(&self, evaluations: &mut Evaluations, log: &mut Log<'_>) -> Result<()> {
        evaluations.wait_for(GRACE, log)?;
        if evaluations.pending().is_empty() || self.request.stop.is_requested() {
            return Ok(());
        }
        log.report(Event::Evaluating(evaluations.pending().len()));
        evaluations.wait_until(0, &self.request.stop, log)
    }
}
