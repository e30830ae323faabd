//! The training loop: self-play, replay, training, evaluation.

mod archive;
mod checkpoint;
mod clock;
mod config;
pub mod document;
mod evaluation;
mod events;
pub mod import;
mod ledger;
mod lessons;
mod limits;
mod metrics;
pub mod presets;
mod recovery;
mod retention;
pub mod settings;
pub mod speed;
mod start;
#[cfg(test)]
mod tests;
pub mod workers;

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use checkpoint::Progress;
pub use clock::Clock;
pub use config::{Budget, Config, MAX_THREADS};
pub use evaluation::{Judge, Verdict};
pub use events::Event;
pub use metrics::Metrics;
pub use start::{Request, Start, check_device, rehearse, reserve};

use self::archive::Archive;
use self::checkpoint::RunState;
use self::events::Log;
use self::ledger::Ledger;
use self::metrics::Interval;
use self::workers::Exchange;
use crate::error::catch_panic;
use crate::nn::file::Tensors;
use crate::nn::{Device, ModelFile, Origin, Precision};
use crate::replay::Lessons;
use crate::report::{self, Against};
use crate::selfplay::{Round, SelfPlay};
use crate::store::{self, Build, RunFolder};
use crate::train::Trainer;
use crate::{Error, Result};

/// The least time between two drawings of the plots while a run goes on.
const PLOT_SECONDS: f64 = 30.0;

/// An evaluation that falls due this close to the end of the budget is left to the final one.
const LAST_SECONDS: f64 = 2.0;

/// The greatest share of the lessons from one evaluation to the next.
const LESSON_SHARE: f64 = 0.1;

/// How long a trainer that has neither games to play nor steps to take waits for its workers at a time.
const IDLE: Duration = Duration::from_millis(20);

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
pub fn train(request: Request<'_>, interrupted: &AtomicBool, listener: &mut dyn FnMut(Event<'_>)) -> Result<Summary> {
    let mut log = Log::new(listener);
    let outcome = Run::open(request, &mut log).and_then(|mut run| {
        let ending = catch_panic(|| run.go_on(interrupted, &mut log)).map_err(|error| run.salvage(error))?;
        Ok(Summary { progress: run.ledger.progress, device: run.device.to_string(), ending })
    });
    match &outcome {
        Ok(Summary { progress, ending: Ending::Finished, .. }) => log.write(format!("finished at {progress}")),
        Ok(Summary { progress, ending: Ending::Interrupted, .. }) => log.write(format!("interrupted at {progress}")),
        Ok(_) => {}
        Err(error) => log.write(format!("error: {error}")),
    }
    outcome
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
    exchange: Exchange,
    lessons: Option<Lessons>,
    ledger: Ledger,
    clock: Clock,
    draws_plots: bool,
    /// The run's seconds when the plots were last drawn.
    plotted: Option<f64>,
    _lock: File,
}

impl Run {
    fn go_on(&mut self, interrupted: &AtomicBool, log: &mut Log<'_>) -> Result<Ending> {
        let was_finished = self.is_finished() && !self.ledger.has_news();
        while !self.is_finished() && !interrupted.load(Ordering::Relaxed) {
            if self.evaluation_is_due() {
                self.evaluate(log)?;
                if self.plots_are_due() {
                    self.draw_plots(log);
                }
            }
            self.meet_workers(log)?;
            if self.has_lessons_left() { self.lesson(interrupted) } else { self.round(interrupted) }?;
            log.report(Event::Advanced(&self.ledger.progress));
        }
        if self.ledger.has_news() {
            self.evaluate(log)?;
        }
        if self.is_finished() {
            self.exchange.close(&self.folder)?;
        }
        if !was_finished || !report::is_up_to_date(&self.folder) {
            self.draw_plots(log);
        }
        Ok(match self.is_finished() {
            _ if was_finished => Ending::AlreadyFinished,
            true => Ending::Finished,
            false => Ending::Interrupted,
        })
    }

    /// After a failure the trainer's state cannot be trusted, but the finished games can.
    fn salvage(&mut self, error: Error) -> Error {
        let games = if self.archive.save().is_ok() { ", with every finished game" } else { "" };
        match self.ledger.checkpoints.checked_sub(1) {
            Some(last) => {
                error.advising(format!("The run can continue from {}{games}.", self.folder.checkpoint(last).display()))
            }
            None => error,
        }
    }

    /// Trains on the games of the rounds before while self-play goes on with the weights from before. Neither sees
    /// the other's result until both are done, so without workers nothing depends on which is quicker.
    fn round(&mut self, interrupted: &AtomicBool) -> Result<()> {
        let (budget, (steps_due, may_play), spent) = (self.config.budget, self.divide_work(), self.spent());
        let stop = || interrupted.load(Ordering::Relaxed) || budget.is_out_of_time(self.clock.seconds());
        let (progress, wanted) = (self.ledger.progress, budget.left(&self.ledger.progress));
        let (plays, longest_play) = (may_play && !wanted.is_nothing(), self.longest_play());
        let network = plays.then(|| self.device.load_in(self.precision, self.trainer.model()));
        // Damage can leave steps due and no game to draw them from.
        let steps = if self.archive.window().positions() > 0 { steps_due } else { 0 };
        let (losses, played) = rayon::join(
            || self.trainer.train(self.archive.window(), steps, spent, &stop),
            || {
                network.map_or(Ok(Round::default()), |network| {
                    let end = self.clock.seconds() + longest_play;
                    self.self_play.round(&*network, progress.steps, wanted, &|| stop() || self.clock.seconds() >= end)
                })
            },
        );
        let (losses, played) = (losses?, played?);
        if !plays && steps == 0 {
            std::thread::sleep(IDLE);
        }

        self.ledger.samples_due -= ((losses.steps + steps_due - steps) * self.config.train.batch_size as u64) as f64;
        self.ledger.interval.add_losses(losses);
        // Workers may have used up the budget that these games were begun for.
        for (game, _) in played.games.into_iter().zip(0..wanted.games) {
            self.ledger.count(&game, self.config.train.reuse);
            self.archive.add(game)?;
        }
        self.ledger.progress.evaluations += played.evaluations;
        self.ledger.interval.cache_hits += played.cache_hits;
        self.ledger.progress.steps = self.trainer.steps();
        self.ledger.progress.seconds = self.clock.seconds();
        Ok(())
    }

    fn evaluate(&mut self, log: &mut Log<'_>) -> Result<()> {
        log.report(Event::Evaluated(&self.evaluate_and_save()?));
        // Neither is needed for going on, and both are done again at the next checkpoint.
        self.thin_out().unwrap_or_else(|error| log.warn(error));
        report::update_tensorboard(&self.folder).unwrap_or_else(|error| log.warn(error));
        Ok(())
    }

    fn thin_out(&mut self) -> Result<()> {
        let surplus = self.config.retention.surplus(self.folder.checkpoint_numbers()?);
        surplus.into_iter().try_for_each(|number| store::remove(&self.folder.checkpoint(number)))?;
        self.archive.retire_shards(self.config.retention.drop_shards, self.ledger.checkpoints - 1)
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
        let id = self.exchange.is_open().then(|| self.exchange.run_id().to_owned());
        let state = RunState { number, progress, samples_due: self.ledger.samples_due, optimiser, shards, id };
        let checkpoint =
            self.model_file(self.trainer.state()?, Some(serde_json::to_value(state).map_err(Error::failure)?));
        self.folder.add_metrics(&metrics)?;
        checkpoint.write(&self.folder.checkpoint(number))?;
        (self.ledger.checkpoints, self.ledger.interval) = (number + 1, Interval::starting_at(progress));
        self.ledger.is_recorded = true;
        Ok(metrics)
    }

    fn model_file(&self, extras: Tensors, run: Option<serde_json::Value>) -> ModelFile {
        let Progress { games, imported_games, steps, .. } = self.ledger.progress;
        let (games, seed, device) = (games + imported_games.round() as u64, self.config.seed, self.device.to_string());
        let origin = Origin { games, steps, seed, device, build: Build::current() };
        ModelFile { model: self.trainer.model().clone(), origin, extras, run }
    }

    /// A single point makes no chart worth its time.
    fn plots_are_due(&self) -> bool {
        self.ledger.checkpoints > 1 && self.plotted.is_none_or(|then| self.clock.seconds() - then >= PLOT_SECONDS)
    }

    /// Charts can be drawn again at any time, so a failure is no reason to stop training.
    fn draw_plots(&mut self, log: &mut Log<'_>) {
        if self.draws_plots
            && let Err(error) = report::plot(std::slice::from_ref(&self.folder), Against::Games, &self.folder.plots())
        {
            log.warn(error);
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
}
