//! The configs that are built in, and the defaults of each game.

use super::document::Entry;
use super::setting::{Setting, game_in};
use crate::game::Rules;

/// Pairs each name with the file of that name in `configs/`.
macro_rules! presets {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../configs/", $name, ".toml")))),*] };
}

/// The first of a game holds that game's defaults, and the very first is trained when nothing is named.
const PRESETS: &[(&str, &str)] = &presets![
    "gomoku9",
    "gomoku15",
    "gomoku15-gpu",
    "fivestone",
    "connect4",
    "dots3",
    "twixt8",
    "twixt24",
    "chess",
    "go9",
    "othello",
    "hex11",
    "tictactoe",
    "renju",
    "gomoku15-standard"
];

/// The origin of settings that follow from a game's size or rule.
const DERIVED: &str = "the game's defaults";

pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|&(name, _)| name)
}

pub fn find(name: &std::path::Path) -> Option<Vec<Setting>> {
    let (name, text) = PRESETS.iter().find(|(known, _)| name.as_os_str().eq_ignore_ascii_case(known))?;
    Some(Entry::parse(text, &format!("preset {name}")).expect("the presets are valid TOML").settings())
}

/// Whether a setting of this `origin` comes from a preset, or stands in for one.
pub fn is_origin(origin: &str) -> bool {
    origin.starts_with("preset ") || origin == DERIVED
}

/// The name and the settings of the first preset of a `family` of games.
pub fn first_of(family: &str) -> Option<(&'static str, Vec<Setting>)> {
    let mut presets = names().filter_map(|name| Some((name, find(name.as_ref())?)));
    presets.find(|(_, settings)| game_in(settings).and_then(|game| game.split(':').next()) == Some(family))
}

/// The GAME string of that preset.
pub fn game_of(family: &str) -> Option<String> {
    game_in(&first_of(family)?.1).map(str::to_owned)
}

/// What a config of this game starts from.
pub fn defaults(rules: &Rules) -> Vec<Setting> {
    first_of(&rules.family()).map_or_else(|| derived(rules), |(_, settings)| settings)
}

/// What a GAME string that is trained as it stands gets beyond its game's defaults.
pub fn for_variant(rules: &Rules) -> Vec<Setting> {
    /// From this many cells on, a board of Gomoku is nearer to 15×15 than to 9×9.
    const LARGE_BOARD: usize = 12 * 12;
    let is_large = rules.family() == "gomoku" && rules.shape().cells() >= LARGE_BOARD;
    let mut settings = find("gomoku15".as_ref()).filter(|_| is_large).unwrap_or_default();
    settings.retain(|setting| setting.key != "game" && !setting.is_budget());
    // In renju the two colours have different rules.
    if rules.family() == "gomoku" && rules.name().contains("rule=renju") {
        settings.push(Setting::new("network.colours", "absolute", DERIVED));
    }
    settings
}

/// For a game of which only the size is known. Without proofs from the rules, search needs more simulations before it
/// teaches anything.
fn derived(rules: &Rules) -> Vec<Setting> {
    /// With fewer cells, the input is a list of numbers more than a board, and says nothing of a game's length.
    const LEAST_BOARD: usize = 9;
    /// Among so many moves, a brief search seldom meets a good one.
    const MANY_MOVES: usize = 128;
    let shape = rules.shape();
    let is_board = shape.cells() >= LEAST_BOARD;
    let start = rules.start();
    let (simulations, most_root_moves) = match start.legal_actions().len() {
        MANY_MOVES.. => (32, 16),
        // A slow game needs more games before it needs better ones.
        _ if start.is_slow() => (12, 4),
        _ => (16, 8),
    };
    let root_moves = shape.actions().isqrt().clamp(4, most_root_moves);
    let number = |number: usize| toml::Value::from(number as i64);
    // Enough for the middle of the board to see all of it.
    let blocks = shape.height.max(shape.width).div_ceil(2).clamp(2, 8);
    let mut values = vec![
        ("game", rules.name().into()),
        ("network.blocks", number(blocks)),
        ("network.channels", number(if is_board { 32 } else { 64 })),
        ("network.first_kernel", number(3)),
        ("search.try_moves", (!start.is_slow()).into()),
        ("search.simulations", number(simulations)),
        ("search.root_moves", number(root_moves)),
        ("search.rescale_values", true.into()),
        ("search.rescale_epsilon", 0.1.into()),
        ("selfplay.opening_moves", number(if is_board { (shape.cells() / 5).clamp(2, 12) } else { 6 })),
        ("selfplay.draw_after", number(if is_board { 8 } else { 0 })),
        ("evaluation.every_games", number(1_000_000)),
    ];
    // Trying moves and playouts both make many moves for each evaluation that they spare.
    if start.is_slow() {
        // The run is short of games, so values are learned more from results than from a network that knows little.
        values.push(("replay.td_lambda", 0.97.into()));
        values.push(("network.global_pooling_every", number(2)));
    } else {
        values.push(("evaluation.opponents", vec!["mcts:rollouts=32", "previous"].into()));
    }
    if shape.action_planes == 0 {
        /// About how many numbers each dense head reads.
        const HEAD_INPUTS: usize = 256;
        let channels = number((HEAD_INPUTS / shape.cells()).clamp(2, 64));
        values.push(("network.heads", "dense".into()));
        values.push(("network.policy_channels", channels.clone()));
        values.push(("network.value_channels", channels));
    }
    // Dense heads cannot grow, and a slow game gains little from a fast network.
    if shape.action_planes > 0 && !start.is_slow() {
        values.extend(quick_start(blocks));
    }
    values.into_iter().map(|(key, value)| Setting::new(key, value, DERIVED)).collect()
}

/// As in `gomoku9`: a small network begins at high rates, and later grows to its `blocks`.
fn quick_start(blocks: usize) -> [(&'static str, toml::Value); 9] {
    [
        ("network.blocks", 2.into()),
        ("selfplay.last_threat", true.into()),
        ("train.learning_rate", 0.01.into()),
        ("train.muon_learning_rate", 0.016.into()),
        ("growth.steps", 1000.into()),
        ("growth.simulations_power", 0.0.into()),
        ("growth.network_steps", 2500.into()),
        ("growth.blocks", (blocks as i64).into()),
        ("growth.channels", 0.into()),
    ]
}
