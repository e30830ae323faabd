//! A study's looks at its results, taken again from its folder.
//!
//! No decision is stored. The same runs thus give the same answers, however often the study was stopped or enlarged.

use rayon::prelude::*;

use super::finals::{Finals, Fixture};
use super::manifest::{Manifest, StudyFolder};
use super::protocol::Measure;
use crate::game::Registry;
use crate::stats::blocks::Blocks;
use crate::stats::sequential::{Plan, Sequence};
use crate::{Error, Result, Stop};

/// The matches for each thread between two writes of their results.
const MATCHES_AT_ONCE: usize = 8;

pub struct Evidence {
    pub plan: Plan,
    pub sequence: Sequence,
    /// The runs of the last look, and their strengths.
    pub finals: Finals,
    pub blocks: Blocks,
    /// Whether the runs' own benchmarks stand in for a measure whose games have not been played.
    pub is_provisional: bool,
    /// What the strengths are.
    pub measure: Measure,
    /// The matches that a further look, or a first one by the study's measure, waits for.
    pub unplayed: Vec<Fixture>,
}

impl Evidence {
    /// Takes every look for which there are runs, but no more than `most_looks`.
    pub fn read(folder: &StudyFolder, manifest: &Manifest, most_looks: usize) -> Self {
        let mut evidence = Self::first_look(folder, manifest);
        while evidence.unplayed.is_empty()
            && evidence.sequence.looks() < most_looks
            && let Some(seeds) = evidence.sequence.wanted()
        {
            let mut finals = Finals::read(folder, manifest, &seeds);
            if finals.finalists.len() == evidence.finals.finalists.len() {
                break;
            }
            match finals.rate(&manifest.finals) {
                Ok(blocks) => {
                    evidence.sequence.look(&blocks);
                    evidence.finals = finals;
                    evidence.blocks = blocks;
                }
                Err(unplayed) => evidence.unplayed = unplayed,
            }
        }
        evidence
    }

    fn first_look(folder: &StudyFolder, manifest: &Manifest) -> Self {
        let mut plan = manifest.protocol.plan();
        let mut finals = Finals::read(folder, manifest, &vec![plan.seeds; manifest.variants.len()]);
        let (blocks, unplayed) = match finals.rate(&manifest.finals) {
            Ok(blocks) => (blocks, Vec::new()),
            Err(unplayed) => (finals.rate_by_benchmark(), unplayed),
        };
        let is_provisional = !unplayed.is_empty();
        let measure = if is_provisional { Measure::WinRate } else { manifest.protocol.measure };
        if measure != manifest.protocol.measure {
            plan.margin = None;
        }
        let mut sequence = Sequence::new(plan, manifest.variants.len());
        sequence.look(&blocks);
        Self { plan, sequence, finals, blocks, is_provisional, measure, unplayed }
    }
}

/// Plays the matches that the finished runs still need, and records them. Returns those that have failed, by the names
/// of their players. The caller has claimed the `folder`.
pub fn measure(folder: &StudyFolder, registry: &Registry, stop: &Stop) -> Result<Vec<(String, Error)>> {
    let mut manifest = folder.read()?;
    let mut failures = Vec::new();
    loop {
        let unplayed = Evidence::read(folder, &manifest, usize::MAX).unplayed;
        if unplayed.is_empty() || !failures.is_empty() {
            return Ok(failures);
        }
        for fixtures in unplayed.chunks(MATCHES_AT_ONCE * rayon::current_num_threads()) {
            let results: Vec<_> = fixtures.par_iter().map(|fixture| fixture.play(registry, stop)).collect();
            for (Fixture { pairing, .. }, result) in fixtures.iter().zip(results) {
                match result {
                    Ok(tally) => manifest.finals.push((pairing.clone(), tally)),
                    Err(error) => failures.push((pairing.player.clone(), error)),
                }
            }
            folder.write(&manifest)?;
            stop.check()?;
        }
    }
}
