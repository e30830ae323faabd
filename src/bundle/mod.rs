//! The page's files, and a bot as one WebAssembly module or as one web page.

mod cargo;
mod files;
mod html;
mod module;

use std::io::Read;

use flate2::read::GzDecoder;

pub use self::cargo::build_player;
pub use self::files::{file, media_type};
pub use self::html::page_around;
use crate::config::Config;
use crate::game::{Registry, Rules};
use crate::nn::closest_built_in;
use crate::page::{CONTENTS_FILE, Contents};
use crate::player::is_built_in;
use crate::{Error, Model, Result};

/// This program as WebAssembly, without any model. `scripts/build-player` makes it.
const PLAYER: &[u8] = include_bytes!("../../web/standalone/player.wasm.gz");

/// The module that plays a game, if that is a built-in one. A user's game may have a built-in name, so the
/// descriptions are compared too.
pub fn shipped_player(rules: &Rules) -> Result<Option<Vec<u8>>> {
    let built_in = crate::games::registry().rules(&rules.name());
    if !built_in.is_ok_and(|built_in| built_in.about() == rules.about()) {
        return Ok(None);
    }
    let mut module = Vec::new();
    GzDecoder::new(PLAYER).read_to_end(&mut module).map_err(Error::other)?;
    Ok(Some(module))
}

/// A `player` module with a `model` in it, which PLAYER strings know by this `name`.
pub fn bot_module(player: &[u8], model: &Model, name: &str, registry: &Registry) -> Result<Vec<u8>> {
    let rules = model.rules();
    let contents = Contents { model: name.to_owned(), search: Config::of_game(rules, registry)?.search };
    let mut files =
        vec![(CONTENTS_FILE, serde_json::to_vec(&contents).map_err(Error::other)?), (name, model.to_bytes()?)];
    // A built-in model finds the dead stones at the end of a game.
    let needs_referee = rules.among_people(None).removes_dead_stones() && !is_built_in(name.as_ref(), registry);
    if let Some((referee_name, referee)) = needs_referee.then(|| closest_built_in(rules, registry)).flatten() {
        files.push((referee_name, referee.to_bytes()?));
    }
    module::attach(player, &files)
}
