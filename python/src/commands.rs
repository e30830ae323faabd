//! The command line, as a program and as a function.

use std::ffi::OsString;

use pyo3::prelude::*;
use zerokiln::cli::{Output, Program};

use crate::rules::{Rules, registry};
use crate::threads::{Message, attended};

#[pyfunction]
pub fn call(
    py: Python<'_>,
    arguments: Vec<OsString>,
    rules: Option<&Rules>,
    launcher: Vec<String>,
    listener: Py<PyAny>,
) -> PyResult<()> {
    let program = Program::new(registry(rules)).launched_by(launcher);
    let tell = |py: Python<'_>, output| {
        let arguments = match output {
            Output::Result(line) => ("result", line.to_string()),
            Output::Note(text) => ("note", text),
            Output::Warning(text) => ("warning", text),
            Output::Progress(bar) => ("progress", bar),
            _ => return Ok(()),
        };
        listener.call1(py, arguments).map(drop)
    };
    attended(
        py,
        |stop, sender| program.call(arguments, stop, move |output| drop(sender.send(Message::News(output)))),
        tell,
    )
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>, rules: Option<&Rules>, launcher: Vec<String>) -> u8 {
    let program = Program::new(registry(rules)).launched_by(launcher);
    py.detach(|| program.main(arguments))
}
