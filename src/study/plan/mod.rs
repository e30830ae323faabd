//! What a study's file asks for: the variants, their seeds, and how their final networks are measured.

mod design;
mod file;
mod protocol;
mod validation;
mod variant;

pub use self::design::{Draft, MAX_VARIANTS, Study, USUAL_SEEDS, check_folders, drafts, find_control, shown};
pub use self::file::{StudyFile, as_number, settings_of};
pub use self::protocol::{MAX_SEEDS, Measure, Protocol};
pub use self::variant::{Variant, folder_of};
