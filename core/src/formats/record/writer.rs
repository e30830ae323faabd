//! From games to the text of a file.

use std::path::Path;

use super::compression::is_compressed;
use super::format::{Format, JSON_LINES};
use super::{Given, Reader, Record};
use crate::game::Registry;
use crate::game::names::without_options;
use crate::{Error, Result, store};

/// The text of a file, and a warning if its format has no room for some results.
pub struct Encoded {
    pub text: String,
    pub warning: Option<Error>,
}

/// Writes a file in the format that its name calls for, and returns the warning that comes with it, if any.
pub fn write(path: &Path, records: &[Record], registry: &Registry) -> Result<Option<Error>> {
    let Encoded { text, warning } = encode(path, records, registry)?;
    path.parent().map_or(Ok(()), store::create_folder)?;
    store::write_atomically(path, text.as_bytes())?;
    Ok(warning)
}

/// A file's name and text, in the game's own format if that can hold the whole record.
pub fn encode_natively(record: &Record, registry: &Registry) -> Result<(String, String)> {
    let encode_as = |format: &Format| -> Result<_> {
        let name = format!("{}.{}", record.rules.family(), format.extension);
        let Encoded { text, warning } = encode(Path::new(&name), std::slice::from_ref(record), registry)?;
        warning.map_or(Ok((name, text)), Err)
    };
    let own = Format::own_of(&record.rules).and_then(|format| encode_as(format).ok());
    own.map_or_else(|| encode_as(&JSON_LINES), Ok)
}

/// The text of a file of that name. It is read back, because each format has games and options that it cannot express.
pub fn encode(path: &Path, records: &[Record], registry: &Registry) -> Result<Encoded> {
    let format = Format::of(path);
    let fault = |what: &str| Error::input(format!("{} {what}; a .jsonl file holds any games", path.display()));
    let cannot_hold = |record: &Record| fault(&format!("cannot hold {}", record.rules.name()));
    let write = format.write.filter(|_| !is_compressed(path));
    let write = write.ok_or_else(|| fault("is of a kind that is read but not written"))?;
    if let Some(other) = records.iter().find(|record| format.is_foreign() && !format.is_for(&record.rules)) {
        return Err(cannot_hold(other));
    }
    let text = records.iter().map(write).collect::<Result<String>>()?;

    let given = Given { variations: true, ..Given::default() };
    let mut copies = Reader::new(path, text.as_bytes(), registry, given);
    let mut lost_results = 0;
    for record in records {
        let copy = copies.next().and_then(|copy| copy.ok()?.ok());
        let Some(copy) = copy.filter(|copy| is_same_game(copy, record)) else {
            let holds_it_alone = records.len() > 1 && encode(path, std::slice::from_ref(record), registry).is_ok();
            return Err(if holds_it_alone { fault("cannot hold several games") } else { cannot_hold(record) });
        };
        lost_results += usize::from(copy.result() != record.result());
    }
    drop(copies);
    let loss = format!(
        "has no room for a result that the board does not show, and so lacks that of {lost_results} of its games"
    );
    Ok(Encoded { text, warning: (lost_results > 0).then(|| fault(&loss)) })
}

/// A file shows only by its moves that nobody claimed a draw.
fn is_same_game(copy: &Record, record: &Record) -> bool {
    let [copied, original] = [copy, record].map(|record| without_options(&record.rules.name(), &["claim_draws"]));
    copied == original && copy.actions == record.actions && record.variations.iter().all(|line| copy.holds(line))
}
