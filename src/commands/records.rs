//! The arguments by which commands are given games.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use rayon::prelude::*;
use serde::Deserialize;

use super::fields::refuse_together;
use super::{Context, no_game};
use crate::formats::record::{self, Given, Reader, Record, TextEncoding};
use crate::game::{Registry, Rules};
use crate::replay::shard::{self, Shard};
use crate::store::RunFolder;
use crate::{Error, Result, Run};

pub const ENCODING_HELP: &str = "The encoding of the files' text, such as latin1, gbk or shift_jis [default: the one that a \
                                 file names, or utf-8]";

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Charset(&'static TextEncoding);

impl FromStr for Charset {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self> {
        record::encoding(label).map(Self)
    }
}

impl TryFrom<String> for Charset {
    type Error = Error;

    fn try_from(label: String) -> Result<Self> {
        label.parse()
    }
}

/// What a reader of records is told beforehand.
pub fn given(game: Option<Rules>, typed_game: Option<&str>, encoding: Option<Charset>) -> Given {
    let typed_game = typed_game.unwrap_or_default().to_owned();
    Given { game, typed_game, encoding: encoding.map(|charset| charset.0), ..Given::default() }
}

#[derive(Args, Deserialize)]
pub struct Records {
    /// Files of games: .pgn, .sgf, .psq, .ggf, .obf, .T1, .tsgf, or one on each line as {"game": "gomoku", "moves": ["h8", "h9"]}.
    /// Also a run's folder, a shard, or - for standard input
    #[arg(value_name = "FILE")]
    #[serde(default)]
    files: Vec<PathBuf>,
    /// The moves of one game, such as "e5 e6 f5"
    #[arg(long)]
    moves: Option<String>,
    /// The game, such as gomoku:size=9, if no model or record says it
    #[arg(long)]
    game: Option<String>,
    #[arg(long, value_name = "LABEL", help = ENCODING_HELP)]
    encoding: Option<Charset>,
}

impl Records {
    pub fn read(&self, context: &Context<'_>, of_model: Option<&Rules>) -> Result<Vec<Record>> {
        self.read_with(false, context, of_model)
    }

    /// With their variations, notes and tags if `annotations` are wanted.
    pub fn read_with(&self, annotations: bool, context: &Context<'_>, of_model: Option<&Rules>) -> Result<Vec<Record>> {
        refuse_together(("--moves", self.moves.is_some()), ("a FILE", !self.files.is_empty()))?;
        let rules = context.game(self.game.as_deref(), of_model)?;
        if self.files.is_empty() {
            let moves = self.moves.as_deref().or(self.game.as_ref().map(|_| ""));
            let moves = moves
                .ok_or_else(|| Error::input(r#"give a FILE of games, or the moves of one, such as --moves "e5 e6""#))?;
            let record = Record::from_moves(&rules.ok_or_else(no_game)?, moves).map_err(|error| error.at("--moves"))?;
            return Ok(vec![record.settled()]);
        }
        let given = Given { annotations, ..given(rules, self.game.as_deref(), self.encoding) };
        let files =
            self.files.iter().map(|path| read(path, &given, &context.registry, &mut |warning| context.warn(warning)));
        let records: Vec<_> = files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(records.into_par_iter().map(Record::settled).collect())
    }
}

/// The games of a file of records, of a shard or of a run. There is at least one.
///
/// `warn` hears of whatever is left out.
pub fn read(path: &Path, given: &Given, registry: &Registry, warn: &mut dyn FnMut(Error)) -> Result<Vec<Record>> {
    let records: Vec<_> = if RunFolder::new(path).holds_run() {
        let run = Run::open(path, registry)?;
        run.losses()?.into_iter().for_each(warn);
        run.games()?.map(|game| Ok(game?.into_record(run.rules()))).collect::<Result<_>>()?
    } else if path.is_dir() {
        return Err(Error::input(format!("{} is a folder but no run; name the files in it", path.display())));
    } else if shard::is_shard(path) {
        let Shard { rules, games, .. } = shard::read_any(path, registry)?;
        games.into_iter().map(|game| game.into_record(&rules)).collect()
    } else {
        Reader::open(path, registry, given.clone())?.all(warn)?
    };
    if records.is_empty() {
        return Err(Error::input(format!("{} holds no game", path.display())));
    }
    Ok(records)
}
