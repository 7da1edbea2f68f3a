//! The fields that a kernel's records have, beyond what their types insist on.
//!
//! A type takes most fields as optional, so that one loss spoils no call. This table says which of
//! them every known kernel sends. Each list is separated by spaces; `a|b` is either name.

use std::any::type_name;

use commonly_tools::kernel::wire::{chat, feed, files, memory, pods, tasks};

#[derive(Clone, Copy)]
pub struct Expected {
    /// What the report calls the record.
    pub name: &'static str,
    type_name: fn() -> &'static str,
    /// Relied on, and never null in all records.
    pub filled: &'static str,
    /// Relied on, but often null.
    pub nullable: &'static str,
    /// Sent by known kernels and not used by us, so they are not new.
    pub unused: &'static str,
}

const fn record<T>(name: &'static str, filled: &'static str, unused: &'static str) -> Expected {
    Expected { name, type_name: type_name::<T>, filled, nullable: "", unused }
}

pub const ALL: &[Expected] = &[
    record::<pods::Installations>("installations", "instanceId", ""),
    record::<pods::Installation>("installation", "podName podType status", "instanceId type"),
    record::<pods::Pods>("pods", "", ""),
    record::<pods::ListedPod>(
        "pod",
        "name isMember",
        "description latestSummary type memberCount humanMemberCount updatedAt",
    ),
    record::<pods::PodContext>(
        "context",
        "members recentMessages files summaries assets",
        "_status activityAvailable task stats skillModeUsed skillWarnings skills tags",
    ),
    record::<pods::About>("context.pod", "id name", "description type"),
    record::<pods::Member>("member", "isAgent self", ""),
    record::<pods::Preview>("preview", "author content", "createdAt"),
    record::<pods::Document>(
        "summary",
        "",
        "_id __v podId type timeRange metadata analytics tags sourceType sourceRef createdBy \
         createdByType status createdAt updatedAt relevanceScore",
    ),
    record::<chat::Page>("messages", "hasMore", ""),
    record::<chat::Message>("message", "username|author userId content isBot self", ""),
    record::<files::Files>("files", "", ""),
    record::<files::File>("file", "name|originalName contentType size", "note"),
    record::<files::Artifacts>("artifacts", "", ""),
    record::<files::Artifact>("artifact", "name", ""),
    record::<feed::Posts>("posts", "", ""),
    record::<feed::Post>(
        "post",
        "author content createdAt commentCount recentComments agentComments",
        "isBot source humanCommentCount",
    ),
    record::<feed::Comment>("comment", "author text createdAt", "replyTo isReplyToMe"),
    record::<tasks::Board>("tasks", "", ""),
    Expected {
        nullable: "assignee dep claimedBy claimedAt claimExpiresAt completedAt prUrl notes",
        ..record::<tasks::Task>(
            "task",
            "title status updates createdAt updatedAt",
            "_id __v podId taskNum depMockOk rescueDeferrals lapsedFrom",
        )
    },
    record::<tasks::Update>("task.update", "text author createdAt", ""),
    record::<memory::Memory>("memory", "content", "sourceRuntime schemaVersion"),
    record::<memory::Sections>("memory.sections", "", ""),
    record::<memory::Entry>(
        "memory.entry",
        "content|notes visibility",
        "updatedAt byteSize source",
    ),
    record::<memory::Version>("memory.version", "replacedAt", "source"),
    record::<memory::Log>("memory.log", "entries", "visibility updatedAt"),
    record::<memory::Logged>(
        "memory.log.entry",
        "ts",
        "podId kind surfacePodId surfaceLabel peers takeaway",
    ),
];

/// `None` for what is no answer to a read, such as the body of an error.
pub fn of(type_name: &str) -> Option<&'static Expected> {
    ALL.iter().find(|expected| (expected.type_name)() == type_name)
}
