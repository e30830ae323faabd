//! From games to the inputs and targets of a training step.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::augment::{Shifted, shift_randomly};
use super::entry::{Drawn, Source};
use crate::config::{AugmentConfig, Config};
use crate::eval::Wdl;
use crate::game::{Action, Encoding, Position, Rules, Shape, Side, Symmetry, Value};
use crate::nn::NetworkConfig;
use crate::random::{self, Purpose, Rng};

/// The probability that the move which was played has at least, so that no policy target sums to zero.
const PLAYED_FLOOR: f32 = 1e-9;

/// A batch for training, with one sample after the other in each field.
///
/// [`ReplayBuffer`](crate::ReplayBuffer) has an example.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// `[sample, plane, y, x]`: the network's input.
    pub planes: Vec<f32>,
    /// `[sample, action]`: 1 for a legal action and 0 for any other.
    pub legal: Vec<f32>,
    /// `[sample, action]`: the probabilities that the policy should learn.
    pub policy: Vec<f32>,
    /// `[sample, 3]`: the probabilities of the mover's win, draw and loss that the value head should learn.
    /// Empty unless two players win, draw or lose.
    pub wdl: Vec<f32>,
    /// `[sample, player]`: in any other game, the [returns from here on](crate::Request::returns) that it should learn.
    pub returns: Vec<f32>,
    /// `[sample]`: the mover's [return](crate::Game::returns), such as 1 if it won the game, 0 for a draw and −1 for a loss.
    pub result: Vec<f32>,
    /// `[sample]`: the search's value for the mover, or NaN for a move that was not searched.
    pub search_value: Vec<f32>,
    /// `[sample, y, x]`: the [ownership](crate::Game::ownership) at the game's end. Empty unless `network.ownership`.
    /// Under `network.lead`, a sample has only zeros if its game was not played out, and nothing is learned from them.
    pub ownership: Vec<f32>,
    /// `[sample]`: the mover's lead in the [score](crate::Game::score) at the game's end, as `tanh(lead / √cells)`.
    /// Empty unless `network.score`.
    pub score: Vec<f32>,
}

impl Samples {
    /// Each field that is not empty, with its name and the lengths of its axes, for samples of a `shape`.
    pub fn arrays(&self, shape: Shape) -> impl Iterator<Item = (&'static str, Vec<usize>, &[f32])> {
        let Shape { input_planes, height, width, .. } = shape;
        let count = self.result.len();
        let arrays = [
            ("planes", vec![count, input_planes, height, width], &self.planes),
            ("legal", vec![count, shape.actions()], &self.legal),
            ("policy", vec![count, shape.actions()], &self.policy),
            ("wdl", vec![count, 3], &self.wdl),
            ("returns", vec![count, self.returns.len() / count.max(1)], &self.returns),
            ("result", vec![count], &self.result),
            ("search_value", vec![count], &self.search_value),
            ("ownership", vec![count, height, width], &self.ownership),
            ("score", vec![count], &self.score),
        ];
        let filled = arrays.into_iter().filter(move |(_, _, numbers)| count == 0 || !numbers.is_empty());
        filled.map(|(name, axes, numbers)| (name, axes, &numbers[..]))
    }
}

/// Draws augmented batches. Any number of threads may use it at once.
pub struct Sampler {
    rules: Rules,
    encoding: Encoding,
    has_ownership: bool,
    has_score: bool,
    has_lead: bool,
    swap_colours: bool,
    symmetries: Vec<Symmetry>,
    translate: bool,
    seed: u64,
    batch_size: u64,
}

/// Working memory for one batch.
struct Scratch {
    position: Position,
    planes: Vec<f32>,
    legal: Vec<Action>,
}

impl Sampler {
    /// The sampler of a run's learner.
    pub fn of_run(config: &Config, rules: &Rules) -> Self {
        Self::new(rules, &config.network, &config.augment, config.seed, config.train.batch_size)
    }

    pub fn new(rules: &Rules, network: &NetworkConfig, config: &AugmentConfig, seed: u64, batch_size: usize) -> Self {
        let encoding = network.encoding(rules.shape());
        Self {
            rules: rules.clone(),
            encoding,
            has_ownership: network.ownership,
            has_score: network.score,
            has_lead: network.has_lead(),
            swap_colours: config.swap_colours && encoding.has_colours(),
            symmetries: config.symmetries(rules),
            translate: config.translate,
            seed,
            batch_size: batch_size as u64,
        }
    }

    /// Overwrites `samples` with the batch of a training `step`, counted from 1. It depends on no other batch.
    pub fn sample_step(&self, source: &dyn Source, step: u64, samples: &mut Samples) {
        let mut rng = random::generator(self.seed, Purpose::Batch, &[step]);
        self.sample(source, (step - 1) * self.batch_size..step * self.batch_size, &mut rng, samples);
    }

    /// Overwrites `samples` with those of these `numbers`, from a source that is not empty.
    pub fn sample(&self, source: &dyn Source, numbers: Range<u64>, rng: &mut Rng, samples: &mut Samples) {
        let Samples { planes, legal, policy, wdl, returns, result, search_value, ownership, score } = samples;
        [planes, legal, policy, wdl, returns, result, search_value, ownership, score].into_iter().for_each(Vec::clear);
        let planes = vec![0.0; self.encoding.shape().inputs()];
        let mut scratch = Scratch { position: self.rules.start(), planes, legal: Vec::new() };
        for number in numbers {
            self.push(&source.draw(number, rng), rng, &mut scratch, samples);
        }
    }

    fn push(&self, Drawn { entry, index }: &Drawn, rng: &mut Rng, scratch: &mut Scratch, samples: &mut Samples) {
        let shape = self.encoding.shape();
        let game = &entry.game;
        let ply = game.opening_length() + index;
        let may_translate = self.translate && game.variant.is_none();
        let shifted = may_translate.then(|| translate(&self.rules, &game.actions[..=ply], rng)).flatten();
        match &shifted {
            Some(shifted) => scratch.position = self.rules.after(&shifted.actions[..ply]),
            None => entry.load_position(&self.rules, *index, &mut scratch.position),
        }
        let position = &scratch.position;
        let symmetry = self.symmetries.choose(rng).expect("the identity is always there");

        let first = if self.swap_colours && rng.random() { Side::Second } else { Side::First };
        self.encoding.encode_as(position, first, &mut scratch.planes);
        self.encoding.permute(symmetry, &scratch.planes, grow(&mut samples.planes, shape.inputs()));

        position.legal(&mut scratch.legal);
        let legal = grow(&mut samples.legal, shape.actions());
        scratch.legal.iter().for_each(|&action| legal[symmetry.action(action).index()] = 1.0);

        let policy = grow(&mut samples.policy, shape.actions());
        for &(action, probability) in game.targets[*index].policy.iter().chain([&(game.actions[ply], PLAYED_FLOOR)]) {
            let moved =
                shifted.as_ref().map_or(Some(action), |shifted| self.rules.shift(action, shifted.dx, shifted.dy));
            if let Some(place) = moved.map(|action| symmetry.action(action).index()) {
                policy[place] += probability * legal[place];
            }
        }
        let scale = policy.iter().sum::<f32>().recip();
        policy.iter_mut().for_each(|probability| *probability *= scale);

        let mover = position.turn().mover().expect("a move was made in this position");
        let target = entry.value_targets[*index];
        if position.kind().is_duel() {
            samples.wdl.extend(wdl(target.to(mover), game.result == Value::DRAW).to_array());
        } else {
            let earned = position.earned();
            samples
                .returns
                .extend(mover.onwards(position.kind().players).map(|side| target.to(side) - earned.to(side)));
        }
        samples.result.push(game.result.to(mover));
        samples.search_value.push(game.targets[*index].value(mover).unwrap_or(f32::NAN));

        // With absolute colours the auxiliary heads, like the value head, take the first colour's view.
        let side = if self.encoding.has_colours() { first } else { mover };
        let end = || entry.final_position(&self.rules);
        if self.has_ownership {
            let cells = &mut scratch.planes[..shape.cells()];
            end().ownership(side, cells);
            if self.has_lead && !is_played_out(end()) {
                cells.fill(0.0);
            }
            symmetry.permute_cells(cells, grow(&mut samples.ownership, shape.cells()));
        }
        if self.has_score {
            let lead = end().score().map_or(0, |(_, points)| points[side.index()] - points[(!side).index()]);
            samples.score.push((lead as f32 / (shape.cells() as f32).sqrt()).tanh());
        }
    }
}

/// Whether the `end` of a game shows who owns what. It does not after a resignation, or with dead stones on the board.
fn is_played_out(end: &Position) -> bool {
    end.turn().is_over() && end.played_out().is_none()
}

/// Moves a position anywhere that it fits together with the move that was made in it.
fn translate(rules: &Rules, actions: &[Action], rng: &mut Rng) -> Option<Shifted> {
    shift_randomly(rules, actions, rules.shape().height.max(rules.shape().width), rng)
}

/// Chances of a win, a draw and a loss whose expected result is `value`. All that `value` leaves open goes to the
/// draw if the game was drawn, and is otherwise split evenly between win and loss.
fn wdl(value: f32, is_drawn: bool) -> Wdl {
    Wdl::from_value_and_draw(value, if is_drawn { 1.0 - value.abs() } else { 0.0 })
}

/// Appends `len` zeros and returns them.
fn grow(numbers: &mut Vec<f32>, len: usize) -> &mut [f32] {
    let start = numbers.len();
    numbers.resize(start + len, 0.0);
    &mut numbers[start..]
}
