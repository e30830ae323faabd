//! From games to the text of a file.

use std::path::Path;

use super::compression::is_compressed;
use super::format::Format;
use super::{Given, Reader, Record};
use crate::game::Registry;
use crate::game::names::{LENIENCIES, without_options};
use crate::{Error, Result, store};

/// The text of a file, and a warning if its format has no room for some of what the games have.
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
    let encode_as = |format: Format| -> Result<_> {
        let name = format!("{}.{}", record.rules.family(), format.extension());
        let Encoded { text, warning } = encode(Path::new(&name), std::slice::from_ref(record), registry)?;
        warning.map_or(Ok((name, text)), Err)
    };
    let own = record.rules.record_formats().first().and_then(|&format| encode_as(Format::Foreign(format)).ok());
    own.map_or_else(|| encode_as(Format::JsonLines), Ok)
}

/// The text of a file of that name. The text is read back, because each format has games and options that it cannot express.
pub fn encode(path: &Path, records: &[Record], registry: &Registry) -> Result<Encoded> {
    let format = Format::of(path, registry, records.first().map(|record| &record.rules));
    let fault = |what: &str| Error::input(format!("{} {what}; a .jsonl file holds any games", path.display()));
    let cannot_hold = |record: &Record| fault(&format!("cannot hold {}", record.rules.name()));
    let only_read = || fault("is of a kind that is read but not written");
    if is_compressed(path) {
        return Err(only_read());
    }
    let write = |record: &Record| {
        let format = format.for_game(&record.rules).ok_or_else(|| cannot_hold(record))?;
        format.write(record).ok_or_else(only_read)?
    };
    let records: Vec<_> = records.iter().cloned().map(Record::settled).collect();
    let text = records.iter().map(write).collect::<Result<String>>()?;

    let given = Given { annotations: true, ..Given::default() };
    let mut copies = Reader::new(path, text.as_bytes(), registry, given);
    copies.format = format;
    let mut lost_results = 0;
    let mut lost_annotations = 0;
    for record in &records {
        let copy = copies.next().and_then(|copy| copy.ok()?.ok());
        let Some(copy) = copy.filter(|copy| is_same_game(copy, record)) else {
            let holds_it_alone = records.len() > 1 && encode(path, std::slice::from_ref(record), registry).is_ok();
            return Err(if holds_it_alone { fault("cannot hold several games") } else { cannot_hold(record) });
        };
        lost_results += usize::from(copy.result() != record.result());
        lost_annotations += usize::from(!has_annotations_of(&copy, record));
    }
    drop(copies);
    let losses =
        [(lost_results, "a result that the board does not show"), (lost_annotations, "comments, variations or tags")];
    let loss = |(games, what): (usize, &str)| (games > 0).then(|| format!("{what}, which {games} of its games had"));
    let losses: Vec<_> = losses.into_iter().filter_map(loss).collect();
    let warning = (!losses.is_empty()).then(|| fault(&format!("has no room for {}", losses.join(", nor for "))));
    Ok(Encoded { text, warning })
}

/// A file shows only by its moves that nobody claimed a draw, or that a position may come twice.
fn is_same_game(copy: &Record, record: &Record) -> bool {
    let [copied, original] = [copy, record].map(|record| without_options(&record.rules.name(), &LENIENCIES));
    copied == original && copy.actions == record.actions
}

/// A format has room for notes, or for tags, or has none.
fn has_annotations_of(copy: &Record, record: &Record) -> bool {
    let has_notes = copy.has_notes() || !record.has_notes();
    let has_tags = !copy.tags.is_empty() || record.tags.is_empty();
    has_notes && has_tags && record.variations.iter().all(|line| copy.holds(line))
}
