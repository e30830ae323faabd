//! `zerokiln inspect` for people.

use super::table::table;
use crate::commands::inspect::Kernels;
use crate::inspect::behaviour::Behaviour;
use crate::inspect::openings::Repertoire;

/// The openings that the table lists for each checkpoint.
const LISTED: usize = 3;

pub fn kernels(stages: &[Kernels]) -> String {
    let row =
        |stage: &Kernels| vec![stage.games.to_string(), stage.kernels.to_string(), stage.dead_kernels.to_string()];
    table(&["Games", "Kernels", "Dead"], stages.iter().map(row))
}

pub fn openings(stages: &[Repertoire]) -> String {
    let mut rows = Vec::new();
    for stage in stages {
        for (place, opening) in stage.openings.iter().take(LISTED).enumerate() {
            let games = if place == 0 { stage.games.to_string() } else { String::new() };
            rows.push(vec![games, opening.moves.join(" "), format!("{:.0}%", 100.0 * opening.share)]);
        }
    }
    table(&["Games", "Opening", "Share"], rows)
}

pub fn behaviour(stages: &[Behaviour]) -> String {
    let plain = |number: Option<f64>| number.map_or("–".to_owned(), |number| format!("{number:.2}"));
    let percent = |share: Option<f64>| share.map_or("–".to_owned(), |share| format!("{:.1}%", 100.0 * share));
    let row = |name: &str, cell: &dyn Fn(&Behaviour) -> String| {
        [name.to_owned()].into_iter().chain(stages.iter().map(cell)).collect()
    };
    let headings: Vec<_> = row("After self-play games", &|stage| stage.games.to_string());
    let rows = [
        row("Game length", &|stage| plain(stage.game_length)),
        row("Distance from the last move", &|stage| plain(stage.distance)),
        row("Threats made in a game", &|stage| plain(stage.threats_made)),
        row("Threats that the raw policy misses", &|stage| percent(stage.threats_missed)),
        row("Wins that it misses", &|stage| percent(stage.wins_missed)),
        row("Policy entropy, nats", &|stage| plain(stage.policy_entropy)),
        row("Error of the value, mean square", &|stage| plain(stage.value_error)),
        row("Calibration error", &|stage| percent(stage.calibration_error)),
    ];
    table(&headings, rows)
}
