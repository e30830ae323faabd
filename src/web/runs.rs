//! Runs and studies for the dashboard, read afresh from their folders.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::library::{Entry, Kind, name_of};
use crate::Result;
use crate::pipeline::Run;
use crate::replay::shard;
use crate::report::kernels;
use crate::store::{self, RunFolder};
use crate::study::{Findings, StudyFolder, WIN_RATE};

const RECENT_GAMES: usize = 24;

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

impl Site {
    /// Each with the time of its last change, from which the page knows what to fetch again.
    pub(super) fn runs(&self) -> Value {
        let describe = |Entry { kind, path }: Entry| {
            let run = RunFolder::new(&path);
            // The folder of the checkpoints changes last.
            let written = if kind == Kind::Run { run.checkpoints() } else { path.clone() }.symlink_metadata();
            let changed = written
                .and_then(|file| file.modified())
                .ok()
                .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            let last = self.library.confine(run.metrics()).and_then(|_| run.read_metrics()).unwrap_or_default().pop();
            json!({"name": name_of(&path), "kind": kind, "changed": changed.map(|time| time.as_secs_f64()), "last": last})
        };
        self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Model).map(describe).collect()
    }

    pub(super) fn run(&self, Named { name }: &Named) -> Result<Value> {
        let run = Run::open(name_of(&self.library.folder(Kind::Run, name)?), &self.registry)?;
        let config = run.config();
        let entries: serde_json::Map<_, _> =
            config.entries().into_iter().map(|(key, value)| (key, value.to_string().into())).collect();
        let checkpoints: Vec<_> = run.checkpoints()?.iter().map(|path| name_of(path)).collect();
        Ok(
            json!({"name": name, "game": config.game, "config": entries, "metrics": run.metrics()?, "checkpoints": checkpoints}),
        )
    }

    /// The newest first.
    pub(super) fn recent_games(&self, Named { name }: &Named) -> Result<Value> {
        let run = RunFolder::new(self.library.folder(Kind::Run, name)?);
        let rules = Run::open(run.path(), &self.registry)?.rules().clone();
        let shards = run.shard_names()?.into_iter().map(|name| run.shard(&name));
        let newest = shards.max_by_key(|path| store::written(path));
        let games = newest
            .map(|path| shard::read(&path, &rules, &self.registry))
            .transpose()?
            .map(|shard| shard.games)
            .unwrap_or_default();
        let records = games.into_iter().rev().take(RECENT_GAMES);
        Ok(records.map(|game| game.into_record(&rules).to_json()).collect())
    }

    pub(super) fn kernels(&self, Named { name }: &Named) -> Result<Vec<u8>> {
        kernels::png(&kernels::grid(&self.library.model(name, &self.registry)?.0.first_kernels(), kernels::RGB))
    }

    pub(super) fn study(&self, Named { name }: &Named) -> Result<Value> {
        let folder = StudyFolder::new(self.library.folder(Kind::Study, name)?);
        let findings = match Findings::read(&folder) {
            Ok(findings) => findings,
            // A study that has just begun has no finished run.
            Err(error) => {
                return Ok(json!({"title": name, "variants": [], "tables": [], "warnings": [error.to_string()]}));
            }
        };
        let variants = findings.variants.iter().map(|variant| {
            let curve = variant.curve(WIN_RATE, findings.budget).into_iter();
            let curve: Value =
                curve.map(|(spent, estimate)| json!([spent, estimate.mean, estimate.low, estimate.high])).collect();
            json!({"name": variant.name, "curve": curve})
        });
        let tables = findings.tables().into_iter().filter(|table| !table.rows.is_empty());
        let tables = tables.map(|table| json!({"headings": table.headings, "rows": table.rows}));
        Ok(json!({
            "title": findings.title, "unit": findings.budget.first_limit().0, "warnings": findings.warnings,
            "variants": variants.collect::<Value>(), "tables": tables.collect::<Value>(),
        }))
    }
}
