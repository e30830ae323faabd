//! What the options of a GAME string are about.

/// The options that give the board's size.
const BOARD: [&str; 3] = ["size", "rows", "cols"];

/// The options that say where one game began or how long it went on, and change nothing that a network has to learn.
const CIRCUMSTANCES: [&str; 5] = ["start", "fen", "handicap", "claim_draws", "lenient"];

/// The options that only let a game go on where it would otherwise end or be refused.
pub const LENIENCIES: [&str; 2] = ["claim_draws", "lenient"];

/// The options that say how a game is counted, which a network's input tells it.
const TERMS: [&str; 2] = ["komi", "rules"];

/// Whether a `key=value` gives the board's size.
pub fn is_about_the_board(option: &str) -> bool {
    has_key(option, &BOARD)
}

/// The GAME string of the same game from its usual start: `chess` for any `chess:fen=…`.
pub fn usual_game(name: &str) -> String {
    without_options(name, &CIRCUMSTANCES)
}

/// A GAME string that is the same for all games from which one network can learn together.
pub fn learned_game(name: &str) -> String {
    without_options(&usual_game(name), &TERMS)
}

/// The [usual game](usual_game) of a `name`, with only those of its terms that the user has `typed`.
pub fn with_typed_terms(name: &str, typed: &str) -> String {
    let untyped: Vec<_> = TERMS.into_iter().filter(|key| !states(typed, key)).collect();
    without_options(&usual_game(name), &untyped)
}

/// The keys and values of the options that a `name` has and an `other` lacks.
pub fn further_options(name: &str, other: &str) -> Vec<(String, String)> {
    let is_further = |option: &&str| !options(other).any(|known| known == *option);
    let pairs = options(name).filter(is_further).filter_map(|option| option.split_once('='));
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// Whether a game begins with other stones than usual.
pub fn is_set_up(name: &str) -> bool {
    states(name, "start") || states(name, "handicap")
}

/// Whether a GAME string has an option with this `key`.
pub fn states(name: &str, key: &str) -> bool {
    options(name).filter_map(|option| option.split_once('=')).any(|(own, _)| own.trim().eq_ignore_ascii_case(key))
}

fn options(name: &str) -> impl Iterator<Item = &str> {
    name.split_once(':').map_or("", |(_, options)| options).split(',').filter(|option| !option.is_empty())
}

pub fn without_options(name: &str, keys: &[&str]) -> String {
    let family = name.split(':').next().unwrap_or_default();
    let kept: Vec<_> = options(name).filter(|option| !has_key(option, keys)).collect();
    if kept.is_empty() { family.to_owned() } else { format!("{family}:{}", kept.join(",")) }
}

/// Adds a `key=value`.
pub fn with_option(name: &str, option: &str) -> String {
    let separator = if name.contains(':') { ',' } else { ':' };
    format!("{name}{separator}{option}")
}

fn has_key(option: &str, keys: &[&str]) -> bool {
    option.split_once('=').is_some_and(|(key, _)| keys.contains(&key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_game_keeps_its_board_and_its_rule() {
        assert_eq!(usual_game("chess:fen=7k/8/8/8/8/8/8/KQ6 w - - 0 1,claim_draws=false"), "chess");
        assert_eq!(usual_game("gomoku:size=9,rule=renju,start=a1//white"), "gomoku:size=9,rule=renju");
    }
}
