//! What the server may read. A name from a request is only ever compared with the names that were found here, and
//! never made into a path.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::config::DeviceChoice;
use crate::device::Device;
use crate::game::Registry;
use crate::nn::{Model, read_checkpoint};
use crate::player::{self, Opened};
use crate::store::{self, RunFolder};
use crate::study::StudyFolder;
use crate::{Error, Result};

/// Deep enough for the runs of a study in a folder of studies.
const DEPTH: usize = 5;

/// Parts a pinned model's file from the checksum of its weights.
const PIN: char = '@';

/// The most models that stay loaded.
const LOADED: usize = 8;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Run,
    Study,
    Model,
}

pub struct Entry {
    pub kind: Kind,
    pub path: PathBuf,
}

struct Loaded {
    file: PathBuf,
    written: Option<SystemTime>,
    checksum: String,
    opened: Opened,
}

pub struct Library {
    roots: Vec<PathBuf>,
    device: DeviceChoice,
    registry: Arc<Registry>,
    /// The one that was used last comes last.
    loaded: Mutex<Vec<Loaded>>,
}

impl Library {
    pub fn new(roots: Vec<PathBuf>, device: DeviceChoice, registry: Arc<Registry>) -> Self {
        // Without a trailing slash.
        let roots = roots.iter().map(|root| root.components().collect()).collect();
        Self { roots, device, registry, loaded: Mutex::default() }
    }

    /// The name under which the page knows a path. A path that is also a built-in model's name gets `./` before it.
    pub fn name_of(&self, path: &Path) -> String {
        if self.is_built_in(path) { Path::new(".").join(path) } else { path.to_owned() }.display().to_string()
    }

    fn is_built_in(&self, path: &Path) -> bool {
        player::is_built_in(path, &self.registry)
    }

    /// A command whose run would appear here, if there is one.
    pub fn train_command(&self) -> Option<String> {
        let holds_runs = |root: &&PathBuf| {
            !root.is_file() && !RunFolder::new(root).holds_run() && !StudyFolder::new(root).holds_study()
        };
        let home = self.roots.iter().find(holds_runs)?;
        if home == Path::new("runs") {
            return Some("zerokiln train".to_owned());
        }
        Some(format!("zerokiln train --run {}", shell_words::quote(&home.join("first").to_string_lossy())))
    }

    /// What is there now. Links are not followed, as they might lead anywhere.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for root in &self.roots {
            let mut walk = WalkDir::new(root).max_depth(DEPTH).sort_by_file_name().into_iter();
            while let Some(found) = walk.next() {
                let Some(found) = found.ok().filter(|found| found.depth() == 0 || !found.path_is_symlink()) else {
                    continue;
                };
                let path = found.into_path();
                if RunFolder::new(&path).holds_run() {
                    walk.skip_current_dir();
                    entries.push(Entry { kind: Kind::Run, path });
                } else if StudyFolder::new(&path).holds_study() {
                    entries.push(Entry { kind: Kind::Study, path });
                } else if path.extension().is_some_and(|extension| extension == "safetensors") {
                    entries.push(Entry { kind: Kind::Model, path });
                }
            }
        }
        // One root may lie in another.
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.path.canonicalize().unwrap_or_else(|_| entry.path.clone())));
        entries
    }

    pub fn folder(&self, kind: Kind, name: &str) -> Result<PathBuf> {
        let entry = self.entries().into_iter().find(|entry| entry.kind == kind && self.name_of(&entry.path) == name);
        self.confine(entry.ok_or_else(|| unknown(name))?.path)
    }

    /// Refuses a file or a folder that is, or holds, a link out of the roots.
    pub fn confine(&self, path: PathBuf) -> Result<PathBuf> {
        let roots: Vec<_> = self.roots.iter().filter_map(|root| root.canonicalize().ok()).collect();
        let is_outside =
            |path: &Path| path.canonicalize().is_ok_and(|real| !roots.iter().any(|root| real.starts_with(root)));
        // A link that stays inside may lead to one that does not. The search ends at the first, before entering it.
        let walk = WalkDir::new(&path).follow_links(true).into_iter().flatten();
        let mut links = walk.filter(|found| found.depth() == 0 || found.path_is_symlink());
        match links.find(|link| is_outside(link.path())) {
            Some(link) => {
                Err(Error::input(format!("{} leads out of the folders that are served", link.path().display())))
            }
            None => Ok(path),
        }
    }

    /// A name for the weights that a model has now, which never comes to mean others.
    pub fn pin(&self, name: &str) -> Result<String> {
        let (model, _) = self.load(name)?;
        Ok(format!("{name}{PIN}{}", checksum(&model)))
    }

    /// A model that is in use stays so when its run deletes it, or if it is [pinned](Self::pin) when another replaces it.
    pub fn model(&self, name: &str) -> Result<Opened> {
        let pinned = name.rsplit_once(PIN).filter(|(file, _)| file.ends_with(".safetensors"));
        let Some((name, wanted)) = pinned else { return self.load(name) };
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = loaded.iter().position(|model| model.checksum == wanted) {
            loaded[place..].rotate_left(1);
            return Ok(loaded[loaded.len() - 1].opened.clone());
        }
        drop(loaded);
        let replaced = || Error::input(format!("`{name}` has been replaced by another run's checkpoint"));
        Some(self.load(name)?).filter(|(model, _)| checksum(model) == wanted).ok_or_else(replaced)
    }

    fn load(&self, name: &str) -> Result<Opened> {
        let file = self.locate(name);
        let written = file.as_ref().ok().and_then(|file| self.written(file));
        let is_wanted = |model: &Loaded| match &file {
            Ok(file) => model.file == *file && model.written == written,
            Err(_) => self.name_of(&model.file) == name,
        };
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let model = match loaded.iter().rposition(is_wanted) {
            Some(place) => loaded.remove(place),
            None => {
                let file = file?;
                let model = self.read_model(&file)?;
                let device = Device::open(self.device, &model, drop)?;
                Loaded { file, written, checksum: checksum(&model), opened: (model, Arc::new(device)) }
            }
        };
        let opened = model.opened.clone();
        loaded.push(model);
        if loaded.len() > LOADED {
            loaded.remove(0);
        }
        Ok(opened)
    }

    /// What [`Model::load`] takes for a model's name.
    pub fn locate(&self, name: &str) -> Result<PathBuf> {
        if self.is_built_in(name.as_ref()) { Ok(name.into()) } else { self.confine(self.model_file(name)?) }
    }

    /// When a [located](Self::locate) model was written, unless it is built in.
    pub fn written(&self, file: &Path) -> Option<SystemTime> {
        if self.is_built_in(file) { None } else { store::written(file) }
    }

    /// A model's file, a run's latest checkpoint, or any of its checkpoints.
    fn model_file(&self, name: &str) -> Result<PathBuf> {
        let holds_it =
            |entry: &Entry| entry.kind != Kind::Study && Path::new(name).starts_with(self.name_of(&entry.path));
        let Entry { kind, path } = self.entries().into_iter().find(holds_it).ok_or_else(|| unknown(name))?;
        let files = if kind == Kind::Run {
            crate::nn::checkpoint_files(&RunFolder::new(self.name_of(&path)))?
        } else {
            vec![path.clone()]
        };
        let gone = || Error::input(format!("`{name}` is no checkpoint that {} has now", self.name_of(&path)));
        files.into_iter().rfind(|file| self.name_of(file) == name || self.name_of(&path) == name).ok_or_else(gone)
    }

    /// Reads a [located](Self::locate) model. The page names a checkpoint after its run, so it must be that run's.
    pub fn read_model(&self, file: &Path) -> Result<Model> {
        let holds_it = |run: &RunFolder| run.holds_run() && file.starts_with(run.checkpoints());
        match file.ancestors().nth(2).map(RunFolder::new).filter(holds_it) {
            Some(run) => Ok(read_checkpoint(&run, file, &self.registry)?.model),
            None => Model::load(file, &self.registry),
        }
    }
}

fn checksum(model: &Model) -> String {
    let mut hasher = crc32fast::Hasher::new();
    model.weights().iter().for_each(|numbers| hasher.update(bytemuck::cast_slice(numbers)));
    format!("{:08x}", hasher.finalize())
}

fn unknown(name: &str) -> Error {
    Error::input(format!("`{name}` is no player or built-in model, and not in the folders that are served"))
}
