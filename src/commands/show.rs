//! `zerokiln show`

use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use super::fields::{refuse_together, refuse_without};
use super::records::Records;
use super::{Context, Report, refuse_to_overwrite};
use crate::formats::record::{self, Record};
use crate::game::{Encoding, Position, Turn};
use crate::page::add_legal;
use crate::{Model, Result};

/// Draw the last position of each game
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln show --game gomoku:size=9 --moves \"e5 e6 f5\"")]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    records: Records,
    /// Add the network's input, as planes[c][y][x]
    #[arg(long)]
    #[serde(default)]
    planes: bool,
    /// The model whose game, and whose input, is meant
    #[arg(long)]
    model: Option<PathBuf>,
    /// Write the games to this file instead: .jsonl, .pgn, .sgf, .psq or .T1
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    #[serde(default)]
    force: bool,
}

/// The last position of a game.
pub struct Shown<'a> {
    pub record: &'a Record,
    /// `[plane][y][x]`
    pub planes: Option<Vec<Vec<Vec<f32>>>>,
}

impl<'a> Shown<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self { record, planes: None }
    }

    /// The record as a line of a `.jsonl` file, with the legal moves and any planes.
    pub fn line(&self) -> Value {
        let mut line = self.record.to_json();
        add_legal(&self.record.position(), &mut line);
        if let Some(planes) = &self.planes {
            line["planes"] = json!(planes);
        }
        line
    }
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let out = ("--out", request.out.is_some());
    refuse_together(out, ("--planes", request.planes))?;
    refuse_without(("--force", request.force), out)?;
    let model = request.model.as_ref().map(|path| Model::load(path, &context.registry)).transpose()?;
    let records =
        request.records.read_with(request.out.is_some(), context, model.as_ref().map(|model| model.rules()))?;
    if let Some(out) = &request.out {
        refuse_to_overwrite(out, request.force)?;
        // A signal that simply ended the program would leave the unfinished file behind.
        context.caller.watch_for_interruption()?;
        record::write(out, &records, &context.registry)?.into_iter().for_each(|warning| context.warn(warning));
        context.note(format!("Saved {}", out.display()));
        return Ok(());
    }
    for record in records {
        let model = model.as_ref().map(|model| model.for_game(&record.rules)).transpose()?;
        let encoding = model.map_or(record.rules.shape().into(), |model| model.encoding());
        let position = record.position();
        let planes = (request.planes && position.turn() != Turn::Chance).then(|| planes(encoding, &position));
        context.report(Report::Shown(&Shown { planes, ..Shown::of(&record) }))?;
    }
    Ok(())
}

fn planes(encoding: Encoding, position: &Position) -> Vec<Vec<Vec<f32>>> {
    let shape = encoding.shape();
    let input = encoding.planes(position);
    input.chunks(shape.cells()).map(|plane| plane.chunks(shape.width).map(<[f32]>::to_vec).collect()).collect()
}
