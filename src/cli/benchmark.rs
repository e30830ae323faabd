//! `zerokiln benchmark`

use clap::{Args, value_parser};
use serde_json::json;

use super::output::{bar, note, percentages, print, print_json_of_both};
use super::{Context, PLAYER_HELP, no_game};
use crate::arena::{self, RandomOpenings, Table};
use crate::player::PlayerSpec;
use crate::stats::Tally;
use crate::{Result, Stop};

/// Play the 208 benchmark games against depth-1 alpha-beta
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
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let player = context.player(&arguments.player)?;
    let rules = context.game(arguments.game.as_deref(), player.rules())?.ok_or_else(no_game)?;
    let (opponent_name, opponent) = match &arguments.opponent {
        Some(text) => (text.as_str(), context.player(text)?),
        None => PlayerSpec::baseline(&rules),
    };
    let openings = match arguments.random_openings {
        Some(count) => RandomOpenings::for_benchmark(&rules, context.seed()).take(count as usize).collect(),
        None => arena::standard_openings(&rules),
    };
    if player.searches() {
        note(format!("Playing {} games with search; training reports the raw policy, :sims=0", 2 * openings.len()));
    }
    let progress = bar(2 * openings.len() as u64);
    let table = Table {
        rules: &rules,
        players: [&*player.for_game(&rules)?, &*opponent.for_game(&rules)?],
        stop: &Stop::new(),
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
