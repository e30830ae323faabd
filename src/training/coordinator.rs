//! The loop at the top of a run. It does no heavy work itself: it gives orders, counts results and writes files.

use std::sync::Arc;

use super::checkpoint_policy::{CheckpointPolicy, Decision};
use super::evaluations::Evaluations;
use super::events::{Event, Log};
use super::pacing::{Pacing, Status};
use super::supervised::Supervised;
use crate::clock::Clock;
use crate::cluster::{Exchange, RunParts};
use crate::config::{Config, Progress, Schedule, Stage};
use crate::device::Device;
use crate::error::unless_interrupted;
use crate::game::conformance;
use crate::learner::Published;
use crate::nn::{self, Model, Origin, Precision};
use crate::run::archive::Archive;
use crate::run::checkpoint::{Checkpoint, RunState};
use crate::run::counters::Counters;
use crate::scheduler::{PlayOrder, Scheduler, TrainOrder, UPDATE_STEPS};
use crate::selfplay::Network;
use crate::store::{self, RunFolder};
use crate::{Error, Result, Stop};

/// The longest time between two reports of progress, outside lock step.
const REPORT_SECONDS: f64 = 0.25;

/// With so many checkpoints waiting for their evaluation, another would only lengthen the queue.
const MOST_UNEVALUATED: usize = 2;

pub struct Coordinator {
    pub config: Config,
    pub folder: RunFolder,
    pub device: Device,
    /// The precision of self-play.
    pub precision: Precision,
    pub scheduler: Scheduler,
    pub pacing: Pacing,
    pub archive: Archive,
    pub exchange: Exchange,
    pub supervised: Option<Supervised>,
    pub counters: Counters,
    pub clock: Clock,
    pub stop: Stop,
    /// Whether each finished game is replayed, because nobody has tested its rules with the program.
    pub verifies_games: bool,
    /// The learner's latest weights, and the same prepared for self-play once that has needed them.
    pub weights: Published,
    pub network: Option<Network>,
}

impl Coordinator {
    /// Works until the budget is spent or a stop is requested, and ends with everything saved.
    pub fn run(&mut self, evaluations: &mut Evaluations, log: &mut Log<'_>) -> Result<()> {
        if self.counters.checkpoints == 0 {
            self.checkpoint(evaluations, log)?;
        }
        let mut reported = f64::NEG_INFINITY;
        while !self.is_finished() && !self.stop.is_requested() {
            if let Err(error) = self.meet_workers(log).and_then(|()| self.counters.check_can_end(&self.config)) {
                return self.checkpoint(evaluations, log).and(Err(error));
            }
            self.grow_network()?;
            let decision = self.decide_on_checkpoint(evaluations);
            let snapshot = (decision != Decision::GoOn).then(|| self.snapshot()).transpose()?;
            unless_interrupted(self.give_orders())?;

            // The threads are at work, while this one waits for the disk.
            self.archive.save_full_shards()?;
            if let Some(snapshot) = snapshot {
                self.save(snapshot, decision, evaluations, log)?;
            }
            if self.waits_for_evaluations() {
                evaluations.wait_until(MOST_UNEVALUATED, &self.stop, log)?;
            }

            self.wait(evaluations, log)?;
            self.collect()?;
            if self.waits_for_all() || self.counters.progress.seconds - reported >= REPORT_SECONDS {
                reported = self.counters.progress.seconds;
                store::check_in_place(self.folder.path())?;
                log.report(Event::Advanced(&self.counters.progress));
            }
        }
        self.halt()?;
        self.checkpoint(evaluations, log)?;
        if self.is_finished() { self.exchange.close() } else { Ok(()) }
    }

    /// Whether the budget is spent, and a checkpoint says so.
    pub fn is_complete(&self) -> bool {
        self.is_finished() && !self.counters.has_unsaved_progress()
    }

    /// After a failure the learner's state cannot be trusted, but the finished games can.
    pub fn salvage(&mut self, error: Error) -> Error {
        self.scheduler.play(None);
        if let Err(moved) = store::check_in_place(self.folder.path()) {
            return moved;
        }
        // A game that breaks its laws makes nonsense of whatever has failed after it.
        let error = self.count_games().err().unwrap_or(error);
        let games = if self.archive.save().is_ok() { ", with every finished game" } else { "" };
        match self.counters.checkpoints.checked_sub(1) {
            Some(last) => {
                error.advising(format!("The run can continue from {}{games}.", self.folder.checkpoint(last).display()))
            }
            None => error,
        }
    }

    /// Deletes the checkpoints that `[retention]` gives up. It is not needed for going on, so a failure is a warning.
    pub fn thin_out(&self, evaluations: &Evaluations, log: &mut Log<'_>) {
        let thin_out = || {
            let surplus = self.config.retention.surplus(self.folder.checkpoint_numbers()?);
            let mut unneeded = surplus.into_iter().filter(|&number| !evaluations.needs(number));
            unneeded.try_for_each(|number| store::remove(&self.folder.checkpoint(number)))
        };
        thin_out().unwrap_or_else(|error| log.warn(error));
    }

    fn schedule(&self) -> Schedule {
        if self.exchange.is_open() { Schedule::Async } else { self.device.schedule(&self.config) }
    }

    /// Whether all orders are carried out before the next are given.
    fn waits_for_all(&self) -> bool {
        self.schedule() == Schedule::LockStep || self.is_supervised()
    }

    /// Whether it still has imported games to learn.
    fn is_supervised(&self) -> bool {
        self.supervised.is_some() && self.counters.progress.epochs < self.config.records.epochs
    }

    fn spent(&self) -> f64 {
        self.config.spent(&self.counters.progress, self.supervised.is_some())
    }

    fn stage(&self) -> Stage {
        let is_supervised = self.is_supervised();
        let peak = if is_supervised { 1.0 } else { self.config.growth.rate(self.counters.progress.steps) };
        Stage { spent: self.spent(), peak, is_supervised }
    }

    /// Widens and deepens the network, if the config asks for a larger one by now.
    fn grow_network(&mut self) -> Result<()> {
        let steps = self.counters.progress.steps;
        let spent = self.spent();
        if self.config.grow(self.weights.template(), steps, spent).is_none() {
            return Ok(());
        }
        let grown = self.scheduler.halt_learner(|learner| {
            let grown = self.config.grow(&learner.weights().download()?, steps, spent);
            learner.replace_model(grown.expect("it has the shape of the run's model"));
            Ok(learner.weights())
        })?;
        self.count_steps();
        self.take_up(grown);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        let is_out_of_time = self.config.budget.is_out_of_time(self.counters.progress.seconds);
        is_out_of_time || (self.counters.has_caught_up(&self.config) && !self.is_supervised())
    }

    fn meet_workers(&mut self, log: &mut Log<'_>) -> Result<()> {
        let is_supervised = self.is_supervised();
        let progress = self.counters.progress;
        let model = || model_at(progress, &self.weights, &self.config, &self.device);
        let run = RunParts {
            config: &self.config,
            model: (!is_supervised).then_some(&model),
            steps_begun: self.scheduler.steps().begun,
            archive: &mut self.archive,
            counters: &mut self.counters,
            clock: &self.clock,
        };
        self.exchange.meet(run, &mut |error| log.warn(error))
    }

    fn give_orders(&mut self) -> Result<()> {
        let stage = self.stage();
        let is_supervised = self.is_supervised();
        if let Some(supervised) = self.supervised.as_mut().filter(|_| is_supervised) {
            self.scheduler.train(supervised.order(&self.counters.progress, stage, &self.stop)?);
            return Ok(());
        }
        if self.archive.window().positions() == 0 {
            // Damage can leave steps due and no game to draw them from.
            self.counters.drop_due_steps(&self.config);
        }
        let wanted = self.config.budget.left(&self.counters.progress);
        let is_on_cpu = matches!(self.device, Device::Cpu(_));
        let status = Status {
            progress: self.counters.progress,
            steps: self.scheduler.steps(),
            steps_due: self.counters.steps_due(&self.config),
            may_play: !wanted.is_nothing() && self.exchange.lets_trainer_play(&self.config),
            round_evaluations: self.config.round_evaluations(&self.counters.progress),
            may_deepen: is_on_cpu && self.scheduler.spare_threads() > 0 && !self.config.budget.counts_work(),
        };
        let schedule = self.schedule();
        let work = self.pacing.decide(schedule, status);

        let publish_every = if schedule == Schedule::LockStep { u64::MAX } else { UPDATE_STEPS };
        let source = Arc::clone(self.archive.window());
        self.scheduler.train(TrainOrder { source, steps: work.steps, publish_every, stage });
        self.scheduler.set_learner_is_behind(work.learner_is_behind);

        let evaluations = work.evaluations.min(wanted.evaluations);
        let games = self.config.games_to_order(&self.counters.progress);
        let deepening = self.pacing.deepening();
        let order = (evaluations > 0).then(|| PlayOrder { network: self.network(), games, evaluations, deepening });
        self.scheduler.play(order);
        Ok(())
    }

    fn network(&mut self) -> Network {
        let load =
            || Network { evaluator: self.weights.evaluator(self.precision), steps: self.counters.progress.steps };
        self.network.get_or_insert_with(load).clone()
    }

    fn wait(&mut self, evaluations: &mut Evaluations, log: &mut Log<'_>) -> Result<()> {
        if !self.waits_for_all() {
            self.scheduler.wait_for_news()?;
            return evaluations.report(log);
        }
        while !self.scheduler.wait_until_idle()? {
            evaluations.report(log)?;
            if self.stop.is_requested() || self.config.budget.is_out_of_time(self.clock.seconds()) {
                break;
            }
        }
        evaluations.report(log)
    }

    fn collect(&mut self) -> Result<()> {
        self.count_games()?;
        self.count_steps();
        self.counters.progress.seconds = self.clock.seconds();
        Ok(())
    }

    fn count_games(&mut self) -> Result<()> {
        let played = self.scheduler.collect_games();
        // Workers may have used up the budget that these games were begun for.
        let wanted = self.config.budget.left(&self.counters.progress);
        for (game, _) in played.games.into_iter().zip(0..wanted.games) {
            if self.verifies_games {
                conformance::check_game(self.archive.rules(), game.actions(), game.result)?;
            }
            self.counters.count_game(&game, self.archive.rules().kind(), &self.config);
            self.archive.add(game);
        }
        self.counters.progress.evaluations += played.evaluations;
        self.counters.interval.cache_hits += played.cache_hits;
        self.counters.interval.draw_checks += played.draw_checks;
        Ok(())
    }

    fn count_steps(&mut self) {
        let Some(update) = self.scheduler.collect_update() else { return };
        let is_supervised = self.is_supervised();
        match self.supervised.as_mut().filter(|_| is_supervised) {
            Some(supervised) => supervised.count(update.losses.steps, &mut self.counters.progress),
            None => self.counters.record_steps(update.losses.steps, &self.config),
        }
        self.counters.count_losses(update.losses);
        self.take_up(update.weights);
    }

    fn take_up(&mut self, weights: Published) {
        self.weights = weights;
        self.network = None;
    }

    /// Ends all work, and counts what it has brought.
    fn halt(&mut self) -> Result<()> {
        self.scheduler.play(None);
        self.scheduler.halt_learner(|_| Ok(()))?;
        self.scheduler.halt_actors()?;
        self.count_games()?;
        self.count_steps();
        Ok(())
    }

    /// Whether the run waits for evaluations that lag, so that its checkpoints do not depend on timing.
    fn waits_for_evaluations(&self) -> bool {
        self.waits_for_all() && self.config.budget.minutes.is_none()
    }

    fn decide_on_checkpoint(&self, evaluations: &Evaluations) -> Decision {
        let lag = !self.waits_for_evaluations() && evaluations.pending().len() >= MOST_UNEVALUATED;
        CheckpointPolicy { config: &self.config, has_records: self.supervised.is_some() }.decide(&self.counters, lag)
    }

    /// Saves what has changed, and has the latest checkpoint evaluated however many are waiting.
    fn checkpoint(&mut self, evaluations: &mut Evaluations, log: &mut Log<'_>) -> Result<()> {
        if self.counters.has_unsaved_progress() {
            let snapshot = self.snapshot()?;
            self.save(snapshot, Decision::SaveAndEvaluate, evaluations, log)?;
        }
        evaluations.queue(self.counters.checkpoints - 1);
        Ok(())
    }

    /// A checkpoint in memory, as yet without its list of shards. Only the learner has to pause for it.
    fn snapshot(&mut self) -> Result<Checkpoint> {
        let training = self.scheduler.halt_learner(|learner| learner.state())?;
        self.count_steps();
        let progress = self.counters.progress;
        let train = &self.config.train;
        let learning_rate = train.learning_rate * train.rate_factor(progress.steps, self.stage());
        let mut metrics = self.counters.interval.summary(progress);
        metrics.deepening = Some(self.pacing.deepening()).filter(|&deepening| deepening > 1.0);
        metrics.learning_rate = Some(learning_rate);
        metrics.window = Some(self.archive.window().positions());
        let state = RunState {
            number: self.counters.checkpoints,
            progress,
            samples_due: self.counters.samples_due,
            optimiser: train.optimiser,
            shards: Vec::new(),
            id: Some(self.exchange.run_id().to_owned()),
            has_workers: self.exchange.is_open(),
            metrics,
        };
        Ok(Checkpoint { model: model_at(progress, &self.weights, &self.config, &self.device)?, training, state })
    }

    /// The shards go first, so that no checkpoint lists one that is not there.
    fn save(
        &mut self,
        mut checkpoint: Checkpoint,
        decision: Decision,
        evaluations: &mut Evaluations,
        log: &mut Log<'_>,
    ) -> Result<()> {
        let number = checkpoint.state.number;
        let path = self.folder.checkpoint(number);
        checkpoint.state.shards = self.archive.save()?.to_vec();
        checkpoint.write(&path)?;
        self.counters.begin_interval();
        log.report(Event::Saved(&path));

        if decision == Decision::SaveAndEvaluate {
            evaluations.queue(number);
        }
        self.thin_out(evaluations, log);
        self.archive.retire_shards(self.config.retention.drop_shards, number).unwrap_or_else(|error| log.warn(error));
        Ok(())
    }
}

/// The `weights` as a model for a file, which records how it came about.
fn model_at(progress: Progress, weights: &Published, config: &Config, device: &Device) -> Result<Model> {
    let mut model = weights.download()?;
    model.origin = Origin {
        games: progress.games + progress.imported_games.round() as u64,
        steps: progress.steps,
        seed: config.seed,
        device: device.to_string(),
        inherited: weights.template().origin.inherited,
        build: nn::current_build(),
    };
    Ok(model)
}
