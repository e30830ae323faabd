//! A release may replace defaults, but a study must go on with those with which it began.

use toml::Value;

use crate::Result;
use crate::config::{Config, Setting};
use crate::game::Registry;
use crate::nn::{Build, current_build};
use crate::store::RunFolder;
use crate::study::folder::StudyFolder;
use crate::study::plan::{Study, Variant};

/// Keys and sections that say what is trained, how long and where, and so never come from a study's earlier runs.
const BESIDE_THE_RECIPE: [&str; 5] = ["game", "budget", "device", "retention", "slurm"];

impl Study {
    /// If another build has begun the study in this `folder`, the keys that its file leaves out keep the values of its
    /// runs. Returns how the control's config then differs from a new one, in words.
    pub fn keep_defaults_of(&mut self, folder: &StudyFolder, registry: &Registry) -> Result<Vec<String>> {
        let first_run = |variant: &Variant| folder.run(&variant.folder(), self.protocol.seed(0));
        if !self.variants.iter().map(first_run).any(|run| was_begun_by_another_build(&run)) {
            return Ok(Vec::new());
        }
        let as_new = self.variants.clone();
        let outdated = |variant: &Variant| {
            let saved = Config::of_run(&first_run(variant), registry).ok()?;
            Some(outdated_defaults(variant, &saved))
        };
        let with_kept_defaults = |variant: &Variant| {
            // A variant that has been added has no run yet, and follows the first of its base that has.
            let siblings = as_new.iter().filter(|other| other.base == variant.base);
            let mut kept = [variant].into_iter().chain(siblings).find_map(outdated).unwrap_or_default();
            kept.retain(|(key, _)| !variant.chosen_keys.contains(key));
            let config =
                Config::builder().layer(variant.config.choices()).layer(as_settings(kept)).build(registry)?.pinned();
            Ok(Variant { config, ..variant.clone() })
        };
        self.variants = as_new.iter().map(with_kept_defaults).collect::<Result<_>>()?;
        Ok(self.variants[0].config.differences_from(&as_new[0].config))
    }
}

fn was_begun_by_another_build(run: &RunFolder) -> bool {
    let first_start = run.read_starts().unwrap_or_default().into_iter().next();
    let build = first_start.and_then(|start| serde_json::from_value::<Build>(start).ok());
    build.is_some_and(|build| build != current_build())
}

/// The values of a `variant`'s `saved` config that it has not chosen, and would no longer get.
fn outdated_defaults(variant: &Variant, saved: &Config) -> Vec<(String, Value)> {
    let present = variant.config.entries();
    let is_of_recipe = |key: &str| !BESIDE_THE_RECIPE.iter().any(|section| key.split('.').next() == Some(section));
    let is_default = |key: &String| is_of_recipe(key) && !variant.chosen_keys.contains(key);
    saved.entries().into_iter().filter(|entry| is_default(&entry.0) && !present.contains(entry)).collect()
}

fn as_settings(entries: Vec<(String, Value)>) -> Vec<Setting> {
    entries.into_iter().map(|(key, value)| Setting::new(&key, value, "the study's runs")).collect()
}
