//! Connects to an MCP server, over HTTP or by starting it, and has it list what it offers.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::RoleClient;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess, Transport};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, Command};
use tokio::sync::watch;

use super::{Asking, command_line, connect, mcp_lists, within};
use crate::contract::list::ToolList;
use crate::settings::contract_secrets::MCP_BEARER;
use crate::settings::text::{SIZE_LIMIT, tidy};

const STDERR_TAIL: usize = 600;
const GOODBYE: Duration = Duration::from_secs(5);

pub enum Server {
    Http { url: String, headers: Vec<(String, String)> },
    Stdio(Launch),
}

#[derive(Default)]
pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: Option<String>,
}

impl Server {
    pub fn run_by(line: &str) -> Result<Self> {
        let mut words = command_line::split(line)?.into_iter();
        let program = words.next().context("the command is empty")?;
        Ok(Self::Stdio(Launch { program, arguments: words.collect(), ..Launch::default() }))
    }

    pub async fn list(&self, asking: Asking<'_>) -> Result<ToolList> {
        match self {
            Self::Http { url, headers } => over_http(url, headers, asking).await,
            Self::Stdio(launch) => over_stdio(launch, asking).await,
        }
    }
}

async fn over_http(
    url: &str,
    headers: &[(String, String)],
    asking: Asking<'_>,
) -> Result<ToolList> {
    // Checked like a kernel's URL, but used as typed: a final slash or a query may matter.
    let url = tidy(url);
    let (address, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let server = connect(address, "The MCP server's address")?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    for (name, value) in headers {
        let invalid = || format!("the header {name:?} has a name or value that HTTP cannot carry");
        let header = HeaderName::try_from(name).ok().with_context(invalid)?;
        let mut value = HeaderValue::try_from(value).ok().with_context(invalid)?;
        value.set_sensitive(true);
        config.custom_headers.insert(header, value);
    }
    (config.max_json_response_size, config.max_sse_event_size) = (SIZE_LIMIT, SIZE_LIMIT);
    config.max_error_response_size = 300;
    // This client follows no redirect, so the headers go nowhere else.
    let client = server.client().await?.clone();
    let listed = list(StreamableHttpClientTransport::with_client(client, config), asking).await;
    listed.map_err(|error| anyhow!(format!("{error:#}").replace(query, "")))
}

async fn over_stdio(launch: &Launch, asking: Asking<'_>) -> Result<ToolList> {
    let Launch { program, arguments, variables, folder } = launch;
    // Windows itself looks only for an .exe, and `npx` is `npx.cmd`.
    let found = cfg!(windows).then(|| which::which(program).ok()).flatten();
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    for name in asking.secrets.withheld() {
        command.env_remove(name);
    }
    command.args(arguments).envs(variables.iter().cloned()).kill_on_drop(true);
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    let (child, stderr) = TokioChildProcess::builder(command)
        .stderr(Stdio::piped())
        .max_line_length(SIZE_LIMIT)
        .spawn()
        .with_context(|| format!("cannot start {program}"))?;
    let (writer, tail) = watch::channel(Vec::new());
    let draining = tokio::spawn(keep_tail(stderr, writer));
    let error = match list(child, asking).await {
        Ok(tools) => return Ok(tools),
        Err(error) => error,
    };
    // The pipe closes when the dropped child has been killed.
    let _ = tokio::time::timeout(GOODBYE, draining).await;
    let last_words = asking.secrets.hide(String::from_utf8_lossy(&tail.borrow()).trim());
    match &last_words[last_words.ceil_char_boundary(last_words.len().saturating_sub(STDERR_TAIL))..]
    {
        "" => Err(error),
        last_words => bail!("{error:#}; its stderr ended: {last_words}"),
    }
}

/// Reads to the end, because a server whose stderr fills up stops answering. It keeps more than
/// is shown, so that a secret is never cut in two before it is hidden.
async fn keep_tail(stderr: Option<ChildStderr>, tail: watch::Sender<Vec<u8>>) {
    let Some(mut stderr) = stderr else { return };
    let mut chunk = [0; 8192];
    while let Ok(count @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| {
            tail.drain(..tail.len().saturating_sub(chunk.len()));
            tail.extend_from_slice(&chunk[..count]);
        });
    }
}

async fn list(
    transport: impl Transport<RoleClient> + 'static,
    asking: Asking<'_>,
) -> Result<ToolList> {
    let mut client = ClientConfig::default();
    client.client_info = Implementation::new("verify-tool-contract", crate::VERSION);
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let mut session = None;
    let listing = async {
        let started = client.serve_with_lifecycle(transport, lifecycle).await.map_err(explain)?;
        mcp_lists::fetch(session.insert(started), asking.wants_extras).await
    };
    let listed = within(asking.timeout, listing).await;
    if let Some(session) = session {
        let _ = tokio::time::timeout(GOODBYE, session.cancel()).await;
    }
    listed
}

fn explain(error: ClientInitializeError) -> anyhow::Error {
    if error.is_authorization_required() {
        return anyhow!(
            "it wants valid credentials, from {MCP_BEARER}, --header-env or the config"
        );
    }
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => return explain(*fallback),
        ClientInitializeError::ConnectionClosed(_) => anyhow!("it ended without an answer"),
        // Its own text is mostly the names of Rust types, and leaves out the cause.
        ClientInitializeError::TransportError { error, .. } => {
            match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|http| *http) {
                Ok(StreamableHttpError::Client(cause)) => cause.without_url().into(),
                Ok(other) => other.into(),
                Err(other) => anyhow!(other),
            }
        }
        other => other.into(),
    }
    .context("the MCP handshake failed")
}
