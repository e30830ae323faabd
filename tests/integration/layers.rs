//! No module imports from its own layer or a higher one, so there is no circle. The tables of
//! `docs/reference/architecture.md` give the layers.

use std::path::Path;

use walkdir::WalkDir;

const ARCHITECTURE: &str = include_str!("../../docs/reference/architecture.md");

/// The modules in each row of the table with this `heading`, the lowest layer first.
fn layers(heading: &str) -> Vec<Vec<&'static str>> {
    let table = ARCHITECTURE.lines().skip_while(|line| !line.starts_with(heading)).skip(2);
    let rows = table.take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect()).collect()
}

/// The name after each `crate::` in a file, without its tests and its comments.
fn imports(file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| !line.ends_with("mod tests {"));
    let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_word = |path: &str| path.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let names = |path: &str| -> Vec<String> {
        match path.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').map(first_word).collect(),
            None => vec![first_word(path)],
        }
    };
    code.split("crate::").skip(1).flat_map(names).collect()
}

fn assert_layered(folder: &str) {
    let layers = layers(&format!("| Modules of `{folder}`"));
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut faults = Vec::new();
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&root).unwrap();
        let name = path.to_string_lossy();
        if !name.ends_with(".rs") || name.contains("test") || ["lib.rs", "main.rs", "fuzz.rs"].contains(&&*name) {
            continue;
        }
        let module = name.split(['/', '\\', '.']).next().unwrap();
        let own = layer_of(module).unwrap_or_else(|| panic!("`{module}` is not in the table of {folder}"));
        let is_wrong = |import: &String| import != module && layer_of(import).is_some_and(|layer| layer >= own);
        faults.extend(imports(entry.path()).into_iter().filter(is_wrong).map(|import| format!("{name} uses {import}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_core_is_layered() {
    assert_layered("core/src");
}

#[test]
fn the_trainer_is_layered() {
    assert_layered("src");
}
