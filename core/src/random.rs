//! Seeded generators. Nothing in the program draws from a shared one, so results do not depend on timing.

use rand::SeedableRng;

/// A generator whose output is the same on every platform.
pub type Rng = rand_pcg::Pcg64Mcg;

/// What a generator is for; each purpose gets a stream of its own from one seed.
#[derive(Clone, Copy)]
pub enum Purpose {
    Weights,
    SelfPlay,
    Batch,
    Match,
    Check,
    Epoch,
}

/// The generator for one `purpose` and one `place` in it, such as a training step's number.
pub fn generator(seed: u64, purpose: Purpose, place: &[u64]) -> Rng {
    let start = mix(mix(seed) ^ purpose as u64);
    Rng::seed_from_u64(place.iter().fold(start, |hash, &part| mix(hash ^ part)))
}

/// One step of SplitMix64 (Steele et al. 2014): a bijection that spreads every bit over the whole word.
pub fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
