//! Playing the games by which a study's final networks are measured.

use rayon::prelude::*;

use crate::evaluation::{self, Match, RandomOpenings, Table};
use crate::game::Registry;
use crate::nn::{Cpu, Model};
use crate::player::PlayerSpec;
use crate::store::RunFolder;
use crate::study::analysis::{Fixture, Measurements};
use crate::study::folder::{FinalResult, Pairing, StudyFolder};
use crate::{Bot, Error, Result, Stop};

/// The matches for each thread between two writes of their results.
const MATCHES_AT_ONCE: usize = 8;

/// Plays the matches that the finished runs still need, and records them. Returns those that have failed, by the names
/// of their players. The caller has claimed the `folder`.
pub fn measure(folder: &StudyFolder, registry: &Registry, stop: &Stop) -> Result<Vec<(String, Error)>> {
    let mut manifest = folder.read()?;
    let mut failures = Vec::new();
    loop {
        let unplayed = Measurements::read(folder, &manifest, usize::MAX).unplayed;
        if unplayed.is_empty() || !failures.is_empty() {
            return Ok(failures);
        }
        for fixtures in unplayed.chunks(MATCHES_AT_ONCE * rayon::current_num_threads()) {
            let results: Vec<_> = fixtures.par_iter().map(|fixture| play(fixture, registry, stop)).collect();
            for (Fixture { pairing, .. }, result) in fixtures.iter().zip(results) {
                match result {
                    Ok(result) => manifest.finals.push((pairing.clone(), result)),
                    Err(error) => failures.push((pairing.player.clone(), error)),
                }
            }
            folder.write(&manifest)?;
            stop.check()?;
        }
    }
}

/// All matches of a study begin from the same openings.
fn play(fixture: &Fixture, registry: &Registry, stop: &Stop) -> Result<FinalResult> {
    let Pairing { games, simulations, .. } = fixture.pairing;
    let load = |run: &RunFolder| {
        let model = Model::load(run.path(), registry)?;
        Bot::new(&PlayerSpec::searching(&model, &Cpu::open()?, simulations), model.rules())
    };
    let player = load(&fixture.player)?;
    let rules = player.rules();
    if let Some(opponent) = &fixture.opponent {
        let result = Match::new(&player, &load(opponent)?).games(games).stop_on(stop).play()?;
        return stop.check().map(|()| FinalResult { tally: result.comparisons(), mean: None });
    }
    let baseline = PlayerSpec::baseline(rules).1.for_game(rules)?;
    let table = Table { rules, players: &[player.player(), &*baseline], stop, advance: &|| () };
    let openings: Vec<_> = RandomOpenings::for_benchmark(rules, 0).take(games.div_ceil(rules.players())).collect();
    let benchmark = evaluation::benchmark(table, &openings, 0)?;
    let mean = benchmark.share.map(|share| share.share).or(benchmark.scores.map(|scores| scores.mean_score));
    Ok(FinalResult { tally: benchmark.overall.tally, mean })
}
