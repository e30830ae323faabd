//! Games of Gomoku in SGF.

use super::main_line::MainLine;
use crate::Result;
use crate::formats::record::{Draft, gomoku_name};
use crate::game::names::with_option;
use crate::game::{Point, Side};
use crate::games::{GomokuRule, start_option};

/// Words in `RU` and the rule of Gomoku that they stand for. Renju's opening rules are played as renju.
const RULES: [(GomokuRule, &[&str]); 5] = [
    (GomokuRule::Renju, &["4", "renju", "rif", "soosyrv", "sakata", "taraguchi", "tarannikov", "yamaguchi", "连珠"]),
    (GomokuRule::Caro6, &["8", "caro6"]),
    (GomokuRule::Caro, &["9", "caro"]),
    (GomokuRule::Freestyle, &["0", "freestyle", "free"]),
    (GomokuRule::Standard, &["1", "standard", "exact"]),
];

const SIDES: [&str; 2] = ["B", "W"];

/// Stones that are set up become the first moves if play could have put them there, and else the game's start.
pub fn read(line: &MainLine) -> Result<Draft> {
    line.check_set_up()?;
    let stones = line.set_up()?.map(|points| points.into_iter().map(Point::name).collect::<Vec<_>>());
    let [black, white] = stones.each_ref().map(Vec::len);
    let first_move = line.turns(SIDES).find(|(_, value)| !line.is_pass(value));
    let mover = first_move.map(|(side, _)| side).or(line.stated_mover()).unwrap_or(usize::from(black > white));
    let game = gomoku_name(line.board(15)?, rule(line));
    let draft = |game, moves| {
        let mut draft = Draft { may_end_in_foul: true, ..line.draft(game, moves) };
        // Rules that say nothing must give way to those under which the game is read.
        draft.tags.retain(|(key, _)| rule(line).is_some() || !key.eq_ignore_ascii_case("RU"));
        draft
    };

    if black != white + mover {
        let start = start_option(&stones, Side::BOTH[mover]);
        return Ok(draft(with_option(&game, &start), line.moves(SIDES, mover, 0)?));
    }
    let mut moves: Vec<_> = (0..black + white).map(|number| stones[number % 2][number / 2].clone()).collect();
    moves.extend(line.moves(SIDES, mover, moves.len())?);
    Ok(draft(game, moves))
}

pub fn rule(line: &MainLine) -> Option<GomokuRule> {
    let stated = line.rules().replace("free handicap", "");
    let is_stated = |word: &&str| if word.len() == 1 { stated == *word } else { stated.contains(word) };
    RULES.iter().find(|(_, words)| words.iter().any(is_stated)).map(|&(rule, _)| rule)
}
