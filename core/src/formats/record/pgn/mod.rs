//! Chess games in Portable Game Notation.

mod annotations;
mod write;

use self::annotations::Annotations;
pub use self::write::{WrittenMove, score_sheet, write};
use super::notes::{is_among, value_of};
use super::{Draft, Given, Text, othello};
use crate::game::Value;
use crate::games::Chess;
use crate::{Error, Result};

const RESULTS: [&str; 3] = ["1-0", "1/2-1/2", "0-1"];
const NO_RESULT: &str = "*";
const UNKNOWN: &str = "?";

/// The result of a game that both players have lost.
const DOUBLE_FORFEIT: &str = "0-0";

/// The key of a mark that is a numeric annotation glyph, such as `$14`.
const GLYPH: &str = "NAG";

/// The tags that are written from a record's other fields.
const DERIVED_TAGS: [&str; 6] = ["Date", "White", "Black", "Result", "SetUp", "FEN"];

/// What the tag `Variant` may say of ordinary chess.
const ORDINARY: [&str; 5] = ["", "standard", "chess", "normal", "from position"];

/// A game has each of these tags once, so a second one begins the next game.
const SINGLE_TAGS: [&str; 8] = ["Event", "Site", "Date", "Round", "White", "Black", "Result", "FEN"];

const OPEN_COMMENT: &str = "a comment has no closing `}`";

/// The text of one game.
#[derive(Default)]
struct GameText {
    tags: Vec<(String, String)>,
    moves: Vec<String>,
    /// The result or the `*` after the moves.
    ending: Option<&'static str>,
    open_variations: usize,
    /// If they are wanted.
    annotations: Option<Annotations>,
    has_open_comment: bool,
    /// The move numbers, each with the plies that came before it.
    numbers: Vec<(usize, usize)>,
}

pub fn read(text: &mut Text<'_>, given: &Given) -> Option<Result<Draft>> {
    let game = GameText::read(text, given.annotations.then(Annotations::default));
    let is_empty = game.tags.is_empty() && game.moves.is_empty() && game.ending.is_none();
    if is_empty {
        return game.has_open_comment.then(|| Err(Error::input(OPEN_COMMENT)));
    }
    Some(game.draft())
}

/// A game from the WTHOR database, whose moves end without a result, or with the discs of both sides.
pub fn read_othello(text: &mut Text<'_>) -> Option<Result<Draft>> {
    let mut game = GameText::read(text, None);
    if game.tags.is_empty() && game.moves.is_empty() {
        return None;
    }
    game.ending.get_or_insert(NO_RESULT);
    game.numbers.clear();
    let result = game.tag("Result").map(str::to_owned);
    Some(game.draft().map(|draft| othello::from_pgn(draft, result.as_deref())))
}

impl GameText {
    fn read(text: &mut Text<'_>, annotations: Option<Annotations>) -> Self {
        let mut game = Self { annotations, ..Self::default() };
        let mut begins_line = true;
        while game.ending.is_none()
            && let Some(byte) = text.peek()
        {
            if byte == b'[' && game.ends_before_tag(text.ahead()) {
                break;
            }
            let is_escape = byte == b'%' && begins_line;
            begins_line = is_line_end(byte) || (begins_line && byte.is_ascii_whitespace());
            if is_in_word(byte) {
                game.add_word(&text.take_while(is_in_word));
                continue;
            }
            text.next_byte();
            if is_escape {
                text.skip_while(|byte| !is_line_end(byte));
            } else {
                game.add_punctuation(byte, text);
            }
            if game.has_open_comment {
                break;
            }
        }
        // As the last word of such a game it is the result, and no castling.
        if game.ending.is_none() && game.tag("Result") == Some(DOUBLE_FORFEIT) {
            game.ending = game.moves.pop_if(|last| last == DOUBLE_FORFEIT).map(|_| NO_RESULT);
        }
        game
    }

    /// Follows a `byte` outside words, and reads from the `text` what it begins.
    fn add_punctuation(&mut self, byte: u8, text: &mut Text<'_>) {
        match byte {
            b'[' => self.tags.push(tag(text)),
            b'{' => {
                let (comment, is_closed) = braced_comment(text);
                self.has_open_comment = !is_closed;
                self.annotate(|annotations, main| annotations.add_comment(&text.decode(&comment), main));
            }
            b';' => {
                let comment = text.bytes_while(|byte| !is_line_end(byte));
                self.annotate(|annotations, main| annotations.add_comment(&text.decode(&comment), main));
            }
            b'$' => {
                let number = text.take_while(|byte| byte.is_ascii_digit());
                self.annotate(|annotations, main| annotations.add_glyph(&number, main));
            }
            b'(' => {
                self.open_variations += 1;
                self.annotate(Annotations::open_variation);
            }
            b')' => {
                self.open_variations = self.open_variations.saturating_sub(1);
                self.annotate(|annotations, _| annotations.close_variation());
            }
            _ => {}
        }
    }

    fn annotate(&mut self, add: impl FnOnce(&mut Annotations, &[String])) {
        if let Some(annotations) = &mut self.annotations {
            add(annotations, &self.moves);
        }
    }

    fn add_word(&mut self, word: &str) {
        if self.open_variations == 0 {
            self.add_to_main_line(word);
        } else if let Some(name) = bare_move(word) {
            self.annotate(|annotations, _| annotations.play(name));
        }
        self.annotate(|annotations, main| annotations.add_sign(word, main));
    }

    /// The result may be joined to the last move.
    fn add_to_main_line(&mut self, word: &str) {
        let word = word.replace('½', "1/2").replace('–', "-");
        let word = if word == "1/2" { RESULTS[1] } else { &word };
        let number = word.split_once('.').and_then(|(number, _)| number.parse().ok());
        self.numbers.extend(number.map(|number| (number, self.moves.len())));
        self.ending = RESULTS.into_iter().chain([NO_RESULT]).find(|ending| word.ends_with(ending));
        let rest = &word[..word.len() - self.ending.map_or(0, str::len)];
        self.moves.extend(bare_move(rest).map(str::to_owned));
    }

    /// Whether the tag with which a `text` begins belongs to the next game.
    fn ends_before_tag(&self, text: &[u8]) -> bool {
        !self.moves.is_empty() || single_tag(text).is_some_and(|key| self.tag(key).is_some())
    }

    fn tag(&self, wanted: &str) -> Option<&str> {
        value_of(&self.tags, wanted)
    }

    /// Why the game may have had more moves. Bare moves, as people type them, need no ending.
    fn incompleteness(&self) -> Option<&'static str> {
        if self.has_open_comment {
            Some(OPEN_COMMENT)
        } else if self.open_variations > 0 {
            Some("a variation has no closing `)`")
        } else {
            // A position is often saved as nothing but its tags.
            let is_position = self.moves.is_empty() && self.tag("FEN").is_some();
            let needs_ending = !self.tags.is_empty() && !is_position;
            (needs_ending && self.ending.is_none()).then_some("the game is cut off before its result or `*`")
        }
    }

    /// The first move number that is higher than the moves since the number before it allow.
    fn skipping_number(&self) -> Option<usize> {
        self.numbers.array_windows().find_map(|&[(earlier, plies_then), (number, plies)]| {
            (number.saturating_sub(earlier) > (plies - plies_then).div_ceil(2)).then_some(number)
        })
    }

    fn draft(mut self) -> Result<Draft> {
        if let Some(variant) = self.tag("Variant").filter(|name| !ORDINARY.contains(&name.to_lowercase().as_str())) {
            return Err(Error::input(format!("the variant `{variant}` is not supported")));
        }
        let mut warnings = Vec::new();
        let results = [self.tag("Result"), self.ending].map(|word| Value::read(word?, RESULTS));
        if results[0].zip(results[1]).is_some_and(|(in_tag, at_end)| in_tag != at_end) {
            warnings.push(Error::input("the tag `Result` and the end of the moves disagree; the tag counts"));
        }
        if let Some(number) = self.skipping_number() {
            warnings
                .push(Error::input(format!("moves are missing before the number {number}; is a comment not closed?")));
        }
        if let Some(cause) = self.incompleteness() {
            if self.moves.is_empty() && self.tag("FEN").is_none() {
                return Err(Error::input(format!("{cause}, and it has no move")));
            }
            warnings.push(Error::input(format!(
                "{cause}; anything after its first {} plies is left out",
                self.moves.len()
            )));
        }
        let wants_tags = self.annotations.is_some();
        let annotations = self.annotations.take().unwrap_or_default();
        let is_news = |(key, value): &&(String, String)| {
            value == DOUBLE_FORFEIT || (value != UNKNOWN && !is_among(key, &DERIVED_TAGS))
        };
        let name = |key| self.tag(key).filter(|&name| name != UNKNOWN).unwrap_or_default().to_owned();
        Ok(Draft {
            game: Some(format!("chess:fen={}", self.tag("FEN").unwrap_or(Chess::USUAL_START))),
            plays_on: Some(Chess::PLAYS_ON),
            players: ["White", "Black"].map(name).into(),
            declared: results[0].or(results[1]),
            date: self.tag("Date").filter(|date| !date.is_empty() && !date.starts_with(UNKNOWN)).map(str::to_owned),
            tags: if wants_tags { self.tags.iter().filter(is_news).cloned().collect() } else { Vec::new() },
            notes: annotations.notes,
            variations: annotations.variations,
            moves: self.moves,
            warnings,
            ..Draft::default()
        })
    }
}

/// Reads what follows a `{`, and says whether that is closed. A comment that is not ends where the next game begins.
fn braced_comment(text: &mut Text<'_>) -> (Vec<u8>, bool) {
    let mut comment = Vec::new();
    loop {
        comment.extend(text.bytes_while(|byte| !b"}[".contains(&byte)));
        if single_tag(text.ahead()).is_some() {
            return (comment, false);
        }
        match text.next_byte() {
            Some(b'[') => comment.push(b'['),
            end => return (comment, end.is_some()),
        }
    }
}

/// The one of the [`SINGLE_TAGS`] with which a `text` begins.
fn single_tag(text: &[u8]) -> Option<&'static str> {
    let rest = text.strip_prefix(b"[")?;
    let begins = |key: &&str| rest.strip_prefix(key.as_bytes()).is_some_and(|rest| rest.starts_with(b" \""));
    SINGLE_TAGS.into_iter().find(begins)
}

fn is_line_end(byte: u8) -> bool {
    b"\r\n".contains(&byte)
}

/// A glyph such as `$14` parts from its move at the `$`.
fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !byte.is_ascii_control() && !b"[]{}();%$".contains(&byte)
}

/// The move in a word such as `12...Nf6`; `None` for a number or a sign of judgement. A null move, `--`, stays, to be
/// refused as illegal.
fn bare_move(word: &str) -> Option<&str> {
    let word = word.trim_end_matches("e.p.");
    let is_move =
        |text: &str| text.contains(|c: char| c.is_ascii_alphabetic()) || text.starts_with("0-0") || text == "--";
    let bare = match word.rsplit_once(['.', '…']) {
        Some((number, bare)) if !is_move(number) => bare,
        _ => word,
    };
    Some(bare).filter(|bare| is_move(bare))
}

/// Reads what follows a `[`. A name may hold quotes that nobody has escaped, so the value ends at a quote before `]`.
fn tag(text: &mut Text<'_>) -> (String, String) {
    let key = text.take_while(|byte| !b"\"]".contains(&byte) && !is_line_end(byte));
    if text.next_if(|byte| byte == b'"').is_none() {
        let (key, unquoted) = key.trim().split_once(' ').unwrap_or((&key, ""));
        return (key.to_owned(), unquoted.trim().to_owned());
    }
    let mut value = Vec::new();
    while let Some(byte) = text.next_if(|byte| !is_line_end(byte)) {
        match byte {
            b'\\' => value.extend(text.next_if(|byte| b"\"\\".contains(&byte)).or(Some(byte))),
            b'"' => {
                let gap = text.take_while(|byte| byte == b' ');
                if text.peek() == Some(b']') {
                    break;
                }
                value.extend([byte].into_iter().chain(gap.into_bytes()));
            }
            _ => value.push(byte),
        }
    }
    (key.trim().to_owned(), text.decode(&value))
}
