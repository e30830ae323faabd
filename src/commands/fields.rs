//! What the fields of a request must satisfy, whether clap or serde has filled them.

use clap::builder::{MapValueParser, RangedI64ValueParser, TypedValueParser, ValueParserFactory};
use serde::Deserialize;

use crate::{Error, Result};

/// A whole number from `MIN` to `MAX`, which is never negative.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct Bounded<const MIN: i64, const MAX: i64>(i64);

impl<const MIN: i64, const MAX: i64> Bounded<MIN, MAX> {
    pub fn get(self) -> i64 {
        self.0
    }

    pub fn count(self) -> usize {
        self.0 as usize
    }
}

impl<const MIN: i64, const MAX: i64> TryFrom<i64> for Bounded<MIN, MAX> {
    type Error = String;

    fn try_from(number: i64) -> Result<Self, String> {
        if (MIN..=MAX).contains(&number) { Ok(Self(number)) } else { Err(format!("{number} is not in {MIN}..={MAX}")) }
    }
}

impl<const MIN: i64, const MAX: i64> ValueParserFactory for Bounded<MIN, MAX> {
    type Parser = MapValueParser<RangedI64ValueParser, fn(i64) -> Self>;

    fn value_parser() -> Self::Parser {
        RangedI64ValueParser::new().range(MIN..=MAX).map(Self)
    }
}

/// An argument's name, and whether it is given.
type Presence<'a> = (&'a str, bool);

pub fn refuse_together((one, has_one): Presence<'_>, (other, has_other): Presence<'_>) -> Result<()> {
    if has_one && has_other { Err(Error::input(format!("{one} cannot be used with {other}"))) } else { Ok(()) }
}

pub fn refuse_without((one, has_one): Presence<'_>, (needed, has_needed): Presence<'_>) -> Result<()> {
    if has_one && !has_needed { Err(Error::input(format!("{one} needs {needed}"))) } else { Ok(()) }
}
