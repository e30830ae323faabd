//! Tells the program which commit it is built from, so that every run can record it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Tells apart builds with different uncommitted changes.
fn hash_of_changes() -> u32 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(git(&["diff", "HEAD"])) as u32
}

fn main() {
    // A package holds only the first.
    for sources in ["src", "core/src"].into_iter().filter(|sources| Path::new(sources).exists()) {
        println!("cargo::rerun-if-changed={sources}");
    }
    // An unpacked package has no repository, but may lie inside somebody else's.
    let commit = Path::new(".git")
        .exists()
        .then(|| git(&["describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"]))
        .flatten()
        .map(|commit| if commit.ends_with("-dirty") { format!("{commit}-{:08x}", hash_of_changes()) } else { commit });
    if commit.is_some()
        && let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists())
    {
        println!("cargo::rerun-if-changed={log}");
    }
    println!("cargo::rustc-env=ZEROKILN_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}
