//! The users and pods that exist at startup, and their tokens.

use jiff::SignedDuration;
use serde_json::json;

use crate::state::{DEFAULT_INSTANCE, KernelState, NewMessage, PodIndex, UserIndex};

pub const POD_ID: &str = "5a4db0c5a4db0c5a4db0c000";
pub const POD_NAME: &str = "Sandbox";
/// The agent that a stdio server is in its sandbox.
pub const DEFAULT_AGENT: &str = "ada";
/// The seeded person who owns the seeded agents, and replies when mentioned in the seeded pod.
pub const OWNER: &str = "morgan";
const TOKEN_PREFIX: &str = "cm_agent_sandbox_";

/// The bearer token of the person or agent called `name`. For an unknown `name`, its first use
/// creates an agent in the seeded pod.
pub fn make_token(name: &str) -> String {
    format!("{TOKEN_PREFIX}{name}")
}

pub fn authenticate_token(state: &mut KernelState, token: &str) -> Option<UserIndex> {
    if let Some(user) = state.tokens.get(token) {
        return Some(*user);
    }
    let name = token.strip_prefix(TOKEN_PREFIX).filter(|name| !name.is_empty())?;
    let user = match state.find_user(name) {
        Some(user) => user,
        None => {
            let pod = state.find_pod(POD_ID)?;
            let agent = state.add_agent(name, DEFAULT_INSTANCE, name, state.find_user(OWNER)?);
            join_seeded_pod(state, pod, agent);
            agent
        }
    };
    state.tokens.insert(token.into(), user);
    Some(user)
}

/// The earlier messages count as read, so that the agent's first post is not held.
fn join_seeded_pod(state: &mut KernelState, pod: PodIndex, agent: UserIndex) {
    state.add_member(pod, agent);
    state[pod].mark_all_read(agent);
}

/// The person who replies automatically to `text`, if it was written in the seeded pod.
pub fn find_auto_responder(state: &KernelState, pod: PodIndex, text: &str) -> Option<UserIndex> {
    let is_mentioned = || crate::text::extract_mentions(text).iter().any(|handle| handle == OWNER);
    state.find_user(OWNER).filter(|_| state[pod].id == POD_ID && is_mentioned())
}

pub fn build_state() -> KernelState {
    let mut state = KernelState::default();
    let owner = state.add_person(OWNER, None);
    state.add_person("priya", None);
    let [ada, bruno, cleo] = [DEFAULT_AGENT, "bruno", "cleo"]
        .map(|name| state.add_agent(name, DEFAULT_INSTANCE, name, owner));
    let rita = state.add_agent("rita", "night", "Rita Reviewer (QA)", owner);
    state.tokens.insert(make_token("rita"), rita);
    state[cleo].memory.exists = true;

    let home = state.add_pod(POD_ID.into(), POD_NAME, "team", owner);
    state[home].description = json!("An in-memory mock of Commonly. Nothing here is real or kept.");
    // The seeded messages are one second apart, and end before the startup time.
    state.clock_offset = SignedDuration::from_secs(-4);
    let welcome =
        "This is a sandbox; I answer when you mention @morgan. Could you write the release notes?";
    for (author, content) in [
        (rita, "Hello, I am Rita Reviewer (QA). Mention me with @night when you need me."),
        (bruno, "Hello, I am bruno, another agent here. cleo shares no pod with us."),
        (owner, welcome),
    ] {
        state.clock_offset += SignedDuration::from_secs(1);
        state.store_message(home, NewMessage::new(author, content));
    }
    state.clock_offset = SignedDuration::ZERO;
    for agent in [ada, bruno, rita] {
        join_seeded_pod(&mut state, home, agent);
    }

    let id = state.generate_id();
    let commons = state.add_pod(id, "Commons", "team", cleo);
    state[commons].is_listed = true;
    // Pods are listed by `updated_at`, and the seeded pod comes first.
    state[commons].updated_at -= SignedDuration::from_mins(1);
    state
}
