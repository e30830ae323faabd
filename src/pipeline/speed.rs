//! The throughput of the very code that self-play and the trainer run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use serde::Serialize;

use super::Config;
use crate::Result;
use crate::eval::{Batch, Evaluator};
use crate::game::{Rules, Value};
use crate::nn::{Device, Model};
use crate::random::{self, Purpose};
use crate::replay::{Note, PlayedGame, Window};

/// How long each of the three measurements takes.
const SPAN: Duration = Duration::from_secs(2);

/// Training steps that are timed together, because a round takes several and reads the weights back only once.
const STEPS: u64 = 4;

/// Rates over all threads. Inference and training count their fastest call, which other work disturbs least.
#[derive(Serialize)]
pub struct Speed {
    pub inference_per_s: f64,
    pub training_per_s: f64,
    /// Self-play's simulations that end in a network evaluation.
    pub simulations_per_s: f64,
    /// The share of self-play's time that it spends in the network.
    pub network_share: f64,
    pub kernel: &'static str,
}

/// Times an untrained model on the current rayon pool.
pub fn measure(config: &Config, model: &Model, device: &Device) -> Result<Speed> {
    let (rules, network) = (model.rules(), device.load(model));
    let games = random_games(rules, config.selfplay.games_per_worker);
    let positions: Vec<_> = games.iter().map(|game| rules.after(&game.actions[..game.actions.len() / 2])).collect();
    let infer = |_: rayon::BroadcastContext<'_>| {
        let mut batch = Batch::of(rules.shape(), &positions);
        fastest_rate(positions.len(), || network.evaluate(&mut batch))
    };
    let inference_per_s = rayon::broadcast(infer).into_iter().sum::<Result<_>>()?;

    let mut window = Window::new(&config.replay, 0);
    games.into_iter().for_each(|game| window.add(game));
    let mut trainer = config.trainer(device, model.clone());
    let samples = STEPS as usize * config.train.batch_size;
    let training_per_s = fastest_rate(samples, || trainer.train(&window, STEPS, 0.0, &|| false).map(drop))?;

    let (simulations_per_s, network_share) = self_play(config, rules, &*network)?;
    Ok(Speed { inference_per_s, training_per_s, simulations_per_s, network_share, kernel: device.kernel() })
}

/// `items` a second in the fastest of repeated calls, after one that warms up.
fn fastest_rate(items: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let (start, mut fastest) = (Instant::now(), Duration::MAX);
    while start.elapsed() < SPAN {
        let call = Instant::now();
        work()?;
        fastest = fastest.min(call.elapsed());
    }
    Ok(items as f64 / fastest.as_secs_f64())
}

fn self_play(config: &Config, rules: &Rules, network: &dyn Evaluator) -> Result<(f64, f64)> {
    let timed = Timed { network, nanoseconds: AtomicU64::new(0) };
    let mut self_play = config.self_play(rules, 0);
    let (start, mut evaluations) = (Instant::now(), 0);
    while start.elapsed() < SPAN {
        evaluations += self_play.round(&timed, 0, u64::MAX, &|| start.elapsed() >= SPAN)?.evaluations;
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
        let (mut position, mut actions, mut notes) = (rules.start(), Vec::new(), Vec::new());
        while let Some(&action) = position.legal_actions().choose(&mut rng) {
            position.play(action);
            actions.push(action);
            notes.push(Note { policy: vec![(action, 1.0)], value: None, steps: 0 });
        }
        PlayedGame { actions, notes, result: position.turn().result().unwrap_or(Value::DRAW) }
    };
    (0..count).map(play).collect()
}
