//! What training does differently in Gomoku.

use super::GomokuRule;

/// From this many cells on, a board is nearer to 15×15 than to 9×9.
const LARGE_BOARD: usize = 12 * 12;

const ANY_BOARD: &str = "
    network.hints = 13
    network.first_kernel = 3 # the hints look along the lines
    search.try_moves = false # the rules prove more
    evaluation.opponents = []
";

const SMALL: &str = "
    search.simulations = 8
    search.rescale_values = false
    selfplay.opening_moves = 14 # long random openings are unbalanced, which keeps a small board from drawing every game
    selfplay.draw_after = 0.45
    augment.shift_max = 1 # openings lie in the central 5×5 cells, and stay off the edge
";

const LARGE: &str = "
    budget.minutes = 15
    network.ownership = true
    search.simulations = 16
    search.rule_depth = 16 # chains of fours
    selfplay.opening_moves = 12
    selfplay.opening_tries = 4 # most random openings are won already
    selfplay.empty_share = 0.05
    selfplay.policy_share = 0.15
    selfplay.draw_after = 0.27 # 61 moves on 15×15
    selfplay.draw_probability = 0.8
    augment.shift_max = 4 # the 5×5 patch of the opening lies anywhere off the edge
    replay.min_window = 8000
";

/// Only Black has forbidden points, so the network must know its colour.
const RENJU: &str = "network.colours = 'sided'";

pub fn of(cells: usize, rule: GomokuRule) -> String {
    let of_board = if cells >= LARGE_BOARD { LARGE } else { SMALL };
    let of_rule = if rule == GomokuRule::Renju { RENJU } else { "" };
    [ANY_BOARD, of_board, of_rule].concat()
}
