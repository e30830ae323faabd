//! The throughput of the very code that self-play and the trainer run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::Config;
use crate::Result;
use crate::eval::{Batch, Evaluator};
use crate::game::{Rules, Value};
use crate::nn::{Device, Model, Precision};
use crate::random::{self, Purpose};
use crate::replay::{PlayedGame, Window};
use crate::selfplay::Wanted;
use crate::stats::fastest_call;

/// How long each of the main measurements takes.
const SPAN: Duration = Duration::from_secs(2);

/// Training steps that are timed together, because a round takes several and reads the weights back only once.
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
    /// The share of self-play's time that it spends in the network.
    pub network_share: f64,
    pub kernel: &'static str,
    /// That of batched inference and of self-play.
    pub precision: Precision,
}

/// Times an untrained model on the current rayon pool.
pub fn measure(config: &Config, model: &Model, device: &Device) -> Result<Speed> {
    let precision = device.precision(config.selfplay.precision, model)?;
    let (rules, network) = (model.rules(), device.load_in(precision, model));
    let inference_per_s = inference(config, rules, &*network, SPAN)?;
    let (exact, mut single) = (device.load(model), Batch::of(model.encoding(), [&rules.start()]));
    let single_per_s = fastest_call(SPAN / 4, || exact.evaluate(&mut single))?.recip();
    let training_per_s = training(config, model, device, STEPS, SPAN)?;
    let (simulations_per_s, network_share) = self_play(config, rules, &*network)?;
    let kernel = device.kernel();
    Ok(Speed { inference_per_s, single_per_s, training_per_s, simulations_per_s, network_share, kernel, precision })
}

/// A quick estimate of the seconds that a run needs on `device` to search one position and to learn from it.
pub fn per_position(config: &Config, model: &Model, device: &Device) -> Result<f64> {
    let network = device.load_in(device.precision(config.selfplay.precision, model)?, model);
    let searching = config.search.simulations as f64 / inference(config, model.rules(), &*network, SPAN / 10)?;
    Ok(searching + config.train.reuse / training(config, model, device, 1, SPAN / 10)?)
}

fn inference(config: &Config, rules: &Rules, network: &dyn Evaluator, span: Duration) -> Result<f64> {
    let games = random_games(rules, config.selfplay.lane_games());
    let positions: Vec<_> = games.iter().map(|game| rules.after(&game.actions[..game.actions.len() / 2])).collect();
    let mut batches = vec![Batch::of(config.network.encoding(rules.shape()), &positions); rayon::current_num_threads()];
    let seconds = fastest_call(span, || batches.par_iter_mut().try_for_each(|batch| network.evaluate(batch)))?;
    Ok((batches.len() * positions.len()) as f64 / seconds)
}

fn training(config: &Config, model: &Model, device: &Device, steps: u64, span: Duration) -> Result<f64> {
    let mut window = Window::new(&config.replay, 0);
    random_games(model.rules(), WINDOW_GAMES).into_iter().for_each(|game| window.add(game));
    let mut trainer = config.trainer(device, model.clone());
    let seconds = fastest_call(span, || trainer.train(&window, steps, 0.0, &|| false).map(drop))?;
    Ok((steps as usize * config.train.batch_size) as f64 / seconds)
}

fn self_play(config: &Config, rules: &Rules, network: &dyn Evaluator) -> Result<(f64, f64)> {
    let timed = Timed { network, nanoseconds: AtomicU64::new(0) };
    let mut self_play = config.self_play(rules, 0);
    let (start, mut evaluations) = (Instant::now(), 0);
    while start.elapsed() < SPAN {
        evaluations += self_play.round(&timed, 0, Wanted::games(u64::MAX), &|| start.elapsed() >= SPAN)?.evaluations;
    }
    let seconds = start.elapsed().as_secs_f64();
    let in_network = Duration::from_nanos(timed.nanoseconds.into_inner()).as_secs_f64();
    Ok((evaluations as f64 / seconds, in_network / (seconds * rayon::current_num_threads() as f64)))
}

struct Timed<'a> {
    network: &'a dyn Evaluator,
    nanoseconds: AtomicU64,
}

impl Evaluator for Timed<'_> {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        let start = Instant::now();
        self.network.evaluate(batch)?;
        self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        Ok(())
    }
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
