//! Networks of many shapes, for the tests of every device.

use rand::RngExt;

use super::check::lively;
use super::{Heads, Model, NetworkConfig, Tower};
use crate::eval::{Batch, Evaluation, Evaluator};
use crate::game::{Action, Colours, Game, Picture, Rules, Shape, Side, Turn};
use crate::random::{self, Purpose};

/// A game that is nothing but a shape. Its state seeds a random input.
struct Noise(Shape);

impl Game for Noise {
    type State = u64;

    fn name(&self) -> String {
        "noise".to_owned()
    }
    fn shape(&self) -> Shape {
        self.0
    }
    fn start(&self) -> u64 {
        0
    }
    fn turn(&self, _: &u64) -> Turn {
        Turn::Move(Side::First)
    }
    fn legal(&self, _: &u64, actions: &mut Vec<Action>) {
        actions.extend((0..self.0.actions()).map(Action::new));
    }
    fn play(&self, state: &mut u64, _: Action) {
        *state += 1;
    }
    fn encode(&self, state: &u64, planes: &mut [f32]) {
        let mut rng = random::generator(*state, Purpose::Check, &[]);
        planes.fill_with(|| rng.random());
    }
    fn action_name(&self, _: &u64, _: Action) -> String {
        unreachable!()
    }
    fn picture(&self, _: &u64) -> Picture {
        unreachable!()
    }
}

/// Boards that tiles cover and boards that they overhang; channels that fill vectors and channels that do not.
pub fn models() -> impl Iterator<Item = Model> {
    let cases = [
        ((9, 9, 3, 1, 0), (2, 32, 5)),
        ((15, 15, 3, 1, 0), (1, 64, 3)),
        ((6, 7, 2, 2, 1), (1, 21, 6)),
        ((7, 5, 3, 1, 0), (1, 48, 3)),
        ((4, 11, 9, 19, 2), (1, 8, 3)),
        ((5, 5, 3, 1, 0), (1, 5, 1)),
        ((1, 2, 1, 1, 0), (0, 16, 2)),
    ];
    cases.into_iter().flat_map(
        |((height, width, input_planes, action_planes, extra_actions), (blocks, channels, first_kernel))| {
            let rules = Rules::new(Noise(Shape { height, width, input_planes, action_planes, extra_actions }));
            let plain = NetworkConfig { blocks, channels, first_kernel, value_units: 13, ..NetworkConfig::default() };
            let dense = NetworkConfig {
                heads: Heads::Dense,
                pooling: true,
                double_every: 2,
                history: 1,
                colours: Colours::Absolute,
                ..plain.clone()
            };
            let modern = NetworkConfig {
                bottleneck: height == 4,
                global_pooling_every: 1,
                policy_channels: 7,
                value_channels: 10,
                ownership: true,
                score: true,
                lead: height == 6,
                ..plain.clone()
            };
            let of_dense_layers = NetworkConfig { tower: Tower::Dense, heads: Heads::Dense, ..plain.clone() };
            let others = [
                (height < 9).then_some(dense),
                matches!(height, 1 | 4).then_some(of_dense_layers),
                matches!(height, 4 | 6).then_some(modern),
            ];
            let configs = [plain].into_iter().chain(others.into_iter().flatten());
            configs.map(move |config| lively(&Model::random(&rules, &config, 0)))
        },
    )
}

pub fn batch(model: &Model, positions: std::ops::Range<usize>) -> Batch {
    let positions: Vec<_> = positions.map(|moves| model.rules().after(&vec![Action::new(0); moves])).collect();
    Batch::of(model.encoding(), &positions)
}

pub fn outputs(evaluator: &dyn Evaluator, mut batch: Batch) -> Vec<f32> {
    evaluator.evaluate(&mut batch).unwrap();
    let cells = batch.shape().cells() as f32;
    let numbers = |Evaluation { logits, wdl, lead, returns }: Evaluation<'_>| {
        [logits, &wdl.to_array(), returns, lead.map(|lead| lead / cells).as_slice()].concat()
    };
    batch.evaluations().flat_map(numbers).collect()
}

#[track_caller]
pub fn assert_close(expected: &[f32], found: &[f32], tolerance: f32, what: &str) {
    let scale = expected.iter().fold(1e-3, |scale: f32, number| scale.max(number.abs()));
    assert_eq!(expected.len(), found.len(), "{what}");
    for (a, b) in expected.iter().zip(found) {
        assert!((a - b).abs() <= tolerance * scale, "{what}: expected {a}, found {b}, on a scale of {scale}");
    }
}
