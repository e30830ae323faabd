//! A whole run learns a small game. It would not if a value's sign or a policy's rotation were wrong anywhere.

use crate::common::{Sandbox, number};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use zerokiln::game::{Forced, Game, Side, Turn};
use zerokiln::games::{Gomoku, GomokuRule};
use zerokiln::{Bot, Position};

/// Positions from random games of which the rules say `wanted`, each with the moves that they list.
fn puzzles(wanted: Forced) -> Vec<Value> {
    let game = Gomoku::new(5, 3, GomokuRule::Freestyle).unwrap();
    let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    let mut play = || {
        let (mut state, mut moves) = (game.start(), Vec::new());
        while moves.len() < 8 {
            let (mut legal, mut best) = (Vec::new(), Vec::new());
            if game.forced(&state, 1, &mut best) == wanted {
                let best: Vec<_> = best.iter().map(|&action| game.action_name(&state, action)).collect();
                return Some(json!({"moves": moves, "best": best}));
            }
            game.legal(&state, &mut legal);
            let action = *legal.choose(&mut rng)?;
            moves.push(game.action_name(&state, action));
            game.play(&mut state, action);
        }
        None
    };
    std::iter::repeat_with(&mut play).flatten().take(200).collect()
}

/// The share of such puzzles that the raw network solves, and its mean value of them.
fn examine(sandbox: &Sandbox, wanted: Forced) -> (f64, f64) {
    let puzzles = puzzles(wanted);
    sandbox.write("puzzles.jsonl", puzzles.iter().map(|puzzle| format!("{puzzle}\n")).collect::<String>());
    let answers = sandbox.json("analyze run:sims=0 puzzles.jsonl --device cpu");
    let solved = puzzles
        .iter()
        .zip(&answers)
        .filter(|(puzzle, answer)| puzzle["best"].as_array().unwrap().contains(&answer["move"]));
    (solved.count() as f64 / 200.0, answers.iter().map(|answer| number(&answer["value"])).sum::<f64>() / 200.0)
}

/// With `rule_depth = 0` the game's code gives search no help, so all knowledge has to pass through the network.
fn learns_three_in_a_row(settings: &str) {
    let sandbox = Sandbox::new();
    let config = r#"
        game = "gomoku:size=5,row=3"
        budget.games = 2500
        network = { blocks = 1, channels = 16 }
        search = { rule_depth = 0, simulations = 32, root_moves = 16 }
        selfplay = { opening_moves = 6, round_evaluations = 3000 }
        train = { batch_size = 64, replay_ratio = 12, learning_rate = 0.006 }
        evaluation.every_games = 10000
    "#;
    sandbox.write("three.toml", config);
    sandbox.json(&format!("train three.toml --run run --device cpu --threads 2 --seed 7 {settings}"));
    let (completed, value_when_winning) = examine(&sandbox, Forced::Win { plies: 1 });
    let (_, value_when_losing) = examine(&sandbox, Forced::Loss { plies: 2 });
    assert!(completed > 0.85, "it completes {completed} of its rows");
    assert!(
        value_when_winning > 0.5 && value_when_losing < -0.3,
        "values {value_when_winning} and {value_when_losing}"
    );
}

#[test]
fn gumbel_search_and_muon_learn_three_in_a_row() {
    learns_three_in_a_row("");
}

#[test]
fn puct_and_adamw_learn_three_in_a_row_from_translated_samples() {
    learns_three_in_a_row("--set search.algorithm=puct --set train.optimiser=adamw --set augment.translate=true");
}

/// Whether the opponent can win against the `bot` by any line of play.
fn can_lose(bot: &mut Bot, side: Side, position: &Position) -> bool {
    let replies = match position.turn() {
        Turn::Move(mover) if mover == side => vec![bot.analyze(position).unwrap().action],
        Turn::Move(_) => position.legal_actions(),
        end => return end == Turn::Won(!side),
    };
    replies.into_iter().any(|action| {
        let mut next = position.clone();
        next.try_play(action).unwrap();
        can_lose(bot, side, &next)
    })
}

#[test]
fn the_raw_policy_of_the_tic_tac_toe_preset_loses_no_line_of_play() {
    let sandbox = Sandbox::new();
    sandbox.json("train tictactoe --run run --device cpu --threads 2");
    for model in [sandbox.path("run").display().to_string(), "tictactoe".to_owned()] {
        let mut bot = Bot::load(&format!("{model}:sims=0"), None, &zerokiln::games::registry()).unwrap();
        let start = bot.rules().start();
        assert!(!Side::BOTH.into_iter().any(|side| can_lose(&mut bot, side, &start)), "{model}");
    }
}
