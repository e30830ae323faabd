//! A second opinion: the final raw policies of a study's variants against the control's.

use rayon::prelude::*;

use crate::evaluation::{self, Table};
use crate::game::Registry;
use crate::nn::{Cpu, Model};
use crate::player::PlayerSpec;
use crate::study::analysis::{FinishedRun, Measurements};
use crate::study::folder::{Match, StudyFolder};
use crate::{Error, Result, Stop};

/// Plays the matches of the runs that are finished, and records them. Returns the variants whose matches have failed.
/// The caller has claimed the `folder`.
pub fn play_matches(folder: &StudyFolder, registry: &Registry, stop: &Stop) -> Result<Vec<(String, Error)>> {
    let mut manifest = folder.read()?;
    let mut failures = Vec::new();
    let measurements = Measurements::read(folder, &manifest, usize::MAX);
    for (number, &seeds) in measurements.sequence.seeds().iter().enumerate().skip(1) {
        let play = |seed| {
            let read = |number: usize| FinishedRun::read(folder, &manifest, &manifest.variants[number], seed).ok();
            read(number).zip(read(0)).map_or(Ok(None), |runs| play(runs.into(), registry, stop))
        };
        let results: Vec<_> = (0..seeds).into_par_iter().map(|index| play(manifest.protocol.seed(index))).collect();
        stop.check()?;
        let variant = &mut manifest.variants[number];
        variant.matches.clear();
        for result in results {
            match result {
                Ok(played) => variant.matches.extend(played),
                Err(error) => failures.push((variant.name.clone(), error)),
            }
        }
    }
    folder.write(&manifest).map(|()| failures)
}

/// The raw policies of two runs with one seed in the benchmark's games, if both play the same game for several.
fn play(runs: [FinishedRun; 2], registry: &Registry, stop: &Stop) -> Result<Option<Match>> {
    if !runs.iter().all(FinishedRun::has_model) {
        return Ok(None);
    }
    let seed = runs[0].seed;
    let [model, control] = runs.map(|run| Model::load(run.folder.path(), registry));
    let models = [model?, control?];
    let rules = models[1].rules();
    if models[0].rules().name() != rules.name() || rules.players() == 1 {
        return Ok(None);
    }
    let [player, opponent] =
        models.each_ref().map(|model| PlayerSpec::raw_policy(model, &Cpu::open()?).for_game(rules));
    let table = Table { rules, players: &[&*player?, &*opponent?], stop, advance: &|| () };
    let result = evaluation::benchmark(table, &evaluation::standard_openings(rules), seed)?;
    Ok(Some(Match { seed, tally: result.comparisons }))
}
