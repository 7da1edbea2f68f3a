//! Reads the free-form entries that a model sends as typed edits, and shows what was saved.

use crate::kernel::wire::memory::{Section, Visibility};
use crate::toolsets::prelude::*;
use crate::workspace::memory::{Edit, Report, Rules, field_names};
use crate::workspace::suggest;

/// What a read adds to an entry, and a caller may therefore send back.
const READ_ONLY_KEYS: [&str; 5] = ["updatedAt", "sameAsContent", "byteSize", "source", "history"];
const VISIBILITIES: [&str; 3] = ["private", "pod", "public"];

#[apply(view)]
pub struct Saved {
    pub ok: bool,
    pub saved: Vec<Report>,
}

/// What a call says about all its entries of one section.
pub struct Defaults<'a> {
    pub section: Section,
    /// From a section path such as `daily/DATE`.
    pub key: Option<&'a str>,
    /// For the entries that give none of their own.
    pub visibility: Option<&'a str>,
    pub rules: Rules,
}

pub fn edits(defaults: &Defaults, entries: &[Map<String, Value>]) -> Result<Vec<Edit>> {
    let section = defaults.section;
    if field_names(section).1.is_none() && entries.len() != 1 {
        return Err(ToolError::invalid(format!("{section} takes one content, not a list.")));
    }
    entries.iter().map(|entry| edit(defaults, entry)).collect()
}

fn edit(defaults: &Defaults, entry: &Map<String, Value>) -> Result<Edit> {
    let Defaults { section, visibility, ref rules, .. } = *defaults;
    let (text_name, key_name) = field_names(section);
    let known: Vec<_> = [text_name, "visibility"].into_iter().chain(key_name).collect();
    let is_unknown =
        |name: &&String| !known.contains(&&***name) && !READ_ONLY_KEYS.contains(&&***name);
    if let Some(name) = entry.keys().find(is_unknown) {
        return Err(ToolError::invalid(suggest::one_of(
            &format!("field of {section}"),
            name,
            &known,
        )));
    }
    let string = |name: &str| match entry.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str())),
        Some(_) => Err(ToolError::invalid(format!("Field {name} of {section} must be a string."))),
    };
    let given = key_name.map(string).transpose()?.flatten().filter(|key| !key.is_empty());
    if given.zip(defaults.key).is_some_and(|(in_entry, in_path)| in_entry != in_path) {
        return Err(ToolError::invalid("Arguments section and entries name different entries."));
    }
    let key = match (section, given.or(defaults.key)) {
        (_, None) if rules.replaces.is_some() => None,
        (Section::Daily, None) => Some(jiff::Timestamp::now().strftime("%F").to_string()),
        (Section::Relationships, None) => {
            return Err(ToolError::invalid(
                "relationships takes entries of {otherInstanceId, notes}.",
            ));
        }
        (_, key) => key.map(Into::into),
    };
    Ok(Edit {
        section,
        key,
        text: string(text_name)?.map(Into::into),
        visibility: string("visibility")?.or(visibility).map(parse_visibility).transpose()?,
        rules: rules.clone(),
    })
}

fn parse_visibility(typed: &str) -> Result<Visibility> {
    match serde_json::from_value(typed.trim().to_lowercase().into()) {
        Ok(Visibility::Unknown) | Err(_) => {
            Err(ToolError::invalid(suggest::one_of("visibility", typed, &VISIBILITIES)))
        }
        Ok(visibility) => Ok(visibility),
    }
}
