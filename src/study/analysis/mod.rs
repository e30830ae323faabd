//! From a study's folder to the strengths of its runs and the comparison of its variants. Nothing here plays or writes.

mod comparisons;
mod effects;
mod finals;
mod finished_run;
mod measurements;
mod variant_summary;
mod warnings;

pub use self::comparisons::Comparisons;
pub use self::effects::Effect;
pub use self::finals::Fixture;
pub use self::finished_run::{FinishedRun, WIN_RATE};
pub use self::measurements::Measurements;
pub use self::variant_summary::VariantSummary;
