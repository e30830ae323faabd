//! How busy two threads keep a device. The device is imitated: it takes 1 ms for a batch and 20 µs for each position,
//! one batch at a time.
//!
//! It plays 15×15 Gomoku for ten seconds, or as many as its argument says, and prints a line of JSON.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use zerokiln::{Batch, Config, Error, Evaluator, Result, SelfPlay, Stop, Wdl, games};

const PER_BATCH: Duration = Duration::from_millis(1);
const PER_POSITION: Duration = Duration::from_micros(20);
const BATCH_SIZE: usize = 512;

/// Whoever holds the lock has the device.
#[derive(Default)]
struct SimulatedDevice(Mutex<Usage>);

#[derive(Default)]
struct Usage {
    /// The time that it was meant to sleep. What the system adds to a sleep counts as idle.
    busy: Duration,
    batches: u32,
    positions: u32,
}

impl Evaluator for SimulatedDevice {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        let time = PER_BATCH + PER_POSITION * batch.len() as u32;
        let mut usage = self.0.lock().expect("no thread panics");
        thread::sleep(time);
        usage.busy += time;
        usage.batches += 1;
        usage.positions += batch.len() as u32;
        drop(usage);

        for request in batch.requests() {
            request.logits.fill(0.0);
            *request.wdl = Wdl::from_value((request.seed % 101) as f32 / 50.0 - 1.0);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        Some(BATCH_SIZE)
    }
}

fn main() -> Result<()> {
    let seconds = std::env::args().nth(1).map_or(Ok(10.0), |text| text.parse()).map_err(Error::other)?;
    let registry = games::registry();
    let config = Config::builder().load("gomoku15").set("threads", 2).build(&registry)?;
    let device = Arc::new(SimulatedDevice::default());
    let mut self_play = SelfPlay::new(&config, device.clone(), &registry)?;

    let began = Instant::now();
    let games = self_play.play_for(Duration::from_secs_f64(seconds), &Stop::new())?;
    let seconds = began.elapsed().as_secs_f64();

    let usage = device.0.lock().expect("no thread panics");
    println!(
        r#"{{"device_busy": {:.3}, "positions_per_s": {:.0}, "mean_batch": {:.0}, "games": {}}}"#,
        usage.busy.as_secs_f64() / seconds,
        f64::from(usage.positions) / seconds,
        f64::from(usage.positions) / f64::from(usage.batches.max(1)),
        games.len()
    );
    Ok(())
}
