//! Game records: the program's own JSON Lines, and the files of other programs.
//! `docs/reference/records.md` describes them.

#[cfg(test)]
mod annotation_tests;
mod compression;
mod draft;
mod format;
mod json;
mod notes;
mod openings;
mod othello;
mod pgn;
mod psq;
mod puzzle;
mod reader;
mod sgf;
mod t1;
#[cfg(test)]
mod tests;
mod text;
mod transcript;
mod variations;
mod writer;

use std::fmt::Display;

pub use encoding_rs::Encoding as TextEncoding;
pub use format::is_own_format;
pub use json::{RESULTS, describe, verdict};
pub use notes::{Note, Notes, Tag};
pub use openings::read_openings;
pub use pgn::{WrittenMove, score_sheet};
pub use puzzle::{Puzzle, read_puzzles};
pub use reader::{Given, Reader, STANDARD_INPUT};
pub use text::encoding;
pub use variations::Variation;
pub use writer::{encode, encode_natively, write};

use self::draft::Draft;
use self::text::Text;
use crate::game::{Action, Point, Position, Registry, Rules, Value};
use crate::games::GomokuRule;
use crate::{Error, Result, referee};

/// The [reason](Record::reason) of a game that its loser has given up.
pub const RESIGNED: &str = "resigned";

/// A game whose moves have been checked.
#[derive(Clone)]
pub struct Record {
    pub rules: Rules,
    pub actions: Vec<Action>,
    /// One for each side, the first side's first. A name that is not known is empty.
    pub players: Vec<String>,
    /// The result that the file claims, such as by a resignation. Only a duel has one.
    pub declared: Option<Value>,
    /// Why it was declared.
    pub reason: Option<String>,
    /// The stones that the players of a finished game have agreed to be dead. With `None` a referee finds them.
    pub dead: Option<Vec<Point>>,
    /// Whether its file might as well hold another game.
    pub is_guessed: bool,
    /// When it was played, in the words of its file.
    pub date: Option<String>,
    /// What its file says of it beside the fields above, such as the event, the rules and the margin.
    pub tags: Vec<Tag>,
    /// The comments and marks of the main line.
    pub notes: Notes,
    /// Only a reader that is [asked to](Given::annotations) finds these, the tags and the notes.
    pub variations: Vec<Variation>,
    /// What reading its file has left out, or may have got wrong.
    pub warnings: Vec<Error>,
}

impl Record {
    pub fn new(rules: &Rules, actions: Vec<Action>) -> Self {
        Self {
            rules: rules.clone(),
            actions,
            players: vec![String::new(); rules.players()],
            declared: None,
            reason: None,
            dead: None,
            is_guessed: false,
            date: None,
            tags: Vec::new(),
            notes: Notes::new(),
            variations: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Reads one line of JSON, which is a game of `default` if it names none.
    pub fn parse(line: &str, registry: &Registry, default: Option<&Rules>) -> Result<Self> {
        let draft = json::parse(line)?;
        let mut record = draft.check(reader::named_rules(draft.game.as_deref(), registry, default)?)?;
        draft.add_notes(&mut record);
        for Variation { moves, declared, notes } in draft.variations.lines {
            let moves = record.rules.parse_moves(&moves).map_err(|error| error.at("a variation"))?;
            record.variations.push(Variation { moves, declared, notes });
        }
        Ok(record)
    }

    /// Reads moves that are separated by spaces, commas or nothing.
    pub fn from_moves(rules: &Rules, moves: &str) -> Result<Self> {
        Ok(Self::new(rules, transcript::parse(rules, transcript::words(moves))?))
    }

    /// This game with dead stones of these `names`, each of which stands for its whole chain.
    pub fn with_dead(self, names: &[String]) -> Result<Self> {
        let end = self.rules.after(&self.actions);
        if !end.turn().is_over() && !names.is_empty() {
            return Err(Error::input("stones can only be dead at the end of the game"));
        }
        let picture = end.picture();
        let dead = names.iter().map(|name| picture.labelled(name)).collect::<Result<Vec<_>>>()?;
        end.with_dead(&dead)?;
        Ok(Self { dead: end.turn().is_over().then_some(dead), ..self })
    }

    /// This game with its dead stones known, so that no referee has to find them again.
    #[must_use]
    pub fn settled(self) -> Self {
        let count = self.rules.removes_dead_stones().then(|| self.position().picture().count).flatten();
        Self { dead: count.map(|count| count.dead), ..self }
    }

    /// The last position, with any dead stones marked.
    pub fn position(&self) -> Position {
        let position = self.rules.after(&self.actions);
        let agreed = self.dead.as_ref().and_then(|dead| position.with_dead(dead).ok());
        agreed.unwrap_or_else(|| referee::settle(&position))
    }

    /// The board's verdict, or else what is declared. Where the players agree on dead stones, their word comes first.
    pub fn result(&self) -> Option<Value> {
        let counted_by_players = self.declared.filter(|_| self.rules.removes_dead_stones());
        counted_by_players.or_else(|| self.position().result()).or(self.declared)
    }

    /// Whether it has any variation, note or tag.
    pub fn is_annotated(&self) -> bool {
        !self.variations.is_empty() || self.has_notes() || !self.tags.is_empty()
    }

    fn has_notes(&self) -> bool {
        !self.notes.is_empty() || self.variations.iter().any(|variation| !variation.notes.is_empty())
    }

    fn warn(&mut self, warning: impl Display) {
        self.warnings.push(Error::input(warning));
    }

    /// The two players' names, each fit to stand on a line of its own, and `unknown` for one that is empty.
    fn names_or(&self, unknown: &str) -> [String; 2] {
        [0, 1]
            .map(|side| &self.players[side])
            .map(|name| if name.is_empty() { unknown } else { name }.replace(char::is_control, " "))
    }
}

/// The GAME string with what a file states about a game of Gomoku.
fn gomoku_name([cols, rows]: [usize; 2], rule: Option<GomokuRule>) -> String {
    let board = if cols == rows { format!("size={cols}") } else { format!("rows={rows},cols={cols}") };
    let rule = rule.map(|rule| format!(",rule={}", rule.name())).unwrap_or_default();
    format!("gomoku:{board}{rule}")
}

/// As Gomocup calls its leagues.
fn league(rule: GomokuRule) -> String {
    let (initial, rest) = rule.name().split_at(1);
    initial.to_ascii_uppercase() + rest
}
