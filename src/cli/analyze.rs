//! `zerokiln analyze`

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::output::{bar, note, print, table};
use super::records::Records;
use super::review::Review;
use super::{Context, PLAYER_HELP, board};
use crate::formats::record::{self, Record};
use crate::game::{Action, Position, Rules};
use crate::random::{self, Purpose};
use crate::{Bot, Candidate, Result, SearchResult, Stop, Wdl, store};

/// Moves that the text names for each position.
const TOP_MOVES: usize = 3;

/// The rows of its table of candidates.
const SHOWN_CANDIDATES: usize = 5;

/// The longest line that it shows.
const LINE_MOVES: usize = 6;

/// Games that are judged in parallel before their results are printed.
const GAMES_AT_ONCE: usize = 256;

/// Judge the last position of each game, or review whole games
#[derive(Args)]
#[command(after_help = "Examples:\n  zerokiln analyze gomoku9 --moves \"e5 e6 f5\"\n  \
                        zerokiln analyze gomoku15 game.jsonl --every-move --out review")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    #[command(flatten)]
    records: Records,
    /// Judge every position of each game, and name the worst mistakes
    #[arg(long)]
    every_move: bool,
    /// Also draw each game's values as PNG and SVG into this folder
    #[arg(long, value_name = "DIR", requires = "every_move")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let spec = context.player(&arguments.player)?;
    let records = arguments.records.read(context, spec.rules())?;
    let stop = context.stop();
    let mut numbers = 1_u64..;
    for records in records.chunk_by(|a, b| a.rules.name() == b.rules.name()) {
        let bot = super::bot(&spec, &records[0].rules)?;
        for records in records.chunks(if arguments.every_move { 1 } else { GAMES_AT_ONCE }) {
            let games: Vec<_> = records.iter().zip(numbers.by_ref()).collect();
            let plies =
                |record: &Record| if arguments.every_move { 0 } else { record.actions.len() }..=record.actions.len();
            let progress = bar(records.iter().map(|record| plies(record).count() as u64).sum());
            let judge = |&(record, number): &(&Record, u64)| {
                let judged =
                    plies(record).into_par_iter().map(|ply| judge(&bot, record, ply, [context.seed(), number], &stop));
                judged.inspect(|_| progress.inc(1)).collect()
            };
            let judged = games.par_iter().map(judge).collect::<Result<Vec<Vec<_>>>>();
            progress.finish_and_clear();
            for ((record, number), results) in games.iter().zip(judged?) {
                report(record, *number, &results, arguments, context.common.json)?;
            }
        }
    }
    Ok(())
}

/// `None` if the game is over after `ply` moves.
fn judge(bot: &Bot, record: &Record, ply: usize, [seed, game]: [u64; 2], stop: &Stop) -> Result<Option<SearchResult>> {
    stop.check()?;
    let position = record.rules.after(&record.actions[..ply]);
    let mut rng = random::generator(seed, Purpose::Match, &[game, ply as u64]);
    position.turn().mover().map(|_| bot.with_generator(&mut rng).analyze_until(&position, stop)).transpose()
}

/// The `results` are those in the game's last positions.
fn report(
    record: &Record,
    number: u64,
    results: &[Option<SearchResult>],
    arguments: &Arguments,
    json: bool,
) -> Result<()> {
    let review = arguments.every_move.then(|| Review::new(record, results));
    if let Some((review, out)) = review.as_ref().zip(arguments.out.as_ref()) {
        store::create_folder(out)?;
        note(format!("The chart is {}", review.save_chart(out, number)?.display()));
    }
    if json {
        let plies = record.actions.len() + 1 - results.len()..;
        return plies.zip(results).try_for_each(|(ply, result)| {
            let mut line = describe(&record.rules, &record.actions[..ply], result.as_ref());
            if record.players.iter().any(|name| !name.is_empty()) {
                line["players"] = json!(record.players);
            }
            review.iter().for_each(|review| line["loss"] = json!(review.loss(ply)));
            print(line)
        });
    }
    review.iter().try_for_each(|review| print(review.text()))?;
    print(board::draw_record(record))?;
    results.last().into_iter().flatten().try_for_each(|last| {
        let position = record.position();
        let line = (last.line.len() > 1).then(|| format!("line {}\n", best_line(&position, last)));
        print(format!("best {}\n{}", advice(&position, last), line.unwrap_or_default()))?;
        if last.candidates.is_empty() { Ok(()) } else { print(candidates_table(&position, &last.candidates)) }
    })
}

fn candidates_table(position: &Position, candidates: &[Candidate]) -> String {
    let row = |Candidate { action, visits, prior, value, mate, line, .. }: &Candidate| {
        vec![
            position.action_name(*action),
            visits.to_string(),
            format!("{:.0}%", 100.0 * prior),
            outlook(*value, *mate).trim_start_matches("value ").to_owned(),
            line_text(position, line),
        ]
    };
    table(&["Move", "Visits", "Prior", "Value", "Line"], candidates.iter().take(SHOWN_CANDIDATES).map(row)) + "\n"
}

/// A proven result is counted in the winner's moves, as in chess.
fn outlook(value: f32, mate: Option<i32>) -> String {
    match mate {
        Some(plies @ 1..) => format!("win in {}", plies.unsigned_abs().div_ceil(2)),
        Some(plies) => format!("loss in {}", plies.unsigned_abs().div_ceil(2)),
        None => format!("value {value:+.2}"),
    }
}

/// The position after `actions` with a player's answer. A finished game has no move, no value and an empty policy.
pub fn describe(rules: &Rules, actions: &[Action], result: Option<&SearchResult>) -> Value {
    let position = rules.after(actions);
    let mut policy: Map<_, _> =
        position.legal_actions().into_iter().map(|action| (position.action_name(action), json!(0.0))).collect();
    for &(action, share) in result.iter().flat_map(|result| &result.policy) {
        policy.insert(position.action_name(action), json!(share));
    }
    let mut line = record::describe(rules, &position);
    line["move"] = json!(result.map(|result| position.action_name(result.action)));
    line["value"] = json!(result.and_then(|result| result.value));
    line["wdl"] = json!(result.and_then(|result| result.wdl).map(Wdl::to_array));
    line["mate"] = json!(result.and_then(|result| result.mate));
    line["line"] = json!(position.line_names(result.map_or(&[], |result| &result.line)));
    line["simulations"] = json!(result.map_or(0, |result| result.simulations));
    line["resigns"] = json!(result.is_some_and(|result| result.resigns));
    line["policy"] = Value::Object(policy);
    let candidates = result.iter().flat_map(|result| &result.candidates);
    line["candidates"] = candidates.map(|candidate| describe_candidate(&position, candidate)).collect();
    line
}

fn describe_candidate(position: &Position, candidate: &Candidate) -> Value {
    let Candidate { action, visits, prior, value, mate, line, .. } = candidate;
    json!({
        "move": position.action_name(*action), "visits": visits, "prior": prior, "value": value, "mate": mate,
        "line": position.line_names(line),
    })
}

/// A result in words: the move, the mover's value, the search's size and the likeliest moves.
pub fn advice(position: &Position, result: &SearchResult) -> String {
    let parts = [
        Some(position.action_name(result.action)),
        result.value.map(|value| outlook(value, result.mate)),
        (result.simulations > 0).then(|| format!("{} visits", result.simulations)),
        Some(top_moves(position, result)).filter(|moves| !moves.is_empty()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn top_moves(position: &Position, result: &SearchResult) -> String {
    let named = |(action, share): (Action, f32)| format!("{} {:.0}%", position.action_name(action), 100.0 * share);
    result.top(TOP_MOVES).into_iter().map(named).collect::<Vec<_>>().join(", ")
}

pub fn best_line(position: &Position, result: &SearchResult) -> String {
    line_text(position, &result.line)
}

fn line_text(position: &Position, line: &[Action]) -> String {
    position.line_names(&line[..line.len().min(LINE_MOVES)]).join(" ")
}
