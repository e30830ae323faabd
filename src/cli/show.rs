//! `zerokiln show`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::output::print;
use super::records::Records;
use super::{Context, board};
use crate::Result;
use crate::game::{Action, Encoding, Position, Rules, Side, Turn};
use crate::player::load_model;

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
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let model = arguments
        .model
        .as_ref()
        .map(|path| load_model(path, &context.registry))
        .transpose()?
        .map(|(file, _)| file.model);
    for record in arguments.records.read(context, model.as_ref().map(|model| model.rules()))? {
        let (rules, position) = (&record.rules, record.position());
        let model = model.as_ref().map(|model| model.for_game(rules)).transpose()?;
        let encoding = model.map_or(rules.shape().into(), |model| model.encoding());
        let planes = arguments.planes.then(|| planes(encoding, &position));
        if context.common.json {
            let mut line = describe(rules, &record.actions, &position);
            line["legal"] = legal(&position);
            planes.into_iter().for_each(|planes| line["planes"] = json!(planes));
            print(line)?;
            continue;
        }
        print(board::draw(rules, record.actions.len(), &position))?;
        for (number, plane) in planes.iter().flatten().enumerate() {
            let row = |row: &Vec<f32>| row.iter().map(|value| format!(" {value}")).collect::<String>();
            print(format!("Plane {number}\n{}\n", plane.iter().map(row).collect::<Vec<_>>().join("\n")))?;
        }
    }
    Ok(())
}

/// The record of the game that has reached `position`, with whose turn it is and the board's verdict.
pub fn describe(rules: &Rules, actions: &[Action], position: &Position) -> Value {
    let result = match position.turn() {
        Turn::Move(_) => None,
        Turn::Won(Side::First) => Some("first"),
        Turn::Won(Side::Second) => Some("second"),
        Turn::Drawn => Some("draw"),
    };
    let turn = position.turn().mover().map(|side| side.index() + 1);
    json!({"game": rules.name(), "moves": rules.move_names(actions), "turn": turn, "result": result})
}

pub fn legal(position: &Position) -> Value {
    position.legal_actions().into_iter().map(|action| position.action_name(action)).collect()
}

fn planes(encoding: Encoding, position: &Position) -> Vec<Vec<Vec<f32>>> {
    let shape = encoding.shape();
    let mut input = vec![0.0; shape.inputs()];
    encoding.encode(position, &mut input);
    input.chunks(shape.cells()).map(|plane| plane.chunks(shape.width).map(<[f32]>::to_vec).collect()).collect()
}
