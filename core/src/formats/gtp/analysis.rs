//! The running commentary of Leela Zero and KataGo, which boards such as Sabaki and Lizzie draw.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crossbeam::channel::TryRecvError;

use super::engine::{Engine, Manner, argument, side};
use crate::Result;
use crate::formats::Link;
use crate::game::{Position, Side};
use crate::search::{Candidate, Limits, SearchResult, Watcher};

/// How often an analysis that has ended looks for the next command.
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Chances are whole numbers out of 10,000.
    LeelaZero,
    /// Chances run from 0 to 1, and there is a lead.
    Kata,
}

/// Reports on the position until the next command arrives.
pub fn analyze(engine: &mut Engine<'_, '_>, words: &[&str], dialect: Dialect) -> Result<String> {
    let (_, commentary) = Commentary::begin(engine, words, dialect, true)?;
    if commentary.position.turn().mover().is_some() {
        let limits = Limits { watcher: Some(&commentary), overrides_default: true, ..Limits::default() };
        commentary.say(&engine.player.choose(&commentary.position, limits)?)?;
    }
    while !commentary.is_interrupted() {
        std::thread::sleep(PAUSE);
    }
    Ok(String::new())
}

/// Reports on the search for a move, and makes that move.
pub fn generate_move(engine: &mut Engine<'_, '_>, words: &[&str], dialect: Dialect) -> Result<String> {
    let (side, commentary) = Commentary::begin(engine, words, dialect, false)?;
    let (name, result) = engine.generate_move(side, Manner { watcher: Some(&commentary), ..Manner::USUAL })?;
    result.map_or(Ok(()), |result| commentary.say(&result))?;
    Ok(format!("play {}\n", vertex(&name)))
}

struct Commentary<'a, 'b> {
    link: &'a Link<'b>,
    position: Position,
    dialect: Dialect,
    interval: Duration,
    most_moves: usize,
    /// Who will own each point, if the manager has asked.
    ownership: Option<Vec<f32>>,
    /// Whether the next command ends the search.
    is_open_ended: bool,
    last_said: Cell<Option<Instant>>,
}

impl<'a, 'b> Commentary<'a, 'b> {
    /// For `words` such as `B 50` or `interval 50 ownership true`, with times in hundredths of a second.
    fn begin(
        engine: &mut Engine<'a, 'b>,
        words: &[&str],
        dialect: Dialect,
        is_open_ended: bool,
    ) -> Result<(Side, Self)> {
        let (side, words) = side(words).map_or((engine.board.next_side(), words), |side| (side, &words[1..]));
        let value = |key: &str| words.iter().position(|&word| word == key).map(|place| &words[place + 1..]);
        let hundredths =
            value("interval").map_or(Ok(argument(words, 0).unwrap_or(0)), |rest| argument::<u32>(rest, 0))?;
        let most_moves = value("maxmoves").map_or(Ok(usize::MAX), |rest| argument(rest, 0))?;
        let wants_ownership = value("ownership").map_or(Ok(false), |rest| argument(rest, 0))?;

        let position = engine.board.with_mover(side)?;
        engine.player.prepare(&position.rules())?;
        let can_tell = wants_ownership && position.turn().mover().is_some();
        let commentary = Self {
            link: engine.link,
            ownership: can_tell.then(|| engine.player.ownership(&position)).flatten(),
            position,
            dialect,
            interval: Duration::from_millis(10) * hundredths,
            most_moves,
            is_open_ended,
            last_said: Cell::new(None),
        };
        engine.begin_response().map(|()| (side, commentary))
    }

    fn is_interrupted(&self) -> bool {
        let mut deferred = self.link.deferred.borrow_mut();
        deferred.front().is_some()
            || match self.link.input.try_recv() {
                Ok(line) => {
                    deferred.push_back(line);
                    true
                }
                Err(error) => error == TryRecvError::Disconnected,
            }
    }

    fn say(&self, result: &SearchResult) -> Result<()> {
        let candidates = result.candidates.iter().take(self.most_moves).enumerate();
        let mut parts: Vec<_> = candidates.map(|(order, candidate)| self.info(order, candidate)).collect();
        if parts.is_empty() {
            return Ok(());
        }
        if let Some(ownership) = &self.ownership {
            parts.push("ownership".to_owned());
            parts.extend(ownership.iter().map(|cell| format!("{cell:.3}")));
        }
        self.last_said.set(Some(Instant::now()));
        self.link.say(&parts.join(" "))
    }

    /// Boards look for the line at the end.
    fn info(&self, order: usize, Candidate { action, visits, prior, value, lead, line, .. }: &Candidate) -> String {
        let winrate = (1.0 + value) / 2.0;
        let chance = |share: f32| match self.dialect {
            Dialect::LeelaZero => format!("{:.0}", 10_000.0 * share),
            Dialect::Kata => format!("{share:.4}"),
        };
        let lead = lead.filter(|_| self.dialect == Dialect::Kata);
        let points = lead.map(|lead| format!(" scoreMean {lead:.2} scoreLead {lead:.2}")).unwrap_or_default();
        let line: Vec<_> = self.position.line_names(line).iter().map(|name| vertex(name)).collect();
        format!(
            "info move {} visits {visits} winrate {}{points} prior {} order {order} pv {}",
            vertex(&self.position.action_name(*action)),
            chance(winrate),
            chance(*prior),
            line.join(" ")
        )
    }
}

impl Watcher for Commentary<'_, '_> {
    /// A command that is waiting already still gets one report.
    fn wants_answer(&self) -> bool {
        self.is_open_ended && self.last_said.get().is_some() && self.is_interrupted()
    }

    fn hear(&self, so_far: &SearchResult) {
        if self.last_said.get().is_none_or(|said| said.elapsed() >= self.interval) {
            // A manager that has gone is noticed by the next response.
            self.say(so_far).ok();
            self.last_said.set(Some(Instant::now()));
        }
    }
}

/// A point in capitals, as these engines write it. A word such as `pass` stays.
fn vertex(name: &str) -> String {
    if name.ends_with(|c: char| c.is_ascii_digit()) { name.to_uppercase() } else { name.to_owned() }
}
