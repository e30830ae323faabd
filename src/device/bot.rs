//! Bots on any device.

use std::sync::Arc;

use super::Device;
use crate::nn::Backend;
use crate::player::PlayerSpec;
use crate::{Bot, Model, Registry, Result};

/// Makes a [`Bot`] with more choices than [`Bot::load`] has.
///
/// ```
/// use zerokiln::{BotBuilder, games};
///
/// let bot = BotBuilder::new("gomoku9:sims=50").game("gomoku:size=11").device("cpu").build(&games::registry())?;
/// assert_eq!(bot.rules().shape().width, 11);
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BotBuilder<'a> {
    player: &'a str,
    game: Option<&'a str>,
    device: &'a str,
    model: Option<Model>,
}

impl<'a> BotBuilder<'a> {
    /// For a PLAYER string, on the CPU, and for the game that its model was trained on.
    pub fn new(player: &'a str) -> Self {
        Self { player, game: None, device: "cpu", model: None }
    }

    /// Sets the game by its GAME string.
    pub fn game(self, game: &'a str) -> Self {
        Self { game: Some(game), ..self }
    }

    /// Sets where the network runs: `cpu`, `gpu`, `gpu:N`, or `auto` for the faster.
    pub fn device(self, device: &'a str) -> Self {
        Self { device, ..self }
    }

    /// Gives the model that the PLAYER string names, so that no file is read.
    pub fn model(self, model: Model) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Makes the bot.
    ///
    /// # Errors
    /// As for [`Bot::load`], and if there is no such device.
    pub fn build(self, registry: &Registry) -> Result<Bot> {
        let choice = self.device.parse()?;
        let open_device = |model: &Model| Ok(Arc::new(Device::open(choice, model, drop)?) as Arc<dyn Backend>);
        let spec = match &self.model {
            Some(model) => PlayerSpec::parse_with(self.player, &mut |_| Ok((model.clone(), open_device(model)?))),
            None => PlayerSpec::parse(self.player, registry, &open_device, &mut drop),
        };
        Bot::of_spec(&spec?, self.player, self.game, registry)
    }
}
