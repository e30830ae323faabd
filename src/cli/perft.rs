//! `zerokiln perft`

use clap::{Args, value_parser};
use rayon::prelude::*;
use serde_json::json;

use super::output::{bar, print};
use super::{Context, no_game};
use crate::Result;
use crate::search::perft;

/// Count the sequences of so many moves, to test a game's rules against known figures
#[derive(Args)]
#[command(after_help = "Example: zerokiln perft --game chess --depth 4")]
pub struct Arguments {
    /// The game
    #[arg(long)]
    game: Option<String>,
    /// The number of moves
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(0..=1000))]
    depth: u16,
    /// First give the count after each first move
    #[arg(long)]
    divide: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let rules = context.game(arguments.game.as_deref(), None)?.ok_or_else(no_game)?;
    let (start, depth) = (rules.start(), usize::from(arguments.depth));
    let first_moves = if depth > 0 { start.legal_actions() } else { Vec::new() };
    let stop = context.stop();
    let progress = bar(first_moves.len() as u64);
    let counts = first_moves.par_iter().map(|&action| perft(&start.then(action), depth - 1, &stop));
    let counts: Vec<_> = counts.inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    stop.check()?;
    for (&action, nodes) in first_moves.iter().zip(&counts).filter(|_| arguments.divide) {
        let name = start.action_name(action);
        print(if context.common.json {
            json!({"move": name, "nodes": nodes}).to_string()
        } else {
            format!("{name} {nodes}")
        })?;
    }
    let nodes = if depth > 0 { counts.iter().sum() } else { 1 };
    print(if context.common.json {
        json!({"game": rules.name(), "depth": depth, "nodes": nodes})
    } else {
        json!(nodes)
    })
}
