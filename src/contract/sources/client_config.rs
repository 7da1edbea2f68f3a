//! Reads one server's entry from an MCP client's config: Codex's TOML, or the others' JSON.
//!
//! These files hold tokens, so no error quotes a value from them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use commonly_tools::suggest;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use super::mcp::{Launch, Server};
use crate::contract::files;
use crate::settings::contract_secrets::Secrets;

const SERVER_TABLES: [&str; 3] = ["mcpServers", "servers", "mcp_servers"];

/// The server called `wanted`, or the only one, after its name.
pub fn read(file: &Path, wanted: Option<&str>, secrets: &mut Secrets) -> Result<(String, Server)> {
    let (text, shown) = (files::read_text(file)?, file.display());
    let is_toml = file.extension().is_some_and(|extension| extension == "toml");
    let config = if is_toml { parse_toml(&text) } else { parse_json(&text) };
    let config = config.map_err(|line| anyhow!("{shown} has a syntax error at line {line}"))?;
    let servers = SERVER_TABLES.iter().find_map(|table| config[table].as_object());
    let servers = (servers.filter(|servers| !servers.is_empty()))
        .with_context(|| format!("{shown} lists no MCP servers"))?;
    let names: Vec<_> = servers.keys().map(String::as_str).collect();
    let name = match (wanted, &names[..]) {
        (Some(name), _) => name,
        (None, [only]) => only,
        (None, _) => bail!("{shown} has several servers; give --server one of {names:?}"),
    };
    let fields = servers.get(name).with_context(|| suggest::one_of("server", name, &names))?;
    // Codex expands nothing.
    let server = Entry { fields, secrets, expands: !is_toml }.server();
    Ok((name.to_owned(), server.with_context(|| format!("the server {name:?} in {shown}"))?))
}

/// An error is its line.
fn parse_json(text: &str) -> Result<Value, usize> {
    let root = jsonc_parser::cst::CstRootNode::parse(text, &Default::default());
    Ok(root.map_err(|error| error.line_display())?.to_serde_value().unwrap_or_default())
}

fn parse_toml(text: &str) -> Result<Value, usize> {
    let document = text.parse::<DocumentMut>().map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1
    })?;
    Ok(texts_of(document.as_item()))
}

/// A server's address is all tables, lists and texts; anything else becomes null.
fn texts_of(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        table.iter().map(|(key, item)| (key, texts_of(item))).collect()
    } else if let Some(list) = item.as_array() {
        list.iter().map(toml_edit::Value::as_str).collect()
    } else {
        item.as_str().into()
    }
}

struct Entry<'a> {
    fields: &'a Value,
    secrets: &'a mut Secrets,
    expands: bool,
}

impl Entry<'_> {
    fn server(mut self) -> Result<Server> {
        ensure!(self.fields["type"] != "sse", "it uses the older SSE transport, which is not read");
        if let Some(program) = self.field("command")? {
            let arguments = self.fields["args"].as_array().into_iter().flatten();
            let arguments = arguments.map(|it| self.text("args", it)).collect::<Result<_>>()?;
            let (variables, folder) = (self.pairs("env")?, self.field("cwd")?);
            return Ok(Server::Stdio(Launch { program, arguments, variables, folder }));
        }
        let url = self.field("httpUrl")?.or(self.field("url")?);
        let url = url.context("it has neither a command nor a url")?;
        let mut headers = [self.pairs("headers")?, self.pairs("http_headers")?].concat();
        for (header, variable) in self.pairs("env_http_headers")? {
            // Codex leaves out a header whose variable is not set.
            if let Some(value) = self.secrets.claim(&variable) {
                self.secrets.notice(&header, &value);
                headers.push((header, value));
            }
        }
        if let Some(variable) = self.field("bearer_token_env_var")? {
            let token = self.secrets.claim(&variable);
            let token = token.context("the variable in its bearer_token_env_var is not set")?;
            self.secrets.notice("Authorization", &token);
            headers.push(("Authorization".into(), format!("Bearer {token}")));
        }
        Ok(Server::Http { url, headers })
    }

    fn field(&mut self, key: &str) -> Result<Option<String>> {
        self.fields.get(key).map(|value| self.text(key, value)).transpose()
    }

    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>> {
        let mut pairs = Vec::new();
        for (name, value) in self.fields[key].as_object().into_iter().flatten() {
            let value = self.text(key, value)?;
            self.secrets.notice(name, &value);
            pairs.push((name.clone(), value));
        }
        Ok(pairs)
    }

    /// With `${NAME}`, `${NAME:-default}` and `${env:NAME}` filled in.
    fn text(&mut self, key: &str, value: &Value) -> Result<String> {
        let mut rest = value.as_str().with_context(|| format!("its {key} must be text"))?;
        let mut text = String::new();
        while self.expands
            && let Some((before, opened)) = rest.split_once("${")
            && let Some((inside, after)) = opened.split_once('}')
        {
            let inside = inside.strip_prefix("env:").unwrap_or(inside);
            let (name, default) = inside.split_once(":-").unzip();
            let name = name.unwrap_or(inside);
            let value = self.secrets.look_up(name).or(default.map(str::to_owned));
            text += before;
            text += &value.with_context(|| format!("its {key} needs {name}, which is not set"))?;
            rest = after;
        }
        Ok(text + rest)
    }
}
