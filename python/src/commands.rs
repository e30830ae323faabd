//! The commands as a function, and the command line as a program.

use std::ffi::OsString;
use std::sync::OnceLock;

use pyo3::prelude::*;
use pythonize::{Depythonizer, pythonize};
use zerokiln::Stop;
use zerokiln::cli::{self, Output, Program, Request};

use crate::error::to_python;
use crate::rules::{Rules, registry, registry_of};
use crate::threads::{Message, attended};

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Server(cli::Server);

#[pymethods]
impl Server {
    fn stop(&self, py: Python<'_>) {
        py.detach(|| self.0.stop());
    }
}

/// Returns the server, if the command has started one.
#[pyfunction]
pub fn answer(
    py: Python<'_>,
    request: &Bound<'_, PyAny>,
    games: Vec<Option<Py<Rules>>>,
    launcher: Vec<String>,
    on_result: Py<PyAny>,
    display: Py<PyAny>,
) -> PyResult<Option<Server>> {
    let request = Request::read(&mut Depythonizer::from_object(request)).map_err(to_python)?;
    let games: Vec<_> = games.iter().map(|game| game.as_ref().map(Py::get)).collect();
    let program = Program::new(registry_of(&games)).launched_by(launcher);
    let server = OnceLock::new();
    let tell = |py: Python<'_>, output| {
        match output {
            Output::Result(line) => on_result.call1(py, (pythonize(py, &line)?,)),
            Output::Note(text) => display.call_method1(py, "note", (text,)),
            Output::Warning(text) => display.call_method1(py, "warning", (text,)),
            Output::Progress(bar) => display.call_method1(py, "progress", (bar,)),
            Output::Server(started) => {
                server.get_or_init(|| Server(started));
                return Ok(());
            }
            _ => return Ok(()),
        }
        .map(drop)
    };
    attended(
        py,
        &Stop::new(),
        |stop, sender| program.answer(&request, stop, move |output| drop(sender.send(Message::News(output)))),
        tell,
    )?;
    Ok(server.into_inner())
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>, rules: Option<&Rules>, launcher: Vec<String>) -> u8 {
    let program = Program::new(registry(rules)).launched_by(launcher);
    py.detach(|| program.main(arguments))
}
