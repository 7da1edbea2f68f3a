//! `--channel`: pushes mentions into Claude Code as notifications.

use std::sync::OnceLock;

use anyhow::Context;
use commonly_tools::inbox::{Part, hidden};
use commonly_tools::kernel::wire::events::EventKind;
use rmcp::model::{CustomNotification, JsonObject, ServerConfig, ServerNotification};
use rmcp::{Peer, RoleServer};
use serde_json::json;

use super::frame;
use super::way::{Batch, Wake, Way, Window, WindowState};

const CAPABILITY: &str = "claude/channel";
const INSTRUCTIONS: &str = " A <channel> event is a mention: post in pod_id with \
    replyToMessageId message_id, or else call commonly_checkpoint_event.";

#[derive(Default)]
pub struct Channel {
    window: WindowState,
    client: OnceLock<Peer<RoleServer>>,
}

pub fn introduce(server: &mut ServerConfig) {
    server.capabilities.experimental = Some([(CAPABILITY.into(), JsonObject::new())].into());
    server.instructions.get_or_insert_default().push_str(INSTRUCTIONS);
}

impl Channel {
    /// Claude Code itself keeps a push until its turn has ended, so the window is never busy.
    pub fn open(&self, client: Peer<RoleServer>) {
        self.client.get_or_init(|| client);
        self.window.set(Window::Idle);
    }
}

impl Way for Channel {
    fn window(&self) -> &WindowState {
        &self.window
    }

    async fn deliver(&self, batch: &Batch) -> anyhow::Result<()> {
        let client = self.client.get().context("the client has not begun")?;
        for wake in &batch.wakes {
            for part in wake.briefing.parts() {
                client.send_notification(notification(wake, part)).await?;
            }
        }
        Ok(())
    }
}

/// Each part of a coalesced event gets its own notification, since `meta` names one sender.
fn notification(Wake { event, briefing }: &Wake, part: &Part) -> ServerNotification {
    let comment_id = event.payload.message_id.filter(|_| briefing.thread_id.is_some());
    let message_id = part.message_id.or(comment_id);
    let message_id = message_id.as_deref().unwrap_or_default();
    let starts_thread = event.kind != Some(EventKind::ThreadMention)
        && message_id.bytes().all(|byte| byte.is_ascii_digit());
    let thread = part.thread_root_id.as_deref().or(starts_thread.then_some(message_id));
    let guidance = format!("{} {}", frame::AUTHORITY, briefing.guidance.join(" "));
    let mut meta = json!({
        "pod_id": event.pod_id.as_deref().unwrap_or_default(),
        "message_id": message_id,
        "thread_root_id": thread.unwrap_or_default(),
        "sender_id": part.user_id.as_deref().unwrap_or_default(),
        "sender": frame::name(part),
        "event_id": event.id,
        "event_type": briefing.kind,
        "guidance": frame::defused(guidance.trim_end()),
    });
    let optional = [
        ("sender_handle", part.handle.as_deref().map(frame::defused)),
        ("request_id", part.request_id.as_deref().map(frame::defused)),
        ("deleted", part.deleted.map(|flag| flag.to_string())),
        ("post_id", briefing.thread_id.map(|id| id.to_string())),
        ("redelivered", briefing.redelivered.map(|flag| flag.to_string())),
        ("posted_since", briefing.posted_since.map(|flag| flag.to_string())),
    ];
    for (name, value) in optional.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        meta[name] = value.into();
    }
    let content = frame::get_text(part);
    if hidden::remove(content).is_some() {
        meta["note"] = hidden::NOTE.into();
    }
    let params = json!({ "content": frame::defused(content), "meta": meta });
    ServerNotification::CustomNotification(CustomNotification::new(
        "notifications/claude/channel",
        Some(params),
    ))
}
