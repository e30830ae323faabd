//! The time that a run has spent working.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);

/// A longer silence between two ticks means that the program was not running.
const LONGEST_TICK: Duration = Duration::from_secs(1);

/// A stopwatch that stands still while the machine sleeps or the process is suspended. The system's monotonic clock
/// does the first on only some systems and the second on none, so a thread counts ticks and leaves out the gaps.
pub struct Clock(Arc<Mutex<Reading>>);

struct Reading {
    total: Duration,
    taken: Instant,
}

impl Reading {
    fn update(&mut self, now: Instant) -> Duration {
        self.total += now.duration_since(self.taken).min(LONGEST_TICK);
        self.taken = now;
        self.total
    }
}

impl Clock {
    pub fn starting_at(seconds: f64) -> Self {
        let total = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let reading = Arc::new(Mutex::new(Reading { total, taken: Instant::now() }));
        let watched = Arc::downgrade(&reading);
        thread::spawn(move || {
            while watched.upgrade().map(|reading| Self(reading).seconds()).is_some() {
                thread::sleep(TICK);
            }
        });
        Self(reading)
    }

    pub fn seconds(&self) -> f64 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).update(Instant::now()).as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_asleep_costs_one_second() {
        let start = Instant::now();
        let mut reading = Reading { total: Duration::from_secs(60), taken: start };
        assert_eq!(reading.update(start + TICK), Duration::from_millis(60_100));
        assert_eq!(reading.update(start + Duration::from_secs(8 * 3600)), Duration::from_millis(61_100));
    }
}
