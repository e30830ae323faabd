//! What each varied key does, and whether two of them depend on each other.

use crate::stats::Estimate;
use crate::stats::blocks::Blocks;
use crate::stats::factorial::{Grid, holm};
use crate::stats::sequential::{Plan, Verdict};
use crate::study::folder::Manifest;

const CLEAR: &str = "clear difference";

/// The main effect of one key, or the interaction of two.
pub struct Effect {
    pub factors: Vec<Factor>,
    /// The mean strength at each combination of their values, where the last key changes fastest.
    pub means: Vec<f64>,
    /// The number of seeds that all of the variants have.
    pub seeds: usize,
    pub p_value: Option<f64>,
    /// The p-value under Holm's rule, which allows for there being several keys, or several pairs of them.
    pub adjusted_p_value: Option<f64>,
    /// The adjusted p-value below which the effect is clear. A study with several looks has less than 5% for each.
    pub alpha: f64,
    /// How far a key's best value is above its worst.
    pub range: Option<Estimate>,
    pub verdict: &'static str,
}

#[derive(Clone)]
pub struct Factor {
    pub key: String,
    pub values: Vec<String>,
}

pub struct Effects {
    pub keys: Vec<Effect>,
    /// Only a grid has any.
    pub interactions: Vec<Effect>,
}

/// Some variants that fill a grid.
struct Layout<'a> {
    factors: Vec<Factor>,
    grid: Grid<'a>,
}

impl Effects {
    pub fn find(manifest: &Manifest, blocks: &Blocks, plan: Plan) -> Self {
        let all_keys: Vec<_> = (0..manifest.keys.len()).collect();
        let whole = Layout::new(manifest, blocks, &all_keys);
        let main_effect = |&key: &usize| match &whole {
            Some(layout) => layout.effect(&[key], plan, all_keys.len()),
            None => Layout::new(manifest, blocks, &[key])
                .map_or_else(|| Effect::unknown(&manifest.keys[key]), |alone| alone.effect(&[0], plan, all_keys.len())),
        };
        let mut keys: Vec<_> = all_keys.iter().map(main_effect).collect();

        let pairs = all_keys.iter().flat_map(|&first| (first + 1..all_keys.len()).map(move |second| [first, second]));
        let mut interactions: Vec<_> = pairs.filter_map(|pair| Some(whole.as_ref()?.effect(&pair, plan, 1))).collect();
        judge(&mut keys, plan, [CLEAR, Verdict::Unclear.words()]);
        judge(&mut interactions, plan, ["clear interaction", "no clear interaction"]);
        Self { keys, interactions }
    }
}

/// Gives a family of `effects` the verdict that they are clear, or that they are not.
fn judge(effects: &mut [Effect], plan: Plan, [clear, unclear]: [&'static str; 2]) {
    let adjusted = holm(&effects.iter().map(|effect| effect.p_value).collect::<Vec<_>>());
    for (effect, adjusted) in effects.iter_mut().zip(adjusted).filter(|(effect, _)| effect.seeds > 0) {
        effect.adjusted_p_value = adjusted;
        effect.verdict = match effect.range.map(|range| Verdict::of(range, plan.margin)) {
            Some(Verdict::Equivalent) => Verdict::Equivalent.words(),
            _ if adjusted.is_some_and(|p_value| p_value < effect.alpha) => clear,
            _ => unclear,
        };
    }
}

impl Effect {
    /// The effect of a key, where that cannot be told from that of the keys that change with it.
    fn unknown(key: &str) -> Self {
        Self {
            factors: vec![Factor { key: key.to_owned(), values: Vec::new() }],
            means: Vec::new(),
            seeds: 0,
            p_value: None,
            adjusted_p_value: None,
            alpha: 0.0,
            range: None,
            verdict: "not measured alone",
        }
    }

    /// The effect's keys, joined by ×.
    pub fn name(&self) -> String {
        self.factors.iter().map(|factor| factor.key.as_str()).collect::<Vec<_>>().join(" × ")
    }

    /// In a main effect, the value that has the highest mean.
    pub fn best(&self) -> Option<&String> {
        let [factor] = &self.factors[..] else { return None };
        factor.values.iter().zip(&self.means).max_by(|a, b| a.1.total_cmp(b.1)).map(|(value, _)| value)
    }
}

impl<'a> Layout<'a> {
    /// The grid of the variants that differ from the control only in these `keys`, which are given by their places.
    fn new(manifest: &Manifest, blocks: &'a Blocks, keys: &[usize]) -> Option<Self> {
        let control = &manifest.variants.first()?.values;
        let belongs =
            |values: &[String]| (0..values.len()).all(|key| keys.contains(&key) || values[key] == control[key]);
        let rows = manifest.variants.iter().map(|entry| &entry.values).enumerate();
        let members: Vec<_> = rows.filter(|(_, values)| belongs(values)).collect();
        let factor = |&key: &usize| Factor::new(&manifest.keys[key], members.iter().map(|(_, values)| &values[key]));
        let factors: Vec<_> = keys.iter().map(factor).collect();
        let levels = |values: &[String]| -> Option<Vec<_>> {
            let level =
                |(&key, factor): (&usize, &Factor)| factor.values.iter().position(|value| *value == values[key]);
            keys.iter().zip(&factors).map(level).collect()
        };
        let cells = members.iter().map(|&(variant, values)| Some((variant, levels(values)?))).collect::<Option<_>>()?;
        Some(Self { grid: Grid::new(blocks, cells)?, factors })
    }

    /// The effect of some `factors`, without a verdict. The intervals of so many `keys` hold together.
    fn effect(&self, factors: &[usize], plan: Plan, keys: usize) -> Effect {
        let seeds = self.grid.seeds();
        Effect {
            factors: factors.iter().map(|&factor| self.factors[factor].clone()).collect(),
            means: self.grid.means(factors),
            seeds,
            p_value: self.grid.p_value(factors),
            adjusted_p_value: None,
            alpha: plan.alpha(seeds),
            range: (factors.len() == 1).then(|| self.grid.range(factors[0], plan.alpha(seeds) / keys as f64)),
            verdict: Verdict::Unclear.words(),
        }
    }
}

impl Factor {
    /// Numbers come in their order, and other values as they first appear.
    fn new<'a>(key: &str, all_values: impl Iterator<Item = &'a String>) -> Self {
        let mut values = Vec::new();
        for value in all_values {
            if !values.contains(value) {
                values.push(value.clone());
            }
        }
        let number = |value: &String| value.parse().unwrap_or(f64::NAN);
        values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        Self { key: key.to_owned(), values }
    }
}
