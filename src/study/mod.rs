//! Ablations: variants of a config, each trained with several seeds on an equal budget, and what their runs show.

// Each part uses only those above it here. Running comes after the analysis, which decides on further seeds.
mod plan;

mod folder;

mod analysis;

mod report;
mod run;

mod experiment;
mod tune;

pub use self::analysis::Comparisons;
pub use self::experiment::{Experiment, ExperimentRun};
pub use self::folder::StudyFolder;
pub use self::plan::{Study, folder_of};
pub use self::report::write_report;
pub use self::run::{Campaign, Event, Outcome, Round, Runner};
pub use self::tune::{Results as TuningResults, Tuning, TuningFolder};
