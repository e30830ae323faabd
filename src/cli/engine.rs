//! `zerokiln engine`

use std::io;
use std::time::Instant;

use clap::Args;

use super::{Context, PLAYER_HELP};
use crate::formats::{self, Brain};
use crate::game::{Action, Position, Rules};
use crate::player::{Player, PlayerSpec};
use crate::random::{self, Purpose, Rng};
use crate::{Error, Result};

/// Speak the Gomocup protocol on standard input and output
#[derive(Args)]
#[command(after_help = "Example: zerokiln engine runs/gomoku9:sims=800")]
pub struct Arguments {
    #[arg(help = PLAYER_HELP)]
    player: String,
    /// The game; the manager sets the board's size and may set the rule [default: the model's, or gomoku]
    #[arg(long)]
    game: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    if context.common.json {
        return Err(Error::input(
            "the engine speaks its protocol and has no --json; `analyze --json` judges a file of games",
        ));
    }
    let spec = context.player(&arguments.player)?;
    let rules = context.game(arguments.game.as_deref(), spec.rules())?;
    let mut engine = Engine { spec, player: None, rng: random::generator(context.seed(), Purpose::Match, &[]) };
    formats::serve_engine(rules.as_ref(), &mut engine, io::stdin().lock(), io::stdout().lock())
}

struct Engine {
    spec: PlayerSpec,
    player: Option<Box<dyn Player>>,
    rng: Rng,
}

impl Brain for Engine {
    fn prepare(&mut self, rules: &Rules) -> Result<()> {
        self.player = Some(self.spec.for_game(rules)?);
        Ok(())
    }

    fn choose(&mut self, position: &Position, deadline: Option<Instant>) -> Result<Action> {
        let player = self.player.as_ref().expect("a protocol prepares a game before it asks for a move");
        Ok(player.decide(std::slice::from_ref(position), &mut self.rng, deadline)?[0].action)
    }
}
