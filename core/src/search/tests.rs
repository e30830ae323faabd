use rand::seq::IndexedRandom;

use super::gumbel::Improved;
use super::tree::{Node, NodeId, ROOT, Tree};
use super::*;
use crate::eval::testing::{Arbitrary, Ignorant};
use crate::eval::{Batch, Evaluator, Wdl, first_best};
use crate::game::toy::Pairs;
use crate::game::{Rules, Side, Value, WIN_SCORE};
use crate::random::{self, Purpose};

const ALGORITHMS: [Algorithm; 2] = [Algorithm::Gumbel, Algorithm::Puct];

fn rng(seed: u64) -> Rng {
    random::generator(seed, Purpose::Check, &[])
}

fn tree_at(root: &Position, config: &SearchConfig) -> Tree {
    let mut tree = Tree::new(config, root.kind());
    tree.reset(root, chance::Luck(0));
    tree
}

fn gomoku(moves: &str) -> (Rules, Position) {
    let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
    let position = rules.after(&rules.parse_moves(&moves.split_whitespace().collect::<Vec<_>>()).unwrap());
    (rules, position)
}

/// Finishes a search with up to `width` leaves pending, and counts its evaluations.
pub(super) fn run(search: &mut dyn Search, rules: &Rules, width: usize, evaluator: &dyn Evaluator) -> usize {
    let (mut batch, mut leaves, mut evaluations) = (Batch::new(rules), Vec::new(), 0);
    loop {
        while leaves.len() < width {
            match search.next_leaf() {
                Step::Evaluate { leaf, position, actions } => {
                    batch.push_with(position, actions, 0);
                    leaves.push(leaf);
                }
                Step::Busy => {}
                Step::Wait | Step::Done => break,
            }
        }
        if leaves.is_empty() {
            assert!(matches!(search.next_leaf(), Step::Done));
            return evaluations;
        }
        evaluations += leaves.len();
        evaluator.evaluate(&mut batch).unwrap();
        leaves.drain(..).zip(batch.evaluations()).for_each(|(leaf, evaluation)| search.apply(leaf, evaluation));
        batch.clear();
    }
}

fn random_positions(rules: &Rules, moves: usize, count: u64) -> impl Iterator<Item = Position> {
    let play = move |seed| {
        let (mut position, mut rng) = (rules.start(), rng(seed));
        for _ in 0..moves {
            let action = *position.legal_actions().choose(&mut rng)?;
            position.play(action);
        }
        position.turn().mover().map(|_| position)
    };
    (0..count).filter_map(play)
}

/// The result under best play, by trying everything.
fn solve(position: &Position) -> Value {
    let Some(mover) = position.turn().mover() else { return position.result().unwrap() };
    let results = position.legal_actions().into_iter().map(|action| solve(&after(position, action)));
    first_best(results, |result| result.to(mover)).unwrap()
}

fn after(position: &Position, action: Action) -> Position {
    let mut next = position.clone();
    next.play(action);
    next
}

#[test]
fn searches_agree_with_the_solution_when_sides_move_twice() {
    let rules = Rules::new(Pairs::default());
    for position in (4..8).flat_map(|moves| random_positions(&rules, moves, 12)) {
        let (truth, mover) = (solve(&position), position.turn().mover().unwrap());
        assert_eq!(alphabeta::search(&position, 8, true).1, truth.to(mover) as i32 * WIN_SCORE);
        for (algorithm, width) in ALGORITHMS.into_iter().flat_map(|algorithm| [(algorithm, 1), (algorithm, 5)]) {
            let config = SearchConfig { algorithm, root_moves: 8, value_scale: 0.01, ..SearchConfig::for_play(3000) };
            let mut search = TreeSearch::new(config, &position, rng(0));
            run(&mut search, &rules, width, &Ignorant);
            let result = search.result();
            assert_eq!(solve(&after(&position, result.action)), truth, "{algorithm:?}");
            assert!((result.value.unwrap() - truth.to(mover)).abs() < 0.1, "{algorithm:?}");
        }
    }
}

#[test]
fn pruning_changes_neither_move_nor_score() {
    for (rules, moves, depth) in [(gomoku("").0, 5, 3), (gomoku("").0, 30, 2), (Rules::new(Pairs::default()), 2, 4)] {
        for position in random_positions(&rules, moves, 8) {
            assert_eq!(alphabeta::search(&position, depth, true), alphabeta::search(&position, depth, false));
        }
    }
}

#[test]
fn an_open_three_is_proven_to_win_and_the_rest_needs_no_network() {
    let (rules, position) = gomoku("d5 a1 e5 a9 f5 i1");
    for algorithm in ALGORITHMS {
        let config = SearchConfig { algorithm, root_moves: 81, rule_depth: 1, ..SearchConfig::for_play(600) };
        let mut search = TreeSearch::new(config, &position, rng(1));
        run(&mut search, &rules, 1, &Ignorant);
        for _ in 0..3 {
            assert_eq!(run(&mut search, &rules, 1, &Ignorant), 0);
            let result = search.result();
            let mover = search.position().turn().mover().unwrap();
            assert_eq!(Value::of(mover, result.value.unwrap()), Value::of(Side::First, 1.0));
            search.play(result.action);
        }
        assert_eq!(search.position().turn(), crate::game::Turn::Won(Side::First));
    }
}

#[test]
fn sequential_halving_gives_two_visits_to_four_moves_and_four_more_to_two() {
    let (rules, position) = gomoku("e5");
    for width in [1, 3] {
        let mut search = TreeSearch::new(
            SearchConfig { simulations: 16, root_moves: 4, ..SearchConfig::default() },
            &position,
            rng(2),
        );
        assert_eq!(run(&mut search, &rules, width, &Ignorant), 17);
        let mut visits: Vec<_> = search.tree.tried(ROOT).map(|tried| tried.child.visits).collect();
        visits.sort();
        assert_eq!(visits, [2, 2, 6, 6]);
        let action = search.result().action;
        search.play(action);
        assert_eq!(search.tree.node(ROOT).visits, 6, "the subtree of the played move is kept");
    }
}

#[test]
fn the_improved_policy_is_the_papers_on_a_case_worked_by_hand() {
    let rules = Rules::new(Pairs::default());
    let mut position = rules.start();
    let mut tree = tree_at(&position, &SearchConfig::default());
    tree.reserve(ROOT);
    tree.expand(ROOT, Evaluation { logits: &[0.0; 8], wdl: Wdl::from_value(0.1), lead: None, returns: &[] });
    let child = tree.descend(ROOT, 0, &mut position);
    tree.reserve(child);
    tree.expand(child, Evaluation { logits: &[0.0; 7], wdl: Wdl::from_value(-0.5), lead: None, returns: &[] });
    // Q is 0.5 for the visited move and (0.1 + 0.5) / 2 for the others; σ multiplies by (50 + 1) × 0.1.
    let improved = Improved::of(&tree, ROOT, &SearchConfig::default());
    let weights = improved.weights(&tree, ROOT);
    assert!((weights[0] / weights[1] - (5.1_f32 * 0.2).exp()).abs() < 1e-4, "{weights:?}");
}

/// The expected policies are those of `qtransform_completed_by_mix_value` in mctx 0.0.71.
#[test]
fn the_improved_policy_is_that_of_mctx_with_and_without_rescaling() {
    let policy = |estimate: f32, visited: &[(usize, f32)], rescale_values: bool| {
        let root = crate::games::registry().rules("connect4:cols=4").unwrap().start();
        let config = SearchConfig { rescale_values, ..SearchConfig::default() };
        let mut tree = tree_at(&root, &config);
        tree.reserve(ROOT);
        tree.expand(
            ROOT,
            Evaluation { logits: &[0.5, -1.0, 1.5, 0.0], wdl: Wdl::from_value(estimate), lead: None, returns: &[] },
        );
        for &(index, q) in visited {
            let child = tree.descend(ROOT, index, &mut root.clone());
            tree.reserve(child);
            tree.expand(child, Evaluation { logits: &[0.0; 4], wdl: Wdl::from_value(-q), lead: None, returns: &[] });
        }
        let improved = Improved::of(&tree, ROOT, &config);
        let weights = improved.weights(&tree, ROOT);
        weights.iter().map(|weight| weight / weights.iter().sum::<f32>()).collect::<Vec<_>>()
    };
    let close = [(0, 0.3), (2, 0.25)];
    let all = [(0, -0.2), (1, 0.6), (2, -0.4), (3, 0.55)];
    for (found, expected) in [
        (policy(0.1, &close, false), [0.275637, 0.03866, 0.580614, 0.105089]),
        (policy(0.1, &close, true), [0.854574, 0.001163, 0.141103, 0.00316]),
        (policy(-0.9, &all, true), [0.023269, 0.307079, 0.022808, 0.646844]),
    ] {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }
}

/// Trees with unequal priors and refuted moves, of which a part has been kept from the move before.
fn grown_trees(algorithm: Algorithm) -> impl Iterator<Item = (Tree, SearchConfig)> {
    let rules = crate::games::registry().rules("gomoku:size=6,row=4").unwrap();
    let config = SearchConfig { algorithm, simulations: 150, root_moves: 8, rule_depth: 1, ..SearchConfig::default() };
    let positions: Vec<_> = random_positions(&rules, 4, 6).collect();
    positions.into_iter().map(move |position| {
        let mut search = TreeSearch::new(config, &position, rng(0));
        run(&mut search, &rules, 3, &Arbitrary::default());
        let action = search.result().action;
        search.play(action);
        run(&mut search, &rules, 3, &Arbitrary::default());
        (search.tree, config)
    })
}

/// The nodes from `id` down that are not proven.
fn open_nodes(tree: &Tree, id: NodeId) -> Vec<NodeId> {
    let below = tree.tried(id).flat_map(|tried| open_nodes(tree, tried.child_id));
    tree.node(id).proof.is_none().then_some(id).into_iter().chain(below).collect()
}

/// Whether no move of a node has a greater `score` than the `selected` one, unless it is lost.
fn is_best(tree: &Tree, id: NodeId, selected: usize, score: impl Fn(usize, Option<&Node>) -> f32) -> bool {
    let is_lost = |child: &Node| child.is_lost_for(tree.node(id).mover);
    let open = tree.children(id).enumerate().filter(|(_, child)| !child.is_some_and(is_lost));
    let best = open.map(|(index, child)| score(index, child)).fold(f32::NEG_INFINITY, f32::max);
    (score(selected, tree.child(id, selected)) - best).abs() < 1e-5
}

#[test]
fn gumbel_selects_the_move_that_scoring_every_move_finds() {
    let visits = |child: Option<&Node>| child.map_or(0.0, |child| child.visits as f32);
    for (mut tree, config) in grown_trees(Algorithm::Gumbel) {
        for id in open_nodes(&tree, ROOT) {
            let untried = tree.untried(id);
            let weights = Improved::of(&tree, id, &config).weights(&tree, id);
            let total_weight: f32 = weights.iter().sum();
            let total_visits: f32 = tree.children(id).map(visits).sum();
            let shortfall = |index: usize, child: Option<&Node>| {
                weights[index] / total_weight - visits(child) / (1.0 + total_visits)
            };
            assert!(is_best(&tree, id, gumbel::select(&tree, id, untried, &config), shortfall));
        }
    }
}

#[test]
fn puct_selects_the_move_that_scoring_every_move_finds() {
    for (mut tree, config) in grown_trees(Algorithm::Puct) {
        let config = SearchConfig { fpu_reduction: 0.0, ..config };
        for id in open_nodes(&tree, ROOT) {
            let untried = tree.untried(id);
            let node = tree.node(id);
            let exploration = config.cpuct as f32 * (node.visits.max(1) as f32).sqrt();
            let score = |index: usize, child: Option<&Node>| {
                let q = child.unwrap_or(node).value().to(node.mover);
                q + exploration * tree.priors(id)[index] / (1 + child.map_or(0, |child| child.visits)) as f32
            };
            assert!(is_best(&tree, id, puct::select(&tree, id, untried, &config, None), score));
        }
    }
}

#[test]
fn sorting_the_moves_keeps_each_with_its_prior_and_its_child() {
    let moves = |tree: &Tree| {
        let visits = tree.children(ROOT).map(|child| child.map(|child| child.visits));
        let statistics = tree.priors(ROOT).iter().copied().zip(visits);
        tree.actions(ROOT).iter().copied().zip(statistics).collect::<std::collections::BTreeMap<_, _>>()
    };
    for (mut tree, _) in grown_trees(Algorithm::Puct) {
        let before = moves(&tree);
        tree.sort_by_prior(ROOT);
        assert!(tree.priors(ROOT).is_sorted_by(|a, b| a >= b));
        assert_eq!(moves(&tree), before);
    }
}

#[test]
fn gumbel_noise_samples_a_move_in_proportion_to_its_prior() {
    const DRAWS: u32 = 400_000;
    let config = SearchConfig { root_moves: 1, ..SearchConfig::default() };
    let mut tree = tree_at(&crate::games::registry().rules("connect4:cols=4").unwrap().start(), &config);
    tree.reserve(ROOT);
    tree.expand(ROOT, Evaluation { logits: &[0.5, -1.0, 1.5, 0.0], wdl: Wdl::DRAW, lead: None, returns: &[] });

    let mut halving = gumbel::Halving::default();
    let mut rng = rng(0);
    let mut wins = [0_u32; 4];
    for _ in 0..DRAWS {
        halving.begin(&tree, &config, &mut rng);
        wins[halving.winner(&tree)] += 1;
    }
    let shares = wins.map(|wins| wins as f32 / DRAWS as f32);
    assert!(shares.iter().zip(tree.priors(ROOT)).all(|(share, prior)| (share - prior).abs() < 0.003), "{shares:?}");
}

#[test]
fn a_radius_proves_nothing_that_is_not_true() {
    let rules = crate::games::registry().rules("gomoku:rows=3,cols=4,row=3").unwrap();
    for position in (1..5).flat_map(|moves| random_positions(&rules, moves, 10)) {
        let mover = position.turn().mover().unwrap();
        let truth = alphabeta::search(&position, 12, true).1.signum() as f32;
        for algorithm in ALGORITHMS {
            let config = SearchConfig { algorithm, radius: 1, rule_depth: 0, ..SearchConfig::for_play(1000) };
            let mut search = TreeSearch::new(config, &position, rng(0));
            run(&mut search, &rules, 3, &Ignorant);
            assert!(search.tree.node(ROOT).proof.is_none_or(|proof| proof.value.to(mover) == truth), "{position:?}");
        }
    }
}

#[test]
fn where_every_near_move_loses_the_far_ones_are_tried() {
    let (rules, position) = gomoku("d5 d4 e5 e4 f5 f4 g5");
    for algorithm in ALGORITHMS {
        let config =
            SearchConfig { algorithm, radius: 1, rule_depth: 0, root_moves: 81, ..SearchConfig::for_play(20_000) };
        let mut search = TreeSearch::new(config, &position, rng(0));
        run(&mut search, &rules, 1, &Ignorant);
        assert_eq!(search.result().mate, Some(-2));
        assert_eq!(search.tree.actions(ROOT).len(), position.legal_actions().len());
    }
}

#[test]
fn noise_varies_the_move_and_the_policy_covers_only_legal_moves() {
    let (rules, position) = gomoku("e5 e6 f5");
    for algorithm in ALGORITHMS {
        let play = |seed| {
            let mut search =
                TreeSearch::new(SearchConfig { algorithm, ..SearchConfig::default() }, &position, rng(seed));
            run(&mut search, &rules, 1, &Ignorant);
            let SearchResult { action, policy, .. } = search.result();
            assert!(policy.iter().map(|(action, _)| *action).eq(position.legal_actions()));
            assert!((policy.iter().map(|(_, share)| share).sum::<f32>() - 1.0).abs() < 1e-5);
            action
        };
        assert_eq!(play(0), play(0));
        assert!((0..12).map(play).collect::<std::collections::BTreeSet<_>>().len() > 6, "{algorithm:?}");
    }
}

fn minimax(rules: &Rules, position: &Position, config: SearchConfig, depth: usize) -> Value {
    let Some(mover) = position.turn().mover() else { return position.result().unwrap() };
    if depth == 0 {
        let mut batch = Batch::of(rules.shape(), [position]);
        Arbitrary::default().evaluate(&mut batch).unwrap();
        return Value::of(mover, batch.evaluation(0).wdl.value());
    }
    let mut moves = Vec::new();
    position.nearby(config.radius, &mut moves);
    let values = moves[..config.candidates.min(moves.len())]
        .iter()
        .map(|&action| minimax(rules, &after(position, action), config, depth - 1));
    first_best(values, |value| value.to(mover)).unwrap()
}

#[test]
fn lookahead_gives_each_move_its_minimax_value_also_when_sides_move_twice() {
    for (rules, depth) in [(Rules::new(Pairs::default()), 4), (gomoku("").0, 3), (gomoku("").0, 1)] {
        let config = SearchConfig { depth, radius: 1, candidates: 5, sharpness: 2.0, ..SearchConfig::default() };
        for position in random_positions(&rules, 3, 6) {
            let (mut search, mover) = (Lookahead::new(config, &position), position.turn().mover().unwrap());
            run(&mut search, &rules, 2, &Arbitrary::default());
            let SearchResult { action, policy, value, .. } = search.result();
            let value = value.map(|value| Value::of(mover, value));
            let value_of = |action| minimax(&rules, &after(&position, action), config, depth - 1);
            assert_eq!([value, Some(value_of(action))], [Some(minimax(&rules, &position, config, depth)); 2]);
            let mut expected: Vec<_> = policy.iter().map(|&(action, _)| 2.0 * value_of(action).to(mover)).collect();
            crate::eval::softmax(&mut expected);
            assert_eq!((policy.len(), expected), (5, policy.iter().map(|&(_, share)| share).collect()));
        }
    }
}

#[test]
fn a_radius_keeps_every_search_near_the_stones() {
    let (rules, position) = gomoku("a1 e5");
    for (algorithm, radius, moves) in [(Algorithm::Lookahead, 1, 3 + 8), (Algorithm::Gumbel, 2, 8 + 24 - 1)] {
        let mut search = begin(SearchConfig { algorithm, radius, ..SearchConfig::default() }, &position, rng(0));
        run(&mut *search, &rules, 1, &Ignorant);
        assert_eq!(search.result().policy.len(), moves);
    }
}

#[test]
fn search_tells_a_likely_draw_from_an_even_fight() {
    struct Constant(Wdl);
    impl Evaluator for Constant {
        fn evaluate(&self, batch: &mut Batch) -> crate::Result<()> {
            batch.requests().for_each(|request| *request.wdl = self.0);
            Ok(())
        }
    }
    let (rules, position) = gomoku("e5");
    for (algorithm, draw) in ALGORITHMS.into_iter().flat_map(|algorithm| [(algorithm, 0.0), (algorithm, 0.75)]) {
        let mut search = TreeSearch::new(SearchConfig { algorithm, ..SearchConfig::default() }, &position, rng(0));
        let wdl = Wdl::from_value_and_draw(0.0, draw);
        run(&mut search, &rules, 1, &Constant(wdl));
        assert_eq!(search.result().wdl, Some(wdl));
    }
}

#[test]
fn a_trace_adds_one_visit_at_a_time_and_ends_as_the_search_itself_does() {
    let (rules, position) = gomoku("e5 e6 f5 d4 g5");
    for algorithm in ALGORITHMS {
        let config = SearchConfig { algorithm, simulations: 24, ..SearchConfig::default() };
        let snapshots = trace(config, &position, &Arbitrary::default(), rules.shape().into(), rng(1)).unwrap();
        assert!(snapshots.iter().map(|snapshot| snapshot.nodes[0].visits).eq(1..=25));
        assert!(snapshots.iter().all(|snapshot| snapshot.nodes.iter().any(|node| node.path == snapshot.path)));

        let mut search = begin(config, &position, rng(1));
        run(&mut *search, &rules, 1, &Arbitrary::default());
        assert_eq!(snapshots[24].target, search.result().policy);
    }
}

/// Thinks that Black has won, and expects each side to keep the stones that it has.
struct CountsStones;

impl Evaluator for CountsStones {
    fn evaluate(&self, batch: &mut Batch) -> crate::Result<()> {
        for request in batch.requests() {
            let mover = request.position.turn().mover().unwrap();
            let stones = request.position.picture().pieces;
            *request.wdl = Wdl::from_value(if mover == crate::game::Side::First { 1.0 } else { -1.0 });
            *request.lead = Some(stones.iter().map(|stone| if stone.side == mover { 1.0 } else { -1.0 }).sum());
        }
        Ok(())
    }
}

#[test]
fn points_decide_between_moves_that_all_win() {
    let rules = crate::games::registry().rules("go:size=5,komi=0.5,start=a4 b4 c4 e1/a5 b5 c5/black").unwrap();
    for algorithm in ALGORITHMS {
        let config = SearchConfig { algorithm, score_weight: 2.0, root_moves: 32, ..SearchConfig::for_play(300) };
        let mut search = TreeSearch::new(config, &rules.start(), rng(0));
        run(&mut search, &rules, 1, &CountsStones);
        let best = search.result().top(1)[0].0;
        let capture = search.candidates().into_iter().find(|candidate| candidate.action == best).unwrap();
        assert_eq!(rules.start().action_name(best), "d5");
        assert!((3.5..=4.5).contains(&capture.lead.unwrap()) && capture.value > 0.99, "{capture:?}");
    }
}

#[test]
fn the_lower_bound_may_prefer_a_better_move_with_enough_visits_to_the_most_visited() {
    let (rules, _) = gomoku("");
    let config = SearchConfig { lcb: 2.0, ..SearchConfig::for_play(200) };
    let mut changes = 0;
    for position in random_positions(&rules, 6, 60) {
        let mut search = TreeSearch::new(config, &position, rng(0));
        run(&mut search, &rules, 1, &Arbitrary { batch_size: None });
        let action = search.result().action;
        let candidates = search.candidates();
        let chosen = candidates.iter().find(|candidate| candidate.action == action).unwrap();
        assert!(chosen.visits * 7 >= candidates[0].visits);
        changes += usize::from(chosen.visits < candidates[0].visits && chosen.value > candidates[0].value);
    }
    assert!(changes > 0);
}
