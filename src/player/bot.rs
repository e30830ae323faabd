//! A player for use from other programs.

use std::sync::{Mutex, PoisonError};

use super::{Memory, Player, PlayerSpec};
use crate::game::{Registry, Rules};
use crate::nn::DeviceChoice;
use crate::random::{self, Purpose, Rng};
use crate::{Error, Result};

/// A player of one game, running on the CPU.
///
/// ```
/// use zerokiln::{Bot, games};
///
/// // A trained network would be `Bot::load("runs/gomoku9:sims=200", None, ..)`.
/// let mut bot = Bot::load("alphabeta:depth=2", Some("gomoku:size=9"), &games::registry())?;
/// assert_eq!(bot.best_move(&["a1", "e5", "a2", "e6", "a3", "f6", "a4"])?, "a5");
/// # Ok::<(), zerokiln::Error>(())
/// ```
pub struct Bot {
    rules: Rules,
    player: Box<dyn Player>,
    /// The lock is never taken: it only keeps a bot `Sync`.
    memory: Mutex<Memory>,
    rng: Rng,
}

impl Bot {
    /// The bot that a PLAYER string names, for a GAME string or else for the game that its model was trained on.
    ///
    /// # Errors
    /// If either string is wrong, the model cannot be read, or the player cannot play the game.
    pub fn load(player: &str, game: Option<&str>, registry: &Registry) -> Result<Self> {
        let spec = PlayerSpec::parse(player, registry, DeviceChoice::Cpu, &mut drop)?;
        let rules = game.map(|game| registry.rules(game)).transpose()?.or_else(|| spec.rules().cloned());
        let rules = rules.ok_or_else(|| Error::input(format!("`{player}` does not say which game it plays")))?;
        Ok(Self {
            player: spec.for_game(&rules)?,
            rules,
            memory: Mutex::default(),
            rng: random::generator(0, Purpose::Match, &[]),
        })
    }

    /// The GAME string of the game that it plays.
    pub fn game(&self) -> String {
        self.rules.name()
    }

    /// Its move after `moves` from the start of the game.
    ///
    /// # Errors
    /// If a move is illegal or the game is over.
    pub fn best_move(&mut self, moves: &[&str]) -> Result<String> {
        let position = self.rules.after(&self.rules.parse_moves(moves)?);
        position.turn().mover().ok_or_else(|| Error::input("the game is over"))?;
        let memory = self.memory.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok(position.action_name(self.player.decide_one(&position, memory, &mut self.rng)?.action))
    }
}
