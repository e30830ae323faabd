//! `zerokiln puzzles`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::output::{bar, note, print, print_json_of_both, table};
use super::{Context, PLAYER_HELP, board};
use crate::Result;
use crate::arena::puzzles::{self, Solved};
use crate::formats::record::{self, Puzzle};
use crate::game::Action;

/// Count the puzzles that a player solves, and draw those that it fails
#[derive(Args)]
#[command(after_help = "Example: zerokiln puzzles gomoku15:sims=800 tactics.jsonl")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// A puzzle on each line: {"game": "gomoku", "moves": ["h8", "h9"], "best": ["i9"], "kind": "opening"}
    file: PathBuf,
    /// The game, if no model or puzzle says it
    #[arg(long)]
    game: Option<String>,
    /// Draw at most this many of the failed puzzles
    #[arg(long, value_name = "N", default_value_t = 3)]
    show: usize,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let spec = context.player(&arguments.player)?;
    let rules = context.game(arguments.game.as_deref(), spec.rules())?;
    let puzzles = record::read_puzzles(&arguments.file, &context.registry, rules.as_ref())?;
    let progress = bar(puzzles.len() as u64);
    let answers = puzzles::answer(&puzzles, &spec, context.seed(), &context.stop(), &|more| progress.inc(more as u64))?;
    progress.finish_and_clear();

    let (total, kinds) = (Solved::of(puzzles.iter().zip(&answers)), Solved::by_kind(&puzzles, &answers));
    let failed: Vec<_> = puzzles.iter().zip(answers).filter(|(puzzle, answer)| !puzzle.best.contains(answer)).collect();
    if context.common.json {
        let describe = |(puzzle, answer): &(&Puzzle, Action)| json!({"line": puzzle.line, "move": puzzle.record.position().action_name(*answer)});
        let failed: Vec<_> = failed.iter().map(describe).collect();
        return print_json_of_both(total, json!({"share": total.share(), "kinds": kinds, "failed": failed}));
    }
    failed.iter().take(arguments.show).try_for_each(|&(puzzle, answer)| print(draw(puzzle, answer)))?;
    if failed.len() > arguments.show {
        note(format!("{} more have failed; --show {} draws them all\n", failed.len() - arguments.show, failed.len()));
    }
    let row = |(kind, count): (&str, Solved)| {
        let share = format!("{:.1}%", 100.0 * count.share());
        vec![kind.to_owned(), count.puzzles.to_string(), count.solved.to_string(), share]
    };
    print(table(&["Kind", "Puzzles", "Solved", "Share"], kinds.into_iter().chain([("Total", total)]).map(row)))
}

fn draw(puzzle: &Puzzle, answer: Action) -> String {
    let (position, kind) = (puzzle.record.position(), puzzle.kind.as_deref().unwrap_or("puzzle"));
    let best: Vec<_> = puzzle.best.iter().map(|&action| position.action_name(action)).collect();
    format!(
        "Line {}, {kind}: played {} instead of {}\n{}",
        puzzle.line,
        position.action_name(answer),
        best.join(" or "),
        board::draw(&puzzle.record.rules, &position)
    )
}
