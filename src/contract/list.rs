//! A list of tools: a manifest, a snapshot or a live answer.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::extras::Extras;
use super::files;
use crate::settings::contract_secrets::Secrets;

/// Format 1 holds only tools. Format 2 also holds the server's [`Extras`].
const WITH_EXTRAS: u64 = 2;

/// What the names of Commonly's tools start with.
pub const PREFIX: &str = "commonly_";

#[derive(Debug)]
pub struct ToolList {
    pub tools: Vec<Tool>,
    /// The name and version of what listed them.
    pub version: Option<String>,
    /// `None` where they were not recorded or asked for.
    pub extras: Option<Extras>,
}

#[derive(Debug)]
pub struct Tool {
    pub name: String,
    pub routes: Vec<DeclaredRoute>,
    /// The name under which a gateway owes this tool, if it does.
    pub gateway_name: Option<String>,
    /// As in `tools/list`. A gateway's tools have only a name.
    pub definition: Value,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredRoute {
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub newer_only: bool,
}

impl ToolList {
    pub fn read(path: &Path, secrets: &Secrets) -> Result<Self> {
        let mut document = files::read_json(path)?;
        secrets.hide_in(&mut document);
        Self::from_document(document)
            .with_context(|| format!("{} is not a usable tool list", path.display()))
    }

    pub fn from_document(mut document: Value) -> Result<Self> {
        if let Some(version) = document.get("formatVersion") {
            files::check_format_version(version, WITH_EXTRAS)?;
        }
        ensure!(document["nextCursor"].is_null(), "it has a nextCursor, so it is only one page");
        let Some(Value::Array(mut tools)) = document.get_mut("tools").map(Value::take) else {
            bail!(r#"it should look like {{"tools": [...]}}"#);
        };
        // A stray space in a file is a slip. From a live server it would be another name.
        for name in tools.iter_mut().filter_map(|tool| tool.get_mut("name")) {
            if let Value::String(name) = name {
                *name = name.trim().to_owned();
            }
        }
        let has_extras = document["formatVersion"].as_f64() == Some(WITH_EXTRAS as f64);
        let extras = has_extras.then(|| Extras::from_document(&document)).transpose()?;
        Ok(Self { extras, ..Self::new(tools, document["server"].as_str().map(str::to_owned))? })
    }

    pub fn new(definitions: Vec<Value>, version: Option<String>) -> Result<Self> {
        let numbered = |(index, tool)| Tool::new(tool).with_context(|| format!("tools[{index}]"));
        let tools: Vec<_> =
            definitions.into_iter().enumerate().map(numbered).collect::<Result<_>>()?;
        let mut names = HashSet::new();
        if let Some(tool) = tools.iter().find(|tool| !names.insert(&tool.name)) {
            bail!("the tool {:?} is listed twice", tool.name);
        }
        Ok(Self { tools, version, extras: None })
    }

    /// For a live answer, which may quote the secrets that its server was given.
    pub fn without_secrets(mut self, secrets: &Secrets) -> Result<Self> {
        self.version = self.version.map(|version| secrets.hide(&version));
        let mut definitions: Vec<_> = self.tools.into_iter().map(|it| it.definition).collect();
        definitions.iter_mut().for_each(|definition| secrets.hide_in(definition));
        let mut extras = json!(self.extras);
        secrets.hide_in(&mut extras);
        Ok(Self { extras: Option::deserialize(extras)?, ..Self::new(definitions, self.version)? })
    }

    pub fn is_empty(&self) -> bool {
        let mut listings = self.extras.iter().flat_map(Extras::listings);
        self.tools.is_empty() && listings.all(|listing| listing.items.is_empty())
    }

    /// How many of each thing it holds.
    pub fn contents(&self) -> String {
        let listings = self.extras.iter().flat_map(Extras::listings);
        let others = listings.filter(|listing| !listing.items.is_empty());
        let others = others.map(|listing| format!(", {}s: {}", listing.noun, listing.items.len()));
        format!("tools: {}{}", self.tools.len(), others.collect::<String>())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let tools: Vec<_> = self.tools.iter().map(|tool| &tool.definition).collect();
        let mut document = json!({ "formatVersion": 1, "server": self.version, "tools": tools });
        if let Value::Object(extras) = json!(self.extras) {
            document["formatVersion"] = WITH_EXTRAS.into();
            extras.into_iter().for_each(|(key, value)| document[key] = value);
        }
        std::fs::write(path, format!("{document:#}\n"))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Tool {
    fn new(definition: Value) -> Result<Self> {
        let name = definition["name"].as_str().filter(|name| !name.is_empty());
        let name = name.context("it has no name")?.to_owned();
        for field in ["inputSchema", "outputSchema", "annotations"] {
            let value = &definition[field];
            ensure!(value.is_null() || value.is_object(), "{field} of {name:?} is not an object");
        }
        let routes = Option::deserialize(&definition["routes"]).context("routes")?;
        let gateway_name = match definition.get("gatewayName") {
            Some(stated) => Option::deserialize(stated).context("gatewayName")?,
            None => name.starts_with(PREFIX).then(|| name.clone()),
        };
        Ok(Self { name, routes: routes.unwrap_or_default(), gateway_name, definition })
    }

    /// As a gateway lists it.
    pub fn is_only_a_name(&self) -> bool {
        let mut keys = self.definition.as_object().into_iter().flat_map(|fields| fields.keys());
        keys.all(|key| ["name", "gatewayName", "routes"].contains(&key.as_str()))
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.definition.get(name).filter(|value| !value.is_null())
    }
}
