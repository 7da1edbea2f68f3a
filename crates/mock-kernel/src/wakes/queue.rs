//! Adds events to inboxes, and coalesces mentions.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::HeldWake;
use crate::state::{Event, EventStatus, KernelState, PodIndex, Trigger, UserIndex};

const MAX_COALESCED: usize = 8;
/// How long a pending mention can be joined by another.
const COALESCE_WINDOW: SignedDuration = SignedDuration::from_mins(10);
/// Past this length, an inbox drops its oldest event if that is a digest or is closed.
const MAX_INBOX_LENGTH: usize = 512;

pub struct NewEvent {
    pub target: UserIndex,
    pub kind: &'static str,
    pub is_digest: bool,
    /// Whether the wake limits apply if an agent raises it.
    pub is_limited: bool,
    pub trigger: Arc<Trigger>,
    pub payload: Arc<Value>,
}

impl NewEvent {
    pub fn new(
        target: UserIndex,
        kind: &'static str,
        trigger: &Arc<Trigger>,
        payload: Arc<Value>,
    ) -> Self {
        Self { target, kind, is_digest: false, is_limited: true, trigger: trigger.clone(), payload }
    }

    pub fn new_digest(target: UserIndex, trigger: &Arc<Trigger>, payload: Arc<Value>) -> Self {
        let wake = Self::new(target, "message.posted", trigger, payload);
        Self { is_digest: true, is_limited: false, ..wake }
    }
}

impl KernelState {
    /// Enqueues the events of one action by `sender`, and returns the wakes that a limit held.
    /// A person's action resets the pod's limits, and releases its held wakes.
    pub fn enqueue_events(
        &mut self,
        pod: PodIndex,
        sender: UserIndex,
        events: Vec<NewEvent>,
    ) -> Vec<HeldWake> {
        let is_person = !self[sender].is_agent();
        let mut held_wakes = Vec::new();
        let mut reset_pods = Vec::from_iter(is_person.then_some(pod));
        for event in events {
            if !event.is_digest && self[event.target].owner == Some(sender) {
                reset_pods.extend(self.list_pods_of(event.target).filter(|dm| self[*dm].is_dm()));
            }
            let is_limited = event.is_limited && !is_person;
            let held = is_limited.then(|| self.admit_wake(pod, sender, event.target)).flatten();
            self.enqueue_event(pod, event, held.as_ref());
            held_wakes.extend(held);
        }
        for pod in reset_pods {
            self.reset_wake_limits(pod);
        }
        held_wakes
    }

    pub fn enqueue_event(&mut self, pod: PodIndex, mut new: NewEvent, held: Option<&HeldWake>) {
        let is_mention = new.kind == "chat.mention" && new.trigger.get_message_id().is_some();
        if is_mention && held.is_none() && self.coalesce_mention(pod, &mut new) {
            return;
        }
        let now = self.get_time();
        let event = Event {
            sequence: self.generate_sequence(),
            pod,
            kind: new.kind,
            is_digest: new.is_digest,
            status: if held.is_some() { EventStatus::Held } else { EventStatus::Pending },
            attempts: 0,
            created_at: now,
            updated_at: now,
            delivery_id: None,
            outcome: None,
            digest_watermark: 0,
            held_until: held.map(|held| held.until),
            held_since: None,
            trigger: new.trigger,
            coalesced: Vec::new(),
            payload: new.payload,
        };
        let inbox = &mut self[new.target].inbox;
        if inbox.events.len() >= MAX_INBOX_LENGTH {
            inbox.events.pop_front_if(|oldest| {
                oldest.is_digest || !(oldest.is_open() || oldest.status == EventStatus::Held)
            });
        }
        inbox.events.push_back(event);
        if !new.is_digest {
            inbox.signal.notify_waiters();
        }
    }

    /// Joins `new` to a pending mention and returns true, or else marks it if a turn is running.
    fn coalesce_mention(&mut self, pod: PodIndex, new: &mut NewEvent) -> bool {
        let sender = new.trigger.author;
        let get_principal = |user: UserIndex| self[user].owner.unwrap_or(user);
        let is_same_thread = |event: &Event| {
            (event.pod, event.kind) == (pod, new.kind)
                && event.trigger.get_message_id().is_some()
                && event.trigger.get_thread_root() == new.trigger.get_thread_root()
        };
        let is_same_principal =
            |event: &Event| get_principal(event.trigger.author) == get_principal(sender);
        let is_joinable = |event: &Event| {
            (event.status, event.attempts) == (EventStatus::Pending, 0)
                && is_same_thread(event)
                && is_same_principal(event)
                // A person's words never follow those of their agent.
                && (self[sender].is_agent() || !self[event.trigger.author].is_agent())
                && event.coalesced.len() < MAX_COALESCED
                && self.is_within(event.created_at, COALESCE_WINDOW)
        };
        if let Some(index) = self[new.target].inbox.events.iter().rposition(is_joinable) {
            self[new.target].inbox.events[index].coalesced.push(new.trigger.clone());
            return true;
        }
        let running = self.list_running(pod, new.target).find(|event| is_same_thread(event));
        if let Some(running) = running {
            let marker = match is_same_principal(running) {
                true => "This message reached you".into(),
                false => format!("@{} wrote this", self[sender].username),
            };
            let payload = Arc::make_mut(&mut new.payload);
            let content = payload["content"].as_str().unwrap_or_default();
            let cue =
                format!("[{marker} while your earlier turn was running. Do not answer twice.]");
            payload["content"] = format!("{cue}\n{content}").into();
            payload["arrivedMidTurn"] =
                json!({ "eventId": running.get_id(), "messageId": running.payload["messageId"] });
        }
        false
    }
}
