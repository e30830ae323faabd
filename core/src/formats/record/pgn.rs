//! Chess games in Portable Game Notation.

use super::{Draft, Record, Text};
use crate::formats::game_of;
use crate::game::Value;
use crate::games::Chess;
use crate::{Error, Result};

const RESULTS: [&str; 3] = ["1-0", "1/2-1/2", "0-1"];
const NO_RESULT: &str = "*";
const UNKNOWN: &str = "?";

/// What the tag `Variant` may say of ordinary chess.
const ORDINARY: [&str; 5] = ["", "standard", "chess", "normal", "from position"];

const LINE_WIDTH: usize = 79;

pub fn read(text: &mut Text<'_>) -> Option<Result<Draft>> {
    let (mut tags, mut moves, mut ending, mut depth) = (Vec::new(), Vec::new(), None, 0_usize);
    while let Some(byte) = text.peek().filter(|&byte| ending.is_none() && (byte != b'[' || moves.is_empty())) {
        if is_in_word(byte) {
            match text.take_while(is_in_word).replace('½', "1/2") {
                _ if depth > 0 => {}
                word if word == NO_RESULT || RESULTS.contains(&word.as_str()) => ending = Some(word),
                word => moves.extend(bare_move(&word).map(str::to_owned)),
            }
            continue;
        }
        text.next_byte();
        match byte {
            b'[' => {
                let (key, value) = tag(text);
                // A tag that comes again begins the next game, after one with neither moves nor an ending.
                if tags.iter().any(|(earlier, _)| *earlier == key) && ["Event", "White"].contains(&key.as_str()) {
                    tags.clear();
                }
                tags.push((key, value));
            }
            b'{' => text.skip_while(|byte| byte != b'}'),
            b';' | b'%' => text.skip_while(|byte| !b"\r\n".contains(&byte)),
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if tags.is_empty() && moves.is_empty() && ending.is_none() {
        return None;
    }
    let value = |wanted: &str| tags.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|tag| tag.1.as_str());
    if let Some(variant) = value("Variant").filter(|name| !ORDINARY.contains(&name.to_lowercase().as_str())) {
        return Some(Err(Error::input(format!("the variant `{variant}` is not supported"))));
    }
    Some(Ok(Draft {
        game: Some(format!("chess:fen={}", value("FEN").unwrap_or(Chess::USUAL_START))),
        moves,
        players: ["White", "Black"]
            .map(|key| value(key).filter(|&name| name != UNKNOWN).unwrap_or_default().to_owned()),
        declared: value("Result").into_iter().chain(ending.as_deref()).find_map(|word| Value::read(word, RESULTS)),
        ..Draft::default()
    }))
}

/// An annotation such as `$14` parts from its move at the `$`, and is then dropped like any bare number.
fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !byte.is_ascii_control() && !b"[]{}();%$".contains(&byte)
}

/// The move in a word such as `12...Nf6`; `None` for a number or a sign of judgement. A null move, `--`, stays, to be
/// refused as illegal.
fn bare_move(word: &str) -> Option<&str> {
    let word = word.trim_end_matches("e.p.");
    let bare = word.rsplit(['.', '…']).next()?;
    Some(bare)
        .filter(|bare| bare.contains(|c: char| c.is_ascii_alphabetic()) || bare.starts_with("0-0") || *bare == "--")
}

/// Reads what follows a `[`. A name may hold quotes that nobody has escaped, so the value ends at a quote before `]`.
fn tag(text: &mut Text<'_>) -> (String, String) {
    let (key, mut value) = (text.take_while(|byte| !b"\"]\n".contains(&byte)), Vec::new());
    text.next_if(|byte| byte == b'"');
    while let Some(byte) = text.next_if(|byte| byte != b'\n') {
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
    (key.trim().to_owned(), String::from_utf8_lossy(&value).into_owned())
}

pub fn write(record: &Record) -> Result<String> {
    let chess = game_of(&record.rules, Chess::from_options)?;
    let ([white, black], result) =
        (record.names_or(UNKNOWN), record.result().map_or(NO_RESULT, |value| value.word(RESULTS)));
    let fen = chess.start_fen();
    let roster = [
        ("Event", UNKNOWN),
        ("Site", UNKNOWN),
        ("Date", "????.??.??"),
        ("Round", UNKNOWN),
        ("White", &white),
        ("Black", &black),
        ("Result", result),
    ];
    let tags = roster.into_iter().chain(fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen)]));
    let mut lines: Vec<_> =
        tags.map(|(key, value)| format!("[{key} \"{}\"]", value.replace('\\', "\\\\").replace('"', "\\\""))).collect();
    lines.push(String::new());
    let mut line = String::new();
    for word in chess.movetext(&record.actions).iter().map(String::as_str).chain([result]) {
        if line.len() + word.len() >= LINE_WIDTH {
            lines.push(std::mem::take(&mut line));
        }
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    Ok(format!("{}\n{line}\n\n", lines.join("\n")))
}
