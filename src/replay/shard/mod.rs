//! Games as HDF5 files; `docs/reference/formats.md` has the layout.

mod columns;

use std::path::Path;

use hdf5_pure::{AttrValue, File};
use serde::{Deserialize, Serialize};

use self::columns::{Columns, damaged};
use super::{PlayedGame, SearchTarget};
use crate::config::presets;
use crate::game::{Action, Kind, Registry, Rules, Value};
use crate::{Error, Result, store};

const VERSION: u64 = 5;

#[derive(Debug)]
pub struct Shard {
    pub rules: Rules,
    pub digest: Digest,
    pub games: Vec<PlayedGame>,
    /// `None` unless a worker has played them.
    pub delivery: Option<Delivery>,
}

/// What tells a shard's file from any other, under whatever name: its length and a checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(u64, u32);

impl Digest {
    /// Whether a file has its length, which tells nearly all shards apart without reading them.
    pub fn fits(self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| file.len() == self.0)
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        store::read(path).map(|bytes| Self::of(&bytes))
    }

    /// Not the CRC-32 with which the file ends: that of the whole would be the same for all.
    fn of(bytes: &[u8]) -> Self {
        Self(bytes.len() as u64, crc32c::crc32c(bytes))
    }
}

/// Who has played a shard for whom, and what that has cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub run: String,
    pub worker: String,
    pub device: String,
    pub evaluations: u64,
    pub seconds: f64,
}

/// The file ends with a CRC-32 of all that comes before, which HDF5 readers pass over.
pub fn write(path: &Path, rules: &Rules, games: &[PlayedGame], delivery: Option<&Delivery>) -> Result<Digest> {
    let kind = rules.kind();
    if !games.iter().all(|game| has_sound_numbers(game, kind)) {
        return Err(Error::unwritable(path, "search has produced a value or a probability that is out of range"));
    }
    let bytes = Columns::of(games, kind).encode(&rules.name(), delivery);
    let mut bytes = bytes.map_err(|error| Error::unwritable(path, error))?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    store::write_atomically(path, &bytes)?;
    Ok(Digest::of(&bytes))
}

/// Reads a shard of `rules`, and checks that every game in it is legal.
pub fn read(path: &Path, rules: &Rules, registry: &Registry) -> Result<Shard> {
    decode(store::read(path)?, Some(rules), registry).map_err(|error| error.at(path.display()))
}

/// Reads a shard of any game, and checks that every game in it is legal.
pub fn read_any(path: &Path, registry: &Registry) -> Result<Shard> {
    decode(store::read(path)?, None, registry).map_err(|error| error.at(path.display()))
}

/// Whether a file is named like a shard.
pub fn is_shard(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h5"))
}

fn decode(bytes: Vec<u8>, expected: Option<&Rules>, registry: &Registry) -> Result<Shard> {
    let digest = Digest::of(&bytes);
    let is_sealed = bytes.split_last_chunk().is_some_and(|(rest, &end)| crc32fast::hash(rest).to_le_bytes() == end);
    let file = File::from_bytes(bytes).map_err(damaged)?;
    if file.file_size() < file.superblock().eof_address {
        return Err(Error::damaged("the shard is damaged: its end is missing"));
    }
    let attributes = file.root().attrs().map_err(damaged)?;
    let version = store::check_version(attributes.get("format_version").and_then(AttrValue::as_u64), VERSION)?;
    if version >= 3 && !is_sealed {
        return Err(Error::damaged("the shard is damaged: it does not match its checksum"));
    }
    let text = |key: &str| attributes.get(key).and_then(AttrValue::as_str);
    let game = text("game").unwrap_or("an unnamed game");
    let rules = expected.cloned().map_or_else(|| registry.rules(game), Ok)?;
    if game != rules.name() {
        return Err(Error::damaged(format!("the shard holds {game}, but the run plays {}", rules.name())));
    }
    let delivery = text("delivery").map(serde_json::from_str).transpose();
    let delivery = delivery.map_err(|error| Error::damaged(format!("the shard's `delivery` is damaged ({error})")))?;
    let columns = Columns::decode(&file, version)?;
    let kind = rules.kind();
    let game = |index| {
        let unsound = || Error::damaged(format!("the shard is damaged: its game {index} is not a legal one"));
        let game =
            columns.game(index, kind, registry).filter(|game| has_sound_numbers(game, kind)).ok_or_else(unsound)?;
        match game.is_legal(&rules) {
            true => Ok(game),
            // The checksum shows that the file is as it was written, and the program's own rules do not change.
            false if is_sealed && !presets::is_built_in(&rules) => Err(Error::input(format!(
                "the rules have changed: game {index} is no longer one of {}; restore them, or start another run",
                rules.name()
            ))),
            false => Err(unsound()),
        }
    };
    let games = (0..columns.games()).map(game).collect::<Result<_>>()?;
    Ok(Shard { rules, digest, games, delivery })
}

fn has_sound_numbers(game: &PlayedGame, kind: Kind) -> bool {
    let most = if kind.is_duel() { 1.001 } else { f32::MAX };
    let is_value = |value: Value| value.numbers(kind).iter().all(|number| number.abs() <= most);
    let is_probability = |(_, probability): &(Action, f32)| (0.0..=1.001).contains(probability);
    let is_target =
        |target: &SearchTarget| target.value.is_none_or(is_value) && target.policy.iter().all(is_probability);
    is_value(game.result) && game.targets.iter().all(is_target)
}
