//! `zerokiln perft`

use clap::Args;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fields::Bounded;
use super::{Context, Report, no_game};
use crate::Result;
use crate::search::perft;

/// Count the sequences of so many moves, to test a game's rules against known figures
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln perft --game chess --depth 4")]
pub struct Request {
    /// The game
    #[arg(long)]
    game: Option<String>,
    /// The number of moves
    #[arg(long, value_name = "N")]
    depth: Bounded<0, 1000>,
    /// First give the count after each first move
    #[arg(long)]
    #[serde(default)]
    divide: bool,
}

/// The count after one first move.
#[derive(Serialize)]
pub struct Branch {
    #[serde(rename = "move")]
    pub first_move: String,
    pub nodes: u64,
}

#[derive(Serialize)]
pub struct Total {
    game: String,
    depth: usize,
    pub nodes: u64,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let rules = context.game(request.game.as_deref(), None)?.ok_or_else(no_game)?;
    let start = rules.start();
    let depth = request.depth.count();
    let first_moves = if depth > 0 { start.legal_actions() } else { Vec::new() };
    let stop = context.caller.stop();
    let progress = context.bar(first_moves.len() as u64);
    let counts = first_moves.par_iter().map(|&action| perft(&start.then(action), depth - 1, &stop));
    let counts: Vec<_> = counts.inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    stop.check()?;
    for (&action, &nodes) in first_moves.iter().zip(&counts).filter(|_| request.divide) {
        context.report(Report::Branch(&Branch { first_move: start.action_name(action), nodes }))?;
    }
    let nodes = if depth > 0 { counts.iter().sum() } else { 1 };
    context.report(Report::Perft(&Total { game: rules.name(), depth, nodes }))
}
