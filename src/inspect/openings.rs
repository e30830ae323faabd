//! How a network begins its games when nothing is drawn for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Stage, Subject, Trial};
use crate::config::{Config, Openings};
use crate::game::{Action, Images, Point, Rules};
use crate::player::PlayerSpec;
use crate::random::{self, Purpose};
use crate::replay::PlayedGame;
use crate::report::{Axis, Chart, Curves, Figure, HeatMaps, Span};
use crate::search::SearchConfig;
use crate::{Result, Stop};

/// The openings that the chart follows.
const FOLLOWED: usize = 5;

/// One stage's openings.
#[derive(Serialize)]
pub struct Repertoire {
    pub games: u64,
    /// The raw policy in the starting position.
    #[serde(skip)]
    first_moves: Vec<(Action, f32)>,
    /// The commonest first.
    pub openings: Vec<Opening>,
}

/// Opening moves, and all that a symmetry makes of them.
#[derive(Serialize)]
pub struct Opening {
    pub moves: Vec<String>,
    pub share: f64,
}

/// Lets a stage play games from the start, and sorts them by their first `plies` moves. Every run is measured
/// with the default search, whose noise makes the games differ.
pub fn measure(subject: &Subject, stage: &Stage, trial: Trial<'_>, plies: usize) -> Result<Repertoire> {
    let rules = stage.model.rules();
    let mut config = Config { search: SearchConfig::default(), ..subject.config.clone() };
    config.selfplay.openings = Openings::Random;
    config.selfplay.opening_moves = 0;
    let openings = commonest(rules, &trial.play(&config, &stage.model)?, plies);
    let raw = PlayerSpec::raw_policy(&stage.model, trial.device).for_game(rules)?;
    let result = raw
        .analyze(&[rules.first_decision()], &mut random::generator(config.seed, Purpose::Match, &[]), &Stop::new())?
        .remove(0);
    Ok(Repertoire { games: stage.games, first_moves: result.policy, openings })
}

fn commonest(rules: &Rules, games: &[PlayedGame], plies: usize) -> Vec<Opening> {
    let images = Images::at_start(rules);
    let mut counts = BTreeMap::<Vec<Action>, usize>::new();
    for game in games {
        *counts.entry(images.least_of(rules, &game.actions[..plies.min(game.actions.len())])).or_default() += 1;
    }
    let opening = |(moves, count): (Vec<Action>, usize)| Opening {
        moves: rules.move_names(&moves),
        share: count as f64 / games.len() as f64,
    };
    let mut openings: Vec<_> = counts.into_iter().map(opening).collect();
    openings.sort_by(|a, b| b.share.total_cmp(&a.share));
    openings
}

/// Draws the first move of each stage, and how the last stage's favourites came up.
pub fn draw(rules: &Rules, stages: &[Repertoire], out: &Path) -> Result<Vec<PathBuf>> {
    let board = rules.first_decision().picture();
    let map = |stage: &Repertoire| {
        let mut shares: Vec<(Point, f32)> = Vec::new();
        for &(action, share) in &stage.first_moves {
            let Some(target) = board.targets.iter().find(|target| target.action == action) else { continue };
            match shares.iter_mut().find(|(point, _)| *point == target.at) {
                Some((_, sum)) => *sum += share,
                None => shares.push((target.at, share)),
            }
        }
        (format!("After {} games", stage.games), shares)
    };
    let title = "The raw policy's first move (%)";
    let heat = HeatMaps { title, board: &board, maps: stages.iter().map(map).collect() }.save(out, "first-moves")?;

    let curve = |followed: &Opening| {
        let share = |stage: &Repertoire| {
            stage.openings.iter().find(|opening| opening.moves == followed.moves).map(|opening| opening.share)
        };
        let points = stages.iter().map(|stage| (stage.games as f64, 100.0 * share(stage).unwrap_or(0.0)));
        Curves { name: followed.moves.join(" "), ..Curves::unnamed([points.collect(), Vec::new()]) }
    };
    let curves = stages.last().into_iter().flat_map(|last| &last.openings).take(FOLLOWED).map(curve).collect();
    let axes = [Axis { name: "Share of the games", unit: "%", span: Span::FromZero }; 2];
    let chart = Chart { title: "The commonest openings, up to symmetry", x_label: "Self-play games", axes, curves };
    Ok([heat.files, chart.save(out, "openings")?.files].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Side, Value};

    #[test]
    fn openings_that_a_symmetry_joins_are_counted_together() {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        let games = [(["e5", "f6", "a1"], 0.0), (["e5", "e6", "a1"], 1.0), (["e5", "d5", "a2"], -1.0)].map(
            |(moves, result)| PlayedGame {
                actions: rules.parse_moves(&moves).unwrap(),
                targets: vec![],
                result: Value::of(Side::First, result),
                variant: None,
            },
        );
        let found: Vec<_> = commonest(&rules, &games, 2).into_iter().map(|o| (o.moves.join(" "), o.share)).collect();
        assert_eq!(found, [("e5 e4".to_owned(), 2.0 / 3.0), ("e5 d4".to_owned(), 1.0 / 3.0)]);
    }
}
