//! What a run keeps in its folder: checkpoints, shards and metrics, and how it recovers from their damage.

pub mod archive;
pub mod checkpoint;
pub mod counters;
pub mod fingerprint;
pub mod import;
pub mod inventory;
pub mod metrics;
mod reader;
pub mod recovery;
pub mod starts;
mod worker_stats;
mod writer;

pub use metrics::Metrics;
pub use reader::{Run, charted_probe, spent_share, update_plots};
use worker_stats::{WorkerStats, WorkersReport};
pub use writer::RunWriter;
