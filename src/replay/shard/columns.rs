//! Games as the datasets of an HDF5 file, and back.

use std::ops::Range;

use hdf5_pure::{AttrValue, Dataset, DatasetBuilder, File, FileBuilder};

use super::{Delivery, VERSION};
use crate::game::{Action, Kind, Registry, Rules, Side, Value};
use crate::replay::{PlayedGame, SearchTarget};
use crate::{Error, Result};

/// The most numbers in a dataset, which bounds what a foreign file can make the reader allocate.
const LONGEST_DATASET: u64 = 1 << 30;

/// The most numbers that are compressed together. From 65,536 on, h5py refuses the size as `hdf5-pure` writes it.
const CHUNK: usize = 1 << 15;

/// The datasets of a shard, each a flat list.
#[derive(Default)]
pub struct Columns {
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
    /// These two are absent in a duel. In any other game they have a number for each player, and take the place of
    /// `results` and `values`.
    returns: Vec<f32>,
    search_returns: Vec<f32>,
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
    pub fn of(games: &[PlayedGame], kind: Kind) -> Self {
        let mut columns =
            Self { move_offsets: vec![0], policy_offsets: vec![0], variant_offsets: vec![0], ..Self::default() };
        let unsearched = SearchTarget { policy: Vec::new(), value: None, surprise: None, steps: 0 };
        for game in games {
            columns.actions.extend(game.actions.iter().map(|action| action.index() as u16));
            columns.move_offsets.push(columns.actions.len() as u64);
            columns.opening_lengths.push(game.opening_length() as u32);
            columns.results.push(if kind.is_duel() { game.result.to(Side::First) as i8 } else { 0 });
            columns.returns.extend(returns_of(Some(game.result), kind));
            columns.variants.extend(game.variant().map(Rules::name).unwrap_or_default().bytes());
            columns.variant_offsets.push(columns.variants.len() as u64);
            for target in std::iter::repeat_n(&unsearched, game.opening_length()).chain(&game.targets) {
                columns
                    .values
                    .push(target.value.filter(|_| kind.is_duel()).map_or(f32::NAN, |value| value.to(Side::First)));
                columns.search_returns.extend(returns_of(target.value, kind));
                columns.surprises.push(target.surprise.unwrap_or(f32::NAN));
                columns.steps.push(target.steps);
                columns.policy_actions.extend(target.policy.iter().map(|(action, _)| action.index() as u16));
                columns.policy_probabilities.extend(target.policy.iter().map(|&(_, probability)| probability));
                columns.policy_offsets.push(columns.policy_actions.len() as u64);
            }
        }
        columns
    }

    pub fn games(&self) -> usize {
        self.results.len()
    }

    /// `None` if the columns contradict each other.
    pub fn game(&self, index: usize, kind: Kind, registry: &Registry) -> Option<PlayedGame> {
        let moves = span(&self.move_offsets, index)?;
        let actions = self.actions.get(moves.clone())?.iter().copied().map(|index| Action::new(index.into())).collect();
        let targets = moves.skip(*self.opening_lengths.get(index)? as usize).map(|index| self.target(index, kind));
        let result = value_at(index, (*self.results.get(index)?).into(), &self.returns, kind)?;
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

    fn target(&self, index: usize, kind: Kind) -> Option<SearchTarget> {
        let entries = span(&self.policy_offsets, index)?;
        let (actions, probabilities) =
            (self.policy_actions.get(entries.clone())?, self.policy_probabilities.get(entries)?);
        let value = value_at(index, *self.values.get(index)?, &self.search_returns, kind)?;
        Some(SearchTarget {
            policy: actions
                .iter()
                .zip(probabilities)
                .map(|(&action, &probability)| (Action::new(action.into()), probability))
                .collect(),
            value: Some(value).filter(|value| !value.to(Side::First).is_nan()),
            surprise: self.surprises.get(index).copied().filter(|&surprise| surprise >= 0.0),
            steps: *self.steps.get(index)?,
        })
    }

    pub fn encode(&self, game: &str, delivery: Option<&Delivery>) -> Result<Vec<u8>, hdf5_pure::Error> {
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
        if !self.returns.is_empty() {
            write_one!(returns, with_f32_data, read_f32);
            write_one!(search_returns, with_f32_data, read_f32);
        }
        file.finish()
    }

    pub fn decode(file: &File, version: u64) -> Result<Self> {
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
        if file.dataset("returns").is_ok() {
            read_one!(returns, with_f32_data, read_f32);
            read_one!(search_returns, with_f32_data, read_f32);
        }
        Ok(columns)
    }
}

/// What a `value` adds to a dataset of returns: nothing in a duel, and else a number or NaN for each player.
fn returns_of(value: Option<Value>, kind: Kind) -> impl Iterator<Item = f32> {
    kind.sides().take(kind.predicted_returns()).map(move |side| value.map_or(f32::NAN, |value| value.to(side)))
}

/// The value with this `index`: the number `for_first` in a duel, and else a row of the `returns`.
fn value_at(index: usize, for_first: f32, returns: &[f32], kind: Kind) -> Option<Value> {
    if kind.is_duel() {
        return Some(Value::of(Side::First, for_first));
    }
    Some(Value::from_seat(Side::First, returns.chunks_exact(kind.players).nth(index)?))
}

fn dataset(file: &File, name: &str) -> Result<Dataset> {
    let dataset = file.dataset(name).map_err(damaged)?;
    match dataset.shape().map_err(damaged)?[..] {
        [len] if len <= LONGEST_DATASET => Ok(dataset),
        _ => Err(Error::damaged(format!("`{name}` is not a flat list of at most {LONGEST_DATASET} numbers"))),
    }
}

pub fn damaged(error: hdf5_pure::Error) -> Error {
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
