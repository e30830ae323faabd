//! The `name:key=value,key=value` strings that name games and players.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, Result};

/// The options of a GAME string. Whatever the game does not ask for is refused as unknown.
#[derive(Debug)]
pub struct Options {
    given: Vec<(String, String)>,
    asked: Vec<Asked>,
}

/// An option that a game has asked for, from which a form can be made.
#[derive(Debug, Serialize)]
#[doc(hidden)]
pub struct Asked {
    key: &'static str,
    #[serde(flatten)]
    form: Form,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Form {
    Text,
    Number { default: String, min: String, max: String, step: usize },
    Choice { choices: Vec<String> },
    Switch { default: bool },
}

impl Options {
    /// Splits `text` into a name and its options, which start at the last `:` that a `key=` follows.
    #[doc(hidden)]
    pub fn split(text: &str) -> Result<(&str, Self)> {
        let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
        let is_key = |key: &str| key.starts_with(is_letter) && key.chars().all(|c| is_letter(c) || c.is_ascii_digit());
        let starts_options =
            |&colon: &usize| text[colon + 1..].split_once('=').is_some_and(|(key, _)| is_key(key.trim()));
        match text.rmatch_indices(':').map(|(colon, _)| colon).find(starts_options) {
            Some(colon) => Ok((text[..colon].trim(), Self::parse(&text[colon + 1..])?)),
            None => Ok((text.trim(), Self::parse("")?)),
        }
    }

    /// Reads `key=value,key=value`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut options = Self { given: Vec::new(), asked: Vec::new() };
        for option in text.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option
                .split_once('=')
                .ok_or_else(|| Error::input(format!("the option `{option}` must be written as key=value")))?;
            let key = key.trim().to_ascii_lowercase();
            if options.given.iter().any(|(earlier, _)| *earlier == key) {
                return Err(Error::input(format!("the option `{key}` is given twice")));
            }
            options.given.push((key, value.trim().to_owned()));
        }
        Ok(options)
    }

    /// The option `key` as it was written, if it was.
    pub fn text(&mut self, key: &'static str) -> Option<String> {
        self.asked.push(Asked { key, form: Form::Text });
        let place = self.given.iter().position(|(given, _)| given == key)?;
        Some(self.given.remove(place).1)
    }

    /// The option `key` as a number.
    ///
    /// # Errors
    /// If it is given and is not a number in `range`.
    pub fn number<T>(&mut self, key: &'static str, default: T, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        self.number_in_steps(key, default, range, 1)
    }

    /// Like [`Self::number`], where a form offers only every `step`-th number. The game itself refuses the others.
    pub(crate) fn number_in_steps<T>(
        &mut self,
        key: &'static str,
        default: T,
        range: RangeInclusive<T>,
        step: usize,
    ) -> Result<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        let form = Form::Number {
            default: default.to_string(),
            min: range.start().to_string(),
            max: range.end().to_string(),
            step,
        };
        let number = self.optional(key, range);
        self.describe_last(form);
        Ok(number?.unwrap_or(default))
    }

    pub(crate) fn optional<T>(&mut self, key: &'static str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.text(key) else { return Ok(None) };
        text.parse().ok().filter(|number| range.contains(number)).map(Some).ok_or_else(|| {
            Error::input(format!("`{key}` is `{text}`, but must be a number from {} to {}", range.start(), range.end()))
        })
    }

    /// The option `key` as one of the named `choices`, of which the first is the default.
    ///
    /// # Errors
    /// If it is given and names none of them.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text(key);
        self.describe_last(Form::Choice { choices: choices.iter().map(|choice| choice.0.to_owned()).collect() });
        let chosen = choices.iter().find(|(name, _)| text.as_ref().is_none_or(|text| text.eq_ignore_ascii_case(name)));
        let unknown =
            || Error::unknown(key, text.as_deref().unwrap_or_default(), choices.iter().map(|choice| choice.0));
        chosen.map(|choice| choice.1).ok_or_else(unknown)
    }

    /// The option `key` as `true` or `false`, for which `on` and `off` or `1` and `0` may stand.
    ///
    /// # Errors
    /// If it is given and is none of them.
    pub fn switch(&mut self, key: &'static str, default: bool) -> Result<bool> {
        let mut choices = [("false", false), ("true", true), ("off", false), ("on", true), ("0", false), ("1", true)];
        choices.swap(0, usize::from(default));
        let chosen = self.choice(key, &choices);
        self.describe_last(Form::Switch { default });
        chosen
    }

    fn describe_last(&mut self, form: Form) {
        self.asked.last_mut().expect("an option has been asked for").form = form;
    }

    pub(crate) fn into_asked(self) -> Vec<Asked> {
        self.asked
    }

    /// Refuses any option that nobody has asked for.
    pub(crate) fn finish(self) -> Result<()> {
        self.given
            .first()
            .map_or(Ok(()), |(key, _)| Err(Error::unknown("option", key, self.asked.iter().map(|asked| asked.key))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_start_at_the_last_colon_before_a_key() {
        let (name, mut options) = Options::split(r"C:\runs\a:sims=0").unwrap();
        assert_eq!((name, options.number("sims", 400, 0..=999)), (r"C:\runs\a", Ok(0)));
        assert_eq!(Options::split(r"C:\runs\lr=3").unwrap().0, r"C:\runs\lr=3");
    }

    #[test]
    fn a_misspelt_repeated_or_wrong_option_is_named() {
        let (_, mut options) = Options::split("game:sise=9,row=x").unwrap();
        assert_eq!(options.number("size", 15, 5..=21), Ok(15));
        let error = options.number("row", 5, 2..=9).unwrap_err();
        assert_eq!(error.to_string(), "`row` is `x`, but must be a number from 2 to 9");
        assert_eq!(options.finish().unwrap_err().to_string(), "unknown option `sise`; did you mean `size`?");
        assert!(Options::split("game:size=9,SIZE=9").unwrap_err().to_string().contains("twice"));
    }
}
