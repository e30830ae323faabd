//! A second opinion: the final raw policies of a study's variants against the control's.

use rayon::prelude::*;

use super::evidence::Evidence;
use super::manifest::{Manifest, Match, StudyFolder};
use crate::arena::{self, Table};
use crate::config::Budget;
use crate::game::Registry;
use crate::nn::{Cpu, Model};
use crate::pipeline;
use crate::player::PlayerSpec;
use crate::store::RunFolder;
use crate::{Error, Result, Stop};

/// Plays the matches of the runs that are finished, and records them. Returns the variants whose matches have failed.
/// The caller has claimed the `folder`.
pub fn play_matches(folder: &StudyFolder, registry: &Registry, stop: &Stop) -> Result<Vec<(String, Error)>> {
    let mut manifest = folder.read()?;
    let mut failures = Vec::new();
    let evidence = Evidence::read(folder, &manifest, usize::MAX);
    let Manifest { protocol, budget, .. } = manifest;
    let Some((control, others)) = manifest.variants.split_first_mut() else { return Ok(failures) };
    for (variant, &seeds) in others.iter_mut().zip(&evidence.sequence.seeds()[1..]) {
        let play = |seed| {
            play([&variant.folder, &control.folder].map(|name| folder.run(name, seed)), seed, budget, registry, stop)
        };
        let results: Vec<_> = (0..seeds).into_par_iter().map(|index| play(protocol.seed(index))).collect();
        stop.check()?;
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

/// The raw policies of two runs in the benchmark's games, if both are finished and play the same game.
fn play(runs: [RunFolder; 2], seed: u64, budget: Budget, registry: &Registry, stop: &Stop) -> Result<Option<Match>> {
    if !runs.iter().all(|run| pipeline::spent_share(run, budget).is_ok_and(|spent| spent >= 1.0)) {
        return Ok(None);
    }
    let [model, control] = runs.map(|run| Model::load(run.path(), registry));
    let models = [model?, control?];
    let rules = models[1].rules();
    if models[0].rules().name() != rules.name() {
        return Ok(None);
    }
    let [player, opponent] =
        models.each_ref().map(|model| PlayerSpec::raw_policy(model, &Cpu::open()?).for_game(rules));
    let table = Table { rules, players: [&*player?, &*opponent?], stop, advance: &|| () };
    let result = arena::benchmark(table, &arena::standard_openings(rules), seed)?;
    Ok(Some(Match { seed, tally: result.overall.tally }))
}
