//! Chooses which tools a caller sees, and runs one of them by name.

use serde_json::{Map, Value};
use strum::VariantNames;

use crate::catalogue;
use crate::tool::{Effect, Entry, LocalFiles, Origin, Reply, Toolset};
use crate::workspace::{Call, Context, Status, ToolError, suggest};

/// The tools that a caller can see, which are also the only ones it can call.
#[derive(Clone)]
pub struct Selection(Vec<&'static Entry>);

impl Selection {
    pub fn everything() -> Self {
        Self(catalogue::all().iter().collect())
    }

    /// The tools named by either comma list. With both empty, every toolset but the inbox.
    pub fn named(toolsets: &str, tools: &str) -> Result<Self, String> {
        let toolset = |name: &str| {
            name.parse().map_err(|_| suggest::one_of("toolset", name, Toolset::VARIANTS))
        };
        let toolsets = words(toolsets).map(toolset).collect::<Result<Vec<Toolset>, _>>()?;
        let everything = Self::everything();
        let tools = words(tools)
            .map(|name| everything.find(name).map(|entry| entry.name))
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| error.message)?;
        Ok(everything.keeping(|entry| match (&toolsets[..], &tools[..]) {
            ([], []) => entry.toolset != Toolset::Inbox,
            _ => toolsets.contains(&entry.toolset) || tools.contains(&entry.name),
        }))
    }

    pub fn adding(self, add: impl Fn(&Entry) -> bool) -> Self {
        Self::everything().keeping(|entry| add(entry) || self.contains(entry))
    }

    pub fn keeping(mut self, keep: impl Fn(&Entry) -> bool) -> Self {
        self.0.retain(|entry| keep(entry));
        self
    }

    pub fn read_only(self) -> Self {
        self.keeping(|entry| entry.effect == Effect::Read)
    }

    /// Hides the tools in a comma list, in which unknown names are harmless.
    pub fn without(self, tools: &str) -> Self {
        self.keeping(|entry| !words(tools).any(|name| entry.is_called(name)))
    }

    /// For a seat that the Commonly CLI restricts. It withholds tools by their official names, so
    /// it cannot know to withhold a write of ours, or an alias of one that it has `withheld`.
    pub fn restricted(self, withheld: &str) -> Self {
        let allowed = Self::everything().without(withheld);
        self.without(withheld).keeping(|entry| match entry.origin {
            Origin::Official => true,
            Origin::AliasOf(twin) => allowed.find(twin).is_ok(),
            Origin::Ours => entry.effect == Effect::Read,
        })
    }

    /// For a caller on another machine.
    pub fn without_local_files(self) -> Self {
        self.keeping(|entry| entry.local_files != LocalFiles::WholeTool)
    }

    pub fn contains(&self, entry: &Entry) -> bool {
        self.0.iter().any(|selected| selected.name == entry.name)
    }

    pub fn entries(&self) -> impl Iterator<Item = &'static Entry> {
        self.0.iter().copied()
    }

    /// The tool called `name`, with or without its `commonly_` prefix.
    pub fn find(&self, name: &str) -> Result<&'static Entry, ToolError> {
        self.entries().find(|entry| entry.is_called(name)).ok_or_else(|| {
            let known = self.entries().map(|entry| entry.name);
            let message = suggest::unknown_under("tool", "commonly_", name, known);
            Status::NotFound.because(message, "Use a tool from the tool list.")
        })
    }

    pub async fn call(&self, name: &str, call: Call, arguments: Map<String, Value>) -> Reply {
        let mut cx = Context::new(call);
        cx.can_download = self.entries().any(|entry| entry.local_files == LocalFiles::WholeTool);
        cx.is_read_only = self.entries().all(|entry| entry.effect == Effect::Read);
        match self.find(name) {
            Ok(entry) => {
                let hint = self.better_tool(entry, &arguments).unwrap_or_default();
                entry.call(cx, arguments, hint).await
            }
            Err(unknown) => Reply::error(&cx, unknown),
        }
    }

    /// Names a tool of the same toolset that takes the arguments which `entry` does not.
    fn better_tool(&self, entry: &Entry, arguments: &Map<String, Value>) -> Option<String> {
        let unknown = arguments.keys().find(|name| !entry.takes(name))?;
        let is_alike = |other: &&Entry| {
            other.toolset == entry.toolset
                && (other.effect == Effect::Read) == (entry.effect == Effect::Read)
        };
        let takers = self.entries().filter(is_alike).filter(|other| other.takes(unknown));
        let best = takers
            .min_by_key(|other| arguments.keys().filter(|name| !other.takes(name)).count())?;
        Some(format!(" For {unknown}, use {}.", best.name))
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|word| !word.is_empty())
}
