//! Games as HDF5 files; `docs/reference/formats.md` has the layout.

use std::ops::Range;
use std::path::Path;

use hdf5_pure::{AttrValue, Dataset, DatasetBuilder, File, FileBuilder};
use serde::{Deserialize, Serialize};

use super::{PlayedGame, SearchTarget};
use crate::config::presets;
use crate::game::{Action, Registry, Rules, Side, Value};
use crate::{Error, Result, store};

const VERSION: u64 = 5;

/// The most numbers in a dataset, which bounds what a foreign file can make the reader allocate.
const LONGEST_DATASET: u64 = 1 << 30;

/// The most numbers that are compressed together. From 65,536 on, h5py refuses the size as `hdf5-pure` writes it.
const CHUNK: usize = 1 << 15;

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
    if !games.iter().all(has_sound_numbers) {
        return Err(Error::unwritable(path, "search has produced a value or a probability that is out of range"));
    }
    let bytes = Columns::of(games).encode(&rules.name(), delivery);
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
    let game = |index| {
        let unsound = || Error::damaged(format!("the shard is damaged: its game {index} is not a legal one"));
        let game = columns.game(index, registry).filter(has_sound_numbers).ok_or_else(unsound)?;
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
    let games = (0..columns.results.len()).map(game).collect::<Result<_>>()?;
    Ok(Shard { rules, digest, games, delivery })
}

fn has_sound_numbers(game: &PlayedGame) -> bool {
    let is_value = |value: Value| value.to(Side::First).abs() <= 1.001;
    let is_probability = |(_, probability): &(Action, f32)| (0.0..=1.001).contains(probability);
    let is_target =
        |target: &SearchTarget| target.value.is_none_or(is_value) && target.policy.iter().all(is_probability);
    is_value(game.result) && game.targets.iter().all(is_target)
}

/// The datasets of a shard, each a flat list.
#[derive(Default)]
struct Columns {
    move_offsets: Vec<u64>,
    opening_lengths: Vec<u32>,
    results: Vec<i8>,
    actions: Vec<u16>,
    values: Vec<f32>,
    /// Empty in format version 1.
    surprises: Vec<f32>,
    steps: Vec<u64>,
    policy_offsets: Vec<u64>,
    policy_actions: Vec<u16>,
    policy_probabilities: Vec<f32>,
    /// These two are absent unless a game has a variant, whose GAME string they then hold.
    variant_offsets: Vec<u64>,
    variants: Vec<u8>,
}

/// Calls the macro `$each` with the name of each dataset that all versions have, and the library's methods to write and to read it.
macro_rules! datasets {
    ($each:ident) => {
        $each!(move_offsets, with_u64_data, read_u64);
        $each!(opening_lengths, with_u32_data, read_u32);
        $each!(results, with_i8_data, read_i8);
        $each!(actions, with_u16_data, read_u16);
        $each!(values, with_f32_data, read_f32);
        $each!(steps, with_u64_data, read_u64);
        $each!(policy_offsets, with_u64_data, read_u64);
        $each!(policy_actions, with_u16_data, read_u16);
        $each!(policy_probabilities, with_f32_data, read_f32);
    };
}

impl Columns {
    fn of(games: &[PlayedGame]) -> Self {
        let mut columns =
            Self { move_offsets: vec![0], policy_offsets: vec![0], variant_offsets: vec![0], ..Self::default() };
        let unsearched = SearchTarget { policy: Vec::new(), value: None, surprise: None, steps: 0 };
        for game in games {
            columns.actions.extend(game.actions.iter().map(|action| action.index() as u16));
            columns.move_offsets.push(columns.actions.len() as u64);
            columns.opening_lengths.push(game.opening_length() as u32);
            columns.results.push(game.result.to(Side::First) as i8);
            columns.variants.extend(game.variant().map(Rules::name).unwrap_or_default().bytes());
            columns.variant_offsets.push(columns.variants.len() as u64);
            for target in std::iter::repeat_n(&unsearched, game.opening_length()).chain(&game.targets) {
                columns.values.push(target.value.map_or(f32::NAN, |value| value.to(Side::First)));
                columns.surprises.push(target.surprise.unwrap_or(f32::NAN));
                columns.steps.push(target.steps);
                columns.policy_actions.extend(target.policy.iter().map(|(action, _)| action.index() as u16));
                columns.policy_probabilities.extend(target.policy.iter().map(|&(_, probability)| probability));
                columns.policy_offsets.push(columns.policy_actions.len() as u64);
            }
        }
        columns
    }

    /// `None` if the columns contradict each other.
    fn game(&self, index: usize, registry: &Registry) -> Option<PlayedGame> {
        let moves = span(&self.move_offsets, index)?;
        let actions = self.actions.get(moves.clone())?.iter().copied().map(|index| Action::new(index.into())).collect();
        let targets = moves.skip(*self.opening_lengths.get(index)? as usize).map(|index| self.target(index));
        let result = Value::of(Side::First, f32::from(*self.results.get(index)?));
        let game = PlayedGame { actions, targets: targets.collect::<Option<_>>()?, result, variant: None };
        match self.variant(index)? {
            "" => Some(game),
            name => Some(game.with_variant(Some(registry.rules(name).ok()?))),
        }
    }

    fn variant(&self, index: usize) -> Option<&str> {
        if self.variants.is_empty() {
            return Some("");
        }
        str::from_utf8(self.variants.get(span(&self.variant_offsets, index)?)?).ok()
    }

    fn target(&self, index: usize) -> Option<SearchTarget> {
        let entries = span(&self.policy_offsets, index)?;
        let (actions, probabilities) =
            (self.policy_actions.get(entries.clone())?, self.policy_probabilities.get(entries)?);
        Some(SearchTarget {
            policy: actions
                .iter()
                .zip(probabilities)
                .map(|(&action, &probability)| (Action::new(action.into()), probability))
                .collect(),
            value: Some(*self.values.get(index)?)
                .filter(|value| !value.is_nan())
                .map(|value| Value::of(Side::First, value)),
            surprise: self.surprises.get(index).copied().filter(|&surprise| surprise >= 0.0),
            steps: *self.steps.get(index)?,
        })
    }

    fn encode(&self, game: &str, delivery: Option<&Delivery>) -> Result<Vec<u8>, hdf5_pure::Error> {
        let mut file = FileBuilder::new();
        file.set_attr("format_version", AttrValue::U64(VERSION));
        // Fixed-length strings lie inside the checksummed header; variable-length ones do not.
        file.set_attr("game", AttrValue::String(game.to_owned()));
        if let Some(delivery) = delivery {
            file.set_attr("delivery", AttrValue::String(serde_json::json!(delivery).to_string()));
        }
        macro_rules! write_one {
            ($name:ident, $write:ident, $read:ident) => {
                compress(file.create_dataset(stringify!($name)).$write(&self.$name), self.$name.len())
            };
        }
        datasets!(write_one);
        write_one!(surprises, with_f32_data, read_f32);
        if !self.variants.is_empty() {
            write_one!(variant_offsets, with_u64_data, read_u64);
            write_one!(variants, with_u8_data, read_u8);
        }
        file.finish()
    }

    fn decode(file: &File, version: u64) -> Result<Self> {
        let mut columns = Self::default();
        macro_rules! read_one {
            ($name:ident, $write:ident, $read:ident) => {
                columns.$name = dataset(file, stringify!($name))?.$read().map_err(damaged)?
            };
        }
        datasets!(read_one);
        if version >= 2 {
            read_one!(surprises, with_f32_data, read_f32);
        }
        if file.dataset("variants").is_ok() {
            read_one!(variant_offsets, with_u64_data, read_u64);
            read_one!(variants, with_u8_data, read_u8);
        }
        Ok(columns)
    }
}

fn dataset(file: &File, name: &str) -> Result<Dataset> {
    let dataset = file.dataset(name).map_err(damaged)?;
    match dataset.shape().map_err(damaged)?[..] {
        [len] if len <= LONGEST_DATASET => Ok(dataset),
        _ => Err(Error::damaged(format!("`{name}` is not a flat list of at most {LONGEST_DATASET} numbers"))),
    }
}

fn damaged(error: hdf5_pure::Error) -> Error {
    Error::damaged(format!("not an HDF5 shard, or a damaged one ({error})"))
}

fn compress(dataset: &mut DatasetBuilder, len: usize) {
    dataset.with_shape(&[len as u64]);
    if len > 0 {
        dataset.with_chunks(&[len.min(CHUNK) as u64]).with_shuffle().with_deflate(1).with_fletcher32();
    }
}

fn span(offsets: &[u64], index: usize) -> Option<Range<usize>> {
    Some(usize::try_from(*offsets.get(index)?).ok()?..usize::try_from(*offsets.get(index + 1)?).ok()?)
}
