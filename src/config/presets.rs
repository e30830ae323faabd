//! The configs that are built in. Most are only a game and a budget.

use std::path::Path;

use super::document::Entry;
use super::setting::{Setting, game_in};
use crate::game::Rules;

/// Pairs each name with the file of that name in `configs/`.
macro_rules! presets {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*] };
}

/// The first of a game is trained when only that game is known.
const PRESETS: &[(&str, &str)] = &presets![
    "gomoku9",
    "gomoku15",
    "gomoku15-gpu",
    "fivestone",
    "connect4",
    "dots3",
    "twixt8",
    "twixt24",
    "chess",
    "go9",
    "go19",
    "othello",
    "hex11",
    "tictactoe",
    "renju",
    "gomoku15-standard",
    "backgammon",
    "2048"
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|&(name, _)| name)
}

pub fn find(name: &Path) -> Option<Vec<Setting>> {
    let (name, text) = PRESETS.iter().find(|(known, _)| name.as_os_str().eq_ignore_ascii_case(known))?;
    Some(Entry::parse(text, &format!("preset {name}")).expect("the presets are valid TOML").settings())
}

/// Whether a game comes with the program, and has been tested with it.
pub fn is_built_in(rules: &Rules) -> bool {
    first_of(&rules.family()).is_some()
}

/// The name and the GAME string of the first preset of a `family` of games.
pub fn first_of(family: &str) -> Option<(&'static str, String)> {
    let with_game = |name: &'static str| Some((name, game_in(&find(name.as_ref())?)?.to_owned()));
    names().filter_map(with_game).find(|(_, game)| game.split(':').next() == Some(family))
}
