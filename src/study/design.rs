//! From a study file to the checked config of each variant.

use std::path::Path;

use toml::Value;

use crate::config::document::Entry;
use crate::config::presets;
use crate::config::{Budget, Config, Setting, settings};
use crate::game::Registry;
use crate::pipeline;
use crate::slurm::SlurmConfig;
use crate::{Error, Result, store};

const KEYS: [&str; 11] =
    ["base", "seeds", "games", "evaluations", "minutes", "control", "metrics", "set", "vary", "variants", "title"];
const LIMITS: [&str; 3] = ["games", "evaluations", "minutes"];
const DEFAULT_SEEDS: i64 = 3;
const MAX_SEEDS: i64 = 1000;
const MAX_VARIANTS: usize = 256;

/// The longest name of a variant's folder, in bytes.
const LONGEST_NAME: usize = 200;

pub struct Study {
    pub title: String,
    /// The runs of each variant have the seeds from 1 to this.
    pub seeds: u64,
    pub budget: Budget,
    /// Keys of the metrics to report beside the win rate.
    pub metrics: Vec<String>,
    /// The control comes first.
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: String,
    /// A name that is safe on every file system.
    pub folder: String,
    pub config: Config,
    /// What it meant to a release that lacked the newer methods.
    pub earlier_config: Config,
}

/// A variant's name and its own settings.
type Draft = (String, Vec<Setting>);

impl Study {
    /// Reads and checks a study file, to every variant of which the `overrides` apply last.
    pub fn read(path: &Path, overrides: &[Setting], registry: &Registry) -> Result<Self> {
        let file = Entry::parse(&store::read_text(path)?, &path.display().to_string())?;
        if let Some(stray) =
            file.children.iter().find(|entry| !KEYS.contains(&entry.name.to_ascii_lowercase().as_str()))
        {
            return Err(Error::unknown("key", &stray.name, KEYS).at(&stray.origin));
        }
        let seeds = read(&file, "seeds", &format!("a number from 1 to {MAX_SEEDS}"), |seeds| {
            seeds.as_integer().filter(|seeds| (1..=MAX_SEEDS).contains(seeds))
        })?;
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let metrics = read(&file, "metrics", r#"a list such as ["fial"]"#, |list| {
            list.as_array()?.iter().map(text).collect::<Option<Vec<_>>>()
        })?;
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let title = read(&file, "title", "text", text)?.unwrap_or_else(stem);

        let (common, budget) = (settings_of(file.child("set"))?, budget(&file)?);
        let mut variants: Vec<Variant> = Vec::new();
        for (name, own) in drafts(&file)? {
            let (bases, own): (Vec<_>, Vec<_>) = own.into_iter().partition(|setting| setting.key == "base");
            let shared_base = file.child("base").map(|base| Setting::new("base", base.value.clone(), &base.origin));
            let base = read_base(bases.first().or(shared_base.as_ref()), path, registry)?;
            let mut layers = vec![base, equal_footing(), common.clone(), own, vec![budget.clone()], overrides.to_vec()];
            let config = settings::resolve(&layers, registry)
                .and_then(|config| pipeline::rehearse(&config, registry).map(|()| config))
                .map_err(|error| error.at(format!("variant `{name}`")))?;
            layers.insert(1, settings::earlier_defaults());
            let earlier_config = settings::resolve(&layers, registry).unwrap_or_else(|_| config.clone());
            let folder = folder_name(&name);
            if let Some(other) = variants.iter().find(|other| other.folder.eq_ignore_ascii_case(&folder)) {
                let clash = format!("the variants `{}` and `{name}` would share the folder {folder}", other.name);
                return Err(Error::input(clash).at(&file.origin));
            }
            variants.push(Variant { name, folder, config, earlier_config });
        }
        if let Some(control) = file.child("control") {
            let name = control.value.as_str().ok_or_else(|| control.mistake("the name of a variant"))?;
            let unknown = || Error::unknown("variant", name, variants.iter().map(|variant| variant.name.as_str()));
            let place = variants.iter().position(|variant| variant.name.eq_ignore_ascii_case(name));
            let place = place.ok_or_else(|| unknown().at(&control.origin))?;
            variants[..=place].rotate_right(1);
        }
        let (seeds, budget) = (seeds.unwrap_or(DEFAULT_SEEDS).unsigned_abs(), variants[0].config.budget);
        Ok(Self { title, seeds, budget, metrics: metrics.unwrap_or_default(), variants })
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

/// The value of an optional key, if `understand` can.
fn read<T>(file: &Entry, key: &str, expected: &str, understand: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
    file.child(key).map(|entry| understand(&entry.value).ok_or_else(|| entry.mistake(expected))).transpose()
}

fn budget(file: &Entry) -> Result<Setting> {
    match LIMITS.iter().filter_map(|limit| file.child(limit)).collect::<Vec<_>>()[..] {
        [limit] => Ok(Setting::new(&format!("budget.{}", limit.name), limit.value.clone(), &limit.origin)),
        _ => Err(Error::input("a study needs one budget for all its runs: `games`, `evaluations` or `minutes`")
            .at(&file.origin)),
    }
}

/// What every run gets unless the study says otherwise. One thread uses a core best. Evaluations at each tenth of the
/// budget give all curves the same points, none of which depends on the machine's speed.
fn equal_footing() -> Vec<Setting> {
    let values: [(&str, Value); 4] = [
        ("threads", 1.into()),
        ("evaluation.every_share", 0.1.into()),
        ("evaluation.every_games", 1_000_000_000.into()),
        ("evaluation.every_minutes", 1e7.into()),
    ];
    values.map(|(key, value)| Setting::new(key, value, "the study")).into()
}

/// A preset, or a file whose path starts from the study's folder or else from the current one.
fn read_base(base: Option<&Setting>, study: &Path, registry: &Registry) -> Result<Vec<Setting>> {
    let Some(Setting { value, origin, .. }) = base else { return Ok(Vec::new()) };
    let name = value.as_str().ok_or_else(|| Error::input("`base` must name a preset or a config file").at(origin))?;
    let beside = study.with_file_name("").join(name);
    let is_preset = presets::find(name.as_ref()).is_some();
    settings::read(if !is_preset && beside.is_file() { &beside } else { Path::new(name) }, registry)
        .map_err(|error| error.at(origin))
}

/// The settings of a table, which may not touch what makes the runs comparable.
fn settings_of(table: Option<&Entry>) -> Result<Vec<Setting>> {
    let Some(table) = table else { return Ok(Vec::new()) };
    table.value.as_table().ok_or_else(|| table.mistake("a table of settings"))?;
    let settings = table.settings();
    match settings.iter().find(|setting| setting.key == "seed" || setting.is_budget()) {
        Some(Setting { key, origin, .. }) => {
            Err(Error::input(format!("`{key}` is the same for all variants, and is set at the top of the file"))
                .at(origin))
        }
        None => Ok(settings),
    }
}

fn drafts(file: &Entry) -> Result<Vec<Draft>> {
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
            let (comma, shown) = (if name.is_empty() { "" } else { ", " }, value.as_str().map(str::to_owned));
            let name = format!("{name}{comma}{}={}", short(key), shown.unwrap_or_else(|| value.to_string()));
            (name, [&settings[..], &[Setting::new(key, value.clone(), origin)]].concat())
        };
        points = points.iter().flat_map(|point| values.iter().map(|value| extend(point, value))).collect();
    }
    Ok(points)
}

/// Without `=` after a `:`, so that a run's path is not read as a PLAYER's options.
fn folder_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "-+=,.".contains(c) { c } else { '_' };
    let name: String = name.replace(", ", ",").chars().map(safe).collect();
    let name = name[..name.floor_char_boundary(LONGEST_NAME)].trim_matches('.');
    if name.is_empty() { "_".to_owned() } else { name.to_owned() }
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
        assert_eq!((last.budget.games, last.budget.minutes, grid.seeds), (Some(5), None, 3));
    }

    #[test]
    fn named_variants_keep_their_order_behind_the_control_and_may_have_their_own_base() {
        let text = "minutes = 1\ncontrol = '../c'\n[variants.b]\nbase = 'fivestone'\n[variants.a]\n[variants.'../c']";
        let named = study(text).unwrap();
        assert_eq!((names(&named), named.variants[0].folder.as_str()), (vec!["../c", "b", "a"], "_c"));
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
            ("games = 5\ncontrol = 'b'\n[variants.a]", "line 2: unknown variant `b`"),
        ] {
            let message = study(text).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn the_projects_studies_are_sound() {
        for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("configs/studies")).unwrap() {
            assert!(Study::read(&entry.unwrap().path(), &[], &crate::games::registry()).unwrap().seeds >= 3);
        }
    }
}
