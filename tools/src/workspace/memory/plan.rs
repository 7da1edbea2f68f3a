//! Decides what edits would store, and refuses any that would lose or expose text unasked.
//! It does no I/O.

use schemars::JsonSchema;
use serde::Serialize;

use super::field_names;
use super::merge::{self, Mode, Outcome};
use crate::kernel::wire::memory::{Entry, Section, Sections, Visibility};
use crate::workspace::prelude::*;

/// A change to one section, or to one entry of a list.
#[derive(Debug, Clone)]
pub struct Edit {
    pub section: Section,
    /// The date or the other agent, in a list. If absent there, `rules.replaces` finds the entry.
    pub key: Option<String>,
    pub text: Option<String>,
    pub visibility: Option<Visibility>,
    pub rules: Rules,
}

/// How an edit's text meets the stored text.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    pub mode: Option<Mode>,
    /// Text that occurs once in the entry, and whose place the new text takes.
    pub replaces: Option<String>,
    /// Stored text that the edit keeps may get more readers.
    pub confirmed: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    section: String,
    entry: Option<String>,
    pub outcome: Outcome,
    visibility: String,
}

/// An entry as it is to be stored.
#[derive(Debug, Clone)]
pub struct Change {
    pub edit: Edit,
    pub text: String,
    pub visibility: Visibility,
    /// The text that it was merged into.
    pub base: String,
    pub is_widened: bool,
    pub is_needed: bool,
    pub outcome: Outcome,
}

/// An entry as an edit finds it.
#[derive(Clone, Copy)]
struct Old<'a> {
    text: &'a str,
    visibility: Visibility,
    exists: bool,
}

impl Edit {
    pub fn is_to_same_entry(&self, other: &Self) -> bool {
        (self.section, &self.key) == (other.section, &other.key)
    }

    /// Sets a list's missing `key` to that of the one entry in which `rules.replaces` occurs.
    pub fn resolve_key(&mut self, sections: &Sections) -> Result<()> {
        let section = self.section;
        let (None, Some(part), Some(_)) = (&self.key, &self.rules.replaces, field_names(section).1)
        else {
            return Ok(());
        };
        let entries = sections.entries(section).iter().filter(|entry| entry.text.contains(part));
        let keys: Vec<_> = entries.filter_map(|entry| entry.key.as_deref()).collect();
        let [key] = keys[..] else {
            let count = keys.len();
            let message =
                format!("Nothing was written: replaces occurs in {count} entries of {section}.");
            let next = format!("Copy enough of its exact text, or pass section {section}/KEY.");
            return Err(Status::Conflict.because(message, next).with("keys", keys));
        };
        self.key = Some(key.into());
        Ok(())
    }

    pub fn entry_in<'a>(&self, sections: &'a Sections) -> Option<&'a Entry> {
        let mut entries = sections.entries(self.section).iter().map(|entry| &entry.known);
        entries.find(|entry| self.key.is_none() || entry.key == self.key)
    }
}

impl Change {
    pub fn report(&self) -> Report {
        let (section, entry) = (self.edit.section.to_string(), self.edit.key.clone());
        Report { section, entry, outcome: self.outcome, visibility: self.visibility.to_string() }
    }

    /// Whether `text` shows this change, even if another writer has built on it since.
    pub fn is_in(&self, text: &str) -> bool {
        let is_swapped = self
            .edit
            .rules
            .replaces
            .as_deref()
            .is_none_or(|part| !text.contains(part) || self.text.contains(part));
        text == self.text
            || (text != self.base
                && is_swapped
                && merge::contains(text, self.edit.text.as_deref().unwrap_or_default()))
    }

    /// Whether the change was meant to keep the text that was there.
    pub fn keeps_old_text(&self) -> bool {
        let rules = &self.edit.rules;
        rules.replaces.is_some() || mode(self.edit.section, rules) != Some(Mode::Replace)
    }
}

/// One change for each edit. `base_for` may give another text to merge into than the stored one.
pub fn plan<'a>(
    sections: &'a Sections,
    edits: &[Edit],
    base_for: impl Fn(&Edit) -> Option<&'a str>,
) -> Result<Vec<Change>> {
    let mut changes = Vec::<Change>::new();
    for edit in edits {
        let stored = edit.entry_in(sections);
        let earlier = changes.iter().rfind(|change| change.edit.is_to_same_entry(edit));
        let stored_text = stored.map_or("", |entry| &entry.text);
        let stored_visibility = stored.and_then(|entry| entry.visibility).unwrap_or_default();
        let old = Old {
            text: earlier.map(|it| it.text.as_str()).or(base_for(edit)).unwrap_or(stored_text),
            visibility: earlier.map_or(stored_visibility, |it| it.visibility),
            exists: stored.is_some() || earlier.is_some(),
        };
        let (text, outcome) = text(edit, old)?;
        let visibility = visibility(edit, old, &text)?;
        changes.push(Change {
            edit: edit.clone(),
            is_needed: stored.is_none() || text != stored_text || visibility != stored_visibility,
            is_widened: visibility > stored_visibility,
            base: old.text.into(),
            text,
            visibility,
            outcome,
        });
    }
    Ok(changes)
}

/// Without a mode, long-term notes and a day's notes keep their old text.
fn mode(section: Section, rules: &Rules) -> Option<Mode> {
    let accumulates = matches!(section, Section::LongTerm | Section::Daily);
    rules.mode.or((!accumulates).then_some(Mode::Replace))
}

fn text(edit: &Edit, old: Old) -> Result<(String, Outcome)> {
    let Edit { section, ref rules, .. } = *edit;
    let unwritten = |status: Status, why: String, next: &str| {
        status.because(format!("Nothing was written: {why}."), next)
    };
    let may_blank = rules.mode == Some(Mode::Replace) || rules.replaces.is_some();
    match (
        edit.text.as_deref().filter(|text| may_blank || !text.trim().is_empty()),
        &rules.replaces,
    ) {
        (Some(new), Some(part)) => match merge::swap(old.text, part, new) {
            Ok(swapped) => Ok((swapped, Outcome::Replaced)),
            Err(count) => Err(unwritten(
                Status::Conflict,
                format!("replaces occurs {count} times in {section}, not once"),
                "Read the section, and copy enough of its exact text.",
            )),
        },
        (Some(new), None) => merge::merge(old.text, new, mode(section, rules)).ok_or_else(|| {
            unwritten(
                Status::Conflict,
                format!("the text repeats only a part of {section}"),
                "Send just the new lines with mode append, or the whole text with mode replace.",
            )
        }),
        (None, None) if edit.visibility.is_some() && old.exists => {
            Ok((old.text.into(), Outcome::Unchanged))
        }
        (None, _) => Err(unwritten(
            Status::Invalid,
            format!("{section} has no {}", field_names(section).0),
            "To empty it, send \"\" with mode replace.",
        )),
    }
}

/// `merged` is the text to be stored.
fn visibility(edit: &Edit, old: Old, merged: &str) -> Result<Visibility> {
    let (section, current) = (edit.section, old.visibility);
    let Some(asked) = edit.visibility else {
        if current == Visibility::Private {
            return Ok(current);
        }
        let message = format!("Nothing was written: {section} has visibility {current}.");
        let next = format!("Pass visibility: {current} to go on sharing it, or private to stop.");
        return Err(Status::Conflict.because(message, next));
    };
    // Sharing the text as it stands is plain intent; what else would show is not.
    let offered = edit.text.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(old.text);
    if asked > current && !edit.rules.confirmed && !merge::contains(offered, merged) {
        let message = format!(
            "Nothing was written: {section} keeps other text that is {current}, and making it \
             {asked} would expose that too."
        );
        let next = "Use another section, replace the text with mode replace, or pass confirmShare.";
        return Err(Status::Conflict.because(message, next));
    }
    Ok(asked)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn planned(stored: &str, texts: &[&str], rules: &Rules) -> Result<Change> {
        let json = serde_json::json!({ "long_term": { "content": stored } }).to_string();
        let edit = |text: &&str| Edit {
            section: Section::LongTerm,
            key: None,
            text: Some((*text).into()),
            visibility: None,
            rules: rules.clone(),
        };
        let edits: Vec<_> = texts.iter().map(edit).collect();
        let sections = serde_json::from_str(&json).unwrap();
        Ok(plan(&sections, &edits, |_| None)?.pop().unwrap())
    }

    #[test]
    fn edits_to_one_entry_build_on_each_other() {
        let change = planned("A", &["B", "C", "B"], &Rules::default()).unwrap();
        assert_eq!((change.text.as_str(), change.is_needed), ("A\nB\nC", true));
        assert!(!planned("A", &["A"], &Rules::default()).unwrap().is_needed);
    }

    #[test]
    fn replaces_swaps_text_that_occurs_once() {
        let swapped = |part: &str, new| {
            let rules = Rules { replaces: Some(part.into()), ..Rules::default() };
            planned("Port 80\nHost a\nPort 81", &[new], &rules).ok().map(|change| change.text)
        };
        assert_eq!(swapped("80", "8080").unwrap(), "Port 8080\nHost a\nPort 81");
        assert_eq!(swapped("Host a", "").unwrap(), "Port 80\nPort 81");
        assert_eq!(swapped("Port 81", "").unwrap(), "Port 80\nHost a");
        assert_eq!((swapped("Port", "x"), swapped("Host b", "x")), (None, None));
    }

    #[test]
    fn a_change_is_seen_under_a_later_one_but_not_under_a_rival() {
        let rules = Rules::default();
        let change = planned("A", &["B"], &rules).unwrap();
        assert_eq!(["A\nB\nC", "A\nC", "A"].map(|text| change.is_in(text)), [true, false, false]);
    }
}
