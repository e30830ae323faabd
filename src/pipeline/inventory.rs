//! Which shards a run has, by what their files hold, so that no copy counts twice and no loss goes unnoticed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checkpoint::ShardEntry;
use super::recovery::{self, Warn};
use crate::replay::shard::Digest;
use crate::store::{self, RunFolder};
use crate::{Error, Result, Stop};

const VERSION: u64 = 1;

/// The imported shards that a run is known to have had. A checkpoint does this for the others.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Imports {
    format_version: u64,
    shards: BTreeMap<String, Digest>,
}

impl Imports {
    /// The list can always be made again, so one that is damaged counts as empty.
    fn read(folder: &RunFolder) -> Self {
        let bytes = store::read(&folder.imports()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or(Self { format_version: VERSION, shards: BTreeMap::new() })
    }
}

/// Gives renamed shards their names back, and sets copies aside. `counted` are those of the latest checkpoint.
pub fn sort_out(folder: &RunFolder, counted: &[ShardEntry], stop: &Stop, warn: Warn<'_>) -> Result<()> {
    let counted = counted.iter().filter_map(|shard| Some((shard.name.clone(), shard.digest?)));
    let listed: HashMap<_, _> = counted.chain(Imports::read(folder).shards).collect();
    let mut originals: HashMap<_, _> = listed.iter().map(|(name, &digest)| (digest, folder.shard(name))).collect();
    let is_listed = |path: &PathBuf| listed.contains_key(&name_of(path));

    // A shard that is in neither list can only be a copy of such another if the two are of one length.
    let mut others: Vec<_> = folder.all_shards()?.into_iter().filter(|path| !is_listed(path)).collect();
    let is_shelved = |path: &Path| *path != folder.shard(&name_of(path));
    let lengths: HashSet<_> = others.iter().filter(|path| !is_shelved(path)).map(|path| length(path)).collect();
    others.retain(|path| lengths.contains(&length(path)));
    // The name of a copy is the longer one.
    others.sort_by_key(|path| (!is_shelved(path), name_of(path).len()));

    for path in others {
        stop.check()?;
        let original = originals.entry(Digest::of_file(&path)?).or_insert_with(|| path.clone());
        if *original == path || is_shelved(&path) || length(&path) == 0 {
            continue;
        }
        let [shown, known] = [path.display(), original.display()];
        if original.exists() {
            recovery::set_aside(folder, &path, &Error::input(format!("{shown} is a copy of {known}")), warn)?;
        } else {
            store::rename(&path, original)?;
            warn(Error::input(format!("{shown} was once {known}, and has been given that name again")));
        }
    }
    Ok(())
}

/// Names each imported shard that has gone since they were last [listed](list_imports).
pub fn report_lost_imports(folder: &RunFolder, warn: Warn<'_>) {
    for path in Imports::read(folder).shards.keys().map(|name| folder.shard(name)).filter(|path| !path.exists()) {
        warn(Error::input(format!("{} is missing; importing its records again restores its games", path.display())));
    }
}

/// Takes note of the imported shards that are there now, of which those that are `new` have just been written.
pub fn list_imports(folder: &RunFolder, new: &HashMap<PathBuf, Digest>) -> Result<()> {
    let before = Imports::read(folder);
    let mut now = Imports { format_version: VERSION, shards: BTreeMap::new() };
    for path in folder.imported_shards()? {
        let known = new.get(&path).or(before.shards.get(&name_of(&path))).copied();
        now.shards.insert(name_of(&path), known.map_or_else(|| Digest::of_file(&path), Ok)?);
    }
    if now == before {
        return Ok(());
    }
    store::write_atomically(&folder.imports(), &serde_json::to_vec(&now).map_err(Error::other)?)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}
