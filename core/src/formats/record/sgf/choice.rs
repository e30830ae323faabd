//! Which game an SGF file holds. `GM[1]` is Go, but many files of Gomoku say so too, and some files say nothing.

use super::main_line::MainLine;
use super::{go, gomoku};
use crate::game::{RecordFormat, Rules, SgfGame};

/// Gomoku's board, on which hardly anybody plays Go.
const GOMOKU_SIZE: usize = 15;

const LARGEST_GO_BOARD: usize = 19;

/// Words in the name of a program, of an event or of a source that tell a game.
const TELLING_WORDS: [(SgfGame, &[&str]); 2] =
    [(SgfGame::Gomoku, &["renju", "gomoku", "renlib", "yixin", "rapfi"]), (SgfGame::Hex, &["hex.", "hexgui"])];

#[derive(Clone, Copy)]
pub enum Choice {
    Certain(SgfGame),
    /// Either Go or Gomoku, and more likely this one.
    Likely(SgfGame),
}

/// For a file whose `GM` is 1 or missing. The `default` is the game that the user has named.
pub fn go_or_other(line: &MainLine, default: Option<&Rules>) -> Choice {
    let has_number = line.value("GM").is_some();
    let board = line.board(0).unwrap_or_default();
    if gomoku::rule(line).is_some() {
        return Choice::Certain(SgfGame::Gomoku);
    }
    match default.and_then(|rules| Some((game_in_sgf(rules)?, rules))) {
        Some((SgfGame::Go, _)) => return Choice::Certain(SgfGame::Go),
        Some((SgfGame::Gomoku, rules)) if board[0] == rules.shape().width => return Choice::Certain(SgfGame::Gomoku),
        _ if go::shows_go(line) => return Choice::Certain(SgfGame::Go),
        Some((SgfGame::Gomoku, _)) => return Choice::Certain(SgfGame::Gomoku),
        Some((game @ (SgfGame::Hex | SgfGame::Othello), _)) if !has_number => return Choice::Certain(game),
        _ => {}
    }
    match named_game(line) {
        Some(game) => Choice::Certain(game),
        None if board[0] != board[1] || board[0] > LARGEST_GO_BOARD => Choice::Certain(SgfGame::Gomoku),
        None if board[0] == GOMOKU_SIZE => Choice::Likely(SgfGame::Gomoku),
        None if has_number => Choice::Certain(SgfGame::Go),
        None => Choice::Likely(SgfGame::Go),
    }
}

fn named_game(line: &MainLine) -> Option<SgfGame> {
    let names: Vec<_> = ["AP", "EV", "SO"].iter().flat_map(|key| line.values(key)).map(str::to_lowercase).collect();
    let is_said = |word: &&str| names.iter().any(|name| name.contains(word));
    TELLING_WORDS.iter().find(|(_, words)| words.iter().any(is_said)).map(|&(game, _)| game)
}

fn game_in_sgf(rules: &Rules) -> Option<SgfGame> {
    rules.record_formats().into_iter().find_map(|format| match format {
        RecordFormat::Sgf(game) => Some(game),
        _ => None,
    })
}
