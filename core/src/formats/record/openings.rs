//! Files of openings.

use std::path::Path;

use super::{Given, Reader, Record};
use crate::game::{Action, Rules};
use crate::{Error, Result, games};

/// The moves of each game of a file in any format, none of which may end a game of these `rules`.
pub fn read_openings(path: &Path, rules: &Rules) -> Result<Vec<Vec<Action>>> {
    // A record that names a game of the user's own names it as the `rules` do, and needs no registry.
    let records =
        Reader::open(path, &games::registry(), Given::of_game(Some(rules)))?.all_as(|record, _, _| Ok(record))?;
    let read = |(record, number): (&Record, usize)| {
        opening(record, rules).map_err(|error| error.at(format!("{}, opening {number}", path.display())))
    };
    records.iter().zip(1..).map(read).collect()
}

/// The record may be of another rule or komi, as long as it begins on the same board and its moves are legal.
fn opening(record: &Record, rules: &Rules) -> Result<Vec<Action>> {
    let board = |rules: &Rules| (rules.family(), rules.shape(), rules.start().picture().pieces);
    if board(&record.rules) != board(rules) {
        return Err(Error::input(format!("it is one of {}, not of {}", record.rules.name(), rules.name())));
    }
    let actions = rules.parse_moves(&record.rules.move_names(&record.actions))?;
    if rules.after(&actions).turn().is_over() {
        return Err(Error::input("its game is over already"));
    }
    Ok(actions)
}
