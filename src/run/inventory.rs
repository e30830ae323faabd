//! Which shards a run has, by what their files hold, so that no copy counts twice and no loss goes unnoticed.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::archive;
use super::checkpoint::ShardEntry;
use super::recovery::{self, ShardReader, Warn};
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
pub fn sort_out(reader: &ShardReader, counted: &mut [ShardEntry], stop: &Stop, warn: Warn<'_>) -> Result<()> {
    let folder = &reader.folder;
    supply_digests(reader, counted, stop)?;
    let counted = counted.iter().filter_map(|shard| Some((shard.name.clone(), shard.digest?)));
    let listed: HashMap<_, _> = counted.chain(Imports::read(folder).shards).collect();
    let mut originals: HashMap<_, _> = listed.iter().map(|(name, &digest)| (digest, folder.shard(name))).collect();
    let is_as_listed = |path: &PathBuf| listed.get(&name_of(path)).is_some_and(|digest| digest.fits(path));

    // A shard that is in neither list can only be a copy of such another if the two are of one length.
    let mut others: Vec<_> = folder.all_shards()?.into_iter().filter(|path| !is_as_listed(path)).collect();
    let is_shelved = |path: &Path| *path != folder.shard(&name_of(path));
    let lengths: HashSet<_> = others.iter().filter(|path| !is_shelved(path)).map(|path| length(path)).collect();
    others.retain(|path| lengths.contains(&length(path)));
    // The original has a name such as the program gives, or else the shorter one.
    others.sort_by_key(|path| (!is_shelved(path), !is_numbered(&name_of(path)), name_of(path).len()));

    for path in others {
        stop.check()?;
        let digest = Digest::of_file(&path)?;
        let original = originals.entry(digest).or_insert_with(|| path.clone());
        if *original == path || is_shelved(&path) || length(&path) == 0 {
            continue;
        }
        let [shown, known] = [path.display(), original.display()];
        if digest.fits(original) {
            recovery::set_aside(folder, &path, &Error::input(format!("{shown} is a copy of {known}")), warn)?;
        } else if !original.exists() {
            store::rename(&path, original)?;
            warn(Error::input(format!("{shown} was once {known}, and has been given that name again")));
        }
    }
    Ok(())
}

/// A checkpoint before format version 4 knows only a shard's name and its number of positions. One that has lost its
/// name is therefore recognised by that number.
fn supply_digests(reader: &ShardReader, counted: &mut [ShardEntry], stop: &Stop) -> Result<()> {
    let folder = &reader.folder;
    let mut strays = folder.shard_names()?;
    let names: HashSet<_> = counted.iter().map(|shard| &shard.name).collect();
    strays.retain(|name| !names.contains(name));
    let by_positions = LazyCell::new(|| {
        let shards = strays.iter().filter_map(|name| reader.try_read(&folder.shard(name)).ok());
        shards.map(|shard| (archive::positions(&shard.games), shard.digest)).collect::<HashMap<_, _>>()
    });
    for entry in counted.iter_mut().filter(|entry| entry.digest.is_none()) {
        stop.check()?;
        let path = folder.shard(&entry.name);
        entry.digest =
            if path.exists() { Some(Digest::of_file(&path)?) } else { by_positions.get(&entry.positions).copied() };
    }
    Ok(())
}

/// Whether a name is like `main-000003.h5`.
fn is_numbered(name: &str) -> bool {
    let parts = name.strip_suffix(".h5").and_then(|stem| stem.rsplit_once('-'));
    parts.is_some_and(|(source, number)| {
        !source.contains([' ', '.']) && number.len() == 6 && number.parse::<u32>().is_ok()
    })
}

/// The imported and the `counted` shards that are nowhere in the run, under any name.
pub fn missing(folder: &RunFolder, counted: Vec<ShardEntry>) -> Result<Vec<PathBuf>> {
    let imported = Imports::read(folder).shards.into_iter().map(|(name, digest)| (name, Some(digest)));
    let listed = imported.chain(counted.into_iter().map(|shard| (shard.name, shard.digest)));
    let present = folder.all_shards()?;
    let names: HashSet<_> = present.iter().map(|path| name_of(path)).collect();
    let is_renamed =
        |digest: Digest| present.iter().any(|path| digest.fits(path) && Digest::of_file(path) == Ok(digest));
    let lost = listed.filter(|(name, digest)| !names.contains(name) && !digest.is_some_and(is_renamed));
    Ok(lost.map(|(name, _)| folder.shard(&name)).collect())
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
        let known = new.get(&path).or(before.shards.get(&name_of(&path))).copied().filter(|digest| digest.fits(&path));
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
