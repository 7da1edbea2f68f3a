//! Opens a zip container, and counts what is unpacked from it against the limit.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::notes::Notes;
use super::{Result, unsupported};
use crate::{Failure, Limit, Limits, decode_text};

pub(super) struct Package<'a> {
    pub bytes: &'a [u8],
    pub limits: &'a Limits,
    pub notes: &'a Notes,
    pub archive: ZipArchive<Cursor<&'a [u8]>>,
    by_path: HashMap<String, usize>,
    unpacked: Cell<u64>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], limits: &'a Limits, notes: &'a Notes) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes))?;
        let paths = archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name)));
        let by_path = paths.zip(0..).collect();
        Ok(Self { bytes, limits, notes, archive, by_path, unpacked: Cell::new(0) })
    }

    pub fn index(&self, path: &str) -> Option<usize> {
        self.by_path.get(&key(path)).copied()
    }

    /// The text of the part at `path`, if there is one.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let Some(index) = self.index(path) else { return Ok(None) };
        let bytes = self.unpack(index)?;
        let (text, _) = decode_text(&bytes).ok_or(Failure::damaged(format!("{path} is binary")))?;
        Ok(Some(text.into_owned()))
    }

    pub fn unpack(&self, index: usize) -> Result<Vec<u8>> {
        self.stream(index, |entry| {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).map_err(|error| match error.kind() {
                io::ErrorKind::OutOfMemory => Failure::TooLarge(Limit::Memory(self.limits.memory)),
                _ => Failure::damaged(error),
            })?;
            Ok(bytes)
        })
    }

    /// Hands `read` an entry, which ends at its declared size whatever it really holds.
    pub fn stream<T>(
        &self,
        index: usize,
        read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
    ) -> Result<T> {
        // A clone shares the directory, and has its own position.
        let mut archive = self.archive.clone();
        let entry = archive.by_index(index)?;
        let size = entry.size();
        self.charge(size)?;
        // The checksum is only tested by a read past the end.
        read(&mut BufReader::new(entry.take(size.saturating_add(1))))
    }

    /// Counts every entry, for a library that unpacks them by itself.
    pub fn charge_for_all(&self) -> Result<()> {
        (0..self.archive.len())
            .try_for_each(|at| self.charge(self.archive.by_index_data(at)?.size()))
    }

    fn charge(&self, size: u64) -> Result<()> {
        self.unpacked.set(self.unpacked.get().saturating_add(size));
        if self.unpacked.get() > self.limits.unpacked {
            return Err(Failure::TooLarge(Limit::Unpacked(self.limits.unpacked)));
        }
        Ok(())
    }
}

/// Office ignores case, and some writers use backslashes or a leading slash.
fn key(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

impl From<ZipError> for Failure {
    fn from(error: ZipError) -> Self {
        match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)
            | ZipError::InvalidPassword => Self::Encrypted,
            ZipError::CompressionMethodNotSupported(_) => {
                unsupported("packed by a method other than deflate")
            }
            other => Self::damaged(other),
        }
    }
}
