//! Inference on the best adapter, against the CPU. `train` tests the gradients and the optimisers.

use burn::backend::wgpu::CubeTensor;
use burn::tensor::{DType, Tensor};
use rand::RngExt;

use super::kernels::{Epilogue, Fragments, Purpose as Packed};
use super::*;
use crate::adapters::Adapters;
use crate::eval::{Batch, PackedPlanes};
use crate::nn::check::REFERENCE;
use crate::nn::cpu::conv::ConvShape;
use crate::nn::flat::Layer;
use crate::nn::testing::{assert_close, batch, models, outputs};
use crate::random::{self, Purpose};

/// Says that the adapter is a software driver that imitates tensor cores.
fn expects_imitation() -> bool {
    std::env::var_os("ZEROKILN_TENSOR_CORES").is_some()
}

pub fn gpu() -> Gpu {
    let adapters = Adapters::find().unwrap();
    let gpu = Gpu::open(adapters.best(&mut drop).unwrap(), &|_| Ok(()), &mut drop).unwrap();
    assert!(gpu.has_tensor_cores() || !expects_imitation());
    gpu
}

/// Models of unusual shapes. The driver that imitates tensor cores compiles slowly, so it gets only two.
pub fn odd_models() -> impl Iterator<Item = Model> {
    models().enumerate().filter(|(index, _)| !expects_imitation() || index % 5 == 2).map(|(_, model)| model)
}

fn tensor<const D: usize>(context: &Context, numbers: &[f32], shape: [usize; D]) -> CubeTensor {
    primitive(&upload(numbers, &context.burn_device()).reshape(shape))
}

/// A layer whose weights begin the flat vector, and are also its bias.
fn bare_layer(shape: ConvShape) -> Layer {
    Layer { shape, weights: 0..shape.weights_len(), bias: 0..shape.outputs, norm: None, relu: false, is_first: false }
}

/// Small whole numbers are the same in `f16`, and so are their sums in any order.
#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_convolution_and_its_gradients_are_exact_on_whole_numbers() {
    let gpu = gpu();
    let context = gpu.context();
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut whole = |len| (0..len).map(|_| rng.random_range(-3..=3) as f32).collect::<Vec<_>>();
    // Several slices and tiles; an even kernel; odd channels; a board so wide that it is staged in bands; a matrix.
    let cases =
        [(9, 5, 7, 3, 36, 68), (9, 5, 7, 2, 12, 4), (3, 6, 4, 5, 3, 7), (2, 3, 400, 3, 4, 4), (70, 1, 1, 1, 70, 1)];
    for (boards, height, width, size, inputs, outputs) in cases {
        let shape = ConvShape { height, width, size, padding: (size - 1) / 2, inputs, outputs };
        let layer = bare_layer(shape);
        let operands = [boards * shape.input_len(), shape.weights_len(), boards * shape.output_len()].map(&mut whole);
        let x = tensor(context, &operands[0], [boards, height, width, inputs]);
        let weights = tensor(context, &operands[1], [shape.weights_len()]);
        let dy = tensor(context, &operands[2], [boards, height, width, outputs]);
        for hardware in [Precision::F32, Precision::F16].map(|precision| context.hardware(precision)) {
            let packed = context.pack_weights(&layer, &weights, hardware, Packed::Training);
            let y = context.convolve(&x, &packed.forward, Epilogue::default(), DType::F32);
            let dx = context.convolve(&dy, &packed.adjoint.unwrap(), Epilogue::default(), DType::F32);
            let dw = primitive(&Tensor::<1>::zeros([shape.weights_len()], &context.burn_device()));
            context.add_weight_gradient(&layer, &x, &dy, hardware, &dw);
            for (index, (found, expected)) in [y, dx, dw].into_iter().zip(by_definition(shape, &operands)).enumerate() {
                assert!(context.read(&[found])().unwrap() == expected, "result {index} of {shape:?} on {hardware:?}");
            }
        }
    }
}

fn by_definition(shape: ConvShape, [x, weights, dy]: &[Vec<f32>; 3]) -> [Vec<f32>; 3] {
    let ConvShape { height, width, size, padding, inputs, outputs } = shape;
    let [mut y, mut dx, mut dw] = [dy, x, weights].map(|like| vec![0.0; like.len()]);
    for (cell, tap) in (0..x.len() / inputs).flat_map(|cell| (0..size * size).map(move |tap| (cell, tap))) {
        let row = (cell / width % height + tap / size).wrapping_sub(padding);
        let column = (cell % width + tap % size).wrapping_sub(padding);
        if row >= height || column >= width {
            continue;
        }
        let source = cell - cell % (height * width) + row * width + column;
        for (input, output) in (0..inputs).flat_map(|input| (0..outputs).map(move |output| (input, output))) {
            let from = source * inputs + input;
            let by = (tap * inputs + input) * outputs + output;
            let to = cell * outputs + output;
            y[to] += x[from] * weights[by];
            dx[from] += dy[to] * weights[by];
            dw[by] += x[from] * dy[to];
        }
    }
    [y, dx, dw]
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_infers_what_the_cpu_infers() {
    let gpu = gpu();
    for model in odd_models() {
        let expected = outputs(&*REFERENCE.load(&model), batch(&model, 0..13));
        for (wanted, tolerance) in [(Precision::F32, 2e-5), (Precision::F16, 1e-2)] {
            let network = gpu.load_in(gpu.precision(wanted, &model).unwrap(), &model);
            let found = outputs(&*network, batch(&model, 0..13));
            assert_close(&expected, &found, tolerance, &format!("{wanted} on {:?}", model.config()));
        }
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn batches_are_joined_or_split_and_keep_their_answers() {
    let gpu = gpu();
    let model = models().next().unwrap();
    let flat = FlatNetwork::new(model.clone(), 0..model.weights().len());
    let parameters = tensor(gpu.context(), &model.weights().concat(), [flat.len()]);
    let mut network = GpuNetwork::new(&gpu, &flat, &parameters, Precision::F32);
    let whole = outputs(&network, batch(&model, 0..13));
    for max_positions in [13, 5] {
        network.max_positions = max_positions;
        let mut batches = [0..1, 1..4, 4..13].map(|positions| batch(&model, positions));
        network.prepare_batch(&mut batches[1]);
        network.evaluate_together(&mut batches).unwrap();
        let evaluations = batches.iter().flat_map(Batch::evaluations);
        let found: Vec<_> = evaluations.flat_map(|found| [found.logits, &found.wdl.to_array()].concat()).collect();
        assert_eq!(found, whole);
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn packed_planes_arrive_whole() {
    let gpu = gpu();
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let cell = |index: usize| match index / 70 {
        0 => 0.0,
        1 => f32::from(rng.random_bool(0.5)) * -2.0,
        2 => f32::from(rng.random_bool(0.3)) * rng.random::<f32>(),
        _ => 1.0 + rng.random::<f32>(),
    };
    let planes: Vec<_> = (0..4 * 70).map(cell).collect();
    let images = gpu.context().upload_planes(&[&PackedPlanes::new(&planes, 70)], [4, 1, 7, 10]);
    assert_eq!(gpu.context().read(&[images])().unwrap(), planes);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_reading_that_is_abandoned_harms_no_later_one() {
    let gpu = gpu();
    let context = gpu.context();
    for number in [1.0, 2.0, 3.0] {
        drop(context.read(&[tensor(context, &[0.0; 4], [4])]));
        assert_eq!(context.read(&[tensor(context, &[number; 4], [4])])().unwrap(), [number; 4]);
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn too_little_memory_is_one_line_with_advice() {
    let gpu = gpu();
    let context = gpu.context();
    let error = context.read(&[context.empty([8 * context.max_len()], DType::F32)])().unwrap_err().to_string();
    assert!(error.contains("lower train.batch_size") && !error.contains('\n'), "{error}");

    let [x, y] = [1.0, 2.0].map(|number| tensor(context, &[number; 4], [4]));
    assert_eq!(context.read(&[context.axpby(1.0, &x, 1.0, &y)])().unwrap(), [3.0; 4]);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_kernel_that_does_not_compile_harms_no_other() {
    let adapter = Adapters::find().unwrap().usable.remove(0);
    let gpu = Gpu::connect(&adapter, Language::Wgsl).unwrap();
    let context = gpu.context();
    let layer = bare_layer(ConvShape { height: 1, width: 1, size: 1, padding: 0, inputs: 4, outputs: 4 });
    // A failure spoils every tensor of its launch. The fallback loads its network afresh too.
    let convolve = |fragments| {
        let hardware = Context { fragments, ..context.clone() }.hardware(Precision::F16);
        let weights = context.pack_weights(&layer, &tensor(context, &[1.0; 16], [16]), hardware, Packed::Play);
        let x = tensor(context, &[1.0; 4], [1, 1, 1, 4]);
        context.read(&[context.convolve(&x, &weights.forward, Epilogue::default(), DType::F32)])()
    };

    // WGSL cannot reach tensor cores.
    assert!(catch_panic(|| convolve(Some(Fragments::OF_NVIDIA))).is_err());
    assert_eq!(convolve(None).unwrap(), [4.0; 4]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_closed_adapter_leaves_no_thread_behind() {
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let model = models().last().unwrap();
    let use_gpu = || check_inference(&gpu(), Precision::F32, &model).unwrap();
    // The first use may start threads that belong to the process.
    use_gpu();
    let before = threads();
    use_gpu();
    assert!(threads() <= before);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_route_that_fails_its_check_gives_way_to_the_next() {
    let has_two_routes = gpu().has_tensor_cores();
    let adapters = Adapters::find().unwrap();
    let mut warnings = Vec::new();
    let check = |gpu: &Gpu| {
        let is_the_first_route = gpu.has_tensor_cores() == has_two_routes;
        if is_the_first_route { Err(Error::failure("wrong")) } else { Ok(()) }
    };
    let second = Gpu::open(&adapters.usable[0], &check, &mut |warning| warnings.push(warning));
    assert_eq!(second.is_ok(), has_two_routes);
    assert_eq!(warnings.len(), usize::from(has_two_routes));
    if let Ok(gpu) = &second {
        check_inference(gpu, Precision::F32, &models().next().unwrap()).unwrap();
    }
    drop(second);
    assert!(open_adapters().is_empty());
}
