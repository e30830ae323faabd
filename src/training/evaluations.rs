//! Evaluating checkpoints in the background, once they are safe on the disk. This thread alone writes the metrics.

use std::collections::VecDeque;
use std::thread::Scope;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};

use super::assessment::Assessment;
use super::events::{Event, Log};
use super::start::Request;
use crate::error::{catch_panic, unless_interrupted};
use crate::report::TensorBoard;
use crate::run::checkpoint::Checkpoint;
use crate::run::metrics::Metrics;
use crate::scheduler::TICK;
use crate::{Error, ErrorKind, Result, Stop, run, threads};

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
    /// The checkpoint that the last one has to meet.
    start_checkpoint: Option<usize>,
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
    assessment: Assessment<'a>,
    draws_plots: bool,
    plotted: Option<Instant>,
    tensorboard: TensorBoard,
    messages: Sender<Message>,
    cancel: Stop,
}

impl Evaluations {
    /// The checkpoints before the `first` need no evaluation.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        request: &'scope Request<'scope>,
        assessment: Assessment<'scope>,
        first: usize,
        draws_plots: bool,
    ) -> Result<Self> {
        let (queue, numbers) = channel::unbounded();
        let (sender, messages) = channel::unbounded();
        let cancel = Stop::new();
        // In a pool of its own no thread of self-play or training can get caught in a long benchmark.
        let pool = threads::pool(request.config.threads)?;
        let start_checkpoint = assessment.start_checkpoint();
        let mut thread = Evaluating {
            request,
            assessment,
            draws_plots,
            plotted: None,
            tensorboard: TensorBoard::default(),
            messages: sender,
            cancel: cancel.clone(),
        };
        scope.spawn(move || {
            let outcome = catch_panic(|| pool.install(|| numbers.iter().try_for_each(|number| thread.serve(number))));
            if let Err(error) = unless_interrupted(outcome) {
                thread.send(Message::Failed(error));
            }
        });
        Ok(Self { queue, messages, pending: VecDeque::new(), next: first, start_checkpoint, cancel })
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

    /// Whether the `checkpoint` of this number has yet to be read.
    pub fn needs(&self, checkpoint: usize) -> bool {
        self.pending.contains(&checkpoint) || self.start_checkpoint == Some(checkpoint)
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
        let metrics = match Checkpoint::read(folder, &folder.checkpoint(number), registry) {
            Ok(checkpoint) => {
                let warn = &mut |error| drop(self.messages.send(Message::Warning(error)));
                self.assessment.assess(checkpoint, &self.cancel, warn)?
            }
            Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Input) => {
                self.send(Message::Warning(error.advising("That checkpoint gets no line of metrics.")));
                self.send(Message::Evaluated(None));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        folder.add_metrics(&metrics)?;
        // Neither the event files nor the charts are needed for going on, and both are made again next time.
        let added = self.tensorboard.add(folder, &serde_json::json!(metrics));
        added.unwrap_or_else(|error| self.send(Message::Warning(error)));
        let is_last = self.assessment.is_last(&metrics.progress) || self.request.stop.is_requested();
        self.send(Message::Evaluated(Some(Box::new(metrics))));
        // A single point makes no chart worth its time.
        if self.draws_plots && number > 0 && !is_last && self.plotted.is_none_or(|then| then.elapsed() >= PLOT_INTERVAL)
        {
            run::update_plots(folder, registry).unwrap_or_else(|error| self.send(Message::Warning(error)));
            self.plotted = Some(Instant::now());
        }
        Ok(())
    }

    /// Sending fails only once nobody is listening.
    fn send(&self, message: Message) {
        self.messages.send(message).ok();
    }
}
