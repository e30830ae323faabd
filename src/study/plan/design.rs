//! From a study file to the checked config of each variant.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use toml::Value;

use super::file::{StudyFile, settings_of};
use super::protocol::{Measure, Protocol};
use super::variant::{Variant, folder_of};
use crate::config::document::Entry;
use crate::config::{Budget, Setting, SlurmConfig};
use crate::game::Registry;
use crate::{Error, Result};

const OWN_KEYS: [&str; 3] = ["control", "metrics", "variants"];
pub const USUAL_SEEDS: usize = 3;
pub const MAX_VARIANTS: usize = 256;

#[derive(Clone)]
pub struct Study {
    /// The file that describes it.
    pub file: PathBuf,
    pub title: String,
    pub protocol: Protocol,
    /// Keys of the metrics to report beside the win rate.
    pub metrics: Vec<String>,
    /// The control comes first.
    pub variants: Vec<Variant>,
}

/// A variant's name and its own settings.
pub type Draft = (String, Vec<Setting>);

impl Study {
    /// Reads and checks a study file, to every variant of which the `overrides` apply last.
    pub fn read(path: &Path, overrides: &[Setting], registry: &Registry) -> Result<Self> {
        let file = StudyFile::read(path, &OWN_KEYS, overrides, registry)?;
        let metrics = file.metrics()?;
        let budget = file.budget()?;
        let drafts = drafts(&file.root)?.into_iter();
        let mut variants = drafts.map(|(name, own)| file.variant(&name, &own, &budget)).collect::<Result<Vec<_>>>()?;
        let control = find_control(&file.root, variants.iter().map(|variant| variant.name.as_str()))?;
        variants[..=control].rotate_right(1);
        let protocol = file.protocol(USUAL_SEEDS, &variants)?;
        let study = Self { file: path.to_owned(), title: file.title()?, protocol, metrics, variants };
        study.check().map_err(|error| error.at(&file.root.origin))?;
        Ok(study)
    }

    /// Refuses variants that cannot be kept apart, or not be compared.
    pub fn check(&self) -> Result<()> {
        check_folders(self.variants.iter().map(|variant| variant.name.as_str()))?;
        match self.variants.iter().find(|variant| variant.config.game != self.variants[0].config.game) {
            Some(Variant { name, .. }) if self.protocol.measure == Measure::Elo => {
                Err(Error::input(format!("Elo needs one game for all variants, but `{name}` plays another")))
            }
            _ => Ok(()),
        }
    }

    pub fn budget(&self) -> Budget {
        self.variants[0].config.budget
    }

    /// The keys that some variant sets, and in which the variants differ.
    pub fn varied_keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for key in self.variants.iter().flat_map(|variant| &variant.keys).map(String::as_str) {
            let differs = |variant: &Variant| variant.value_of(key) != self.variants[0].value_of(key);
            if !keys.contains(&key) && self.variants.iter().any(differs) {
                keys.push(key);
            }
        }
        keys
    }

    /// The one request for resources that a job array can make.
    pub fn slurm(&self) -> Result<&SlurmConfig> {
        let slurm = &self.variants[0].config.slurm;
        match self.variants.iter().find(|variant| variant.config.slurm != *slurm) {
            Some(other) => {
                Err(Error::input(format!("variant `{}` has slurm.* keys of its own; move them to [set]", other.name)))
            }
            None => Ok(slurm),
        }
    }
}

/// Refuses variants whose `names` would give them one folder.
pub fn check_folders<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut taken = HashMap::new();
    for name in names {
        let folder = folder_of(name);
        if let Some(other) = taken.insert(folder.to_ascii_lowercase(), name) {
            return Err(Error::input(format!("the variants `{other}` and `{name}` would share the folder {folder}")));
        }
    }
    Ok(())
}

/// The place among the variants' `names` of the one that a `file` makes the control, which by default is the first.
pub fn find_control<'a>(file: &Entry, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize> {
    let Some(control) = file.child("control") else { return Ok(0) };
    let name = control.value.as_str().ok_or_else(|| control.mistake("the name of a variant"))?;
    let place = names.clone().position(|other| other.eq_ignore_ascii_case(name));
    place.ok_or_else(|| Error::unknown("variant", name, names).at(&control.origin))
}

pub fn drafts(file: &Entry) -> Result<Vec<Draft>> {
    match (file.child("vary"), file.child("variants")) {
        (Some(grid), None) if !grid.children.is_empty() => grid_points(&settings_of(Some(grid))?),
        (None, Some(named)) if named.children.len() > MAX_VARIANTS => {
            Err(Error::input(format!("there are more than {MAX_VARIANTS} variants")).at(&named.origin))
        }
        (None, Some(named)) if !named.children.is_empty() => {
            named.children.iter().map(|table| Ok((table.name.clone(), settings_of(Some(table))?))).collect()
        }
        _ => Err(Error::input("a study needs either keys under [vary] or tables such as [variants.no-flip]")
            .at(&file.origin)),
    }
}

/// A value as a variant's name has it.
pub fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Every combination of the `axes`' values; the last axis changes fastest.
fn grid_points(axes: &[Setting]) -> Result<Vec<Draft>> {
    let short = |key: &'_ str| key.rsplit('.').next().unwrap_or(key).to_owned();
    let mut points: Vec<Draft> = vec![Draft::default()];
    for Setting { key, value, origin } in axes {
        let values = value.as_array().filter(|values| !values.is_empty());
        let values =
            values.ok_or_else(|| Error::input(format!("`{key}` must list its values, such as [0, 1]")).at(origin))?;
        if points.len() * values.len() > MAX_VARIANTS {
            return Err(Error::input(format!("the grid has more than {MAX_VARIANTS} points")).at(origin));
        }
        let extend = |(name, settings): &Draft, value: &Value| {
            let comma = if name.is_empty() { "" } else { ", " };
            let name = format!("{name}{comma}{}={}", short(key), shown(value));
            (name, [&settings[..], &[Setting::new(key, value.clone(), origin)]].concat())
        };
        points = points.iter().flat_map(|point| values.iter().map(|value| extend(point, value))).collect();
    }
    Ok(points)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn study(text: &str) -> Result<Study> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("small.toml"), "network.channels = 8\nbudget.minutes = 9").unwrap();
        std::fs::write(folder.path().join("s.toml"), text).unwrap();
        Study::read(&folder.path().join("s.toml"), &[], &crate::games::registry())
    }

    fn names(study: &Study) -> Vec<&str> {
        study.variants.iter().map(|variant| variant.name.as_str()).collect()
    }

    #[test]
    fn a_grid_has_every_combination_on_the_studys_budget() {
        let text = "base = 'small.toml'\ngames = 5\n[vary]\nsearch.radius = [2, 1]\n'augment.flip' = [true, false]";
        let grid = study(text).unwrap();
        assert_eq!(names(&grid)[..3], ["radius=2, flip=true", "radius=2, flip=false", "radius=1, flip=true"]);
        let last = &grid.variants[3].config;
        assert_eq!((last.search.radius, last.augment.flip, last.network.channels), (1, false, 8));
        assert_eq!((last.budget.games, last.budget.minutes, grid.protocol.seeds), (Some(5), None, 3));
    }

    #[test]
    fn named_variants_keep_their_order_behind_the_control_and_may_have_their_own_base() {
        let text = "minutes = 1\ncontrol = '../c'\n[variants.b]\nbase = 'fivestone'\n[variants.a]\n[variants.'../c']";
        let named = study(text).unwrap();
        assert_eq!((names(&named), named.variants[0].folder()), (vec!["../c", "b", "a"], "_c".to_owned()));
        assert!(named.variants[1].config.network.pooling && !named.variants[2].config.network.pooling);
    }

    #[test]
    fn a_mistake_in_any_variant_is_named_with_its_line() {
        for (text, expected) in [
            ("games = 5\nseed = 3", "line 2: unknown key `seed`; did you mean `seeds`?"),
            ("[variants.a]", "one budget"),
            ("games = 5", "needs either"),
            ("games = 5\n[vary]\nnetwork.blocks = 2", "line 3: `network.blocks` must list"),
            ("games = 5\n[vary]\nnetwork.blocks = [1, 99]", "line 3: `network.blocks` is 99"),
            ("games = 5\n[vary]\nnetwork.blocks = [1, 1]", "would share the folder"),
            ("games = 5\n[variants.a]\nbudget.games = 9", "line 3: `budget.games` is the same for all"),
            ("games = 5\n[variants.a]\nevaluation.puzzles = 'none.jsonl'", "cannot read"),
            ("games = 5\nmax_seeds = 9\n[variants.a]", "line 2: `max_seeds` needs a `margin`"),
            (
                "games = 5\nmargin = 5\nmax_seeds = 2\n[variants.a]",
                "line 3: `max_seeds` is 2, but must be a number from 3",
            ),
            ("games = 5\nmeasure = 'elo'\n[vary]\ngame = ['hex', 'go']", "Elo needs one game"),
            ("games = 5\ncontrol = 'b'\n[variants.a]", "line 2: unknown variant `b`"),
        ] {
            let message = study(text).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn more_simulations_bring_new_weights_no_sooner() {
        let rounds = |text: &str| -> Vec<_> {
            let study = study(&format!("{text}\n[vary]\nsearch.simulations = [4, 16]")).unwrap();
            study.variants.iter().map(|variant| variant.config.selfplay.round_evaluations).collect()
        };
        let [few, many] = rounds("games = 5")[..] else { panic!("two variants") };
        assert_eq!(many, 4 * few);
        assert_eq!(rounds("games = 5\n[set]\nselfplay.round_evaluations = 77"), [77, 77]);
    }

    #[test]
    fn the_projects_studies_are_sound() {
        for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("configs/studies")).unwrap() {
            assert!(Study::read(&entry.unwrap().path(), &[], &crate::games::registry()).unwrap().protocol.seeds >= 3);
        }
    }
}
