//! Files of openings.

use std::path::Path;

use crate::game::{Action, Rules};
use crate::{Error, Result, games};

/// The moves of each game of a file in any format. All must be unfinished games of these `rules`.
pub fn read_openings(path: &Path, rules: &Rules) -> Result<Vec<Vec<Action>>> {
    // A record that names a game of the user's own names it as the `rules` do, and needs no registry.
    let records = super::read(path, &games::registry(), Some(rules))?;
    let check = |(record, number): (super::Record, usize)| {
        let refuse = |why: String| Err(Error::input(format!("{}, opening {number}: {why}", path.display())));
        if record.rules.name() != rules.name() {
            return refuse(format!("it is one of {}, not of {}", record.rules.name(), rules.name()));
        }
        if record.position().turn().mover().is_none() {
            return refuse("its game is over already".to_owned());
        }
        Ok(record.actions)
    };
    records.into_iter().zip(1..).map(check).collect()
}
