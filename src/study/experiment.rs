//! A study whose runs are made by a function of the user's, and not by training a config.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use toml::Value;

use super::analysis::{FinishedRun, Measurements};
use super::folder::{Function, Manifest, StudyFolder, VariantEntry};
use super::plan::{Draft, StudyFile, USUAL_SEEDS, check_folders, drafts, find_control, folder_of, shown};
use super::run::measure;
use crate::config::document::Entry;
use crate::config::{Budget, Config};
use crate::stats::mean;
use crate::store::{Lock, RunFolder};
use crate::{Error, Registry, Result, Stop};

#[rustfmt::skip]
const KEYS: [&str; 11] = [
    "title", "vary", "variants", "control", "seeds", "max_seeds", "margin", "measure", "metrics", "final_games",
    "final_simulations",
];

/// What stands for a key that a variant leaves to the function.
const UNSET: &str = "its default";

/// Runs are about equally long if the longest has no more than this times the work of the shortest.
const EQUAL_WORK: f64 = 1.15;

/// A study of any idea. It says which run is due, and you make that run in any way, such as with a
/// [`RunWriter`](crate::RunWriter). Once none is due, the command `ablate` on its folder gives the verdicts and the report.
///
/// ```
/// use serde_json::json;
/// use zerokiln::{Experiment, Stop, games};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path();
/// let registry = games::registry();
/// let design = json!({"vary": {"entropy": [0, 0.01]}, "seeds": 3});
/// let mut experiment = Experiment::begin(folder, "my_loss", &[], design, &registry)?;
/// let run = experiment.next_run(&Stop::new())?.unwrap();
/// assert_eq!((run.name.as_str(), run.seed), ("entropy=0", 1));
/// // Train in `run.folder`, call `experiment.finish(&run)`, and ask for the next.
/// # Ok::<(), zerokiln::Error>(())
/// ```
pub struct Experiment {
    folder: StudyFolder,
    registry: Registry,
    /// That of each variant's code, in the order of the design.
    versions: Vec<String>,
    /// Whether the design names the measure, which otherwise follows from the runs' game.
    has_own_measure: bool,
    /// The place of the control among the variants, in the order of the design.
    control: usize,
    /// The looks that have been taken at the results.
    looks: usize,
    /// The seeds that each of the manifest's variants needs for the next look.
    seeds: Vec<usize>,
    _lock: Lock,
}

/// A run that an [`Experiment`] waits for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExperimentRun {
    /// The place of its variant in the design. In a grid, the last key changes fastest.
    pub variant: usize,
    /// The name of its variant.
    pub name: String,
    /// Its seed.
    pub seed: u64,
    /// Where it belongs. Nothing is there yet.
    pub folder: PathBuf,
    key: String,
}

impl Experiment {
    /// Begins or continues the study of a `function` in a `folder`. The `versions`, if there are any, tell
    /// for each variant whether its code has been edited.
    ///
    /// The `design` has the keys of a study's file, apart from `base`, `set` and the budget.
    ///
    /// # Errors
    /// If the design is wrong, or the folder holds anything else.
    pub fn begin<'de>(
        folder: impl Into<PathBuf>,
        function: &str,
        versions: &[String],
        design: impl Deserializer<'de>,
        registry: &Registry,
    ) -> Result<Self> {
        let origin = format!("the study of {function}");
        let design = Value::deserialize(design).map_err(|error| Error::input(error).at(&origin))?;
        let file =
            StudyFile::of_entry(Path::new(function), Entry::of_value("", &design, &origin), &KEYS, &[], registry)?;
        let mut drafts = drafts(&file.root)?;
        check_folders(drafts.iter().map(|(name, _)| name.as_str()))?;
        let control = find_control(&file.root, drafts.iter().map(|(name, _)| name.as_str()))?;
        drafts[..=control].rotate_right(1);

        let mut manifest = Manifest::new(file.title()?, file.protocol(USUAL_SEEDS, &[])?, file.metrics()?);
        manifest.function = Some(Function { name: function.to_owned(), finished: BTreeMap::new() });
        describe_variants(&drafts, &mut manifest);
        let seeds = vec![manifest.protocol.seeds; drafts.len()];

        let folder = StudyFolder::new(folder);
        let lock = folder.claim()?;
        folder.adopt(manifest, |old| match &old.function {
            Some(Function { name, .. }) if name == function => Ok(()),
            _ => Err(Error::input(format!(
                "{} holds another study than that of {function}: \"{}\"; choose another folder",
                folder.path().display(),
                old.title
            ))),
        })?;
        let experiment = Self {
            folder,
            registry: registry.clone(),
            versions: versions.to_vec(),
            has_own_measure: file.root.child("measure").is_some(),
            control,
            looks: 0,
            seeds,
            _lock: lock,
        };
        experiment.write_summed_up(experiment.folder.read()?)?;
        Ok(experiment)
    }

    /// The run that is due, or `None` at the end. After each round of seeds it measures the runs, on the current rayon
    /// pool. What an earlier, unfinished attempt has left in the run's folder is moved aside.
    ///
    /// # Errors
    /// If a file cannot be read or written, if a match fails, or if a stop is requested.
    pub fn next_run(&mut self, stop: &Stop) -> Result<Option<ExperimentRun>> {
        loop {
            if let Some(run) = self.first_unfinished(&self.folder.read()?) {
                move_aside(&run.folder)?;
                return Ok(Some(run));
            }
            if let Some((player, error)) = measure(&self.folder, &self.registry, stop)?.into_iter().next() {
                return Err(error.at(format!("the match of {player}")));
            }
            self.looks += 1;
            let measurements = Measurements::read(&self.folder, &self.folder.read()?, self.looks);
            match measurements.sequence.wanted() {
                Some(seeds) if seeds != self.seeds => self.seeds = seeds,
                _ => return Ok(None),
            }
        }
    }

    /// Counts a `run` that is complete.
    ///
    /// # Errors
    /// If its folder holds no metrics, or a file cannot be written.
    pub fn finish(&mut self, run: &ExperimentRun) -> Result<()> {
        if RunFolder::new(&run.folder).read_sound_metrics().unwrap_or_default().0.is_empty() {
            return Err(Error::input(format!(
                "no metrics have been left in {}; train in that folder, or record a self-play there",
                run.folder.display()
            )));
        }
        let mut manifest = self.folder.read()?;
        let function = manifest.function.as_mut().ok_or_else(|| Error::damaged("the study has lost its function"))?;
        function.finished.insert(run.key.clone(), self.version_of(run.variant).to_owned());
        self.write_summed_up(manifest)
    }

    /// Seed by seed, so that a change in the machine's speed meets all variants alike.
    fn first_unfinished(&self, manifest: &Manifest) -> Option<ExperimentRun> {
        let most = self.seeds.iter().copied().max()?;
        let all = (0..most).flat_map(|index| (0..self.seeds.len()).map(move |place| (place, index)));
        let due = all.filter(|&(place, index)| index < self.seeds[place]);
        let (place, seed) =
            (due.map(|(place, index)| (place, manifest.protocol.seed(index)))).find(|&(place, seed)| {
                FinishedRun::read(&self.folder, manifest, &manifest.variants[place], seed).is_err()
            })?;
        let entry = &manifest.variants[place];
        Some(ExperimentRun {
            variant: self.variant_at(place),
            name: entry.name.clone(),
            seed,
            folder: self.folder.run(&entry.folder, seed).path().to_owned(),
            key: entry.run_name(seed),
        })
    }

    /// The manifest has the control first, wherever the design has it.
    fn variant_at(&self, place: usize) -> usize {
        if place == 0 { self.control } else { place - usize::from(place <= self.control) }
    }

    fn version_of(&self, variant: usize) -> &str {
        self.versions.get(variant).map_or("", String::as_str)
    }

    /// Writes a `manifest` with what only the finished runs can tell: their budget, their measure, and any doubts.
    fn write_summed_up(&self, mut manifest: Manifest) -> Result<()> {
        let seeds = (0..manifest.protocol.plan().max_seeds).map(|index| manifest.protocol.seed(index));
        let finished = |entry| seeds.clone().map(move |seed| (entry, seed));
        let runs: Vec<_> = (manifest.variants.iter().flat_map(finished))
            .filter_map(|(entry, seed)| Some((entry, FinishedRun::read(&self.folder, &manifest, entry, seed).ok()?)))
            .collect();
        let (budget, of_budget) = shared_budget(&runs);
        let warnings = [of_budget, about_seeds(&runs), self.about_versions(&manifest, &runs)];
        let measure = runs.first().filter(|_| !self.has_own_measure).map(|(_, run)| run.benchmark());

        manifest.budget = budget;
        manifest.warnings = warnings.into_iter().flatten().collect();
        manifest.protocol.measure = measure.unwrap_or(manifest.protocol.measure);
        self.folder.write(&manifest)
    }

    fn about_versions(&self, manifest: &Manifest, runs: &[(&VariantEntry, FinishedRun)]) -> Option<String> {
        let Function { name, finished } = manifest.function.as_ref()?;
        let is_outdated = |(entry, run): &&(&VariantEntry, FinishedRun)| {
            let place = manifest.variants.iter().position(|other| other.name == entry.name).unwrap_or_default();
            finished.get(&entry.run_name(run.seed)).is_some_and(|made| made != self.version_of(self.variant_at(place)))
        };
        let outdated = runs.iter().filter(is_outdated).count();
        (outdated > 0).then(|| {
            format!("{name} or one of its arguments has been edited since {outdated} of the runs. Delete their folders to make them again.")
        })
    }
}

impl fmt::Debug for Experiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Experiment").field("folder", &self.folder.path()).finish_non_exhaustive()
    }
}

/// The first of the `drafts` is the control.
fn describe_variants(drafts: &[Draft], manifest: &mut Manifest) {
    for setting in drafts.iter().flat_map(|(_, settings)| settings) {
        if !manifest.keys.contains(&setting.key) {
            manifest.keys.push(setting.key.clone());
        }
    }
    let values = |(_, settings): &Draft| -> Vec<String> {
        let value =
            |key: &String| settings.iter().find(|setting| setting.key == *key).map(|setting| shown(&setting.value));
        manifest.keys.iter().map(|key| value(key).unwrap_or_else(|| UNSET.to_owned())).collect()
    };
    let entry = |draft: &Draft| {
        let pairs = values(draft).into_iter().zip(values(&drafts[0]));
        let differences = manifest.keys.iter().zip(pairs).filter(|(_, (own, control))| own != control);
        VariantEntry {
            name: draft.0.clone(),
            folder: folder_of(&draft.0),
            values: values(draft),
            changes: differences.map(|(key, (own, control))| format!("`{key}` = {own} instead of {control}")).collect(),
            matches: Vec::new(),
        }
    };
    manifest.variants = drafts.iter().map(entry).collect();
}

/// The games or the time, whichever the `runs` agree in better, and a warning if they agree in neither.
fn shared_budget(runs: &[(&VariantEntry, FinishedRun)]) -> (Budget, Option<String>) {
    let [games, seconds] = ["games", "seconds"].map(|key| {
        let totals: Vec<_> = runs.iter().filter_map(|(_, run)| run.last(key)).collect();
        let least = totals.iter().copied().fold(f64::INFINITY, f64::min);
        let ratio = totals.iter().copied().fold(0.0, f64::max) / least.max(f64::MIN_POSITIVE);
        (mean(&totals).unwrap_or(0.0), ratio)
    });
    let (budget, ratio) = match (games, seconds) {
        ((games, ratio), (_, of_time)) if ratio <= of_time => {
            (Budget { games: Some(games.round() as u64), ..Budget::default() }, ratio)
        }
        (_, (seconds, ratio)) => {
            (Budget { minutes: Some((seconds / 0.6).round() / 100.0), ..Budget::default() }, ratio)
        }
    };
    let warning = "The runs have had neither equal games nor equal time, so the longer ones have an advantage.";
    (budget, (ratio > EQUAL_WORK).then(|| warning.to_owned()))
}

fn about_seeds(runs: &[(&VariantEntry, FinishedRun)]) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut seeds = runs.iter().filter_map(|(entry, run)| Some((&entry.name, Config::as_written(&run.folder)?.seed)));
    let (name, seed) = seeds.find(|&pair| !seen.insert(pair))?;
    Some(format!("Several runs of {name} have the seed {seed}, so the intervals may be too narrow. Pass `seed` on."))
}

/// A function that went on with half a run would give it more work than the others have had.
fn move_aside(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let mut names = (1..).map(|number| folder.with_extension(format!("unfinished-{number}")));
    let free = names.find(|name| !name.exists()).expect("there is no last number");
    std::fs::rename(folder, &free).map_err(|error| Error::unwritable(&free, error))
}
