//! The values that a tuning may try, and the trials that are spread over them.

use toml::Value;

use crate::config::{Config, Setting};
use crate::study::plan::as_number;
use crate::{Error, Result};

const SIGNIFICANT_DIGITS: usize = 3;

pub struct Space(Vec<Dimension>);

struct Dimension {
    key: String,
    values: Values,
    origin: String,
}

enum Values {
    Choices(Vec<Value>),
    Range { low: f64, high: f64, is_logarithmic: bool, is_whole: bool },
}

impl Space {
    /// From the settings of `[vary]`, in which `key = { log = [1, 9] }` appears as `key.log`.
    pub fn new(settings: &[Setting]) -> Result<Self> {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for setting in settings {
            let dimension = Dimension::read(setting).map_err(|error| error.at(&setting.origin))?;
            if dimensions.iter().any(|other| other.key == dimension.key) {
                return Err(Error::input(format!("`{}` is set twice", dimension.key)).at(&setting.origin));
            }
            dimensions.push(dimension);
        }
        Ok(Self(dimensions))
    }

    /// The settings of so many different trials, or of all that there are. More trials begin with the same ones.
    pub fn trials(&self, count: usize) -> Vec<Vec<Setting>> {
        /// A small space is taken to be used up after so many points for each trial that is wanted.
        const PATIENCE: usize = 50;
        let values = |trial: &[Setting]| trial.iter().map(|setting| setting.value.clone()).collect::<Vec<_>>();
        let mut trials: Vec<Vec<Setting>> = Vec::new();
        for point in quasirandom_points(self.0.len()).take(PATIENCE * count) {
            let trial: Vec<_> = self.0.iter().zip(point).map(|(dimension, place)| dimension.at(place)).collect();
            if trials.iter().all(|other| values(other) != values(&trial)) {
                trials.push(trial);
            }
            if trials.len() == count {
                break;
            }
        }
        trials
    }
}

impl Dimension {
    fn read(Setting { key, value, origin }: &Setting) -> Result<Self> {
        let (key, values) = match key.rsplit_once('.') {
            Some((key, scale @ ("range" | "log"))) => (key, Values::range(key, value, scale == "log")?),
            _ => {
                let choices = value.as_array().filter(|choices| !choices.is_empty()).ok_or_else(|| {
                    Error::input(format!(
                        "`{key}` must be a list of choices, {{ range = [LOW, HIGH] }} or {{ log = [LOW, HIGH] }}"
                    ))
                })?;
                (key.as_str(), Values::Choices(choices.clone()))
            }
        };
        Ok(Self { key: key.to_owned(), values, origin: origin.clone() })
    }

    /// The setting at a `place` from 0 to 1.
    fn at(&self, place: f64) -> Setting {
        let value = match self.values {
            Values::Choices(ref choices) => choices[(place * choices.len() as f64) as usize].clone(),
            Values::Range { low, high, is_logarithmic, is_whole } => {
                // Each whole number gets the stretch that is rounded to it, also at the ends.
                let reach = if is_whole { 0.5 } else { 0.0 };
                let [from, to] = [low - reach, high + reach];
                let number = if is_logarithmic { from * (to / from).powf(place) } else { from + (to - from) * place };
                if is_whole {
                    Value::from(number.round().clamp(low, high) as i64)
                } else {
                    Value::from(shorten(number).clamp(low, high))
                }
            }
        };
        Setting::new(&self.key, value, &self.origin)
    }
}

impl Values {
    fn range(key: &str, bounds: &Value, is_logarithmic: bool) -> Result<Self> {
        let is_whole = Config::general().get(key).is_some_and(|usual| usual.parse::<u64>().is_ok());
        let mistake = |expected: &str| Error::input(format!("the range of `{key}` is {bounds}, but must {expected}"));
        let numbers: Option<Vec<_>> = bounds.as_array().and_then(|list| list.iter().map(as_number).collect());
        match numbers.as_deref() {
            Some(&[low, _]) if is_logarithmic && low <= 0.0 => Err(mistake("be above 0 on a log scale")),
            Some(&[low, high]) if is_whole && low.fract() + high.fract() != 0.0 => Err(mistake("have whole numbers")),
            Some(&[low, high]) if low < high => Ok(Self::Range { low, high, is_logarithmic, is_whole }),
            _ => Err(mistake("be two numbers, the lower one first")),
        }
    }
}

fn shorten(number: f64) -> f64 {
    format!("{number:.*e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(number)
}

/// Halton's points in the unit cube, any number of which cover it more evenly than random ones.
fn quasirandom_points(dimensions: usize) -> impl Iterator<Item = Vec<f64>> {
    let is_prime = |number: &u32| (2..*number).all(|divisor| !number.is_multiple_of(divisor));
    let bases: Vec<_> = (2..).filter(is_prime).take(dimensions).collect();
    (1..).map(move |number| bases.iter().map(|&base| radical_inverse(number, base)).collect())
}

/// The digits of a `number` in some `base`, mirrored at the point.
fn radical_inverse(number: u32, base: u32) -> f64 {
    if number == 0 { 0.0 } else { (f64::from(number % base) + radical_inverse(number / base, base)) / f64::from(base) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::document::Entry;

    fn space(text: &str) -> Result<Space> {
        Space::new(&Entry::parse(text, "tune.toml")?.settings())
    }

    #[test]
    fn a_log_range_gives_each_decade_its_share() {
        let trials = space("train.learning_rate = { log = [0.0001, 0.1] }").unwrap().trials(30);
        let rates: Vec<_> = trials.iter().map(|trial| trial[0].value.as_float().unwrap()).collect();
        for decade in [1e-4..1e-3, 1e-3..1e-2, 1e-2..1e-1] {
            assert!((9..=11).contains(&rates.iter().filter(|rate| decade.contains(*rate)).count()), "{rates:?}");
        }
    }

    #[test]
    fn a_key_keeps_its_kind_of_number() {
        let text = "search.simulations = { log = [1, 64] }\ntrain.replay_ratio = { range = [1, 8] }";
        for trial in space(text).unwrap().trials(20) {
            assert!((1..=64).contains(&trial[0].value.as_integer().unwrap()));
            assert!((1.0..=8.0).contains(&trial[1].value.as_float().unwrap()));
        }
    }

    #[test]
    fn a_small_space_is_tried_once_in_full() {
        let space = space("augment.flip = [true, false]\nnetwork.blocks = { range = [1, 3] }").unwrap();
        assert_eq!(space.trials(50).len(), 6);
    }

    #[test]
    fn a_wrong_range_is_named_with_its_line() {
        for (text, expected) in [
            (
                "\ntrain.replay_ratio = { log = [0, 3] }",
                "line 2: the range of `train.replay_ratio` is [0, 3], but must be above 0",
            ),
            ("train.replay_ratio = { range = [3, 1] }", "the lower one first"),
            ("network.blocks = { range = [1.5, 3] }", "whole numbers"),
            ("train.replay_ratio = 3", "a list of choices"),
            ("train.replay_ratio = { log = [1, 3], range = [1, 3] }", "set twice"),
        ] {
            let message = space(text).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
