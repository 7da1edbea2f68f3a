//! What an MCP server offers beside its tools: instructions, prompts and resources.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Extras {
    pub instructions: Option<String>,
    pub prompts: Vec<Value>,
    pub resources: Vec<Value>,
    pub resource_templates: Vec<Value>,
}

/// One of the lists.
pub struct Listing<'a> {
    pub noun: &'static str,
    /// The field that identifies an item.
    pub key: &'static str,
    pub items: &'a [Value],
}

impl Extras {
    pub fn from_document(document: &Value) -> Result<Self> {
        let extras =
            Self::deserialize(document).context("its instructions, prompts or resources")?;
        for Listing { noun, key, items } in extras.listings() {
            ensure!(items.iter().all(|item| item[key].is_string()), "a {noun} has no {key}");
        }
        Ok(extras)
    }

    pub fn listings(&self) -> [Listing<'_>; 3] {
        let templates = &self.resource_templates;
        [
            Listing { noun: "prompt", key: "name", items: &self.prompts },
            Listing { noun: "resource", key: "uri", items: &self.resources },
            Listing { noun: "resource template", key: "uriTemplate", items: templates },
        ]
    }
}
