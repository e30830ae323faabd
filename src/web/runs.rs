//! Runs and studies for the dashboard, read afresh from their folders.

use std::collections::HashSet;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::library::{Entry, Kind};
use crate::Result;
use crate::config::game_in;
use crate::config::stored_settings;
use crate::replay::shard;
use crate::report::kernels;
use crate::run::{Run, starts};
use crate::store::RunFolder;
use crate::study::{Comparisons, StudyFolder};

const RECENT_GAMES: usize = 24;

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

impl Site {
    pub(super) fn runs(&self) -> Value {
        let entries = self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Model);
        entries.map(|entry| self.listing(&entry)).collect()
    }

    /// From `changed` and `edition` the page knows what to fetch again, and from `born` that another run has taken the name.
    fn listing(&self, Entry { kind, path }: &Entry) -> Value {
        let run = RunFolder::new(path);
        let files = match kind {
            Kind::Run => vec![run.config(), run.metrics(), run.checkpoints(), run.replay()],
            _ => vec![path.clone()],
        };
        let changed = files.iter().filter_map(|file| modified(file)).reduce(f64::max);
        let metrics = self.library.confine(run.metrics()).and_then(|_| run.read_sound_metrics());
        let last = metrics.ok().and_then(|(mut lines, _)| lines.pop());
        let settings = self.library.confine(run.config()).and_then(|_| stored_settings(&run)).unwrap_or_default();
        json!({
            "name": self.library.name_of(path), "kind": kind, "game": game_in(&settings), "last": last,
            "changed": changed, "edition": edition(&run), "born": modified(&run.checkpoint(0)),
        })
    }

    pub(super) fn run(&self, Named { name }: &Named) -> Result<Value> {
        let folder = RunFolder::new(self.library.name_of(&self.library.folder(Kind::Run, name)?));
        let run = Run::open(folder.path(), &self.registry)?;
        let config = run.config();
        let entries: serde_json::Map<_, _> =
            config.entries().into_iter().map(|(key, value)| (key, value.to_string().into())).collect();
        let checkpoints: Vec<_> = run.checkpoints()?.iter().map(|path| self.library.name_of(path)).collect();
        let (metrics, faults) = folder.read_sound_metrics()?;
        let warnings: Vec<_> =
            faults.iter().take(1).map(|fault| format!("Damaged metrics are left out: {fault}")).collect();
        Ok(json!({
            "name": name, "game": config.game, "config": entries, "checkpoints": checkpoints,
            "metrics": metrics, "warnings": warnings, "began_from_model": starts::source_model(&folder).is_some(),
        }))
    }

    /// The newest first.
    pub(super) fn recent_games(&self, Named { name }: &Named) -> Result<Value> {
        let run = RunFolder::new(self.library.folder(Kind::Run, name)?);
        let imported = run.imported_shards()?;
        let run = Run::open(run.path(), &self.registry)?;
        let rules = run.rules().clone();
        let newest = run.shards()?.pop().filter(|path| !imported.contains(path));
        let games = newest
            .map(|path| shard::read(&path, &rules, &self.registry))
            .transpose()?
            .map(|shard| shard.games)
            .unwrap_or_default();
        let records = games.into_iter().rev().take(RECENT_GAMES);
        Ok(records.map(|game| game.into_record(&rules).to_json()).collect())
    }

    pub(super) fn pin(&self, Named { name }: &Named) -> Result<Value> {
        self.library.pin(name).map(Value::from)
    }

    pub(super) fn kernels(&self, Named { name }: &Named) -> Result<Vec<u8>> {
        let model = self.library.read_model(&self.library.locate(name)?)?;
        kernels::png(&kernels::with_legend(&kernels::grid(&model.first_kernels(), kernels::RGB), kernels::RGB)?)
    }

    pub(super) fn study(&self, Named { name }: &Named) -> Result<Value> {
        let folder = StudyFolder::new(self.library.folder(Kind::Study, name)?);
        let comparisons = match Comparisons::read(&folder) {
            Ok(comparisons) => comparisons,
            // A study that has just begun has no finished run.
            Err(error) => {
                return Ok(
                    json!({"title": name, "keys": [], "variants": [], "tables": [], "warnings": [error.to_string()]}),
                );
            }
        };
        let mut seen = HashSet::new();
        let keys = [comparisons.benchmark.key()].into_iter().chain(comparisons.metrics.iter().map(String::as_str));
        let keys: Vec<_> = keys.filter(|&key| seen.insert(key)).collect();
        let mut tables = comparisons.tables();
        tables.extend(comparisons.settings_table());
        let variants = comparisons
            .variants
            .iter()
            .map(|variant| json!({"name": variant.name, "metrics": variant.mean_metrics(&keys, comparisons.budget)}));
        Ok(json!({
            "title": comparisons.title, "warnings": comparisons.warnings, "keys": keys,
            "variants": variants.collect::<Value>(), "tables": tables, "is_provisional": comparisons.is_provisional,
        }))
    }
}

/// A number that changes when a checkpoint is written over, which leaves its folder's time as it was.
fn edition(run: &RunFolder) -> f64 {
    let numbers = run.checkpoint_numbers().unwrap_or_default();
    numbers.into_iter().filter_map(|number| modified(&run.checkpoint(number))).sum()
}

/// In seconds since 1970.
fn modified(path: &Path) -> Option<f64> {
    let time = path.symlink_metadata().and_then(|file| file.modified()).ok()?;
    time.duration_since(UNIX_EPOCH).ok().map(|time| time.as_secs_f64())
}
