//! A run's metrics for TensorBoard, in one event file. TensorBoard keeps every file open, so there must be few.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::Value;

use super::event_file::{header, record};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const PREFIX: &str = "events.out.tfevents.";
const SUFFIX: &str = ".zerokiln";

/// Follows the metrics of one start of a run.
#[derive(Default)]
pub struct TensorBoard {
    /// The file that has all lines so far.
    file: Option<PathBuf>,
}

impl TensorBoard {
    /// Adds the `line` that has just been added to a `run`'s metrics. The first call writes all lines afresh.
    pub fn add(&mut self, run: &RunFolder, line: &Value) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let Some(path) = self.file.take() else {
            self.file = Some(write_all(run, now)?);
            return Ok(());
        };
        // TensorBoard would go on reading the old file if this one replaced it.
        store::check_in_place(&path)?;
        let appended = File::options().append(true).open(&path).and_then(|mut file| file.write_all(&event(line, now)));
        appended.map_err(|error| Error::unwritable(&path, error))?;
        self.file = Some(path);
        Ok(())
    }
}

/// Writes a file in the place of all earlier ones.
fn write_all(run: &RunFolder, now: f64) -> Result<PathBuf> {
    let lines = run.read_metrics()?;
    let seconds = |line: &Value| line["seconds"].as_f64().unwrap_or(0.0);
    let began = now - lines.last().map_or(0.0, seconds);
    let mut bytes = header(began);
    bytes.extend(lines.iter().flat_map(|line| event(line, began + seconds(line))));

    let folder = run.tensorboard();
    store::create_folder(&folder)?;
    let mut earlier = store::list(&folder, SUFFIX)?.into_iter().filter(|name| name.starts_with(PREFIX));
    earlier.try_for_each(|name| store::remove(&folder.join(name)))?;
    let path = folder.join(format!("{PREFIX}{now:.3}{SUFFIX}"));
    store::write_atomically(&path, &bytes).map(|()| path)
}

fn event(line: &Value, wall_time: f64) -> Vec<u8> {
    record(wall_time, super::games_learned(line).round() as u64, scalars("", line))
}

/// Every number in `value`, under its path.
fn scalars(path: &str, value: &Value) -> Vec<(String, f64)> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| scalars(&format!("{path}/{key}"), value)).collect()
        }
        _ => value.as_f64().map(|number| (path.trim_start_matches('/').to_owned(), number)).into_iter().collect(),
    }
}
