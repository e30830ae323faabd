//! Games of Go in SGF.

use super::main_line::{MainLine, point, rectangle};
use crate::formats::record::Draft;
use crate::game::{Point, RecordFormat, Rules, SgfGame};
use crate::games::{Go, PASS};
use crate::{Error, Result};

/// Words in `RU`. Whichever rules a file names, its game is replayed under the built-in ones.
const RULES: [&str; 9] = ["japan", "chin", "korea", "aga", "nz", "zealand", "goe", "ing", "tromp"];

const USUAL_SIZES: [usize; 3] = [9, 13, 19];

/// Many files of Gomoku say `GM[1]` as well, and some even `KM[0]`.
pub fn is_go(line: &MainLine, default: Option<&Rules>) -> bool {
    let stated = line.rules();
    let mut words = stated.split(|c: char| !c.is_alphabetic());
    let has_rules = words.any(|word| RULES.iter().any(|rules| word.starts_with(rules)));
    let has_handicap = line.value("HA").and_then(|stones| stones.parse::<u8>().ok()) >= Some(2);
    let size = line.size(19).unwrap_or(0);
    let has_komi = komi(line).is_some_and(|komi| komi != 0.0 || USUAL_SIZES.contains(&size));
    let has_margin = line.value("RE").is_some_and(|result| result.ends_with(".5"));
    match default.and_then(game_in_sgf) {
        Some(SgfGame::Go) => true,
        Some(SgfGame::Gomoku) if default.is_some_and(|rules| rules.shape().width == size) => false,
        _ => has_rules || has_handicap || has_komi || has_margin,
    }
}

fn game_in_sgf(rules: &Rules) -> Option<SgfGame> {
    rules.record_formats().into_iter().find_map(|format| match format {
        RecordFormat::Sgf(game) => Some(game),
        _ => None,
    })
}

/// Stones that are set up, and moves out of turn, become moves with the opponent's passes between them.
pub fn read(line: &MainLine) -> Result<Draft> {
    let size = line.size(19)?;
    let name = |at: Point| Go::vertex(at, size).unwrap_or_else(|| at.name());
    let first_move = line.first_move();
    let mut set_up = [Vec::new(), Vec::new()];
    let mut later = Vec::new();
    for (index, (key, value)) in line.properties.iter().enumerate() {
        let key = key.to_ascii_uppercase();
        let value = value.trim();
        let side = usize::from(key.ends_with('W'));
        match key.as_str() {
            "B" | "W" if value == "tt" || line.is_pass(value) => later.push((side, PASS.to_owned())),
            "B" | "W" => later.push((side, point(value).map_or_else(|| value.to_owned(), name))),
            "AB" | "AW" if index < first_move => set_up[side].extend(rectangle(value)?.map(name)),
            "AB" | "AW" => later.extend(rectangle(value)?.map(|at| (side, name(at)))),
            "AE" => return Err(Error::input(format!("AE[{value}] takes a stone away, which no move can"))),
            _ => {}
        }
    }
    let is_handicap = !set_up[0].is_empty() && set_up[1].is_empty();
    let mover = later.first().map(|&(side, _)| side).or(line.stated_mover()).unwrap_or(usize::from(is_handicap));

    let mut moves = Moves::default();
    moves.set_up(&set_up, mover);
    later.into_iter().for_each(|(side, name)| moves.push(side, name));
    let komi = komi(line).map(|komi| format!(",komi={komi}")).unwrap_or_default();
    Ok(Draft { may_have_dead_stones: true, ..line.draft(format!("go:size={size}{komi}"), moves.0) })
}

/// Some servers write hundredths of a point, or for Chinese rules hundredths of a stone, which is two points.
fn komi(line: &MainLine) -> Option<f32> {
    Some(match line.value("KM")?.replace(',', ".").parse().ok()? {
        stones @ (275.0 | 325.0 | 375.0) => stones / 50.0,
        points @ (550.0 | 650.0 | 750.0) => points / 100.0,
        komi => komi,
    })
}

/// Moves that alternate, Black's first.
#[derive(Default)]
struct Moves(Vec<String>);

impl Moves {
    /// The side with fewer `stones` passes at the beginning, because a last pass would let the `mover` end the game.
    fn set_up(&mut self, stones: &[Vec<String>; 2], mover: usize) {
        for from_the_end in (1..=stones[0].len().max(stones[1].len())).rev() {
            for side in [mover, 1 - mover] {
                if let Some(index) = stones[side].len().checked_sub(from_the_end) {
                    self.push(side, stones[side][index].clone());
                }
            }
        }
        self.give_turn(mover);
    }

    fn give_turn(&mut self, side: usize) {
        if self.0.len() % 2 != side {
            self.push(1 - side, PASS.to_owned());
        }
    }

    fn push(&mut self, side: usize, name: String) {
        self.give_turn(side);
        // Play that goes on after two passes is as if they had not been made.
        while name != PASS && self.0.ends_with(&[PASS.to_owned(), PASS.to_owned()]) {
            self.0.truncate(self.0.len() - 2);
        }
        self.0.push(name);
    }
}
