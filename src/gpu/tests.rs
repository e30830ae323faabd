//! Inference on the best adapter, against the CPU. `train` tests the gradients and the optimisers.

use super::*;
use crate::adapters::Adapters;
use crate::nn::check::REFERENCE;
use crate::nn::testing::{assert_close, batch, models, outputs};

/// With `ZEROKILN_TENSOR_CORES` set, an adapter without them is an error.
pub fn gpu() -> Gpu {
    let adapters = Adapters::find().unwrap();
    let gpu = Gpu::open(adapters.best(&mut drop).unwrap(), &|_| Ok(()), &mut drop).unwrap();
    assert!(gpu.has_tensor_cores() || std::env::var_os("ZEROKILN_TENSOR_CORES").is_none());
    gpu
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_infers_what_the_cpu_infers() {
    let gpu = gpu();
    for model in models() {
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
