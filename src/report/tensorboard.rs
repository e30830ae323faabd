//! A run's metrics for TensorBoard, as one small event file for each checkpoint.

use std::time::SystemTime;

use serde_json::Value;

use super::event_file::event_file;
use crate::Result;
use crate::store::{self, RunFolder};

/// Writes the file of the latest line of metrics, and that of any earlier line which has none.
pub fn update_tensorboard(run: &RunFolder) -> Result<()> {
    let (lines, folder) = (run.read_metrics()?, run.tensorboard());
    let seconds = |line: &Value| line["seconds"].as_f64().unwrap_or(0.0);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let began = now - lines.last().map_or(0.0, seconds);
    store::create_folder(&folder)?;
    for (number, line) in lines.iter().enumerate() {
        let path = folder.join(format!("events.out.tfevents.{number:06}.zerokiln"));
        if number + 1 == lines.len() || !path.exists() {
            let games = super::games_learned(line).round() as u64;
            store::write_atomically(&path, &event_file(began + seconds(line), games, scalars("", line)))?;
        }
    }
    Ok(())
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
