//! Every tuned path that this processor has, against Burn's own operations.

use std::cell::RefCell;

use burn::tensor::module::{batch_norm, batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor, activation};

use super::cpu::{CpuNetwork, Isa};
use super::flat::FlatNetwork;
use super::forward::*;
use super::graph::{Graph, NORM_EPSILON, NodeId, Op, ParameterId};
use super::operations::Kernels;
use super::testing::{assert_close, batch, models, outputs};
use super::*;
use crate::ErrorKind;
use crate::eval::{Batch, Evaluator};
use crate::game::{Action, Colours, Shape};

/// Burn's own operations.
struct Stock<'a> {
    graph: &'a Graph,
    parameters: Vec<Tensor<1>>,
    /// What the batch has measured for each running mean and variance; `None` if the running ones are used.
    measured: Option<RefCell<Vec<(ParameterId, Tensor<1>)>>>,
}

impl Layers for Stock<'_> {
    fn layer(&self, node: NodeId, x: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4> {
        let Op::Conv(conv) = &self.graph.nodes[node].op else { unreachable!() };
        let get = |id: ParameterId| self.parameters[id].clone();
        let shape: [usize; 4] = self.graph.parameters[conv.weights].shape.clone().try_into().unwrap();
        let padding = (conv.padding(), conv.size - 1 - conv.padding());
        let options = ConvOptions::new_with_padding([1, 1], [padding; 2], [1, 1], 1);
        let sums = conv2d(channels_first(x), get(conv.weights).reshape(shape).permute([3, 2, 0, 1]), None, options);
        let epsilon = f64::from(NORM_EPSILON);
        let shifted = match (conv.norm, &self.measured) {
            (None, _) => sums + get(conv.bias).reshape([1, shape[3], 1, 1]),
            (Some(norm), None) => {
                batch_norm(sums, get(norm.scale), get(conv.bias), get(norm.mean), get(norm.variance), epsilon)
            }
            (Some(norm), Some(measured)) => {
                let stock = batch_norm_train(sums, get(norm.scale), get(conv.bias), epsilon);
                measured.borrow_mut().extend([(norm.mean, stock.mean), (norm.variance, stock.variance)]);
                stock.output
            }
        };
        let sum = skip.into_iter().fold(channels_last(shifted), |x, skip| x + skip);
        if conv.relu { activation::relu(sum) } else { sum }
    }

    fn pool(&self, x: Tensor<4>) -> Tensor<4> {
        let cells: Tensor<4> = x.flatten::<3>(1, 2).unsqueeze_dim(1);
        Tensor::cat(vec![cells.clone().mean_dim(2), cells.max_dim(2)], 3)
    }

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
        x + bias
    }
}

fn input(batch: &Batch) -> Tensor<4> {
    let Shape { input_planes, height, width, .. } = batch.shape();
    channels_last(upload(batch.planes(), &Device::flex()).reshape([batch.len(), input_planes, height, width]))
}

/// What [`outputs`] gives for a game in which every action is legal.
fn stock_outputs(model: &Model, batch: &Batch) -> Vec<f32> {
    let parameters: Vec<_> = model.weights().iter().map(|numbers| upload(numbers, &Device::flex())).collect();
    let outputs = forward(model.graph(), &Stock { graph: model.graph(), parameters, measured: None }, input(batch));
    let lead = outputs.ownership.filter(|_| outputs.ownership_is_logits).map(|logits| logits.tanh().mean_dim(1));
    let chances = burn::tensor::activation::softmax(outputs.value, 1);
    download(Tensor::cat([outputs.policy, chances].into_iter().chain(lead).collect(), 1)).unwrap()
}

#[test]
fn every_kernel_infers_what_burn_infers() {
    for model in models() {
        let expected = stock_outputs(&model, &batch(&model, 0..13));
        for isa in Isa::available() {
            let found = outputs(&CpuNetwork::new(isa, &model, Precision::F32), batch(&model, 0..13));
            assert_close(&expected, &found, 2e-5, &format!("{} on {:?}", isa.name(), model.config()));
            for (precision, tolerance) in [(Precision::Int16, 5e-3), (Precision::Bf16, 1e-2)] {
                let rounded = outputs(&CpuNetwork::new(isa, &model, precision), batch(&model, 0..13));
                assert_close(&expected, &rounded, tolerance, &format!("{precision} on {:?}", model.config()));
                assert_eq!(rounded != found, CpuNetwork::rounds(isa, &model, precision));
            }
            if isa.name() == "avx2" && model.config().channels == 32 {
                assert_eq!(Cpu(isa).precision(Precision::Bf16, &model).unwrap(), Precision::Int16);
            }
        }
        for precision in [Precision::Int16, Precision::Bf16] {
            check::check_inference(&Cpu(Isa::fastest()), precision, &model).unwrap();
        }
    }
}

#[test]
fn a_positions_output_does_not_depend_on_its_batch() {
    for (model, isa) in models().flat_map(|model| Isa::available().into_iter().map(move |isa| (model.clone(), isa))) {
        for precision in [Precision::F32, Precision::Int16, Precision::Bf16] {
            let network = CpuNetwork::new(isa, &model, precision);
            let alone: Vec<_> = (0..9).flat_map(|index| outputs(&network, batch(&model, index..index + 1))).collect();
            assert_eq!(outputs(&network, batch(&model, 0..9)), alone);
        }
    }
}

#[test]
fn a_grown_network_computes_what_it_did_before() {
    for model in models() {
        let config = model.config();
        let larger = NetworkConfig {
            blocks: config.blocks + 2,
            channels: config.channels + 5,
            global_pooling_every: 1,
            ownership: config.lead || !config.ownership,
            history: if config.colours == Colours::Relative { 2 } else { config.history },
            colours: if config.colours == Colours::Relative { Colours::Sided } else { config.colours },
            ..config.clone()
        };
        let grown = model.grown(&larger, 1);
        assert_eq!(grown.is_some(), config.heads == Heads::Convolutional);
        let Some(grown) = grown else { continue };
        let [before, after] = [&model, &grown].map(|model| outputs(&*model.evaluator().unwrap(), batch(model, 0..5)));
        assert_close(&before, &after, 2e-5, &format!("{config:?}"));
        assert!(grown.grown(config, 1).is_none());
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

const TRAINED_POSITIONS: usize = 7;

/// All of a training pass's logits, and a loss of them.
fn logits_and_loss(model: &Model, layers: &dyn Layers) -> (Vec<f32>, Tensor<1>) {
    let outputs = forward(model.graph(), layers, input(&batch(model, 0..TRAINED_POSITIONS)));
    let heads = [outputs.policy, outputs.value].into_iter().chain(outputs.ownership).chain(outputs.score);
    let logits = Tensor::cat(heads.collect(), 1);
    (download(logits.clone()).unwrap(), (logits + 0.3).sin().sum())
}

fn stock_logits_and_gradients(model: &Model) -> (Vec<f32>, Weights) {
    let leaf = |numbers: &Vec<f32>| upload(numbers, &Device::flex().autodiff()).require_grad();
    let parameters = model.weights().iter().map(leaf).collect();
    let stock = Stock { graph: model.graph(), parameters, measured: Some(RefCell::default()) };
    let (logits, loss) = logits_and_loss(model, &stock);
    let tape = loss.backward();
    let mut gradients: Vec<_> = stock.parameters.iter().map(|parameter| parameter.grad(&tape)).collect();
    for (id, measured) in stock.measured.unwrap().take() {
        gradients[id] = Some(measured * TRAINED_POSITIONS as f32);
    }
    (logits, gradients.into_iter().map(|gradient| download(gradient.unwrap()).unwrap()).collect())
}

#[test]
fn every_kernel_has_burns_gradients() {
    for model in models() {
        let (expected_logits, expected) = stock_logits_and_gradients(&model);
        let network = FlatNetwork::new(model.clone(), (0..expected.len()).rev());
        let parameters = upload(&network.flatten(model.weights()), &Device::flex());
        for isa in Isa::available() {
            let layers = CpuKernels { isa, precision: Precision::F32, threads: 1 }.layers(&network, &parameters);
            let leaf = parameters.clone().autodiff().require_grad();
            let (logits, loss) = logits_and_loss(&model, &*layers.on_tape(leaf.clone()));
            let found = network.unflatten(&download(leaf.grad(&loss.backward()).unwrap()).unwrap());
            let case = format!("with {} on {:?}", isa.name(), model.config());
            assert_close(&expected_logits, &logits, 1e-3, &case);
            for (id, parameter) in model.graph().parameters.iter().enumerate() {
                assert_close(&expected[id], &found[id], 1e-3, &format!("{} {case}", parameter.name));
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
    let version_at = bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len();
    newer[version_at] = b'9';
    assert!(error(&newer).contains("upgrade"));
    let header_len = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    for at in (0..header_len).filter(|&at| at != version_at) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert!(
            ModelFile::from_bytes(&flipped, &registry).is_err_and(|error| error.kind() == ErrorKind::Damaged),
            "{at}"
        );
    }

    let extras = [("train.square".to_owned(), file::Tensor { shape: vec![1], numbers: vec![f32::INFINITY] })].into();
    let refusal = ModelFile { extras, ..ModelFile::read(&path, &registry).unwrap() }.write(&path).unwrap_err();
    assert!(refusal.to_string().contains("not finite") && std::fs::read(&path).unwrap() == bytes);
}
