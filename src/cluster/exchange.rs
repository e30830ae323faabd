//! The trainer's side: it publishes weights and takes in shards.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use super::Heartbeat;
use crate::clock::Clock;
use crate::config::Config;
use crate::nn::Model;
use crate::replay::shard::{self, Delivery, Shard};
use crate::run::archive::Archive;
use crate::run::counters::Counters;
use crate::run::recovery;
use crate::run::recovery::Warn;
use crate::scheduler::UPDATE_STEPS;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

/// Shards are taken only until so many steps wait. The rest stay in the inbox, so that the workers see that they are ahead.
const ENOUGH_STEPS: u64 = UPDATE_STEPS;

/// Publishing takes at most about this fraction of the time.
const PUBLISHING_FRACTION: f64 = 0.02;

pub struct Exchange {
    folder: RunFolder,
    heartbeat: Heartbeat,
    /// Whether a worker has ever come to the run. Until then nothing is published.
    is_open: bool,
    /// The run's seconds for the next posting.
    next_posting: f64,
    /// When the last shard came, or the wait for one began.
    heard: f64,
    /// The shards that have been taken since the learner last had nothing to do.
    streak: usize,
    /// What is left of the last listing of the inbox. It is used up before the next, so every worker gets its turn.
    waiting: VecDeque<String>,
    /// The shards whose trouble has been reported. They are tried again with each listing.
    unreadable: HashSet<String>,
}

/// What a meeting with the workers reads and changes of a run.
pub struct RunParts<'a> {
    pub config: &'a Config,
    /// Fetches the latest weights from their device; `None` while the run has no use for games.
    pub model: Option<&'a dyn Fn() -> Result<Model>>,
    /// The learner's, over the whole run.
    pub steps_begun: u64,
    pub archive: &'a mut Archive,
    pub counters: &'a mut Counters,
    pub clock: &'a Clock,
}

impl RunParts<'_> {
    /// The steps that are due, and that the learner has not begun.
    fn backlog(&self) -> u64 {
        (self.counters.progress.steps + self.counters.steps_due(self.config)).saturating_sub(self.steps_begun)
    }
}

impl Exchange {
    pub fn new(folder: &RunFolder, heartbeat: Heartbeat, seconds: f64) -> Self {
        Self {
            folder: folder.clone(),
            heartbeat,
            is_open: false,
            next_posting: seconds,
            heard: seconds,
            streak: 0,
            waiting: VecDeque::new(),
            unreadable: HashSet::new(),
        }
    }

    pub fn run_id(&self) -> &str {
        &self.heartbeat.run
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Only the trainer can train, so while workers deliver it plays no more than it has time to spare.
    pub fn lets_trainer_play(&self, config: &Config) -> bool {
        config.workers.trainer_plays && self.streak == 0
    }

    /// Takes in the shards that the learner has room for, and posts weights and a heartbeat when they are due.
    pub fn meet(&mut self, mut run: RunParts<'_>, warn: Warn<'_>) -> Result<()> {
        let config = run.config.workers;
        self.is_open = self.is_open || !config.trainer_plays || self.folder.inbox().is_dir();
        if !self.is_open {
            return Ok(());
        }
        let began = run.clock.seconds();
        match run.model {
            Some(_) => self.take_shards(&mut run, warn)?,
            None => self.heard = began,
        }
        if run.backlog() == 0 {
            self.streak = 0;
        }
        if began >= self.next_posting {
            let before = run.clock.seconds();
            self.publish(&run)?;
            let cost = run.clock.seconds() - before;
            self.next_posting = began + config.interval(began).max(cost / PUBLISHING_FRACTION);
        }
        run.counters.interval.workers.exchange_seconds += run.clock.seconds() - began;

        let is_starved = !config.trainer_plays && run.backlog() == 0;
        if is_starved && began - self.heard > 60.0 * config.patience_minutes {
            return Err(Error::failure(format!(
                "the trainer plays no games itself, and no `zerokiln worker {}` has delivered any for {} minutes",
                self.folder.path().display(),
                config.patience_minutes
            )));
        }
        Ok(())
    }

    /// Tells the workers, if there are any, that the run has ended.
    pub fn close(&mut self) -> Result<()> {
        self.heartbeat.ended = true;
        if self.folder.inbox().is_dir() { self.heartbeat.post(&self.folder) } else { Ok(()) }
    }

    /// The weights go first, so that whoever reads the heartbeat finds them.
    fn publish(&mut self, run: &RunParts<'_>) -> Result<()> {
        let progress = run.counters.progress;
        if let Some(model) = run.model.filter(|_| self.heartbeat.steps != Some(progress.steps)) {
            store::create_folder(&self.folder.inbox())?;
            model()?.save(self.folder.published_weights())?;
        }
        self.heartbeat.steps = run.model.map(|_| progress.steps);
        self.heartbeat.seconds = progress.seconds;
        self.heartbeat.is_behind = self.streak > 1 && run.backlog() >= ENOUGH_STEPS;
        self.heartbeat.post(&self.folder)
    }

    /// Its own games alone must not keep the trainer from taking any.
    fn wants_shards(&self, run: &RunParts<'_>) -> bool {
        let has_room = run.backlog() < ENOUGH_STEPS || self.streak == 0;
        has_room && !run.config.budget.left(&run.counters.progress).is_nothing()
    }

    fn take_shards(&mut self, run: &mut RunParts<'_>, warn: Warn<'_>) -> Result<()> {
        if self.waiting.is_empty() && self.wants_shards(run) {
            self.waiting = in_turns(&self.folder.inbox_names()?);
        }
        while self.wants_shards(run)
            && let Some(name) = self.waiting.pop_front()
        {
            let path = self.folder.inbox().join(&name);
            match run.archive.examine(&path, &name, warn) {
                Ok(Some(Shard { delivery: None, .. })) => {
                    let reason = Error::input("the shard is from no worker of this run").at(path.display());
                    recovery::set_aside(&self.folder, &path, &reason, warn)?;
                }
                Ok(Some(shard)) => self.take(&path, name, shard, run)?,
                Ok(None) => {}
                // A listing that lags still shows what has been taken.
                Err(_) if !path.exists() => {}
                Err(error) if self.unreadable.insert(name) => warn(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Once the file is in `replay/`, a restart finds it either listed in the checkpoint or new, and never both.
    fn take(&mut self, path: &Path, name: String, mut shard: Shard, run: &mut RunParts<'_>) -> Result<()> {
        let wanted = run.config.budget.left(&run.counters.progress).games;
        if shard.games.len() as u64 <= wanted {
            store::rename(path, &self.folder.shard(&name))?;
        } else {
            // A budget in games is kept exactly. The rest waits in the inbox for a larger one.
            let fraction = wanted as f64 / shard.games.len() as f64;
            let rest = shard.games.split_off(wanted as usize);
            let left = shard.delivery.as_ref().map(|whole| part(whole, 1.0 - fraction));
            shard.delivery = shard.delivery.map(|whole| part(&whole, fraction));
            let rules = run.archive.rules();
            shard.digest = shard::write(&self.folder.shard(&name), rules, &shard.games, shard.delivery.as_ref())?;
            shard::write(&path.with_extension("rest.h5"), rules, &rest, left.as_ref())?;
            store::remove(path)?;
        }
        run.counters.count_shard(&shard, run.config);
        run.archive.enter(name, shard);
        self.heard = run.clock.seconds();
        self.streak += 1;
        Ok(())
    }
}

/// Puts sorted shards in the order in which to take them: every worker's first, then every worker's second, and so on.
fn in_turns(names: &[String]) -> VecDeque<String> {
    let of_each_worker = names.chunk_by(|a, b| a.split('-').next() == b.split('-').next());
    let mut turns: Vec<_> = of_each_worker.flat_map(|shards| shards.iter().enumerate()).collect();
    turns.sort();
    turns.into_iter().map(|(_, name)| name.clone()).collect()
}

fn part(whole: &Delivery, fraction: f64) -> Delivery {
    let evaluations = (whole.evaluations as f64 * fraction) as u64;
    Delivery { evaluations, seconds: whole.seconds * fraction, ..whole.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_workers_many_shards_do_not_keep_those_of_the_others_waiting() {
        let listed = ["a-7.h5", "a-8.h5", "a-9.h5", "b-0.h5", "c-3.h5", "c-4.h5"];
        let taken = in_turns(&listed.map(str::to_owned));
        assert_eq!(taken, ["a-7.h5", "b-0.h5", "c-3.h5", "a-8.h5", "c-4.h5", "a-9.h5"]);
    }
}
