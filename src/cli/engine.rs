//! `zerokiln engine`

use std::io::{self, BufRead, IsTerminal};
use std::time::Instant;

use clap::Args;
use serde_json::{Value, json};

use super::output::print;
use super::{Context, PLAYER_HELP, analyze, show};
use crate::formats::record::Record;
use crate::formats::{self, Brain};
use crate::game::{Action, Position, Rules};
use crate::player::{Decision, Memory, Player, PlayerSpec};
use crate::random::{self, Purpose, Rng};
use crate::{Error, Result};

/// What the program is taken to need beside its trees.
const PROGRAM_BYTES: usize = 30 << 20;

/// Speak the Gomocup protocol on standard input and output; or with --json, answer a game record on each line
#[derive(Args)]
#[command(after_help = "Example: zerokiln engine gomoku15:sims=800")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// The game; the manager sets the board's size and may set the rule [default: the model's, or gomoku]
    #[arg(long)]
    game: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    // Managers join the two streams, and would take a note for an answer.
    let spec = if context.common.json || io::stderr().is_terminal() {
        context.player(&arguments.player)?
    } else {
        context.player_telling(&arguments.player, &mut drop)?
    };
    let rules = context.game(arguments.game.as_deref(), spec.rules())?;
    let mut engine = Engine { spec, seat: None, rng: random::generator(context.seed(), Purpose::Match, &[]) };
    if !context.common.json {
        return formats::serve_engine(rules.as_ref(), &mut engine, io::stdin().lock(), io::stdout().lock());
    }
    for line in io::stdin().lock().split(b'\n') {
        let line = encoding_rs::UTF_8.decode(&line.map_err(Error::stream)?).0.into_owned();
        if !line.trim().is_empty() {
            let answer =
                Record::parse(&line, &context.registry, rules.as_ref()).and_then(|record| engine.answer(&record));
            print(answer.unwrap_or_else(|error| json!({"error": error.to_string()})))?;
        }
    }
    Ok(())
}

struct Engine {
    spec: PlayerSpec,
    seat: Option<Seat>,
    rng: Rng,
}

/// The player for the game of the moment.
struct Seat {
    game: String,
    player: Box<dyn Player>,
    memory: Memory,
}

impl Engine {
    fn answer(&mut self, record: &Record) -> Result<Value> {
        self.prepare(&record.rules)?;
        let position = record.position();
        let decision = position.turn().mover().map(|_| self.decide(&position, None)).transpose()?;
        let mut line = analyze::describe(&record.rules, &record.actions, decision.as_ref());
        line["legal"] = show::legal(&position);
        Ok(line)
    }

    fn decide(&mut self, position: &Position, deadline: Option<Instant>) -> Result<Decision> {
        let Seat { player, memory, .. } = self.seat.as_mut().expect("a game is prepared before a move is asked for");
        Ok(player
            .decide(std::slice::from_ref(position), std::slice::from_mut(memory), &mut self.rng, deadline)?
            .remove(0))
    }
}

impl Brain for Engine {
    fn prepare(&mut self, rules: &Rules) -> Result<()> {
        if self.seat.as_ref().is_none_or(|seat| seat.game != rules.name()) {
            self.seat =
                Some(Seat { game: rules.name(), player: self.spec.for_game(rules)?, memory: Memory::default() });
        }
        Ok(())
    }

    fn forget(&mut self) {
        self.seat.iter_mut().for_each(|seat| seat.memory = Memory::default());
    }

    fn choose(&mut self, position: &Position, deadline: Option<Instant>, bytes: Option<usize>) -> Result<Action> {
        self.seat
            .iter_mut()
            .for_each(|seat| seat.memory.most_bytes = bytes.map(|bytes| bytes.saturating_sub(PROGRAM_BYTES)));
        self.decide(position, deadline).map(|decision| decision.action)
    }
}
