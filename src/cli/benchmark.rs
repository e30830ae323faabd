//! `zerokiln benchmark`

use std::collections::HashSet;
use std::path::PathBuf;

use clap::{Args, value_parser};
use serde_json::json;

use super::output::{bar, note, percentages, print, print_json_of_both};
use super::{Context, PLAYER_HELP, bot, no_game};
use crate::arena::{self, RandomOpenings, Table};
use crate::formats::record;
use crate::game::{Action, Rules};
use crate::player::PlayerSpec;
use crate::stats::Tally;
use crate::{Bot, Result};

/// Play the benchmark's openings with either colour against depth-1 alpha-beta
#[derive(Args)]
#[command(after_help = "Example: zerokiln benchmark runs/gomoku9:sims=0")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// The game, such as gomoku:size=9 [default: the model's]
    #[arg(long)]
    game: Option<String>,
    /// Another opponent than the baseline, such as alphabeta:depth=3
    #[arg(long, value_name = "PLAYER")]
    opponent: Option<String>,
    /// Play N random openings with either colour instead, for a narrower interval
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    random_openings: Option<u32>,
    /// Begin the games with those of this file: records, or an opening on each line
    #[arg(long, value_name = "FILE", conflicts_with = "random_openings")]
    openings: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let player = context.player(&arguments.player)?;
    let rules = context.game(arguments.game.as_deref(), player.rules())?.ok_or_else(no_game)?;
    let (opponent_name, opponent) = match &arguments.opponent {
        Some(text) => (text.as_str(), context.player(text)?),
        None => PlayerSpec::baseline(&rules),
    };
    let openings = openings(arguments, &rules, context.seed())?;
    let bots = [bot(&player, &rules)?, bot(&opponent, &rules)?];
    if player.searches() {
        note(format!("Playing {} games with search; training reports the raw policy, :sims=0", 2 * openings.len()));
    }
    let progress = bar(2 * openings.len() as u64);
    let table = Table {
        rules: &rules,
        players: bots.each_ref().map(Bot::player),
        stop: &context.stop(),
        advance: &|| progress.inc(1),
    };
    let result = arena::benchmark(table, &openings, context.seed());
    progress.finish_and_clear();
    let result = result?;
    result.concessions.iter().for_each(|reason| note(format!("warning: games were lost off the board: {reason}")));
    if context.common.json {
        return print_json_of_both(
            json!({"game": rules.name(), "opponent": opponent_name, "games": result.overall.tally.games()}),
            result,
        );
    }
    print(format!("{} against {opponent_name} in {}\n", arguments.player, rules.name()))?;
    print("            games   wins  draws losses   win rate (95% interval)")?;
    let [first, second] = rules.start().picture().sides.map(|side| format!("As {side}"));
    for (name, score) in [(first, result.as_first), (second, result.as_second), ("Total".to_owned(), result.overall)] {
        let Tally { wins, draws, losses } = score.tally;
        print(format!("{name:10} {:6} {wins:6} {draws:6} {losses:6}  {}", score.tally.games(), percentages(&score)))?;
    }
    result.probes.iter().try_for_each(|(name, value)| print(format!("{:10} {value:6.2}", name.to_uppercase())))
}

/// None comes twice, because the intervals take the games to be independent.
fn openings(arguments: &Arguments, rules: &Rules, seed: u64) -> Result<Vec<Vec<Action>>> {
    let (wanted, openings) = match (&arguments.openings, arguments.random_openings) {
        (Some(path), _) => {
            let all = record::read_openings(path, rules)?;
            let mut seen = HashSet::new();
            (all.len(), all.into_iter().filter(|opening| seen.insert(opening.clone())).collect::<Vec<_>>())
        }
        (None, Some(count)) => {
            (count as usize, RandomOpenings::for_benchmark(rules, seed).take(count as usize).collect())
        }
        (None, None) => return Ok(arena::standard_openings(rules)),
    };
    if openings.len() < wanted {
        note(format!("warning: there are only {} different openings, not {wanted}", openings.len()));
    }
    Ok(openings)
}
