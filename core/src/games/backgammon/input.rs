//! What the network and the baseline see of a position.

use super::board::{BAR, Board, CHECKERS, Checkers, HOME, OFF, opposite, pip_count, rearmost};
use super::dice::{Dice, FACES, MOST_STEPS};

const POINTS: usize = 24;

/// For each point and the bar: whether it has one, two and three checkers, and half of any further ones (Tesauro 1995).
const PLACE_UNITS: usize = 4;

/// The checkers borne off, the pip count, the points made at home, the longest prime and the danger to the blots.
const SUMMARIES: usize = 5;

const SIDE_INPUTS: usize = BAR * PLACE_UNITS + SUMMARIES;
const DICE_INPUTS: usize = FACES * MOST_STEPS;

/// Both sides, the dice, what those can do on each point, the lead in the race twice, and whether there is contact.
pub const INPUTS: usize = 2 * SIDE_INPUTS + DICE_INPUTS + 2 * POINTS + 3;

/// Of the 36 rolls, those that reach a checker so many pips away on an open board.
const SHOTS: [u8; BAR] = [0, 11, 12, 14, 15, 15, 17, 6, 6, 5, 3, 2, 3, 0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 0, 1];

/// The pips of an average roll.
const MEAN_ROLL: f32 = 49.0 / 6.0;

/// What the baseline pays, in pips, for a point made at home and for each point of its longest prime.
const HOME_POINT_PIPS: f32 = 4.0;
const PRIME_PIPS: f32 = 3.0;

/// What a pip is worth on the scale of [`Game::heuristic`](crate::Game::heuristic).
const PIP_SCORE: f32 = 100.0;

pub fn encode(board: &Board, dice: Option<Dice>, input: &mut [f32]) {
    let (own, input) = input.split_at_mut(SIDE_INPUTS);
    let (other, input) = input.split_at_mut(SIDE_INPUTS);
    let (faces, input) = input.split_at_mut(DICE_INPUTS);
    let (hits, input) = input.split_at_mut(POINTS);
    let (covers, race) = input.split_at_mut(POINTS);
    encode_side(board, own);
    encode_side(&board.turned(), other);

    let unplayed = || dice.into_iter().flat_map(Dice::unplayed);
    let mut counts = [0; FACES];
    for pips in unplayed() {
        faces[(pips - 1) * MOST_STEPS + counts[pips - 1]] = 1.0;
        counts[pips - 1] += 1;
    }
    let steps = (1..=FACES).filter(|pips| counts[pips - 1] > 0).flat_map(|pips| board.steps(pips));
    for step in steps.filter(|step| step.to() != OFF) {
        hits[step.to() - 1] = f32::from(board.hits(step));
        covers[step.to() - 1] = f32::from(board.own[step.to()] == 1);
    }

    let needed = (pip_count(&board.own) - unplayed().sum::<usize>() as i32).max(0) as f32;
    let lead = pip_count(&board.other) as f32 - needed;
    // A lead counts for less in a long race, whose luck grows with the root of its length.
    let certainty = (lead / (2.0 * (needed + MEAN_ROLL).sqrt()) / 2.0).tanh();
    race.copy_from_slice(&[lead / 50.0, certainty, f32::from(board.has_contact())]);
}

fn encode_side(board: &Board, input: &mut [f32]) {
    let (places, summaries) = input.split_at_mut(BAR * PLACE_UNITS);
    for (units, &count) in places.as_chunks_mut().0.iter_mut().zip(&board.own[1..]) {
        let further = f32::from(count.saturating_sub(3)) / 2.0;
        *units = [f32::from(count >= 1), f32::from(count >= 2), f32::from(count >= 3), further];
    }
    summaries.copy_from_slice(&[
        f32::from(board.own[OFF]) / f32::from(CHECKERS) * 2.0,
        pip_count(&board.own) as f32 / 100.0,
        home_points(&board.own) / 3.0,
        longest_prime(&board.own) / 3.0,
        pips_at_risk(board) / 10.0,
    ]);
}

/// The mover's advantage by the rules of thumb of a beginner. The dice in hand count as pips that have been moved.
pub fn heuristic(board: &Board, dice: Dice) -> i32 {
    let standing = |board: &Board| {
        let structure = HOME_POINT_PIPS * home_points(&board.own) + PRIME_PIPS * longest_prime(&board.own);
        let contact =
            if board.has_contact() { structure - pips_at_risk(board) } else { outside_home(&board.own) * -0.5 };
        contact + f32::from(board.own[OFF]) * MEAN_ROLL / 2.0 - pip_count(&board.own) as f32
    };
    let in_hand = dice.unplayed().sum::<usize>() as f32;
    (PIP_SCORE * (standing(board) + in_hand - standing(&board.turned()))) as i32
}

fn home_points(checkers: &Checkers) -> f32 {
    checkers[1..=HOME].iter().filter(|&&count| count >= 2).count() as f32
}

fn outside_home(checkers: &Checkers) -> f32 {
    checkers[HOME + 1..].iter().sum::<u8>().into()
}

/// The most points in a row that a side has made.
fn longest_prime(checkers: &Checkers) -> f32 {
    checkers[1..BAR].split(|&count| count < 2).map(<[u8]>::len).max().unwrap_or(0) as f32
}

/// Roughly the pips that the mover's blots can expect to lose to the opponent's next roll.
fn pips_at_risk(board: &Board) -> f32 {
    let rearmost = rearmost(&board.other);
    let risk = |point: usize| {
        let attackers = (opposite(point) + 1..=rearmost).filter(|&place| board.other[place] > 0);
        let misses: f32 = attackers.map(|place| 1.0 - f32::from(SHOTS[place - opposite(point)]) / 36.0).product();
        (1.0 - misses) * opposite(point) as f32
    };
    (1..BAR).filter(|&point| board.own[point] == 1).map(risk).sum()
}
