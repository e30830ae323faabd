//! The training loop: self-play, replay, training, evaluation.

mod archive;
mod checkpoint;
mod clock;
mod config;
pub mod document;
mod evaluation;
pub mod import;
mod lessons;
mod metrics;
pub mod presets;
pub mod settings;
pub mod speed;
mod start;

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};

pub use checkpoint::Progress;
pub use clock::Clock;
pub use config::{Budget, Config, MAX_THREADS};
pub use evaluation::{Judge, Verdict};
pub use metrics::Metrics;
pub use start::{Request, Start, rehearse};

use self::archive::Archive;
use self::checkpoint::RunState;
use self::metrics::Interval;
use crate::nn::{Device, ModelFile, Origin, Precision};
use crate::replay::{Lessons, PlayedGame};
use crate::report::{self, Against};
use crate::selfplay::SelfPlay;
use crate::store::{Build, RunFolder};
use crate::train::Trainer;
use crate::{Error, Result};

/// The least time between two drawings of the plots while a run goes on.
const PLOT_SECONDS: f64 = 30.0;

/// An evaluation that falls due this close to the end of the budget is left to the final one.
const LAST_SECONDS: f64 = 2.0;

/// The greatest share of the lessons from one evaluation to the next.
const LESSON_SHARE: f64 = 0.1;

/// What a run has to tell while it works.
pub enum Event<'a> {
    Started(&'a Start),
    /// After every round.
    Advanced(&'a Progress),
    Evaluated(&'a Metrics),
    Warning(&'a Error),
}

/// How a call to [`train`] ended.
pub struct Summary {
    pub progress: Progress,
    pub device: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Finished,
    /// The budget had been spent before this call, which therefore changed nothing.
    AlreadyFinished,
    Interrupted,
}

/// Trains on the current rayon pool until the budget is spent or `interrupted` is set, and ends with a checkpoint.
pub fn train(request: Request<'_>, interrupted: &AtomicBool, report: &mut dyn FnMut(Event<'_>)) -> Result<Summary> {
    let mut run = Run::open(request, report)?;
    if run.is_finished() && !run.has_news() {
        return Ok(run.summary(Ending::AlreadyFinished));
    }
    while !run.is_finished() && !interrupted.load(Ordering::Relaxed) {
        if run.evaluation_is_due() {
            run.evaluate(report)?;
            if run.plots_are_due() {
                run.draw_plots(report);
            }
        }
        if run.has_lessons_left() { run.lesson(interrupted) } else { run.round(interrupted) }?;
        report(Event::Advanced(&run.ledger.progress));
    }
    if run.has_news() {
        run.evaluate(report)?;
    }
    run.draw_plots(report);
    Ok(run.summary(if run.is_finished() { Ending::Finished } else { Ending::Interrupted }))
}

/// The share of a `budget` that a run had spent at its last evaluation.
pub fn spent_share(folder: &RunFolder, budget: Budget) -> Result<f64> {
    let last = folder.read_metrics()?.pop().and_then(|line| serde_json::from_value(line).ok());
    Ok(last.map_or(0.0, |progress| budget.spent(&progress)))
}

struct Run {
    config: Config,
    folder: RunFolder,
    judge: Judge,
    device: Device,
    /// That of self-play.
    precision: Precision,
    trainer: Trainer,
    self_play: SelfPlay,
    archive: Archive,
    lessons: Option<Lessons>,
    ledger: Ledger,
    clock: Clock,
    draws_plots: bool,
    /// The run's seconds when the plots were last drawn.
    plotted: Option<f64>,
    _lock: File,
}

/// The run's bookkeeping.
#[derive(Default)]
struct Ledger {
    progress: Progress,
    samples_due: f64,
    checkpoints: usize,
    interval: Interval,
}

impl Ledger {
    fn count(&mut self, game: &PlayedGame, reuse: f64) {
        self.progress.games += 1;
        self.progress.positions += game.notes.len() as u64;
        self.samples_due += reuse * game.notes.len() as f64;
        self.interval.add_game(game);
    }
}

impl Run {
    /// Trains on the games of the rounds before while self-play goes on with the weights from before. Neither sees
    /// the other's result until both are done, so nothing depends on which is quicker.
    fn round(&mut self, interrupted: &AtomicBool) -> Result<()> {
        let (budget, steps_due, spent) = (self.config.budget, self.steps_due(), self.spent());
        let stop = || interrupted.load(Ordering::Relaxed) || budget.is_out_of_time(self.clock.seconds());
        let (network, progress) = (self.device.load_in(self.precision, self.trainer.model()), self.ledger.progress);
        let (losses, played) = rayon::join(
            || self.trainer.train(self.archive.window(), steps_due, spent, &stop),
            || self.self_play.round(&*network, progress.steps, budget.left(&progress), &stop),
        );
        let (losses, played) = (losses?, played?);

        self.ledger.samples_due -= (losses.steps * self.config.train.batch_size as u64) as f64;
        self.ledger.interval.add_losses(losses);
        for game in played.games {
            self.ledger.count(&game, self.config.train.reuse);
            self.archive.add(game)?;
        }
        self.ledger.progress.evaluations += played.evaluations;
        self.ledger.interval.cache_hits += played.cache_hits;
        self.ledger.progress.steps = self.trainer.steps();
        self.ledger.progress.seconds = self.clock.seconds();
        Ok(())
    }

    fn evaluate(&mut self, report: &mut dyn FnMut(Event<'_>)) -> Result<()> {
        report(Event::Evaluated(&self.evaluate_and_save()?));
        // Like the charts, these files can be made again from the metrics.
        report::update_tensorboard(&self.folder).unwrap_or_else(|error| report(Event::Warning(&error)));
        Ok(())
    }

    /// The line of metrics goes first: if the checkpoint never follows, resuming trims it away.
    fn evaluate_and_save(&mut self) -> Result<Metrics> {
        let (model, progress, number) = (self.trainer.model(), self.ledger.progress, self.ledger.checkpoints);
        let began = self.clock.seconds();
        let metrics = Metrics {
            progress,
            verdict: self.judge.judge(model, &self.device)?,
            recent: self.ledger.interval.summary(progress),
            validation: self.validate()?,
            learning_rate: self.config.train.learning_rate * self.config.train.rate_share(progress.steps, self.spent()),
            window: self.archive.window().positions(),
            evaluation_seconds: self.clock.seconds() - began,
            checkpoint: number,
        };
        let (optimiser, shards) = (self.config.train.optimiser, self.archive.save()?.to_vec());
        let state = RunState { number, progress, samples_due: self.ledger.samples_due, optimiser, shards };
        let (seed, device) = (self.config.seed, self.device.to_string());
        let games = progress.games + progress.imported_games.round() as u64;
        let checkpoint = ModelFile {
            model: model.clone(),
            origin: Origin { games, steps: progress.steps, seed, device, build: Build::current() },
            extras: self.trainer.state()?,
            run: Some(serde_json::to_value(state).map_err(Error::failure)?),
        };
        self.folder.add_metrics(&metrics)?;
        checkpoint.write(&self.folder.checkpoint(number))?;
        (self.ledger.checkpoints, self.ledger.interval) = (number + 1, Interval::starting_at(progress));
        Ok(metrics)
    }

    /// A single point makes no chart worth its time.
    fn plots_are_due(&self) -> bool {
        self.ledger.checkpoints > 1 && self.plotted.is_none_or(|then| self.clock.seconds() - then >= PLOT_SECONDS)
    }

    /// Charts can be drawn again at any time, so a failure is no reason to stop training.
    fn draw_plots(&mut self, report: &mut dyn FnMut(Event<'_>)) {
        if self.draws_plots
            && let Err(error) = report::plot(std::slice::from_ref(&self.folder), Against::Games, &self.folder.plots())
        {
            report(Event::Warning(&error));
        }
        self.plotted = Some(self.clock.seconds());
    }

    fn steps_due(&self) -> u64 {
        (self.ledger.samples_due / self.config.train.batch_size as f64) as u64
    }

    fn spent(&self) -> f64 {
        self.config.spent(&self.ledger.progress, self.lessons.is_some())
    }

    /// A budget in games or evaluations is not spent until training has caught up with the last game.
    fn is_finished(&self) -> bool {
        let (budget, Progress { games, evaluations, seconds, .. }) = (self.config.budget, self.ledger.progress);
        let has_enough = |limit| games > limit || (games == limit && self.steps_due() == 0);
        let has_played = budget.games.is_some_and(has_enough)
            || budget.evaluations.is_some_and(|limit| evaluations >= limit && self.steps_due() == 0);
        budget.is_out_of_time(seconds) || has_played && !self.has_lessons_left()
    }

    fn evaluation_is_due(&self) -> bool {
        let (Config { budget, evaluation, .. }, now, then) =
            (&self.config, self.ledger.progress, self.ledger.interval.start);
        let every =
            if self.has_lessons_left() { evaluation.every_share.min(LESSON_SHARE) } else { evaluation.every_share };
        let part = |progress| (self.config.spent(progress, self.lessons.is_some()) / every) as u64;
        let is_time = part(&now) > part(&then)
            || now.epochs > then.epochs && !self.has_lessons_left()
            || now.games / evaluation.every_games > then.games / evaluation.every_games
            || now.seconds - then.seconds >= 60.0 * evaluation.every_minutes;
        let end_is_near = self.spent() >= 1.0 || budget.is_out_of_time(now.seconds + LAST_SECONDS);
        self.ledger.checkpoints == 0 || (is_time && !end_is_near)
    }

    /// Whether anything has happened that no checkpoint records.
    fn has_news(&self) -> bool {
        self.ledger.checkpoints == 0 || self.ledger.progress != self.ledger.interval.start
    }

    fn summary(&self, ending: Ending) -> Summary {
        Summary { progress: self.ledger.progress, device: self.device.to_string(), ending }
    }
}
