//! The trainer's side: it publishes weights and takes in shards.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use super::Bulletin;
use crate::nn::file::Tensors;
use crate::pipeline::{Log, Run, recovery};
use crate::replay::shard::{self, Delivery, Shard};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

/// Shards are taken until this many steps are due. The rest wait, so that rounds stay short and the workers see that
/// they are ahead.
const ROUND_STEPS: u64 = 32;

pub struct Exchange {
    bulletin: Bulletin,
    /// Whether a worker has ever come to the run. Until then nothing is published.
    is_open: bool,
    /// The run's seconds at the last posting, and when the last shard came.
    posted: Option<f64>,
    heard: f64,
    /// What is left of the last listing of the inbox. It is used up before the next, so every worker gets its turn.
    waiting: VecDeque<String>,
    /// The shards whose trouble has been reported. They are tried again with each listing.
    unreadable: HashSet<String>,
}

impl Exchange {
    pub fn new(bulletin: Bulletin, seconds: f64) -> Self {
        Self {
            bulletin,
            is_open: false,
            posted: None,
            heard: seconds,
            waiting: VecDeque::new(),
            unreadable: HashSet::new(),
        }
    }

    pub fn run_id(&self) -> &str {
        &self.bulletin.run
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn has_backlog(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Tells the workers, if there are any, that the run has ended.
    pub fn close(&mut self, folder: &RunFolder) -> Result<()> {
        self.bulletin.ended = true;
        if folder.inbox().is_dir() { self.bulletin.post(folder) } else { Ok(()) }
    }
}

impl Run {
    /// What the trainer does for its workers between two rounds.
    pub(in crate::pipeline) fn meet_workers(&mut self, log: &mut Log<'_>) -> Result<()> {
        let (config, began) = (self.config.workers, self.clock.seconds());
        self.exchange.is_open = self.exchange.is_open || !config.trainer_plays || self.folder.inbox().is_dir();
        if !self.exchange.is_open {
            return Ok(());
        }
        if self.has_lessons_left() {
            self.exchange.heard = began;
        } else {
            self.take_shards(log)?;
        }
        if self.exchange.posted.is_none_or(|then| began - then >= config.exchange_seconds) {
            self.publish()?;
            self.exchange.posted = Some(began);
        }
        self.ledger.interval.crew.exchange_seconds += self.clock.seconds() - began;
        let is_idle = !config.trainer_plays && self.steps_due() == 0;
        if is_idle && began - self.exchange.heard > 60.0 * config.patience_minutes {
            self.evaluate(log)?;
            let (run, minutes) = (self.folder.path().display(), config.patience_minutes);
            return Err(Error::failure(format!(
                "the trainer plays no games itself, and no `zerokiln worker {run}` has delivered any for {minutes} minutes"
            )));
        }
        Ok(())
    }

    /// The weights go first, so that whoever reads the bulletin finds them.
    fn publish(&mut self) -> Result<()> {
        let steps = (!self.has_lessons_left()).then_some(self.ledger.progress.steps);
        if steps.is_some() && steps != self.exchange.bulletin.steps {
            store::create_folder(&self.folder.inbox())?;
            self.model_file(Tensors::new(), None).write(&self.folder.published_weights())?;
        }
        (self.exchange.bulletin.steps, self.exchange.bulletin.is_behind) = (steps, self.exchange.has_backlog());
        self.exchange.bulletin.post(&self.folder)
    }

    fn take_shards(&mut self, log: &mut Log<'_>) -> Result<()> {
        if self.exchange.waiting.is_empty() {
            self.exchange.waiting = self.folder.inbox_names()?.into();
        }
        while self.steps_due() < ROUND_STEPS
            && !self.config.budget.left(&self.ledger.progress).is_nothing()
            && let Some(name) = self.exchange.waiting.pop_front()
        {
            let path = self.folder.inbox().join(&name);
            match self.archive.examine(&path, &name, &mut |error| log.warn(error)) {
                Ok(Some(Shard { delivery: None, .. })) => {
                    let reason = Error::input("the shard is from no worker of this run").at(path.display());
                    recovery::set_aside(&self.folder, &path, &reason, &mut |error| log.warn(error))?;
                }
                Ok(Some(shard)) => self.take(&path, name, shard)?,
                Ok(None) => {}
                // A listing that lags still shows what has been taken.
                Err(_) if !path.exists() => {}
                Err(error) if self.exchange.unreadable.insert(name) => log.warn(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Once the file is in `replay/`, a restart finds it either listed in the checkpoint or new, and never both.
    fn take(&mut self, path: &Path, name: String, mut shard: Shard) -> Result<()> {
        let wanted = self.config.budget.left(&self.ledger.progress).games;
        if shard.games.len() as u64 <= wanted {
            store::rename(path, &self.folder.shard(&name))?;
        } else {
            // A budget in games is kept exactly. The rest waits in the inbox for a larger one.
            let (rules, rest) = (self.trainer.model().rules(), shard.games.split_off(wanted as usize));
            let share = wanted as f64 / (shard.games.len() + rest.len()) as f64;
            let [own, left] = [share, 1.0 - share].map(|share| shard.delivery.as_ref().map(|whole| part(whole, share)));
            shard::write(&self.folder.shard(&name), rules, &shard.games, own.as_ref())?;
            shard::write(&path.with_extension("rest.h5"), rules, &rest, left.as_ref())?;
            store::remove(path)?;
            shard.delivery = own;
        }
        self.ledger.count_shard(&shard, self.config.train.reuse);
        self.archive.enter(name, shard.games);
        self.exchange.heard = self.clock.seconds();
        Ok(())
    }
}

fn part(whole: &Delivery, share: f64) -> Delivery {
    Delivery { evaluations: (whole.evaluations as f64 * share) as u64, seconds: whole.seconds * share, ..whole.clone() }
}
