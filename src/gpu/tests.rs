//! Inference on the best adapter, against the CPU. `train` tests the gradients and the optimisers.

use rand::RngExt;

use super::kernels::{Convolution, Finish, Fragments};
use super::*;
use crate::adapters::Adapters;
use crate::nn::check::REFERENCE;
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

/// That driver compiles slowly, so it gets only two.
pub fn odd_models() -> impl Iterator<Item = Model> {
    models().enumerate().filter(|(index, _)| !expects_imitation() || index % 5 == 2).map(|(_, model)| model)
}

/// Small whole numbers are the same in `f16`, and so are their sums in any order.
#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_convolution_and_its_gradients_are_exact_on_whole_numbers() {
    let gpu = gpu();
    let context = gpu.context();
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut whole = |len| (0..len).map(|_| rng.random_range(-3..=3) as f32).collect::<Vec<_>>();
    for (size, inputs, outputs) in [(3, 12, 68), (2, 36, 4)] {
        let conv = Convolution { height: 5, width: 7, size, padding: (size - 1) / 2, inputs, outputs };
        let cells = 9 * 5 * 7;
        let operands = [cells * inputs, size * size * inputs * outputs, cells * outputs].map(&mut whole);
        let [x, weights, dy] = operands.each_ref().map(|numbers| context.upload(numbers));
        for cores in [Cores::Plain, gpu.cores(Precision::F16, 64.0)] {
            let y = context.convolve(conv, &x, &weights, Finish::default(), cores);
            let dx = context.input_gradient(conv, &dy, &weights, None, cores);
            let dw = context.empty_like(&weights);
            context.weight_gradient(conv, &x, &dy, &dw, cores);
            assert!(context.download([&y, &dx, &dw]).unwrap() == by_definition(conv, &operands), "{conv:?}");
        }
    }
}

fn by_definition(conv: Convolution, [x, weights, dy]: &[Vec<f32>; 3]) -> [Vec<f32>; 3] {
    let Convolution { height, width, size, padding, inputs, outputs } = conv;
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
fn a_batch_beyond_the_limits_is_split() {
    let model = models().next().unwrap();
    let mut network = GpuNetwork::new(&gpu(), &model, Precision::F32);
    let whole = outputs(&network, batch(&model, 0..13));
    network.max_positions = 5;
    assert_eq!(outputs(&network, batch(&model, 0..13)), whole);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn too_little_memory_is_one_line_with_advice() {
    let gpu = gpu();
    let context = gpu.context();
    let error = context.download([&context.zeros(8 * context.max_len())]).unwrap_err().to_string();
    assert!(error.contains("lower train.batch_size") && !error.contains('\n'), "{error}");

    let [left, right] = [1.0_f32, 2.0].map(|number| context.upload(&[number; 4]));
    assert_eq!(context.download([&context.add(&left, &right)]).unwrap(), [[3.0; 4]]);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_kernel_that_does_not_compile_harms_no_other() {
    let adapter = Adapters::find().unwrap().usable.remove(0);
    let gpu = Gpu::connect(&adapter, Language::Wgsl).unwrap();
    let context = gpu.context();
    let conv = Convolution { height: 1, width: 1, size: 1, padding: 0, inputs: 4, outputs: 4 };
    // A failure spoils every buffer of its launch. The fallback loads its network afresh too.
    let convolve = |cores| {
        let [x, weights] = [4, 16].map(|len| context.upload(&vec![1.0_f32; len]));
        context.download([&context.convolve(conv, &x, &weights, Finish::default(), cores)])
    };

    // WGSL cannot reach tensor cores.
    assert!(catch_panic(|| convolve(Cores::Tensor { fragments: Fragments::OF_HARDWARE, gain: 1.0 })).is_err());
    assert_eq!(convolve(Cores::Plain).unwrap(), [[4.0; 4]]);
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
