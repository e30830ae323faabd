//! The folder that holds the whole state of a run.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{
    Lock, MANIFEST, create_folder, decode, has_been_locked, list, read, remove_unfinished, rename, write_atomically,
};
use crate::{Error, Result};

/// How the names of imported shards begin.
const IMPORTED: &str = "import-";

/// How the names of the folders for old shards end.
const SHELF: &str = ".old";

/// What a run's folder may hold beside its `config.toml`.
const OWN_NAMES: [&str; 11] = [
    "recipe.toml",
    "checkpoints",
    "replay",
    "workers",
    "slurm",
    "plots",
    "tensorboard",
    "set-aside",
    "metrics.jsonl",
    "starts.jsonl",
    "log.txt",
];

/// Where each file of a run lies.
#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
}

impl RunFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn config(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    pub fn recipe(&self) -> PathBuf {
        self.path.join("recipe.toml")
    }

    pub fn metrics(&self) -> PathBuf {
        self.path.join("metrics.jsonl")
    }

    pub fn starts(&self) -> PathBuf {
        self.path.join("starts.jsonl")
    }

    pub fn log(&self) -> PathBuf {
        self.path.join("log.txt")
    }

    pub fn heartbeat(&self) -> PathBuf {
        self.workers().join("bulletin.json")
    }

    pub fn published_weights(&self) -> PathBuf {
        self.workers().join("weights.safetensors")
    }

    /// Where the shards of workers wait for the trainer.
    pub fn inbox(&self) -> PathBuf {
        self.workers().join("inbox")
    }

    pub fn inbox_names(&self) -> Result<Vec<String>> {
        self_play_shards(&self.inbox())
    }

    pub fn plots(&self) -> PathBuf {
        self.path.join("plots")
    }

    pub fn tensorboard(&self) -> PathBuf {
        self.path.join("tensorboard")
    }

    pub fn checkpoint(&self, number: usize) -> PathBuf {
        self.checkpoints().join(format!("{number:06}.safetensors"))
    }

    pub fn shard(&self, name: &str) -> PathBuf {
        self.replay().join(name)
    }

    /// Other programs have a `config.toml` and checkpoints too, so those alone make no run.
    pub fn holds_run(&self) -> bool {
        let has_trained = || self.metrics().is_file() && self.checkpoint_numbers().is_ok_and(|all| !all.is_empty());
        let is_claimed = || has_been_locked(&self.path) && self.replay().is_dir() && self.checkpoints().is_dir();
        self.config().is_file() && (self.starts().is_file() || is_claimed() || has_trained())
    }

    /// The numbers in the names of the checkpoints' files, in ascending order.
    pub fn checkpoint_numbers(&self) -> Result<Vec<usize>> {
        let number = |name: String| {
            let number = name.strip_suffix(".safetensors")?.parse().ok()?;
            self.checkpoint(number).ends_with(name).then_some(number)
        };
        let mut numbers: Vec<_> = list(&self.checkpoints(), "")?.into_iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The names of the shards of self-play.
    pub fn shard_names(&self) -> Result<Vec<String>> {
        self_play_shards(&self.replay())
    }

    /// The list of the imported shards, by which a lost one is noticed.
    pub fn imports(&self) -> PathBuf {
        self.replay().join("imports.json")
    }

    /// Where old shards go after a `checkpoint`, in a run that has very many.
    pub fn shelf(&self, checkpoint: usize) -> PathBuf {
        self.replay().join(format!("{checkpoint:06}{SHELF}"))
    }

    /// The imported ones, and then those of self-play, shelved or not.
    pub fn all_shards(&self) -> Result<Vec<PathBuf>> {
        let mut shards = self.imported_shards()?;
        let shelves = list(&self.replay(), SHELF)?.into_iter().map(|name| self.replay().join(name));
        for folder in shelves.chain([self.replay()]) {
            shards.extend(self_play_shards(&folder)?.into_iter().map(|name| folder.join(name)));
        }
        Ok(shards)
    }

    pub fn imported_shards(&self) -> Result<Vec<PathBuf>> {
        Ok(list(&self.replay(), ".h5")?
            .iter()
            .filter(|name| name.starts_with(IMPORTED))
            .map(|name| self.shard(name))
            .collect())
    }

    pub fn next_imported_shard(&self) -> Result<PathBuf> {
        let mut paths =
            (self.imported_shards()?.len()..).map(|number| self.shard(&format!("{IMPORTED}{number:06}.h5")));
        Ok(paths.find(|path| !path.exists()).expect("the numbers do not run out"))
    }

    /// Refuses a folder that holds something else.
    pub fn check_vacant_or_run(&self) -> Result<()> {
        // Listing comes first, so that a run which begins meanwhile is seen as one.
        let mut names = list(&self.path, "")?.into_iter().filter(|name| !name.starts_with('.'));
        let is_foreign = names.any(|name| !OWN_NAMES.contains(&name.as_str()) || !has_been_locked(&self.path));
        if self.path.join(MANIFEST).exists() || is_foreign && !self.holds_run() {
            return Err(Error::input(format!("{} holds files but no run; choose another folder", self.path.display())));
        }
        Ok(())
    }

    /// Makes the folder ready for one trainer, which owns it until it drops the lock.
    pub fn claim(&self) -> Result<Lock> {
        self.check_vacant_or_run()?;
        let shown = self.path.display();
        // Starting afresh among the remains of a run would overwrite them.
        match self.checkpoint_numbers()?.last() {
            Some(_) if !self.holds_run() => {
                return Err(Error::input(format!(
                    "{shown} has checkpoints but has lost its config.toml; restore it or choose another folder"
                )));
            }
            None if read_lines(&self.metrics())?.len() > 1 => {
                return Err(Error::input(format!(
                    "{shown} has metrics but has lost its checkpoints; restore them or choose another folder"
                )));
            }
            _ => {}
        }
        let lock = Lock::take(&self.path)?;
        [self.checkpoints(), self.replay()].iter().try_for_each(|folder| create_folder(folder))?;
        let needed = [self.path.clone(), self.checkpoints(), self.replay()];
        needed.iter().try_for_each(|folder| remove_unfinished(folder))?;
        // A run can go on whatever has become of these.
        for folder in [self.workers(), self.inbox(), self.plots(), self.tensorboard(), self.path.join("slurm")] {
            remove_unfinished(&folder).ok();
        }
        Ok(lock)
    }

    /// Moves a file to where the run does not look, and returns that place.
    pub fn set_aside(&self, path: &Path) -> Result<PathBuf> {
        let place = self.place_aside(path)?;
        rename(path, &place).map(|()| place)
    }

    fn place_aside(&self, path: &Path) -> Result<PathBuf> {
        let (folder, name) = (self.path.join("set-aside"), path.file_name().unwrap_or_default().to_string_lossy());
        create_folder(&folder)?;
        let mut places =
            std::iter::once(folder.join(&*name)).chain((2..).map(|copy| folder.join(format!("{copy}-{name}"))));
        Ok(places.find(|place| !place.exists()).expect("the numbers do not run out"))
    }

    pub fn read_metrics(&self) -> Result<Vec<serde_json::Value>> {
        read_json_lines(&self.metrics())
    }

    /// The lines that can be read, and what is wrong with each of the others.
    pub fn read_sound_metrics(&self) -> Result<(Vec<serde_json::Value>, Vec<Error>)> {
        let lines = parse_lines(&self.metrics())?;
        let faults = lines.iter().filter_map(|line| line.as_ref().err().cloned()).collect();
        Ok((lines.into_iter().flatten().collect(), faults))
    }

    pub fn read_starts(&self) -> Result<Vec<serde_json::Value>> {
        read_json_lines(&self.starts())
    }

    /// Keeps the metrics of the first so many `checkpoints`. If there are other lines, the whole file is first copied
    /// aside, and the copy's place is returned.
    pub fn trim_metrics(&self, checkpoints: usize) -> Result<Option<PathBuf>> {
        let (path, lines) = (self.metrics(), read_lines(&self.metrics())?);
        let number = |line: &String| serde_json::from_str::<serde_json::Value>(line).ok()?["checkpoint"].as_u64();
        let kept: Vec<_> = lines
            .iter()
            .filter(|line| number(line).is_some_and(|number| number < checkpoints as u64))
            .cloned()
            .collect();
        if kept.len() == lines.len() {
            return Ok(None);
        }
        let copy = self.place_aside(&path)?;
        write_lines(&copy, &lines)?;
        write_lines(&path, &kept)?;
        Ok(Some(copy))
    }

    pub fn add_metrics(&self, record: &impl Serialize) -> Result<()> {
        append(&self.metrics(), record)
    }

    pub fn add_start(&self, record: &impl Serialize) -> Result<()> {
        append(&self.starts(), record)
    }

    pub fn checkpoints(&self) -> PathBuf {
        self.path.join("checkpoints")
    }

    fn workers(&self) -> PathBuf {
        self.path.join("workers")
    }

    pub fn replay(&self) -> PathBuf {
        self.path.join("replay")
    }
}

fn self_play_shards(folder: &Path) -> Result<Vec<String>> {
    Ok(list(folder, ".h5")?.into_iter().filter(|name| !name.starts_with(IMPORTED)).collect())
}

fn read_lines(path: &Path) -> Result<Vec<String>> {
    let text = if path.exists() { decode(&read(path)?) } else { String::new() };
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect())
}

fn read_json_lines(path: &Path) -> Result<Vec<serde_json::Value>> {
    parse_lines(path)?.into_iter().collect()
}

fn parse_lines(path: &Path) -> Result<Vec<Result<serde_json::Value>>> {
    let parse = |(line, number): (&String, usize)| {
        serde_json::from_str(line).map_err(|error| Error::input(format!("{}, line {number}: {error}", path.display())))
    };
    Ok(read_lines(path)?.iter().zip(1..).map(parse).collect())
}

fn write_lines(path: &Path, lines: &[String]) -> Result<()> {
    write_atomically(path, lines.iter().flat_map(|line| [line, "\n"]).collect::<String>().as_bytes())
}

/// These files are small, and writing them afresh means that no reader ever meets half a line.
fn append(path: &Path, record: &impl Serialize) -> Result<()> {
    let mut lines = read_lines(path)?;
    lines.push(serde_json::to_string(record).map_err(|error| Error::unwritable(path, error))?);
    write_lines(path, &lines)
}
