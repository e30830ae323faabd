//! A study's looks at its results, taken again from its folder.
//!
//! No decision is stored. The same runs thus give the same answers, however often the study was stopped or enlarged.

use super::finals::{Finals, Fixture};
use crate::stats::blocks::Blocks;
use crate::stats::sequential::{Plan, Sequence};
use crate::study::folder::{Manifest, StudyFolder};
use crate::study::plan::Measure;

pub struct Measurements {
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

impl Measurements {
    /// Takes every look for which there are runs, but no more than `most_looks`.
    pub fn read(folder: &StudyFolder, manifest: &Manifest, most_looks: usize) -> Self {
        let mut measurements = Self::first_look(folder, manifest);
        while measurements.unplayed.is_empty()
            && measurements.sequence.looks() < most_looks
            && let Some(seeds) = measurements.sequence.wanted()
        {
            let mut finals = Finals::read(folder, manifest, &seeds);
            if finals.finalists.len() == measurements.finals.finalists.len() {
                break;
            }
            match finals.rate(&manifest.finals) {
                Ok(blocks) => {
                    measurements.sequence.look(&blocks);
                    measurements.finals = finals;
                    measurements.blocks = blocks;
                }
                Err(unplayed) => measurements.unplayed = unplayed,
            }
        }
        measurements
    }

    fn first_look(folder: &StudyFolder, manifest: &Manifest) -> Self {
        let mut plan = manifest.protocol.plan();
        let mut finals = Finals::read(folder, manifest, &vec![plan.seeds; manifest.variants.len()]);
        let (blocks, unplayed) = match finals.rate(&manifest.finals) {
            Ok(blocks) => (blocks, Vec::new()),
            Err(unplayed) => (finals.rate_by_benchmark(), unplayed),
        };
        let is_provisional = !unplayed.is_empty();
        let measure =
            if is_provisional || finals.lacks_models { finals.benchmark() } else { manifest.protocol.measure };
        if measure != manifest.protocol.measure {
            plan.margin = None;
        }
        let mut sequence = Sequence::new(plan, manifest.variants.len());
        sequence.look(&blocks);
        Self { plan, sequence, finals, blocks, is_provisional, measure, unplayed }
    }
}
