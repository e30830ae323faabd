//! The configs that earlier releases have stored. Nothing else knows how they differ from today's.

use super::document::Entry;
use super::setting::Setting;

/// The earlier name of a key, and its name now.
const RENAMED_KEYS: [(&str, &str); 3] = [
    ("selfplay.games_per_worker", "selfplay.games_per_thread"),
    ("train.reuse", "train.replay_ratio"),
    ("train.average_steps", "train.ema_steps"),
];

/// Today's name of a key that has been renamed.
pub fn new_name(key: &str) -> Option<&'static str> {
    RENAMED_KEYS.into_iter().find(|&(old, _)| old == key).map(|(_, new)| new)
}

/// The settings that a run has `stored`, as today's release would have written them. A key that is newer than the
/// run gets the value under which the run trains as it did.
pub fn migrate(stored: Vec<Setting>) -> Vec<Setting> {
    [earlier_defaults(), renamed(stored)].concat()
}

/// What an earlier release has done in the place of each key that is newer.
pub fn earlier_defaults() -> Vec<Setting> {
    let earlier = Entry::parse(include_str!("earlier_defaults.toml"), "the earlier defaults");
    earlier.expect("the file is valid TOML").settings()
}

/// The `stored` settings under today's names.
pub fn renamed(stored: Vec<Setting>) -> Vec<Setting> {
    stored.into_iter().map(rename).collect()
}

fn rename(setting: Setting) -> Setting {
    match new_name(&setting.key) {
        Some(key) => Setting { key: key.to_owned(), ..setting },
        None => setting,
    }
}
