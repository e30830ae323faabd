//! `zerokiln balance`

use crate::common::{Sandbox, number};

#[test]
fn tic_tac_toe_is_drawn_although_random_play_favours_the_first_side() {
    let sandbox = Sandbox::new();
    let line = sandbox.last_json("balance tictactoe --sims 256 --device cpu");
    assert_eq!(line["verdict"], "Drawn");
    assert!(number(&line["draws"]) > 0.95);
    // Random play gives the first side 58.5% wins and 12.7% draws.
    let random = &line["levels"][0];
    assert!((number(&random["shares_low"][0])..number(&random["shares_high"][0])).contains(&0.648), "{random}");
    assert!(number(&line["levels"][1]["skill_low"]) > 0.5);
    assert!(sandbox.path(line["report"].as_str().unwrap()).is_file());
}

#[test]
fn a_game_without_a_model_is_trained_and_each_seat_gets_its_share() {
    let arguments = "balance dots:rows=2,cols=2,players=3 --minutes 0.02 --games 24 --sims 16 --device cpu";
    let line = Sandbox::new().last_json(arguments);
    assert_eq!(line["networks"], 4);
    let shares: Vec<_> = line["shares"].as_array().unwrap().iter().map(number).collect();
    assert_eq!(shares.len(), 3);
    assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    assert_eq!(number(&line["length"]), 12.0);
}

#[test]
fn what_has_no_balance_is_refused_before_any_training() {
    let sandbox = Sandbox::new();
    sandbox.refuses("balance hex:size=4 2048", "has one player");
    sandbox.refuses("balance hex:size=4 runs/none", "runs/none");
    sandbox.refuses("balance hex --minutes 0", "above 0");
    assert!(sandbox.list(".").is_empty());
}
