//! Tells a file's family from its first bytes. Its name is never consulted.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    Pdf,
    /// An archive, or an Office or OpenDocument file.
    Zip,
    /// Microsoft's older container, which also wraps encrypted Office files.
    Compound,
    Picture,
    /// A picture format that is not read, by name.
    OtherPicture(&'static str),
    /// Any other kind that is not read, by name.
    Other(&'static str),
}

/// Whether the bytes begin as a PDF, an Office file, an archive or a picture does.
///
/// Ask this before [`decode_text`](crate::decode_text), since a PDF can be plain ASCII.
pub fn is_document(bytes: &[u8]) -> bool {
    Signature::of(bytes).is_some()
}

/// Whether the bytes may hold compressed or encrypted text: all but pictures and plain text.
pub fn has_packed_text(bytes: &[u8]) -> bool {
    match Signature::of(bytes) {
        Some(Signature::Picture | Signature::OtherPicture(_)) => false,
        Some(_) => true,
        None => memchr::memchr(0, bytes).is_some(),
    }
}

impl Signature {
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let has = |at: usize, mark: &[u8]| bytes.get(at..at + mark.len()) == Some(mark);
        let known = KNOWN.iter().find(|(at, mark, _)| has(*at, mark));
        known.map(|(_, _, signature)| *signature).or(is_late_pdf(bytes).then_some(Self::Pdf))
    }
}

/// Offset, mark and meaning.
const KNOWN: &[(usize, &[u8], Signature)] = &[
    (0, b"%PDF-", Signature::Pdf),
    (0, b"PK\x03\x04", Signature::Zip),
    (0, b"PK\x05\x06", Signature::Zip),
    (0, b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", Signature::Compound),
    (0, b"\x89PNG\r\n\x1A\n", Signature::Picture),
    (0, b"\xFF\xD8\xFF", Signature::Picture),
    (0, b"GIF87a", Signature::Picture),
    (0, b"GIF89a", Signature::Picture),
    (8, b"WEBPVP8", Signature::Picture),
    (0, b"II*\0", Signature::OtherPicture("a TIFF picture")),
    (0, b"MM\0*", Signature::OtherPicture("a TIFF picture")),
    (4, b"ftypheic", Signature::OtherPicture("a HEIC picture")),
    (4, b"ftypavif", Signature::OtherPicture("an AVIF picture")),
    (0, b"\x1F\x8B", Signature::Other("a gzip archive")),
    (0, b"\xFD7zXZ\0", Signature::Other("an xz archive")),
    (0, b"\x28\xB5\x2F\xFD", Signature::Other("a zstd archive")),
    (0, b"\x04\x22\x4D\x18", Signature::Other("an LZ4 archive")),
    (0, b"\x1F\x9D", Signature::Other("a compress (.Z) archive")),
    (0, b"\x5D\0\0\x80\0", Signature::Other("an LZMA archive")),
    (0, b"LZIP\x01", Signature::Other("an lzip archive")),
    (0, b"MSCF\0\0\0\0", Signature::Other("a cabinet archive")),
    (4, b"1AY&SY", Signature::Other("a bzip2 archive")),
    (257, b"ustar\0", Signature::Other("a tar archive")),
    (257, b"ustar  \0", Signature::Other("a tar archive")),
    (0, b"7z\xBC\xAF", Signature::Other("a 7z archive")),
    (0, b"Rar!\x1A\x07", Signature::Other("a RAR archive")),
];

/// A PDF may begin with junk. Its end is checked too, or a text about PDFs would count as one.
fn is_late_pdf(bytes: &[u8]) -> bool {
    const REACH: usize = 1024;
    let holds = |part: &[u8], mark: &[u8]| part.windows(mark.len()).any(|window| window == mark);
    let head = &bytes[..bytes.len().min(REACH)];
    holds(head, b"%PDF-") && bytes.trim_ascii_end().ends_with(b"%%EOF")
}
