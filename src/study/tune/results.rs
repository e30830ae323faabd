//! What a finished tuning has found.

use serde_json::json;

use super::halving::SHARES;
use super::{Tuning, trial_name};
use crate::config::Setting;
use crate::report::Table;
use crate::report::csv::{Record, csv, record};
use crate::study::analysis::Comparisons;
use crate::study::plan::Measure;
use crate::study::report::typed;
use crate::{Result, store};

pub struct Results {
    measure: Measure,
    /// The winner comes first, and then the others by how far they came.
    trials: Vec<Trial>,
    /// Reasons to distrust the rounds.
    pub warnings: Vec<String>,
}

struct Trial {
    name: String,
    settings: Vec<Setting>,
    /// The trial's strength in each round that it has finished.
    strengths: Vec<f64>,
}

impl Tuning<'_> {
    /// Reads the results, and writes them and the winner's config into the folder.
    pub fn conclude(&self) -> Result<Results> {
        let rankings = (0..SHARES.len()).map(|round| self.ranking(round)).collect::<Result<Vec<_>>>()?;
        let trial = |(number, settings): (usize, &Vec<Setting>)| {
            let own = rankings.iter().flatten().filter(|&&(trial, _)| trial == number);
            Trial {
                name: trial_name(number),
                settings: settings.clone(),
                strengths: own.map(|found| found.1).collect(),
            }
        };
        let mut trials: Vec<_> = self.trials.iter().enumerate().map(trial).collect();
        let last = |trial: &Trial| trial.strengths.last().copied().unwrap_or(f64::MIN);
        trials.sort_by(|a, b| b.strengths.len().cmp(&a.strengths.len()).then(last(b).total_cmp(&last(a))));
        let results = Results { measure: self.protocol.measure, trials, warnings: self.warnings()? };

        let best = &self.trials[self.winner()?];
        let tuned: String = best.iter().map(|Setting { key, value, .. }| format!("#   {key} = {value}\n")).collect();
        let config = self.file.config_for_training(best)?.to_toml();
        store::write_atomically(&self.folder.best(), format!("# Tuned:\n{tuned}\n{config}").as_bytes())?;
        store::write_atomically(&self.folder.trials(), csv(&results.records(), &[])?.as_bytes())?;
        Ok(results)
    }

    fn warnings(&self) -> Result<Vec<String>> {
        let known = self.validation_warnings()?;
        let mut warnings = Vec::new();
        for round in 0..SHARES.len() {
            let found = Comparisons::read(&self.folder.round(round))?.warnings;
            let news = found.iter().filter(|warning| !known.contains(warning));
            warnings.extend(news.map(|warning| format!("Round {}: {warning}", round + 1)));
        }
        Ok(warnings)
    }
}

impl Results {
    /// A record for each trial.
    pub fn records(&self) -> Vec<Record> {
        let of_trial = |trial: &Trial| {
            let mut fields = record(json!({"trial": trial.name}));
            fields.extend(trial.values());
            fields.extend(record(json!({"rounds": trial.strengths.len(), "strength": trial.strengths.last()})));
            fields.extend(
                (0..SHARES.len()).map(|round| (format!("round_{}", round + 1), json!(trial.strengths.get(round)))),
            );
            fields
        };
        self.trials.iter().map(of_trial).collect()
    }

    pub fn best_settings(&self) -> Record {
        self.trials[0].values()
    }

    pub fn table(&self) -> Table {
        let keys = self.trials[0].settings.iter().map(|setting| setting.key.clone());
        let rounds = (1..=SHARES.len()).map(|round| format!("Round {round}"));
        let row = |trial: &Trial| {
            let values = trial.settings.iter().map(shown);
            let strengths = (0..SHARES.len()).map(|round| trial.strengths.get(round));
            let strengths =
                strengths.map(|found| found.map(|&strength| self.measure.show(strength)).unwrap_or_default());
            [trial.name.clone()].into_iter().chain(values).chain(strengths).collect()
        };
        Table {
            caption: match self.measure {
                Measure::WinRate => "The trials' win rates in each round, %",
                Measure::Share => "The trials' shares in each round, %",
                Measure::MeanScore => "The trials' mean scores in each round",
                Measure::Elo => "The trials' Elo within each round",
            },
            headings: ["Trial".to_owned()].into_iter().chain(keys).chain(rounds).collect(),
            rows: self.trials.iter().map(row).collect(),
        }
    }
}

impl Trial {
    fn values(&self) -> Record {
        self.settings.iter().map(|setting| (setting.key.clone(), typed(&shown(setting)))).collect()
    }
}

fn shown(Setting { value, .. }: &Setting) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
