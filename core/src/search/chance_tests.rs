//! Search in games with chance, with scores, and for other than two players.

use super::tests::run;
use super::*;
use crate::eval::testing::Ignorant;
use crate::eval::{Batch, Evaluator, first_best};
use crate::game::toy::Race;
use crate::game::{Rules, Side, Turn, Value, conformance};
use crate::random::{self, Purpose};

const RACES: [Race; 4] = [
    Race { players: 1, counts_steps: true },
    Race { players: 2, counts_steps: false },
    Race { players: 2, counts_steps: true },
    Race { players: 3, counts_steps: false },
];

/// Expectimax for one player or two, and max-n for more.
fn solve(position: &Position) -> Value {
    let value_after = |action| solve(&position.then(action));
    match position.turn() {
        Turn::Move(mover) => {
            first_best(position.legal_actions().into_iter().map(value_after), |value| value.to(mover)).unwrap()
        }
        Turn::Chance => position.outcomes().into_iter().fold(Value::DRAW, |mean, (outcome, probability)| {
            mean.combine(value_after(outcome), |mean, value| mean + probability as f32 * value)
        }),
        _ => position.result().unwrap(),
    }
}

fn searched(config: SearchConfig, position: &Position, seed: u64, evaluator: &dyn Evaluator) -> TreeSearch {
    let mut search = TreeSearch::new(config, position, random::generator(seed, Purpose::Check, &[]));
    run(&mut search, &position.rules(), 1, evaluator);
    search
}

#[test]
fn the_values_converge_to_those_of_expectimax_and_max_n() {
    // Only PUCT converges. Below the root, Gumbel search may never return to a move whose first roll was a bad one.
    let config = SearchConfig::for_play(600_000);
    for race in RACES {
        let rules = Rules::new(race);
        conformance::check_rules(&rules, 20).unwrap();
        let start = rules.start();
        let result = searched(config, &start, 0, &Ignorant).result();
        let found = result.value_for_all(Side::First).unwrap();
        // Two moves that are nearly equal for the mover may be far apart for the others.
        let exact = solve(&start.then(result.action));
        assert!(solve(&start).to(Side::First) - exact.to(Side::First) < 0.02, "{race:?}");
        for side in rules.kind().sides() {
            assert!((found.to(side) - exact.to(side)).abs() < 0.02, "{race:?}: {found:?} for {exact:?}");
        }
    }
}

#[test]
fn no_turn_of_chance_is_evaluated() {
    struct OnlyMoves;
    impl Evaluator for OnlyMoves {
        fn evaluate(&self, batch: &mut Batch) -> crate::Result<()> {
            batch.requests().try_for_each(|request| request.position.require_mover().map(drop))
        }
    }
    for game in ["backgammon", "2048"] {
        let position = crate::games::registry().rules(game).unwrap().first_decision();
        assert!(searched(SearchConfig::for_play(300), &position, 0, &OnlyMoves).visits() > 300);
    }
}

#[test]
fn the_first_visit_to_a_node_of_chance_is_a_fair_draw_and_alike_for_all_moves() {
    let position = crate::games::registry().rules("2048").unwrap().position(&["2@b2", "4@c3"]).unwrap();
    let config = SearchConfig { simulations: 4, root_moves: 4, ..SearchConfig::default() };
    let mut fours = 0;
    for seed in 0..2000 {
        let candidates = searched(config, &position, seed, &Ignorant).candidates();
        let is_four: Vec<_> = candidates.iter().map(|candidate| candidate.line[1].index() % 2 == 1).collect();
        assert_eq!(is_four, [is_four[0]; 4]);
        fours += usize::from(is_four[0]);
    }
    assert!((160..240).contains(&fours), "{fours}");
}

#[test]
fn the_visits_of_a_node_of_chance_follow_its_probabilities() {
    let position = crate::games::registry().rules("backgammon").unwrap().position(&["3-1", "8/5"]).unwrap();
    let config = SearchConfig { simulations: 720, root_moves: 1, ..SearchConfig::default() };
    let tree = searched(config, &position, 0, &Ignorant).tree;
    let roll = tree.tried(tree::ROOT).next().unwrap().child_id;
    assert_eq!(tree.tried(roll).len(), 21);
    assert!(tree.tried(roll).all(|tried| (tried.child.visits as f32 - 720.0 * tried.prior).abs() <= 3.0));
}

#[test]
fn a_greedy_search_plays_the_best_move_of_its_policy() {
    let position = crate::games::registry().rules("2048").unwrap().position(&["2@b2", "2@c2"]).unwrap();
    let plays_the_best = |greedy: bool, seed: u64| {
        let config = SearchConfig { simulations: 4, value_scale: 0.005, greedy, ..SearchConfig::default() };
        let SearchResult { action, policy, .. } = searched(config, &position, seed, &Ignorant).result();
        let (_, greatest) = first_best(policy.iter().copied(), |&(_, probability)| probability).unwrap();
        policy.contains(&(action, greatest))
    };
    assert!((0..50).all(|seed| plays_the_best(true, seed)));
    assert!(!(0..50).all(|seed| plays_the_best(false, seed)));
}
