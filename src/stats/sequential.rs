//! Adding seeds until each comparison has an answer.
//!
//! The results are looked at a few times, which are fixed beforehand. Each look may spend its own part of the 5% chance
//! of a wrong interval, so the intervals of all looks hold together, and it does not matter when a variant stops. These
//! are repeated confidence intervals (Jennison and Turnbull 1989), with Bonferroni's bound.

use super::blocks::Blocks;
use super::{ALPHA, Estimate};

/// The factor by which the seeds grow from one look to the next.
const GROWTH: f64 = 1.5;

#[derive(Clone, Copy)]
pub struct Plan {
    /// At the first look.
    pub seeds: usize,
    pub max_seeds: usize,
    /// The smallest difference that matters.
    pub margin: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Better,
    Worse,
    /// The whole interval is within the margin.
    Equivalent,
    Unclear,
}

/// A variant against the control.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub lead: Estimate,
    pub verdict: Verdict,
    /// Whether the look that gave it found the spreads unequal, or the control perhaps noisy.
    pub trusts_only_pairs: bool,
}

/// The looks that have been taken at a study.
pub struct Sequence {
    plan: Plan,
    looks: usize,
    /// How many seeds of each variant the last look has had.
    seeds: Vec<usize>,
    /// Each variant's latest. The control has none, nor has a variant that shares no seed with it.
    comparisons: Vec<Option<Comparison>>,
}

impl Plan {
    /// The seeds at each look.
    pub fn looks(self) -> impl Iterator<Item = usize> {
        let next = move |&seeds: &usize| {
            let grown = (seeds as f64 * GROWTH).ceil() as usize;
            (seeds < self.max_seeds).then_some(grown.min(self.max_seeds))
        };
        std::iter::successors(Some(self.seeds), next)
    }

    /// What the first look with at least so many `seeds` may spend, which is in proportion to the seeds that it adds.
    pub fn alpha(self, seeds: usize) -> f64 {
        let before = self.looks().take_while(|&look| look < seeds).last().unwrap_or(0);
        let now = self.looks().find(|&look| look >= seeds).unwrap_or(seeds);
        ALPHA * (now - before) as f64 / self.max_seeds as f64
    }
}

impl Verdict {
    pub fn of(lead: Estimate, margin: Option<f64>) -> Self {
        match lead.bounds() {
            Some((low, high)) if margin.is_some_and(|margin| -margin < low && high < margin) => Self::Equivalent,
            Some((low, _)) if low > 0.0 => Self::Better,
            Some((_, high)) if high < 0.0 => Self::Worse,
            _ => Self::Unclear,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Equivalent => "no difference that matters",
            Self::Unclear => "no clear difference",
        }
    }
}

impl Sequence {
    pub fn new(plan: Plan, variants: usize) -> Self {
        Self { plan, looks: 0, seeds: vec![0; variants], comparisons: vec![None; variants] }
    }

    pub fn looks(&self) -> usize {
        self.looks
    }

    pub fn seeds(&self) -> &[usize] {
        &self.seeds
    }

    pub fn comparison(&self, variant: usize) -> Option<Comparison> {
        self.comparisons[variant]
    }

    /// How many seeds each variant needs for the next look. `None` if all questions are answered, or the cap is reached.
    pub fn wanted(&self) -> Option<Vec<usize>> {
        let next = self.plan.looks().nth(self.looks)?;
        let variants = 0..self.seeds.len();
        let seeds_of = |variant| if variant == 0 || self.is_open(variant) { next } else { self.seeds[variant] };
        variants.clone().any(|variant| self.is_open(variant)).then(|| variants.map(seeds_of).collect())
    }

    /// Takes the next look, at the results of the seeds that are [wanted](Self::wanted).
    pub fn look(&mut self, blocks: &Blocks) {
        let Some(seeds) = self.wanted() else { return };
        let alpha = self.plan.alpha(seeds[0]);
        for variant in 1..seeds.len() {
            if self.is_open(variant) {
                self.comparisons[variant] = blocks.lead(variant, alpha).map(|lead| Comparison {
                    lead,
                    verdict: Verdict::of(lead, self.plan.margin),
                    trusts_only_pairs: blocks.trusts_only_pairs(),
                });
            }
        }
        self.seeds = seeds;
        self.looks += 1;
    }

    fn is_open(&self, variant: usize) -> bool {
        self.looks == 0 || self.comparisons[variant].is_some_and(|comparison| comparison.verdict == Verdict::Unclear)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: Plan = Plan { seeds: 3, max_seeds: 16, margin: Some(5.0) };

    #[test]
    fn the_looks_together_spend_five_percent() {
        assert_eq!(PLAN.looks().collect::<Vec<_>>(), [3, 5, 8, 12, 16]);
        assert!((PLAN.looks().map(|seeds| PLAN.alpha(seeds)).sum::<f64>() - 0.05).abs() < 1e-12);
        assert!((Plan { max_seeds: 3, ..PLAN }.alpha(2) - 0.05).abs() < 1e-12);
    }

    #[test]
    fn only_open_questions_get_more_seeds() {
        let mut sequence = Sequence::new(PLAN, 4);
        let rows = [0.0, 50.0, 0.0, 4.0].map(|effect| vec![Some(effect); 3]);
        sequence.look(&Blocks::new(rows.into(), 1.3));
        let verdicts = [1, 2, 3].map(|variant| sequence.comparison(variant).unwrap().verdict);
        assert_eq!(verdicts, [Verdict::Better, Verdict::Equivalent, Verdict::Unclear]);
        assert_eq!(sequence.wanted().unwrap(), [5, 3, 3, 5]);
    }
}
