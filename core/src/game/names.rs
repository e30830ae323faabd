//! What the options of a GAME string are about.

/// The options that give the board's size.
const BOARD: [&str; 3] = ["size", "rows", "cols"];

/// The options that say where one game began or how long it went on, and change nothing that a network has to learn.
const CIRCUMSTANCES: [&str; 3] = ["start", "fen", "claim_draws"];

/// Whether a `key=value` gives the board's size.
pub fn is_about_the_board(option: &str) -> bool {
    has_key(option, &BOARD)
}

/// The GAME string of the same game from its usual start: `chess` for any `chess:fen=…`.
pub fn usual_game(name: &str) -> String {
    without_options(name, &CIRCUMSTANCES)
}

pub fn without_options(name: &str, keys: &[&str]) -> String {
    let (family, options) = name.split_once(':').unwrap_or((name, ""));
    let kept: Vec<_> = options.split(',').filter(|option| !option.is_empty() && !has_key(option, keys)).collect();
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
