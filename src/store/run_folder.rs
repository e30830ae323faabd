//! The folder that holds the whole state of a run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{LOCK, MANIFEST, UNFINISHED, create_folder, holds_files, list, lock, read_text, write_atomically};
use crate::{Error, Result};

/// How the names of imported shards begin.
const IMPORTED: &str = "import-";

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

    pub fn metrics(&self) -> PathBuf {
        self.path.join("metrics.jsonl")
    }

    pub fn starts(&self) -> PathBuf {
        self.path.join("starts.jsonl")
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

    /// Other programs have a `config.toml` too, so that alone makes no run.
    pub fn holds_run(&self) -> bool {
        self.config().is_file() && (self.checkpoints().is_dir() || self.path.join(LOCK).exists())
    }

    pub fn latest_checkpoint(&self) -> Result<Option<PathBuf>> {
        Ok(self.all_checkpoints()?.pop())
    }

    /// The oldest first.
    pub fn all_checkpoints(&self) -> Result<Vec<PathBuf>> {
        let names = list(&self.checkpoints(), ".safetensors")?.into_iter();
        let numbered = names.filter_map(|name| Some((name.strip_suffix(".safetensors")?.parse::<u64>().ok()?, name)));
        Ok(numbered.collect::<BTreeMap<_, _>>().into_values().map(|name| self.checkpoints().join(name)).collect())
    }

    /// Those of self-play.
    pub fn shard_names(&self) -> Result<Vec<String>> {
        Ok(list(&self.replay(), ".h5")?.into_iter().filter(|name| !name.starts_with(IMPORTED)).collect())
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

    /// Makes the folder ready for one trainer, which owns it until it drops the returned file.
    pub fn claim(&self) -> Result<File> {
        let shown = self.path.display();
        if self.path.join(MANIFEST).exists()
            || !self.holds_run() && !self.path.join(LOCK).exists() && holds_files(&self.path)?
        {
            return Err(Error::input(format!("{shown} holds files but no run; choose another folder with --run")));
        }
        // Starting afresh among the remains of a run would overwrite them.
        match self.latest_checkpoint()? {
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
        let file = lock(&self.path)?;
        for folder in [self.checkpoints(), self.replay()] {
            create_folder(&folder)?;
            for leftover in list(&folder, UNFINISHED)?.into_iter().map(|name| folder.join(name)) {
                fs::remove_file(&leftover).map_err(|error| Error::unwritable(&leftover, error))?;
            }
        }
        Ok(file)
    }

    pub fn read_metrics(&self) -> Result<Vec<serde_json::Value>> {
        read_json_lines(&self.metrics())
    }

    pub fn read_starts(&self) -> Result<Vec<serde_json::Value>> {
        read_json_lines(&self.starts())
    }

    /// Keeps the first `lines` of the metrics.
    pub fn trim_metrics(&self, lines: usize) -> Result<()> {
        let mut kept = read_lines(&self.metrics())?;
        if kept.len() <= lines {
            return Ok(());
        }
        kept.truncate(lines);
        write_lines(&self.metrics(), &kept)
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

    fn replay(&self) -> PathBuf {
        self.path.join("replay")
    }
}

fn read_lines(path: &Path) -> Result<Vec<String>> {
    let text = if path.exists() { read_text(path)? } else { String::new() };
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect())
}

fn read_json_lines(path: &Path) -> Result<Vec<serde_json::Value>> {
    let parse = |(line, number): (&String, usize)| {
        serde_json::from_str(line).map_err(|error| Error::input(format!("{}, line {number}: {error}", path.display())))
    };
    read_lines(path)?.iter().zip(1..).map(parse).collect()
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
