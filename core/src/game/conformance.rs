//! Tests that a [`Game`] keeps the laws on which search and training rely.

use std::collections::HashMap;

use super::{Action, Forced, Game, Images, Position, Rules, Side, Turn, Value};
use crate::random::{self, Purpose, Rng};
use crate::{Error, Result, Stop};

/// `Err` holds the law that is broken.
type Law = Result<(), &'static str>;

/// Reading a name may compare it with every other. A turn of chance with more outcomes than these tests a sample.
const MANY_OUTCOMES: usize = 1024;
const SAMPLED_NAMES: usize = 16;

const FINITE_INPUT: &str = "`encode` gives only finite numbers";
const NO_CHANCE: &str = "the same moves always give the same game, so `play` rolls no dice, which a turn of chance does, and changes no other state";

/// Plays seeded random `games` and tests the laws of [`Game`] in each position.
///
/// ```
/// use zerokiln_core::game::conformance;
/// use zerokiln_core::games::{Gomoku, GomokuRule};
///
/// conformance::check(Gomoku::new(7, 4, GomokuRule::Freestyle)?, 10)?;
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
///
/// # Errors
/// Names the first broken law and the moves that show it.
pub fn check(game: impl Game, games: usize) -> Result<()> {
    check_rules(&Rules::new(game), games)
}

/// Does what [`check`] does for [`Rules`], unless a stop is requested first.
///
/// # Errors
/// As for [`check`], or [`Interrupted`](crate::ErrorKind::Interrupted).
pub fn check_until(rules: &Rules, games: usize, stop: &Stop) -> Result<()> {
    let has_seats = (1..=Side::ALL.len()).contains(&rules.players());
    law(has_seats, "there are one to six players").map_err(|law| breach(rules, law, &[]))?;
    let mut checker = Checker::new(rules.clone());
    checker.check_all(games, stop).map_err(|law| breach(rules, law, &checker.moves))?;
    stop.check()
}

/// Replays a game that has been played with these `actions` to this `result`. It meets positions that random games miss.
#[doc(hidden)]
pub fn check_game(rules: &Rules, actions: &[Action], result: Value) -> Result<()> {
    let mut position = rules.start();
    let mut replay = || {
        for action in actions {
            law(input(&position).iter().all(|number| number.is_finite()), FINITE_INPUT)?;
            law(position.legal_actions().contains(action), NO_CHANCE)?;
            position.play(*action);
        }
        law(position.result().is_none_or(|replayed| replayed == result), NO_CHANCE)
    };
    replay().map_err(|law| breach(rules, law, position.moves()))
}

/// The `moves` are named only as far as they can be made again.
fn breach(rules: &Rules, law: &str, moves: &[Action]) -> Error {
    let mut position = rules.start();
    let name = |&action: &Action| {
        let name = position.legal_actions().contains(&action).then(|| position.action_name(action))?;
        position.play(action);
        Some(name)
    };
    let names: Vec<_> = moves.iter().map_while(name).collect();
    Error::input(format!("{} breaks the law that {law}, after the moves [{}]", rules.name(), names.join(" ")))
}

#[doc(hidden)]
pub fn check_rules(rules: &Rules, games: usize) -> Result<()> {
    check_until(rules, games, &Stop::new())
}

fn law(holds: bool, statement: &'static str) -> Law {
    if holds { Ok(()) } else { Err(statement) }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

struct Checker {
    rules: Rules,
    /// The moves of the game under test.
    moves: Vec<Action>,
    /// The input and the legal actions that each key has stood for.
    keys: HashMap<u64, (Vec<f32>, Vec<Action>)>,
    /// Whether the starting position has one.
    has_heuristic: bool,
    rng: Rng,
}

impl Checker {
    fn new(rules: Rules) -> Self {
        let rng = random::generator(0, Purpose::Check, &[]);
        let has_heuristic = rules.first_decision().heuristic().is_some();
        Self { has_heuristic, rules, moves: Vec::new(), keys: HashMap::new(), rng }
    }

    fn check_all(&mut self, games: usize, stop: &Stop) -> Law {
        let shape = self.rules.shape();
        law(shape.inputs() > 0 && shape.actions() > 0, "a shape has cells, input planes and actions")?;
        law(shape.actions() <= 1 << 16, "there are at most 65,536 actions")?;
        law(!self.rules.first_decision().turn().is_over(), "a game does not end before it begins")?;
        for symmetry in self.rules.symmetries() {
            let inputs = sorted(symmetry.inputs.iter().copied()).into_iter().eq(0..shape.inputs());
            let actions =
                sorted(symmetry.actions.iter().map(|action| action.index())).into_iter().eq(0..shape.actions());
            law(inputs && actions, "a symmetry's tables are permutations")?;
        }
        for opening in self.rules.benchmark_openings() {
            let unfinished = self.rules.try_after(&opening).is_some_and(|end| !end.turn().is_over());
            law(unfinished, "benchmark openings are legal and unfinished")?;
        }
        (0..games).take_while(|_| !stop.is_requested()).try_for_each(|_| self.check_game())
    }

    fn check_game(&mut self) -> Law {
        self.moves.clear();
        let mut position = self.rules.start();
        let mut images = Images::at_start(&self.rules);
        loop {
            self.check_position(&position)?;
            let Some(action) = position.random_action(&mut self.rng) else { return self.check_shifts() };
            let earlier = position.clone();
            let before = view(&earlier);
            position.play(action);
            self.moves.push(action);
            law(view(&earlier) == before, NO_CHANCE)?;
            law(view(&earlier.then(action)) == view(&position), NO_CHANCE)?;
            law(
                images.follow(action, &position),
                "symmetric moves lead to symmetric input, legal actions and results",
            )?;
        }
    }

    fn check_position(&mut self, position: &Position) -> Law {
        let legal = sorted(position.legal_actions());
        law(legal.is_empty() == position.turn().is_over(), "there are legal actions exactly while the game goes on")?;
        law(legal.is_sorted_by(|a, b| a < b), "no legal action is listed twice")?;
        law(position.scores().is_some() == self.rules.start().scores().is_some(), "there is a score always or never")?;
        check_sides(position)?;
        position.picture().check(position.kind().players, &legal)?;
        check_names(position, &legal)?;
        if position.turn() == Turn::Chance {
            return check_chance(position, &legal);
        }

        let input = input(position);
        law(legal.iter().all(|action| action.index() < self.rules.shape().actions()), "actions lie within the policy")?;
        law(input.iter().all(|number| number.is_finite()), FINITE_INPUT)?;
        check_ownership(position)?;
        if !position.turn().is_over() {
            law(
                position.heuristic().is_some() == self.has_heuristic,
                "there is a heuristic in every unfinished position or in none",
            )?;
            let depths = (1..=2).chain(Some(self.rules.forced_depth()).filter(|&depth| depth > 2));
            depths.into_iter().try_for_each(|depth| check_advice(position, &legal, depth))?;
        }
        if let Some(mover) = position.turn().mover()
            && let Ok(copy) = self.rules.set_up(&position.picture().pieces, mover)
        {
            // Pieces do not tell all, such as a ko. The keys must then differ.
            let lacks_history = copy.key() != position.key() && copy.picture().pieces == position.picture().pieces;
            let is_same = copy.turn() == position.turn() && (self::input(&copy) == input || lacks_history);
            law(is_same, "a position can be set up again")?;
        }
        if let Some(key) = position.key() {
            let meaning = (input, legal);
            let first = self.keys.entry(key).or_insert_with(|| meaning.clone());
            law(*first == meaning, "equal keys mean equal input and legal actions")?;
        }
        Ok(())
    }

    fn check_shifts(&self) -> Law {
        for (dx, dy) in [(1, 0), (0, 1), (-1, -1)] {
            for &action in &self.moves {
                let back = self.rules.shift(action, dx, dy).map(|shifted| self.rules.shift(shifted, -dx, -dy));
                law(back.is_none_or(|back| back == Some(action)), "the opposite shift undoes a shift")?;
            }
        }
        Ok(())
    }
}

/// All that search sees of a position. The input is compared by its bits, since it may not be finite.
fn view(position: &Position) -> (Turn, Vec<Action>, Vec<u32>) {
    let input = input(position).into_iter().map(f32::to_bits).collect();
    (position.turn(), sorted(position.legal_actions()), input)
}

/// Empty at a turn of chance, which no network sees.
fn input(position: &Position) -> Vec<f32> {
    if position.turn() == Turn::Chance {
        return Vec::new();
    }
    let mut input = vec![0.0; position.rules().shape().inputs()];
    position.encode(&mut input);
    input
}

fn check_sides(position: &Position) -> Law {
    let kind = position.kind();
    let has_seat = |side: Side| side.index() < kind.players;
    if let Turn::Move(side) | Turn::Won(side) = position.turn() {
        law(has_seat(side), "only as many sides move or win as there are `players`")?;
    }
    law(position.turn() != Turn::Scored || kind.has_returns, "a game that ends as `Scored` has `returns`")?;
    law(
        position.earned().numbers(kind).iter().all(|number| number.is_finite()),
        "`returns` are finite, always or never",
    )
}

fn check_chance(position: &Position, outcomes: &[Action]) -> Law {
    law(position.kind().has_chance, "a game with a turn of chance says so in `has_chance`")?;
    let is_likely = |weight: f64| weight > 0.0 && weight.is_finite();
    law(
        outcomes.iter().all(|&outcome| is_likely(position.chance_weight(outcome))),
        "each outcome has a positive weight",
    )
}

fn check_ownership(position: &Position) -> Law {
    let mut cells = vec![0.0; position.rules().shape().cells()];
    let totals = Side::BOTH.map(|side| position.ownership(side, &mut cells).then(|| cells.iter().sum::<f32>()));
    law(cells.iter().all(|cell| cell.abs() <= 1.0), "ownership lies between −1 and 1")?;
    law(totals[0] == totals[1].map(|total| -total), "a cell that one side holds is its opponent's loss")
}

fn check_names(position: &Position, legal: &[Action]) -> Law {
    let is_sampled = position.turn() == Turn::Chance && legal.len() > MANY_OUTCOMES;
    let step = if is_sampled { legal.len().div_ceil(SAMPLED_NAMES) } else { 1 };
    for &action in legal.iter().skip(position.moves().len() % step).step_by(step) {
        let name = position.action_name(action);
        law(!name.is_empty() && !name.contains(char::is_whitespace), "an action's name is one word")?;
        for text in [name.to_ascii_lowercase(), name.to_ascii_uppercase()] {
            law(position.parse_action(&text) == Ok(action), "an action's name reads back in either letter case")?;
        }
    }
    Ok(())
}

/// The laws of `candidates`, `nearby` and `forced`. What is claimed beyond the next move cannot be tested cheaply.
fn check_advice(position: &Position, legal: &[Action], depth: usize) -> Law {
    let mut actions = Vec::new();
    let are_legal = |actions: &[Action]| !actions.is_empty() && actions.iter().all(|action| legal.contains(action));
    position.candidates(&mut actions);
    law(are_legal(&actions), "there are candidates, and they are legal")?;
    position.nearby(depth, &mut actions);
    law(are_legal(&actions), "there are nearby actions, and they are legal")?;

    let won = position.turn().mover().map(Turn::Won);
    let wins = |&action: &Action| Some(position.then(action).turn()) == won;
    let forced = position.forced(depth, &mut actions);
    let listed = match forced {
        Forced::Nothing | Forced::Draw => actions.is_empty(),
        Forced::Choice | Forced::Win { .. } | Forced::Loss { .. } => are_legal(&actions),
    };
    law(listed, "a forced choice, win or loss lists legal actions, and nothing else lists any")?;
    match forced {
        Forced::Nothing | Forced::Win { plies: 2.. } => Ok(()),
        Forced::Win { .. } => law(actions.iter().all(wins), "each action of a forced win in one ply wins at once"),
        Forced::Choice => {
            law(!legal.iter().filter(|action| !actions.contains(action)).any(wins), "a forced choice leaves out no win")
        }
        Forced::Loss { .. } | Forced::Draw => {
            law(!legal.iter().any(wins), "a forced loss or draw has no winning action")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::toy::Pairs;

    #[test]
    fn a_game_with_repeated_turns_on_an_oblong_board_conforms() {
        check(Pairs::default(), 50).unwrap();
    }

    #[test]
    fn a_game_that_cannot_be_played_again_is_reported() {
        let rules = Rules::new(crate::games::Gomoku::new(5, 3, crate::games::GomokuRule::Freestyle).unwrap());
        let won = rules.parse_moves(&["a1", "a2", "b1", "b2", "c1"]).unwrap();
        assert_eq!(check_game(&rules, &won, Value::of(Side::First, 1.0)), Ok(()));
        for actions in [&won[..], &[won[0], won[0]]] {
            assert!(check_game(&rules, actions, Value::DRAW).unwrap_err().to_string().contains("rolls no dice"));
        }
    }

    #[test]
    fn a_symmetry_that_moves_the_board_but_not_the_actions_is_reported() {
        let message = check(Pairs { forgets_to_mirror_actions: true }, 50).unwrap_err().to_string();
        assert!(message.starts_with("pairs breaks the law that symmetric moves"), "{message}");
        assert!(!message.ends_with("[]"), "{message}");
    }
}
