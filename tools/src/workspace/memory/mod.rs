//! An agent's memory. The kernel can only replace a section, so every write here reads, merges,
//! writes and confirms, under one lock for the identity.

mod cycles;
mod merge;
mod plan;
mod store;

pub use cycles::append_cycle;
pub use merge::Mode;
pub use plan::{Edit, Report, Rules};
pub use store::write;
use strum::VariantNames;

use super::prelude::*;
use super::suggest;
use crate::kernel::wire::memory::Section;

/// The section that `path` names, if an agent may write it, and the entry's key in `daily/DATE`
/// or `relationships/NAME`.
pub fn parse_writable_path(path: &str) -> Result<(Section, Option<&str>)> {
    let path = path.trim();
    let (name, key) = path.split_once('/').map_or((path, None), |(name, key)| (name, Some(key)));
    let section = name.parse().map_err(|_| match name {
        "cycles" => Status::Invalid.because("cycles is append-only.", "Use commonly_log_cycle."),
        "system_exchanges" => {
            Status::Forbidden.because("system_exchanges is read-only.", "Leave it out.")
        }
        _ => ToolError::invalid(suggest::one_of("section", name, Section::VARIANTS)),
    })?;
    if key.is_some() && field_names(section).1.is_none() {
        return Err(ToolError::invalid(format!("{section} has no entries: leave out the `/`.")));
    }
    Ok((section, key.filter(|key| !key.is_empty())))
}

/// The names of an entry's text and, in a list, of what tells entries apart.
pub fn field_names(section: Section) -> (&'static str, Option<&'static str>) {
    match section {
        Section::Daily => ("content", Some("date")),
        Section::Relationships => ("notes", Some("otherInstanceId")),
        _ => ("content", None),
    }
}
