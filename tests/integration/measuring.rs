//! Ratings during a run, and openings from a file.

use crate::common::{Sandbox, number, strings};

const TINY: &str = "--device cpu --threads 2 --set network.blocks=1 --set network.channels=8";

#[test]
fn a_short_run_has_ten_rated_checkpoints_and_goes_on_from_their_matches() {
    let sandbox = Sandbox::new();
    let train = |games: u32| {
        let mut lines = sandbox.json(&format!("train connect4 --run run --games {games} {TINY}"));
        lines.retain(|line| line["checkpoint"].is_number());
        lines
    };
    let first = train(40);
    let games: Vec<_> = first.iter().map(|line| number(&line["games"])).collect();
    assert_eq!(games, [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40].map(f64::from));
    let is_rated = |line: &&serde_json::Value| line["rating_matches"].as_array().is_some_and(|all| !all.is_empty());
    assert!(first.iter().filter(is_rated).count() >= 8);
    assert!(first.iter().all(|line| line["elo"].is_null()), "a pair or two of games say nothing");
    let second = train(80);
    let matches = second.iter().filter_map(|line| line["rating_matches"].as_array()).flatten();
    assert!(matches.filter_map(|played| played["opponent"].as_u64()).any(|number| number < first.len() as u64));

    let unrated = sandbox.json(&format!("train connect4 --run plain --games 4 --set evaluation.rating_share=0 {TINY}"));
    assert!(unrated.iter().all(|line| line["rating_matches"].is_null()));
}

#[test]
fn a_rating_appears_once_its_interval_is_narrow() {
    let settings = "--set evaluation.rating_share=1 --set evaluation.every_share=1 --set train.replay_ratio=0.2";
    let lines = Sandbox::new().json(&format!("train tictactoe --games 600 {settings} {TINY}"));
    let [low, elo, high] = ["elo_low", "elo", "elo_high"].map(|key| number(&lines[1][key]));
    assert!(lines[0]["elo"].is_null() && low < elo && elo < high && high - elo <= 100.0, "{lines:?}");
}

#[test]
fn a_large_board_gets_a_part_of_the_benchmark_and_the_same_weights_get_it_once() {
    let sandbox = Sandbox::new();
    let settings = "--set train.replay_ratio=0 --set search.simulations=1 --set evaluation.every_share=0.5";
    let log =
        sandbox.log(&format!("train hex:size=19 --run run --games 2 {settings} {TINY} --set network.channels=64"));
    assert!(log.contains("win rate is against alphabeta:depth=1"), "{log}");
    let lines = sandbox.read_json("run/metrics.jsonl");
    let games: f64 = ["wins", "draws", "losses"].iter().map(|key| number(&lines[0][key])).sum();
    assert!((2.0..100.0).contains(&games), "{games}");
    for later in &lines[1..] {
        assert_eq!(later["as_first"], lines[0]["as_first"]);
        assert!(later["rating_matches"].as_array().unwrap().is_empty());
    }
}

#[test]
fn matches_benchmarks_and_self_play_begin_with_the_openings_of_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("book.txt", "\u{feff}# two lines\r\n4453\r\n\r\n1 2 7\r\n");
    let played =
        sandbox.last_json("arena random mcts:rollouts=5 --game connect4 --openings book.txt --save games.jsonl");
    assert!(played["games"] == 4 && number(&played["opponent_rating_low"]) < number(&played["opponent_rating_high"]));
    let begun: Vec<_> =
        sandbox.json("show games.jsonl").iter().map(|game| strings(&game["moves"])[..3].concat()).collect();
    assert_eq!(begun, ["445", "445", "127", "127"]);
    assert_eq!(sandbox.last_json("benchmark random --game connect4 --openings book.txt")["games"], 4);

    sandbox.json(&format!("train connect4 --run run --games 10 --openings book.txt {TINY}"));
    let run = zerokiln::Run::open(sandbox.path("run"), &zerokiln::games::registry()).unwrap();
    for game in run.games().unwrap() {
        let begun = run.rules().start().line_names(game.unwrap().actions())[..3].concat();
        assert!(["445", "127"].contains(&begun.as_str()), "{begun}");
    }

    sandbox.write("over.txt", "4\n1212121\n");
    sandbox.refuses("arena random random --game connect4 --openings over.txt", "opening 2: its game is over");
    sandbox.refuses("train connect4 --run never --openings missing.txt", "missing.txt");
}

#[test]
fn a_model_under_another_rule_gets_a_note_and_on_another_board_none() {
    let sandbox = Sandbox::new();
    let has_note =
        |game: &str| sandbox.log(&format!("analyze gomoku9:sims=0 --game {game} --moves e5")).contains("misjudge");
    assert!(has_note("gomoku:size=9,rule=renju") && !has_note("gomoku:size=11"));
}
