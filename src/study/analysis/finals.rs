//! The games by which a study's final networks are measured, and the strengths that follow from them.

use std::collections::HashMap;

use super::finished_run::FinishedRun;
use crate::stats::blocks::Blocks;
use crate::stats::bradley_terry::{Sides, Total, pool_ratings};
use crate::stats::mean;
use crate::store::RunFolder;
use crate::study::folder::{FinalResult, Manifest, Pairing, StudyFolder};
use crate::study::plan::{Measure, Protocol};

/// For Elo, a network meets those of its seed that are at most so many places away, counted round the circle.
const REACH: usize = 2;

/// Mean scores are known to no better than this share of the greatest.
const SCORE_RESOLUTION: f64 = 1e-4;

/// A match, and where to find its players.
pub struct Fixture {
    pub pairing: Pairing,
    pub player: RunFolder,
    pub opponent: Option<RunFolder>,
}

pub struct Finalist {
    pub variant: usize,
    /// The place of the run's seed among the study's.
    index: usize,
    name: String,
    pub run: FinishedRun,
}

/// The runs that are finished, seed by seed.
pub struct Finals {
    protocol: Protocol,
    variants: usize,
    pub finalists: Vec<Finalist>,
    /// Whether some run of a function has no model to play with, so that the runs' own benchmarks measure them all.
    pub lacks_models: bool,
}

impl Finals {
    /// Looks at so many `seeds` of each variant.
    pub fn read(folder: &StudyFolder, manifest: &Manifest, seeds: &[usize]) -> Self {
        let mut finalists = Vec::new();
        for index in 0..seeds.iter().copied().max().unwrap_or(0) {
            let seed = manifest.protocol.seed(index);
            for (variant, entry) in manifest.variants.iter().enumerate().filter(|&(variant, _)| index < seeds[variant])
            {
                if let Ok(run) = FinishedRun::read(folder, manifest, entry, seed) {
                    let name = format!("{} {:08x}", entry.run_name(seed), run.fingerprint());
                    finalists.push(Finalist { variant, index, name, run });
                }
            }
        }
        let lacks_models = manifest.function.is_some() && finalists.iter().any(|finalist| !finalist.run.has_model());
        Self { protocol: manifest.protocol, variants: seeds.len(), finalists, lacks_models }
    }

    /// Gives each run its strength, from the matches that have been `played`. If that takes further ones, it returns
    /// those instead.
    pub fn rate(&mut self, played: &[(Pairing, FinalResult)]) -> Result<Blocks, Vec<Fixture>> {
        if self.lacks_models {
            return Ok(self.rate_by_benchmark());
        }
        let played: HashMap<_, _> = played.iter().map(|(pairing, result)| (pairing, *result)).collect();
        let meetings = self.meetings();
        let mut results = Vec::new();
        let mut unplayed = Vec::new();
        for fixture in meetings.iter().map(|&meeting| self.fixture(meeting)) {
            match played.get(&fixture.pairing) {
                Some(&result) => results.push(result),
                None => unplayed.push(fixture),
            }
        }
        if !unplayed.is_empty() {
            return Err(unplayed);
        }
        let measure = self.protocol.measure;
        let strengths = match measure {
            Measure::WinRate => results.iter().map(|result| result.tally.win_rate()).collect(),
            Measure::Share | Measure::MeanScore => results.iter().map(|result| result.mean.unwrap_or(0.0)).collect(),
            Measure::Elo => self.ratings(&meetings, &results),
        };
        let fewest_games = results.iter().map(|result| result.tally.games()).min().unwrap_or(1);
        Ok(self.assign(measure, strengths, f64::from(fewest_games).recip()))
    }

    /// What the benchmarks of all runs give.
    pub fn benchmark(&self) -> Measure {
        let of_runs = || self.finalists.iter().map(|finalist| finalist.run.benchmark());
        of_runs().next().filter(|&first| of_runs().all(|other| other == first)).unwrap_or_default()
    }

    /// Takes each run's last benchmark for its strength.
    pub fn rate_by_benchmark(&mut self) -> Blocks {
        let measure = self.benchmark();
        let runs = || self.finalists.iter().map(|finalist| &finalist.run);
        let one_game = runs().map(FinishedRun::resolution).fold(0.0, f64::max);
        self.assign(measure, runs().map(|run| run.last(measure.key()).unwrap_or(0.0)).collect(), one_game)
    }

    /// `one_game` is the share that one game has of those behind a strength.
    fn assign(&mut self, measure: Measure, strengths: Vec<f64>, one_game: f64) -> Blocks {
        let resolution = match measure {
            Measure::WinRate | Measure::Share => one_game,
            Measure::MeanScore => {
                SCORE_RESOLUTION * strengths.iter().map(|score| score.abs()).fold(f64::EPSILON, f64::max)
            }
            Measure::Elo => 1.0,
        };
        let seeds = self.finalists.last().map_or(0, |last| last.index + 1);
        let mut rows = vec![vec![None; seeds]; self.variants];
        for (finalist, strength) in self.finalists.iter_mut().zip(strengths) {
            finalist.run.strength = Some(strength);
            rows[finalist.variant][finalist.index] = Some(strength);
        }
        Blocks::new(rows, resolution)
    }

    /// Above the mean of the control's networks.
    fn ratings(&self, meetings: &[(usize, Option<usize>)], results: &[FinalResult]) -> Vec<f64> {
        let total = |(&(player, opponent), FinalResult { tally, .. }): (&(usize, Option<usize>), &FinalResult)| {
            let games = f64::from(tally.games());
            Total { sides: Sides { player, opponent }, points: tally.score() * games, games }
        };
        let totals: Vec<_> = meetings.iter().zip(results).map(total).collect();
        let ratings = pool_ratings(self.finalists.len(), &totals);
        let of_control = self.finalists.iter().zip(&ratings).filter(|(finalist, _)| finalist.variant == 0);
        let zero = mean(&of_control.map(|(_, &rating)| rating).collect::<Vec<_>>()).unwrap_or(0.0);
        ratings.iter().map(|rating| rating - zero).collect()
    }

    /// Who meets whom, by their places among the finalists. Further seeds change none of the earlier ones' meetings.
    fn meetings(&self) -> Vec<(usize, Option<usize>)> {
        let mut meetings = Vec::new();
        for (player, &Finalist { variant, index, .. }) in self.finalists.iter().enumerate() {
            if self.protocol.measure != Measure::Elo {
                meetings.push((player, None));
                continue;
            }
            let first = self.finalists.partition_point(|other| other.index < index);
            let circle = self.finalists.partition_point(|other| other.index <= index) - first;
            let neighbours = (first..player).filter(|other| (player - other).min(circle - (player - other)) <= REACH);
            // This joins the seeds into one pool.
            let forerunner = self.finalists[..first].iter().rposition(|other| other.variant == variant);
            meetings.extend(neighbours.chain(forerunner).map(|opponent| (player, Some(opponent))));
        }
        meetings
    }

    fn fixture(&self, (player, opponent): (usize, Option<usize>)) -> Fixture {
        let player = &self.finalists[player];
        let opponent = opponent.map(|opponent| &self.finalists[opponent]);
        Fixture {
            pairing: Pairing {
                player: player.name.clone(),
                opponent: opponent.map(|opponent| opponent.name.clone()),
                games: self.protocol.games(),
                simulations: self.protocol.simulations(),
            },
            player: player.run.folder.clone(),
            opponent: opponent.map(|opponent| opponent.run.folder.clone()),
        }
    }
}
