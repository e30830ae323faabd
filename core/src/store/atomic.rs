//! The one way in which a file is written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::{check_in_place, create_folder, list, remove};
use crate::{Error, Result};

/// How the name of a file that is still being written begins and ends.
const UNFINISHED: &str = ".tmp";

/// Writes, syncs, closes and renames, so that a reader on any machine finds the old file or the whole new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically_with(path, &|file| file.write_all(bytes))
}

/// Like [`write_atomically`], for contents that are too large to hold in memory.
pub fn write_atomically_with(path: &Path, write: &dyn Fn(&mut File) -> io::Result<()>) -> Result<()> {
    let attempt = || check_in_place(path).map(|()| replace(path, write));
    // A trainer that starts clears away the unfinished files of its folder, and so may take a worker's from under it.
    let was_cleared =
        |error: &io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle);
    let written = match attempt()? {
        Err(error) if was_cleared(&error) => attempt()?,
        other => other,
    };
    written.map_err(|error| Error::unwritable(path, error))
}

/// Finds out before long work whether its result can be written. It creates the file's folder.
pub fn check_writable(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    let as_input = |error: Error| Error::input(error);
    create_folder(folder).map_err(as_input)?;
    let probe = path.try_exists().and_then(|_| unfinished_in(folder_of(&destination(path)?)));
    probe.map(drop).map_err(|error| as_input(Error::unwritable(path, error)))
}

/// Deletes what writers that were killed have left in a folder.
pub fn remove_unfinished(folder: &Path) -> Result<()> {
    let mut leftovers = list(folder, UNFINISHED)?.into_iter().filter(|name| name.starts_with(UNFINISHED));
    leftovers.try_for_each(|name| remove(&folder.join(name)))
}

/// Windows refuses while another program, such as a reader or a virus scanner, has either file open.
pub(super) fn rename_patiently(from: &Path, to: &Path) -> io::Result<()> {
    const PATIENCE: Duration = Duration::from_secs(10);
    const PAUSE: Duration = Duration::from_millis(5);
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use =
        |error: &io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION));
    let began = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) && began.elapsed() < PATIENCE => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}

fn replace(path: &Path, write: &dyn Fn(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = &destination(path)?;
    let folder = folder_of(path);
    let mut file = unfinished_in(folder)?;
    write(file.as_file_mut())?;
    #[cfg(any(test, feature = "testing"))]
    faults::strike(path)?;
    file.as_file().sync_all()?;
    let mut closed = file.into_temp_path();
    rename_patiently(&closed, path)?;
    closed.disable_cleanup(true);
    // After a power cut, a checkpoint must not be there without its shards. Not every system can sync a folder.
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
    Ok(())
}

/// The file that a `path` stands for. A link stays, and what it points to is replaced.
fn destination(path: &Path) -> io::Result<PathBuf> {
    if path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if path.is_symlink() { path.canonicalize() } else { Ok(path.to_owned()) }
}

/// A new file that is deleted when it is dropped.
fn unfinished_in(folder: &Path) -> io::Result<NamedTempFile> {
    // Unlike the library's default, this gives the file the usual permissions.
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(UNFINISHED).suffix(UNFINISHED).make_in(folder, create)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes chosen writes fail.
#[cfg(any(test, feature = "testing"))]
pub mod faults {
    use std::collections::BTreeMap;
    use std::io;
    use std::path::{Path, PathBuf};
    use std::sync::Mutex;

    /// For each folder, the writes below it that succeed before one fails.
    static PLANNED: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

    /// Does `work`, in which the write of this `number` below a `folder` fails. `None` if it has made fewer.
    pub fn failing_write<T>(folder: &Path, number: usize, work: impl FnOnce() -> T) -> Option<T> {
        PLANNED.lock().unwrap().insert(folder.to_owned(), number);
        let outcome = work();
        PLANNED.lock().unwrap().remove(folder).is_none().then_some(outcome)
    }

    pub(super) fn strike(path: &Path) -> io::Result<()> {
        let is_struck = |folder: &PathBuf, left: &mut usize| {
            path.starts_with(folder) && left.checked_sub(1).map(|less| *left = less).is_none()
        };
        let struck = PLANNED.lock().unwrap().extract_if(.., is_struck).count();
        if struck == 0 { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    }
}
