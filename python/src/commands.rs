//! The commands as a function, and the command line as a program.

use std::ffi::OsString;

use pyo3::prelude::*;
use pythonize::{Depythonizer, pythonize};
use zerokiln::Stop;
use zerokiln::cli::{Output, Program, Request};

use crate::error::to_python;
use crate::rules::{Rules, registry};
use crate::threads::{Message, attended};

#[pyfunction]
pub fn answer(
    py: Python<'_>,
    request: &Bound<'_, PyAny>,
    rules: Option<&Rules>,
    launcher: Vec<String>,
    on_result: Py<PyAny>,
    display: Py<PyAny>,
) -> PyResult<()> {
    let request = Request::read(&mut Depythonizer::from_object(request)).map_err(to_python)?;
    let program = Program::new(registry(rules)).launched_by(launcher);
    let tell = |py: Python<'_>, output| {
        match output {
            Output::Result(line) => on_result.call1(py, (pythonize(py, &line)?,)),
            Output::Note(text) => display.call_method1(py, "note", (text,)),
            Output::Warning(text) => display.call_method1(py, "warning", (text,)),
            Output::Progress(bar) => display.call_method1(py, "progress", (bar,)),
            _ => return Ok(()),
        }
        .map(drop)
    };
    attended(
        py,
        &Stop::new(),
        |stop, sender| program.answer(&request, stop, move |output| drop(sender.send(Message::News(output)))),
        tell,
    )
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>, rules: Option<&Rules>, launcher: Vec<String>) -> u8 {
    let program = Program::new(registry(rules)).launched_by(launcher);
    py.detach(|| program.main(arguments))
}
