//! How often the analysis of a study errs, and how soon it answers, where the truth is known.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::blocks::Blocks;
use super::factorial::{Grid, holm};
use super::sequential::{Plan, Sequence, Verdict};
use super::{ALPHA, Sample};
use crate::random::{self, Purpose, Rng};

const STUDIES: usize = 1500;

/// The truth about some variants, in points.
#[derive(Clone, Copy, Debug)]
struct World<'a> {
    effects: &'a [f64],
    /// The standard deviation of a seed's luck, which all variants share.
    luck: f64,
    /// That of each variant's own noise.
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
    for spreads in [&EQUAL, &HALF_ARE_NOISY, &ONE_IS_NOISY] {
        for (seeds, luck) in [(3, 0.0), (3, 6.0), (5, 3.0), (10, 0.0)] {
            let world = World { effects: &[0.0, 0.0, 4.0, -8.0, 0.0, 2.0], luck, spreads };
            let missed = share(|rng| world.misses(&world.study(fixed(seeds), rng)));
            println!("{missed:.3} missed with {seeds} seeds in {world:?}");
            assert!((0.005..0.06).contains(&missed));
        }
    }
}

#[test]
fn a_noisy_control_takes_ten_seeds_to_notice() {
    let world = World { effects: &[0.0; 6], luck: 3.0, spreads: &NOISY_CONTROL };
    let [few, many] = [3, 10].map(|seeds| share(|rng| world.misses(&world.study(fixed(seeds), rng))));
    let single = share(|rng| world.misses_for(1, &world.study(fixed(3), rng)));
    println!(
        "A noisy control: {few:.3} missed with 3 seeds and {many:.3} with 10; {single:.3} for one interval with 3"
    );
    assert!(single < 0.05);
    assert!(few < 0.1);
    assert!(many < 0.06);
}

#[test]
fn early_looks_keep_the_errors_under_5_in_100() {
    let plan = Plan { seeds: 3, max_seeds: 18, margin: Some(5.0) };
    for (spreads, luck) in [(&EQUAL, 0.0), (&EQUAL, 6.0), (&HALF_ARE_NOISY, 3.0), (&ONE_IS_NOISY, 3.0)] {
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
fn a_grid_needs_at_most_half_the_seeds_of_welchs_intervals() {
    // The first key's last level gains 8 points. Half of a run's variance is its seed's.
    let world = World { effects: &[0.0, 0.0, 0.0, 0.0, 8.0, 8.0], luck: 3.0, spreads: &EQUAL };
    let seeds_for_power =
        |finds: &dyn Fn(usize, &mut Rng) -> bool| (2..).find(|&seeds| share(|rng| finds(seeds, rng)) >= 0.8).unwrap();
    let by_welch = seeds_for_power(&|seeds, rng| {
        let results = world.train(seeds, rng);
        let [control, variant] = [0, 4].map(|variant| Sample::new(&results[variant], 0.0).unwrap());
        variant.lead(control, 5).low.unwrap() > 0.0
    });
    let by_blocks =
        seeds_for_power(&|seeds, rng| world.study(fixed(seeds), rng).comparison(4).unwrap().verdict == Verdict::Better);
    let by_key = seeds_for_power(&|seeds, rng| key_tests(&world.train(seeds, rng))[0] < ALPHA);
    println!("Welch needs {by_welch} seeds, the comparison in blocks {by_blocks}, and the key's test {by_key}");
    assert!(by_blocks < by_welch);
    assert!(2 * by_key <= by_welch);
}
