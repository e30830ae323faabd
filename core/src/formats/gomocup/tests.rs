use crate::Result;
use crate::formats::link::converse;
use crate::formats::{EnginePlayer, first_word};
use crate::game::{Position, Rules, Side};
use crate::search::{Limits, SearchResult};

/// Plays the first empty cell with little hope, and keeps the game, the mover and whether it had a deadline.
#[derive(Default)]
struct FirstCell(String, Vec<(String, Side, bool)>);

impl EnginePlayer for FirstCell {
    fn prepare(&mut self, rules: &Rules) -> Result<()> {
        self.0 = rules.name();
        Ok(())
    }

    fn forget(&mut self) {}

    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        self.1.push((self.0.clone(), position.turn().mover().unwrap(), limits.deadline.is_some()));
        Ok(SearchResult { value: Some(-0.5), ..SearchResult::of(position.legal_actions()[0]) })
    }
}

fn talk(script: &str) -> (Vec<String>, Vec<(String, Side, bool)>) {
    let mut player = FirstCell::default();
    let answers = converse("gomoku", &mut player, script);
    (answers.iter().map(|line| first_word(line).0.to_owned()).collect(), player.1)
}

#[test]
fn a_game_is_played_taken_back_and_restarted() {
    let (answers, _) =
        talk("ABOUT;START 9;BEGIN;;turn 1, 0;TAKEBACK 2,0;TAKEBACK 1,0;TURN 5,5;RESTART;BEGIN;END;BEGIN");
    assert_eq!(answers, [r#"name="zerokiln","#, "OK", "0,0", "2,0", "OK", "OK", "1,0", "OK", "0,0"]);
}

#[test]
fn a_board_in_any_order_gives_the_colour_and_info_may_follow_start() {
    let (answers, seen) = talk("START 20;BOARD;DONE;INFO rule 1;INFO timeout_turn 0;BOARD;1,0,2;0,0,2;7,7,1;DONE");
    assert_eq!(answers, ["OK", "0,0", "2,0"]);
    let standard = "gomoku:size=20,rule=standard".to_owned();
    assert_eq!(seen, [("gomoku:size=20".to_owned(), Side::First, false), (standard, Side::Second, true)]);
}

#[test]
fn a_mistake_is_answered_and_changes_nothing() {
    let mistakes = "START 4;START x;RECTSTART 9,30;TURN 0,0;TURN 9,0;TURN a;TAKEBACK 3,3;BOARD;1,1,3;DONE";
    let (answers, _) =
        talk(&format!("BEGIN;START 9;BEGIN;{mistakes};INFO rule 3;TURN 1,0;INFO rule 0;YXSTOP;WHAT;TURN 1,0"));
    assert_eq!(answers, [&["ERROR", "OK", "0,0"][..], &["ERROR"; 9], &["UNKNOWN", "2,0"]].concat());
}

#[test]
fn swap2_proposes_three_stones_and_takes_the_better_side() {
    let script = "START 15;SWAP2BOARD;DONE;SWAP2BOARD;7,7;8,7;9,9;DONE;TURN 5,5;SWAP2BOARD;7,7;DONE";
    let answers = converse("gomoku", &mut FirstCell::default(), script);
    assert_eq!(answers[1].split(' ').count(), 3);
    assert_eq!(answers[2..4], ["SWAP", "0,0"]);
    assert!(answers[4].starts_with("ERROR"));
}

#[test]
fn an_analysis_board_sets_stones_silently_and_is_shown_the_forbidden_points() {
    let stones = "5,7,1;0,0,2;6,7,1;2,0,2;7,5,1;4,0,2;7,6,1;6,0,2";
    let script = format!("START 15 15;INFO rule 2;YXBOARD;{stones};DONE;YXSHOWFORBID;YXBLOCK;1,0;DONE;YXNBEST 1");
    assert_eq!(converse("gomoku", &mut FirstCell::default(), &script), ["OK", "FORBID 0707.", "3,0"]);
}

#[test]
fn an_oblong_board_has_its_width_first_and_caro_is_rule_9() {
    let (answers, seen) = talk("RECTSTART 12,7;INFO rule 9;TURN 11,6");
    assert_eq!((answers[1].as_str(), seen[0].0.as_str()), ("0,0", "gomoku:rows=7,cols=12,rule=caro"));
}
