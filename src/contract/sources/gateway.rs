//! Asks an OpenClaw gateway which `commonly_*` tools it declares.
//!
//! Only `connect` and `tools.catalog` are sent. The gateway's `/tools/invoke` could tell more,
//! but it runs the tool even when asked for a dry run.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use commonly_tools::kernel::Failure;
use futures::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, Version, header};
use serde_json::{Map, Value, json};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::{client::generate_key, derive_accept_key};
use tokio_tungstenite::tungstenite::protocol::{Message, Role, WebSocketConfig};

use super::connect;
use crate::contract::finding::{Finding, Outcome};
use crate::contract::list::{PREFIX, ToolList};
use crate::contract::rules::Rule;
use crate::settings::contract_secrets as secrets;
use crate::settings::text::{SIZE_LIMIT, tidy};

/// OpenClaw speaks 3 up to April 2026, and only 4 since. `tools.catalog` is the same in both.
const PROTOCOLS: [u32; 2] = [3, 4];

const NO_DEVICE: &str = "A gateway gives no scopes to a remote client without a device identity, \
    and this program has none. Reach it on its own loopback, through a tunnel like `ssh -L \
    18789:127.0.0.1:18789 HOST` or `kubectl port-forward`, as ws://127.0.0.1:18789.";

pub async fn ask(url: &str) -> Result<ToolList> {
    let auth = auth()?;
    let mut gateway = Connection::open(url).await?;
    gateway.wait_for(|frame| frame["event"] == "connect.challenge").await?;
    let greeting = json!({
        "minProtocol": PROTOCOLS[0],
        "maxProtocol": PROTOCOLS[1],
        "client": {
            "id": "gateway-client",
            "version": crate::VERSION,
            "platform": std::env::consts::OS,
            "mode": "backend",
        },
        "role": "operator",
        "scopes": ["operator.read"],
        "auth": auth,
    });
    let hello = gateway.request("connect", greeting).await?;
    let catalog = gateway.request("tools.catalog", json!({ "includePlugins": true })).await?;
    // The answer is complete, so a failed goodbye changes nothing.
    let _ = gateway.0.close(None).await;

    let names = tool_names(&catalog).context("tools.catalog answered in an unknown shape")?;
    let ours = names.into_iter().filter(|name| name.starts_with(PREFIX));
    let version = hello["server"]["version"].as_str().map(|version| format!("OpenClaw {version}"));
    ToolList::new(ours.map(|name| json!({ "name": name })).collect(), version)
}

fn auth() -> Result<Map<String, Value>> {
    let mut auth = Map::new();
    for (field, secret) in secrets::gateway_auth() {
        auth.entry(field).or_insert(secret.into());
    }
    ensure!(!auth.is_empty(), "set OPENCLAW_GATEWAY_TOKEN or OPENCLAW_GATEWAY_PASSWORD");
    Ok(auth)
}

fn tool_names(catalog: &Value) -> Option<BTreeSet<&str>> {
    let mut names = BTreeSet::new();
    for group in catalog["groups"].as_array()? {
        for tool in group["tools"].as_array()? {
            names.insert(tool["id"].as_str()?);
        }
    }
    Some(names)
}

struct Connection(WebSocketStream<Upgraded>);

impl Connection {
    /// Upgrades an ordinary request, so that TLS, proxies and redirects work as for a kernel.
    async fn open(url: &str) -> Result<Self> {
        let url = tidy(url);
        let url = url.strip_prefix("ws").map_or(url.to_owned(), |rest| format!("http{rest}"));
        let gateway = connect(&url, "--gateway")?;
        let key = generate_key();
        let response = (gateway.client().await?.get(gateway.base()).version(Version::HTTP_11))
            .header(header::CONNECTION, "Upgrade")
            .header(header::UPGRADE, "websocket")
            .header(header::SEC_WEBSOCKET_VERSION, "13")
            .header(header::SEC_WEBSOCKET_KEY, &key)
            .send()
            .await
            .map_err(|error| Failure::of_transport(gateway.base(), &error))?;
        let (status, accept) = (response.status(), response.headers().get("sec-websocket-accept"));
        ensure!(
            status == StatusCode::SWITCHING_PROTOCOLS
                && accept.is_some_and(|accept| *accept == derive_accept_key(key.as_bytes())),
            "it answered HTTP {status} instead of opening a WebSocket"
        );
        let config = WebSocketConfig::default().max_message_size(Some(SIZE_LIMIT));
        let stream = response.upgrade().await?;
        Ok(Self(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await))
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let request = json!({ "type": "req", "id": method, "method": method, "params": params });
        self.0.send(Message::text(request.to_string())).await?;
        let mut answer = self.wait_for(|it| it["type"] == "res" && it["id"] == method).await?;
        if answer["ok"] == true {
            return Ok(answer["payload"].take());
        }
        let [code, message] =
            ["code", "message"].map(|it| answer["error"][it].as_str().unwrap_or("?"));
        let lacks_device = code == "NOT_PAIRED"
            || message.contains("missing scope")
            || message.contains("device identity");
        ensure!(!lacks_device, "it refused {method}: {code}: {message}. {NO_DEVICE}");
        bail!("it refused {method}: {code}: {message}")
    }

    async fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            match self.0.next().await.transpose()? {
                Some(Message::Text(text)) => {
                    let frame = serde_json::from_str(&text).context("a frame is not JSON")?;
                    if is_wanted(&frame) {
                        return Ok(frame);
                    }
                }
                Some(Message::Close(Some(why))) => bail!("it closed the connection: {why}"),
                Some(Message::Close(None)) | None => bail!("it closed the connection"),
                Some(_) => {}
            }
        }
    }
}

pub fn check(declared: &ToolList, gateway: &ToolList) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.notes.push(
        "Names only: a gateway gives no schemas, and its policy may still hide a listed tool."
            .into(),
    );
    let present: BTreeSet<_> = gateway.tools.iter().map(|tool| &tool.name).collect();
    let owed: BTreeSet<_> = declared.tools.iter().flat_map(|tool| &tool.gateway_name).collect();
    if owed.is_empty() {
        outcome
            .failures
            .push("Nothing to compare: a gateway owes none of the declared tools.".into());
    } else if present.is_empty() {
        outcome.notes.push("Its Commonly plugin is off, or has no account with a token.".into());
    }
    for tool in &declared.tools {
        let finding = match &tool.gateway_name {
            Some(name) if !present.contains(name) => {
                let message = format!("Agents on this gateway cannot call {name}.");
                Finding::new(Rule::GatewayToolMissing, &tool.name, message)
                    .values(&**name, "absent")
            }
            None if !present.contains(&tool.name) => {
                Finding::new(Rule::GatewayDiffers, &tool.name, "The gateway does not owe it.")
            }
            _ => continue,
        };
        outcome.findings.push(finding);
    }
    let known: BTreeSet<_> = declared.tools.iter().map(|tool| &tool.name).chain(owed).collect();
    let extra =
        |name: &&String| Finding::new(Rule::GatewayDiffers, name, "Only the gateway has it.");
    outcome.findings.extend(present.difference(&known).map(extra));
    outcome
}
