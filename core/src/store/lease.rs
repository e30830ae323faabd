//! A lock for a file system that has none: its holder keeps changing a file, and a newcomer watches that for a while.
//! Each goes by its own clock, so no two clocks have to agree.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use crossbeam::channel::{self, RecvTimeoutError, Sender};

use crate::joining::JoinOnDrop;

/// The time between two changes of the file.
const BEAT: Duration = Duration::from_millis(if cfg!(test) { 100 } else { 500 });

/// A holder that has missed so many beats has died.
const MISSED_BEATS: u32 = 10;

pub struct Lease {
    /// Dropping it ends the thread.
    _holding: Sender<()>,
    /// The last field, since the thread ends only after the sender has been dropped.
    _thread: JoinOnDrop,
}

impl Lease {
    /// `None` if another process holds the file.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let found = fs::read(path)?;
        if !found.is_empty() && changes_from(path, &found, MISSED_BEATS)? {
            return Ok(None);
        }
        // Of several that claim it at once, the last to write wins.
        let claim = format!("{} {:?}", std::process::id(), SystemTime::now());
        fs::write(path, &claim)?;
        if changes_from(path, claim.as_bytes(), 1)? {
            return Ok(None);
        }
        let (holding, released) = channel::bounded(0);
        let path = path.to_owned();
        let mut thread = JoinOnDrop::default();
        thread.spawn("lease", move || hold(path, &claim, || released.recv_timeout(BEAT)))?;
        Ok(Some(Self { _holding: holding, _thread: thread }))
    }
}

fn changes_from(path: &Path, text: &[u8], beats: u32) -> io::Result<bool> {
    for _ in 0..beats {
        thread::sleep(BEAT);
        if fs::read(path)? != text {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Writes over the file without emptying it first, since an empty one is free. A lost beat is made up by the next.
fn hold(path: PathBuf, claim: &str, wait: impl Fn() -> Result<(), RecvTimeoutError>) {
    let open = || fs::File::options().write(true).open(&path);
    for beat in 0_u64.. {
        open().and_then(|mut file| io::Write::write_all(&mut file, format!("{claim} {beat}").as_bytes())).ok();
        if wait() != Err(RecvTimeoutError::Timeout) {
            break;
        }
    }
    open().and_then(|file| file.set_len(0)).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_is_refused_while_it_is_held_and_free_once_its_holder_has_ended_or_died() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let first = Lease::take(file.path()).unwrap();
        assert!(first.is_some() && Lease::take(file.path()).unwrap().is_none());
        drop(first);
        assert!(fs::read(file.path()).unwrap().is_empty());

        fs::write(file.path(), "a holder that was killed").unwrap();
        assert!(Lease::take(file.path()).unwrap().is_some());
    }
}
