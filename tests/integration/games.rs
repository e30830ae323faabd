//! Every command on every game.

use crate::common::{Sandbox, number, strings};

fn every_command_works(game: &str, format: &str) {
    let sandbox = Sandbox::new();
    let tiny = "--set network.blocks=1 --set network.channels=8 --set search.simulations=4 --set train.batch_size=32 \
                --set selfplay.draw_after=0.5 --set evaluation.every_share=1 --set network.history=1";
    let trained = sandbox.last_json(&format!("train '{game}' --run run --games 12 --device cpu {tiny}"));
    assert!(number(&trained["steps"]) > 0.0);

    let played = sandbox.last_json("arena run:sims=4,resign=never mcts:rollouts=4 --games 2 --save games.jsonl");
    assert_eq!(played["games"], 2);
    let games = sandbox.json("show games.jsonl");
    assert!(games.iter().all(|game| game["result"].is_string()));
    sandbox.write("last.jsonl", games[1].to_string());
    sandbox.text(&format!("show last.jsonl --out last.{format} --force"));
    let copy = sandbox.last_json(&format!("show last.{format}"));
    assert!(["game", "moves", "players", "result"].iter().all(|key| copy[key] == games[1][key]), "{copy}");
    let review = sandbox.json(&format!("analyze alphabeta:depth=1,value=run last.{format} --every-move"));
    assert_eq!(review.len(), strings(&copy["moves"]).len() + 1);

    let first = strings(&copy["moves"])[0];
    let screen = sandbox.talk("play run:sims=2 --names Ada", &format!("{first}\nsave mine.{format}\n"));
    assert!(screen.contains("Ada>") && screen.contains("after 2 moves"), "{screen}");
    assert_eq!(sandbox.last_json(&format!("show mine.{format}"))["players"][0], "Ada");
    assert!(sandbox.talk("engine run:sims=2 --json", r#"{"moves": []}"#).contains(r#""move":""#));

    for what in ["kernels run", "openings run --games 4", "behaviour run --games 2"] {
        assert_eq!(sandbox.json(&format!("inspect {what}")).len(), 2);
    }
    assert!(number(&sandbox.last_json("import run games.jsonl --run second")["games"]) >= 10.0);
}

#[test]
fn connect_four() {
    every_command_works("connect4:rows=5,cols=6", "jsonl");
}

#[test]
fn dots_and_boxes() {
    every_command_works("dots:rows=2,cols=3", "jsonl");
}

#[test]
fn twixt() {
    every_command_works("twixt:size=6,cross=true", "T1");
}

#[test]
fn renju() {
    every_command_works("gomoku:size=7,rule=renju", "psq");
}

#[test]
fn caro_on_an_oblong_board() {
    every_command_works("gomoku:rows=5,cols=7,rule=caro", "psq");
}

#[test]
fn go() {
    every_command_works("go:size=5,komi=2.5", "sgf");
}

#[test]
fn othello() {
    every_command_works("othello:size=6", "sgf");
}

#[test]
fn hex() {
    every_command_works("hex:size=5", "sgf");
}

#[test]
fn tic_tac_toe() {
    every_command_works("tictactoe", "jsonl");
}

#[test]
fn chess() {
    every_command_works("chess:fen=4k3/pp6/8/8/8/8/6PP/R3K3 w Q - 70 40", "pgn");
}

#[test]
fn two_people_play_under_their_names_and_dnbpys_players_under_theirs() {
    let sandbox = Sandbox::new();
    let screen = sandbox.talk("play --game dots:rows=1,cols=1 --names Ada,Bo", "0\n1\n2\n3\n");
    assert!(
        ["Blue: Ada   Red: Bo", "Bo>", "Red (O) has won · boxes: Blue 0, Red 1"]
            .iter()
            .all(|text| screen.contains(text))
    );
    for (weaker, stronger) in [("$random", "$L1"), ("$L1", "$L2"), ("$random", "$L3")] {
        assert!(number(&sandbox.last_json(&format!("arena '{stronger}' '{weaker}' --game dots"))["wins"]) > 60.0);
    }
    sandbox.refuses("play greedy", "gomoku:size=15 keeps none");
}
