//! What the files of a study and of a tuning have in common: a base, settings for all runs, a budget and a measure.

use std::path::Path;

use toml::Value;

use super::protocol::{MAX_SEEDS, Measure, Protocol};
use super::variant::Variant;
use crate::config::document::Entry;
use crate::config::sources::{self, Layer};
use crate::config::{Config, MAX_ROUND_EVALUATIONS, Setting, Situation, resolve};
use crate::game::Registry;
use crate::training;
use crate::{Error, Result, store};

const LIMITS: [&str; 3] = ["games", "evaluations", "minutes"];
const KEYS: [&str; 10] =
    ["base", "title", "set", "vary", "seeds", "max_seeds", "margin", "measure", "final_games", "final_simulations"];

const SIMULATIONS: &str = "search.simulations";
const ROUND: &str = "selfplay.round_evaluations";

pub struct StudyFile<'a> {
    pub path: &'a Path,
    pub root: Entry,
    /// The settings that apply last, to every variant.
    overrides: &'a [Setting],
    registry: &'a Registry,
}

impl<'a> StudyFile<'a> {
    /// Reads a file that may have some `own_keys` beside the common ones.
    pub fn read(path: &'a Path, own_keys: &[&str], overrides: &'a [Setting], registry: &'a Registry) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::input(format!("{} is a folder; give the TOML file instead", path.display())));
        }
        let root = Entry::parse(&store::read_text(path)?, &path.display().to_string())?;
        Self::of_entry(path, root, &[&KEYS, &LIMITS[..], own_keys].concat(), overrides, registry)
    }

    /// The contents of a file at a `path`, which may have only these `keys`.
    pub fn of_entry(
        path: &'a Path,
        root: Entry,
        keys: &[&str],
        overrides: &'a [Setting],
        registry: &'a Registry,
    ) -> Result<Self> {
        let is_stray = |entry: &&Entry| !keys.contains(&entry.name.to_ascii_lowercase().as_str());
        match root.children.iter().find(is_stray) {
            Some(stray) => Err(Error::unknown("key", &stray.name, keys.iter().copied()).at(&stray.origin)),
            None => Ok(Self { path, root, overrides, registry }),
        }
    }

    /// The value of an optional key, if `understand` can.
    pub fn get<T>(&self, key: &str, expected: &str, understand: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let read = |entry: &Entry| understand(&entry.value).ok_or_else(|| entry.mistake(expected));
        self.root.child(key).map(read).transpose()
    }

    pub fn count(&self, key: &str, least: usize, most: usize) -> Result<Option<usize>> {
        self.get(key, &format!("a number from {least} to {most}"), |value| {
            usize::try_from(value.as_integer()?).ok().filter(|count| (least..=most).contains(count))
        })
    }

    pub fn positive(&self, key: &str) -> Result<Option<f64>> {
        self.get(key, "a number above 0", |value| as_number(value).filter(|&number| number > 0.0))
    }

    pub fn title(&self) -> Result<String> {
        let title = self.get("title", "text", |value| value.as_str().map(str::to_owned))?;
        Ok(title.unwrap_or_else(|| self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()))
    }

    /// The keys of the metrics that are reported beside the strength.
    pub fn metrics(&self) -> Result<Vec<String>> {
        let texts = |list: &Value| list.as_array()?.iter().map(|key| key.as_str().map(str::to_owned)).collect();
        Ok(self.get("metrics", r#"a list such as ["fial"]"#, texts)?.unwrap_or_default())
    }

    pub fn budget(&self) -> Result<Setting> {
        match LIMITS.iter().filter_map(|limit| self.root.child(limit)).collect::<Vec<_>>()[..] {
            [limit] => Ok(Setting::new(&format!("budget.{}", limit.name), limit.value.clone(), &limit.origin)),
            _ => Err(Error::input("there must be one budget for all runs: `games`, `evaluations` or `minutes`")
                .at(&self.root.origin)),
        }
    }

    /// For a study of these `variants`.
    pub fn protocol(&self, usual_seeds: usize, variants: &[Variant]) -> Result<Protocol> {
        let seeds = self.count("seeds", 1, MAX_SEEDS)?.unwrap_or(usual_seeds);
        let protocol = Protocol {
            seeds,
            max_seeds: self.count("max_seeds", seeds, MAX_SEEDS)?,
            skipped_seeds: 0,
            margin: self.positive("margin")?,
            measure: self.measure(variants)?,
            final_games: self.count("final_games", 2, 1_000_000)?,
            final_simulations: self.count("final_simulations", 0, 100_000)?,
        };
        match self.root.child("max_seeds") {
            Some(entry) if protocol.margin.is_none() => {
                Err(Error::input("`max_seeds` needs a `margin`, the smallest difference that matters")
                    .at(&entry.origin))
            }
            _ => Ok(protocol),
        }
    }

    /// Unless the file names one, it is that of the variants' games, or the win rate if those differ.
    fn measure(&self, variants: &[Variant]) -> Result<Measure> {
        let kind = |variant: &Variant| Ok(self.registry.rules(&variant.config.game)?.kind());
        let kinds = variants.iter().map(kind).collect::<Result<Vec<_>>>()?;
        let suits_all = |measure: &Measure| kinds.iter().all(|&kind| measure.suits(kind));
        let usual = kinds.first().map(|&kind| Measure::usual(kind)).filter(suits_all).unwrap_or_default();
        let suitable = Measure::ALL.into_iter().filter(suits_all);
        let expected = suitable.map(|measure| format!("\"{}\"", measure.key())).collect::<Vec<_>>().join(" or ");
        let chosen = self.get("measure", &expected, |value| Measure::named(value.as_str()?).filter(suits_all))?;
        Ok(chosen.unwrap_or(usual))
    }

    /// Checks the variant that has some settings of its `own`, among which may be a `base`.
    pub fn variant(&self, name: &str, own: &[Setting], budget: &Setting) -> Result<Variant> {
        let in_variant = |error: Error| error.at(format!("variant `{name}`"));
        let mut layers = self.layers(own)?;
        layers.insert(layers.len() - 2, equal_footing());
        // The sizes follow the file's whole budget, even for a run that gets only a part of it.
        layers.push([&[self.budget()?], self.overrides].concat());
        let sized = self.resolve(&layers).map_err(in_variant)?;
        let chosen_keys = sized.choices().into_iter().map(|setting| setting.key).collect();
        // All seeds must have the same sizes, whatever a timing of the machine would say.
        let mut config = self.resolve(&[sized.pinned().choices(), vec![budget.clone()]]).map_err(in_variant)?.pinned();
        if config.budget.counts_work() {
            self.keep_moves_per_round(&mut config, own)?;
        }
        training::rehearse(&config, self.registry).map_err(in_variant)?;

        let base = self.base(own).and_then(|base| base.value.as_str().map(str::to_owned));
        Ok(Variant {
            name: name.to_owned(),
            base: base.unwrap_or_else(|| sources::default_name(self.registry).to_owned()),
            keys: own.iter().map(|setting| setting.key.clone()).collect(),
            config,
            chosen_keys,
        })
    }

    /// The config of such a variant for an ordinary run, with its base's budget and threads.
    pub fn config_for_training(&self, own: &[Setting]) -> Result<Config> {
        let mut config = self.resolve(&self.layers(own)?)?;
        if self.budget()?.key != "budget.minutes" {
            self.keep_moves_per_round(&mut config, own)?;
        }
        Ok(config)
    }

    /// In lock step the players get new weights after a round of so many evaluations. A variant with more simulations
    /// would thus also get them after fewer moves, so its rounds are lengthened to match.
    fn keep_moves_per_round(&self, config: &mut Config, own: &[Setting]) -> Result<()> {
        let mut layers = self.layers(own)?;
        if layers.iter().rev().take(2).flatten().any(|setting| setting.key == ROUND) {
            return Ok(());
        }
        let mut changes = layers.pop().unwrap_or_default();
        changes.retain(|setting| setting.key != SIMULATIONS);
        layers.extend([changes, vec![self.budget()?]]);
        if let Ok(plain) = self.resolve(&layers) {
            let scaled = config.selfplay.round_evaluations * config.search.simulations / plain.search.simulations;
            config.selfplay.round_evaluations = scaled.clamp(1, MAX_ROUND_EVALUATIONS);
        }
        Ok(())
    }

    /// The layers of a variant's base, then the settings for all variants, and last its `own` without the base.
    fn layers(&self, own: &[Setting]) -> Result<Vec<Layer>> {
        let mut layers = self.base(own).map(|base| self.read_base(&base)).transpose()?.unwrap_or_default();
        layers.push(settings_of(self.root.child("set"))?);
        layers.push(own.iter().filter(|setting| setting.key != "base").cloned().collect());
        Ok(layers)
    }

    fn resolve(&self, layers: &[Layer]) -> Result<Config> {
        resolve(layers, &Situation::default(), self.registry)
    }

    fn base(&self, own: &[Setting]) -> Option<Setting> {
        let shared = || self.root.child("base").map(|base| Setting::new("base", base.value.clone(), &base.origin));
        own.iter().find(|setting| setting.key == "base").cloned().or_else(shared)
    }

    fn read_base(&self, base: &Setting) -> Result<Vec<Layer>> {
        sources::read(&sources::locate_base(base, self.path)?, self.registry).map_err(|error| error.at(&base.origin))
    }
}

pub fn as_number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|integer| integer as f64)).filter(|number| number.is_finite())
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

/// The settings of a table, which may not touch what makes the runs comparable.
pub fn settings_of(table: Option<&Entry>) -> Result<Vec<Setting>> {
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
