//! A folder that one process alone writes to.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use same_file::Handle;

use super::create_folder;
use super::lease::Lease;
use crate::{Error, Result};

const LOCK: &str = ".lock";

/// The folders that this process has locked. Every write is checked against them, so that no writer can forget to.
static HELD: Mutex<Vec<Arc<Held>>> = Mutex::new(Vec::new());

struct Held {
    folder: PathBuf,
    /// The lock's file, which stays the same when its folder is moved.
    file: Handle,
}

/// Keeps other processes from training in a folder until it is dropped.
pub struct Lock {
    held: Arc<Held>,
    _lease: Option<Lease>,
}

impl Lock {
    /// Creates the folder if need be.
    pub fn take(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let path = folder.join(LOCK);
        // Windows does not lock a file that is open only for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|error| Error::unwritable(&path, error))?;
        let failure = |error| Error::failure(format!("cannot lock {}: {error}", path.display()));
        let taken = || Error::input(format!("another process is training {}", folder.display()));
        let lease = match file.try_lock() {
            Ok(()) => None,
            Err(TryLockError::WouldBlock) => return Err(taken()),
            Err(TryLockError::Error(error)) if means_no_locks(&error) => {
                Some(Lease::take(&path).map_err(failure)?.ok_or_else(taken)?)
            }
            Err(TryLockError::Error(error)) => return Err(failure(error)),
        };
        let held = Arc::new(Held { folder: folder.to_owned(), file: Handle::from_file(file).map_err(failure)? });
        all_held().push(Arc::clone(&held));
        Ok(Self { held, _lease: lease })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        all_held().retain(|held| !Arc::ptr_eq(held, &self.held));
    }
}

pub fn has_been_locked(folder: &Path) -> bool {
    folder.join(LOCK).exists()
}

/// Refuses a path into a folder that this process has locked, once that folder is no longer there.
pub fn check_in_place(path: &Path) -> Result<()> {
    let around: Vec<_> = all_held().iter().filter(|held| path.starts_with(&held.folder)).cloned().collect();
    for Held { folder, file } in around.iter().map(Arc::as_ref) {
        let is_gone = match Handle::from_path(folder.join(LOCK)) {
            Ok(found) => found != *file,
            Err(error) => matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory),
        };
        if is_gone {
            return Err(Error::failure(format!(
                "{}, or its {LOCK}, has been moved, replaced or deleted, so nothing more is written there; \
                 if it was moved, continue with --run and its new place",
                folder.display()
            )));
        }
    }
    Ok(())
}

/// Lustre can be mounted without locks, and NFS can run without its lock daemon.
fn means_no_locks(error: &io::Error) -> bool {
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ENOLCK) {
        return true;
    }
    error.kind() == io::ErrorKind::Unsupported
}

fn all_held() -> MutexGuard<'static, Vec<Arc<Held>>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::store;

    #[test]
    fn what_takes_the_place_of_a_locked_folder_is_left_alone() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("run");
        let file = folder.join("file");
        let lock = Lock::take(&folder).unwrap();
        std::fs::rename(&folder, scratch.path().join("moved")).unwrap();
        assert!(create_folder(&folder).is_err());

        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join(LOCK), "").unwrap();
        std::fs::write(&file, "theirs").unwrap();
        assert!(store::write_atomically(&file, b"ours").is_err());
        assert!(store::rename(&file, &folder.join("other")).is_err());
        assert!(store::remove(&file).is_err());
        assert_eq!(store::read(&file).unwrap(), b"theirs");

        drop(lock);
        assert_eq!(store::remove(&file), Ok(()));
    }

    #[test]
    fn a_file_system_without_locks_is_no_failure() {
        let errors = [libc::ENOLCK, libc::ENOSYS, libc::EIO].map(io::Error::from_raw_os_error);
        assert_eq!(errors.map(|error| means_no_locks(&error)), [true, true, false]);
    }
}
