//! One client's table of servers, in the file and at the scope where it is kept.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;

use super::document::nested;
use super::{Client, Document, Edit, Entry, Place, Scope};
use crate::settings::Problem;

pub struct Config {
    pub client: Client,
    pub place: Place,
    pub document: Document,
}

impl Config {
    pub fn read(client: Client, place: &Place) -> Result<Self, Problem> {
        let document = Document::read(&place.path, client.format())?;
        Ok(Self { client, place: place.clone(), document })
    }

    /// How the file is saved, if we can read that but its client may not.
    pub fn awkward_encoding(&self) -> Option<&'static str> {
        match Encoding::for_bom(self.document.bytes.as_deref()?)? {
            (encoding, _) if encoding != UTF_8 => Some("UTF-16, which few clients read"),
            _ => (self.client == Client::Gemini)
                .then_some("UTF-8 with a BOM, which Gemini CLI refuses"),
        }
    }

    /// The server called `name`, which is empty if there is none.
    pub fn entry(&self, name: &str) -> Entry {
        Entry::new(self.client, name, self.document.at(&self.keys())[name].clone())
    }

    pub fn commonly_entries(&self) -> Vec<Entry> {
        let servers = self.document.at(&self.keys()).as_object().into_iter().flatten();
        let entries = servers.map(|(name, fields)| Entry::new(self.client, name, fields.clone()));
        entries.filter(Entry::concerns_commonly).collect()
    }

    /// Every folder's own servers, which Claude Code keeps in the user's file.
    pub fn local_entries(&self, name: &str) -> Vec<(&str, Entry)> {
        let projects = self.document.data["projects"].as_object().into_iter().flatten();
        let entry =
            |project: &Value| Entry::new(self.client, name, project["mcpServers"][name].clone());
        projects.map(|(folder, project)| (folder.as_str(), entry(project))).collect()
    }

    /// A config that holds nothing but the server `name`.
    pub fn snippet(client: Client, name: &str, patch: Value) -> Result<String, Problem> {
        let empty = Document::from_bytes(Path::new(""), client.format(), None)?;
        Ok(empty.edit(&nested(&[client.servers_key().into(), name.into()], patch))?.text)
    }

    /// Applies `patch` to the server `name`.
    pub fn edit(&self, name: &str, patch: Value) -> Result<Edit, Problem> {
        let keys = [self.keys(), vec![name.into()]].concat();
        let edit = self.document.edit(&nested(&keys, patch))?;
        Ok(Edit { unit: Some(keys), ..edit })
    }

    fn keys(&self) -> Vec<String> {
        let servers = self.client.servers_key().into();
        match &self.place.scope {
            Scope::Local(project) => vec!["projects".into(), project.clone(), servers],
            Scope::User | Scope::Project(_) => vec![servers],
        }
    }
}
