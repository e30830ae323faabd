//! Statistics of how a network plays: of its games with search, and of its raw policy in their positions.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::{Stage, Subject, Trial};
use crate::game::{Action, Forced, Point, Position};
use crate::player::PlayerSpec;
use crate::random::{self, Purpose};
use crate::replay::PlayedGame;
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::{Result, SearchResult, Stop};

/// Predictions are sorted into this many equal ranges.
const BINS: usize = 10;

/// One stage's statistics; `docs/reference/inspecting.md` defines them. A mean of nothing is `None`.
#[derive(Serialize)]
pub struct Behaviour {
    pub games: u64,
    pub game_length: Option<f64>,
    pub distance: Option<f64>,
    pub threats_made: Option<f64>,
    pub threats_missed: Option<f64>,
    pub wins_missed: Option<f64>,
    pub policy_entropy: Option<f64>,
    pub value_error: Option<f64>,
    pub calibration_error: Option<f64>,
    pub calibration: Vec<Bin>,
}

/// The positions with a similar value. A score is 1 for a win, ½ for a draw and 0 for a loss.
#[derive(Serialize)]
pub struct Bin {
    pub positions: usize,
    pub predicted: f64,
    pub scored: f64,
}

/// What one position shows.
struct Observation {
    distance: Option<f64>,
    /// Whether the move that was played leaves the opponent having to stop a win.
    makes_threat: bool,
    /// Whether the raw policy fails, if there is a threat to stop or a win to take.
    misses_threat: Option<bool>,
    misses_win: Option<bool>,
    entropy: f64,
    /// The mover's score in a duel, and else its return.
    predicted: f64,
    scored: f64,
}

/// Lets a stage play games as the run's self-play does.
pub fn measure(subject: &Subject, stage: &Stage, trial: Trial<'_>) -> Result<Behaviour> {
    let rules = stage.model.rules();
    let games = trial.play(&subject.config, &stage.model)?;
    let raw = PlayerSpec::raw_policy(&stage.model, trial.device).for_game(rules)?;
    let observe = |game: &PlayedGame| {
        let mut positions = game.positions(rules);
        positions.retain(|position| position.turn().mover().is_some());
        let results = raw.analyze(&positions, &mut random::generator(0, Purpose::Match, &[]), &Stop::new())?;
        let last_ply = game.opening_length().checked_sub(1);
        let mut last_point = last_ply.and_then(|ply| point(&rules.after(&game.actions[..ply]), game.actions[ply]));
        let observe = |(position, result)| observe(game, position, result, &mut last_point);
        Ok(positions.iter().zip(&results).map(observe).collect())
    };
    let seen: Vec<Observation> =
        games.par_iter().map(observe).collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect();
    let kind = rules.kind();
    let calibration = if kind.is_duel() { calibration(&seen) } else { Vec::new() };
    let errors =
        calibration.iter().flat_map(|bin| std::iter::repeat_n((bin.predicted - bin.scored).abs(), bin.positions));
    Ok(Behaviour {
        games: stage.games,
        game_length: mean(games.iter().map(|game| game.actions.len() as f64)),
        distance: mean(seen.iter().filter_map(|seen| seen.distance)),
        threats_made: Some(seen.iter().filter(|seen| seen.makes_threat).count() as f64 / games.len() as f64),
        threats_missed: mean(seen.iter().filter_map(|seen| seen.misses_threat)),
        wins_missed: mean(seen.iter().filter_map(|seen| seen.misses_win)),
        policy_entropy: mean(seen.iter().map(|seen| seen.entropy)),
        value_error: mean(seen.iter().map(|seen| (seen.predicted - seen.scored).powi(2))),
        calibration_error: mean(errors),
        calibration,
    })
}

/// A position of a game, with what the raw policy has made of it. It moves `last_point` on to the move that was played.
fn observe(
    game: &PlayedGame,
    position: &Position,
    result: &SearchResult,
    last_point: &mut Option<Point>,
) -> Observation {
    let played = game.actions[position.moves().len()];
    let next = position.then(played);
    let mover = position.turn().mover().expect("a move was made in this position");
    let before = std::mem::replace(last_point, point(position, played));
    let steps = |(a, b): (Point, Point)| a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) as f64;
    let mut right = Vec::new();
    let is_threatened = next.turn().mover() == Some(!mover)
        && matches!(next.forced(1, &mut right), Forced::Choice | Forced::Loss { .. });
    let forced = position.forced(1, &mut right);
    let score = |value: f32| if position.kind().is_duel() { f64::from(value).midpoint(1.0) } else { value.into() };
    let shares = result.policy.iter().map(|&(_, share)| f64::from(share)).filter(|&share| share > 0.0);
    Observation {
        distance: before.zip(*last_point).map(steps),
        makes_threat: is_threatened,
        misses_threat: (forced == Forced::Choice).then(|| !right.contains(&result.action)),
        misses_win: matches!(forced, Forced::Win { .. }).then(|| !right.contains(&result.action)),
        entropy: shares.map(|share| -share * share.ln()).sum(),
        predicted: score(result.value.unwrap_or(0.0)),
        scored: score(game.result.to(mover)),
    }
}

fn point(position: &Position, action: Action) -> Option<Point> {
    position.picture().targets.iter().find(|target| target.action == action).map(|target| target.at)
}

fn calibration(seen: &[Observation]) -> Vec<Bin> {
    let bin = |number: usize| {
        let own = || seen.iter().filter(move |seen| ((seen.predicted * BINS as f64) as usize).min(BINS - 1) == number);
        let (predicted, scored) = (mean(own().map(|seen| seen.predicted))?, mean(own().map(|seen| seen.scored))?);
        Some(Bin { positions: own().count(), predicted, scored })
    };
    (0..BINS).filter_map(bin).collect()
}

fn mean<T: Into<f64>>(values: impl Iterator<Item = T>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value.into(), count + 1.0));
    (count > 0.0).then(|| sum / count)
}

type Quantity = (fn(&Behaviour) -> Option<f64>, Axis<'static>);

/// Each chart's file name, its title, and the quantities on its left and right axes.
#[rustfmt::skip]
const CHARTS: [(&str, &str, [Quantity; 2]); 4] = [
    ("behaviour-games", "Games against itself, from the openings of self-play", [
        (|stage| stage.game_length, Axis { name: "Game length", unit: "moves", span: Span::FromZero }),
        (|_| None, Axis { name: "", unit: "", span: Span::Data }),
    ]),
    ("behaviour-moves", "Moves", [
        (|stage| stage.distance, Axis { name: "Distance from the last move", unit: "cells", span: Span::FromZero }),
        (|stage| stage.threats_made, Axis { name: "Threats made", unit: "per game", span: Span::FromZero }),
    ]),
    ("behaviour-misses", "What the raw policy overlooks", [
        (|stage| stage.threats_missed, Axis { name: "Threats missed", unit: "%", span: Span::Percent }),
        (|stage| stage.wins_missed, Axis { name: "Wins missed", unit: "%", span: Span::Percent }),
    ]),
    ("behaviour-certainty", "Certainty", [
        (|stage| stage.policy_entropy, Axis { name: "Policy entropy", unit: "nats", span: Span::FromZero }),
        (|stage| stage.value_error, Axis { name: "Error of the value", unit: "mean square", span: Span::FromZero }),
    ]),
];

/// Draws the statistics through training and the last stage's calibration, and lists the files.
pub fn draw(stages: &[Behaviour], out: &Path) -> Result<Vec<PathBuf>> {
    let points = |(value, axis): Quantity| {
        stages.iter().filter_map(|stage| Some((stage.games as f64, axis.span.scale() * value(stage)?))).collect()
    };
    let through_training = CHARTS.map(|(file, title, quantities)| {
        let (axes, curves) = (quantities.map(|(_, axis)| axis), vec![Curves::unnamed(quantities.map(points))]);
        (file, Chart { title, x_label: "Self-play games", axes, curves }.without_zeros())
    });
    let bins = stages.last().into_iter().flat_map(|last| &last.calibration);
    let measured = bins.map(|bin| (100.0 * bin.predicted, 100.0 * bin.scored)).collect();
    let curves = [("The last checkpoint", measured), ("Perfect", vec![(0.0, 0.0), (100.0, 100.0)])];
    let calibration = Chart {
        title: "Calibration of the value",
        x_label: "Predicted score (%)",
        axes: [Axis { name: "Actual score", unit: "%", span: Span::Percent }; 2],
        curves: curves
            .map(|(name, points)| Curves { name: name.to_owned(), ..Curves::unnamed([points, Vec::new()]) })
            .into(),
    };
    let charts = through_training.into_par_iter().chain([("behaviour-calibration", calibration)]);
    let charts = charts.filter(|(_, chart)| chart.has_points(0));
    Ok(charts.map(|(file, chart)| Ok(chart.save(out, file)?.files)).collect::<Result<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Side, Value};

    #[test]
    fn threats_wins_and_distances_are_seen_in_a_game() {
        let rules = crate::games::registry().rules("gomoku:size=7,row=3").unwrap();
        let actions = rules.parse_moves(&["a1", "g6", "b1", "g3", "c1"]).unwrap();
        let game = PlayedGame { actions, targets: Vec::new(), result: Value::of(Side::First, 1.0), variant: None };
        let mut last_point = None;
        let [_, threat, neglect, win] = [1, 2, 3, 4].map(|ply| {
            let mut result = SearchResult::with_policy(game.actions[ply], vec![(game.actions[ply], 0.5); 2]);
            result.value = Some(0.5);
            observe(&game, &rules.after(&game.actions[..ply]), &result, &mut last_point)
        });
        assert!(threat.makes_threat && !neglect.makes_threat && !win.makes_threat);
        assert_eq!((threat.misses_threat, neglect.misses_threat, win.misses_win), (None, Some(true), Some(false)));
        assert_eq!((threat.distance, threat.predicted, threat.scored, neglect.scored), (Some(5.0), 0.75, 1.0, 0.0));
        assert!((win.entropy - 2_f64.ln()).abs() < 1e-9);
    }
}
