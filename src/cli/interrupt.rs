//! Signals, for the commands that have something to save. Any other command simply ends on them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::terminal::Terminal;
use crate::commands::{Caller, Message};
use crate::{Error, Result, Stop};

/// `timeout` sends its signal twice in a row, which is not a person pressing Ctrl-C again.
const ECHO: Duration = Duration::from_millis(50);

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

static WAS_CTRL_C: AtomicBool = AtomicBool::new(false);

/// A handle that Ctrl-C, SIGTERM and SIGHUP stop. A second Ctrl-C exits at once. A second SIGTERM changes nothing, as
/// schedulers send several.
pub fn watch_for_interruption(terminal: Terminal) -> Result<Stop> {
    let flag = Arc::new(AtomicBool::new(false));
    let stop = Stop::from(Arc::clone(&flag));
    let handle = stop.clone();
    let mut first = None;
    let on_ctrl_c = move || {
        WAS_CTRL_C.store(true, Ordering::Relaxed);
        handle.request();
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            terminal.tell(Message::Warning("stopped at once; what was not saved yet is lost".to_owned()));
            // An ordinary exit would unload a GPU's driver while other threads are inside it.
            signal_hook::low_level::exit(INTERRUPTED);
        }
    };
    let failed = |error: Error| error.at("cannot watch for interruptions");
    ctrlc::set_handler(on_ctrl_c).map_err(Error::other).map_err(failed)?;
    // ctrlc could catch SIGTERM too, but it would then catch SIGHUP even under `nohup`.
    for signal in [SIGTERM].into_iter().chain(hangup()) {
        signal_hook::flag::register(signal, Arc::clone(&flag)).map_err(Error::other).map_err(failed)?;
    }
    Ok(stop)
}

/// The signal of a closed terminal, unless `nohup` has asked to ignore it.
#[cfg(unix)]
#[expect(unsafe_code, reason = "signal-hook cannot tell whether a signal is ignored")]
fn hangup() -> Option<i32> {
    // SAFETY: all zeros are a valid `sigaction`. With no new action, the call only writes the present one into it.
    let present = unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut present);
        present
    };
    (present.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(not(unix))]
fn hangup() -> Option<i32> {
    None
}

/// Ends the program as its signal would have, so that a script does not take half of the work for all of it.
pub fn die_of_signal() {
    let signal = if WAS_CTRL_C.load(Ordering::Relaxed) { SIGINT } else { SIGTERM };
    signal_hook::low_level::emulate_default_handler(signal).ok();
}

/// Lets a write beyond `ulimit -f` fail like one on a full disk. Its signal would end the program without a word.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).ok();
}
