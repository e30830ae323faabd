//! Who plays one side of a game in the terminal.

use std::sync::Arc;

use crate::Result;
use crate::commands::Context;
use crate::game::{Position, Rules};
use crate::player::{Memory, Player, PlayerSpec, PlayerString};
use crate::random::Rng;
use crate::search::{Limits, SearchResult};

pub enum Seat {
    /// With a name, which may be empty.
    Human(String),
    Bot {
        name: String,
        spec: Box<PlayerSpec>,
        player: Arc<dyn Player>,
        /// From its first move on.
        memory: Option<Memory>,
    },
}

impl Seat {
    pub fn bot(name: &str, spec: PlayerSpec, rules: &Rules, context: &Context<'_>) -> Result<Self> {
        context.note_caveat(&spec, rules);
        Ok(Self::Bot { name: name.to_owned(), player: spec.for_game(rules)?, spec: Box::new(spec), memory: None })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Human(name) if name.is_empty() => "human",
            Self::Human(name) | Self::Bot { name, .. } => name,
        }
    }

    pub fn as_adviser(&self, rules: &Rules) -> Option<Self> {
        let Self::Bot { name, spec, .. } = self else { return None };
        let spec = spec.at_usual_strength()?;
        let name = PlayerString::parse(name).ok()?.name().to_owned();
        Some(Self::Bot { name, player: spec.for_game(rules).ok()?, spec: Box::new(spec), memory: None })
    }

    pub fn decide(&mut self, position: &Position, rng: &mut Rng) -> Result<SearchResult> {
        let Self::Bot { player, memory, .. } = self else { unreachable!("only bots are asked") };
        player.decide_one(position, memory.get_or_insert_with(|| Memory::new(rng)), Limits::default())
    }
}
