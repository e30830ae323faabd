//! `zerokiln analyze`

use clap::Args;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::output::print;
use super::records::Records;
use super::{Context, PLAYER_HELP, board, show};
use crate::Result;
use crate::formats::record::Record;
use crate::game::{Action, Position};
use crate::player::Decision;
use crate::random::{self, Purpose};

/// Moves that the text names for each position.
const TOP_MOVES: usize = 5;

/// Positions that are judged in parallel before their results are printed.
const POSITIONS_AT_ONCE: usize = 256;

/// Judge the last position of each game
#[derive(Args)]
#[command(after_help = "Example: zerokiln analyze runs/gomoku9 --moves \"e5 e6 f5\"")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    #[command(flatten)]
    records: Records,
    /// Judge every position of each game, from the start to the last
    #[arg(long)]
    every_move: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let spec = context.player(&arguments.player)?;
    let records = arguments.records.read(context, spec.rules())?;
    let mut judged = 0;
    for records in records.chunk_by(|a, b| a.rules.name() == b.rules.name()) {
        let player = spec.for_game(&records[0].rules)?;
        let plies =
            |record: &Record| if arguments.every_move { 0 } else { record.actions.len() }..=record.actions.len();
        let wanted: Vec<_> = records.iter().flat_map(|record| plies(record).map(move |ply| (record, ply))).collect();
        for wanted in wanted.chunks(POSITIONS_AT_ONCE) {
            let judge = |(index, &(record, ply)): (usize, &(&Record, usize))| {
                let position = record.rules.after(&record.actions[..ply]);
                let mut rng = random::generator(context.seed(), Purpose::Match, &[(judged + index) as u64]);
                let decide = |_| player.decide(std::slice::from_ref(&position), &mut rng, None);
                let decision =
                    position.turn().mover().map(decide).transpose()?.and_then(|mut decisions| decisions.pop());
                let write = if context.common.json { as_json } else { as_text };
                Ok(write(record, ply, &position, decision.as_ref()))
            };
            wanted.par_iter().enumerate().map(judge).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(print)?;
            judged += wanted.len();
        }
    }
    Ok(())
}

/// A finished game has no move, no value and an empty policy.
fn as_json(record: &Record, ply: usize, position: &Position, decision: Option<&Decision>) -> String {
    let mut policy: Map<_, _> =
        position.legal_actions().into_iter().map(|action| (position.action_name(action), json!(0.0))).collect();
    for &(action, share) in decision.iter().flat_map(|decision| &decision.policy) {
        policy.insert(position.action_name(action), json!(share));
    }
    let mut line = show::describe(&record.rules, &record.actions[..ply], position);
    line["move"] = json!(decision.map(|decision| position.action_name(decision.action)));
    line["value"] = json!(decision.and_then(|decision| decision.value));
    line["policy"] = Value::Object(policy);
    line.to_string()
}

/// The last position of a game comes with its board, the earlier ones as a line each.
fn as_text(record: &Record, ply: usize, position: &Position, decision: Option<&Decision>) -> String {
    let advice = decision.map_or(String::new(), |decision| {
        let mut policy = decision.policy.clone();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        let named =
            |&(action, share): &(Action, f32)| format!("  {} {:.0}%", position.action_name(action), 100.0 * share);
        let likely: String = policy.iter().take(TOP_MOVES).filter(|(_, share)| *share >= 0.005).map(named).collect();
        let value = decision.value.map_or(String::new(), |value| format!("  value {value:+.2} "));
        format!("best {:4}{value}{likely}", position.action_name(decision.action))
    });
    match record.actions.get(ply) {
        Some(&played) => format!("{:4}. {:4}  {advice}", ply + 1, position.action_name(played)),
        None if advice.is_empty() => board::draw(&record.rules, ply, position),
        None => format!("{}\n{advice}\n", board::draw(&record.rules, ply, position)),
    }
}
