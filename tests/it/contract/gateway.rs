//! `--gateway`, against a mock with the frames of OpenClaw 2026.3.7.

use std::sync::{Arc, Mutex};

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::Message;

use super::{Verifier, peer_list, read_json, tool};
use crate::support::assert_has;

const SECRET: &str = "the-gateway-secret";

pub struct Gateway {
    url: String,
    methods: Arc<Mutex<Vec<Value>>>,
}

impl Gateway {
    pub async fn declaring(names: Value) -> Self {
        let tools: Value = names.as_array().unwrap().iter().map(|id| json!({ "id": id })).collect();
        Self::answering(json!({ "agentId": "main", "groups": [
            { "id": "fs", "source": "core", "tools": [{ "id": "read" }] },
            { "id": "plugin:commonly", "source": "plugin", "pluginId": "commonly", "tools": tools },
        ] }))
        .await
    }

    /// A text in place of a catalog is the message of a refusal.
    async fn answering(catalog: Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let methods = Arc::<Mutex<Vec<Value>>>::default();
        let log = methods.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                converse(stream, &catalog, &log).await;
            }
        });
        Self { url, methods }
    }

    pub fn asked_by(&self, verifier: Verifier) -> Verifier {
        verifier.env("OPENCLAW_GATEWAY_TOKEN", SECRET).args(&["--gateway", &self.url])
    }
}

async fn converse(stream: TcpStream, catalog: &Value, log: &Mutex<Vec<Value>>) {
    let frame = |value: Value| Message::text(value.to_string());
    let event = |name: &str| frame(json!({ "type": "event", "event": name, "payload": {} }));
    let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
    socket.send(event("connect.challenge")).await.unwrap();
    while let Some(Ok(Message::Text(text))) = socket.next().await {
        let request: Value = serde_json::from_str(&text).unwrap();
        log.lock().unwrap().push(request["method"].clone());
        let auth = &request["params"]["auth"];
        let mut answer = if request["method"] != "connect" {
            let refusal = json!({ "code": "INVALID_REQUEST", "message": catalog });
            json!({ "ok": !catalog.is_string(), "payload": catalog, "error": refusal })
        } else if auth["token"] == SECRET || auth["password"] == SECRET {
            assert_eq!(request["params"]["scopes"], json!(["operator.read"]));
            json!({
                "ok": true,
                "payload": { "type": "hello-ok", "server": { "version": "2026.3.7" } },
            })
        } else {
            // The real one does not quote the secret; a careless one might.
            let message = format!("unauthorized: gateway token mismatch {auth}");
            json!({ "ok": false, "error": { "code": "INVALID_REQUEST", "message": message } })
        };
        (answer["type"], answer["id"]) = (json!("res"), request["id"].clone());
        socket.send(event("health")).await.unwrap();
        socket.send(frame(answer)).await.unwrap();
    }
}

async fn extension_without(lost: &str) -> Gateway {
    let list = read_json(peer_list("openclaw-extension"));
    let names = list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone());
    Gateway::declaring(names.filter(|name| name != lost).collect()).await
}

#[tokio::test]
async fn a_healthy_gateway_passes_and_runs_no_tool() {
    let gateway = extension_without("").await;
    let report = gateway.asked_by(Verifier::new()).args(&["--fail-on", "warning"]).report().await;
    assert_eq!(report.code, 0, "{report:?}");
    assert_eq!(report.json["targets"][0]["version"], "OpenClaw 2026.3.7");
    assert_has(report.all("notes")[0], "Names only");
    assert_eq!(*gateway.methods.lock().unwrap(), ["connect", "tools.catalog"]);
}

#[tokio::test]
async fn a_lost_tool_is_drift_under_either_name() {
    for (lost, ours) in [("log_cycle", "log_cycle"), ("read_context", "get_context")] {
        let gateway = extension_without(&format!("commonly_{lost}")).await;
        let report = gateway.asked_by(Verifier::new()).report().await;
        let expected = vec![format!("gateway-tool-missing commonly_{ours}")];
        assert_eq!((report.code, report.at("error")), (1, expected));
    }
}

#[tokio::test]
async fn the_secret_comes_from_the_environment_and_is_never_shown() {
    let gateway = extension_without("").await;
    let with = |name, secret| Verifier::new().env(name, secret).args(&["--gateway", &gateway.url]);
    assert_eq!(with("OPENCLAW_GATEWAY_PASSWORD", SECRET).report().await.code, 0);
    with("COMMONLY_AGENT_TOKEN", SECRET).report().await.assert_unverified("set OPENCLAW_GATEWAY");
    let refused = with("CLAWDBOT_GATEWAY_TOKEN", "a-wrong-secret").report().await;
    refused.assert_unverified("token mismatch");
    assert!(!refused.json.to_string().contains("a-wrong-secret"));
}

#[tokio::test]
async fn what_proves_nothing_is_no_pass() {
    let odd = Gateway::answering(json!({ "tools": [] })).await;
    odd.asked_by(Verifier::new()).report().await.assert_unverified("unknown shape");

    let remote = Gateway::answering(json!("missing scope: operator.read")).await;
    remote.asked_by(Verifier::new()).report().await.assert_unverified("through a tunnel");

    let (healthy, foreign) = (extension_without("").await, json!([tool("other")]));
    healthy.asked_by(Verifier::declaring(foreign)).report().await.assert_unverified("owes none");

    let website = wiremock::MockServer::start().await;
    let not_one = Gateway { url: website.uri(), methods: Arc::default() };
    not_one.asked_by(Verifier::new()).report().await.assert_unverified("HTTP 404");
}

#[tokio::test]
async fn a_prompt_may_use_the_gateways_name_only_where_there_is_a_gateway() {
    let taught = || Verifier::new().file("prompts", "Call commonly_read_context.");
    let gateway = extension_without("").await;
    assert_eq!(gateway.asked_by(taught()).report().await.code, 0);
    assert_eq!(taught().report().await.code, 1);
}
