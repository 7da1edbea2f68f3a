use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use wiremock::ResponseTemplate;

use crate::support::kernel::{ID, Kernel, POD, TOKEN, answer, recorded};
use crate::support::mcp::{Mcp, server};
use crate::support::{PATIENCE, assert_has, assert_includes, eventually};

fn post() -> Value {
    json!({ "podId": POD, "content": "The build is green again." })
}

#[tokio::test]
async fn a_stalled_kernel_meets_the_deadline_and_a_write_is_then_unknown() {
    let kernel = Kernel::start().await;
    for route in ["GET /messages", "POST /messages"] {
        kernel.on(route, recorded("messages/post").set_delay(Duration::from_secs(3600))).await;
    }
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "2")).await;
    let (read, write) = (
        agent.begin("get_messages", json!({ "podId": POD })).await,
        agent.begin("post_message", post()).await,
    );
    assert_has(agent.end(read).await.unwrap_err(), "reached its timeout");
    let write = agent.end(write).await.unwrap_err();
    assert_includes(
        &write,
        json!({ "status": null, "body": { "outcome": "unknown", "posted": null } }),
    );
    assert_has(&write["next"], "commonly_get_messages");
    assert_eq!(kernel.requests("POST /messages").await.len(), 1);
}

#[tokio::test]
async fn a_gateway_error_is_retried_only_where_a_repeat_is_harmless() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let reaction = json!({ "messageId": 1, "emoji": "👍" });
    for (status, route, recording, tool, arguments, is_retried) in [
        (502, "GET /files", "busy-pod/files", "list_files", json!({ "podId": POD }), true),
        (503, "POST /reactions", "reactions/add", "react_to_message", reaction, true),
        (500, "GET /posts", "busy-pod/posts", "get_posts", json!({ "podId": POD }), false),
        (504, "POST /messages", "messages/post", "post_message", post(), false),
        (502, "POST /sync", "memory/append cycle", "log_cycle", json!({ "content": "x" }), false),
        (502, "POST /agent-dm", "dm/open", "open_dm", json!({ "userId": ID }), true),
        (
            503,
            "GET /events",
            "events/empty queue",
            "wait_for_events",
            json!({ "timeoutSeconds": 0 }),
            false,
        ),
    ] {
        kernel.once(route, ResponseTemplate::new(status)).await;
        kernel.on(route, recorded(recording)).await;
        let outcome = agent.call(tool, arguments).await;
        assert_eq!(
            (outcome.is_ok(), kernel.requests(route).await.len()),
            (is_retried, 1 + usize::from(is_retried)),
            "{tool}"
        );
        if let Err(error) = outcome {
            assert_eq!(error["body"]["outcome"] == "unknown", tool != "get_posts", "{error}");
        }
    }
    kernel
        .once("POST /messages", answer(503, json!({ "code": "MESSAGE_STORE_UNAVAILABLE" })))
        .await;
    agent.ok("post_message", post()).await;
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_if_it_fits_the_deadline() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let limited = |seconds: &str| {
        recorded("rate-limits/same bucket blocks posting").insert_header("retry-after", seconds)
    };
    kernel.on("POST /messages", recorded("messages/post")).await;
    kernel.once("POST /messages", limited("1")).await;
    agent.ok("post_message", post()).await;
    kernel.once("POST /messages", limited("45")).await;
    let error = agent.error("post_message", post()).await;
    assert_has(&error["next"], "45 s");
    assert_eq!((kernel.calls().await.len(), &error["body"]["posted"]), (3, &json!(false)));
}

/// The next connection that carries a request other than the start call, which is left waiting.
async fn next_call(listener: &TcpListener, parked: &mut Vec<TcpStream>) -> TcpStream {
    loop {
        let (mut stream, _) =
            tokio::time::timeout(PATIENCE, listener.accept()).await.unwrap().unwrap();
        let mut head = [0; 4096];
        let length = stream.read(&mut head).await.unwrap();
        if !String::from_utf8_lossy(&head[..length]).contains("/installations") {
            return stream;
        }
        parked.push(stream);
    }
}

#[tokio::test]
async fn a_broken_connection_repeats_a_read_but_not_a_write_and_cancelling_hangs_up() {
    let (listener, mut parked) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Vec::new());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let start_agent = async |timeout_seconds| {
        Mcp::start(server(&url, TOKEN).env("COMMONLY_MCP_TIMEOUT_SECONDS", timeout_seconds)).await
    };
    let mut writer = start_agent("4").await;
    let write = writer.begin("post_message", post()).await;
    drop(next_call(&listener, &mut parked).await);
    let look = next_call(&listener, &mut parked).await;
    assert_eq!(writer.end(write).await.unwrap_err()["body"]["outcome"], "unknown");
    drop(look);

    let mut agent = start_agent("3600").await;
    let read = agent.begin("list_files", json!({ "podId": POD })).await;
    drop(next_call(&listener, &mut parked).await);
    let mut retry = next_call(&listener, &mut parked).await;
    agent.ok("get_started", json!({})).await;
    agent.notify("notifications/cancelled", json!({ "requestId": read.id })).await;
    assert_eq!(tokio::time::timeout(PATIENCE, retry.read(&mut [0])).await.unwrap().unwrap(), 0);

    drop(listener);
    assert_includes(
        &agent.error("post_message", post()).await,
        json!({ "status": null, "body": { "posted": false } }),
    );
}

#[tokio::test]
async fn no_id_reaches_another_route() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    for id in ["..", ".", "../../memory", "a/../b", "a\\..", "/", "", " "] {
        for (tool, arguments) in [
            ("get_messages", json!({ "podId": id })),
            ("release_claim", json!({ "messageId": id })),
            ("react_to_message", json!({ "messageId": 1, "emoji": id, "remove": true })),
            ("claim_task", json!({ "podId": POD, "taskId": id })),
            ("post_thread_comment", json!({ "threadId": id, "content": "x" })),
            ("respond_to_ask", json!({ "requestId": id, "content": "x" })),
            ("get_hand_back", json!({ "id": id })),
            ("checkpoint_event", json!({ "eventId": id })),
        ] {
            agent.error(tool, arguments).await;
        }
    }
    assert!(kernel.calls().await.is_empty());
    agent.error("get_hand_back", json!({ "id": "a/%2e%2e" })).await;
    assert_eq!(kernel.calls().await[0].url.path(), "/api/agents/runtime/hand-backs/a%2F%252e%252e");
}

#[tokio::test]
async fn cancelling_drops_a_write_that_is_waiting_but_not_the_second_half_of_one() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let limited =
        || recorded("rate-limits/same bucket blocks posting").insert_header("retry-after", "2");
    kernel.on("POST /uploads", recorded("files/upload markdown")).await;
    kernel.on("POST /messages", recorded("messages/post")).await;
    let attach = json!({ "podId": POD, "content": "x", "fileName": "a.md" });
    for (sent, tool, arguments) in [(1, "post_message", post()), (2, "attach_file", attach)] {
        kernel.once("POST /messages", limited()).await;
        let call = agent.begin(tool, arguments).await;
        eventually("it is limited", async || kernel.requests("POST /messages").await.len() == sent)
            .await;
        agent.notify("notifications/cancelled", json!({ "requestId": call.id })).await;
    }
    eventually("one is sent again", async || kernel.requests("POST /messages").await.len() == 3)
        .await;
    assert_has(&kernel.bodies("POST /messages").await[2], "[[upload:");
}

#[tokio::test]
async fn writes_that_race_in_the_kernel_are_sent_in_turn_and_others_are_not_held_up() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    let (tasks, task) = (format!("POST /tasks/{POD}"), json!({ "podId": POD, "title": "T" }));
    for (route, recording, tool, arguments) in [
        ("POST /messages", "messages/post", "post_message", post()),
        (&tasks, "tasks/create", "create_task", task),
    ] {
        kernel.once(route, recorded(recording).set_delay(Duration::from_secs(3600))).await;
        kernel.on(route, recorded(recording)).await;
        agent.begin(tool, arguments.clone()).await;
        eventually("the first is sent", async || kernel.requests(route).await.len() == 1).await;
        agent.begin(tool, arguments).await;
        agent.ok("post_message", json!({ "podId": POD, "content": tool })).await;
        agent.ok("whoami", json!({})).await;
        assert_eq!(kernel.requests(route).await.len(), 1 + usize::from(tool == "post_message"));
    }
}

#[tokio::test]
async fn a_write_that_a_gateway_gave_up_on_is_not_declared_lost() {
    let kernel = Kernel::start().await;
    let mut agent = Mcp::start(kernel.server().env("COMMONLY_MCP_TIMEOUT_SECONDS", "2")).await;
    kernel.on("GET /messages", answer(200, json!({ "messages": [] }))).await;
    let failed_in_kernel = answer(500, json!({ "message": "Failed to post message" }));
    for response in [ResponseTemplate::new(502), ResponseTemplate::new(504), failed_in_kernel] {
        kernel.once("POST /messages", response).await;
        assert_eq!(agent.error("post_message", post()).await["body"]["outcome"], "unknown");
    }
}

#[tokio::test]
async fn release_after_a_lost_response_reports_what_the_kernel_said() {
    let (kernel, mut agent) = Kernel::with_agent().await;
    kernel.once("DELETE /claim", ResponseTemplate::new(502)).await;
    kernel.on("DELETE /claim", answer(200, json!({ "released": false }))).await;
    let result = agent.ok("release_claim", json!({ "messageId": "5" })).await;
    assert_eq!(result["released"], false);
    assert!(result["note"].as_str().unwrap().contains("may have released it"), "{result}");
}
