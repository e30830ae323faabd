//! The run's games: the window in memory, and the shards that back it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::checkpoint::ShardEntry;
use super::recovery::{self, ShardReader, Warn};
use crate::config::ReplayConfig;
use crate::game::Rules;
use crate::replay::shard::{self, Digest, Shard};
use crate::replay::{PlayedGame, SharedWindow, Window};
use crate::store::{self, RunFolder};
use crate::{Error, Result, Stop};

/// How the names of the shards that the trainer plays itself begin.
const OWN: &str = "main-";

pub fn own_name(number: u64) -> String {
    format!("{OWN}{number:06}.h5")
}

pub fn own_number(name: &str) -> Option<u64> {
    name.strip_prefix(OWN)?.strip_suffix(".h5")?.parse::<u32>().ok().map(u64::from)
}

/// Many workers make millions of shards, more than a checkpoint can list or a folder should hold.
const MOST_LISTED: usize = if cfg!(test) { 5 } else { 10_000 };

pub struct Archive {
    folder: RunFolder,
    reader: ShardReader,
    config: ReplayConfig,
    /// The run's id, which workers write into their shards.
    id: String,
    window: Arc<SharedWindow>,
    /// In the order in which they were counted.
    shards: Vec<ShardEntry>,
    names: HashSet<String>,
    digests: HashSet<Digest>,
    /// How many of them the latest checkpoint lists.
    checkpointed: usize,
    /// Games that are in the window and in no shard yet.
    unsaved: Vec<PlayedGame>,
}

impl Archive {
    /// The archive of a run with this `id` that has no game yet.
    pub fn new(reader: ShardReader, config: &ReplayConfig, id: &str) -> Self {
        Self {
            folder: reader.folder.clone(),
            reader,
            config: config.clone(),
            id: id.to_owned(),
            window: SharedWindow::new(Window::new(config, 0)),
            shards: Vec::new(),
            names: HashSet::new(),
            digests: HashSet::new(),
            checkpointed: 0,
            unsaved: Vec::new(),
        }
    }

    /// Fills the window as it was after `played` positions from a checkpoint's `shards`, reading no more than it needs.
    pub fn restore(&mut self, mut shards: Vec<ShardEntry>, played: u64, stop: &Stop, warn: Warn<'_>) -> Result<()> {
        let needed = shards.split_off(outside(&shards, self.config.window(played)));
        let before_window = played.saturating_sub(needed.iter().map(|shard| shard.positions).sum());
        self.window = SharedWindow::new(Window::new(&self.config, before_window));
        for mut entry in needed {
            stop.check()?;
            let path = self.folder.shard(&entry.name);
            let shard = if path.exists() {
                self.reader.read(&path, warn)?
            } else {
                warn(Error::input(format!("{} is missing, so the window lacks its games", path.display())));
                None
            };
            entry.digest = shard.as_ref().map(|shard| shard.digest).or(entry.digest);
            shard.into_iter().flat_map(|shard| shard.games).for_each(|game| self.window.add(game));
            // One that is lost stays listed, so that it would not count again if somebody brought it back.
            shards.push(entry);
        }
        self.names = shards.iter().map(|shard| shard.name.clone()).collect();
        self.digests = shards.iter().filter_map(|shard| shard.digest).collect();
        self.checkpointed = shards.len();
        self.shards = shards;
        Ok(())
    }

    /// Takes in the shards that were written after the checkpoint, and shows each to `count`.
    pub fn adopt_new_shards(&mut self, mut count: impl FnMut(&Shard), stop: &Stop, warn: Warn<'_>) -> Result<()> {
        let mut names = self.folder.shard_names()?;
        names.retain(|name| !self.names.contains(name));
        // The window must end with the newest games, whoever has played them.
        names.sort_by_cached_key(|name| store::written(&self.folder.shard(name)));
        for name in names {
            stop.check()?;
            if let Some(shard) = self.examine(&self.folder.shard(&name), &name, warn)? {
                count(&shard);
                self.enter(name, shard);
            }
        }
        Ok(())
    }

    /// Reads a shard that is to be counted under a `name`. One that may not be is set aside.
    pub fn examine(&self, path: &Path, name: &str, warn: Warn<'_>) -> Result<Option<Shard>> {
        let Some(shard) = self.reader.read(path, warn)? else { return Ok(None) };
        let fault = match &shard.delivery {
            Some(delivery) if delivery.run != self.id => "the shard was played for another run",
            _ if self.names.contains(name) => "a shard of this name has been counted already",
            _ if self.digests.contains(&shard.digest) => "the shard has been counted already, under another name",
            _ => return Ok(Some(shard)),
        };
        recovery::set_aside(&self.folder, path, &Error::input(fault).at(path.display()), warn).map(|()| None)
    }

    /// Lists a shard that lies among the run's own, and puts its games into the window.
    pub fn enter(&mut self, name: String, Shard { games, digest, .. }: Shard) {
        self.list(name, positions(&games), digest);
        games.into_iter().for_each(|game| self.window.add(game));
    }

    pub fn rules(&self) -> &Rules {
        &self.reader.rules
    }

    pub fn window(&self) -> &Arc<SharedWindow> {
        &self.window
    }

    /// Adds a game that the trainer has played itself.
    pub fn add(&mut self, game: PlayedGame) {
        self.unsaved.push(game.clone());
        self.window.add(game);
    }

    pub fn save_full_shards(&mut self) -> Result<()> {
        while self.unsaved.len() >= self.config.shard_games {
            self.write_shard(self.config.shard_games)?;
        }
        Ok(())
    }

    /// Puts every game on disk, and lists the shards.
    pub fn save(&mut self) -> Result<&[ShardEntry]> {
        self.save_full_shards()?;
        if !self.unsaved.is_empty() {
            self.write_shard(self.unsaved.len())?;
        }
        Ok(&self.shards)
    }

    /// Writes the oldest so many unsaved `games`.
    fn write_shard(&mut self, games: usize) -> Result<()> {
        let next = self.shards.iter().rev().find_map(|shard| own_number(&shard.name)).map_or(0, |last| last + 1);
        let is_free = |name: &String| !self.names.contains(name) && !self.folder.shard(name).exists();
        let name = (next..).map(own_name).find(is_free);
        let name = name.expect("the numbers do not run out");
        let digest = shard::write(&self.folder.shard(&name), self.rules(), &self.unsaved[..games], None)?;
        self.list(name, positions(&self.unsaved[..games]), digest);
        self.unsaved.drain(..games);
        Ok(())
    }

    /// After the `checkpoint` of this number, takes old shards off the list: by deleting them if it `drops` them, and
    /// else by moving them into a folder of their own once there are very many. The checkpoint still lists them, so a
    /// crash in between has none counted again.
    pub fn retire_shards(&mut self, drops: bool, checkpoint: usize) -> Result<()> {
        // The checkpoint before must keep its window, in case this one gets damaged.
        let before = std::mem::replace(&mut self.checkpointed, self.shards.len());
        let old = outside(&self.shards[..before], self.window.positions().max(self.config.window(0)));
        if !drops && old < MOST_LISTED {
            return Ok(());
        }
        let shelf = self.folder.shelf(checkpoint);
        for ShardEntry { name, .. } in &self.shards[..old] {
            match self.folder.shard(name) {
                path if drops || !path.exists() => store::remove(&path)?,
                path => store::create_folder(&shelf).and_then(|()| store::rename(&path, &shelf.join(name)))?,
            }
        }
        for shard in self.shards.drain(..old) {
            self.names.remove(&shard.name);
            shard.digest.map(|digest| self.digests.remove(&digest));
        }
        self.checkpointed -= old;
        Ok(())
    }

    fn list(&mut self, name: String, positions: u64, digest: Digest) {
        self.names.insert(name.clone());
        self.digests.insert(digest);
        self.shards.push(ShardEntry { name, positions, digest: Some(digest) });
    }
}

/// How many of the first `shards` are not needed for a window of so many positions.
fn outside(shards: &[ShardEntry], window: u64) -> usize {
    let mut later = 0;
    let fills_window = |shard: &ShardEntry| {
        later += shard.positions;
        later >= window
    };
    shards.iter().rposition(fills_window).unwrap_or(0)
}

pub fn positions(games: &[PlayedGame]) -> u64 {
    games.iter().map(|game| game.samples().count() as u64).sum()
}
