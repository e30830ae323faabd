//! The analysis of variance of a grid: what each factor does on average, and whether two depend on each other.

use super::blocks::{Blocks, Groups, Squares};
use super::{Estimate, fisher_tail, mean, student_quantile};

/// Variants that together have every combination of some factors' levels once.
pub struct Grid<'a> {
    blocks: &'a Blocks,
    /// The number of levels of each factor.
    sizes: Vec<usize>,
    /// Each variant's level of each factor.
    levels: Vec<Vec<usize>>,
    /// For each seed that all of them have, each variant's result.
    results: Vec<Vec<f64>>,
}

impl<'a> Grid<'a> {
    /// From the number of each variant, and its levels. `None` unless they fill a grid, and share a seed.
    pub fn new(blocks: &'a Blocks, cells: Vec<(usize, Vec<usize>)>) -> Option<Self> {
        let (variants, levels): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        let size = |factor: usize| levels.iter().map(|cell| cell[factor] + 1).max().unwrap_or(0);
        let sizes: Vec<_> = (0..levels.first()?.len()).map(size).collect();
        let combinations = sizes.iter().try_fold(1_usize, |product, &size| product.checked_mul(size))?;
        let repeats_itself = levels.iter().enumerate().any(|(number, cell)| levels[..number].contains(cell));
        let with_seed = |seed| variants.iter().map(|&variant| blocks.get(variant, seed)).collect();
        let results: Vec<_> = (0..blocks.seeds()).filter_map(with_seed).collect();
        let is_whole = combinations == levels.len() && !repeats_itself && !sizes.contains(&1);
        (is_whole && !results.is_empty()).then_some(Self { blocks, sizes, levels, results })
    }

    pub fn seeds(&self) -> usize {
        self.results.len()
    }

    /// The mean result of each combination of the `factors`' levels, where the last factor changes fastest.
    pub fn means(&self, factors: &[usize]) -> Vec<f64> {
        let mut means = vec![0.0; factors.iter().map(|&factor| self.sizes[factor]).product()];
        let group_means = self.groups(factors).means(&mean_over_seeds(&self.results));
        for (cell, mean) in self.levels.iter().zip(group_means) {
            means[self.combination(cell, factors)] = mean;
        }
        means
    }

    /// The p-value of one factor's main effect, or of the interaction of two. `None` with a single seed.
    pub fn p_value(&self, factors: &[usize]) -> Option<f64> {
        let (effect, own_error) = self.squares(factors);
        let mean_square = effect.sum / effect.freedom as f64;
        let against = |(variance, freedom): (f64, usize)| fisher_tail(mean_square / variance, effect.freedom, freedom);
        self.errors(own_error)?.map(against).reduce(f64::max)
    }

    /// How far a factor's best level is above its worst. The interval holds for whichever two those turn out to be,
    /// except with the chance `alpha`.
    pub fn range(&self, factor: usize, alpha: f64) -> Estimate {
        let means = self.means(&[factor]);
        let range = means.iter().copied().fold(f64::MIN, f64::max) - means.iter().copied().fold(f64::MAX, f64::min);
        let pairs = means.len() * (means.len() - 1) / 2;
        let runs_per_level = (self.seeds() * self.levels.len() / means.len()) as f64;
        let half_width = |(variance, freedom): (f64, usize)| {
            let standard_error = (2.0 * variance / runs_per_level).sqrt();
            student_quantile(1.0 - alpha / 2.0 / pairs as f64, freedom as f64) * standard_error
        };
        let (_, own_error) = self.squares(&[factor]);
        Estimate::within(range, self.errors(own_error).and_then(|errors| errors.map(half_width).reduce(f64::max)))
    }

    /// The variances, with their degrees of freedom, against each of which an effect has to stand out. As for a
    /// [lead](Blocks::lead), its `own` counts if that is larger than the pooled one, and alone if spreads are unequal.
    fn errors(&self, own: Squares) -> Option<impl Iterator<Item = (f64, usize)>> {
        let residual = self.blocks.residual();
        let own_variance = self.blocks.variance(own)?;
        let pooled = (self.blocks.variance(residual)?.max(own_variance), residual.freedom);
        let alone = self.blocks.has_unequal_spreads().then_some((own_variance, own.freedom));
        Some([pooled].into_iter().chain(alone))
    }

    /// The sums of squares of an effect, and those by which that effect varies from seed to seed.
    fn squares(&self, factors: &[usize]) -> (Squares, Squares) {
        let by_seed: Vec<_> = self.results.iter().map(|results| self.effect(results, factors)).collect();
        let overall = mean_over_seeds(&by_seed);
        let freedom = factors.iter().map(|&factor| self.sizes[factor] - 1).product();
        let explained = self.seeds() as f64 * overall.iter().map(|effect| effect * effect).sum::<f64>();
        let deviations = by_seed.iter().flat_map(|effects| effects.iter().zip(&overall));
        let varying = deviations.map(|(effect, overall)| (effect - overall).powi(2)).sum();
        (Squares { sum: explained, freedom }, Squares { sum: varying, freedom: freedom * (self.seeds() - 1) })
    }

    /// The part of each of one seed's `results` that needs all of these `factors` to explain it, and no other.
    fn effect(&self, results: &[f64], factors: &[usize]) -> Vec<f64> {
        let mut effect = self.groups(factors).means(results);
        for left_out in factors {
            let others: Vec<_> = factors.iter().copied().filter(|factor| factor != left_out).collect();
            self.groups(&others).centre(&mut effect);
        }
        effect
    }

    /// The variants that agree in these `factors`.
    fn groups(&self, factors: &[usize]) -> Groups {
        Groups::new(self.levels.iter().map(|cell| self.combination(cell, factors)).collect())
    }

    fn combination(&self, cell: &[usize], factors: &[usize]) -> usize {
        factors.iter().fold(0, |number, &factor| number * self.sizes[factor] + cell[factor])
    }
}

fn mean_over_seeds(by_seed: &[Vec<f64>]) -> Vec<f64> {
    let of_cell = |cell: usize| mean(&by_seed.iter().map(|values| values[cell]).collect::<Vec<_>>());
    (0..by_seed[0].len()).filter_map(of_cell).collect()
}

/// Holm's (1979) adjustment: the chance that any true null hypothesis gets a value below `alpha` is at most `alpha`.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut sorted: Vec<_> = p_values.iter().flatten().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let adjust = |p_value: f64| {
        let smaller = sorted.iter().take_while(|&&other| other <= p_value).enumerate();
        smaller.map(|(rank, other)| (sorted.len() - rank) as f64 * other).fold(0.0, f64::max).min(1.0)
    };
    p_values.iter().map(|p_value| p_value.map(adjust)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_by_two() -> Vec<(usize, Vec<usize>)> {
        (0..4).map(|variant| (variant, vec![variant / 2, variant % 2])).collect()
    }

    #[test]
    fn the_tests_are_those_of_a_two_way_analysis_worked_by_hand() {
        // The sums of squares are 72 and 8 for the factors, 0 for their interaction, and 8 on 3 degrees for the error.
        let rows = [[1.0, 3.0], [5.0, 3.0], [9.0, 7.0], [9.0, 11.0]];
        let blocks = Blocks::new(rows.iter().map(|row| row.map(Some).into()).collect(), 0.0);
        let grid = Grid::new(&blocks, two_by_two()).unwrap();
        assert_eq!(grid.means(&[0]), [3.0, 9.0]);
        assert_eq!(grid.means(&[1, 0]), [2.0, 8.0, 4.0, 10.0]);
        for (factors, expected) in [(&[0][..], 0.01385), (&[1], 0.18169), (&[0, 1], 1.0)] {
            let found = grid.p_value(factors).unwrap();
            assert!((found - expected).abs() < 1e-4, "{found} for {factors:?}");
        }
    }

    #[test]
    fn three_corners_are_no_grid() {
        let blocks = Blocks::new(vec![vec![Some(1.0)]; 4], 0.0);
        assert!(Grid::new(&blocks, two_by_two()[..3].to_vec()).is_none());
    }

    #[test]
    fn holms_values_keep_their_order() {
        assert_eq!(holm(&[Some(0.25), None, Some(0.0625), Some(0.375)]), [Some(0.5), None, Some(0.1875), Some(0.5)]);
    }
}
