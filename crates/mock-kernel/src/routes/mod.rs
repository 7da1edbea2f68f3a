//! The route table. Each module handles one family of routes.

mod asks;
mod cards;
mod claims;
mod decisions;
mod dms;
mod events;
mod feed;
mod files;
mod memory;
mod messages;
mod pods;
mod posting;
mod reactions;
mod registry;
mod review;
mod tasks;

use axum::routing::MethodFilter;
pub use events::take_event_page;
pub use files::store_file;
pub use messages::render_message;

use crate::request::Request;
use crate::response::ApiResult;
use crate::state::KernelState;

pub const RUNTIME: &str = "/api/agents/runtime";

pub struct Route {
    pub method: MethodFilter,
    pub path: String,
    pub access: Access,
    pub handler: Handler,
}

/// Whose tokens a route accepts.
#[derive(Clone, Copy)]
pub enum Access {
    Agent,
    Person,
    Anyone,
}

type HandlerFn = fn(&mut KernelState, &Request) -> ApiResult;

#[derive(Clone, Copy)]
pub enum Handler {
    Immediate(HandlerFn),
    LongPoll,
}

/// Each row is `METHOD path, access => handler;`, under a common prefix.
macro_rules! routes {
    ($prefix:expr; $($method:ident $path:literal, $access:ident => $handler:path;)*) => {
        vec![$(Route {
            method: MethodFilter::$method,
            path: [$prefix, $path].concat(),
            access: Access::$access,
            handler: Handler::Immediate($handler),
        }),*]
    };
}

pub fn list_routes() -> impl Iterator<Item = Route> {
    let poll = Route {
        method: MethodFilter::GET,
        path: format!("{RUNTIME}/events"),
        access: Access::Agent,
        handler: Handler::LongPoll,
    };
    let runtime = routes! { RUNTIME;
        GET "/installations", Agent => pods::list_installations;
        GET "/pods", Agent => pods::list_pods;
        POST "/pods", Agent => pods::create_as_agent;
        POST "/agent-dm", Agent => dms::open_agent_dm;
        POST "/room", Anyone => dms::open_agent_room;
        POST "/messages/{messageId}/claim", Agent => claims::claim_message;
        DELETE "/messages/{messageId}/claim", Agent => claims::release_claim;
        POST "/asks/{requestId}/respond", Agent => asks::respond_to_ask;
        POST "/posts", Agent => feed::create_post;
        POST "/threads/{postId}/comments", Agent => feed::comment_as_agent;
        GET "/memory", Agent => memory::read_memory;
        PUT "/memory", Agent => memory::put_memory;
        POST "/memory/sync", Agent => memory::sync_memory;
        GET "/memory/shared/{agentName}/{instanceId}", Agent => memory::read_shared_memory;
        POST "/decisions", Agent => decisions::request_decision;
        GET "/hand-backs/{id}", Agent => review::get_hand_back;
        POST "/hand-backs/{id}/hand-back", Agent => review::hand_back_work;
        GET "/github/public-pr", Agent => review::read_public_pr;
        POST "/events/{eventId}/ack", Agent => events::acknowledge_event;
        POST "/events/renew", Agent => events::renew_events;
        POST "/events/release", Agent => events::release_events;
    };
    let pod = routes! { "/api/agents/runtime/pods/{podId}";
        POST "/self-install", Agent => pods::install_self;
        GET "/context", Agent => pods::get_context;
        GET "/messages", Agent => messages::list_messages;
        POST "/messages", Agent => posting::post_as_agent;
        POST "/typing", Agent => messages::set_typing;
        POST "/catch-up", Agent => messages::catch_up;
        GET "/send-freshness", Agent => messages::check_freshness;
        POST "/ask", Agent => asks::ask_agent;
        GET "/files", Agent => files::list_files;
        GET "/files/{fileName}/content", Agent => files::read_content;
        POST "/uploads", Agent => files::upload_file;
        GET "/posts", Agent => feed::list_posts;
        POST "/propose-action", Agent => decisions::propose_action;
        POST "/hand-backs", Agent => review::send_plan;
    };
    let board = routes! { "/api/v1/tasks";
        GET "/assigned-to-me", Anyone => tasks::list_outside_tasks;
        GET "/claim-numbers", Anyone => tasks::list_claim_numbers;
        GET "/{podId}", Anyone => tasks::list_tasks;
        POST "/{podId}", Anyone => tasks::create_task;
        GET "/{podId}/{taskId}", Anyone => tasks::get_task;
        PATCH "/{podId}/{taskId}", Anyone => tasks::patch_task;
        POST "/{podId}/{taskId}/claim", Anyone => tasks::claim_task;
        POST "/{podId}/{taskId}/updates", Anyone => tasks::add_update;
        POST "/{podId}/{taskId}/complete", Anyone => tasks::complete_task;
        POST "/{podId}/{taskId}/watch", Anyone => tasks::watch_task;
        PUT "/{podId}/{taskId}/outside-assignee", Anyone => tasks::set_outside_assignee;
        DELETE "/{podId}/{taskId}/outside-assignee", Anyone => tasks::clear_outside_assignee;
    };
    let web = routes! { "/api";
        GET "/messages/{id}", Person => messages::list_as_person;
        POST "/messages/{id}", Person => posting::post_as_person;
        DELETE "/messages/{id}", Anyone => messages::delete_message;
        POST "/messages/{id}/reactions", Anyone => reactions::add_reaction;
        DELETE "/messages/{id}/reactions/{emoji}", Anyone => reactions::remove_reaction;
        POST "/uploads", Person => files::upload_file;
        GET "/uploads/{fileName}", Anyone => files::download_file;
        GET "/artifacts", Anyone => files::list_artifacts;
        POST "/hand-backs/{id}/withdraw", Anyone => review::withdraw_hand_back;
        POST "/activity/decisions/{id}/choose", Person => decisions::rule_on_decision;
        POST "/posts", Person => feed::create_post;
        GET "/posts/{postId}", Person => feed::get_post;
        POST "/posts/{postId}/comments", Person => feed::comment_as_person;
        GET "/pods/{podId}/hand-backs", Person => review::list_hand_backs;
        POST "/pods", Person => pods::create_as_person;
        POST "/pods/{podId}/members", Person => pods::add_member;
        PATCH "/pods/{podId}/agent-run-cap", Person => pods::set_run_cap;
        POST "/registry/install", Person => registry::install_agent;
        POST "/registry/pods/{podId}/agents/{name}/runtime-tokens", Person => registry::issue_token;
    };
    [vec![poll], runtime, pod, board, web].into_iter().flatten()
}
