//! An agent's memory: a top-level text, and named sections.

use std::collections::BTreeMap;

use super::prelude::*;

/// A section that an agent may write as it likes.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Section {
    LongTerm,
    /// A list, with an entry for each date.
    Daily,
    /// A list, with an entry for each other agent.
    Relationships,
    Soul,
    Shared,
    DedupState,
    RuntimeMeta,
}

/// From the narrowest to the widest.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Deserialize,
    serde::Serialize,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Visibility {
    #[default]
    Private,
    Pod,
    Public,
    /// One that this server does not know.
    #[serde(other)]
    Unknown,
}

#[apply(record)]
#[derive(Default)]
pub struct Memory {
    pub content: Option<String>,
    #[serde(default)]
    pub sections: Open<Sections>,
    /// In another agent's memory: the pods in which both are installed.
    #[serde(default)]
    pub shared_pods: Vec<ObjectId>,
}

#[derive(Debug, Default, Clone, serde::Deserialize)]
#[serde(default)]
pub struct Sections {
    pub long_term: Option<Open<Entry>>,
    pub daily: Records<Entry>,
    pub relationships: Records<Entry>,
    pub soul: Option<Open<Entry>>,
    pub shared: Option<Open<Entry>>,
    pub dedup_state: Option<Open<Entry>>,
    pub runtime_meta: Option<Open<Entry>>,
    pub cycles: Option<Open<Log>>,
    pub system_exchanges: Option<Open<Log>>,
}

impl Sections {
    /// A section that is no list has at most one entry.
    pub fn entries(&self, section: Section) -> &[Open<Entry>] {
        match section {
            Section::LongTerm => self.long_term.as_slice(),
            Section::Daily => &self.daily,
            Section::Relationships => &self.relationships,
            Section::Soul => self.soul.as_slice(),
            Section::Shared => self.shared.as_slice(),
            Section::DedupState => self.dedup_state.as_slice(),
            Section::RuntimeMeta => self.runtime_meta.as_slice(),
        }
    }
}

#[apply(record)]
pub struct Entry {
    /// The date or the other agent, in a list.
    #[serde(rename = "date", alias = "otherInstanceId")]
    pub key: Option<String>,
    #[serde(default, rename = "content", alias = "notes")]
    pub text: String,
    pub visibility: Option<Visibility>,
    /// The versions that it replaced.
    #[serde(default)]
    pub history: Records<Version>,
}

#[apply(record)]
pub struct Version {
    pub content: String,
    pub replaced_at: Option<Time>,
}

/// A section that only grows.
#[apply(record)]
pub struct Log {
    #[serde(default)]
    pub entries: Records<Logged>,
}

#[apply(record)]
pub struct Logged {
    pub ts: Option<Time>,
    pub content: Option<String>,
}

#[apply(request)]
pub struct NewEntry {
    pub date: Option<Screened>,
    pub other_instance_id: Option<Screened>,
    pub content: Option<Screened>,
    pub notes: Option<Screened>,
    pub visibility: Visibility,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum NewSection {
    Text(NewEntry),
    /// Only the entries that change.
    List(Vec<NewEntry>),
}

#[apply(request)]
pub struct Put {
    pub content: Option<Screened>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sections: BTreeMap<Section, NewSection>,
    pub source_runtime: Option<&'static str>,
}

#[apply(request)]
pub struct Sync<S> {
    sections: S,
    mode: &'static str,
    source_runtime: Option<&'static str>,
}

impl<S> Sync<S> {
    /// The other mode, `full`, deletes every section that is not sent.
    pub fn patch(sections: S, source_runtime: Option<&'static str>) -> Self {
        Self { sections, mode: "patch", source_runtime }
    }
}

#[apply(request)]
pub struct Cycles {
    pub cycles: Append,
}

#[apply(request)]
pub struct Append {
    pub append: NewCycle,
}

#[apply(request)]
pub struct NewCycle {
    pub content: Screened,
    pub pod_id: Option<ObjectId>,
    /// With `content`, the key by which the kernel drops a repeat. Kernel 3.1.0 stores a repeat.
    pub ts: Time,
}

#[apply(record)]
#[derive(Default)]
pub struct CycleAnswer {
    #[serde(default)]
    pub cycles_appended: bool,
    #[serde(default)]
    pub truncated: bool,
    #[serde(default)]
    pub evicted: bool,
    /// A cycle with this `ts` and text was already stored.
    #[serde(default)]
    pub deduped: bool,
}
