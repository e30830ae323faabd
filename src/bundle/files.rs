//! The files of the page, which are part of the program.

/// Pairs each name with the file of that name in `web/`.
macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../web/", $name)))),*] };
}

#[rustfmt::skip]
pub const FILES: &[(&str, &str)] = files![
    "index.html", "icon.svg", "style.css", "board.css", "play.css", "runs.css",
    "api.js", "board.js", "connection.js", "controls.js", "dom.js", "hexagons.js", "main.js", "pieces.js", "records.js", "screens.js",
    "shortcuts.js", "start.js", "storage.js", "time.js",
    "boards/backgammon.js", "boards/choice.js", "boards/tiles.js",
    "game/chance.js",
    "game/evaluation.js", "game/match.js", "game/searcher.js", "game/sides.js", "game/state.js", "game/thinking.js",
    "game/tree.js",
    "play/actions.js", "play/board.js", "play/count.js", "play/evaluation.js", "play/gauges.js", "play/lesson.js", "play/moves.js",
    "play/players.js", "play/pointer.js", "play/screen.js", "play/search.js", "play/settings.js", "play/sliding.js",
    "runs/chart.js", "runs/checkpoints.js", "runs/dashboard.js", "runs/figures.js", "runs/games.js", "runs/list.js",
    "standalone/connection.js", "standalone/players.js", "standalone/searches.js", "standalone/worker.js"
];

/// The text of the file of this `name`.
pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

pub fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    }
}
