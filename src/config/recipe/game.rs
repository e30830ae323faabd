//! The part of the recipe that follows from the game alone.

use crate::Result;
use crate::config::Config;
use crate::config::document::Entry;
use crate::config::resolve::apply;
use crate::game::Rules;
use crate::nn::{Heads, Tower};

/// With fewer cells, the input is a list of numbers more than a board, and says nothing of a game's length.
const LEAST_BOARD: usize = 9;

/// Among so many moves, a brief search seldom meets a good one.
const MANY_MOVES: usize = 128;

/// On a board with a shorter side, most of a wide kernel would lie beyond the edge.
const WIDE_BOARD: usize = 7;

/// With no more input planes, a wide first kernel costs less than one layer of the tower.
const FEW_PLANES: usize = 4;

/// About how many numbers each dense head reads.
const HEAD_INPUTS: usize = 256;

/// The defaults of a game. Its sizes are the least that the game needs, which the compute may raise.
pub fn of_game(rules: &Rules) -> Result<Config> {
    let own = Entry::parse(&rules.settings(), &format!("the settings of {}", rules.name()))?.settings();
    Ok(Config { game: rules.name(), ..apply(from_shape(rules), &[own])? })
}

/// What suits a game of which only the shape is known.
fn from_shape(rules: &Rules) -> Config {
    let shape = rules.shape();
    let start = rules.first_decision();
    let is_board = shape.cells() >= LEAST_BOARD;
    let suits_wide_kernel = shape.height.min(shape.width) >= WIDE_BOARD && shape.input_planes <= FEW_PLANES;
    let mut config = Config::general();

    config.network.blocks = 0;
    config.network.channels = if is_board { 0 } else { 64 };
    config.network.first_kernel = if suits_wide_kernel { 5 } else { 3 };
    config.network.global_pooling_every = 2;
    if !is_board {
        config.network.tower = Tower::Dense;
        config.network.heads = Heads::Dense;
        config.network.value_units = 64;
    } else if shape.action_planes == 0 {
        let channels = (HEAD_INPUTS / shape.cells()).clamp(2, 64);
        config.network.heads = Heads::Dense;
        config.network.policy_channels = channels;
        config.network.value_channels = channels;
    }

    // Without proofs from the rules, search needs more simulations before it teaches anything.
    config.search.simulations = if start.legal_actions().len() >= MANY_MOVES { 32 } else { 16 };
    config.search.rescale_values = true;
    config.search.rescale_epsilon = 0.1;
    config.selfplay.opening_moves = if is_board { (shape.cells() / 5).clamp(2, 12) } else { 6 };
    config.selfplay.draw_after = if is_board { 8.0 } else { 0.0 };
    config.selfplay.draw_check_share = 0.05;
    config.replay.max_window = 0;

    // A young network learns fastest at high rates, which then fall with its age.
    config.train.learning_rate = 0.01;
    config.train.muon_learning_rate = 0.016;
    config.growth.steps = 1000;
    config.growth.simulations_power = 0.0;

    if start.is_slow() {
        // The run is short of games, so values are learned more from results than from a network that knows little.
        config.replay.td_lambda = 0.97;
        // A smaller network would spare little of the time, which goes to the game.
        config.network.blocks = shape.height.max(shape.width).div_ceil(2).clamp(2, 8);
        config.network.channels = config.network.channels.max(32);
        config.search.simulations = if config.search.simulations > 16 { 32 } else { 12 };
        config.train.learning_rate /= 2.0;
        config.train.muon_learning_rate /= 2.0;
        config.growth.steps *= 4;
    } else {
        // Trying moves and playouts both make many moves for each evaluation that they spare.
        config.search.try_moves = true;
        config.selfplay.last_threat = true;
        config.evaluation.opponents = vec!["mcts:rollouts=32".to_owned(), "previous".to_owned()];
    }

    let kind = start.kind();
    if kind.has_chance {
        allow_for_luck(&mut config, start.is_slow());
    }
    if kind.has_returns {
        // The values of search carry a score back by only a few moves for each renewal of the window.
        config.replay.result_share = 0.03;
    }
    if kind.players == 1 {
        // A rating counts who scores more, and not by how much.
        config.evaluation.rating_share = 0.0;
    }
    config
}

/// Luck makes results noisy and the values of moves close, so all depends on a value that is averaged well.
fn allow_for_luck(config: &mut Config, is_slow: bool) {
    config.replay.td_lambda = 0.8;
    config.train.value_weight = 8.0;
    config.train.batch_size = 256;
    config.train.learning_rate = if is_slow { 0.002 } else { 0.004 };
    config.train.muon_learning_rate = if is_slow { 0.0025 } else { 0.005 };
    // The dice vary the games, so no move has to be worse for that.
    config.search.greedy = true;
    if !is_slow {
        // Fresh games average the luck out, and repeated ones do not.
        config.train.replay_ratio = 1.0;
        config.search.simulations = 8;
        config.selfplay.games_per_thread = 64;
    }
}
