//! Files: whole or not at all, and with a version.

mod atomic;
mod identity;
mod lease;
mod lock;
mod run_folder;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

#[cfg(any(test, feature = "testing"))]
pub use atomic::faults;
pub use atomic::{check_writable, remove_unfinished, write_atomically, write_atomically_with};
pub use lock::{Lock, check_in_place, has_been_locked};
pub use run_folder::RunFolder;

use crate::{Error, Result};

/// More than a checkpoint of the largest network takes.
const LARGEST_FILE: u64 = 8 << 30;

/// For what people type: configs and studies.
const LARGEST_TEXT: u64 = 1 << 20;

/// The file that makes a folder a study's.
pub const MANIFEST: &str = "manifest.json";

/// Reads a regular file. Anything else might never end.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || match path.metadata()? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > LARGEST_FILE => Err(too_large(LARGEST_FILE)),
        _ => fs::read(path),
    };
    read().map_err(|error| Error::unreadable(path, error))
}

/// Reads a file that a person may have saved, with or without a byte-order mark. It may be a pipe.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        let len = File::open(path)?.take(LARGEST_TEXT + 1).read_to_end(&mut bytes)?;
        if len as u64 > LARGEST_TEXT { Err(too_large(LARGEST_TEXT)) } else { Ok(decode(&bytes)) }
    };
    read().map_err(|error| Error::unreadable(path, error))
}

fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MB", limit >> 20))
}

/// When a file was last changed, if it is there.
pub fn written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    check_in_place(from)?;
    atomic::rename_patiently(from, to)
        .map_err(|error| Error::failure(format!("cannot move {} to {}: {error}", from.display(), to.display())))
}

/// Deletes a file, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    check_in_place(path)?;
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::failure(format!("cannot delete {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

pub fn create_folder(path: &Path) -> Result<()> {
    check_in_place(path)?;
    fs::create_dir_all(path).map_err(|error| Error::unwritable(path, error))
}

/// The sorted names in a folder that end in `suffix`; none if there is no such folder.
pub fn list(folder: &Path, suffix: &str) -> Result<Vec<String>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|error| Error::unreadable(folder, error))?;
    let mut names: Vec<_> = entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| name.ends_with(suffix));
    names.sort();
    Ok(names)
}

/// Whether a folder holds anything that is not hidden.
pub fn holds_files(folder: &Path) -> Result<bool> {
    Ok(list(folder, "")?.iter().any(|name| !name.starts_with('.')))
}

/// The version that is `found`, unless it is newer than the one that this program `knows`.
pub fn check_version(found: Option<u64>, knows: u64) -> Result<u64> {
    match found {
        Some(version) if version <= knows => Ok(version),
        Some(version) => Err(Error::input(format!(
            "the file has format version {version}, but this program knows only up to {knows}; upgrade zerokiln, \
             or else the file is damaged"
        ))),
        None => Err(Error::damaged("the file is damaged or not zerokiln's: it has no format version")),
    }
}
