//! Reads `NAME=value` lines as Node's `--env-file` does: spaces need no quotes, and `$` is literal.

use std::collections::BTreeMap;

/// The error is the number of a line that cannot be read. The line itself may hold a token.
pub fn parse(text: &str) -> Result<BTreeMap<String, String>, usize> {
    let mut values = BTreeMap::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (line, mut after) = split_line(rest);
        if !line.starts_with('#') {
            let number = || text[..text.len() - rest.len()].matches('\n').count() + 1;
            let (name, _) = line.split_once('=').ok_or_else(number)?;
            let start = rest[name.len() + 1..].trim_start_matches([' ', '\t']);
            let written;
            (written, after) = quoted(start).unwrap_or_else(|| bare(start));
            let value = with_apostrophe(split_line(start).0).unwrap_or_else(|| written.to_owned());
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            values.insert(name.to_owned(), value);
        }
        rest = after.trim_start();
    }
    Ok(values)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// A value in quotes, which may span lines, and the text after its last line.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let (value, after) = text[1..].split_once(quote)?;
    let (trailing, after) = bare(after);
    trailing.is_empty().then_some((value, after))
}

/// A value up to a comment or the end of its line, and the text after that line.
fn bare(text: &str) -> (&str, &str) {
    let (line, after) = split_line(text);
    (line.split_once('#').map_or(line, |(value, _)| value).trim(), after)
}

/// `setup` writes a value that holds an apostrophe as a shell would: `'it'\''s'`.
fn with_apostrophe(line: &str) -> Option<String> {
    let inside = line.trim_end().strip_prefix('\'')?.strip_suffix('\'')?;
    inside.contains(r"'\''").then(|| inside.replace(r"'\''", "'"))
}
