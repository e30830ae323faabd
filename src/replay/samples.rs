//! From games to the inputs and targets of a training step.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::PlayedGame;
use super::augment::{AugmentConfig, Shifted, shift_randomly};
use crate::game::{Action, Encoding, Rules, Side, Symmetry, Value};
use crate::random::Rng;

/// Where training gets its positions.
pub trait Source: Sync {
    /// The position for the trainer's `sample` of that number.
    fn draw(&self, sample: u64, rng: &mut Rng) -> Drawn<'_>;
}

/// One position of a game.
pub struct Drawn<'a> {
    pub game: &'a PlayedGame,
    pub note: usize,
    pub target: Value,
}

/// A batch for training, one sample after the other in each field.
#[derive(Default)]
pub struct Samples {
    /// `[sample, plane, y, x]`
    pub inputs: Vec<f32>,
    /// `[sample, action]`: 1 for a legal action and 0 for any other.
    pub legal: Vec<f32>,
    /// `[sample, action]`: probabilities.
    pub policy: Vec<f32>,
    /// `[sample, 3]`: the probabilities of the mover's win, draw and loss.
    pub outcome: Vec<f32>,
}

/// Draws augmented batches.
pub struct Sampler {
    rules: Rules,
    encoding: Encoding,
    swap_colours: bool,
    symmetries: Vec<Symmetry>,
    translate: bool,
    samples: Samples,
    input: Vec<f32>,
    legal: Vec<Action>,
}

impl Sampler {
    pub fn new(rules: &Rules, encoding: Encoding, config: &AugmentConfig) -> Self {
        Self {
            rules: rules.clone(),
            encoding,
            swap_colours: config.swap_colours && encoding.has_colours(),
            symmetries: config.symmetries(rules),
            translate: config.translate,
            samples: Samples::default(),
            input: vec![0.0; encoding.shape().inputs()],
            legal: Vec::new(),
        }
    }

    /// The samples with these `numbers`, from a source that is not empty.
    pub fn draw(&mut self, source: &dyn Source, numbers: Range<u64>, rng: &mut Rng) -> &Samples {
        let Samples { inputs, legal, policy, outcome } = &mut self.samples;
        [inputs, legal, policy, outcome].into_iter().for_each(Vec::clear);
        for number in numbers {
            self.push(&source.draw(number, rng), rng);
        }
        &self.samples
    }

    fn push(&mut self, drawn: &Drawn<'_>, rng: &mut Rng) {
        let (shape, game) = (self.encoding.shape(), drawn.game);
        let ply = game.opening() + drawn.note;
        let shifted = self.translate.then(|| translate(&self.rules, &game.actions[..=ply], rng)).flatten();
        let position = self.rules.after(&shifted.as_ref().map_or(&game.actions, |shifted| &shifted.actions)[..ply]);
        let symmetry = self.symmetries.choose(rng).expect("the identity is always there");

        let first = if self.swap_colours && rng.random() { Side::Second } else { Side::First };
        self.encoding.encode_as(&position, first, &mut self.input);
        self.encoding.permute(symmetry, &self.input, grow(&mut self.samples.inputs, shape.inputs()));

        position.legal(&mut self.legal);
        let legal = grow(&mut self.samples.legal, shape.actions());
        self.legal.iter().for_each(|&action| legal[symmetry.action(action).index()] = 1.0);

        // The move that was played is always kept, so the sum below is never zero.
        let policy = grow(&mut self.samples.policy, shape.actions());
        for &(action, share) in game.notes[drawn.note].policy.iter().chain([&(game.actions[ply], 1e-9)]) {
            let moved =
                shifted.as_ref().map_or(Some(action), |shifted| self.rules.shift(action, shifted.dx, shifted.dy));
            if let Some(index) = moved.map(|action| symmetry.action(action).index()) {
                policy[index] += share * legal[index];
            }
        }
        let scale = policy.iter().sum::<f32>().recip();
        policy.iter_mut().for_each(|share| *share *= scale);

        let mover = position.turn().mover().expect("a move was made in this position");
        self.samples.outcome.extend(outcome(drawn.target.to(mover), game.result == Value::DRAW));
    }
}

/// Moves a position anywhere that it fits together with the move that was made in it.
fn translate(rules: &Rules, actions: &[Action], rng: &mut Rng) -> Option<Shifted> {
    shift_randomly(rules, actions, rules.shape().height.max(rules.shape().width), rng)
}

/// Chances of a win, a draw and a loss whose expected result is `value`. All that `value` leaves open goes to the
/// draw if the game was drawn, and is otherwise split evenly between win and loss.
fn outcome(value: f32, drawn: bool) -> [f32; 3] {
    let draw = if drawn { 1.0 - value.abs() } else { 0.0 };
    [(1.0 - draw + value) / 2.0, draw, (1.0 - draw - value) / 2.0]
}

/// Appends `len` zeros and returns them.
fn grow(numbers: &mut Vec<f32>, len: usize) -> &mut [f32] {
    let start = numbers.len();
    numbers.resize(start + len, 0.0);
    &mut numbers[start..]
}
