//! The options that the engine declares.

use std::time::Duration;

use rayon::ThreadPool;

use crate::formats::clock::SAFETY_MARGIN;
use crate::formats::thread_pool;
use crate::search::Limits;

const MAX_THREADS: usize = 1024;
const MAX_MEGABYTES: usize = 1 << 20;
const MAX_OVERHEAD: usize = 60_000;
const MAX_LINES: usize = 256;

pub struct EngineOptions {
    /// `None` leaves those of the command line.
    pub threads: Option<ThreadPool>,
    /// The memory of the tree.
    pub bytes: Option<usize>,
    /// What is kept back from each move's time.
    pub overhead: Duration,
    /// How many of the best moves are reported.
    pub lines: usize,
    /// Whether `bestmove` names the reply that is expected.
    pub ponders: bool,
    pub shows_wdl: bool,
}

impl Default for EngineOptions {
    fn default() -> Self {
        Self { threads: None, bytes: None, overhead: SAFETY_MARGIN, lines: 1, ponders: false, shows_wdl: false }
    }
}

impl EngineOptions {
    /// The lines that answer `uci`. Some managers set `SyzygyPath` whether or not the user has tablebases, and fail if
    /// it is unknown; it has no effect.
    pub fn declaration() -> String {
        let spin = |name: &str, default: usize, min: usize, max: usize| {
            format!("option name {name} type spin default {default} min {min} max {max}")
        };
        let check = |name: &str| format!("option name {name} type check default false");
        [
            spin("Threads", rayon::current_num_threads(), 1, MAX_THREADS),
            spin("Hash", Limits::USUAL_BYTES >> 20, 1, MAX_MEGABYTES),
            spin("Move Overhead", SAFETY_MARGIN.as_millis() as usize, 0, MAX_OVERHEAD),
            spin("MultiPV", 1, 1, MAX_LINES),
            check("Ponder"),
            check("UCI_ShowWDL"),
            "option name SyzygyPath type string default <empty>".to_owned(),
        ]
        .join("\n")
    }

    /// Obeys what follows `setoption`. `None` if that is no option with a value of its type.
    pub fn set(&mut self, arguments: &str) -> Option<()> {
        let arguments = arguments.to_ascii_lowercase();
        let setting = arguments.strip_prefix("name")?;
        let (name, value) = setting.split_once(" value").unwrap_or((setting, ""));
        let number = || value.trim().parse::<usize>().ok();
        match name.trim() {
            "threads" => self.threads = thread_pool(number()?),
            "hash" => self.bytes = Some(number()?.clamp(1, MAX_MEGABYTES) << 20),
            "move overhead" => self.overhead = Duration::from_millis(number()?.min(MAX_OVERHEAD) as u64),
            "multipv" => self.lines = number()?.clamp(1, MAX_LINES),
            "ponder" => self.ponders = value.trim().parse().ok()?,
            "uci_showwdl" => self.shows_wdl = value.trim().parse().ok()?,
            "syzygypath" => {}
            _ => return None,
        }
        Some(())
    }
}
