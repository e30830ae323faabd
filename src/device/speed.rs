//! The throughput of the very code that self-play and the learner run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

use super::Device;
use super::placement::Placement;
use crate::config::{Config, Stage};
use crate::eval::{BATCHES_IN_FLIGHT, Batch, Evaluator, Wdl};
use crate::game::Rules;
use crate::learner::{Learner, Minibatch};
use crate::nn::operations::Launches;
use crate::nn::{Backend, Model, Precision};
use crate::random::{self, Purpose};
use crate::replay::{PlayedGame, Sampler, Samples, Window};
use crate::scheduler::SelfPlay;
use crate::selfplay::Network;
use crate::stats::fastest_call;
use crate::threads::{count_regions, in_pool};
use crate::{Result, Stop};

/// How long each of the main measurements takes.
const SPAN: Duration = Duration::from_secs(2);

/// Training steps that are timed together, because the learner publishes its weights only after several.
const STEPS: u64 = 4;

/// The games from which the timed steps draw.
const WINDOW_GAMES: usize = 30;

/// Rates over all threads. Inference and training count their fastest call, which other work disturbs least.
#[derive(Serialize)]
pub struct Speed {
    pub inference_per_s: f64,
    /// One position at a time on one thread, as a player evaluates them.
    pub single_per_s: f64,
    pub training_per_s: f64,
    /// Self-play's simulations that end in a network evaluation.
    pub simulations_per_s: f64,
    /// The fraction of self-play's time that it spends in the network.
    pub network_share: f64,
    /// What one thread can feed to a device that takes no time: leaves for inference, and samples for training.
    pub host_simulations_per_s: f64,
    pub host_samples_per_s: f64,
    pub kernel: &'static str,
    /// The precision of batched inference and of self-play.
    pub precision: Precision,
    pub training_precision: Precision,
    /// On a GPU, the kernels that one batch of inference and one training step launch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launches_per_batch: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launches_per_step: Option<u64>,
    /// The part of a step's launches that is replayed from a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed_per_step: Option<u64>,
    /// On a CPU, the fraction of a step on one thread that lies outside its parallel regions, and their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joins_per_step: Option<u64>,
    /// The size of batched inference.
    pub batch_size: usize,
    pub training_batch_size: usize,
}

/// Times an untrained model on the current rayon pool.
pub fn measure(config: &Config, model: &Model, placement: &Placement) -> Result<Speed> {
    let rules = model.rules();
    let Placement { device, precision, train } = placement;
    let config = &Config { train: train.clone(), ..config.clone() };
    let network = device.load_in(*precision, model);
    let batch_size = batch_size(config, &*network);
    let inference_per_s = inference(model, &*network, batch_size, device.warm_up() + SPAN)?;
    let batch_launches = launches(device, || network.evaluate(&mut middle_games(model, batch_size)))?;

    let exact = device.load(model);
    let mut single = Batch::of(model.encoding(), [&rules.first_decision()]);
    let single_per_s = fastest_call(SPAN / 4, || exact.evaluate(&mut single))?.recip();
    let training_per_s = training(config, model, device, STEPS, device.warm_up() + SPAN)?;
    let mut rehearsal = Rehearsal::new(config, model, device);
    rehearsal.train(1)?;
    let step_launches = launches(device, || rehearsal.step())?;
    drop(rehearsal);
    let is_on_cpu = matches!(device, Device::Cpu(_));
    let parallelism = is_on_cpu.then(|| in_pool(1, || parallelism(config, model, device))).transpose()?;

    let threads = rayon::current_num_threads();
    let timed = Arc::new(Timed { network: Arc::clone(&network), nanoseconds: AtomicU64::new(0) });
    let (simulations_per_s, seconds) = self_play(config, rules, Arc::clone(&timed) as _, threads, SPAN)?;
    let in_network = Duration::from_nanos(timed.nanoseconds.load(Ordering::Relaxed)).as_secs_f64();
    Ok(Speed {
        inference_per_s,
        single_per_s,
        training_per_s,
        simulations_per_s,
        network_share: in_network / (seconds * callers(&*network) as f64),
        host_simulations_per_s: self_play(config, rules, Arc::new(Instantaneous), 1, SPAN / 4)?.0,
        host_samples_per_s: sampling(config, rules, SPAN / 8)?,
        kernel: device.kernel(),
        precision: *precision,
        training_precision: train.precision,
        launches_per_batch: batch_launches.map(|launches| launches.all),
        launches_per_step: step_launches.map(|launches| launches.all),
        replayed_per_step: step_launches.map(|launches| launches.replayed),
        serial_share: parallelism.map(|(share, _)| share),
        joins_per_step: parallelism.map(|(_, joins)| joins),
        batch_size,
        training_batch_size: train.batch_size,
    })
}

/// A quick estimate of the seconds that a run needs to search one position and to learn from it.
pub fn per_position(config: &Config, model: &Model, placement: &Placement) -> Result<f64> {
    let config = &Config { train: placement.train.clone(), ..config.clone() };
    let searching = config.search.simulations as f64 * per_evaluation(config, model, placement)?;
    let span = placement.device.warm_up() + SPAN / 10;
    Ok(searching + config.train.replay_ratio / training(config, model, &placement.device, 1, span)?)
}

/// A quick estimate of the seconds for one evaluation in self-play's batches.
pub fn per_evaluation(config: &Config, model: &Model, placement: &Placement) -> Result<f64> {
    let network = placement.device.load_in(placement.precision, model);
    inference(model, &*network, batch_size(config, &*network), placement.device.warm_up() + SPAN / 10).map(f64::recip)
}

/// The kernels that some `work` launches, if the `device` is a GPU.
fn launches(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Option<Launches>> {
    match device {
        Device::Cpu(_) => Ok(None),
        Device::Gpu(gpu) => gpu.count_launches(work).map(Some),
    }
}

/// The serial share of a step, and its joins of all threads.
fn parallelism(config: &Config, model: &Model, device: &Device) -> Result<(f64, u64)> {
    let mut rehearsal = Rehearsal::new(config, model, device);
    let batch = rehearsal.next_batch();
    let mut step = || rehearsal.learner.step(&batch, Stage::START);
    step()?;
    let began = Instant::now();
    let regions = count_regions(|| (0..STEPS).try_for_each(|_| step()))?;
    Ok((1.0 - regions.time.div_duration_f64(began.elapsed()), regions.joins / STEPS))
}

/// The size of the batches in which self-play calls the `network`.
fn batch_size(config: &Config, network: &dyn Evaluator) -> usize {
    let threads = rayon::current_num_threads();
    let (_, games) = config.selfplay.layout(threads, network.batch_size());
    network.batch_size().map_or(games, |size| size.min(games * threads))
}

/// Positions a second, with as many callers as self-play has.
pub fn inference(model: &Model, network: &dyn Evaluator, batch_size: usize, span: Duration) -> Result<f64> {
    let mut batches = vec![middle_games(model, batch_size); callers(network)];
    let seconds = fastest_call(span, || batches.par_iter_mut().try_for_each(|batch| network.evaluate(batch)))?;
    Ok((batches.len() * batch_size) as f64 / seconds)
}

fn callers(network: &dyn Evaluator) -> usize {
    if network.batch_size().is_some() { BATCHES_IN_FLIGHT } else { rayon::current_num_threads() }
}

fn middle_games(model: &Model, count: usize) -> Batch {
    let rules = model.rules();
    let games = random_games(rules, count);
    let middle = |game: &PlayedGame| {
        let decisions: Vec<_> = game.samples().collect();
        decisions
            .get(decisions.len() / 2)
            .map_or_else(|| rules.first_decision(), |&ply| rules.after(&game.actions[..ply]))
    };
    let positions: Vec<_> = games.iter().map(middle).collect();
    Batch::of(model.encoding(), &positions)
}

/// Positions a second. It includes the drawing of the batches.
pub fn training(config: &Config, model: &Model, device: &Device, steps: u64, span: Duration) -> Result<f64> {
    let mut rehearsal = Rehearsal::new(config, model, device);
    let seconds = fastest_call(span, || rehearsal.train(steps))?;
    Ok((steps as usize * config.train.batch_size) as f64 / seconds)
}

/// A learner with random games to learn.
struct Rehearsal {
    learner: Learner,
    window: Window,
    sampler: Sampler,
    samples: Samples,
}

impl Rehearsal {
    fn new(config: &Config, model: &Model, device: &Device) -> Self {
        Self {
            learner: Learner::new(&config.train, device, model.clone(), rayon::current_num_threads()),
            window: random_window(config, model.rules()),
            sampler: Sampler::of_run(config, model.rules()),
            samples: Samples::default(),
        }
    }

    fn next_batch(&mut self) -> Minibatch {
        self.sampler.sample_step(&self.window, self.learner.steps() + 1, &mut self.samples);
        self.learner.loader().load(&self.samples)
    }

    fn step(&mut self) -> Result<()> {
        let batch = self.next_batch();
        self.learner.step(&batch, Stage::START)
    }

    fn train(&mut self, steps: u64) -> Result<()> {
        (0..steps).try_for_each(|_| self.step())?;
        self.learner.take_losses().map(drop)
    }
}

fn sampling(config: &Config, rules: &Rules, span: Duration) -> Result<f64> {
    let window = random_window(config, rules);
    let sampler = Sampler::of_run(config, rules);
    let mut samples = Samples::default();
    let seconds = fastest_call(span, || {
        (1..=STEPS).for_each(|step| sampler.sample_step(&window, step, &mut samples));
        Ok(())
    })?;
    Ok((STEPS as usize * config.train.batch_size) as f64 / seconds)
}

/// The evaluations a second, and the seconds that it has taken.
fn self_play(
    config: &Config,
    rules: &Rules,
    evaluator: Arc<dyn Evaluator>,
    threads: usize,
    span: Duration,
) -> Result<(f64, f64)> {
    let config = Config { threads, ..config.clone() };
    let mut self_play = SelfPlay::start(&config, rules, Network { evaluator, steps: 0 }, 0)?;
    let began = Instant::now();
    self_play.play_for(span, &Stop::new())?;
    let seconds = began.elapsed().as_secs_f64();
    Ok((self_play.evaluations() as f64 / seconds, seconds))
}

struct Timed {
    network: Arc<dyn Evaluator>,
    nanoseconds: AtomicU64,
}

impl Evaluator for Timed {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        self.evaluate_together(std::slice::from_mut(batch))
    }

    fn prepare_batch(&self, batch: &mut Batch) {
        self.network.prepare_batch(batch);
    }

    fn evaluate_together(&self, batches: &mut [Batch]) -> Result<()> {
        let began = Instant::now();
        self.network.evaluate_together(batches)?;
        self.nanoseconds.fetch_add(began.elapsed().as_nanos() as u64, Ordering::Relaxed);
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        self.network.batch_size()
    }
}

/// Answers at once, with equal logits and a random value, which keeps games from being drawn early.
struct Instantaneous;

impl Evaluator for Instantaneous {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        for request in batch.requests() {
            *request.wdl = Wdl::from_value(request.seed as i64 as f32 / i64::MAX as f32);
        }
        Ok(())
    }
}

fn random_window(config: &Config, rules: &Rules) -> Window {
    let mut window = Window::new(&config.replay, 0);
    random_games(rules, WINDOW_GAMES).into_iter().for_each(|game| window.add(game));
    window
}

fn random_games(rules: &Rules, count: usize) -> Vec<PlayedGame> {
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let play = |_| {
        let mut position = rules.start();
        while let Some(action) = position.random_action(&mut rng) {
            position.play(action);
        }
        PlayedGame::of_moves(rules, position.moves().to_vec(), position.earned())
    };
    (0..count).map(play).collect()
}
