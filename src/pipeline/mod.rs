//! A run: its start, the loop that coordinates its parts, its checkpoints, and their evaluation.

mod archive;
mod checkpoint;
mod clock;
mod coordinator;
mod counters;
mod dataset;
pub mod doctor;
mod evaluation;
mod events;
pub mod import;
mod inventory;
mod judge;
mod metrics;
mod npz;
mod pacing;
pub mod placement;
mod rating;
mod recovery;
mod replay_buffer;
mod run;
mod run_writer;
mod self_play;
pub mod speed;
mod start;
mod supervised;
#[cfg(test)]
mod tests;
mod training;
pub mod workers;

pub use clock::Clock;
pub use dataset::Dataset;
pub use events::{Event, Start};
pub use judge::Verdict;
pub use metrics::Metrics;
pub use replay_buffer::ReplayBuffer;
pub use run::{Run, plot, spent_share};
pub use run_writer::RunWriter;
pub use self_play::SelfPlay;
pub use start::{check_device, rehearse};
pub use training::{Ending, Summary, Training};
