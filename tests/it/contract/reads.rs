//! `--reads`, against the recorded answers of a real kernel and the mock of a team one.

use serde_json::{Value, json};
use wiremock::matchers::{header, method, path_regex};
use wiremock::{Mock, MockServer};

use super::{Report, Verifier, kernel};
use crate::support::assert_has;
use crate::support::kernel::{TOKEN, answer, body_of, recorded};
use crate::support::team::{POD, PRIYA, Team};

const RECORDED: [(&str, &str); 9] = [
    ("/installations", "auth/installations"),
    ("/runtime/pods", "busy-pod/pods"),
    ("/context", "busy-pod/context"),
    ("/messages", "busy-pod/messages default"),
    ("/tasks/\\w+", "busy-pod/tasks"),
    ("/posts", "busy-pod/posts"),
    ("/files", "busy-pod/files"),
    ("/content", "busy-pod/file content"),
    ("/memory", "memory/read everything"),
];

/// The recorded kernel, but for its answer to paths that end in `route`.
pub async fn kernel_answering(route: &str, body: Value) -> MockServer {
    let kernel = kernel::with_routes(&json!({ "/api/artifacts": "missing" })).await;
    let recordings = RECORDED.map(|(route, name)| (route, recorded(name)));
    let special = [(route, answer(200, body)), ("/send-freshness", recorded("auth/unknown route"))];
    for (route, response) in special.into_iter().chain(recordings) {
        let asked = Mock::given(method("GET")).and(path_regex(format!("{route}$")));
        let asked = asked.and(header("authorization", format!("Bearer {TOKEN}")));
        asked.respond_with(response).with_priority(1).mount(&kernel).await;
    }
    kernel
}

pub fn reading(verifier: Verifier, url: &str) -> Verifier {
    verifier.env("COMMONLY_VERIFY_AGENT_TOKEN", TOKEN).args(&["--kernel", url, "--reads"])
}

/// `list` is `messages` or `tasks`, and `change` is applied to each of its records.
async fn with_changed(list: &str, change: fn(&mut Value)) -> Report {
    let (route, recording) = RECORDED.into_iter().find(|(route, _)| route.contains(list)).unwrap();
    let mut body = body_of(recording);
    body[list].as_array_mut().unwrap().iter_mut().for_each(change);
    let kernel = kernel_answering(route, body).await;
    reading(Verifier::new(), &kernel.uri()).report().await
}

fn rename(record: &mut Value, old: &str, new: &str) {
    record[new] = record.as_object_mut().unwrap().remove(old).unwrap();
}

#[tokio::test]
async fn a_real_kernels_answers_are_clean_and_are_only_read() {
    let kernel = kernel_answering("/none", json!({})).await;
    let report = reading(Verifier::new(), &kernel.uri()).report().await;
    assert_eq!((report.code, report.at("info")), (0, vec![]), "{report:?}");
    let mut requests = kernel.received_requests().await.unwrap();
    let bearer = format!("Bearer {TOKEN}");
    requests.retain(|request| request.headers.get("authorization").is_some_and(|it| it == &bearer));
    assert!(requests.iter().any(|request| request.url.path().ends_with("/messages")));
    assert!(!requests.iter().any(|request| request.url.path().ends_with("/context")));
    for request in requests {
        let (path, query) = (request.url.path(), request.url.query().unwrap_or_default());
        assert!(request.method == "GET" && !path.contains("/events"), "{path}");
        assert!(!path.ends_with("/messages") || query.contains("before="), "{query}");
    }
}

#[tokio::test]
async fn a_renamed_field_is_caught_even_if_it_is_optional() {
    let report = with_changed("messages", |row| rename(row, "content", "body")).await;
    assert_eq!(report.at("error"), ["answer-field-missing commonly_get_messages message.content"]);
    assert_eq!(report.at("info"), ["answer-field-added commonly_get_messages message.body"]);
    let report = with_changed("tasks", |task| rename(task, "assignee", "owner")).await;
    assert_eq!(report.at("error"), ["answer-field-missing commonly_get_tasks task.assignee"]);
    let report = with_changed("tasks", |task| rename(task, "taskId", "key")).await;
    assert_eq!(report.at("error"), ["answer-unreadable commonly_get_tasks task"]);
}

#[tokio::test]
async fn a_changed_type_is_caught_and_no_content_is_shown() {
    let report = with_changed("messages", |row| row["isBot"] = json!("private words")).await;
    assert_eq!(report.at("error"), ["answer-field-mistyped commonly_get_messages message.isBot"]);
    let shown = report.json.to_string();
    assert_has(&shown, "a JSON string");
    for private in ["private words", "Widget Team", TOKEN] {
        assert!(!shown.contains(private), "{shown}");
    }
}

#[tokio::test]
async fn a_newer_kernels_hold_stays_and_no_event_is_taken() {
    let team = Team::start().await;
    let unread = team.post_as(PRIYA, POD, "@ada the plan is ready");
    let report = reading(Verifier::new(), &team.url).report().await;
    assert_eq!(report.at("error"), [""; 0], "{report:?}");
    assert_has(json!(report.all("notes")), "get_context");
    assert_eq!((team.get_unread(POD), team.get_stats().poll_count), (vec![unread], 0));
}

#[tokio::test]
async fn a_missing_or_refused_token_is_no_pass() {
    let kernel = kernel::with_routes(&json!({})).await;
    reading(Verifier::new(), &kernel.uri()).report().await.assert_unverified("HTTP 401");
    let unset = Verifier::new().args(&["--kernel", &kernel.uri(), "--reads"]).finish().await;
    assert_eq!(unset.code, Some(2));
    assert_has(unset.stderr, "COMMONLY_VERIFY_AGENT_TOKEN");
}
