//! How fast a device the host can keep up with. The device is imitated. It does one thing at a time, and is as fast as
//! PyTorch on an H200 with a 6×64 network: 1,235,000 positions a second, or 222,000 training samples.
//!
//! This runs `gomoku15-gpu` for ten seconds, or as many as its argument says, and prints a line of JSON. More cores
//! would multiply the actors and the samplers. On Linux `limit` gives the rates at which the busiest of the other
//! threads would have no time left.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;
use zerokiln::{Batch, Config, Error, Evaluator, ReplayBuffer, Result, RunWriter, SelfPlay, Stop, Wdl, games};

const PER_POSITION: Duration = Duration::from_nanos(810);
const PER_SAMPLE: Duration = Duration::from_nanos(4500);
const BATCH_SIZE: usize = 512;
const REPLAY_RATIO: usize = 3;

/// How often the finished games are collected.
const ROUND: Duration = Duration::from_millis(250);

#[derive(Default)]
struct SimulatedDevice {
    /// The time that it was meant to sleep. Whoever holds the lock has the device.
    busy: Mutex<Duration>,
    batches: AtomicU32,
    positions: AtomicU32,
    samples: AtomicU32,
}

impl SimulatedDevice {
    fn work_for(&self, time: Duration) {
        let mut busy = self.busy.lock().expect("no thread panics");
        thread::sleep(time);
        *busy += time;
    }

    fn take_step(&self) {
        self.work_for(PER_SAMPLE * BATCH_SIZE as u32);
        self.samples.fetch_add(BATCH_SIZE as u32, Ordering::Relaxed);
    }
}

impl Evaluator for SimulatedDevice {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        self.work_for(PER_POSITION * batch.len() as u32);
        self.batches.fetch_add(1, Ordering::Relaxed);
        self.positions.fetch_add(batch.len() as u32, Ordering::Relaxed);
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
    let config = Config::builder().load("gomoku15-gpu").build(&registry)?;
    let folder = tempfile::tempdir().map_err(Error::other)?;
    let device = Arc::new(SimulatedDevice::default());
    let mut self_play = SelfPlay::new(&config, device.clone(), &registry)?;
    let mut writer = RunWriter::create(&config, folder.path(), &registry)?;
    let buffer = Mutex::new(ReplayBuffer::new(&config, &registry)?);
    let lock_buffer = || buffer.lock().expect("no thread panics");

    let began = Instant::now();
    let games = thread::scope(|scope| {
        let (order_step, due_steps) = mpsc::channel();
        let (hand_over, batches) = mpsc::sync_channel(4);
        scope.spawn(move || due_steps.iter().try_for_each(|()| hand_over.send(lock_buffer().sample(BATCH_SIZE)).ok()));
        scope.spawn(|| batches.into_iter().for_each(|_| device.take_step()));

        let mut games = 0;
        let mut samples_due = 0;
        while began.elapsed().as_secs_f64() < seconds {
            for game in self_play.play_for(ROUND, &Stop::new())? {
                games += 1;
                samples_due +=
                    REPLAY_RATIO * game.targets().iter().filter(|target| !target.policy().is_empty()).count();
                writer.add(game.clone())?;
                lock_buffer().add(game)?;
            }
            (0..samples_due / BATCH_SIZE).try_for_each(|_| order_step.send(())).map_err(Error::other)?;
            samples_due %= BATCH_SIZE;
        }
        writer.save().map(|()| games)
    })?;
    let seconds = began.elapsed().as_secs_f64();

    let [batches, positions, samples] =
        [&device.batches, &device.positions, &device.samples].map(|count| f64::from(count.load(Ordering::Relaxed)));
    let limit = busiest_thread().map(|(thread, busy)| {
        json!({"thread": thread, "positions_per_s": (positions / busy).round(), "samples_per_s": (samples / busy).round()})
    });
    let line = json!({
        "device_busy": device.busy.lock().expect("no thread panics").as_secs_f64() / seconds,
        "positions_per_s": (positions / seconds).round(),
        "samples_per_s": (samples / seconds).round(),
        "mean_batch": (positions / batches.max(1.0)).round(),
        "games": games,
        "limit": limit,
    });
    println!("{line}");
    Ok(())
}

/// Which thread has used the most seconds of a core: this one, which stores the games as a run's coordinator does, or
/// one of the inference service's.
fn busiest_thread() -> Option<(&'static str, f64)> {
    let seconds = |task: &str| {
        let statistics = fs::read_to_string(format!("{task}/schedstat")).ok()?;
        Some(Duration::from_nanos(statistics.split(' ').next()?.parse().ok()?).as_secs_f64())
    };
    let tasks = fs::read_dir("/proc/self/task").ok()?.flatten().map(|task| task.path().display().to_string());
    let service =
        tasks.filter(|task| fs::read_to_string(format!("{task}/comm")).is_ok_and(|name| name.trim() == "inference"));
    let threads = service.filter_map(|task| Some(("inference", seconds(&task)?)));
    threads.chain([("coordinator", seconds("/proc/thread-self")?)]).max_by(|a, b| a.1.total_cmp(&b.1))
}
