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

/// Play the benchmark's openings from each seat against the game's baseline, such as depth-1 alpha-beta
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
    /// Play about N games instead, from random openings or with different dice
    #[arg(long, value_name = "N")]
    games: Option<Bounded<1, 1_000_000>>,
    /// Play N random openings from each seat instead, for a narrower interval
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
    /// The game's names for its sides.
    #[serde(skip)]
    pub sides: Vec<&'static str>,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let from_file = ("--openings", request.openings.is_some());
    let at_random = ("--random-openings", request.random_openings.is_some());
    refuse_together(from_file, at_random)?;
    [from_file, at_random]
        .into_iter()
        .try_for_each(|other| refuse_together(("--games", request.games.is_some()), other))?;
    let player = context.player(&request.player)?;
    let rules = context.game(request.game.as_deref(), player.rules())?.ok_or_else(no_game)?;
    let (opponent_name, opponent) = match &request.opponent {
        Some(text) => (text.as_str(), context.player(text)?),
        None => PlayerSpec::baseline(&rules),
    };
    let openings = openings(request, &rules, context)?;
    let bots = [context.bot(&player, &rules)?, context.bot(&opponent, &rules)?];
    let games = rules.players() * openings.len();
    if player.searches() {
        context.note(format!("Playing {games} games with search; training reports the raw policy, :sims=0"));
    }
    let progress = context.bar(games as u64);
    let table = Table {
        rules: &rules,
        players: &bots.each_ref().map(Bot::player),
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
        sides: rules.side_names(),
    }))
}

/// None comes twice, because the intervals take the games to be independent.
fn openings(request: &Request, rules: &Rules, context: &Context<'_>) -> Result<Vec<Vec<Action>>> {
    let for_games = request.games.map(|games| games.count().div_ceil(rules.players()));
    let (wanted, openings) = match (&request.openings, request.random_openings.map(Bounded::count).or(for_games)) {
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
