//! Evaluating checkpoints in the background, once they are safe on the disk. This thread alone writes the metrics.

use std::collections::VecDeque;
use std::thread::Scope;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};

use super::checkpoint::Checkpoint;
use super::events::{Event, Log};
use super::judge::Judge;
use super::metrics::Metrics;
use super::rating::Rater;
use super::run;
use super::start::Request;
use crate::error::{catch_panic, unless_interrupted};
use crate::scheduler::TICK;
use crate::{Error, ErrorKind, Result, Stop, report, threads};

/// The least time between two drawings of the plots while a run goes on.
const PLOT_INTERVAL: Duration = Duration::from_secs(30);

/// The coordinator's end. Dropping it abandons what has not been evaluated.
pub struct Evaluations {
    queue: Sender<usize>,
    messages: Receiver<Message>,
    /// The numbers of the checkpoints that have been queued and not answered.
    pending: VecDeque<usize>,
    /// The checkpoints below this number have been queued, or need not be.
    next: usize,
    cancel: Stop,
}

enum Message {
    /// For the oldest checkpoint in the queue; `None` if it has been passed over.
    Evaluated(Option<Box<Metrics>>),
    Warning(Error),
    Failed(Error),
}

/// The thread's end.
struct Evaluating<'a> {
    request: &'a Request<'a>,
    judge: Judge,
    rater: Rater<'a>,
    draws_plots: bool,
    plotted: Option<Instant>,
    messages: Sender<Message>,
    cancel: Stop,
}

impl Evaluations {
    /// The checkpoints before the `first` need no evaluation.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        request: &'scope Request<'_>,
        judge: Judge,
        first: usize,
        draws_plots: bool,
    ) -> Result<Self> {
        let (queue, numbers) = channel::unbounded();
        let (sender, messages) = channel::unbounded();
        let cancel = Stop::new();
        // In a pool of its own no thread of self-play or training can get caught in a long benchmark.
        let pool = threads::pool(request.config.threads)?;
        let rater = Rater::resume(request)?;
        let mut thread =
            Evaluating { request, judge, rater, draws_plots, plotted: None, messages: sender, cancel: cancel.clone() };
        scope.spawn(move || {
            let outcome = catch_panic(|| pool.install(|| numbers.iter().try_for_each(|number| thread.serve(number))));
            if let Err(error) = unless_interrupted(outcome) {
                thread.send(Message::Failed(error));
            }
        });
        Ok(Self { queue, messages, pending: VecDeque::new(), next: first, cancel })
    }

    /// Does nothing for a checkpoint that has been queued or evaluated before.
    pub fn queue(&mut self, checkpoint: usize) {
        if checkpoint < self.next {
            return;
        }
        self.next = checkpoint + 1;
        self.pending.push_back(checkpoint);
        // If the thread has ended, its last message says why.
        self.queue.send(checkpoint).ok();
    }

    pub fn pending(&self) -> &VecDeque<usize> {
        &self.pending
    }

    /// Passes on what the thread has found, without waiting.
    pub fn report(&mut self, log: &mut Log<'_>) -> Result<()> {
        while let Ok(message) = self.messages.try_recv() {
            self.hear(message, log)?;
        }
        Ok(())
    }

    /// Waits until at most so many checkpoints are `left`, or a stop is requested.
    pub fn wait_until(&mut self, left: usize, stop: &Stop, log: &mut Log<'_>) -> Result<()> {
        self.wait(left, &|| stop.is_requested(), log)
    }

    /// Waits until none is left, but for no longer than `time`.
    pub fn wait_for(&mut self, time: Duration, log: &mut Log<'_>) -> Result<()> {
        let began = Instant::now();
        self.wait(0, &|| began.elapsed() >= time, log)
    }

    fn wait(&mut self, left: usize, gives_up: &dyn Fn() -> bool, log: &mut Log<'_>) -> Result<()> {
        while self.pending.len() > left && !gives_up() {
            match self.messages.recv_timeout(TICK) {
                Ok(message) => self.hear(message, log)?,
                Err(error) if error.is_disconnected() => break,
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn hear(&mut self, message: Message, log: &mut Log<'_>) -> Result<()> {
        match message {
            Message::Evaluated(metrics) => {
                self.pending.pop_front();
                metrics.iter().for_each(|metrics| log.report(Event::Evaluated(metrics)));
            }
            Message::Warning(error) => log.warn(error),
            Message::Failed(error) => return Err(error),
        }
        Ok(())
    }
}

impl Drop for Evaluations {
    fn drop(&mut self) {
        self.cancel.request();
    }
}

impl Evaluating<'_> {
    fn serve(&mut self, number: usize) -> Result<()> {
        self.cancel.check()?;
        let Request { folder, registry, .. } = self.request;
        let metrics = match Checkpoint::read(&folder.checkpoint(number), registry) {
            Ok(checkpoint) => self.evaluate(number, checkpoint)?,
            Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Input) => {
                self.send(Message::Warning(error.advising("That checkpoint gets no line of metrics.")));
                self.send(Message::Evaluated(None));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        folder.add_metrics(&metrics)?;
        // Neither the event files nor the charts are needed for going on, and both are made again next time.
        report::update_tensorboard(folder).unwrap_or_else(|error| self.send(Message::Warning(error)));
        let is_last = self.request.config.budget.spent(&metrics.progress) >= 1.0 || self.request.stop.is_requested();
        self.send(Message::Evaluated(Some(Box::new(metrics))));
        // A single point makes no chart worth its time.
        if self.draws_plots && number > 0 && !is_last && self.plotted.is_none_or(|then| then.elapsed() >= PLOT_INTERVAL)
        {
            run::update_plots(folder, registry).unwrap_or_else(|error| self.send(Message::Warning(error)));
            self.plotted = Some(Instant::now());
        }
        Ok(())
    }

    fn evaluate(&mut self, number: usize, Checkpoint { model, state, .. }: Checkpoint) -> Result<Metrics> {
        let began = Instant::now();
        let verdict = self.judge.judge(&model, &self.cancel)?;
        if !verdict.benchmark.concessions.is_empty() {
            // The signal that has stopped the run may also have stopped an engine, whose forfeit must not count.
            self.request.stop.check()?;
        }
        let rating = self.rater.rate(&model, &state, &self.judge.device, &self.cancel)?;
        Ok(Metrics {
            progress: state.progress,
            verdict,
            rating,
            training: state.metrics,
            evaluation_seconds: began.elapsed().as_secs_f64(),
            checkpoint: number,
        })
    }

    /// Sending fails only once nobody is listening.
    fn send(&self, message: Message) {
        self.messages.send(message).ok();
    }
}
