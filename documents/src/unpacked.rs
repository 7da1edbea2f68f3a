//! All the text in a file, with that of every entry if it is an archive.

/// Comes before each entry's path, which has a line of its own before the entry's text.
pub(crate) const ENTRY_MARK: char = '\0';

#[derive(Debug)]
pub struct Unpacked {
    pub(crate) joined: String,
    /// The first few parts that were left out, each with its path and cause. Empty if none was.
    pub gaps: Vec<String>,
}

impl Unpacked {
    /// Each text with its path in the archive, which is empty for the file's own text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.joined.split(ENTRY_MARK).filter_map(|entry| entry.split_once('\n'))
    }
}
