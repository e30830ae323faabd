//! Reading the settings that a CONFIG stands for: a preset, a GAME string or a file.

use std::path::{Path, PathBuf};

use super::document::Entry;
use super::presets;
use super::setting::Setting;
use crate::game::Registry;
use crate::{Error, Result, store};

/// The key by which a file names the CONFIG that it starts from.
pub const BASE: &str = "base";

/// A longer chain of files is taken for a circle.
const MOST_BASES: usize = 16;

/// The settings of one source. Those of a later layer override those of an earlier one.
pub type Layer = Vec<Setting>;

/// The layers of a preset or, failing that, of a GAME string or of a file, whose `base` comes first.
pub fn read(name: &Path, registry: &Registry) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    let mut source = name.to_owned();
    let mut layer = read_alone(name, registry)?;
    while let Some(place) = layer.iter().position(|setting| setting.key == BASE) {
        let base = layer.remove(place);
        if layers.len() == MOST_BASES {
            let problem = format!("`{BASE}` leads round in a circle, or through more than {MOST_BASES} files");
            return Err(Error::input(problem).at(&base.origin));
        }
        layers.push(layer);
        source = locate_base(&base, &source)?;
        layer = read_alone(&source, registry).map_err(|error| error.at(&base.origin))?;
    }
    layers.push(layer);
    layers.reverse();
    Ok(layers)
}

/// The CONFIG that the `base` of a `file` names. A path starts from that file's folder, or else from the current one.
pub fn locate_base(base: &Setting, file: &Path) -> Result<PathBuf> {
    let not_text = || Error::input(format!("`{BASE}` must name a preset, a game or a config file")).at(&base.origin);
    let name = Path::new(base.value.as_str().ok_or_else(not_text)?);
    let beside = file.with_file_name("").join(name);
    Ok(if presets::find(name).is_none() && beside.is_file() { beside } else { name.to_owned() })
}

/// Whether a CONFIG is a GAME string, rather than a preset or a file.
pub fn is_game(name: &Path, registry: &Registry) -> bool {
    let text = name.to_string_lossy();
    let family = text.split(':').next().unwrap_or_default();
    registry.names().any(|game| family.eq_ignore_ascii_case(game)) && !name.is_file() && presets::find(name).is_none()
}

/// The preset or the game that is trained when nothing is named.
pub fn default_name(registry: &Registry) -> &'static str {
    let game = registry.default_game();
    presets::first_of(game).map_or(game, |(preset, _)| preset)
}

/// The GAME string of a config that names none.
pub fn default_game(registry: &Registry) -> String {
    let family = registry.default_game();
    presets::first_of(family).map_or_else(|| family.to_owned(), |(_, game)| game)
}

pub fn read_file(path: &Path) -> Result<Layer> {
    Ok(Entry::parse(&store::read_text(path)?, &path.display().to_string())?.settings())
}

fn read_alone(name: &Path, registry: &Registry) -> Result<Layer> {
    let text = name.to_string_lossy();
    match presets::find(name) {
        Some(settings) => Ok(settings),
        None if is_game(name, registry) => Ok(vec![Setting::new("game", &*text, "CONFIG")]),
        None if name.exists() || name.extension().is_some() => read_file(name),
        None => {
            let games = registry.names().filter(|&game| presets::first_of(game).is_none());
            Err(Error::unknown("preset or file", &text, presets::names().chain(games)))
        }
    }
}
