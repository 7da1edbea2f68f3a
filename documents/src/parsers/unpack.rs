//! Gathers all the text in a file, going into containers and the containers in them.

use memchr::memmem;

use super::notes::Notes;
use super::package::Package;
use super::pdf::embedded::Embedded;
use super::{Result, archive, compound, cut, read, unsupported};
use crate::signature::Signature;
use crate::unpacked::ENTRY_MARK;
use crate::{Content, Failure, Format, Limit, Limits, extract_wide_texts};

const DEEPEST: usize = 8;
/// Shorter runs of ASCII in binary data are mostly chance.
const SHORTEST_STRING: usize = 16;
const MAX_REPORTED_GAPS: usize = 3;
const MAX_REPORTED_PATH_BYTES: usize = 200;
/// A zip's end record lies within this many bytes of the file's end.
const MAX_ZIP_TRAILER_BYTES: usize = 22 + u16::MAX as usize;
/// The offsets and signatures of audio, video and font formats, which compress no document text.
const MEDIA_SIGNATURES: [(usize, &[u8]); 9] = [
    (4, b"ftyp"),
    (0, b"ID3"),
    (0, b"OggS"),
    (0, b"RIFF"),
    (0, b"fLaC"),
    (0, b"\x1A\x45\xDF\xA3"),
    (0, b"wOF"),
    (0, b"II\xBC"),
    (0, b"\0\0\x01\0"),
];

/// Its notes name the parts that were left out, and why.
pub(crate) fn all(bytes: &[u8], limits: &Limits) -> Content {
    let mut gathering = Gathering { text: String::new(), limits, gaps: Vec::new() };
    gathering.add("", Ok(bytes), 0);
    let Gathering { mut text, mut gaps, .. } = gathering;
    if text.len() > limits.text {
        cut(&mut text, limits.text);
        gaps.push(format!("the unpacked text is over the limit of {} bytes", limits.text));
    }
    Content::Text { text, format: Format::Zip, encoding: None, notes: gaps }
}

struct Gathering<'a> {
    text: String,
    limits: &'a Limits,
    gaps: Vec<String>,
}

impl Gathering<'_> {
    fn add(&mut self, path: &str, bytes: Result<&[u8]>, depth: usize) {
        let outcome = bytes.and_then(|bytes| self.try_add(path, bytes, depth));
        if let Err(failure) = outcome
            && self.gaps.len() < MAX_REPORTED_GAPS
        {
            let path = &path[..path.floor_char_boundary(MAX_REPORTED_PATH_BYTES)];
            let prefix = if path.is_empty() { String::new() } else { format!("{path:?}: ") };
            self.gaps.push(format!("{prefix}{failure}"));
        }
    }

    /// Adds all that can be read, also when it fails.
    fn try_add(&mut self, path: &str, bytes: &[u8], depth: usize) -> Result<()> {
        let signature = Signature::of(bytes);
        if signature.is_none() && !bytes.contains(&0) && !is_opaque(bytes) {
            self.add_text(path, &String::from_utf8_lossy(bytes));
            return Ok(());
        }
        let outcome = match signature {
            Some(Signature::Picture | Signature::OtherPicture(_)) => Ok(()),
            Some(Signature::Other(name)) => Err(unsupported(name)),
            Some(_) if depth >= DEEPEST => Err(Failure::TooLarge(Limit::Nesting)),
            Some(Signature::Zip) => self.add_zip(path, bytes, depth),
            Some(Signature::Pdf) => self.add_pdf(path, bytes, depth),
            Some(Signature::Compound) => self.add_compound(path, bytes, depth),
            None if depth < DEEPEST && self.has_appended_zip(bytes) => {
                self.add_entries(path, bytes, depth, false)
            }
            None if is_opaque(bytes) => Err(unsupported("compressed or encrypted data")),
            None => Ok(()),
        };
        // Names, comments and metadata lie open, as does much of a file that cannot be parsed.
        self.add_binary(path, bytes);
        outcome
    }

    /// Adds a document's text as its readers see it, with the runs of each paragraph joined.
    /// Returns whether the file is such a document.
    fn add_document_text(&mut self, path: &str, bytes: &[u8]) -> Result<bool> {
        // `all` applies the text limit, and reports it.
        match read(bytes, None, &Limits { text: usize::MAX, ..*self.limits }) {
            Ok(Content::Text { text, format, .. }) if format != Format::Zip => {
                self.add_text(path, &text);
                Ok(true)
            }
            // The parts of a container with no parser are still added one by one.
            Ok(_) | Err(Failure::Unsupported(_)) => Ok(false),
            Err(failure) => Err(failure),
        }
    }

    fn add_zip(&mut self, path: &str, bytes: &[u8], depth: usize) -> Result<()> {
        let is_document = self.add_document_text(path, bytes);
        self.add_entries(path, bytes, depth, is_document == Ok(true))?;
        is_document.map(drop)
    }

    fn add_entries(
        &mut self,
        path: &str,
        bytes: &[u8],
        depth: usize,
        is_document: bool,
    ) -> Result<()> {
        let unused = Notes::default();
        let package = Package::open(bytes, self.limits, &unused)?;
        for (index, name) in archive::names(&package)?.iter().enumerate() {
            if self.text.len() > self.limits.text {
                break;
            }
            let path = join_path(path, name);
            let entry = package.unpack(index);
            match entry.as_deref().map(str::from_utf8) {
                Ok(Ok(xml)) if is_document && is_xml_part(name) && !xml.contains('\0') => {
                    self.add_text(&path, &extract_xml_values(xml));
                }
                _ => self.add(&path, entry.as_deref().map_err(Clone::clone), depth + 1),
            }
        }
        // The zip library keeps only one entry of each name.
        let directory_start = package.archive.central_directory_start() as usize;
        let directory = bytes.get(directory_start..).unwrap_or_default();
        if memmem::find_iter(directory, b"PK\x01\x02").count() > package.archive.len() {
            return Err(Failure::damaged("several entries have the same name"));
        }
        Ok(())
    }

    fn add_pdf(&mut self, path: &str, bytes: &[u8], depth: usize) -> Result<()> {
        let page_text = self.add_document_text(path, bytes);
        let embedded = Embedded::load(bytes)?;
        self.add_text(&join_path(path, "PDF properties"), &embedded.strings);
        for (name, stream) in embedded.decode_streams(self.limits) {
            self.add(&join_path(path, &name), stream.as_deref().map_err(Clone::clone), depth + 1);
        }
        page_text.map(drop)
    }

    fn add_compound(&mut self, path: &str, bytes: &[u8], depth: usize) -> Result<()> {
        let is_workbook = self.add_document_text(path, bytes)?;
        let streams = match compound::read_streams(bytes) {
            Ok(streams) => streams,
            // The workbook reader accepts the sloppy containers of report generators.
            Err(_) if is_workbook => return Ok(()),
            Err(error) => return Err(Failure::damaged(error)),
        };
        for (name, stream) in streams {
            if compound::has_encryption_flag(&name, &stream) {
                return Err(Failure::Encrypted);
            }
            let path = join_path(path, &name);
            // Other streams mix records with pictures, so their entropy says nothing.
            if Signature::of(&stream).is_some() || self.has_appended_zip(&stream) {
                self.add(&path, Ok(&stream), depth + 1);
            } else {
                self.add_binary(&path, &stream);
            }
        }
        Ok(())
    }

    /// Whether a zip follows other data, as in an OLE package or a self-extracting archive.
    fn has_appended_zip(&self, bytes: &[u8]) -> bool {
        let trailer = &bytes[bytes.len().saturating_sub(MAX_ZIP_TRAILER_BYTES)..];
        memmem::find(trailer, b"PK\x05\x06").is_some()
            && Package::open(bytes, self.limits, &Notes::default()).is_ok()
    }

    fn add_binary(&mut self, path: &str, bytes: &[u8]) {
        for text in extract_wide_texts(bytes) {
            // Read with the wrong unit size, data gives single letters between spaces.
            if text.split(' ').any(|word| word.len() >= SHORTEST_STRING) {
                self.add_text(path, &text);
            }
        }
        self.add_text(path, &strings(bytes));
    }

    fn add_text(&mut self, path: &str, text: &str) {
        let path = path.replace([ENTRY_MARK, '\n'], " ");
        self.text += &format!("{ENTRY_MARK}{path}\n{}", text.replace(ENTRY_MARK, " "));
    }
}

fn is_xml_part(name: &str) -> bool {
    name.ends_with(".xml") || name.ends_with(".rels")
}

fn join_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}/{name}") }
}

/// The long text nodes and attribute values of `xml`, unescaped and on their original lines.
/// The rest is mostly markup, which would take a large sheet past the text limit.
fn extract_xml_values(xml: &str) -> String {
    let mut values = String::new();
    for value in xml.split(['<', '>', '"']) {
        if value.len() >= SHORTEST_STRING || value.contains('\n') {
            values += &quick_xml::escape::unescape(value).unwrap_or(value.into());
            values.push(' ');
        }
    }
    values
}

/// Whether binary data of no known format is compressed or encrypted.
fn is_opaque(bytes: &[u8]) -> bool {
    /// Of 8. Machine code is near 6, and 1 KiB of random bytes near 7.8.
    const MIN_ENTROPY_BITS: f64 = 7.5;
    let has_signature =
        |(offset, mark): &(usize, &[u8])| bytes.get(*offset..offset + mark.len()) == Some(mark);
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
    let shares = counts.iter().filter(|count| **count > 0);
    let shares = shares.map(|count| f64::from(*count) / bytes.len() as f64);
    let entropy: f64 = shares.map(|share| -share * share.log2()).sum();
    let is_zlib = matches!(bytes, [0x78, 0x01 | 0x9C | 0xDA, ..]);
    is_zlib || (entropy >= MIN_ENTROPY_BITS && !MEDIA_SIGNATURES.iter().any(has_signature))
}

/// The runs of ASCII in binary data, a line for each.
fn strings(bytes: &[u8]) -> String {
    let runs = bytes.split(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
    let long = runs.filter(|run| run.len() >= SHORTEST_STRING).map(String::from_utf8_lossy);
    long.collect::<Vec<_>>().join("\n")
}
