//! One search: how an analysis board stops it, and what the board is shown.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::formats::{Link, centipawns, first_word};
use crate::game::{Action, Position};
use crate::search::{SearchResult, Watcher};

/// A manager allows about a second after `END`, and a script that has sent it early still wants a good move.
const TIME_AFTER_END: Duration = Duration::from_millis(500);

/// The lines that are read ahead during a search.
const MOST_DEFERRED: usize = 10_000;

/// The commands that begin a search, or after which none follows.
const SEARCHES_AND_END: [&str; 6] = ["BEGIN", "TURN", "BOARD", "SWAP2BOARD", "YXNBEST", "END"];

pub struct Thinking<'a, 'b> {
    link: &'a Link<'b>,
    position: &'a Position,
    /// The deadline that `STOP` or `END` has set.
    deadline: Cell<Option<Instant>>,
    /// Whether a later search has been asked for. A stop that follows is meant for that one.
    is_superseded: Cell<bool>,
}

impl<'a, 'b> Thinking<'a, 'b> {
    pub fn new(link: &'a Link<'b>, position: &'a Position) -> Self {
        let is_superseded = link.deferred.borrow().iter().any(|line| supersedes(line));
        Self { link, position, deadline: Cell::new(None), is_superseded: Cell::new(is_superseded) }
    }

    /// A `MESSAGE` for each of up to `count` of the best moves.
    pub fn messages(&self, result: &SearchResult, count: usize) -> Vec<String> {
        let ranked = (1..=count).zip(&result.candidates);
        ranked
            .map(|(rank, candidate)| {
                let score = match candidate.mate {
                    Some(plies) => format!("{}M{}", if plies > 0 { '+' } else { '-' }, plies.abs()),
                    None => centipawns(candidate.value).to_string(),
                };
                format!("MESSAGE ({rank}) {score} | {} visits | {}", candidate.visits, self.line(&candidate.line))
            })
            .collect()
    }

    fn line(&self, actions: &[Action]) -> String {
        self.position.line_names(actions).join(" ")
    }
}

impl Watcher for Thinking<'_, '_> {
    fn wants_answer(&self) -> bool {
        let mut deferred = self.link.deferred.borrow_mut();
        while deferred.len() < MOST_DEFERRED
            && !self.is_superseded.get()
            && let Ok(line) = self.link.input.try_recv()
        {
            self.is_superseded.set(supersedes(&line));
            match line.to_ascii_uppercase().as_str() {
                "YXSTOP" | "STOP" => self.deadline.set(Some(Instant::now())),
                "END" => {
                    self.deadline.set(self.deadline.get().or(Some(Instant::now() + TIME_AFTER_END)));
                    deferred.push_back(line);
                }
                "" => {}
                _ => deferred.push_back(line),
            }
        }
        self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn hear(&self, _: &SearchResult) {}
}

fn supersedes(line: &str) -> bool {
    SEARCHES_AND_END.iter().any(|command| command.eq_ignore_ascii_case(first_word(line).0))
}
