//! Go as boards, servers and people play it.

use crate::common::{Sandbox, number, strings};

/// Black has six columns of 9×9 and White three. White's stone on e9 is dead, and Black is to move.
const WALLS: &str = "f9 g9 f8 g8 f7 g7 f6 g6 f5 g5 f4 g4 f3 g3 f2 g2 f1 g1 c7 e9";

fn plays(moves: &str) -> String {
    moves.split(' ').zip(["B", "W"].iter().cycle()).map(|(name, side)| format!("play {side} {name};")).collect()
}

/// The responses to a `script`, whose commands `;` separates. Each must succeed, and is given without its `=`.
fn responses(sandbox: &Sandbox, arguments: &str, script: &str) -> Vec<String> {
    let output = sandbox.talk(&format!("engine {arguments}"), &script.replace(';', "\n"));
    let response = |text: &str| text.strip_prefix('=').unwrap_or_else(|| panic!("{text}")).trim().to_owned();
    let responses: Vec<_> = output.split_terminator("\n\n").map(response).collect();
    assert_eq!(responses.len(), script.split(';').count(), "{output}");
    responses
}

#[test]
fn a_game_as_kgs_conducts_it_ends_with_the_dead_stones_and_a_clean_up() {
    let script = format!(
        "boardsize 9;kgs-rules japanese;kgs-time_settings byoyomi 0 1 5;clear_board;komi 6.5;{}play b pass;play w pass;\
         final_status_list dead;final_score;time_left b 1 5;kgs-genmove_cleanup b;kgs-chat private Ada hi;kgs-game_over",
        plays(WALLS)
    );
    let responses = responses(&Sandbox::new(), "go9:sims=50", &script);
    let [.., dead, score, _, clean_up, _, _] = &responses[..] else { panic!() };
    assert_eq!([dead, score], ["E9", "B+20.5"]);
    assert!(clean_up != "pass" && clean_up != "resign");
}

#[test]
fn an_engine_removes_dead_stones_unless_its_rules_say_otherwise() {
    let script = format!("komi 6.5;{}play b pass;play w pass;final_score", plays(WALLS));
    for (arguments, score) in [("go9", "B+20.5"), ("go9 --game go:rules=tromp-taylor", "W+24.5")] {
        assert_eq!(responses(&Sandbox::new(), arguments, &script).last().unwrap(), score);
    }
}

#[test]
fn a_game_as_gtp2ogs_conducts_it_has_a_free_handicap_and_a_clock() {
    let script = "list_commands;boardsize 13;clear_board;komi 0.5;set_free_handicap d4 k10 g7;\
                  kgs-time_settings canadian 30 10 5;time_left black 30 0;time_left white 30 0;genmove white;showboard;\
                  boardsize 9;clear_board;place_free_handicap 12;quit";
    let responses = responses(&Sandbox::new(), "--game go", script);
    assert!(responses[0].lines().any(|command| command == "kgs-time_settings"));
    assert_eq!((responses[9].matches('X').count(), responses[9].matches('O').count()), (3, 1));
    assert_eq!(responses[12].split(' ').count(), 12);
}

#[test]
fn sabaki_gets_its_analysis_until_it_sends_the_next_command() {
    let script = "boardsize 9 9;clear_board;komi 7.5;play B E5;play B C3;kata-analyze W 50;protocol_version;\
                  lz-analyze B 50;kata-analyze interval 10 maxmoves 1 ownership true;kata-genmove_analyze W 50;undo";
    let responses = responses(&Sandbox::new(), "go9:sims=200", script);
    let field = |response: &str, key: &str| -> f64 {
        response.split_whitespace().skip_while(|word| *word != key).nth(1).unwrap().parse().unwrap()
    };
    assert!(responses[5].starts_with("info move "));
    assert!(field(&responses[5], "winrate") < 0.5 && field(&responses[5], "scoreLead") < 0.0);
    assert!(field(&responses[7], "winrate") > 5000.0 && !responses[7].contains("scoreLead"));

    let (info, ownership) = responses[8].lines().last().unwrap().split_once(" ownership ").unwrap();
    assert_eq!((info.matches("info").count(), ownership.split(' ').count()), (1, 81));
    assert!(responses[9].lines().last().unwrap().starts_with("play "));
}

#[test]
fn loadsgf_sets_up_the_position_before_a_move() {
    let sandbox = Sandbox::new();
    sandbox.write("My Game.sgf", "(;GM[1]SZ[13]KM[0.5]HA[2];B[dj];B[jd];W[jj];B[dd];W[gg])");
    let responses = responses(&sandbox, "go9", "loadsgf My Game.sgf 4;showboard;loadsgf My Game.sgf;undo");
    assert_eq!([&responses[0], &responses[2]], ["black", "black"]);
    assert_eq!((responses[1].matches('X').count(), responses[1].matches('O').count()), (2, 1));
    assert!(sandbox.talk("engine go9", "loadsgf none.sgf").starts_with("? cannot load file"));
}

#[test]
fn the_terminal_counts_with_dead_stones_and_lets_people_correct_that() {
    let sandbox = Sandbox::new();
    let input = format!("{WALLS} pass pass e9 save_a.sgf resume").replace(' ', "\n").replace('_', " ");
    let screens = sandbox.talk("play --game go:komi=6.5 --humans", &input);
    let found = ["has won by 20.5", "Dead (*): e9", "has won by 24.5", "after 21 moves: White (O) to move"];
    let places = found.map(|text| screens.rfind(text).unwrap_or_else(|| panic!("{text} is not in {screens}")));
    assert!(places.is_sorted());
    let saved = sandbox.last_json("show a.sgf");
    assert_eq!((strings(&saved["dead"]).len(), number(&saved["count"]["lead"])), (0, -24.5));
}

#[test]
fn a_loaded_game_keeps_the_result_of_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sgf", "(;GM[1]SZ[9]KM[6.5]RE[W+R];B[ee];W[];B[])");
    assert!(sandbox.talk("play --humans --load a.sgf", "save b.sgf").contains("The file says a win for White"));
    assert_eq!(sandbox.last_json("show b.sgf")["result"], "second");
}

#[test]
fn more_komi_raises_whites_value_and_its_lead_by_as_much() {
    let white = |komi: f64| {
        let answer = Sandbox::new().last_json(&format!("analyze go9:sims=0 --game go:komi={komi} --moves e5"));
        assert_eq!(answer["ownership"].as_array().unwrap().len(), 9);
        [number(&answer["value"]), number(&answer["lead"])]
    };
    let [low, high] = [3.5, 9.5].map(white);
    assert!(high[0] > low[0] + 0.1 && (high[1] - low[1] - 6.0).abs() < 0.01, "{low:?} {high:?}");
}

#[test]
fn games_of_any_komi_and_handicap_are_imported_together_and_no_handicap_becomes_a_pass() {
    let sandbox = Sandbox::new();
    let games = [
        "(;GM[1]SZ[9]KM[6.5]RU[Japanese]RE[B+R];B[ee];W[ec])",
        "(;GM[1]SZ[9]KM[7.5]RU[Chinese]RE[W+R];B[ee];W[ec])",
        "(;GM[1]SZ[9]KM[0.5]HA[2]RE[B+R]AB[cc][gg];W[ee];B[eg])",
        "(;GM[1]SZ[9]KM[6.5]RU[Japanese]RE[B+74.5];B[ee];W[aa];B[];W[])",
    ];
    sandbox.write("games.sgf", games.concat());
    let imported = sandbox.last_json("import games.sgf --run run");
    assert_eq!([&imported["games"], &imported["positions"]], [4, 9]);
    assert!(!imported["game"].as_str().unwrap().contains("komi=0.5"));
    sandbox.json("train --run run --epochs 1 --games 4 --set network.blocks=1 --set search.simulations=2");
    let games = sandbox.json("show run");
    assert!(games.iter().any(|game| game["game"].as_str().unwrap().contains("handicap=2")));
}

#[test]
fn self_play_varies_the_komi_and_its_run_continues() {
    let sandbox = Sandbox::new();
    sandbox.json("train go:size=5 --run run --games 20 --set network.hints=2");
    assert_eq!(sandbox.last_json("train --run run --games 30")["games"], 30);
    let names: std::collections::HashSet<_> =
        sandbox.json("show run").iter().map(|game| game["game"].to_string()).collect();
    assert!(names.len() > 4);
}
