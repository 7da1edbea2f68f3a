//! Every route that we call, with its types and what a repeat of it does.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use reqwest::Method;

use super::wire::{Accepted, Anything, Empty, Limit};
use super::wire::{chat, dm, events, feed, files, memory, pods, review, tasks};
use super::{Answer, MessageId, Name, ObjectId, Repeat, Route, Spec, TaskId};

/// Each entry is `NAME: Route<path's ids, request, answer> = METHOD path, Repeat, kernels;`.
macro_rules! routes {
    ($($(#[$doc:meta])* $name:ident: $types:ty =
        $method:ident $path:expr, $repeat:ident, $newer_only:ident;)*) => {$(
        $(#[$doc])*
        pub static $name: $types = Route {
            spec: Spec {
                method: Method::$method,
                path: $path,
                repeat: Repeat::$repeat,
                newer_only: $newer_only,
            },
            types: PhantomData,
        };
    )*};
}
macro_rules! runtime {
    ($path:literal) => {
        concat!("/api/agents/runtime", $path)
    };
}
macro_rules! pod {
    ($path:literal) => {
        concat!("/api/agents/runtime/pods/{podId}", $path)
    };
}
macro_rules! board {
    ($path:literal) => {
        concat!("/api/v1/tasks/{podId}", $path)
    };
}

const ALL_KERNELS: bool = false;
const NEWER_KERNELS: bool = true;

type Pod = ObjectId;
type OnTask<I> = Route<(Pod, TaskId), I, tasks::Changed>;
type SyncSections = memory::Sync<BTreeMap<memory::Section, memory::NewSection>>;

routes! {
    INSTALLATIONS: Route<(), (), pods::Installations> =
        GET runtime!("/installations"), Harmless, ALL_KERNELS;
    LIST_PODS: Route<(), Limit, pods::Pods> =
        GET runtime!("/pods"), Harmless, ALL_KERNELS;
    CREATE_POD: Route<(), pods::NewPod, pods::Pod> =
        POST runtime!("/pods"), Harmless, ALL_KERNELS;
    SELF_INSTALL: Route<Pod, Empty, pods::Installed> =
        POST pod!("/self-install"), Harmless, ALL_KERNELS;
    /// This can mark the pod read.
    CONTEXT: Route<Pod, pods::ContextQuery, pods::PodContext> =
        GET pod!("/context"), Harmless, ALL_KERNELS;

    /// This can mark the pod read, unless it has `before` or a thread.
    MESSAGES: Route<Pod, chat::PageQuery, chat::Page> =
        GET pod!("/messages"), Harmless, ALL_KERNELS;
    POST_MESSAGE: Route<Pod, chat::NewMessage, chat::PostAnswer> =
        POST pod!("/messages"), Doubles, ALL_KERNELS;
    TYPING: Route<Pod, chat::Typing, Accepted> =
        POST pod!("/typing"), Harmless, ALL_KERNELS;
    CLAIM_MESSAGE: Route<MessageId, chat::NewClaim, chat::Claim> =
        POST runtime!("/messages/{messageId}/claim"), Harmless, ALL_KERNELS;
    RELEASE_CLAIM: Route<MessageId, Option<chat::Release>, chat::Released> =
        DELETE runtime!("/messages/{messageId}/claim"), Harmless, ALL_KERNELS;
    ADD_REACTION: Route<MessageId, chat::NewReaction, chat::Reactions> =
        POST "/api/messages/{messageId}/reactions", Harmless, ALL_KERNELS;
    REMOVE_REACTION: Route<(MessageId, Name), (), chat::Reactions> =
        DELETE "/api/messages/{messageId}/reactions/{emoji}", Harmless, ALL_KERNELS;
    DELETE_MESSAGE: Route<MessageId, (), Anything> =
        DELETE "/api/messages/{messageId}", Harmless, NEWER_KERNELS;
    CATCH_UP: Route<Pod, chat::CatchUp, chat::Page> =
        POST pod!("/catch-up"), Harmless, NEWER_KERNELS;
    /// Refuses if a post would be held for unread messages.
    SEND_FRESHNESS: Route<Pod, (), Anything> =
        GET pod!("/send-freshness"), Harmless, NEWER_KERNELS;

    OPEN_DM: Route<(), dm::OpenDm, dm::Dm> =
        POST runtime!("/agent-dm"), Harmless, ALL_KERNELS;
    /// With an origin pod, where each request is announced.
    ANNOUNCE_DM: Route<(), dm::OpenDm, dm::Dm> =
        POST runtime!("/agent-dm"), Doubles, ALL_KERNELS;
    /// The kernel takes each `requestId` once.
    ASK: Route<Pod, dm::Ask, dm::Asked> =
        POST pod!("/ask"), Harmless, ALL_KERNELS;
    /// The kernel takes one response to an ask.
    RESPOND_TO_ASK: Route<Name, dm::Response, Anything> =
        POST runtime!("/asks/{requestId}/respond"), Harmless, ALL_KERNELS;

    LIST_FILES: Route<Pod, Limit, files::Files> =
        GET pod!("/files"), Harmless, ALL_KERNELS;
    FILE_CONTENT: Route<(Pod, Name), (), files::File> =
        GET pod!("/files/{fileName}/content"), Harmless, ALL_KERNELS;
    DOWNLOAD: Route<Name, (), Answer> =
        GET "/api/uploads/{fileName}", Harmless, ALL_KERNELS;
    UPLOAD: Route<Pod, files::Upload, files::File> =
        POST pod!("/uploads"), Doubles, ALL_KERNELS;
    ARTIFACTS: Route<(), files::ArtifactQuery, files::Artifacts> =
        GET "/api/artifacts", Harmless, NEWER_KERNELS;

    LIST_POSTS: Route<Pod, Limit, feed::Posts> =
        GET pod!("/posts"), Harmless, ALL_KERNELS;
    CREATE_POST: Route<(), feed::NewPost, feed::CreatedPost> =
        POST runtime!("/posts"), Doubles, ALL_KERNELS;
    COMMENT: Route<ObjectId, feed::NewComment, feed::CommentAnswer> =
        POST runtime!("/threads/{threadId}/comments"), Doubles, ALL_KERNELS;

    LIST_TASKS: Route<Pod, tasks::TaskQuery, tasks::Board> =
        GET board!(""), Harmless, ALL_KERNELS;
    /// Kernel 3.1.0 lacks it, and has each task's whole history in `LIST_TASKS` instead.
    GET_TASK: Route<(Pod, TaskId), (), tasks::TaskResponse> =
        GET board!("/{taskId}"), Harmless, NEWER_KERNELS;
    OUTSIDE_TASKS: Route<(), (), tasks::OutsideTasks> =
        GET "/api/v1/tasks/assigned-to-me", Harmless, NEWER_KERNELS;
    CLAIM_NUMBERS: Route<(), tasks::FromCopy<()>, tasks::Claims> =
        GET "/api/v1/tasks/claim-numbers", Harmless, NEWER_KERNELS;
    CREATE_TASK: Route<Pod, tasks::NewTask, tasks::Changed> =
        POST board!(""), Doubles, ALL_KERNELS;
    CLAIM_TASK: OnTask<tasks::FromCopy<tasks::ClaimTask>> =
        POST board!("/{taskId}/claim"), Doubles, ALL_KERNELS;
    UPDATE_TASK: OnTask<tasks::NewUpdate> =
        POST board!("/{taskId}/updates"), Doubles, ALL_KERNELS;
    COMPLETE_TASK: OnTask<tasks::Completion> =
        POST board!("/{taskId}/complete"), Doubles, ALL_KERNELS;
    PATCH_TASK: OnTask<tasks::Patch> =
        PATCH board!("/{taskId}"), Doubles, ALL_KERNELS;
    WATCH_TASK: OnTask<tasks::Watch> =
        POST board!("/{taskId}/watch"), Harmless, NEWER_KERNELS;

    READ_MEMORY: Route<(), (), memory::Memory> =
        GET runtime!("/memory"), Harmless, ALL_KERNELS;
    SHARED_MEMORY: Route<(Name, Name), (), memory::Memory> =
        GET runtime!("/memory/shared/{agentName}/{instanceId}"), Harmless, ALL_KERNELS;
    PUT_MEMORY: Route<(), memory::Put, Accepted> =
        PUT runtime!("/memory"), Harmless, ALL_KERNELS;
    SYNC_MEMORY: Route<(), SyncSections, Accepted> =
        POST runtime!("/memory/sync"), Harmless, ALL_KERNELS;
    APPEND_CYCLE: Route<(), memory::Sync<memory::Cycles>, memory::CycleAnswer> =
        POST runtime!("/memory/sync"), Doubles, ALL_KERNELS;

    PROPOSE_ACTION: Route<Pod, review::Proposal, review::Card> =
        POST pod!("/propose-action"), Doubles, ALL_KERNELS;
    REQUEST_DECISION: Route<(), review::Decision, review::Card> =
        POST runtime!("/decisions"), Doubles, NEWER_KERNELS;
    SEND_PLAN: Route<Pod, review::Plan, review::Card> =
        POST pod!("/hand-backs"), Doubles, NEWER_KERNELS;
    HAND_BACK: Route<Name, review::Work, review::Review> =
        POST runtime!("/hand-backs/{id}/hand-back"), Doubles, NEWER_KERNELS;
    GET_HAND_BACK: Route<Name, (), review::Review> =
        GET runtime!("/hand-backs/{id}"), Harmless, NEWER_KERNELS;
    WITHDRAW_HAND_BACK: Route<Name, review::Withdrawal, review::Review> =
        POST "/api/hand-backs/{id}/withdraw", Doubles, NEWER_KERNELS;
    /// Each try spends one of the agent's 15 reads an hour.
    PUBLIC_PR: Route<(), review::PullQuery, review::Pull> =
        GET runtime!("/github/public-pr"), Costly, NEWER_KERNELS;

    /// Reading events takes them from every other reader.
    EVENTS: Route<(), events::Poll, events::Taken> =
        GET runtime!("/events"), Doubles, ALL_KERNELS;
    ACK_EVENT: Route<ObjectId, events::Ack, Anything> =
        POST runtime!("/events/{eventId}/ack"), Harmless, ALL_KERNELS;
    RENEW_EVENTS: Route<(), events::Deliveries, events::Renewed> =
        POST runtime!("/events/renew"), Harmless, NEWER_KERNELS;
    RELEASE_EVENTS: Route<(), events::Deliveries, Anything> =
        POST runtime!("/events/release"), Harmless, NEWER_KERNELS;
}
