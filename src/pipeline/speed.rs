//! The throughput of the very code that self-play and the learner run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::SelfPlay;
use crate::config::Config;
use crate::eval::{Batch, Evaluator, Wdl};
use crate::game::{Rules, Value};
use crate::nn::{Backend, Device, Model, Precision};
use crate::random::{self, Purpose};
use crate::replay::{PlayedGame, Samples, Window};
use crate::selfplay::Network;
use crate::stats::fastest_call;
use crate::train::Learner;
use crate::{Result, Stop};

/// How long each of the main measurements takes.
const SPAN: Duration = Duration::from_secs(2);

/// Training steps that are timed together, because the learner reads its weights back only after several.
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
    /// That of batched inference and of self-play.
    pub precision: Precision,
    /// That of batched inference.
    #[serde(skip)]
    pub batch_size: usize,
}

/// Times an untrained model on the current rayon pool.
pub fn measure(config: &Config, model: &Model, device: &Device) -> Result<Speed> {
    let rules = model.rules();
    let precision = device.precision(config.selfplay.precision, model)?;
    let network = device.load_in(precision, model);
    let inference_per_s = inference(config, rules, &*network, SPAN)?;

    let exact = device.load(model);
    let mut single = Batch::of(model.encoding(), [&rules.start()]);
    let single_per_s = fastest_call(SPAN / 4, || exact.evaluate(&mut single))?.recip();
    let training_per_s = training(config, model, device, STEPS, SPAN)?;

    let threads = rayon::current_num_threads();
    let timed = Arc::new(Timed { network: Arc::clone(&network), nanoseconds: AtomicU64::new(0) });
    let (simulations_per_s, seconds) = self_play(config, rules, Arc::clone(&timed) as _, threads, SPAN)?;
    let in_network = Duration::from_nanos(timed.nanoseconds.load(Ordering::Relaxed)).as_secs_f64();
    let callers = if network.batch_size().is_some() { crate::eval::BATCHES_IN_FLIGHT } else { threads };
    Ok(Speed {
        inference_per_s,
        single_per_s,
        training_per_s,
        simulations_per_s,
        network_share: in_network / (seconds * callers as f64),
        host_simulations_per_s: self_play(config, rules, Arc::new(Instantaneous), 1, SPAN / 4)?.0,
        host_samples_per_s: sampling(config, rules, SPAN / 8)?,
        kernel: device.kernel(),
        precision,
        batch_size: batch_size(config, &*network),
    })
}

/// A quick estimate of the seconds that a run needs on `device` to search one position and to learn from it.
pub fn per_position(config: &Config, model: &Model, device: &Device) -> Result<f64> {
    let network = device.load_in(device.precision(config.selfplay.precision, model)?, model);
    let searching = config.search.simulations as f64 / inference(config, model.rules(), &*network, SPAN / 10)?;
    Ok(searching + config.train.replay_ratio / training(config, model, device, 1, SPAN / 10)?)
}

/// That in which self-play calls the `network`.
fn batch_size(config: &Config, network: &dyn Evaluator) -> usize {
    let threads = rayon::current_num_threads();
    let (_, games) = config.selfplay.layout(threads, network.batch_size());
    network.batch_size().map_or(games, |size| size.min(games * threads))
}

fn inference(config: &Config, rules: &Rules, network: &dyn Evaluator, span: Duration) -> Result<f64> {
    let games = random_games(rules, batch_size(config, network));
    let positions: Vec<_> = games.iter().map(|game| rules.after(&game.actions[..game.actions.len() / 2])).collect();
    let mut batches = vec![Batch::of(config.network.encoding(rules.shape()), &positions); rayon::current_num_threads()];
    let seconds = fastest_call(span, || batches.par_iter_mut().try_for_each(|batch| network.evaluate(batch)))?;
    Ok((batches.len() * positions.len()) as f64 / seconds)
}

/// It includes the drawing of the batches.
fn training(config: &Config, model: &Model, device: &Device, steps: u64, span: Duration) -> Result<f64> {
    let window = random_window(config, model.rules());
    let sampler = config.sampler(model.rules());
    let mut learner = Learner::new(&config.train, device, model.clone());
    let mut samples = Samples::default();
    let seconds = fastest_call(span, || {
        for _ in 0..steps {
            sampler.sample_step(&window, learner.steps() + 1, &mut samples);
            learner.step(&samples, 0.0)?;
        }
        learner.read_back().map(drop)
    })?;
    Ok((steps as usize * config.train.batch_size) as f64 / seconds)
}

fn sampling(config: &Config, rules: &Rules, span: Duration) -> Result<f64> {
    let window = random_window(config, rules);
    let sampler = config.sampler(rules);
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
        let began = Instant::now();
        self.network.evaluate(batch)?;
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
        while let Some(&action) = position.legal_actions().choose(&mut rng) {
            position.play(action);
        }
        PlayedGame::of_moves(position.moves().to_vec(), position.turn().result().unwrap_or(Value::DRAW))
    };
    (0..count).map(play).collect()
}
