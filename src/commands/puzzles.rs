//! `zerokiln puzzles`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Context, PLAYER_HELP, Report};
use crate::Result;
use crate::evaluation::puzzles::{self, Solved};
use crate::formats::record::{self, Puzzle};
use crate::game::Action;

const DRAWN_FAILURES: usize = 3;

/// Count the puzzles that a player solves, and draw those that it fails
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln puzzles gomoku15:sims=800 tactics.jsonl")]
pub struct Request {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// A puzzle on each line: {"game": "gomoku", "moves": ["h8", "h9"], "best": ["i9"], "kind": "opening"}
    file: PathBuf,
    /// The game, if no model or puzzle says it
    #[arg(long)]
    game: Option<String>,
    /// Draw at most this many of the failed puzzles [default: 3]
    #[arg(long, value_name = "N")]
    show: Option<usize>,
}

#[derive(Serialize)]
pub struct Attempts<'a> {
    #[serde(flatten)]
    pub total: Solved,
    share: f64,
    pub kinds: BTreeMap<&'a str, Solved>,
    pub failed: Vec<Failure<'a>>,
    /// The most failures that are to be drawn.
    #[serde(skip)]
    pub most_drawn: usize,
}

#[derive(Serialize)]
pub struct Failure<'a> {
    pub line: usize,
    #[serde(rename = "move")]
    pub answer: String,
    #[serde(skip)]
    pub puzzle: &'a Puzzle,
}

impl<'a> Failure<'a> {
    fn of(puzzle: &'a Puzzle, answer: Action) -> Option<Self> {
        let failure = || Self { line: puzzle.line, answer: puzzle.record.position().action_name(answer), puzzle };
        (!puzzle.best.contains(&answer)).then(failure)
    }
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let spec = context.player(&request.player)?;
    let rules = context.game(request.game.as_deref(), spec.rules())?;
    let puzzles = record::read_puzzles(&request.file, &context.registry, rules.as_ref())?;
    let progress = context.bar(puzzles.len() as u64);
    let answers =
        puzzles::answer(&puzzles, &spec, context.seed(), &context.caller.stop(), &|more| progress.inc(more as u64))?;
    progress.finish_and_clear();

    let total = Solved::of(puzzles.iter().zip(&answers));
    context.report(Report::Puzzles(&Attempts {
        total,
        share: total.share(),
        kinds: Solved::by_kind(&puzzles, &answers),
        failed: puzzles.iter().zip(answers).filter_map(|(puzzle, answer)| Failure::of(puzzle, answer)).collect(),
        most_drawn: request.show.unwrap_or(DRAWN_FAILURES),
    }))
}
