//! `zerokiln engine`

use std::io::{self, BufReader, IsTerminal};

use clap::Args;
use serde_json::{Value, json};

use super::terminal::print;
use crate::commands::analyze::Analysis;
use crate::commands::{Context, PLAYER_HELP};
use crate::formats::record::Record;
use crate::formats::{self, EnginePlayer};
use crate::game::names::is_set_up;
use crate::game::{Position, Protocol, Rules};
use crate::player::{Difficulty, PlayerSpec};
use crate::random::{self, Purpose, Rng};
use crate::search::Limits;
use crate::{Bot, Error, Result, SearchResult, page};

/// Speak UCI (chess), GTP (Go, Othello, Hex) or the Gomocup protocol (Gomoku); in other games or with --json, answer a game record on each line
#[derive(Args)]
#[command(after_help = "Example: zerokiln engine gomoku15:sims=800")]
pub struct Arguments {
    #[arg(help = format!("{PLAYER_HELP} [default: the built-in model that suits the board and the rule]"))]
    player: Option<String>,
    /// The game; the manager sets the board's size and may set the rule [default: the model's, or gomoku]
    #[arg(long)]
    game: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context<'_>, json: bool) -> Result<()> {
    // Managers join the two streams, and would take a note for an answer.
    let may_tell = json || io::stderr().is_terminal();
    let load = |text: &str| if may_tell { context.player(text) } else { context.player_telling(text, &drop) };
    let given = arguments.player.as_deref().map(load).transpose()?;
    let rules = context.game(arguments.game.as_deref(), given.as_ref().and_then(PlayerSpec::rules))?;
    let player_for =
        &|rules: &Rules| given.clone().map_or_else(|| load(Difficulty::Hard.player(rules, &context.registry)), Ok);
    let mut engine =
        Engine { player_for, bot: None, caveat: None, rng: random::generator(context.seed(), Purpose::Match, &[]) };
    let game = rules.clone().map_or_else(|| context.default_game(), Ok)?.among_people(arguments.game.as_deref());
    if !json && matches!(game.protocol(), Protocol::Gtp(_)) && is_set_up(&game.name()) {
        return Err(Error::input(
            "under GTP the manager sets up the board; leave `handicap` and `start` out of --game",
        ));
    }
    if !json && game.protocol() != Protocol::Json {
        return formats::serve_engine(&game, &mut engine, BufReader::new(io::stdin()), io::stdout().lock());
    }
    for line in formats::lines(io::stdin().lock()) {
        let line = line.map_err(Error::stream)?;
        if !line.is_empty() {
            let answer =
                Record::parse(&line, &context.registry, rules.as_ref()).and_then(|record| engine.answer(&record));
            print(answer.unwrap_or_else(|error| json!({"error": error.to_string()})))?;
        }
    }
    Ok(())
}

struct Engine<'a> {
    player_for: &'a dyn Fn(&Rules) -> Result<PlayerSpec>,
    /// The player for the game of the moment.
    bot: Option<Bot>,
    caveat: Option<String>,
    rng: Rng,
}

impl Engine<'_> {
    fn answer(&mut self, record: &Record) -> Result<Value> {
        self.prepare(&record.rules)?;
        let position = record.position();
        let result = position.turn().mover().map(|_| self.choose(&position, Limits::default())).transpose()?;
        let result = result.map(|result| result.with_ownership(self.ownership(&position)));
        let mut line = json!(Analysis::of(&position, result.as_ref()));
        page::add_legal(&position, &mut line);
        Ok(line)
    }
}

impl EnginePlayer for Engine<'_> {
    fn prepare(&mut self, rules: &Rules) -> Result<()> {
        if self.bot.as_ref().is_none_or(|bot| bot.game() != rules.name()) {
            let spec = (self.player_for)(rules)?;
            self.bot = Some(Bot::new(&spec, rules)?.with_generator(&mut self.rng));
            self.caveat = spec.caveat(rules);
        }
        Ok(())
    }

    fn take_caveat(&mut self) -> Option<String> {
        self.caveat.take()
    }

    fn forget(&mut self) {
        self.bot.iter_mut().for_each(Bot::forget);
    }

    fn ownership(&self, position: &Position) -> Option<Vec<f32>> {
        self.bot.as_ref()?.player().ownership(position)
    }

    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        let bot = self.bot.as_mut().expect("a game is prepared before a move is asked for");
        bot.analyze_within(position, limits)
    }
}
