//! A player together with its game.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::options::PlayerOptions;
use super::{Memory, Player, PlayerSpec};
use crate::error::catch_panic;
use crate::eval::{Checked, Evaluator};
use crate::game::{Position, Registry, Rules};
use crate::nn::{Backend, Cpu, Model};
use crate::random::{self, Purpose, Rng};
use crate::search::{Limits, SearchResult};
use crate::{Error, Result, Stop};

/// A player of one game. It keeps its search tree from one move to the next.
///
/// ```
/// use zerokiln_core::{Bot, games};
///
/// // A trained network would be `Bot::load("runs/gomoku9:sims=200", None, ..)`.
/// let mut bot = Bot::load("alphabeta:depth=2", Some("gomoku:size=9"), &games::registry())?;
/// assert_eq!(bot.best_move(&["a1", "e5", "a2", "e6", "a3", "f6", "a4"])?, "a5");
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
pub struct Bot {
    rules: Rules,
    player: Arc<dyn Player>,
    model: Option<Arc<Model>>,
    /// The lock is never taken: it only keeps a bot `Sync`.
    memory: Mutex<Memory>,
}

impl Bot {
    /// The bot that a PLAYER string names, for a GAME string or else for the game that its model was trained on.
    /// It runs on the CPU.
    ///
    /// # Errors
    /// If either string is wrong, the model cannot be read, or the player cannot play the game.
    pub fn load(player: &str, game: Option<&str>, registry: &Registry) -> Result<Self> {
        let open_cpu = |_: &_| Ok(Arc::new(Cpu::open()?) as Arc<dyn Backend>);
        let spec = PlayerSpec::parse(player, registry, &open_cpu, &mut drop)?;
        Self::of_spec(&spec, player, game, registry)
    }

    /// A bot that searches with an [`Evaluator`], such as a [model's](crate::Model::evaluator) or your own.
    ///
    /// The `options` are those that follow a model in a PLAYER string, such as `"sims=200,temperature=1"`, apart from
    /// `symmetry` and `precision`. They may be empty.
    ///
    /// # Errors
    /// If an option is wrong.
    pub fn with_evaluator(rules: &Rules, evaluator: Arc<dyn Evaluator>, options: &str) -> Result<Self> {
        let options = PlayerOptions::parse(options).map_err(|error| error.at(format!("`{options}`")))?;
        let player = options.player(Arc::new(Checked(evaluator)), rules.shape().into());
        Ok(Self::of_player(rules, options.with_manners(player, rules, None)))
    }

    /// A copy of this bot with an empty tree, whose random choices follow from a `seed`. The two share their network.
    #[must_use]
    pub fn with_seed(&self, seed: u64) -> Self {
        self.with_generator(&mut random::generator(seed, Purpose::Match, &[]))
    }

    /// The GAME string of the game that it plays.
    pub fn game(&self) -> String {
        self.rules.name()
    }

    /// The rules of the game that it plays.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The model that its PLAYER string has named, with the weights that it had then.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_deref()
    }

    /// Its move after `moves` from the start of the game.
    ///
    /// # Errors
    /// If a move is illegal, it is chance's turn or the game is over.
    pub fn best_move(&mut self, moves: &[&str]) -> Result<String> {
        let position = self.rules.position(moves)?;
        let action = self.analyze_within(&position, Limits::default())?.action;
        catch_panic(|| Ok(position.action_name(action)))
    }

    /// Its move in a position, with its value, policy, candidates and line.
    ///
    /// # Errors
    /// If no player is to move, if the game is not the bot's, or if the evaluator or the game fails.
    pub fn analyze(&mut self, position: &Position) -> Result<SearchResult> {
        self.analyze_fully(position, Limits::default())
    }

    /// Like [`Self::analyze`], but once a stop is requested it answers with what it has found so far.
    ///
    /// # Errors
    /// As for [`Self::analyze`].
    pub fn analyze_until(&mut self, position: &Position, stop: &Stop) -> Result<SearchResult> {
        self.analyze_fully(position, Limits { watcher: Some(stop), ..Limits::default() })
    }

    fn analyze_fully(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        self.check_game(position)?;
        let result = self.analyze_within(position, limits)?;
        let priors = catch_panic(|| self.player.priors(position))?;
        let ownership = catch_panic(|| Ok(self.player.ownership(position)))?;
        Ok(result.with_priors(&priors.unwrap_or_default()).with_ownership(ownership))
    }

    fn check_game(&self, position: &Position) -> Result<()> {
        let game = position.rules().name();
        if game != self.game() {
            return Err(Error::input(format!("the position is one of {game}, but the bot plays {}", self.game())));
        }
        Ok(())
    }

    fn of_player(rules: &Rules, player: Arc<dyn Player>) -> Self {
        let memory = Memory::new(&mut random::generator(0, Purpose::Match, &[]));
        Self { rules: rules.clone(), player, model: None, memory: Mutex::new(memory) }
    }

    fn memory(&mut self) -> &mut Memory {
        self.memory.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[doc(hidden)]
impl Bot {
    pub fn new(spec: &PlayerSpec, rules: &Rules) -> Result<Self> {
        Ok(Self { model: spec.model().cloned().map(Arc::new), ..Self::of_player(rules, spec.for_game(rules)?) })
    }

    /// The bot of a `spec` that was written as `player`, for a GAME string or else for the game of its model.
    pub fn of_spec(spec: &PlayerSpec, player: &str, game: Option<&str>, registry: &Registry) -> Result<Self> {
        let rules = game.map(|game| registry.rules(game)).transpose()?.or_else(|| spec.rules().cloned());
        let rules = rules.ok_or_else(|| Error::input(format!("`{player}` does not say which game it plays")))?;
        Self::new(spec, &rules)
    }

    /// A copy for one `position` of the game with this number, whose random choices do not depend on other analyses.
    pub fn for_position(&self, position: &Position, seed: u64, game: u64) -> Self {
        self.with_generator(&mut random::generator(seed, Purpose::Match, &[game, position.moves().len() as u64]))
    }

    pub fn with_generator(&self, rng: &mut Rng) -> Self {
        let memory = Mutex::new(Memory::new(rng));
        Self { rules: self.rules.clone(), player: Arc::clone(&self.player), model: self.model.clone(), memory }
    }

    pub fn player(&self) -> &dyn Player {
        &*self.player
    }

    /// Drops its tree, or ends its outside program.
    pub fn forget(&mut self) {
        let memory = self.memory();
        *memory = Memory::new(&mut memory.rng);
    }

    /// For a position that is known to be of its game.
    pub fn analyze_within(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        let player = Arc::clone(&self.player);
        let outcome = catch_panic(|| {
            position.require_mover()?;
            player.decide_one(position, self.memory(), limits)
        });
        // A search that has failed has leaves that will never be evaluated.
        outcome.inspect_err(|_| self.forget())
    }
}

impl fmt::Debug for Bot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bot").field("rules", &self.rules).finish_non_exhaustive()
    }
}
