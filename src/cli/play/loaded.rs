//! The game that the terminal takes up from a file.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::commands::{Context, records};
use crate::formats::record::{self, Given, Record};
use crate::replay::shard;

pub struct Loaded {
    /// The file's last game.
    pub record: Record,
    /// The file, if it holds nothing that saving this game over it would lose.
    pub own_file: Option<PathBuf>,
}

impl Loaded {
    pub fn read(path: &Path, given: Given, context: &Context<'_>) -> Result<Self> {
        let mut is_read_whole = true;
        let given = Given { annotations: true, ..given };
        let mut records = records::read(path, &given, &context.registry, &mut |warning| {
            is_read_whole = false;
            context.warn(warning);
        })?;
        let record = records.pop().expect("a file without a game is refused");

        let holds_only_its_moves = is_read_whole && records.is_empty() && !record.is_annotated();
        let is_own = holds_only_its_moves && record::is_own_format(path, &record.rules) && !shard::is_shard(path);
        Ok(Self { record, own_file: is_own.then(|| path.to_owned()) })
    }
}
