//! The crate's one error type.

use std::fmt::{self, Display};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in words meant for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: Kind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The user can mend it by changing an argument or a file.
    Input,
    /// A file is damaged, or belongs elsewhere. A run can set it aside and go on.
    Unusable,
    /// The machine or the program failed.
    Failure,
    /// An outside program has lost its game by hanging, dying or breaking the rules.
    Forfeit,
    /// Whoever was reading the results has stopped.
    ClosedPipe,
}

impl Error {
    /// An error in what the user gave. The command line exits with status 2.
    pub fn input(message: impl Display) -> Self {
        Self { kind: Kind::Input, message: message.to_string() }
    }

    pub(crate) fn failure(message: impl Display) -> Self {
        Self { kind: Kind::Failure, message: message.to_string() }
    }

    pub(crate) fn forfeit(message: impl Display) -> Self {
        Self { kind: Kind::Forfeit, message: message.to_string() }
    }

    pub(crate) fn unusable(message: impl Display) -> Self {
        Self { kind: Kind::Unusable, message: message.to_string() }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::failure(format!("cannot write {}: {cause}", path.display()))
    }

    /// An unknown `name`, with the nearest of the `known` ones or else all of them.
    pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let likeness = |other: &str| {
            let without_section = other.rsplit('.').next().unwrap_or(other);
            let same_end = name.rsplit('.').next() == Some(without_section);
            strsim::jaro_winkler(name, other) + f64::from(same_end)
        };
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let advice = match nearest {
            Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
            Some(_) => format!("expected one of: {}", known.join(", ")),
            None => "there are none".to_owned(),
        };
        Self::input(format!("unknown {what} `{name}`; {advice}"))
    }

    /// Says where the error arose: a file, a line, an argument.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Adds a line on what to do now.
    pub(crate) fn advising(self, advice: impl Display) -> Self {
        Self { message: format!("{}\n{advice}", self.message), ..self }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    /// A failure of standard input or output.
    pub(crate) fn stream(error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::BrokenPipe { Kind::ClosedPipe } else { Kind::Failure };
        Self { kind, message: format!("standard input or output failed: {error}") }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Does `work`, and turns a panic in it into an error with the panic's message.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::failure(format!("the program has met a fault: {}", cause.unwrap_or("its cause is unknown"))))
    })
}

/// A config value outside its range. It keeps the key apart so that the loader can say where the key was set.
#[derive(Debug)]
pub(crate) struct BadValue {
    pub key: &'static str,
    pub problem: String,
}

impl BadValue {
    /// The `problem` goes on a sentence that begins with the key.
    pub fn new(key: &'static str, problem: impl Display) -> Self {
        Self { key, problem: problem.to_string() }
    }
}

/// Refuses a config value that is not in `range`, NaN included.
pub(crate) fn in_range<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), BadValue> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(BadValue::new(key, format!("is {value}, but must be from {} to {}", range.start(), range.end())))
}
