//! The arguments by which commands are given games.

use std::path::{Path, PathBuf};

use clap::Args;

use super::output::warn;
use super::{Context, no_game};
use crate::formats::record::{self, Given, Reader, Record, TextEncoding};
use crate::game::{Registry, Rules};
use crate::replay::shard::{self, Shard};
use crate::store::RunFolder;
use crate::{Error, Result, Run};

#[derive(Args)]
pub struct Decoding {
    /// The encoding of the files' text, such as latin1, gbk or shift_jis [default: the one that a file names, or utf-8]
    #[arg(long, value_name = "LABEL", value_parser = record::encoding)]
    encoding: Option<&'static TextEncoding>,
}

impl Decoding {
    pub fn given(&self, game: Option<Rules>) -> Given {
        Given { game, encoding: self.encoding, ..Given::default() }
    }
}

#[derive(Args)]
pub struct Records {
    /// Files of games: .pgn, .sgf, .psq, .T1, .tsgf, or one on each line as {"game": "gomoku", "moves": ["h8", "h9"]}.
    /// Also a run's folder, a shard, or - for standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The moves of one game, such as "e5 e6 f5"
    #[arg(long, conflicts_with = "files")]
    moves: Option<String>,
    /// The game, such as gomoku:size=9, if no model or record says it
    #[arg(long)]
    game: Option<String>,
    #[command(flatten)]
    decoding: Decoding,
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
        let given = self.decoding.given(rules);
        let files = self.files.iter().map(|path| read(path, &context.registry, &given));
        Ok(files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// The games of a file of records, of a shard or of a run. There is at least one.
pub fn read(path: &Path, registry: &Registry, given: &Given) -> Result<Vec<Record>> {
    let records: Vec<_> = if RunFolder::new(path).holds_run() {
        let run = Run::open(path, registry)?;
        run.games()?.map(|game| Ok(game?.into_record(run.rules()))).collect::<Result<_>>()?
    } else if path.is_dir() {
        return Err(Error::input(format!("{} is a folder but no run; name the files in it", path.display())));
    } else if shard::is_shard(path) {
        let Shard { rules, games, .. } = shard::read_any(path, registry)?;
        games.into_iter().map(|game| game.into_record(&rules)).collect()
    } else {
        Reader::open(path, registry, given.clone())?.all(&mut |warning| warn(warning))?
    };
    if records.is_empty() {
        return Err(Error::input(format!("{} holds no game", path.display())));
    }
    Ok(records)
}
