//! Games with chance, with scores, and for other than two players, through the commands.

use serde_json::Value;

use crate::common::{Sandbox, number, strings};

const TINY: &str = "--device cpu --set network.blocks=1 --set network.channels=16 --set search.simulations=4 \
                    --set train.batch_size=32 --set evaluation.every_share=1";

/// Gives the run's last line of metrics.
fn every_command_works(game: &str, players: usize) -> Value {
    let sandbox = Sandbox::new();
    assert!(number(&sandbox.last_json(&format!("train '{game}' --run run --games 12 {TINY}"))["steps"]) > 0.0);
    assert_eq!(sandbox.last_json("train --run run --games 24")["games"], 24);

    sandbox.json("arena run:sims=4 random --games 6 --save games.jsonl");
    let games = sandbox.json("show games.jsonl");
    assert!(games.iter().all(|game| game["returns"].as_array().unwrap().len() == players));
    sandbox.write("last.jsonl", games[1].to_string());
    let review = sandbox.json("analyze run:sims=2 last.jsonl --every-move");
    assert_eq!(review.len(), strings(&games[1]["moves"]).len() + 1);
    assert!(review.iter().all(|position| position["move"].is_string() == position["turn"].is_number()));

    let screen = sandbox.talk(&format!("play --game {game}"), "hint\nsave mine.jsonl\n");
    assert!(screen.contains("Hint: ") && screen.contains("Saved"), "{screen}");
    for command in ["inspect behaviour run --games 6", "plot run", "export run --format npz --out run.npz"] {
        assert!(!sandbox.json(command).is_empty(), "{command}");
    }
    assert!(number(&sandbox.last_json("import games.jsonl --run second")["games"]) >= 6.0);
    sandbox.read_json("run/metrics.jsonl").pop().unwrap()
}

#[test]
fn backgammon_is_measured_by_wins() {
    let metrics = every_command_works("backgammon", 2);
    assert!(metrics["win_rate"].is_number() && metrics["mean_score"].is_null() && metrics["share"].is_null());
}

#[test]
fn a_solo_game_is_measured_by_its_score() {
    let metrics = every_command_works("2048", 1);
    assert!(number(&metrics["mean_score_low"]) > 0.0 && number(&metrics["self_play_score"]) > 0.0);
}

#[test]
fn a_game_for_three_is_measured_by_its_share() {
    let metrics = every_command_works("dots:rows=2,cols=2,players=3", 3);
    assert!(number(&metrics["share_low"]) < number(&metrics["share_high"]));
}

#[test]
fn equal_players_with_the_same_dice_tie_exactly() {
    let result = Sandbox::new().last_json("arena alphabeta:depth=1 minimax:depth=1 --game backgammon --games 40");
    assert_eq!((&result["wins"], &result["losses"]), (&20.into(), &20.into()));
}

#[test]
fn the_shares_of_a_table_add_up_and_follow_strength() {
    let lines = Sandbox::new().json("arena random greedy cautious --game dots:players=3 --games 90");
    let shares: Vec<_> = lines.iter().map(|line| number(&line["share"])).collect();
    assert!(shares.is_sorted() && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{shares:?}");
}

#[test]
fn a_study_has_the_measure_that_suits_its_game() {
    for (game, measure, least) in [("2048", "mean_score", 100.0), ("dots:rows=2,cols=2,players=3", "share", 0.01)] {
        let sandbox = Sandbox::new();
        let study = format!(
            "base = '{game}'\nseeds = 2\ngames = 8\nfinal_games = 12\n\
             [set]\ndevice = 'cpu'\nnetwork = {{ blocks = 1, channels = 16 }}\nevaluation.every_share = 1\n\
             [vary]\nsearch.simulations = [2, 4]"
        );
        sandbox.write("study.toml", &study);
        let control = &sandbox.json("ablate study.toml --run study")[0];
        assert!(control["measure"] == measure && number(&control["strength"]) > least, "{control}");
        assert!(String::from_utf8(sandbox.read("study/report/curves.csv")).unwrap().contains(measure));
    }
}

#[test]
fn a_table_plays_whole_rounds() {
    let lines = Sandbox::new().json("arena cautious random --game dots:players=4 --games 3");
    assert!(lines[0]["games"] == 4 && number(&lines[0]["share"]) > 0.25, "{lines:?}");
}

#[test]
fn solo_players_are_ranked_by_their_scores() {
    let sandbox = Sandbox::new();
    let line = sandbox.last_json("arena greedy random --game 2048 --games 30");
    let lead = number(&line["mean_score"]) - number(&line["opponent_mean_score"]);
    assert!((number(&line["score_lead"]) - lead).abs() < 1e-6 && number(&line["score_lead_low"]) > 0.0, "{line}");
    assert_eq!(line["player_rating"], line["mean_score"]);
    assert!(!sandbox.talk("arena greedy random --game 2048 --games 2", "").contains("Elo"));
}

#[test]
fn the_cost_of_a_move_does_not_depend_on_the_roll_after_it() {
    let sandbox = Sandbox::new();
    let loss_before = |roll: &str| {
        let review = sandbox.json(&format!("analyze backgammon:sims=8 --moves '3-1 8/5 24/23 {roll}' --every-move"));
        number(&review[2]["loss"])
    };
    assert!(loss_before("6-2") > 0.05 && loss_before("6-2") == loss_before("4-4"));
}
