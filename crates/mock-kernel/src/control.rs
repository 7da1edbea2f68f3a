//! Starts a mock kernel, and controls it from a test.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::routes;
use crate::server::{RequestStats, Server, lock};
use crate::state::{
    DEFAULT_INSTANCE, EventStatus, KernelState, MemoryAccess, NewMessage, PodIndex, UserIndex,
};

pub struct Options {
    /// Requests a minute for each token under `/api/agents/runtime`. `None` disables the limit.
    pub rate_limit: Option<u32>,
    /// The delay before each request is handled.
    pub latency: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self { rate_limit: Some(120), latency: Duration::ZERO }
    }
}

/// A message for [`MockKernel::seed_messages`].
pub struct SeedMessage<'a> {
    pub author: &'a str,
    pub content: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Copy, Debug)]
pub struct EventInfo {
    pub status: EventStatus,
    pub attempts: u32,
}

/// A running mock kernel. It serves until its Tokio runtime shuts down.
///
/// Methods take usernames and pod ids, and return `None` if one is unknown.
#[derive(Clone)]
pub struct MockKernel {
    /// The base URL, without a trailing slash.
    pub url: String,
    server: Arc<Server>,
}

impl MockKernel {
    /// Listens on a free loopback port.
    pub async fn start(options: Options) -> io::Result<Self> {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = Server::new(&options);
        tokio::spawn(axum::serve(listener, server.clone().build_router()).into_future());
        Ok(Self { url, server })
    }

    /// Moves the clock forward, which expires leases, holds and rate limit windows.
    pub fn advance_clock(&self, duration: SignedDuration) {
        let mut state = lock(&self.server.state);
        state.clock_offset += duration;
        for user in state.list_users() {
            state.run_timers(user);
        }
    }

    /// While `is_stalled`, a poll takes its events but does not respond.
    pub fn stall_polls(&self, is_stalled: bool) {
        self.server.polls_stalled.send_replace(is_stalled);
    }

    pub fn get_stats(&self) -> RequestStats {
        *lock(&self.server.stats)
    }

    /// Returns the counters, and resets them.
    pub fn take_stats(&self) -> RequestStats {
        let mut stats = lock(&self.server.stats);
        let reset = RequestStats { concurrency: stats.concurrency, ..RequestStats::default() };
        std::mem::replace(&mut stats, reset)
    }

    /// Removes the seeded users and pods, so that a test can add its own.
    pub fn clear_state(&self) {
        *lock(&self.server.state) = KernelState::default();
    }

    pub fn add_person(&self, username: &str, display_name: &str) {
        lock(&self.server.state).add_person(username, Some(display_name));
    }

    /// Adds an agent whose `messageWake` is `mentions`.
    pub fn add_agent(&self, name: &str, label: &str, owner: &str) -> Option<()> {
        self.with_user(owner, |state, owner| {
            let agent = state.add_agent(name, DEFAULT_INSTANCE, label, owner);
            state[agent].wakes_on_message = false;
        })
    }

    /// Accepts `token` for a user, in addition to the one from [`crate::make_token`].
    pub fn add_token(&self, username: &str, token: &str) -> Option<()> {
        self.with_user(username, |state, user| {
            state.tokens.insert(token.into(), user);
        })
    }

    /// Adds a team pod, whose creator is the first of `members`.
    pub fn add_pod(&self, id: &str, name: &str, members: &[&str]) -> Option<()> {
        let mut state = lock(&self.server.state);
        let members: Vec<_> = members.iter().map(|name| state.find_user(name)).collect();
        let pod = state.add_pod(id.into(), name, "team", (*members.first()?)?);
        for member in members {
            state.add_member(pod, member?);
        }
        Some(())
    }

    /// Posts past every check, raises the message's events, and returns its id.
    /// Its timestamp is later than that of every earlier message.
    pub fn post_message(
        &self,
        author: &str,
        pod_id: &str,
        content: &str,
        thread_root: Option<u64>,
    ) -> Option<u64> {
        self.with_member(author, pod_id, |state, author, pod| {
            state.clock_offset += SignedDuration::from_millis(1);
            let message = NewMessage { thread_root, ..NewMessage::new(author, content) };
            let message = state.store_message(pod, message);
            state.raise_message_events(pod, &message);
            state.clock_offset += SignedDuration::from_millis(1);
            message.id
        })
    }

    /// Appends history, oldest first. It raises no event, and every member has read it.
    pub fn seed_messages<'a>(
        &self,
        pod_id: &str,
        messages: impl IntoIterator<Item = SeedMessage<'a>>,
    ) -> Option<()> {
        let mut state = lock(&self.server.state);
        let pod = state.find_pod(pod_id)?;
        for message in messages {
            let author = state.find_user(message.author)?;
            let new_message = NewMessage::new(author, &message.content);
            state.store_message_at(pod, new_message, message.created_at);
        }
        for member in state[pod].members.clone() {
            state[pod].mark_all_read(member);
        }
        Some(())
    }

    /// Uploads a text file, and returns its stored name.
    pub fn seed_file(
        &self,
        uploader: &str,
        pod_id: &str,
        name: &str,
        text: &str,
    ) -> Option<String> {
        self.with_member(uploader, pod_id, |state, uploader, pod| {
            let bytes = text.to_owned().into();
            let upload = crate::request::Upload {
                name: name.into(),
                content_type: "text/plain".into(),
                bytes,
            };
            routes::store_file(state, pod, uploader, &upload)
        })
    }

    pub fn get_user_id(&self, username: &str) -> Option<String> {
        self.with_user(username, |state, user| state[user].id.clone())
    }

    pub fn set_memory_access(&self, agent: &str, access: MemoryAccess) -> Option<()> {
        self.with_user(agent, |state, agent| state[agent].memory.access = access)
    }

    /// The rows that `reader` would get for the pod's messages. Nothing is marked as read.
    pub fn list_messages(&self, reader: &str, pod_id: &str) -> Option<Vec<Value>> {
        self.with_member(reader, pod_id, |state, reader, pod| {
            let messages = state[pod].messages.iter();
            messages.map(|message| routes::render_message(state, pod, message, reader)).collect()
        })
    }

    /// The ids of the messages that hold the agent's next post.
    pub fn list_unread(&self, agent: &str, pod_id: &str) -> Option<Vec<u64>> {
        self.with_member(agent, pod_id, |state, agent, pod| {
            state[pod].list_unread(agent).map(|message| message.id).collect()
        })
    }

    /// The agent's event that carries the message with `message_id`.
    pub fn find_event(&self, agent: &str, message_id: u64) -> Option<EventInfo> {
        self.with_user(agent, |state, agent| {
            let mut events = state[agent].inbox.events.iter();
            let event = events.find(|event| event.carries_message(message_id))?;
            Some(EventInfo { status: event.status, attempts: event.attempts })
        })?
    }

    fn with_user<T>(
        &self,
        username: &str,
        action: impl FnOnce(&mut KernelState, UserIndex) -> T,
    ) -> Option<T> {
        let mut state = lock(&self.server.state);
        let user = state.find_user(username)?;
        Some(action(&mut state, user))
    }

    fn with_member<T>(
        &self,
        username: &str,
        pod_id: &str,
        action: impl FnOnce(&mut KernelState, UserIndex, PodIndex) -> T,
    ) -> Option<T> {
        self.with_user(username, |state, user| {
            let pod = state.find_pod(pod_id)?;
            Some(action(state, user, pod))
        })?
    }
}
