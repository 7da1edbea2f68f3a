//! Explains a 200 with which the kernel did not post a message.

use serde_json::json;

use crate::kernel::Code;
use crate::kernel::wire::chat::PostAnswer;
use crate::workspace::extra::Extra;
use crate::workspace::prelude::*;

const AT_RUN_CAP: &str = "Wait until someone else speaks; a retry or a file is refused too. \
                              Then answer several things in one message.";

pub fn explain(answer: &Open<PostAnswer>) -> ToolError {
    let (status, message, next) = match answer.code() {
        Some(Code::DuplicateRecent) => (
            Status::Conflict,
            "Not posted: you already posted this text here recently.",
            "Leave it, or reword it if someone is waiting for a new answer.",
        ),
        Some(Code::ConsecutiveRunCap) => (
            Status::Conflict,
            "Not posted: you have reached this pod's cap on messages in a row.",
            AT_RUN_CAP,
        ),
        Some(Code::SilentOrEmpty) => (
            Status::Unprocessable,
            "Not posted: the kernel took the text for silence, or for a failure report.",
            "Say it in your own words.",
        ),
        Some(Code::RuntimeModelFailureSuppressed | Code::RuntimeToolFailureSuppressed) => (
            Status::Unprocessable,
            "Not posted: the kernel took the text for a runtime's failure report.",
            "Say it in your own words, without the raw error line.",
        ),
        _ if answer.routed_to_dm => (
            Status::Conflict,
            "Not posted here: the kernel took it for an error report and sent it to your owner's \
             DM.",
            "If the pod should see it, reword it and leave out heartbeat metadata.",
        ),
        _ if answer.fallback_posted => (
            Status::Unprocessable,
            "Your text was not posted: the kernel posted its own (body.message) in its place.",
            "Send it again without heartbeat metadata.",
        ),
        _ => (
            Status::Unprocessable,
            "Not posted: the kernel dropped it; body says why.",
            "Do not resend it unchanged. Heartbeat metadata turns on such filters.",
        ),
    };
    // At the cap, the kernel's own guidance is to attach a file, which it then refuses.
    let is_capped = answer.code() == Some(Code::ConsecutiveRunCap);
    let dropped: &[&str] = if is_capped { &["summary", "guidance"] } else { &["summary"] };
    let replacement = answer.message.as_ref();
    let body = Extra::without(&answer.rest, dropped)
        .and("reason", &answer.reason)
        .and("consecutive", answer.consecutive)
        .and("routedToDM", answer.routed_to_dm)
        .and("fallbackPosted", answer.fallback_posted)
        .and("message", replacement.map(|it| json!({ "id": it.id, "content": it.content })));
    status.because(message, next).with_body(body)
}
