//! `zerokiln analyze`

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::fields::refuse_without;
use super::records::Records;
use super::review::Review;
use super::{Context, PLAYER_HELP, Report};
use crate::formats::record::{self, Record};
use crate::game::Position;
use crate::{Bot, Candidate, Result, SearchResult, Stop, Wdl, store};

/// Games that are judged in parallel before their results are printed.
const GAMES_AT_ONCE: usize = 256;

/// Judge the last position of each game, or review whole games
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Examples:\n  zerokiln analyze gomoku9 --moves \"e5 e6 f5\"\n  \
                        zerokiln analyze gomoku15 game.jsonl --every-move --out review")]
pub struct Request {
    #[arg(help = PLAYER_HELP)]
    player: String,
    #[command(flatten)]
    #[serde(flatten)]
    records: Records,
    /// Judge every position of each game, and name the worst mistakes
    #[arg(long)]
    #[serde(default)]
    every_move: bool,
    /// Also draw each game's values as PNG and SVG into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// A game with what the player thinks of its last positions.
pub struct Analyzed<'a> {
    pub record: &'a Record,
    pub positions: &'a [Position],
    /// One for each position, and `None` at a turn of chance and where the game is over.
    pub results: &'a [Option<SearchResult>],
    /// Under `--every-move`.
    pub review: Option<Review<'a>>,
}

/// A position with a player's answer. A turn of chance and a finished game have no move, no value and an empty policy.
#[derive(Serialize)]
pub struct Analysis {
    /// The position as a line of a `.jsonl` file.
    #[serde(flatten)]
    position: Value,
    #[serde(rename = "move")]
    chosen: Option<String>,
    value: Option<f32>,
    wdl: Option<[f32; 3]>,
    /// For each player, unless two win, draw or lose.
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_returns: Option<Vec<f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lead: Option<f32>,
    /// `[y][x]`, from 1 for the mover to −1.
    #[serde(skip_serializing_if = "Option::is_none")]
    ownership: Option<Vec<Vec<f32>>>,
    mate: Option<i32>,
    line: Vec<String>,
    simulations: usize,
    resigns: bool,
    /// Every legal move in the game's order, with its probability.
    policy: Map<String, Value>,
    candidates: Vec<NamedCandidate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    players: Option<Vec<String>>,
    /// Only in a review, where the last position has `Some(None)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    loss: Option<Option<f32>>,
}

#[derive(Serialize)]
struct NamedCandidate {
    #[serde(rename = "move")]
    name: String,
    visits: u32,
    prior: f32,
    value: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    lead: Option<f32>,
    mate: Option<i32>,
    line: Vec<String>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    refuse_without(("--out", request.out.is_some()), ("--every-move", request.every_move))?;
    let spec = context.player(&request.player)?;
    let records = request.records.read(context, spec.rules())?;
    let stop = context.caller.stop();
    let mut numbers = 1_u64..;
    for records in records.chunk_by(|a, b| a.rules.name() == b.rules.name()) {
        let bot = context.bot(&spec, &records[0].rules)?;
        for records in records.chunks(if request.every_move { 1 } else { GAMES_AT_ONCE }) {
            let games: Vec<_> = records.iter().zip(numbers.by_ref()).collect();
            let count = |record: &Record| if request.every_move { record.actions.len() as u64 + 1 } else { 1 };
            let progress = context.bar(records.iter().map(count).sum());
            let judge_game = |&(record, number): &(&Record, u64)| {
                let mut positions =
                    if request.every_move { record.rules.positions_along(&record.actions) } else { Vec::new() };
                positions.pop();
                positions.push(record.position());
                let judged =
                    positions.par_iter().map(|position| judge(&bot, position, [context.seed(), number], &stop));
                let results = judged.inspect(|_| progress.inc(1)).collect::<Result<Vec<_>>>()?;
                Ok((positions, results))
            };
            let judged = games.par_iter().map(judge_game).collect::<Result<Vec<_>>>();
            progress.finish_and_clear();
            for (&(record, number), (positions, results)) in games.iter().zip(&judged?) {
                let judge = |position: &Position| judge(&bot, position, [context.seed(), number], &stop);
                let review = request.every_move.then(|| Review::new(record, positions, results, &judge)).transpose()?;
                if let Some((review, out)) = review.as_ref().zip(request.out.as_ref()) {
                    store::create_folder(out)?;
                    context.note(format!("The chart is {}", review.save_chart(out, number)?.display()));
                }
                context.report(Report::Analyzed(&Analyzed { record, positions, results, review }))?;
            }
        }
    }
    Ok(())
}

/// `None` unless a player is to move.
fn judge(bot: &Bot, position: &Position, [seed, game]: [u64; 2], stop: &Stop) -> Result<Option<SearchResult>> {
    stop.check()?;
    position.turn().mover().map(|_| bot.for_position(position, seed, game).analyze_until(position, stop)).transpose()
}

impl Analyzed<'_> {
    pub fn analyses(&self) -> impl Iterator<Item = Analysis> {
        let Self { record, positions, results, review } = self;
        let names = record.rules.move_names(&record.actions);
        positions.iter().zip(*results).map(move |(position, result)| {
            let ply = position.moves().len();
            Analysis {
                players: record.players.iter().any(|name| !name.is_empty()).then(|| record.players.clone()),
                loss: review.as_ref().map(|review| review.loss(ply)),
                ..Analysis::after(&names[..ply], position, result.as_ref())
            }
        })
    }
}

impl Analysis {
    pub fn of(position: &Position, result: Option<&SearchResult>) -> Self {
        Self::after(&position.rules().move_names(position.moves()), position, result)
    }

    /// For the `position` that `moves` of these names have reached.
    fn after(moves: &[String], position: &Position, result: Option<&SearchResult>) -> Self {
        let legal = position.legal_actions().into_iter().filter(|_| position.turn().mover().is_some());
        let mut policy: Map<_, _> = legal.map(|action| (position.action_name(action), 0.0.into())).collect();
        for &(action, share) in result.iter().flat_map(|result| &result.policy) {
            policy.insert(position.action_name(action), share.into());
        }
        let name = |candidate: &Candidate| NamedCandidate {
            name: position.action_name(candidate.action),
            visits: candidate.visits,
            prior: candidate.prior,
            value: candidate.value,
            lead: candidate.lead,
            mate: candidate.mate,
            line: position.line_names(&candidate.line),
        };
        Self {
            position: record::describe(position, moves),
            chosen: result.map(|result| position.action_name(result.action)),
            value: result.and_then(|result| result.value),
            wdl: result.and_then(|result| result.wdl).map(Wdl::to_array),
            expected_returns: result.and_then(|result| result.returns.clone()),
            lead: result.and_then(|result| result.lead),
            ownership: result.and_then(|result| result.ownership_rows(position.rules().shape().width)),
            mate: result.and_then(|result| result.mate),
            line: position.line_names(result.map_or(&[], |result| &result.line)),
            simulations: result.map_or(0, |result| result.simulations),
            resigns: result.is_some_and(|result| result.resigns),
            policy,
            candidates: result.iter().flat_map(|result| &result.candidates).map(name).collect(),
            players: None,
            loss: None,
        }
    }
}
