//! Every tuned path that this processor has, against Burn's own operations.

use burn::tensor::module::{batch_norm, batch_norm_train, conv2d};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Tensor};

use super::cpu::{CpuNetwork, Isa};
use super::forward::*;
use super::graph::{NORM_EPSILON, OUTCOMES};
use super::testing::{assert_close, batch, models, outputs};
use super::*;
use crate::ErrorKind;
use crate::eval::{Batch, Evaluator, Wdl};
use crate::game::{Action, Colours};

/// Burn's own operations, with the statistics of the batch or the running ones.
enum Stock {
    Train,
    Play,
}

impl Layers for Stock {
    fn convolve(&self, x: Tensor<4>, weights: Tensor<4>, padding: usize) -> Tensor<4> {
        let padding = (padding, weights.dims()[0] - 1 - padding);
        let options = ConvOptions::new_with_padding([1, 1], [padding; 2], [1, 1], 1);
        channels_last(conv2d(channels_first(x), weights.permute([3, 2, 0, 1]), None, options))
    }

    fn normalise(&self, x: Tensor<4>, norm: NormTensors, skip: Option<Tensor<4>>, relu: bool) -> Normalised {
        let NormTensors { scale, shift, running: [mean, variance] } = norm;
        let epsilon = f64::from(NORM_EPSILON);
        let finish = |output| add_and_rectify(channels_last(output), skip, relu);
        if let Self::Play = self {
            let output = batch_norm(channels_first(x), scale, shift, mean.clone(), variance.clone(), epsilon);
            return Normalised { output: finish(output), mean, variance };
        }
        let stock = batch_norm_train(channels_first(x), scale, shift, epsilon);
        Normalised { output: finish(stock.output), mean: stock.mean, variance: stock.variance }
    }

    fn pool(&self, x: Tensor<4>) -> Tensor<4> {
        let cells: Tensor<4> = x.flatten::<3>(1, 2).unsqueeze_dim(1);
        Tensor::cat(vec![cells.clone().mean_dim(2), cells.max_dim(2)], 3)
    }

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
        x + bias
    }
}

/// What [`outputs`] gives for a game in which every action is legal.
fn stock_outputs(model: &Model, batch: &Batch) -> Vec<f32> {
    let parameters: Vec<_> = model.weights().iter().map(|numbers| upload(numbers, &Device::flex())).collect();
    let outputs = Forward { graph: model.graph(), parameters: &parameters, layers: &Stock::Play }.run(batch.planes());
    let rows = download(Tensor::cat(vec![outputs.policy, outputs.value], 1)).unwrap();
    let with_chances = |row: &[f32]| {
        let (logits, &outcomes) = row.split_last_chunk().unwrap();
        [logits, &Wdl::from_logits(outcomes).to_array()].concat()
    };
    rows.chunks(batch.shape().actions() + OUTCOMES).flat_map(with_chances).collect()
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
            ownership: !config.ownership,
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

/// The outputs, batch statistics and gradients of one training pass, by name.
fn training_pass(model: &Model, layers: &dyn Layers) -> Vec<(String, Vec<f32>)> {
    let (device, graph) = (Device::flex().autodiff(), model.graph());
    let parameters: Vec<_> = model.weights().iter().map(|numbers| upload(numbers, &device).require_grad()).collect();
    let outputs = Forward { graph, parameters: &parameters, layers }.run(batch(model, 0..7).planes());
    let heads = [outputs.policy, outputs.value].into_iter().chain(outputs.ownership).chain(outputs.score);
    let logits = Tensor::cat(heads.collect(), 1);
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
        let expected = training_pass(&model, &Stock::Train);
        assert_eq!(expected.len(), model.weights().len() + 1);
        for (isa, threads) in Isa::available().into_iter().flat_map(|isa| [(isa, 1), (isa, 3)]) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let found = pool.install(|| training_pass(&model, &Kernels { isa, precision: Precision::F32 }));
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
