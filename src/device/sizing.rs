//! A brief timing of a machine, from which a budget in minutes gets its sizes.

use std::time::Duration;

use super::placement::Placement;
use super::{Device, speed};
use crate::Result;
use crate::config::Config;
use crate::config::recipe::{Machine, yardstick};
use crate::game::Rules;
use crate::nn::{Backend, Model};
use crate::threads::in_pool;

/// A CPU is as fast at this small batch as at any.
const CPU_BATCH: usize = 8;

/// The batch grows until one call takes long enough, so that a slow device is not timed for minutes.
const BATCH_SIZES: [usize; 4] = [2, 16, 128, 512];
const LONG_ENOUGH: Duration = Duration::from_millis(100);

/// The least time that each size is timed for.
const SPAN: Duration = Duration::from_millis(100);

/// Times the inference of the device that self-play would take under a `config`.
pub fn time_machine(config: &Config, rules: &Rules) -> Result<Machine> {
    let network = yardstick(&config.network);
    let model = Model::random(rules, &network, 0);
    let choose = || Placement::of_worker(config.device, config, &model, &mut drop);
    let Placement { device, precision, .. } = in_pool(config.threads, choose)?;
    let evaluator = device.load_in(precision, &model);
    let rate_at = |size, span| speed::inference(&model, &*evaluator, size, span);

    let is_gpu = matches!(device, Device::Gpu(_));
    let rate = if is_gpu {
        best_rate(&device, rate_at)?
    } else {
        // Other work on the machine disturbs the fastest call of one thread less than that of all together.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if config.threads == 0 { cores } else { config.threads.min(cores) };
        threads as f64 * in_pool(1, || rate_at(CPU_BATCH, SPAN / 2))?
    };
    Ok(Machine::timed(&network, rules, rate.recip(), is_gpu))
}

/// The greatest of the rates that ever larger batches give, when each is timed for a span. The last finds the `device` warm.
pub fn best_rate(device: &Device, rate_at: impl Fn(usize, Duration) -> Result<f64>) -> Result<f64> {
    let mut best = 0.0_f64;
    for size in BATCH_SIZES {
        let is_last = BATCH_SIZES.last() == Some(&size);
        let rate = rate_at(size, if is_last { device.warm_up() + SPAN } else { SPAN })?;
        best = best.max(rate);
        // The rate is that of the fastest call, so the time that a GPU takes to compile its kernels does not count.
        if size as f64 / rate > LONG_ENOUGH.as_secs_f64() {
            break;
        }
    }
    Ok(best)
}
