//! A study's comparisons as tables for people.

use crate::report::Table;
use crate::stats::Estimate;
use crate::study::analysis::{Comparisons, Effect, VariantSummary};
use crate::study::plan::Measure;

const NOTHING: &str = "–";

/// More seeds than these are shown as a range.
const MOST_LISTED: usize = 6;

impl Comparisons {
    /// No figure depends on the machine's speed unless the budget is one of time.
    pub fn tables(&self) -> Vec<Table> {
        let tables = [self.answers(), self.main_effects(), self.interactions(), self.benchmarks(), self.matches()];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    /// Each variant's values of the keys in which they differ, unless its name gives them.
    pub fn settings_table(&self) -> Option<Table> {
        let row = |variant: &VariantSummary| [std::slice::from_ref(&variant.name), &variant.values].concat();
        let is_telling =
            |variant: &VariantSummary| variant.values.iter().all(|value| variant.name.contains(&format!("={value}")));
        (!self.variants.iter().all(is_telling)).then(|| Table {
            caption: "Settings",
            headings: ["Variant".to_owned()].into_iter().chain(self.keys.iter().cloned()).collect(),
            rows: self.variants.iter().map(row).collect(),
        })
    }

    /// What has been measured and how it is compared, in sentences.
    pub fn method(&self) -> String {
        let mut comparisons = self.variants.iter().filter_map(|variant| variant.comparison);
        let spread = if comparisons.any(|comparison| comparison.trusts_only_pairs) {
            "Their spreads may be too unequal to be pooled, so an interval is at least as wide as its own pairs of runs \
             make it, by Bonferroni's rule."
        } else {
            "The spread is pooled over all variants, and the intervals hold together at 95% by Dunnett's rule."
        };
        let mut sentences =
            vec![self.measurement(), format!("Variants are compared with the control seed by seed. {spread}")];
        if let Some(margin) = self.margin {
            let measure = self.measure;
            sentences.push(format!("A difference matters from {} {}.", measure.show(margin), measure.unit()));
        }
        if let looks @ [_, _, ..] = &self.protocol.plan().looks().map(|seeds| seeds.to_string()).collect::<Vec<_>>()[..]
        {
            sentences.push(format!("The intervals allow for looks after {} seeds.", looks.join(", ")));
        }
        sentences.join(" ")
    }

    fn measurement(&self) -> String {
        if self.lacks_models {
            return "The strengths are the runs' last benchmarks.".to_owned();
        }
        if self.is_provisional {
            return "The strengths are the runs' last benchmarks. `zerokiln ablate` on the study's folder measures \
                    them with more games."
                .to_owned();
        }
        let player = match self.protocol.simulations() {
            0 => "raw policy".to_owned(),
            simulations => format!("network, with {simulations} simulations a move,"),
        };
        match self.measure {
            Measure::WinRate | Measure::Share => {
                let games = self.resolution.recip();
                format!("Each final {player} played the baseline in {games:.0} games from random openings.")
            }
            Measure::MeanScore => format!("Each final {player} played the same {} games.", self.protocol.games()),
            Measure::Elo => {
                let games = self.protocol.games();
                format!("Each final {player} is rated in one pool, from matches of {games} games.")
            }
        }
    }

    pub fn answers(&self) -> Table {
        let measure = self.measure;
        let row = |variant: &VariantSummary| {
            let show_lead = |lead| measure.show_lead(lead, variant.strength.mean);
            let lead = variant.comparison.map(|comparison| with_interval(comparison.lead, show_lead));
            vec![
                variant.name.clone(),
                variant.runs.len().to_string(),
                strength(variant.strength, measure),
                or_nothing(lead),
                variant.verdict().to_owned(),
            ]
        };
        let lead = format!("Lead, {}", measure.unit());
        let headings = ["Variant", "Seeds", measure.heading(), &lead, "Verdict"];
        Table::new("The variants against the control", &headings, self.variants.iter().map(row))
    }

    /// Only a grid of several keys has more to say than the variants do.
    fn main_effects(&self) -> Table {
        let measure = self.measure;
        let row = |effect: &Effect| {
            let levels = effect.factors[0].values.iter().zip(&effect.means);
            let means: Vec<_> = levels.map(|(value, &mean)| format!("{} at {value}", measure.show(mean))).collect();
            vec![effect.name(), effect.seeds.to_string(), means.join(", "), p_value(effect), effect.verdict.to_owned()]
        };
        let effects = self.effects.keys.iter().filter(|_| !self.effects.interactions.is_empty());
        let headings = ["Key", "Seeds", measure.heading(), "p (clear below)", "Verdict"];
        Table::new("Each key, averaged over the others", &headings, effects.map(row))
    }

    fn interactions(&self) -> Table {
        let row = |effect: &Effect| vec![effect.name(), p_value(effect), effect.verdict.to_owned()];
        let rows = self.effects.interactions.iter().map(row);
        Table::new("Whether one key's effect depends on another", &["Keys", "p (clear below)", "Verdict"], rows)
    }

    fn benchmarks(&self) -> Table {
        let measure = self.benchmark;
        let row = |variant: &VariantSummary| {
            let cells = [
                variant.name.clone(),
                or_nothing(variant.last(measure.key()).map(|last| strength(last, measure))),
                each_seed(variant, measure),
                measure.show(variant.area()),
                or_nothing(variant.to_half().map(|spent| format!("{spent:.0}"))),
            ];
            let others = self.metrics.iter().map(|key| variant.last(key).map(|last| with_interval(last, plain)));
            cells.into_iter().chain(others.map(or_nothing)).collect()
        };
        let of_wins = if measure == Measure::WinRate { "" } else { " wins" };
        let to_half = format!("To 50%{of_wins}, {}", self.budget.first_limit().0);
        let [last, area] = if measure.is_fraction() { ["Benchmark, %", "Area, %"] } else { ["Benchmark", "Area"] };
        let mut headings = vec!["Variant", last, "Each seed", area, &to_half];
        headings.extend(self.metrics.iter().map(String::as_str));
        Table::new("The runs' own benchmarks", &headings, self.variants.iter().map(row))
    }

    fn matches(&self) -> Table {
        let row = |variant: &VariantSummary| {
            let score = with_interval(variant.match_score?, percent);
            Some(vec![variant.name.clone(), score, variant.match_verdict()?.to_owned()])
        };
        let headings = ["Variant", "Match, %", "By the match"];
        Table::new("Matches against the control", &headings, self.variants.iter().filter_map(row))
    }
}

fn each_seed(variant: &VariantSummary, measure: Measure) -> String {
    let ends = || variant.runs.iter().filter_map(|run| run.last(measure.key()));
    if variant.runs.len() <= MOST_LISTED {
        return ends().map(|end| measure.show(end)).collect::<Vec<_>>().join("  ");
    }
    let least = ends().fold(f64::MAX, f64::min);
    let greatest = ends().fold(f64::MIN, f64::max);
    format!("{} to {}", measure.show(least), measure.show(greatest))
}

fn p_value(effect: &Effect) -> String {
    let show = |chance: f64| if chance < 0.001 { "<0.001".to_owned() } else { format!("{chance:.3}") };
    or_nothing(effect.adjusted_p_value.map(|p_value| format!("{} ({})", show(p_value), show(effect.alpha))))
}

fn or_nothing(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| NOTHING.to_owned())
}

fn plain(number: f64) -> String {
    if number.abs() < 100.0 { format!("{number:.2}") } else { format!("{number:.0}") }
}

fn percent(share: f64) -> String {
    Measure::WinRate.show(share)
}

fn strength(estimate: Estimate, measure: Measure) -> String {
    with_interval(estimate, |number| measure.show_beside(number, estimate.mean))
}

fn with_interval(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    let bounds = estimate.bounds().map_or(String::new(), |(low, high)| format!(" ({} to {})", show(low), show(high)));
    show(estimate.mean) + &bounds
}
