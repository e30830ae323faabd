//! Files: whole or not at all, and with a version.

mod run_folder;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

pub use run_folder::RunFolder;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The suffix of a file that is still being written.
const UNFINISHED: &str = ".tmp";

const LOCK: &str = ".lock";

/// The file that makes a folder a study's.
pub const MANIFEST: &str = "manifest.json";

/// The program that wrote something.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub version: String,
    pub commit: String,
}

impl Build {
    pub fn current() -> Self {
        Self { version: env!("CARGO_PKG_VERSION").to_owned(), commit: env!("ZEROKILN_COMMIT").to_owned() }
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Error::unreadable(path, error))
}

/// Reads a file that a person may have saved, with or without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| Error::unwritable(path, error))
}

/// The sorted names in a folder that end in `suffix`; none if there is no such folder.
fn list(folder: &Path, suffix: &str) -> Result<Vec<String>> {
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

/// Creates a folder and keeps other processes from training in it until the returned file is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    create_folder(folder)?;
    let path = folder.join(LOCK);
    let file = File::create(&path).map_err(|error| Error::unwritable(&path, error))?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::input(format!("another process is training {}", folder.display())),
        TryLockError::Error(error) => Error::failure(format!("cannot lock {}: {error}", path.display())),
    })?;
    Ok(file)
}

/// Writes, syncs and renames, so that a reader finds the old file or the whole new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Unlike the library's default, this gives the file the usual permissions.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().suffix(UNFINISHED).make_in(folder, create)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| Error::unwritable(path, error))
}

/// The version that is `found`, unless it is newer than the one that this program `knows`.
pub fn check_version(found: Option<u64>, knows: u64) -> Result<u64> {
    match found {
        Some(version) if version <= knows => Ok(version),
        Some(version) => Err(Error::input(format!(
            "the file has format version {version}, but this program knows only up to {knows}; upgrade zerokiln"
        ))),
        None => Err(Error::input("the file is damaged or not zerokiln's: it has no format version")),
    }
}
