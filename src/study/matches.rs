//! The final networks of a study's variants against the control's.

use rayon::prelude::*;

use super::manifest::{Match, StudyFolder};
use crate::game::Registry;
use crate::nn::{Device, DeviceChoice};
use crate::pipeline::{self, Budget};
use crate::player::{PlayerSpec, load_model};
use crate::store::RunFolder;
use crate::{Error, Result, arena};

/// Plays the matches of the runs that are finished, and records them. Returns the variants whose matches have failed.
/// The caller has claimed the `folder`.
pub fn play_matches(folder: &StudyFolder, registry: &Registry) -> Result<Vec<(String, Error)>> {
    let (mut manifest, mut failures) = (folder.read()?, Vec::new());
    let (seeds, budget) = (1..=manifest.seeds, manifest.budget);
    let Some((control, others)) = manifest.variants.split_first_mut() else { return Ok(failures) };
    for variant in others {
        let play =
            |seed| play([&variant.folder, &control.folder].map(|name| folder.run(name, seed)), seed, budget, registry);
        let results: Vec<_> = seeds.clone().into_par_iter().map(play).collect();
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
fn play(runs: [RunFolder; 2], seed: u64, budget: Budget, registry: &Registry) -> Result<Option<Match>> {
    if !runs.iter().all(|run| pipeline::spent_share(run, budget).is_ok_and(|spent| spent >= 1.0)) {
        return Ok(None);
    }
    let [model, control] = runs.map(|run| load_model(run.path(), registry).map(|(file, _)| file.model));
    let models = [model?, control?];
    let rules = models[1].rules();
    if models[0].rules().name() != rules.name() {
        return Ok(None);
    }
    let [player, opponent] = models
        .each_ref()
        .map(|model| PlayerSpec::raw_policy(model, &Device::open(DeviceChoice::Cpu, model, drop)?).for_game(rules));
    let result = arena::benchmark(rules, &arena::standard_openings(rules), &*player?, &*opponent?, seed)?;
    Ok(Some(Match { seed, tally: result.overall.tally }))
}
