//! The one error type.

use std::fmt::{self, Display};
use std::io;
use std::panic::{self, AssertUnwindSafe, RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

use crate::spelling;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = dyn std::error::Error + Send + Sync;

/// What went wrong, in words meant for the user. The message is complete: it includes that of the source.
///
/// ```
/// use std::error::Error as _;
/// use zerokiln_core::{Error, ErrorKind, games};
///
/// let error = games::registry().rules("gomoku:size=99").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Input);
///
/// let error = Error::other(std::io::Error::other("the network is down"));
/// assert!(error.source().unwrap().is::<std::io::Error>());
/// ```
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<Source>>,
}

/// The kind of an [`Error`], for programs that treat some differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The user can mend it by changing an argument or a file.
    Input,
    /// A file is damaged, or belongs elsewhere.
    Damaged,
    /// The machine or the program failed.
    Failure,
    /// An outside program has lost its game by hanging, dying or breaking the rules.
    Forfeit,
    /// Whoever was reading the results has stopped.
    ClosedPipe,
    /// A [`Stop`](crate::Stop) was requested before there was a result.
    Interrupted,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), source: None }
    }

    /// An error in what the user gave. The command line exits with status 2.
    pub fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// A failure of the machine or the program. The command line exits with status 1.
    pub fn failure(message: impl Display) -> Self {
        Self::new(ErrorKind::Failure, message)
    }

    /// A failure that wraps another library's error, which becomes its source.
    pub fn other(source: impl Into<Box<Source>>) -> Self {
        Self::caused_by(ErrorKind::Failure, "", source)
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Fails from a method that cannot return an error, such as those of [`Game`](crate::Game).
    ///
    /// It unwinds like a panic, but prints nothing. The training, match or analysis that called the method then returns
    /// this very error.
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    /// Does `work`, and returns what a game [raises](Self::raise) in it. A panic becomes a failure.
    ///
    /// # Errors
    /// If `work` raises an error, returns one or panics.
    pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_panic(work)
    }

    fn caused_by(kind: ErrorKind, prefix: impl Display, source: impl Into<Box<Source>>) -> Self {
        let source = source.into();
        Self { kind, message: format!("{prefix}{source}"), source: Some(source.into()) }
    }
}

#[doc(hidden)]
impl Error {
    pub fn forfeit(message: impl Display) -> Self {
        Self::new(ErrorKind::Forfeit, message).abridged()
    }

    pub fn damaged(message: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub fn unreadable(path: &Path, cause: impl Into<Box<Source>>) -> Self {
        Self::caused_by(ErrorKind::Input, format_args!("cannot read {}: ", path.display()), cause)
    }

    pub fn unwritable(path: &Path, cause: impl Into<Box<Source>>) -> Self {
        Self::caused_by(ErrorKind::Failure, format_args!("cannot write {}: ", path.display()), cause)
    }

    /// A failure of standard input or output.
    pub fn stream(error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::BrokenPipe { ErrorKind::ClosedPipe } else { ErrorKind::Failure };
        Self::caused_by(kind, "standard input or output failed: ", error)
    }

    /// An unknown `name`, with the `known` ones that may have been meant.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        Self::input(format!("unknown {what} `{name}`; {}", spelling::advice(name, &known)))
    }

    /// Says where the error arose: a file, a line, an argument.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Leaves out the middle of a message that quotes a great deal of somebody else's text.
    pub fn abridged(self) -> Self {
        const KEPT_BYTES: usize = 160;
        let message = &self.message;
        if message.len() <= 3 * KEPT_BYTES {
            return self;
        }
        let start = &message[..message.floor_char_boundary(KEPT_BYTES)];
        let end = &message[message.ceil_char_boundary(message.len() - KEPT_BYTES)..];
        Self { message: format!("{start} … {end}"), ..self }
    }

    /// Adds a line on what to do now.
    pub fn advising(self, advice: impl Display) -> Self {
        Self { message: format!("{}\n{advice}", self.message), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

/// Errors are equal if their kinds and their messages are.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

// An error never changes its source, so a panic cannot leave it half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Does `work`, and returns as an error what it [raises](Error::raise) or panics with.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        if let Some(raised) = payload.downcast_ref::<Error>() {
            return Err(raised.clone());
        }
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::failure(format!("the program has met a fault: {}", cause.unwrap_or("its cause is unknown"))))
    })
}

/// `None` for work that has been interrupted.
pub fn unless_interrupted<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Interrupted => Ok(None),
        other => other.map(Some),
    }
}

/// A config value outside its range. It keeps the key apart so that the loader can say where the key was set.
#[derive(Debug)]
pub struct BadValue {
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
pub fn in_range<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<(), BadValue> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(BadValue::new(key, format!("is {value}, but must be from {} to {}", range.start(), range.end())))
}
