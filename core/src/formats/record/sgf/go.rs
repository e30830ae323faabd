//! Games of Go in SGF.

use super::annotations::is_move;
use super::main_line::{MainLine, point, rectangle};
use crate::formats::game_of;
use crate::formats::record::Draft;
use crate::formats::record::notes::is_among;
use crate::game::names::{states, with_option};
use crate::game::{Piece, Point, Position, Rules, Side};
use crate::games::{Go, GoRules, PASS, SetUp};
use crate::{Error, Result};

/// How words in `RU` begin, and the nearest rules. KataGo spells its rules out, with `scoreAREA` or `scoreTERRITORY`.
const RULES: [(GoRules, &[&str]); 3] = [
    (GoRules::Japanese, &["japan", "jp", "korea", "日本"]),
    (GoRules::Chinese, &["chin", "cn", "aga", "bga", "french", "nz", "zealand", "goe", "ing", "中国"]),
    (GoRules::TrompTaylor, &["tromp"]),
];

/// What `RU` says of [`GoRules::Area`].
const AREA_RULES: &str = "Tromp-Taylor without suicide";

const USUAL_SIZES: [usize; 3] = [9, 13, 19];

/// A game with more passes than these has probably been played under area scoring.
const MOST_JAPANESE_PASSES: usize = 8;

/// The properties that put stones on the board or take them off.
const SET_UP: [&str; 3] = ["AB", "AW", "AE"];

/// The properties that mark Black's territory and White's.
pub const TERRITORY: [&str; 2] = ["TB", "TW"];

/// Whether a game has something that only Go has. Some files of Gomoku say `KM[0]`.
pub fn shows_go(line: &MainLine) -> bool {
    let size = line.size(19).unwrap_or(0);
    let has_komi = komi(line).is_some_and(|komi| komi != 0.0 || USUAL_SIZES.contains(&size));
    let has_margin = line.value("RE").is_some_and(|result| result.ends_with(".5"));
    stated_rules(line).is_some() || stated_handicap(line) >= 2 || has_komi || has_margin
}

/// The rules of a file that states none are guessed, unless the user's `typed_game` has some.
pub fn read(mut line: MainLine, typed_game: &str) -> Result<Draft> {
    let size = line.size(19)?;
    let has_lost_stones = drop_final_set_up(&mut line);
    let handicap = take_handicap(&mut line);
    let (pieces, has_lost_moves) = take_set_up(&mut line, size)?;
    let usual_mover = usize::from(!pieces.is_empty() && pieces.iter().all(|piece| piece.side == Side::First));
    let first_move = line.turns(["B", "W"]).next().map(|(side, _)| side);
    let mover = first_move.or(line.stated_mover()).unwrap_or(usual_mover);

    let moves = moves(&line, size, mover);

    let komi = komi(&line).or((handicap > 0).then_some(0.0));
    let rules = stated_rules(&line).or_else(|| (!states(typed_game, "rules")).then(|| likely_rules(komi, &moves)));
    let is_set_up = !pieces.is_empty() || mover > 0;
    let options = [
        komi.map(|komi| format!("komi={}", komi - excess_compensation(&line, handicap))),
        rules.map(|rules| format!("rules={}", rules.name())),
        (handicap > 0).then(|| format!("handicap={handicap}")),
        is_set_up.then(|| SetUp { pieces, mover: Side::BOTH[mover] }.option(|at| name(at, size))),
    ];
    let game = options.iter().flatten().fold(format!("go:size={size}"), |game, option| with_option(&game, option));

    let mut draft = line.draft(game, moves);
    draft.territory = final_territory(&line);
    if has_lost_moves {
        let cause = "stones are set up during the game, or a ko is retaken after two passes";
        draft.warnings.push(Error::input(format!("{cause}; it is read from there on")));
    }
    if has_lost_stones {
        draft.warnings.push(Error::input("stones that are added after the last move are left out"));
    }
    if let Some(text) = line.value("KM").filter(|text| !text.is_empty() && number(text).is_none()) {
        draft.warnings.push(Error::input(format!("KM[{text}] is no number, so the game has the usual komi")));
    }
    if draft.declared.is_none() && draft.moves.ends_with(&[PASS.to_owned(), PASS.to_owned()]) {
        let is_void = line.value("RE").is_some_and(|result| !["", "?"].contains(&result));
        let causes = [(is_void, "the file names no winner"), (komi.is_none(), "the file states no komi")];
        draft.lacks_result = causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause));
    }
    Ok(draft)
}

/// What `RU` says of a game, and the properties of its komi and its handicap.
pub fn terms(rules: &Rules) -> Result<(String, String)> {
    let game = game_of(rules, Go::from_options)?;
    let named = match game.rules() {
        GoRules::Area => AREA_RULES,
        GoRules::TrompTaylor => "Tromp-Taylor",
        GoRules::Chinese => "Chinese",
        GoRules::Japanese => "Japanese",
    };
    let handicap = if game.handicap() > 0 { format!("HA[{}]", game.handicap()) } else { String::new() };
    Ok((named.to_owned(), format!("KM[{}]{handicap}", game.stated_komi())))
}

fn stated_rules(line: &MainLine) -> Option<GoRules> {
    let stated = line.rules();
    match &stated {
        text if text.eq_ignore_ascii_case(AREA_RULES) => Some(GoRules::Area),
        text if text.contains("scoreterritory") => Some(GoRules::Japanese),
        text if text.contains("scorearea") => Some(GoRules::Chinese),
        _ => RULES.iter().find(|(_, words)| names_rules(line, words)).map(|&(rules, _)| rules),
    }
}

/// Whether a word in `RU` has one of these `starts`.
fn names_rules(line: &MainLine, starts: &[&str]) -> bool {
    line.rules().split(|c: char| !c.is_alphabetic()).any(|word| starts.iter().any(|start| word.starts_with(start)))
}

/// How many more points Chinese rules give White for a `handicap` than the file's own rules do.
fn excess_compensation(line: &MainLine, handicap: usize) -> f32 {
    match handicap {
        2.. if names_rules(line, &["aga", "bga", "french"]) => 1.0,
        2.. if names_rules(line, &["nz", "zealand"]) => handicap as f32,
        _ => 0.0,
    }
}

/// Area scoring needs a larger komi than territory scoring does, and only there is it free to play on while the
/// opponent passes.
fn likely_rules(komi: Option<f32>, moves: &[String]) -> GoRules {
    let is_played_out = moves.iter().filter(|name| *name == PASS).count() > MOST_JAPANESE_PASSES;
    if is_played_out || komi.is_none_or(|komi| komi >= 7.0) { GoRules::Chinese } else { GoRules::Japanese }
}

fn stated_handicap(line: &MainLine) -> usize {
    line.value("HA").and_then(|stones| stones.parse().ok()).unwrap_or(0)
}

/// Fox writes hundredths. Under Chinese rules it counts in stones, each of which is two points, and so does GoGoD.
fn komi(line: &MainLine) -> Option<f32> {
    /// The values that are hundredths whoever has written them.
    const HUNDREDTHS: [f32; 8] = [275.0, 325.0, 350.0, 375.0, 550.0, 650.0, 700.0, 750.0];
    /// The usual komis in stones.
    const STONES: [f32; 3] = [2.75, 3.25, 3.75];

    let stated = number(line.value("KM")?)?;
    let is_from_fox = line.values("AP").any(|program| program.to_ascii_lowercase().contains("fox"));
    let is_hundredths = HUNDREDTHS.contains(&stated) || (is_from_fox && stated.abs() >= 25.0);
    let komi = if is_hundredths { stated / 100.0 } else { stated };
    let is_stones = STONES.contains(&komi) || (is_hundredths && komi == 3.5);
    Some(if is_stones { 2.0 * komi } else { komi })
}

fn number(text: &str) -> Option<f32> {
    text.replace(',', ".").parse().ok()
}

/// Drops the set-up with which some programs take the dead stones off the board after the end of a game, and tells
/// whether it has added any stones.
fn drop_final_set_up(line: &mut MainLine) -> bool {
    let last_move = line.properties.iter().rposition(|(key, _)| is_move(key));
    let is_over = |&last: &usize| line.is_pass(line.properties[last].1.trim()) || line.value("RE").is_some();
    let Some(last) = last_move.filter(is_over) else { return false };
    let dropped: Vec<_> = line.properties.extract_if(last.., |(key, _)| is_among(key, &SET_UP)).collect();
    dropped.iter().any(|(key, value)| !key.eq_ignore_ascii_case("AE") && !value.trim().is_empty())
}

/// The number of handicap stones. Those that are written as Black's first moves become a set-up.
fn take_handicap(line: &mut MainLine) -> usize {
    let stated = stated_handicap(line);
    let first_move = line.first_move();
    let set_up = line.properties[..first_move].iter().filter(|(key, _)| key.eq_ignore_ascii_case("AB"));
    let set_up: usize = set_up.filter_map(|(_, value)| rectangle(value.trim()).ok()).map(Iterator::count).sum();
    if set_up > 0 {
        return if stated >= 2 { stated.min(set_up) } else { 0 };
    }

    // The places of Black's first stones, between which White may pass if the file states the handicap.
    let mut stones = Vec::new();
    for (place, (key, value)) in line.properties.iter().enumerate().filter(|(_, (key, _))| is_move(key)) {
        match (key.eq_ignore_ascii_case("B"), line.is_pass(value.trim())) {
            (true, false) if stated < 2 || stones.len() < stated => stones.push(place),
            (false, true) if stones.len() < stated => {}
            _ => break,
        }
    }
    let [_, .., last] = stones[..] else { return 0 };
    for (key, _) in line.properties[..=last].iter_mut().filter(|(key, _)| is_move(key)) {
        *key = if key.eq_ignore_ascii_case("B") { "AB".to_owned() } else { String::new() };
    }
    stones.len()
}

/// The stones after the last set-up, and whether any moves have come before that. Those are taken out of the `line`.
fn take_set_up(line: &mut MainLine, size: usize) -> Result<(Vec<Piece>, bool)> {
    let is_set_up = |(key, value): &(String, String)| is_among(key, &SET_UP) && !value.trim().is_empty();
    let last = line.properties.iter().rposition(is_set_up).max(last_pass_before_a_retaken_ko(line));
    let Some(last) = last else { return Ok((Vec::new(), false)) };
    let rules = Rules::new(Go::new(size, 0.0)?);
    let mut pieces = Vec::new();
    let mut has_lost_moves = false;
    for index in 0..=last {
        let (key, value) = &line.properties[index];
        let side = if key.ends_with(['W', 'w']) { Side::Second } else { Side::First };
        if is_set_up(&line.properties[index]) {
            let points: Vec<_> = rectangle(value.trim())?.collect();
            pieces.retain(|piece: &Piece| !points.contains(&piece.at));
            pieces.extend(
                points.into_iter().filter(|_| !key.eq_ignore_ascii_case("AE")).map(|at| Piece::stone(at, side)),
            );
        } else if is_move(key) {
            let position: Position = rules.set_up(&pieces, side)?;
            pieces = position.then(position.parse_foreign_action(&move_name(line, value, size))?).picture().pieces;
            has_lost_moves = true;
            line.properties[index].0.clear();
        }
    }
    Ok((pieces, has_lost_moves))
}

/// The place of the second of two passes after which a stone returns to its old point, beside the one that took it.
/// The passes would end the game, and without them the ko rule forbids that move. So the game has to begin there.
fn last_pass_before_a_retaken_ko(line: &MainLine) -> Option<usize> {
    let stone = |value: &str| point(value.trim()).filter(|_| !line.is_pass(value.trim()));
    let moves = line.properties.iter().enumerate().filter(|(_, (key, _))| is_move(key));
    let moves: Vec<_> = moves.map(|(place, (_, value))| (place, stone(value))).collect();
    moves.windows(4).rev().find_map(|moves| {
        let [(_, Some(taker)), (_, None), (place, None), (_, Some(retaker))] = *moves else { return None };
        let is_beside = taker.x.abs_diff(retaker.x) + taker.y.abs_diff(retaker.y) == 1;
        let earlier = line.properties[..place].iter().filter(|(key, _)| is_move(key) || is_among(key, &SET_UP));
        (is_beside && earlier.map(|(_, value)| stone(value)).any(|at| at == Some(retaker))).then_some(place)
    })
}

/// The moves in turn, the `first` side's first. A side that a file skips has passed.
fn moves(line: &MainLine, size: usize, first: usize) -> Vec<String> {
    let two_passes = [PASS.to_owned(), PASS.to_owned()];
    let mut moves = Vec::new();
    for (side, value) in line.turns(["B", "W"]) {
        let name = move_name(line, value, size);
        if (first + moves.len()) % 2 != side {
            moves.push(PASS.to_owned());
        }
        // Play that goes on after two passes is as if they had not been made.
        while name != PASS && moves.ends_with(&two_passes) {
            moves.truncate(moves.len() - 2);
        }
        moves.push(name);
    }
    moves
}

fn move_name(line: &MainLine, value: &str, size: usize) -> String {
    match value.trim() {
        value if value == "tt" || line.is_pass(value) => PASS.to_owned(),
        value => point(value).map_or_else(|| value.to_owned(), |at| name(at, size)),
    }
}

/// A point off the board gets a name that the game refuses.
fn name(at: Point, size: usize) -> String {
    Go::vertex(at, size).unwrap_or_else(|| format!("[{}]", super::write::letters(at)))
}

/// The points that the players have counted for either side after the last stone. Marks for only one side, or of no
/// point at all, are no count.
fn final_territory(line: &MainLine) -> Option<[Vec<Point>; 2]> {
    let last_stone = line.properties.iter().rposition(|(key, value)| is_move(key) && !line.is_pass(value.trim()));
    let at_end = &line.properties[last_stone.unwrap_or(0)..];
    let points_of = |wanted: &str| {
        let marks = at_end.iter().filter(|(key, _)| key.eq_ignore_ascii_case(wanted));
        marks.filter_map(|(_, value)| rectangle(value.trim()).ok()).flatten().collect()
    };
    let has_both = TERRITORY.iter().all(|wanted| at_end.iter().any(|(key, _)| key.eq_ignore_ascii_case(wanted)));
    let territory: [Vec<_>; 2] = TERRITORY.map(points_of);
    (has_both && territory.iter().any(|points| !points.is_empty())).then_some(territory)
}
