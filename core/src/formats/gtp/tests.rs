use std::time::Instant;

use crate::Result;
use crate::formats::EnginePlayer;
use crate::formats::link::converse;
use crate::game::{Position, Rules};
use crate::search::{Limits, SearchResult};

/// Plays the last legal move, which is the pass or the swap if there is one, and keeps its seconds.
#[derive(Default)]
struct LastMove(Vec<Option<u64>>);

impl EnginePlayer for LastMove {
    fn prepare(&mut self, _: &Rules) -> Result<()> {
        Ok(())
    }

    fn forget(&mut self) {}

    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        self.0.push(limits.deadline.map(|deadline| (deadline - Instant::now()).as_secs() / 100));
        Ok(SearchResult::of(position.legal_actions().pop().unwrap()))
    }
}

/// The responses that are not a bare success, joined by `|`.
fn talk(game: &str, script: &str) -> String {
    let lines = converse(game, &mut LastMove::default(), script);
    lines.into_iter().filter(|line| !["", "= "].contains(&line.as_str())).collect::<Vec<_>>().join("|")
}

#[test]
fn a_response_repeats_its_id_and_ends_with_an_empty_line() {
    let lines = converse("go", &mut LastMove::default(), "# hello;;7 protocol_version # why;8 what;quit;name");
    assert_eq!(lines, ["=7 2", "", "?8 unknown command", "", "= ", ""]);
}

#[test]
fn a_mistake_is_named_as_the_specification_says_and_changes_nothing() {
    let script = "undo;play b e5;boardsize 25;play w E5;play x a1;komi nine;fixed_handicap 2;final_score";
    let expected = "? cannot undo|? unacceptable size|? illegal move|? syntax error|? syntax error|? board not empty";
    assert_eq!(talk("go", script), format!("{expected}|= B+73.5"));
}

#[test]
fn komi_may_change_in_a_game_and_either_side_may_move_twice() {
    let script = "boardsize 5;play b c3;play b c4;play w a1;komi 1;final_score;undo;final_score";
    assert_eq!(talk("go", script), "= 0|= B+24");
}

#[test]
fn play_may_go_on_after_two_passes() {
    assert_eq!(talk("go:komi=0", "play b pass;genmove w;final_score;play b e5;final_score"), "= pass|= 0|= B+81");
}

#[test]
fn handicap_stones_stand_where_the_specification_puts_them() {
    let script = "boardsize 19;fixed_handicap 3;undo;clear_board;fixed_handicap 7;boardsize 8;fixed_handicap 5";
    let expected = "= d16 q16 d4|? cannot undo|= d16 q16 d10 k10 q10 d4 q4|? invalid number of stones";
    assert_eq!(talk("go", script), expected);
    let script = "set_free_handicap a1 a1;set_free_handicap a1 b2;final_status_list alive;final_status_list dead";
    assert_eq!(talk("go", script), "? bad vertex list|= B2|A1");
}

#[test]
fn each_side_has_its_own_clock() {
    let mut player = LastMove::default();
    converse("hex", &mut player, "genmove b;time_settings 0 5000 10;time_left b 2000 2;genmove w;genmove b");
    assert_eq!(player.0, [None, Some(4), Some(8)]);
}

#[test]
fn hex_swaps_its_pieces_and_resigns_a_lost_game() {
    let script = "boardsize 3 3;play b a2;genmove w;play b b1;play b a1;play b a2;play b a3;final_score;genmove w";
    assert_eq!(talk("hex", script), "= swap-pieces|? illegal move|= B+|= resign");
}

#[test]
fn an_othello_manager_may_leave_out_a_pass_and_the_winner_gets_the_empty_cells() {
    let play = |moves: &str| -> String {
        moves.split(' ').zip(["b", "w"].iter().cycle()).map(|(name, side)| format!("play {side} {name};")).collect()
    };
    assert_eq!(talk("othello", &(play("d3 c3 b3 b2 f5 a3 a1 c1") + "play w e3")), "");
    assert_eq!(talk("othello", &(play("e6 f4 e3 f6 g5 d6 e7 f5 c5") + "genmove w;final_score")), "= pass|= B+64");
}

#[test]
fn an_engine_does_not_swap_its_own_first_stone() {
    let second_move =
        |script| converse("hex", &mut LastMove::default(), script).into_iter().rfind(|line| !line.is_empty());
    assert_ne!(second_move("genmove b;genmove w").unwrap(), "= swap-pieces");
    assert_eq!(second_move("genmove b;undo;play b a1;genmove w").unwrap(), "= swap-pieces");
}
