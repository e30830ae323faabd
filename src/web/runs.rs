//! Runs and studies for the dashboard, read afresh from their folders.

use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Site;
use super::library::{Entry, Kind, name_of};
use crate::Result;
use crate::config::{game_in, settings};
use crate::nn::Model;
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
    pub(super) fn runs(&self) -> Value {
        let entries = self.library.entries().into_iter().filter(|entry| entry.kind != Kind::Model);
        entries.map(|entry| self.listing(&entry)).collect()
    }

    /// From `changed` the page knows what to fetch again, and from `born` that another run has taken the name.
    fn listing(&self, Entry { kind, path }: &Entry) -> Value {
        let run = RunFolder::new(path);
        let files = match kind {
            Kind::Run => vec![run.config(), run.metrics(), run.checkpoints(), run.replay()],
            _ => vec![path.clone()],
        };
        let changed = files.iter().filter_map(|file| modified(file)).reduce(f64::max);
        let metrics = self.library.confine(run.metrics()).and_then(|_| run.read_sound_metrics());
        let last = metrics.ok().and_then(|(mut lines, _)| lines.pop());
        let settings = self.library.confine(run.config()).and_then(|_| settings::read_stored(&run)).unwrap_or_default();
        json!({
            "name": name_of(path), "kind": kind, "game": game_in(&settings), "last": last,
            "changed": changed, "born": modified(&run.checkpoint(0)),
        })
    }

    pub(super) fn run(&self, Named { name }: &Named) -> Result<Value> {
        let folder = RunFolder::new(name_of(&self.library.folder(Kind::Run, name)?));
        let run = Run::open(folder.path(), &self.registry)?;
        let config = run.config();
        let entries: serde_json::Map<_, _> =
            config.entries().into_iter().map(|(key, value)| (key, value.to_string().into())).collect();
        let checkpoints: Vec<_> = run.checkpoints()?.iter().map(|path| name_of(path)).collect();
        let (metrics, faults) = folder.read_sound_metrics()?;
        let warnings: Vec<_> =
            faults.iter().take(1).map(|fault| format!("Damaged metrics are left out: {fault}")).collect();
        Ok(json!({
            "name": name, "game": config.game, "config": entries, "checkpoints": checkpoints,
            "metrics": metrics, "warnings": warnings,
        }))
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
        let model = Model::load(self.library.locate(name)?, &self.registry)?;
        kernels::png(&kernels::grid(&model.first_kernels(), kernels::RGB))
    }

    pub(super) fn study(&self, Named { name }: &Named) -> Result<Value> {
        let folder = StudyFolder::new(self.library.folder(Kind::Study, name)?);
        let findings = match Findings::read(&folder) {
            Ok(findings) => findings,
            // A study that has just begun has no finished run.
            Err(error) => {
                return Ok(
                    json!({"title": name, "keys": [], "variants": [], "analysis": [], "tables": [], "warnings": [error.to_string()]}),
                );
            }
        };
        let keys: Vec<_> = [WIN_RATE].into_iter().chain(findings.metrics.iter().map(String::as_str)).collect();
        // The page draws `metrics`. `curve` and `unit` are part of the released route.
        let variants = findings.variants.iter().map(|variant| {
            let curve = variant.curve(WIN_RATE, findings.budget).into_iter();
            let curve: Value =
                curve.map(|(spent, estimate)| json!([spent, estimate.mean, estimate.low, estimate.high])).collect();
            json!({"name": variant.name, "curve": curve, "metrics": variant.mean_metrics(&keys, findings.budget)})
        });
        // Its `tables` are the runs' own benchmarks and the second opinions, in this order.
        let [analysis, tables] = [findings.analysis(), findings.details()].map(|tables| json!(tables));
        Ok(json!({
            "title": findings.title, "unit": findings.budget.first_limit().0, "warnings": findings.warnings,
            "keys": keys, "variants": variants.collect::<Value>(), "analysis": analysis, "tables": tables,
        }))
    }
}

/// In seconds since 1970.
fn modified(path: &Path) -> Option<f64> {
    let time = path.symlink_metadata().and_then(|file| file.modified()).ok()?;
    time.duration_since(UNIX_EPOCH).ok().map(|time| time.as_secs_f64())
}
