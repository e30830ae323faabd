//! The settings of search.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::game::{Exploration, Kind};

/// For a move of self-play, which keeps many trees. One takes 300 MB on the largest Gomoku board.
pub const MAX_SIMULATIONS: usize = 100_000;

pub const MAX_RULE_DEPTH: usize = 32;

pub const MAX_SCORE_WEIGHT: f64 = 4.0;

/// For a player, whose search is bounded by its memory. A node counts its visits in 32 bits.
pub const MOST_VISITS: usize = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Gumbel,
    Puct,
    Lookahead,
    /// UCB1, for a player whose values come from random playouts and who has no priors.
    #[serde(skip)]
    Playouts,
}

impl Algorithm {
    /// Whether it can search a game of this `kind`.
    pub fn suits(self, kind: Kind) -> bool {
        self != Self::Lookahead || (kind.is_duel() && !kind.has_chance)
    }
}

/// The `[search]` section.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchConfig {
    pub algorithm: Algorithm,
    /// New simulations for each move.
    pub simulations: usize,
    /// Keep what is known below the move that is played.
    pub reuse_tree: bool,
    /// The game's own code proves wins that take up to this many of a side's moves, without the network.
    /// With 0 search knows only the rules for legal moves and finished games, as AlphaZero did.
    pub rule_depth: usize,
    /// Where the game's own code proves nothing, try every move to find wins in one and the answers to them.
    pub try_moves: bool,
    /// Only moves within this many steps of a piece are considered, in a game that knows which those are. 0 allows all.
    pub radius: usize,
    /// The most that points can add to a move's value, in a game with a komi. Above 0 nothing is proven, since a proof
    /// would end the search for more points.
    pub score_weight: f64,
    /// Gumbel: the moves that sequential halving starts with.
    pub root_moves: usize,
    /// Gumbel: how much a value counts against a logit, the paper's `c_scale`.
    pub value_scale: f64,
    /// Gumbel: first stretch the values of a node's moves to the range from 0 to 1, as mctx does.
    pub rescale_values: bool,
    /// Gumbel: a narrower range than this is stretched only as much as this one.
    pub rescale_epsilon: f64,
    /// Gumbel: the noise chooses the moves to try, and has no say in which of them is played.
    pub greedy: bool,
    /// PUCT: how much the prior counts against the value.
    pub cpuct: f64,
    /// PUCT: the share of the root's priors that is Dirichlet noise.
    pub noise: f64,
    /// PUCT: the noise's concentration on each move; the smaller, the fewer moves it favours.
    pub dirichlet_alpha: f64,
    /// PUCT: moves are drawn in proportion to `visits ^ (1 / temperature)`; 0 plays the most visited.
    pub temperature: f64,
    /// PUCT: the searched moves of a game after which the temperature is 0.
    pub temperature_moves: usize,
    /// Lookahead: the plies to the positions that the network values.
    pub depth: usize,
    /// Lookahead: the likeliest moves that are tried in each position. 0 tries all.
    pub candidates: usize,
    /// Lookahead: the policy is the softmax of the moves' values times this.
    pub sharpness: f64,
    /// For players: how far below its parent's value an untried move is put, once all likely moves have been tried.
    #[serde(skip)]
    pub fpu_reduction: f64,
    /// For players: the network's logits are divided by this.
    #[serde(skip)]
    pub policy_temperature: f64,
    /// For players: stop when no move can catch the most visited one.
    #[serde(skip)]
    pub smart_accept: bool,
    /// For players: spend no visit on a move that leads by more than one.
    #[serde(skip)]
    pub smart_root: bool,
    /// For players: play the move whose value is greatest after so many standard errors have been taken off.
    /// 0 plays the most visited.
    #[serde(skip)]
    pub lcb: f64,
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::Gumbel,
            simulations: 8,
            reuse_tree: true,
            rule_depth: 2,
            try_moves: false,
            root_moves: 4,
            value_scale: 0.1,
            rescale_values: false,
            rescale_epsilon: 1e-8,
            greedy: false,
            cpuct: 1.5,
            noise: 0.25,
            dirichlet_alpha: 0.15,
            temperature: 1.0,
            temperature_moves: 8,
            radius: 0,
            score_weight: 0.0,
            depth: 1,
            candidates: 0,
            sharpness: 4.0,
            fpu_reduction: 0.2,
            policy_temperature: 1.0,
            smart_accept: false,
            smart_root: false,
            lcb: 0.0,
        }
    }
}

impl SearchConfig {
    /// Search that plays its best, with nothing left to chance.
    pub fn for_play(simulations: usize) -> Self {
        Self {
            algorithm: Algorithm::Puct,
            simulations,
            noise: 0.0,
            temperature: 0.0,
            temperature_moves: usize::MAX,
            policy_temperature: Exploration::USUAL.policy_temperature,
            cpuct: Exploration::USUAL.cpuct,
            ..Self::default()
        }
    }

    pub fn check(&self) -> Result<(), BadValue> {
        in_range("search.simulations", self.simulations, 1..=MAX_SIMULATIONS)?;
        in_range("search.rule_depth", self.rule_depth, 0..=MAX_RULE_DEPTH)?;
        in_range("search.score_weight", self.score_weight, 0.0..=MAX_SCORE_WEIGHT)?;
        in_range("search.depth", self.depth, 1..=8)?;
        in_range("search.sharpness", self.sharpness, 0.0..=1000.0)?;
        in_range("search.root_moves", self.root_moves, 1..=1024)?;
        in_range("search.value_scale", self.value_scale, 0.0..=10.0)?;
        in_range("search.rescale_epsilon", self.rescale_epsilon, 1e-8..=2.0)?;
        in_range("search.cpuct", self.cpuct, 0.0..=100.0)?;
        in_range("search.noise", self.noise, 0.0..=1.0)?;
        in_range("search.dirichlet_alpha", self.dirichlet_alpha, 0.001..=100.0)?;
        in_range("search.temperature", self.temperature, 0.0..=100.0)
    }
}
