//! A run's checkpoints in the order of what they hold, whatever their files have been renamed to.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::ModelFile;
use crate::Result;
use crate::game::Registry;
use crate::store::RunFolder;

/// The limit of the safetensors format.
const LONGEST_HEADER: u64 = 100_000_000;

/// Reads one of a `run`'s checkpoints, and refuses one that another run has written.
pub fn read_checkpoint(run: &RunFolder, path: &Path, registry: &Registry) -> Result<ModelFile> {
    let file = ModelFile::read(path, registry)?;
    file.run.iter().try_for_each(|state| run.check_owns(path, state))?;
    Ok(file)
}

/// The files that are named like checkpoints, the oldest first.
pub fn checkpoint_files(run: &RunFolder) -> Result<Vec<PathBuf>> {
    Ok(numbered_checkpoints(run)?.into_iter().map(|(_, path)| path).collect())
}

/// Each with the number that it holds, or if that cannot be read with the one in its name. A copy comes before the original.
pub fn numbered_checkpoints(run: &RunFolder) -> Result<Vec<(usize, PathBuf)>> {
    let numbered = |named: usize| {
        let path = run.checkpoint(named);
        (number_in(&path).unwrap_or(named), path)
    };
    let mut files: Vec<_> = run.checkpoint_numbers()?.into_iter().map(numbered).collect();
    files.sort_by_key(|(number, path)| (*number, *path == run.checkpoint(*number)));
    Ok(files)
}

/// Reads no more than the file's header.
fn number_in(path: &Path) -> Option<usize> {
    #[derive(Deserialize)]
    struct Header {
        #[serde(rename = "__metadata__")]
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        zerokiln: String,
    }
    #[derive(Deserialize)]
    struct Description {
        run: RunState,
    }
    #[derive(Deserialize)]
    struct RunState {
        number: usize,
    }

    let mut file = path.is_file().then(|| File::open(path))?.ok()?;
    let mut length = [0; 8];
    file.read_exact(&mut length).ok()?;
    let mut header = Vec::new();
    file.take(u64::from_le_bytes(length).min(LONGEST_HEADER)).read_to_end(&mut header).ok()?;
    let header: Header = serde_json::from_slice(&header).ok()?;
    Some(serde_json::from_str::<Description>(&header.metadata.zerokiln).ok()?.run.number)
}
