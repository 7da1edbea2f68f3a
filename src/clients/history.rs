//! Saves edits to other programs' files, and keeps a record of each so that it can be undone.
//!
//! Any [`Edit`] of any [`Document`] that goes through [`History::apply`] is covered by
//! [`History::undo`]. A record holds only what its edit changed. That may be the entry's own token,
//! so only its owner can read it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::delta::ReverseDelta;
use super::revert::{remove_unchanged, revert};
use super::{Document, Edit, Format, own_folder, storage};
use crate::settings::Problem;

/// The edits made for one server of one client, a numbered file each.
pub struct History {
    folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub path: PathBuf,
    /// The project that the edit was for, if it was not for every folder.
    pub project: Option<PathBuf>,
    format: Format,
    unit: Option<Vec<String>>,
    was_private: bool,
    /// Restores a file that has not changed since the edit.
    delta: ReverseDelta,
    /// The values that the edit changed, for a file that has changed since.
    old_values: Value,
    new_values: Value,
}

/// The record format of release `dbdd69a`, which holds the whole file before and after the edit.
#[derive(Deserialize)]
struct LegacyRecord {
    path: PathBuf,
    project: Option<PathBuf>,
    format: Format,
    unit: Option<Vec<String>>,
    was_private: bool,
    /// `None` if the edit made the file.
    before: Option<Content>,
    after: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    /// A file in UTF-16.
    Bytes(Vec<u8>),
}

impl History {
    pub fn of(client: &str, name: &str) -> Result<Self, Problem> {
        Ok(Self { folder: own_folder()?.join("undo").join(client).join(name) })
    }

    /// Returns whether the file changed.
    pub fn apply(&self, edit: &Edit, project: Option<&Path>) -> Result<bool, Problem> {
        self.migrate_legacy_records()?;
        if edit.changes_nothing() {
            return Ok(false);
        }
        let document = &edit.document;
        let record = Record::new(edit, project, storage::is_private(&document.path))?;
        // The record comes first, so that no change is ever without one.
        let file = self.file(self.numbers().first().map_or(1, |newest| newest + 1));
        let saved = serde_json::to_vec(&record).map_err(Into::into);
        saved.and_then(|json| storage::create(&file, &json)).map_err(|error| {
            let what = format!("The record for --undo cannot be saved in {file:?}: {error}.");
            Problem::new(what, "Make that folder writable.")
        })?;
        document.save(edit.text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&file)))?;
        Ok(true)
    }

    /// Takes back the edits that are `wanted`, newest first, and returns the files concerned.
    /// Every file is worked out before any is written.
    pub fn undo(
        &self,
        wanted: impl Fn(&Record) -> bool,
        force: bool,
    ) -> Result<Vec<PathBuf>, Problem> {
        let mut restorations: Vec<Restoration> = Vec::new();
        for file in self.numbers().into_iter().map(|number| self.file(number)) {
            let record = Record::read(&file)?;
            if !wanted(&record) {
                continue;
            }
            let known = restorations.iter().position(|known| known.found.path == record.path);
            let mut restoration = match known {
                Some(index) => restorations.remove(index),
                None => Restoration::of(Document::read(&record.path, record.format)?),
            };
            restoration.content = record.taken_from(restoration.content, force)?;
            restoration.must_be_private |= record.was_private;
            restoration.records.push(file);
            restorations.push(restoration);
        }
        restorations.into_iter().map(Restoration::save).collect()
    }

    /// Rewrites each [`LegacyRecord`] as a [`Record`], which removes other servers' tokens from it.
    fn migrate_legacy_records(&self) -> Result<(), Problem> {
        for file in self.numbers().into_iter().map(|number| self.file(number)) {
            let bytes = fs::read(&file).unwrap_or_default();
            let Some(record) = LegacyRecord::parse_record(&bytes) else { continue };
            let json = serde_json::to_vec(&record).map_err(Into::into);
            json.and_then(|json| storage::replace(&file, &bytes, &json)).map_err(|error| {
                let what = format!("The undo record {file:?} cannot be rewritten: {error}.");
                Problem::new(what, "Make that file writable, or delete it.")
            })?;
        }
        Ok(())
    }

    fn file(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number}.json"))
    }

    /// Newest first.
    fn numbers(&self) -> Vec<u64> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut numbers: Vec<u64> = files
            .filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
            .collect();
        numbers.sort_by(|a, b| b.cmp(a));
        numbers
    }
}

impl LegacyRecord {
    /// Converts `bytes` to a [`Record`]. Returns `None` unless they hold a valid legacy record.
    fn parse_record(bytes: &[u8]) -> Option<Record> {
        let legacy: Self = serde_json::from_slice(bytes).ok()?;
        let original_bytes = legacy.before.map(|content| match content {
            Content::Text(text) => text.into_bytes(),
            Content::Bytes(bytes) => bytes,
        });
        let document = Document::from_bytes(&legacy.path, legacy.format, original_bytes).ok()?;
        let edit = Edit { document, text: legacy.after, unit: legacy.unit };
        Record::new(&edit, legacy.project.as_deref(), legacy.was_private).ok()
    }
}

impl Record {
    fn new(edit: &Edit, project: Option<&Path>, was_private: bool) -> Result<Self, Problem> {
        let Document { path, format, bytes, data, .. } = &edit.document;
        let mut old_values = data.clone();
        let mut new_values =
            Document::from_bytes(path, *format, Some(edit.text.clone().into()))?.data;
        remove_unchanged(&mut old_values, &mut new_values);
        Ok(Self {
            path: path.clone(),
            project: project.map(Into::into),
            format: *format,
            unit: edit.unit.clone(),
            was_private,
            delta: ReverseDelta::new(bytes.as_deref(), &edit.text),
            old_values,
            new_values,
        })
    }

    fn read(file: &Path) -> Result<Self, Problem> {
        let bytes = fs::read(file).unwrap_or_default();
        let record = serde_json::from_slice(&bytes).ok();
        record.or_else(|| LegacyRecord::parse_record(&bytes)).ok_or_else(|| {
            let what = format!("The record {} cannot be read.", file.display());
            Problem::new(what, "Restore the entry by hand, and delete the record.")
        })
    }

    /// The file's content without this edit. `None` is no file.
    fn taken_from(&self, now: Option<Vec<u8>>, force: bool) -> Result<Option<Vec<u8>>, Problem> {
        if let Some(bytes) = now.as_deref().filter(|bytes| self.delta.applies_to(bytes))
            && let Ok(original) = self.delta.restore_original(bytes)
        {
            return Ok(original);
        }
        let now = Document::from_bytes(&self.path, self.format, now)?;
        let reversal = revert(&self.old_values, &self.new_values, &now.data, self.unit.as_deref());
        if !reversal.contested.is_empty() && !force {
            let (path, keys) = (self.path.display(), reversal.contested.join(", "));
            let what = format!("Nothing was undone: in {path}, {keys} changed after setup.");
            return Err(Problem::new(what, "Add --force to put the old value back all the same."));
        }
        match reversal.patch {
            Some(patch) if now.bytes.is_some() => Ok(Some(now.edit(&patch)?.text.into_bytes())),
            _ => Ok(now.bytes),
        }
    }
}

/// One file on its way back.
struct Restoration {
    found: Document,
    content: Option<Vec<u8>>,
    /// A token may be about to return to a file that has been opened to others since.
    must_be_private: bool,
    records: Vec<PathBuf>,
}

impl Restoration {
    fn of(found: Document) -> Self {
        Self { content: found.bytes.clone(), found, must_be_private: false, records: Vec::new() }
    }

    fn save(self) -> Result<PathBuf, Problem> {
        let path = &self.found.path;
        let failed = |error| {
            let what = format!("Undoing the change to {} failed: {error}.", path.display());
            Problem::new(what, "Run this again when it can be written.")
        };
        match &self.content {
            content if *content == self.found.bytes => {}
            Some(content) => {
                if self.must_be_private {
                    storage::make_private(path).map_err(failed)?;
                }
                self.found.save(content)?;
            }
            None => fs::remove_file(path).map_err(failed)?,
        }
        self.records.iter().try_for_each(fs::remove_file).map_err(failed)?;
        Ok(path.clone())
    }
}
