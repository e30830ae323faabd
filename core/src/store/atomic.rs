//! The one way in which a file is written.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

/// How the name of a file that is still being written begins and ends.
pub(super) const UNFINISHED: &str = ".tmp";

/// Writes, syncs, closes and renames, so that a reader on any machine finds the old file or the whole new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = &if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Unlike the library's default, this gives the file the usual permissions.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).suffix(UNFINISHED).make_in(folder, create)?;
        file.write_all(bytes)?;
        #[cfg(any(test, feature = "testing"))]
        faults::strike(path)?;
        file.as_file().sync_all()?;
        file.into_temp_path().persist(path)?;
        // After a power cut, a checkpoint must not be there without its shards. Not every system can sync a folder.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    };
    write().map_err(|error| Error::unwritable(path, error))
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
