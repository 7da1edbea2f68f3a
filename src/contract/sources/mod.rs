//! Asks the targets what they have.

pub mod client_config;
mod command_line;
pub mod gateway;
mod kernel;
mod mcp;
mod mcp_lists;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use commonly_tools::kernel::Endpoint;
use serde::{Deserialize, Serialize};
use url::Url;

use self::mcp::Server;
use super::finding::Outcome;
use super::list::ToolList;
use super::reads;
use crate::settings::contract_secrets::{self, Secrets};
use crate::settings::text::tidy;
use crate::settings::{endpoint, parse_url};

/// Named like the flag that asks for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Kernel,
    Gateway,
    McpUrl,
    McpCommand,
    McpConfig,
    Snapshot,
    Prompts,
    #[serde(skip_deserializing)]
    Waivers,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub enum Target<'a> {
    Kernel(&'a str),
    Gateway(&'a str),
    /// With its headers.
    McpUrl(&'a str, Vec<(String, String)>),
    McpCommand(&'a str),
    McpConfig {
        file: &'a Path,
        name: String,
        server: Server,
    },
    Snapshot(&'a Path),
}

/// How a run asks its targets.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub timeout: Duration,
    pub secrets: &'a Secrets,
    /// Instructions, prompts and resources are asked for only where they will be used.
    pub wants_extras: bool,
}

pub enum Answer {
    /// With what `--reads` found.
    Routes(kernel::Routes, Option<Result<Outcome>>),
    Tools(ToolList),
}

impl Target<'_> {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Kernel(_) => Kind::Kernel,
            Self::Gateway(_) => Kind::Gateway,
            Self::McpUrl(..) => Kind::McpUrl,
            Self::McpConfig { .. } => Kind::McpConfig,
            Self::McpCommand(_) => Kind::McpCommand,
            Self::Snapshot(_) => Kind::Snapshot,
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::McpUrl(..) | Self::McpConfig { server: Server::Http { .. }, .. })
    }

    pub fn is_recordable(&self) -> bool {
        !matches!(self, Self::Kernel(_) | Self::Snapshot(_))
    }

    /// The address, fit for a CI log: a URL's user, password and query may be secrets.
    pub fn label(&self, secrets: &Secrets) -> String {
        secrets.hide(&match self {
            Self::Kernel(url) | Self::Gateway(url) | Self::McpUrl(url, _) => {
                match Url::parse(tidy(url)).ok().filter(Url::has_host) {
                    Some(url) => {
                        let address = &url[url::Position::BeforeHost..url::Position::AfterPath];
                        format!("{}://{}", url.scheme(), address.trim_end_matches('/'))
                    }
                    None => "(not a URL)".to_owned(),
                }
            }
            Self::McpCommand(line) => (*line).to_owned(),
            Self::McpConfig { file, name, .. } => format!("{} {name}", file.display()),
            Self::Snapshot(path) => path.display().to_string(),
        })
    }

    pub async fn ask(
        &self,
        declared: &ToolList,
        reads: bool,
        asking: Asking<'_>,
    ) -> Result<Answer> {
        let Self::Kernel(url) = self else { return self.list(asking).await.map(Answer::Tools) };
        let (kernel, timeout) = (connect(url, "--kernel")?, asking.timeout);
        // The probe comes first, so that the token goes only to what has proved to be a kernel.
        let routes = within(timeout, kernel::ask(&kernel, declared, timeout)).await?;
        let names: BTreeSet<_> = declared.tools.iter().map(|tool| tool.name.as_str()).collect();
        let answers = match reads {
            true => {
                let working = &names - &routes.broken_tools(declared);
                Some(reads::check(kernel, &working, timeout).await)
            }
            false => None,
        };
        Ok(Answer::Routes(routes, answers))
    }

    pub async fn list(&self, asking: Asking<'_>) -> Result<ToolList> {
        let live = match self {
            Self::Kernel(_) => bail!("a kernel lists no tools"),
            Self::Snapshot(path) => return ToolList::read(path, asking.secrets),
            Self::Gateway(url) => within(asking.timeout, gateway::ask(url)).await,
            Self::McpUrl(url, headers) => {
                let bearer = contract_secrets::mcp_bearer();
                let bearer =
                    bearer.map(|token| ("Authorization".into(), format!("Bearer {token}")));
                let headers = bearer.into_iter().chain(headers.clone()).collect();
                Server::Http { url: (*url).to_owned(), headers }.list(asking).await
            }
            Self::McpCommand(line) => Server::run_by(line)?.list(asking).await,
            Self::McpConfig { server, .. } => server.list(asking).await,
        };
        live?.without_secrets(asking.secrets)
    }
}

/// A refused URL comes with advice about kernels, which is dropped: it may be any target's.
fn connect(url: &str, flag: &str) -> Result<Arc<Endpoint>> {
    parse_url(url, flag).map(endpoint).map_err(|problem| anyhow!(problem.what))
}

async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || format!("it timed out after {} s (--timeout)", timeout.as_secs());
    tokio::time::timeout(timeout, work).await.ok().with_context(late)?
}
