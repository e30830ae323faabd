//! `zerokiln benchmark`

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::fields::{Bounded, refuse_together};
use super::{Context, PLAYER_HELP, Report, no_game};
use crate::evaluation::{self, Benchmark, RandomOpenings, Table};
use crate::formats::record;
use crate::game::{Action, Rules};
use crate::player::PlayerSpec;
use crate::{Bot, Result};

/// Play the benchmark's openings with either colour against depth-1 alpha-beta
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln benchmark runs/gomoku9:sims=0")]
pub struct Request {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// The game, such as gomoku:size=9 [default: the model's]
    #[arg(long)]
    game: Option<String>,
    /// Another opponent than the baseline, such as alphabeta:depth=3
    #[arg(long, value_name = "PLAYER")]
    opponent: Option<String>,
    /// Play N random openings with either colour instead, for a narrower interval
    #[arg(long, value_name = "N")]
    random_openings: Option<Bounded<1, 1_000_000>>,
    /// Begin the games with those of this file: records, or an opening on each line
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Benchmarked<'a> {
    #[serde(skip)]
    pub player: &'a str,
    pub game: String,
    pub opponent: &'a str,
    games: u32,
    #[serde(flatten)]
    pub result: Benchmark,
    /// The game's names for its first and second side.
    #[serde(skip)]
    pub sides: [&'static str; 2],
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    refuse_together(
        ("--openings", request.openings.is_some()),
        ("--random-openings", request.random_openings.is_some()),
    )?;
    let player = context.player(&request.player)?;
    let rules = context.game(request.game.as_deref(), player.rules())?.ok_or_else(no_game)?;
    let (opponent_name, opponent) = match &request.opponent {
        Some(text) => (text.as_str(), context.player(text)?),
        None => PlayerSpec::baseline(&rules),
    };
    let openings = openings(request, &rules, context)?;
    let bots = [context.bot(&player, &rules)?, context.bot(&opponent, &rules)?];
    if player.searches() {
        context.note(format!(
            "Playing {} games with search; training reports the raw policy, :sims=0",
            2 * openings.len()
        ));
    }
    let progress = context.bar(2 * openings.len() as u64);
    let table = Table {
        rules: &rules,
        players: bots.each_ref().map(Bot::player),
        stop: &context.caller.stop(),
        advance: &|| progress.inc(1),
    };
    let result = evaluation::benchmark(table, &openings, context.seed());
    progress.finish_and_clear();
    let result = result?;
    result.concessions.iter().for_each(|reason| context.warn(format!("games were lost off the board: {reason}")));
    context.report(Report::Benchmark(&Benchmarked {
        player: &request.player,
        game: rules.name(),
        opponent: opponent_name,
        games: result.overall.tally.games(),
        result,
        sides: rules.start().picture().sides,
    }))
}

/// None comes twice, because the intervals take the games to be independent.
fn openings(request: &Request, rules: &Rules, context: &Context<'_>) -> Result<Vec<Vec<Action>>> {
    let (wanted, openings) = match (&request.openings, request.random_openings.map(Bounded::count)) {
        (Some(path), _) => {
            let all = record::read_openings(path, rules)?;
            let mut seen = HashSet::new();
            (all.len(), all.into_iter().filter(|opening| seen.insert(opening.clone())).collect::<Vec<_>>())
        }
        (None, Some(count)) => (count, RandomOpenings::for_benchmark(rules, context.seed()).take(count).collect()),
        (None, None) => return Ok(evaluation::standard_openings(rules)),
    };
    if openings.len() < wanted {
        context.warn(format!("there are only {} different openings, not {wanted}", openings.len()));
    }
    Ok(openings)
}
