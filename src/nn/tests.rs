//! Every tuned path that this processor has, against Burn's own operations.

use burn::tensor::{Device, Tensor};
use rand::RngExt;

use super::adapter::Adapter;
use super::cpu::{CpuNetwork, Isa};
use super::forward::{Forward, Mode, download, upload};
use super::gpu::{Gpu, lively};
use super::*;
use crate::ErrorKind;
use crate::eval::{Batch, Evaluator};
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
fn models() -> impl Iterator<Item = Model> {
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
                heads: graph::Heads::Dense,
                pooling: true,
                double_every: 2,
                history: 1,
                colours: Colours::Absolute,
                ..plain.clone()
            };
            let configs = [plain].into_iter().chain((height < 9).then_some(dense));
            configs.map(move |config| lively(&Model::random(&rules, &config, 0)))
        },
    )
}

fn batch(model: &Model, positions: std::ops::Range<usize>) -> Batch {
    let positions: Vec<_> = positions.map(|moves| model.rules().after(&vec![Action::new(0); moves])).collect();
    Batch::of(model.encoding(), &positions)
}

fn outputs(evaluator: &dyn Evaluator, mut batch: Batch) -> Vec<f32> {
    evaluator.evaluate(&mut batch).unwrap();
    batch.evaluations().flat_map(|evaluation| [evaluation.logits, &evaluation.wdl.to_array()].concat()).collect()
}

/// The path that a GPU takes, on Burn's CPU backend.
fn stock_burn() -> Gpu {
    Gpu(Adapter { device: Device::flex(), name: "flex".to_owned() }.into())
}

#[track_caller]
fn assert_close(expected: &[f32], found: &[f32], tolerance: f32, what: &str) {
    let scale = expected.iter().fold(1e-3, |scale: f32, number| scale.max(number.abs()));
    assert_eq!(expected.len(), found.len(), "{what}");
    for (a, b) in expected.iter().zip(found) {
        assert!((a - b).abs() <= tolerance * scale, "{what}: expected {a}, found {b}, on a scale of {scale}");
    }
}

#[test]
fn every_kernel_infers_what_burn_infers() {
    for model in models() {
        let expected = outputs(&*stock_burn().load(&model), batch(&model, 0..13));
        for isa in Isa::available() {
            let found = outputs(&CpuNetwork::new(isa, &model, Precision::F32), batch(&model, 0..13));
            assert_close(&expected, &found, 2e-5, &format!("{} on {:?}", isa.name(), model.config()));
            let rounded = outputs(&CpuNetwork::new(isa, &model, Precision::Int16), batch(&model, 0..13));
            assert_close(&expected, &rounded, 5e-3, &format!("int16 on {:?}", model.config()));
            assert_eq!(rounded != found, CpuNetwork::has_int16(isa, &model));
            assert!(rounded != found || isa.name() != "avx2" || model.config().channels != 32);
        }
        stock_burn().check(&model, Precision::F32).unwrap();
    }
}

#[test]
fn a_positions_output_does_not_depend_on_its_batch() {
    for (model, isa) in models().flat_map(|model| Isa::available().into_iter().map(move |isa| (model.clone(), isa))) {
        for network in [Precision::F32, Precision::Int16].map(|precision| CpuNetwork::new(isa, &model, precision)) {
            let alone: Vec<_> = (0..9).flat_map(|index| outputs(&network, batch(&model, index..index + 1))).collect();
            assert_eq!(outputs(&network, batch(&model, 0..9)), alone);
        }
    }
}

#[test]
fn a_network_encodes_its_own_input_and_refuses_another_board() {
    let model = models().nth(3).unwrap();
    assert_eq!(model.config().history, 1);
    let mut plain = batch(&model, 0..3);
    plain.encode_as(model.rules().shape().into()).unwrap();
    let network = model.evaluator().unwrap();
    assert_eq!(outputs(&*network, plain), outputs(&*network, batch(&model, 0..3)));
    assert!(network.evaluate(&mut batch(&models().next().unwrap(), 0..1)).is_err());
}

#[test]
fn with_absolute_colours_the_value_head_takes_the_first_colours_view() {
    let rules = crate::games::registry().rules("gomoku:size=5").unwrap();
    let config = NetworkConfig { colours: Colours::Absolute, history: 1, ..NetworkConfig::default() };
    let model = Model::from_parameters(&rules, &config, |parameter| {
        Ok(if parameter.name == "value.output.bias" { vec![9.0, 0.0, 0.0] } else { vec![0.0; parameter.len()] })
    })
    .unwrap();
    let mut batch = Batch::of(model.encoding(), &[rules.start(), rules.after(&[Action::new(0)])]);
    CpuNetwork::new(Isa::Portable, &model, Precision::F32).evaluate(&mut batch).unwrap();
    assert_eq!(batch.evaluations().map(|found| found.wdl.value().round()).collect::<Vec<_>>(), [1.0, -1.0]);
}

#[test]
fn of_two_devices_the_faster_is_taken() {
    for (on_gpu, kernel) in [(0.5, "wgpu"), (2.0, "portable")] {
        let seconds = |device: &super::Device| Ok(if device.tuned().is_some() { 1.0 } else { on_gpu });
        let chosen = super::Device::Cpu(Cpu(Isa::Portable)).or_faster(super::Device::Gpu(stock_burn()), seconds);
        assert_eq!(chosen.unwrap().kernel(), kernel);
    }
}

/// The outputs, batch statistics and gradients of one training pass, by name.
fn training_pass(model: &Model, tuned: Option<Isa>) -> Vec<(String, Vec<f32>)> {
    let (device, graph) = (Device::flex().autodiff(), model.graph());
    let parameters: Vec<_> = model.weights().iter().map(|numbers| upload(numbers, &device).require_grad()).collect();
    let outputs = Forward { graph, parameters: &parameters, mode: Mode::Train, tuned }.run(batch(model, 0..7).planes());
    let logits = Tensor::cat(vec![outputs.policy, outputs.value], 1);
    let gradients = (logits.clone() + 0.3).sin().sum().backward();
    let learned = parameters.iter().enumerate().filter_map(|(id, tensor)| Some((id, tensor.grad(&gradients)?)));
    let named = learned
        .chain(outputs.statistics)
        .map(|(id, tensor)| (graph.parameters[id].name.clone(), download(tensor).unwrap()));
    named.chain([("logits".to_owned(), download(logits).unwrap())]).collect()
}

#[test]
fn every_kernel_has_burns_gradients_on_any_number_of_threads() {
    for model in models() {
        let expected = training_pass(&model, None);
        assert_eq!(expected.len(), model.weights().len() + 1);
        for (isa, threads) in Isa::available().into_iter().flat_map(|isa| [(isa, 1), (isa, 3)]) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let found = pool.install(|| training_pass(&model, Some(isa)));
            assert_eq!(expected.len(), found.len());
            for ((name, expected), (_, found)) in expected.iter().zip(&found) {
                assert_close(expected, found, 1e-3, &format!("{name} with {} on {:?}", isa.name(), model.config()));
            }
        }
    }
}

#[test]
fn a_model_file_reads_back_and_damage_is_found() {
    let (registry, folder) = (crate::games::registry(), tempfile::tempdir().unwrap());
    let mut model = Model::random(&registry.rules("gomoku:size=7,row=4").unwrap(), &NetworkConfig::default(), 3);
    let path = folder.path().join("model.safetensors");
    let origin = Origin { games: 12, ..Origin::default() };
    model.origin = origin.clone();
    model.save(&path).unwrap();

    let read = ModelFile::read(&path, &registry).unwrap();
    assert_eq!(
        (read.model.weights(), read.model.rules().name(), read.model.origin.clone()),
        (model.weights(), model.rules().name(), origin)
    );

    let bytes = std::fs::read(&path).unwrap();
    let error = |bytes: &[u8]| ModelFile::from_bytes(bytes, &registry).err().unwrap().to_string();
    assert!(error(&bytes[..bytes.len() - 1]).contains("damaged"));
    let mut flipped = bytes.clone();
    flipped[bytes.len() - 9] ^= 1;
    assert!(error(&flipped).contains("checksum"));
    let (mut newer, key) = (bytes.clone(), br#"format_version\":"#);
    newer[bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len()] = b'9';
    assert!(error(&newer).contains("upgrade"));
    let header_len = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    for at in 0..header_len {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert!(
            ModelFile::from_bytes(&flipped, &registry).is_err_and(|error| error.kind() == ErrorKind::Damaged),
            "{at}"
        );
    }

    let extras = [("train.square".to_owned(), file::Array { shape: vec![1], numbers: vec![f32::INFINITY] })].into();
    let refusal = ModelFile { extras, ..ModelFile::read(&path, &registry).unwrap() }.write(&path).unwrap_err();
    assert!(refusal.to_string().contains("not finite") && std::fs::read(&path).unwrap() == bytes);
}
