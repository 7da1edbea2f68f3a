//! Cleans up values and files as people write them: stray quotes, byte order marks, pasted tokens.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use commonly_tools::kernel::TOKEN_PREFIX;

/// The most that a settings file, a manifest or a list of tools may hold.
pub const SIZE_LIMIT: usize = 32 << 20;

pub const HIDDEN: &str = "[hidden]";

/// Without the whitespace and quotes that shells and editors leave around a value.
pub fn tidy(value: &str) -> &str {
    let value =
        value.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    unquoted.map_or(value, str::trim)
}

pub fn parse_switch(value: &str) -> Option<bool> {
    match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// A BOM picks the encoding; otherwise it is UTF-8.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// At most `limit` bytes from the start. A pipe has no size to ask for beforehand.
pub fn read_start(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read_file(path: &Path) -> io::Result<String> {
    let bytes = read_start(path, SIZE_LIMIT + 1)?;
    if bytes.len() > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is over {} MiB", SIZE_LIMIT >> 20)));
    }
    Ok(decode(&bytes))
}

/// For text that may quote a token, such as one given where a name belongs.
pub fn hide_tokens(text: &str) -> String {
    let mut parts = text.split(TOKEN_PREFIX);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |shown, part| {
        let rest =
            part.trim_start_matches(|next: char| next.is_alphanumeric() || "_-".contains(next));
        shown + TOKEN_PREFIX + if rest.len() < part.len() { HIDDEN } else { "" } + rest
    })
}

/// Whether a client passed on `${NAME}`, `$NAME` or `%NAME%` without expanding it.
pub fn is_placeholder(value: &str) -> bool {
    value.contains("${")
        || value.starts_with('$')
        || (value.starts_with('%') && value.ends_with('%'))
}
