//! Errors on their way from Python through Rust, and back.

use std::error::Error as _;
use std::{fmt, io};

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use zerokiln::{Error, ErrorKind};

/// An exception of a user's game or network. Logs and the command line show its traceback.
#[derive(Debug)]
struct Raised {
    exception: PyErr,
    traceback: String,
}

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.traceback.trim_end())
    }
}

impl std::error::Error for Raised {}

pub fn from_python(py: Python<'_>, exception: PyErr) -> Error {
    let frames = exception.traceback(py).and_then(|frames| frames.format().ok());
    let traceback = format!("{}{exception}", frames.unwrap_or_default());
    Error::other(Raised { exception, traceback })
}

/// The very exception that has caused an error, or else the built-in one that fits it.
pub fn to_python(error: Error) -> PyErr {
    if let Some(Raised { exception, .. }) = error.source().and_then(|source| source.downcast_ref()) {
        return Python::attach(|py| exception.clone_ref(py));
    }
    let mut message = error.to_string();
    if message.contains("unknown game `py-") {
        message += "\nThat game is written in Python, so pass it as `game`.";
    }
    if let Some(cause) = error.source().and_then(|source| source.downcast_ref::<io::Error>()) {
        return io::Error::new(cause.kind(), message).into();
    }
    match error.kind() {
        ErrorKind::Input | ErrorKind::Damaged => PyValueError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Does short `work` that may call a game in Python, whose errors unwind.
pub fn guarded<T>(work: impl FnOnce() -> zerokiln::Result<T>) -> PyResult<T> {
    Error::catch(work).map_err(to_python)
}
