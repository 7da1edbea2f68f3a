//! Decides how new text meets the text that is already there.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Append,
    Replace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    // There was no old text, or the new text contains it.
    Written,
    Appended,
    Replaced,
    Unchanged,
}

/// The text to store. `None` if only the caller can say whether the old text should stay.
pub fn merge(old: &str, new: &str, mode: Option<Mode>) -> Option<(String, Outcome)> {
    let (old_lines, new_lines) = (lines(old), lines(new));
    let is_repeat = || !new_lines.is_empty() && framed(&old_lines).contains(&framed(&new_lines));
    let is_unrelated = || {
        let known: HashSet<_> = old_lines.iter().collect();
        !new_lines.iter().any(|line| known.contains(line))
    };
    let appended = || (format!("{}\n{new}", old.trim_end()), Outcome::Appended);
    Some(match mode {
        _ if old == new => (old.into(), Outcome::Unchanged),
        _ if old_lines.is_empty() => (new.into(), Outcome::Written),
        Some(Mode::Replace) => (new.into(), Outcome::Replaced),
        Some(Mode::Append) if old_lines.ends_with(&new_lines) => (old.into(), Outcome::Unchanged),
        Some(Mode::Append) => appended(),
        None if is_repeat() => (old.into(), Outcome::Unchanged),
        None if contains(new, old) => (new.into(), Outcome::Written),
        None if is_unrelated() => appended(),
        None => return None,
    })
}

/// `old` with its one `part` swapped for `new`, or else how often `part` occurs.
pub fn swap(old: &str, part: &str, new: &str) -> Result<String, usize> {
    let (Some(start), 1) = (old.find(part), old.matches(part).count()) else {
        return Err(old.matches(part).count());
    };
    let (before, after) = (&old[..start], &old[start + part.len()..]);
    // Removing a whole line leaves no blank one.
    let starts_line = before.is_empty() || before.ends_with('\n');
    Ok(match after.strip_prefix('\n') {
        Some(after) if new.is_empty() && starts_line && !part.ends_with('\n') => {
            [before, after].concat()
        }
        None if new.is_empty() && after.is_empty() => before.trim_end_matches('\n').into(),
        _ => [before, new, after].concat(),
    })
}

/// Whether `whole` says all that `part` does: as its lines, or as one stretch of whole words.
pub fn contains(whole: &str, part: &str) -> bool {
    let known: HashSet<_> = lines(whole).into_iter().collect();
    let part = part.trim();
    lines(part).iter().all(|line| known.contains(line))
        || whole.match_indices(part).any(|(at, _)| {
            !whole[..at].ends_with(char::is_alphanumeric)
                && !whole[at + part.len()..].starts_with(char::is_alphanumeric)
        })
}

/// The lines of `text` that are in none of `others`, in order.
pub fn find_missing_lines<'a>(text: &'a str, others: [&str; 2]) -> Vec<&'a str> {
    let known: HashSet<_> = others.into_iter().flat_map(lines).collect();
    text.lines().filter(|line| !line.trim().is_empty() && !known.contains(line.trim())).collect()
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn framed(lines: &[&str]) -> String {
    format!("\n{}\n", lines.join("\n"))
}
