//! A scripted model on loopback, in the three vendors' dialects. It makes one tool call per
//! request: from a fixed list, or as a wake's text says.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::matchers::path_regex;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

/// Tool names without their prefix, and arguments.
pub type Script = Vec<(&'static str, Value)>;

pub async fn start(script: Script) -> MockServer {
    let turns = AtomicUsize::new(0);
    serve(Duration::ZERO, move |request| {
        // A client also asks for titles and the like, offering no tools.
        let is_turn = String::from_utf8_lossy(&request.body).contains("commonly");
        script.get(is_turn.then(|| turns.fetch_add(1, Ordering::SeqCst))?).cloned()
    })
    .await
}

/// For Codex's default mode: a script that prints our tools' entries, and one that prints a result.
pub fn code_mode_script(tool: &str, arguments: &Value) -> Script {
    let list = "text(ALL_TOOLS.filter(tool => tool.name.startsWith('mcp__commonly')))";
    let call = format!("text(await tools.mcp__commonly__commonly_{tool}({arguments}))");
    vec![("exec", list.into()), ("exec", call.into())]
}

/// For each mention in the conversation it reads the pod, and answers with the ids that it was
/// given. While `is_busy`, it keeps its turn going instead.
pub async fn start_answering(is_busy: Arc<AtomicBool>) -> MockServer {
    serve(Duration::from_millis(100), move |request| {
        let body: Value = request.body_json().unwrap();
        body["tools"].to_string().contains("commonly_post_message").then_some(())?;
        if is_busy.load(Ordering::SeqCst) {
            return Some(("list_pods", json!({})));
        }
        let parts = parts_of(&body);
        let calls_of = |tool: &str| {
            let is_call = |part: &&&Value| {
                part["name"].as_str().is_some_and(|name| name.ends_with(tool))
                    && ["arguments", "input", "args"].iter().any(|key| !part[key].is_null())
            };
            parts.iter().filter(is_call).count()
        };
        let lines = parts.iter().filter_map(|part| part.as_str()).flat_map(str::lines);
        let mut asked = lines.filter_map(|line| line.strip_prefix("Answer: commonly_post_message"));
        let answered = calls_of("commonly_post_message");
        let mut arguments: Value = serde_json::from_str(asked.nth(answered)?).unwrap();
        if calls_of("commonly_get_messages") == answered {
            return Some(("get_messages", json!({ "podId": arguments["podId"] })));
        }
        // The kernel would fold a second answer in the same words into the first.
        arguments["content"] = format!("Answer {}", uuid::Uuid::new_v4().as_fields().0).into();
        Some(("post_message", arguments))
    })
    .await
}

pub fn parts_of(value: &Value) -> Vec<&Value> {
    let items = value.as_array().into_iter().flatten();
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    [value].into_iter().chain(items.chain(fields).flat_map(parts_of)).collect()
}

async fn serve(
    delay: Duration,
    choose: impl Fn(&Request) -> Option<(&'static str, Value)> + Send + Sync + 'static,
) -> MockServer {
    let model = MockServer::builder().start().await;
    let calls = AtomicUsize::new(0);
    let respond = move |request: &Request| {
        let chosen = choose(request);
        let call = chosen.as_ref().map(|(tool, arguments)| {
            let id = format!("call_{}", calls.fetch_add(1, Ordering::SeqCst));
            (id, format!("commonly_{tool}"), arguments)
        });
        let events = match request.url.path() {
            "/v1/responses" => openai(call),
            "/v1/messages" => anthropic(call),
            _ => google(call),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        ResponseTemplate::new(200)
            .set_delay(delay)
            .set_body_raw(events.iter().map(frame).collect::<String>(), "text/event-stream")
    };
    let routes = path_regex("^/v1/responses$|^/v1/messages$|:streamGenerateContent$");
    Mock::given(routes).respond_with(respond).mount(&model).await;
    model
}

type Call<'a> = Option<(String, String, &'a Value)>;

fn openai(call: Call) -> Vec<Value> {
    let item = match call {
        Some((id, _, Value::String(code))) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": code })
        }
        Some((id, name, arguments)) => json!({
            "type": "function_call", "call_id": id, "namespace": "mcp__commonly", "name": name,
            "arguments": arguments.to_string(),
        }),
        None => {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] })
        }
    };
    vec![
        json!({ "type": "response.created", "response": { "id": "r" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": "r" } }),
    ]
}

fn anthropic(call: Call) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((id, name, arguments)) => (
            json!({ "type": "tool_use", "id": id, "name": format!("mcp__commonly__{name}"), "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }),
            "tool_use",
        ),
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "Done." }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let id = uuid::Uuid::new_v4().to_string();
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn google(call: Call) -> Vec<Value> {
    let part = match call {
        Some((_, name, arguments)) => {
            json!({ "functionCall": { "name": format!("mcp_commonly_{name}"), "args": arguments } })
        }
        None => json!({ "text": "Done." }),
    };
    vec![
        json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] }),
    ]
}
