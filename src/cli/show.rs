//! `zerokiln show`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::output::{note, print, warn};
use super::records::Records;
use super::{Context, board, refuse_to_overwrite};
use crate::formats::record;
use crate::game::{Encoding, Position};
use crate::{Model, Result};

/// Draw the last position of each game
#[derive(Args)]
#[command(after_help = "Example: zerokiln show --game gomoku:size=9 --moves \"e5 e6 f5\"")]
pub struct Arguments {
    #[command(flatten)]
    records: Records,
    /// Add the network's input, as planes[c][y][x]
    #[arg(long)]
    planes: bool,
    /// The model whose game, and whose input, is meant
    #[arg(long)]
    model: Option<PathBuf>,
    /// Write the games to this file instead: .jsonl, .pgn, .sgf, .psq or .T1
    #[arg(long, value_name = "FILE", conflicts_with = "planes")]
    out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let model = arguments.model.as_ref().map(|path| Model::load(path, &context.registry)).transpose()?;
    let records = arguments.records.read(context, model.as_ref().map(|model| model.rules()))?;
    if let Some(out) = &arguments.out {
        refuse_to_overwrite(out, arguments.force)?;
        record::write(out, &records, &context.registry)?.into_iter().for_each(warn);
        note(format!("Saved {}", out.display()));
        return Ok(());
    }
    for record in records {
        let (rules, position) = (&record.rules, record.position());
        let model = model.as_ref().map(|model| model.for_game(rules)).transpose()?;
        let encoding = model.map_or(rules.shape().into(), |model| model.encoding());
        let planes = arguments.planes.then(|| planes(encoding, &position));
        if context.common.json {
            let mut line = record.to_json();
            line["legal"] = legal(&position);
            planes.into_iter().for_each(|planes| line["planes"] = json!(planes));
            print(line)?;
            continue;
        }
        print(board::draw_record(&record))?;
        for (number, plane) in planes.iter().flatten().enumerate() {
            let row = |row: &Vec<f32>| row.iter().map(|value| format!(" {value}")).collect::<String>();
            print(format!("Plane {number}\n{}\n", plane.iter().map(row).collect::<Vec<_>>().join("\n")))?;
        }
    }
    Ok(())
}

pub fn legal(position: &Position) -> Value {
    position.legal_actions().into_iter().map(|action| position.action_name(action)).collect()
}

fn planes(encoding: Encoding, position: &Position) -> Vec<Vec<Vec<f32>>> {
    let shape = encoding.shape();
    let input = encoding.planes(position);
    input.chunks(shape.cells()).map(|plane| plane.chunks(shape.width).map(<[f32]>::to_vec).collect()).collect()
}
