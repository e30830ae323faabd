//! The models that the user has named, which the page prefers to the built-in ones.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::library::Library;
use crate::{Model, Result};

/// Every position asks which games the favourites play. Each keeps its own copy for that, so that the question never
/// pushes a model that is in use out of the [`Library`].
pub struct Favourite {
    pub name: String,
    latest: Mutex<Option<Read>>,
}

struct Read {
    file: PathBuf,
    written: Option<SystemTime>,
    model: Arc<Model>,
}

impl Favourite {
    pub fn new(name: String) -> Self {
        Self { name, latest: Mutex::default() }
    }

    /// The model that its name means now.
    pub fn model(&self, library: &Library) -> Result<Arc<Model>> {
        let file = library.locate(&self.name)?;
        let written = library.written(&file);
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(read) = latest.as_ref().filter(|read| read.file == file && read.written == written) {
            return Ok(Arc::clone(&read.model));
        }
        let model = Arc::new(library.read_model(&file)?);
        *latest = Some(Read { file, written, model: Arc::clone(&model) });
        Ok(model)
    }
}
