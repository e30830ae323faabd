//! The trainer's side: it publishes weights and takes in shards.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use super::Bulletin;
use crate::nn::file::Tensors;
use crate::pipeline::{Log, Run, recovery};
use crate::replay::shard::{self, Delivery, Shard};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

/// The steps of a round while workers feed the run. Shards are taken only until so many are due. The rest wait, so that
/// the workers see that they are ahead.
const ROUND_STEPS: u64 = 16;

/// Publishing takes at most about this share of the trainer's time.
const PUBLISHING_SHARE: f64 = 0.02;

pub struct Exchange {
    bulletin: Bulletin,
    /// Whether a worker has ever come to the run. Until then nothing is published.
    is_open: bool,
    /// The run's seconds for the next posting, and when the last shard came or the wait for one began.
    next_posting: f64,
    heard: f64,
    /// The shards that have been taken since the trainer last had nothing to learn.
    streak: usize,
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
            next_posting: seconds,
            heard: seconds,
            streak: 0,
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
        if self.steps_due() == 0 {
            self.exchange.streak = 0;
        }
        if began >= self.exchange.next_posting {
            let before = self.clock.seconds();
            self.publish()?;
            let pause = config.interval(began).max((self.clock.seconds() - before) / PUBLISHING_SHARE);
            self.exchange.next_posting = began + pause;
        }
        self.ledger.interval.crew.exchange_seconds += self.clock.seconds() - began;
        let silence = began - self.exchange.heard;
        if !config.trainer_plays && self.steps_due() == 0 && silence > 60.0 * config.patience_minutes {
            self.evaluate(log)?;
            let (run, minutes) = (self.folder.path().display(), config.patience_minutes);
            return Err(Error::failure(format!(
                "the trainer plays no games itself, and no `zerokiln worker {run}` has delivered any for {minutes} minutes"
            )));
        }
        Ok(())
    }

    /// The steps of the next round, and whether the trainer plays in it. Only it can train, so while workers deliver it
    /// plays no more than it has time to spare.
    pub(in crate::pipeline) fn divide_work(&self) -> (u64, bool) {
        match self.steps_due() {
            due if self.exchange.streak > 0 && due > 0 => (due.min(ROUND_STEPS), false),
            due => (due, self.config.workers.trainer_plays),
        }
    }

    /// The longest that the trainer plays in one round. Workers would otherwise wait for it to catch up afterwards.
    pub(in crate::pipeline) fn longest_play(&self) -> f64 {
        if self.exchange.is_open { self.config.workers.interval(self.ledger.progress.seconds) } else { f64::INFINITY }
    }

    /// Its own games alone must not keep the trainer from taking any.
    fn wants_shards(&self) -> bool {
        let has_room = self.steps_due() < ROUND_STEPS || self.exchange.streak == 0;
        has_room && !self.config.budget.left(&self.ledger.progress).is_nothing()
    }

    /// The weights go first, so that whoever reads the bulletin finds them.
    fn publish(&mut self) -> Result<()> {
        let steps = (!self.has_lessons_left()).then_some(self.ledger.progress.steps);
        if steps.is_some() && steps != self.exchange.bulletin.steps {
            store::create_folder(&self.folder.inbox())?;
            self.model_file(Tensors::new(), None).write(&self.folder.published_weights())?;
        }
        let is_behind = self.exchange.streak > 1 && self.steps_due() >= ROUND_STEPS;
        let bulletin = &mut self.exchange.bulletin;
        (bulletin.steps, bulletin.seconds, bulletin.is_behind) = (steps, self.ledger.progress.seconds, is_behind);
        bulletin.post(&self.folder)
    }

    fn take_shards(&mut self, log: &mut Log<'_>) -> Result<()> {
        if self.exchange.waiting.is_empty() && self.wants_shards() {
            self.exchange.waiting = self.folder.inbox_names()?.into();
        }
        while self.wants_shards()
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
        (self.exchange.heard, self.exchange.streak) = (self.clock.seconds(), self.exchange.streak + 1);
        Ok(())
    }
}

fn part(whole: &Delivery, share: f64) -> Delivery {
    Delivery { evaluations: (whole.evaluations as f64 * share) as u64, seconds: whole.seconds * share, ..whole.clone() }
}
