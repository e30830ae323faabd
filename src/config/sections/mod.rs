//! The keys of a config, with a file for each section. `[network]` and `[search]` are in the core, which plays.

mod augment;
mod budget;
mod device;
mod evaluation;
mod growth;
mod openings;
mod records;
mod replay;
mod retention;
mod selfplay;
mod slurm;
mod train;
mod workers;

pub use augment::AugmentConfig;
pub use budget::{Budget, Progress};
pub use device::DeviceChoice;
pub use evaluation::EvaluationConfig;
pub use growth::GrowthConfig;
pub use openings::Openings;
pub use records::RecordsConfig;
pub use replay::ReplayConfig;
pub use retention::RetentionConfig;
pub use selfplay::{MAX_ROUND_EVALUATIONS, SelfPlayConfig};
pub use slurm::{GRES, Resources, SlurmConfig};
pub use train::{Optimiser, Stage, TrainConfig, ValueLoss};
pub use workers::WorkersConfig;
