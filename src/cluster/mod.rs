//! Self-play in other processes, which meet the trainer only in the run's folder; see `docs/reference/workers.md`.
//!
//! The trainer posts a heartbeat and its weights. Workers put shards into an inbox. Moving a shard from there into
//! `replay/` takes it, so the inbox holds only what is new, and a worker sees in it how far ahead it is.

mod exchange;
mod heartbeat;
pub mod slurm;
mod worker;

pub use self::exchange::{Exchange, RunParts};
pub use self::heartbeat::Heartbeat;
pub use self::worker::{ExitReason, News, Worker};

/// A number that no other process draws, whatever its seed, machine and moment.
fn unique() -> u64 {
    rand::random()
}
