//! How often the analysis of a study errs, and how soon it answers, where the truth is known.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::ALPHA;
use super::blocks::Blocks;
use super::factorial::{Grid, holm};
use super::sequential::{Plan, Sequence, Verdict};
use crate::random::{self, Purpose, Rng};

const STUDIES: usize = 3000;

/// The truth about some variants, in points.
#[derive(Clone, Copy, Debug)]
struct World<'a> {
    effects: &'a [f64],
    /// The standard deviation of a seed's luck, which all variants share.
    luck: f64,
    /// The standard deviation of each variant's own noise.
    spreads: &'a [f64],
}

impl World<'_> {
    fn train(self, seeds: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let lucks: Vec<_> = (0..seeds).map(|_| self.luck * normal()).collect();
        let variants = self.effects.iter().zip(self.spreads);
        variants.map(|(effect, spread)| lucks.iter().map(|luck| effect + luck + spread * normal()).collect()).collect()
    }

    fn study(self, plan: Plan, rng: &mut Rng) -> Sequence {
        let results = self.train(plan.max_seeds, rng);
        let mut sequence = Sequence::new(plan, results.len());
        while let Some(seeds) = sequence.wanted() {
            sequence.look(&blocks(results.iter().zip(seeds).map(|(row, seeds)| &row[..seeds])));
        }
        sequence
    }

    fn misses(self, sequence: &Sequence) -> bool {
        (1..self.effects.len()).any(|variant| self.misses_for(variant, sequence))
    }

    fn misses_for(self, variant: usize, sequence: &Sequence) -> bool {
        let (low, high) = sequence.comparison(variant).unwrap().lead.bounds().unwrap();
        !(low..=high).contains(&self.effects[variant])
    }
}

fn blocks<'a>(rows: impl IntoIterator<Item = &'a [f64]>) -> Blocks {
    Blocks::new(rows.into_iter().map(|row| row.iter().copied().map(Some).collect()).collect(), 0.0)
}

fn fixed(seeds: usize) -> Plan {
    Plan { seeds, max_seeds: seeds, margin: None }
}

/// The share of simulated studies of which something holds.
fn share(mut holds: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut rng = random::generator(0, Purpose::Check, &[]);
    (0..STUDIES).filter(|_| holds(&mut rng)).count() as f64 / STUDIES as f64
}

/// The adjusted p-values of the two keys of a grid of three by two.
fn key_tests(results: &[Vec<f64>]) -> Vec<f64> {
    let blocks = blocks(results.iter().map(Vec::as_slice));
    let grid = Grid::new(&blocks, (0..6).map(|variant| (variant, vec![variant / 2, variant % 2])).collect()).unwrap();
    holm(&[grid.p_value(&[0]), grid.p_value(&[1])]).into_iter().flatten().collect()
}

const EQUAL: [f64; 6] = [3.0; 6];
const HALF_ARE_NOISY: [f64; 6] = [3.0, 3.0, 3.0, 6.0, 6.0, 6.0];
const ONE_IS_NOISY: [f64; 6] = [3.0, 3.0, 3.0, 3.0, 3.0, 9.0];
const NOISY_CONTROL: [f64; 6] = [6.0, 3.0, 3.0, 3.0, 3.0, 3.0];

/// A wrong verdict needs an interval that misses, so this bounds those too.
#[test]
fn the_intervals_hold_together_about_95_times_in_100() {
    for spreads in [&EQUAL, &HALF_ARE_NOISY, &ONE_IS_NOISY, &NOISY_CONTROL] {
        for (seeds, luck) in [(3, 0.0), (3, 6.0), (5, 3.0), (10, 0.0)] {
            let world = World { effects: &[0.0, 0.0, 4.0, -8.0, 0.0, 2.0], luck, spreads };
            let missed = share(|rng| world.misses(&world.study(fixed(seeds), rng)));
            println!("{missed:.3} missed with {seeds} seeds in {world:?}");
            assert!((0.005..0.055).contains(&missed));
        }
    }
}

#[test]
fn early_looks_keep_the_errors_under_5_in_100() {
    let plan = Plan { seeds: 3, max_seeds: 18, margin: Some(5.0) };
    for (spreads, luck) in
        [(&EQUAL, 0.0), (&EQUAL, 6.0), (&HALF_ARE_NOISY, 3.0), (&ONE_IS_NOISY, 3.0), (&NOISY_CONTROL, 3.0)]
    {
        // An effect on the margin is the likeliest to be called too small to matter.
        let world = World { effects: &[0.0, 0.0, 5.0, -5.0, 0.0, 0.0], luck, spreads };
        let missed = share(|rng| world.misses(&world.study(plan, rng)));
        println!("{missed:.3} missed in {world:?}");
        assert!(missed < 0.05);
    }
}

#[test]
fn a_key_without_effect_is_seldom_found_to_have_one() {
    for (spreads, luck) in [(&EQUAL, 0.0), (&EQUAL, 6.0), (&HALF_ARE_NOISY, 3.0), (&ONE_IS_NOISY, 3.0)] {
        let world = World { effects: &[0.0; 6], luck, spreads };
        let found = share(|rng| key_tests(&world.train(3, rng)).iter().any(|&p_value| p_value < ALPHA));
        println!("{found:.3} found in {world:?}");
        assert!(found < 0.06);
    }
}

#[test]
fn a_keys_test_needs_fewer_seeds_than_one_variants_lead() {
    // The first key's last level gains 8 points. Half of a run's variance is its seed's.
    let world = World { effects: &[0.0, 0.0, 0.0, 0.0, 8.0, 8.0], luck: 3.0, spreads: &EQUAL };
    let seeds_for_power =
        |finds: &dyn Fn(usize, &mut Rng) -> bool| (2..).find(|&seeds| share(|rng| finds(seeds, rng)) >= 0.8).unwrap();
    let by_blocks =
        seeds_for_power(&|seeds, rng| world.study(fixed(seeds), rng).comparison(4).unwrap().verdict == Verdict::Better);
    let by_key = seeds_for_power(&|seeds, rng| key_tests(&world.train(seeds, rng))[0] < ALPHA);
    assert_eq!([by_key, by_blocks], [3, 6]);
}
