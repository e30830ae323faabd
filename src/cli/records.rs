//! The arguments by which `show` and `analyze` are given games.

use std::path::PathBuf;

use clap::Args;

use super::{Context, no_game};
use crate::formats::record::{self, Record};
use crate::game::Rules;
use crate::{Error, Result};

#[derive(Args)]
pub struct Records {
    /// Files of games: .pgn, .sgf, .psq, .T1, .tsgf, or one on each line as {"game": "gomoku", "moves": ["h8", "h9"]}
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The moves of one game, such as "e5 e6 f5"
    #[arg(long, conflicts_with = "files")]
    moves: Option<String>,
    /// The game, such as gomoku:size=9, if no model or record says it
    #[arg(long)]
    game: Option<String>,
}

impl Records {
    pub fn read(&self, context: &Context, of_model: Option<&Rules>) -> Result<Vec<Record>> {
        let rules = context.game(self.game.as_deref(), of_model)?;
        if self.files.is_empty() {
            let moves = self.moves.as_deref().or(self.game.as_ref().map(|_| ""));
            let moves = moves
                .ok_or_else(|| Error::input(r#"give a FILE of games, or the moves of one, such as --moves "e5 e6""#))?;
            return Ok(vec![
                Record::from_moves(&rules.ok_or_else(no_game)?, moves).map_err(|error| error.at("--moves"))?,
            ]);
        }
        let files = self.files.iter().map(|path| record::read(path, &context.registry, rules.as_ref()));
        Ok(files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
