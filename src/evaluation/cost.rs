//! What a player's move costs, for runs that must not look at the clock. Times are those of the recipe's reference core.

use crate::config::recipe::{evaluation_seconds, game_length};
use crate::game::Rules;
use crate::player::{AlphaBetaPlayer, PlayerSpec};

/// The seconds for each cell of the board to make a move and to judge or to list what follows.
const POSITION_SECONDS: f64 = 4e-9;

/// How many times as long that takes in a [slow](crate::Game::is_slow) game.
const SLOW_FACTOR: f64 = 100.0;

/// A match evaluates small batches, so that each simulation costs about this many of self-play's.
const SIMULATION_COST: f64 = 2.0;

/// With a fair order of moves, pruning searches as many positions as this share of the depth would without it.
const PRUNED_DEPTH: f64 = 0.75;

/// The mean seconds of a move in a game between two `players`.
pub fn move_seconds(players: [&PlayerSpec; 2], rules: &Rules) -> f64 {
    players.iter().map(|player| own_move_seconds(player, rules)).sum::<f64>() / 2.0
}

fn own_move_seconds(player: &PlayerSpec, rules: &Rules) -> f64 {
    let start = rules.first_decision();
    let moves = start.legal_actions().len() as f64;
    let slowness = if start.is_slow() { SLOW_FACTOR } else { 1.0 };
    let position = slowness * POSITION_SECONDS * rules.shape().cells() as f64;
    match player {
        PlayerSpec::Random => position,
        PlayerSpec::Scoring(_) => position * moves,
        PlayerSpec::AlphaBeta(AlphaBetaPlayer { depth, prune }) => {
            let share = if *prune { PRUNED_DEPTH } else { 1.0 };
            position * moves.powf((share * *depth as f64).max(1.0))
        }
        PlayerSpec::Playouts(search) => position * search.simulations as f64 * game_length(rules),
        PlayerSpec::Network(network) => {
            let evaluations = (SIMULATION_COST * player.simulations() as f64).max(1.0);
            evaluations * evaluation_seconds(network.model().config(), rules)
        }
        PlayerSpec::Engine { clock, .. } => clock.turn.as_secs_f64(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_player_costs_more_the_more_it_searches() {
        let rules = crate::games::registry().rules("go").unwrap();
        let cost = |text| {
            let player = PlayerSpec::parse_with(text, &mut |_| unreachable!()).unwrap();
            move_seconds([&player, &player], &rules)
        };
        let players = ["random", "alphabeta:depth=1", "mcts:rollouts=32", "mcts:rollouts=400", "alphabeta:depth=4"];
        assert!(players.map(cost).is_sorted_by(|less, more| 2.0 * less < *more));
    }
}
