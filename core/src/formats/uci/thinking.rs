//! One `go`: what ends it, and what it reports.

use crate::host::Instant;
use std::cell::Cell;
use std::time::Duration;

use crossbeam::channel::TryRecvError;

use super::options::EngineOptions;
use crate::eval::Wdl;
use crate::formats::clock::{Allowance, Clock};
use crate::formats::{Link, centipawns, first_word};
use crate::game::{Action, Position, Side};
use crate::search::{Limits, SearchResult, Watcher};

/// Without `movestogo`, the clock is shared out among this many moves.
const MOVES_TO_GO: u32 = 30;

/// A search ends when this many commands are waiting for it.
const MOST_DEFERRED: usize = 256;

pub struct Thinking<'a, 'b> {
    link: &'a Link<'b>,
    options: &'a EngineOptions,
    position: &'a Position,
    began: Instant,
    /// This move's time, counted from `go` or `ponderhit`.
    allowance: Allowance,
    visits: Option<usize>,
    /// Whether the answer has to wait for `stop` or `ponderhit`.
    is_open: Cell<bool>,
    /// The deadline that `ponderhit` has set.
    deadline: Cell<Option<Instant>>,
    is_stopped: Cell<bool>,
}

/// What is known of one of the best moves.
struct Variation<'a> {
    line: &'a [Action],
    value: Option<f32>,
    wdl: Option<Wdl>,
    mate: Option<i32>,
}

impl<'a, 'b> Thinking<'a, 'b> {
    /// For the `words` that follow `go`.
    pub fn new(words: &[&str], position: &'a Position, options: &'a EngineOptions, link: &'a Link<'b>) -> Self {
        let number = |key: &str| {
            let value = words.iter().skip_while(|&&word| word != key).nth(1)?;
            value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs())
        };
        let is_white = position.turn().mover() == Some(Side::First);
        let time = |key: &str| number(key).map(Duration::from_millis);
        let clock = Clock {
            move_limit: time("movetime"),
            main_time: time(if is_white { "wtime" } else { "btime" }),
            moves_to_go: number("movestogo").map_or(MOVES_TO_GO, |moves| moves.try_into().unwrap_or(u32::MAX)),
            increment: time(if is_white { "winc" } else { "binc" }).unwrap_or_default(),
            margin: options.overhead,
            ..Clock::UNLIMITED
        };
        let visits = number("nodes").into_iter().chain(number("depth").map(visits_for)).min();
        Self {
            link,
            options,
            position,
            began: Instant::now(),
            allowance: if words.contains(&"infinite") { Allowance::default() } else { clock.allowance() },
            visits: visits.map(|visits| visits as usize),
            is_open: Cell::new(words.contains(&"infinite") || words.contains(&"ponder")),
            deadline: Cell::new(None),
            is_stopped: Cell::new(false),
        }
    }

    pub fn limits(&self) -> Limits<'_> {
        let is_open = self.is_open.get();
        let allowance = if is_open { Allowance::default() } else { self.allowance };
        Limits {
            visits: self.visits,
            bytes: self.options.bytes,
            overrides_default: is_open || allowance.usual.is_some() || self.visits.is_some(),
            threads: self.options.threads.as_ref(),
            watcher: Some(self),
            ..allowance.limits(self.began)
        }
    }

    /// Returns once the manager allows an answer.
    pub fn wait(&self) {
        while !self.wants_answer() && self.is_open.get() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn obey(&self, line: String) {
        match first_word(&line).0 {
            "isready" => self.is_stopped.set(self.link.say("readyok").is_err()),
            "stop" => self.is_stopped.set(true),
            "ponderhit" if self.is_open.replace(false) => {
                let time = self.allowance.usual.or(self.visits.is_none().then_some(Duration::ZERO));
                self.deadline.set(time.and_then(|time| Instant::now().checked_add(time)));
            }
            command => {
                let mut deferred = self.link.deferred.borrow_mut();
                self.is_stopped.set(command == "quit" || deferred.len() >= MOST_DEFERRED);
                deferred.push_back(line);
            }
        }
    }

    fn info(&self, rank: usize, Variation { line, value, wdl, mate }: Variation<'_>, nodes: usize) -> String {
        let mut info = format!("info depth {}", line.len());
        if self.options.lines > 1 {
            info += &format!(" multipv {rank}");
        }
        match (mate, value) {
            (Some(plies), _) => info += &format!(" score mate {}", (plies + plies.signum()) / 2),
            (None, Some(value)) => info += &format!(" score cp {}", centipawns(value)),
            (None, None) => {}
        }
        if let Some(wdl) = wdl.filter(|_| self.options.shows_wdl) {
            let win = (1000.0 * wdl.win).round() as u32;
            let not_lost = (1000.0 * (wdl.win + wdl.draw)).round().min(1000.0) as u32;
            info += &format!(" wdl {win} {} {}", not_lost.saturating_sub(win), 1000 - not_lost);
        }
        let time = self.began.elapsed().as_millis();
        format!("{info} nodes {nodes} time {time} pv {}", self.position.line_names(line).join(" "))
    }
}

impl Watcher for Thinking<'_, '_> {
    fn wants_answer(&self) -> bool {
        // What follows a deferred `go` is meant for that one.
        let is_go = |line: &String| first_word(line).0 == "go";
        let is_mine = || self.is_open.get() || !self.link.deferred.borrow().iter().any(is_go);
        while !self.is_stopped.get() && is_mine() {
            match self.link.input.try_recv() {
                Ok(line) => self.obey(line),
                Err(TryRecvError::Disconnected) if self.is_open.get() => self.is_stopped.set(true),
                Err(_) => break,
            }
        }
        self.is_stopped.get() || self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn hear(&self, so_far: &SearchResult) {
        let line = if so_far.line.is_empty() { std::slice::from_ref(&so_far.action) } else { &so_far.line };
        let best = Variation { line, value: so_far.value, wdl: so_far.wdl, mate: so_far.mate };
        let others =
            so_far.candidates.iter().filter(|candidate| candidate.action != so_far.action).map(|candidate| Variation {
                line: &candidate.line,
                value: Some(candidate.value),
                wdl: Some(candidate.wdl),
                mate: candidate.mate,
            });
        for (rank, variation) in (1..=self.options.lines).zip(std::iter::once(best).chain(others)) {
            if self.link.say(&self.info(rank, variation, so_far.simulations)).is_err() {
                self.is_stopped.set(true);
            }
        }
    }
}

/// A tree search has no depth, so each ply that is asked for doubles its visits.
fn visits_for(depth: u64) -> u64 {
    16 << depth.min(20)
}
