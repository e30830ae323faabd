//! The run's games: the window in memory, and the shards that back it.

use super::checkpoint::ShardEntry;
use crate::Result;
use crate::game::Rules;
use crate::replay::{PlayedGame, ReplayConfig, Window, shard};
use crate::store::RunFolder;

/// The worker's name in the shards that the trainer plays itself.
const OWN_WORKER: &str = "main";

pub struct Archive {
    folder: RunFolder,
    rules: Rules,
    shard_games: usize,
    window: Window,
    shards: Vec<ShardEntry>,
    /// Games that are in the window and in no shard yet.
    unsaved: Vec<PlayedGame>,
}

impl Archive {
    /// Fills the window from the last of the `shards`, reading no more of them than it needs.
    pub fn open(folder: &RunFolder, rules: &Rules, config: &ReplayConfig, shards: Vec<ShardEntry>) -> Result<Self> {
        let played = shards.iter().map(|shard| shard.positions).sum::<u64>();
        let (mut needed, mut skipped) = (&shards[..], 0);
        while let [oldest, rest @ ..] = needed
            && played - skipped - oldest.positions >= config.window(played)
        {
            (needed, skipped) = (rest, skipped + oldest.positions);
        }
        let mut window = Window::new(config, skipped);
        for entry in needed {
            shard::read(&folder.shard(&entry.name), rules)
                .map_err(|error| error.at("the replay window cannot be restored"))?
                .into_iter()
                .for_each(|game| window.add(game));
        }
        Ok(Self {
            folder: folder.clone(),
            rules: rules.clone(),
            shard_games: config.shard_games,
            window,
            shards,
            unsaved: Vec::new(),
        })
    }

    /// Takes in the shards that were written after the checkpoint, and shows each of their games to `count`.
    pub fn adopt_new_shards(&mut self, mut count: impl FnMut(&PlayedGame)) -> Result<()> {
        for name in self.folder.shard_names()? {
            if self.shards.iter().all(|known| known.name != name) {
                let games = shard::read(&self.folder.shard(&name), &self.rules)?;
                self.shards.push(ShardEntry { name, positions: positions(&games) });
                for game in games {
                    count(&game);
                    self.window.add(game);
                }
            }
        }
        Ok(())
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn add(&mut self, game: PlayedGame) -> Result<()> {
        self.unsaved.push(game.clone());
        self.window.add(game);
        if self.unsaved.len() >= self.shard_games {
            self.save()?;
        }
        Ok(())
    }

    /// Puts every game on disk, and lists the shards.
    pub fn save(&mut self) -> Result<&[ShardEntry]> {
        if !self.unsaved.is_empty() {
            let mut names = (self.shards.len()..).map(|number| format!("{OWN_WORKER}-{number:06}.h5"));
            let name = names.find(|name| !self.folder.shard(name).exists()).expect("the numbers do not run out");
            shard::write(&self.folder.shard(&name), &self.rules, &self.unsaved)?;
            self.shards.push(ShardEntry { name, positions: positions(&self.unsaved) });
            self.unsaved.clear();
        }
        Ok(&self.shards)
    }
}

fn positions(games: &[PlayedGame]) -> u64 {
    games.iter().map(|game| game.notes.len() as u64).sum()
}
