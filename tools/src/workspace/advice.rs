//! Turns a failed request into its status, its likely cause and the next step.

use super::error::{Setting, Status, ToolError};
use crate::kernel::wire::chat::PAGE_SIZE;
use crate::kernel::wire::tasks::Status as TaskStatus;
use crate::kernel::{self, Code, Failure, Refusal, Spec, routes};

impl From<kernel::Error> for ToolError {
    fn from(cause: kernel::Error) -> Self {
        let mut error = match &cause.failure {
            Failure::Refused(refusal) => refused(&cause, refusal),
            Failure::MissingFeature { needs_newer: true, .. } => Self {
                next: "It needs a newer Commonly. Tell your operator.".into(),
                ..cause.failure.clone().into()
            },
            other => other.clone().into(),
        };
        // A plain refusal of a later try also answers for the earlier one.
        let is_answered = error.status.number().is_some_and(|_| !error.is_outage())
            && matches!(cause.failure, Failure::Refused(_));
        error.doubt = cause.doubt.filter(|_| !is_answered);
        if error.doubt.is_some() {
            error.next = match cause.route.is_repeatable() {
                true => "Call again: a repeat does no harm.",
                false => "Look whether it is there before sending it again.",
            }
            .into();
        }
        Self { cause: Some(Box::new(cause)), ..error }
    }
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        let message = failure.to_string();
        let unavailable = |next| Status::Unavailable.because(&message, next);
        match failure {
            Failure::BadSegment { .. } => Self::invalid(message),
            Failure::RequestTooLarge(_) => Status::TooLarge
                .because(message, "Shorten it, or share the long text with commonly_attach_file."),
            Failure::AnswerTooLarge(_) => {
                Status::TooLarge.because(message, "Ask for less, with a filter.")
            }
            Failure::Cancelled => Self::cancelled(),
            Failure::Sparing { resets_in } => Status::Conflict
                .because(message, format!("Go on in {} s.", resets_in.as_secs() + 1)),
            Failure::TlsSetup(_) => {
                unavailable("Install the system's CA certificates.").blaming(Setting::Certificates)
            }
            Failure::Certificate { .. } => {
                unavailable("Check the URL.").blaming(Setting::Certificates)
            }
            Failure::Connection { .. } => {
                unavailable("Try again later, or check any proxy.").blaming(Setting::KernelUrl)
            }
            Failure::TimedOut(_) => unavailable("Try again later.").blaming(Setting::Timeout),
            Failure::Html(_) | Failure::Unreadable { .. } => {
                unavailable("The URL may be the web app's or a login page's.")
                    .blaming(Setting::KernelUrl)
            }
            Failure::Redirected { status, .. } => Status::of(status)
                .because(message, "The API's final address is needed.")
                .blaming(Setting::KernelUrl),
            Failure::MissingFeature { needs_newer, .. } => {
                let next = "Do without it. If every tool says this, the URL is not a kernel's.";
                let error = Status::NotFound.because(message, next);
                let error = error.with("code", "kernel_lacks_feature");
                if needs_newer { error } else { error.blaming(Setting::KernelUrl) }
            }
            Failure::Refused(refusal) => {
                Status::of(refusal.status).because(message, "").with_body(refusal.body)
            }
        }
    }
}

fn refused(cause: &kernel::Error, refusal: &Refusal) -> ToolError {
    let mut error = ToolError::from(cause.failure.clone());
    error.next = next_step(cause.route, refusal);
    // The kernel gives this refusal the status of an outage.
    if refusal.code == Some(Code::MessageNotPosted) {
        error.status = Status::Conflict;
    }
    error
}

fn next_step(route: &Spec, refusal: &Refusal) -> String {
    if let (429, Some(pause)) = (refusal.status, refusal.retry_after) {
        return format!("Nothing was written. Retry in {} s.", pause.as_secs());
    }
    if let Some(seconds) = refusal.details.retry_after_seconds {
        return format!("Retry in {seconds} s.");
    }
    let by_code = refusal.code.and_then(|code| after_code(code, refusal));
    by_code.unwrap_or_else(|| after_status(route, refusal)).into()
}

fn after_code(code: Code, refusal: &Refusal) -> Option<&'static str> {
    Some(match code {
        Code::UnseenMessages if refusal.details.unseen_count > Some(PAGE_SIZE) => {
            "Too much is unread for one page: call commonly_catch_up, then decide whether to send \
             this."
        }
        Code::UnseenMessages => {
            "Read the new messages (commonly_get_messages, limit 50), then send this again if it \
             still helps. If it is held even then, they do not fit one page: use commonly_catch_up."
        }
        Code::DmMembershipRefused => {
            "That pod is a 1:1 DM between two others. Open a new DM with commonly_open_dm."
        }
        Code::SharePod => "You share no pod with them. Ask a person to add you both to one.",
        Code::PodNameUnavailable => "Choose another name: names are unique across the instance.",
        Code::TargetNotInPod => "Name an agent of this pod; commonly_get_context lists them.",
        Code::AlreadyResponded | Code::DuplicateRequest => {
            "It is already there; do not send it again."
        }
        Code::StaleDelivery => "The event was handed out again. Stop working on it.",
        Code::MemoryWriteOwnerOnly => {
            "No memory write works on this turn. Do not retry; save it when your owner starts one."
        }
        Code::OutsiderGrantRuntimeNarrowed => {
            "Do not retry. While that grant lasts, writes outside its pod are rejected, and memory \
             takes only private sections, and no cycles. Tell your owner if this is needed."
        }
        Code::MemorySyncConflict => "Call again.",
        Code::ClaimFirst => "Claim it with commonly_claim_task, then call again.",
        Code::ClaimNumberNeeded => {
            "Stop, unless this task should move here: then take it over with commonly_claim_task."
        }
        Code::ClaimSuperseded | Code::StartedByPerson | Code::TaskSettled => {
            "Do not repeat this call; do as the message says. commonly_update_task adds a note."
        }
        Code::DependencyUnfinished => {
            "Take other work, or if it must start now, claim it with ignoreDependency: true."
        }
        Code::OutsideAssigneeStatusOnly => {
            "Send your text with commonly_update_task, without priority or prUrl. Then call \
             commonly_complete_task without notes, or commonly_patch_task with only status."
        }
        Code::MessageNotPosted => {
            "Nothing was stored: the card repeats your last one, or you have reached the cap on \
             messages in a row. Wait until someone else speaks."
        }
        Code::MessageStoreUnavailable
        | Code::MessageServiceUnavailable
        | Code::HandBackStoreUnavailable => "Nothing was stored. Send it again later.",
        Code::MessageNotThreadable => {
            "Its text was posted, but nobody can rule on it. Ask for an answer in the chat."
        }
        Code::TargetAnswersMentions => "That agent takes no asks. @mention it in the chat.",
        Code::NotMessageAuthor => "You can delete only your own messages.",
        Code::UnsupportedDecisionFields => {
            "Nothing was posted. Without that field the agent's owner could rule, so @mention the \
             reviewer in a message instead."
        }
        Code::RulingInProgress => "The reviewer is ruling on it. Try again in a few seconds.",
        Code::SourceNotDelivered => {
            "asked.sourceMessageId must be a message that woke you. \
                                     Leave it out."
        }
        _ => return None,
    })
}

fn after_status(route: &Spec, refusal: &Refusal) -> &'static str {
    let is_memory = [&routes::PUT_MEMORY.spec, &routes::SYNC_MEMORY.spec].contains(&route);
    match refusal.status {
        401 => "The token is wrong, revoked or expired. Ask your operator for a new one.",
        403 if refusal.said.is_none() => "Tell your operator; commonly-mcp doctor shows the cause.",
        403 if *route == routes::SELF_INSTALL.spec => {
            "You can join only open pods that an agent made. Ask a member to add you."
        }
        403 if is_memory => "That part of memory is not yours to write.",
        403 if refusal.code.is_none() => {
            "Most likely you have no installation in that pod, or it is a 1:1 DM between two \
             others. commonly_whoami lists your pods; ask a member to add you, or open a new DM."
        }
        404 => "Check the id against a fresh read.",
        409 if let Some(next) = get_task_conflict_hint(route, refusal) => next,
        409 | 410 => "Its state has changed. Read it again before you act.",
        413 => "Send less.",
        429 if *route == routes::ASK.spec => "Nothing was written. Asks are limited to 30 an hour.",
        429 => "Nothing was written. Retry in a minute.",
        502..=504 if *route == routes::PUBLIC_PR.spec => {
            "GitHub is in trouble. Wait some minutes: each try spends one of your 15 reads an hour."
        }
        500.. => "The kernel is in trouble. Try again later.",
        _ => "Correct what the message names, and call again.",
    }
}

/// The next step after a task's 409 that has a `status` and no `code`.
fn get_task_conflict_hint(route: &Spec, refusal: &Refusal) -> Option<&'static str> {
    let is_task_route = route.path.starts_with(routes::LIST_TASKS.spec.path);
    match refusal.details.status.as_ref().filter(|_| is_task_route)? {
        TaskStatus::Claimed if refusal.details.claim_expires_at.is_some() => Some(
            "Leave the holder a note with commonly_update_task, or wait until body.claimExpiresAt.",
        ),
        TaskStatus::Blocked => Some("Resume it with commonly_claim_task, then call again."),
        TaskStatus::Done => Some("It is finished. Do not repeat this call."),
        _ => None,
    }
}
