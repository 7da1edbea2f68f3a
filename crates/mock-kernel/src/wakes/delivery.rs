//! Delivers events, and requeues those whose lease has expired.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::cues;
use crate::response::merge_fields;
use crate::state::{Event, EventStatus, KernelState, PodIndex, Subject, Trigger, UserIndex};
use crate::text::format_time;

/// How long a delivered event counts as a running turn, unless it is renewed.
const LEASE: SignedDuration = SignedDuration::from_mins(10);
/// How long an acknowledged event still counts when a post's thread is inferred.
const ACK_GRACE_PERIOD: SignedDuration = SignedDuration::from_secs(5);
const MAX_REQUEUE_ATTEMPTS: u32 = 3;

impl KernelState {
    /// Does for one inbox what the real kernel's scheduled jobs do.
    pub fn run_timers(&mut self, agent: UserIndex) {
        let now = self.get_time();
        let inbox = &mut self[agent].inbox;
        let mut due_pods = Vec::new();
        for event in &mut inbox.events {
            match event.status {
                EventStatus::Delivered if now.duration_since(event.updated_at) >= LEASE => {
                    let can_retry = event.attempts < MAX_REQUEUE_ATTEMPTS;
                    event.end_delivery(if can_retry {
                        EventStatus::Pending
                    } else {
                        EventStatus::Failed
                    });
                    inbox.signal.notify_waiters();
                }
                EventStatus::Held if event.held_until <= Some(now) => due_pods.push(event.pod),
                _ => {}
            }
        }
        for pod in due_pods {
            self.release_held_wakes(pod, agent);
        }
    }

    pub fn list_wakes(&self, pod: PodIndex, agent: UserIndex) -> impl Iterator<Item = &Event> {
        self[agent].inbox.events.iter().filter(move |event| event.pod == pod && !event.is_digest)
    }

    pub(super) fn list_running(
        &self,
        pod: PodIndex,
        agent: UserIndex,
    ) -> impl Iterator<Item = &Event> {
        self.list_wakes(pod, agent).filter(|event| event.status == EventStatus::Delivered)
    }

    /// The wakes that are open, or were acknowledged within the lease without an outcome.
    pub fn list_unanswered(&self, pod: PodIndex, agent: UserIndex) -> impl Iterator<Item = &Event> {
        self.list_wakes(pod, agent).filter(|event| {
            let has_no_outcome = matches!(event.outcome.as_deref(), None | Some("acknowledged"));
            let is_recent = self.is_within(event.updated_at, LEASE);
            event.is_open() || (event.status == EventStatus::Acked && has_no_outcome && is_recent)
        })
    }

    /// The thread for a post that names none, if every running turn has the same one.
    pub fn infer_thread(&self, pod: PodIndex, agent: UserIndex) -> Option<u64> {
        let get_thread = |event: &Event| {
            let starts_thread = event.kind == "chat.mention" && event.coalesced.is_empty();
            let own_id = event.trigger.get_message_id().filter(|_| starts_thread);
            event.trigger.get_thread_root().or(own_id)
        };
        let root = get_thread(self.list_running(pod, agent).next()?)?;
        let just_acked = self.list_wakes(pod, agent).filter(|event| {
            event.status == EventStatus::Acked && self.is_within(event.updated_at, ACK_GRACE_PERIOD)
        });
        let mut turns = self.list_running(pod, agent).chain(just_acked);
        let is_unambiguous = turns.all(|event| get_thread(event) == Some(root));
        let root = self[pod].find_message(root)?.get_thread();
        (is_unambiguous && !self[pod].is_dm()).then_some(root)
    }

    /// Marks the event at `index` as delivered, and returns its row.
    pub fn deliver_event(&mut self, agent: UserIndex, index: usize) -> Value {
        let now = self.get_time();
        let delivery_id = format!("{:032x}", self.generate_sequence());
        let event = &mut self[agent].inbox.events[index];
        event.status = EventStatus::Delivered;
        event.updated_at = now;
        event.delivery_id = Some(delivery_id);
        event.attempts += u32::from(!event.is_digest);
        let event = &self[agent].inbox.events[index];
        json!({
            "_id": event.get_id(), "type": event.kind, "podId": self[event.pod].id,
            "agentName": self[agent].name, "instanceId": self[agent].instance,
            "payload": self.render_payload(agent, event), "status": "delivered",
            "deliveryMode": if event.is_digest { "digest" } else { "wake" },
            "attempts": event.attempts, "deliveryNonce": event.delivery_id,
            "createdAt": format_time(event.created_at), "deliveredAt": format_time(now),
        })
    }

    fn render_payload(&self, agent: UserIndex, event: &Event) -> Value {
        let mut payload = Value::clone(&event.payload);
        if event.held_since.is_some() || !event.coalesced.is_empty() {
            self.append_coalesced(event, &mut payload);
        }
        let newest_id = event.list_triggers().filter_map(Trigger::get_message_id).max();
        let has_posted_since = newest_id.is_some_and(|id| {
            let messages = self[event.pod].messages.iter().rev();
            messages.take_while(|message| message.id > id).any(|message| message.author == agent)
        });
        if has_posted_since && !event.is_digest && payload["arrivedMidTurn"].is_null() {
            let content = payload["content"].as_str().unwrap_or_default();
            payload["content"] = format!("{}\n{content}", cues::POSTED_SINCE).into();
            payload["postedSinceArrival"] = true.into();
        }
        payload["deliveryId"] = json!(event.delivery_id);
        payload["accountUse"] = self.render_account_use(agent, event);
        payload
    }

    fn render_account_use(&self, agent: UserIndex, event: &Event) -> Value {
        let owner = &self[self[agent].owner.unwrap_or(agent)];
        let pod = &self[event.pod];
        let mut requesters: Vec<_> =
            event.list_triggers().map(|part| &self[part.author].id).collect();
        requesters.dedup();
        let kind = if self[event.trigger.author].is_agent() { "agent" } else { "human" };
        json!({
            "v": 1, "ownerUserId": owner.id, "ownerName": owner.get_label(),
            "pod": merge_fields(json!({ "type": pod.kind }), pod.render_visibility()),
            "requesterSharesTeamPod": null, "requesterUserIds": requesters, "requesterKind": kind,
        })
    }

    /// `content` gets each part with its author. `rawContent` gets only the texts.
    fn append_coalesced(&self, event: &Event, payload: &mut Value) {
        let mut paragraphs = Vec::from_iter(event.held_since.map(|since| {
            let minute = format_time(since)[..16].replace('T', " ");
            format!("[This has waited since {minute} UTC, because of a wake limit.]")
        }));
        let lead_text = payload["content"].as_str().or(payload["question"].as_str());
        paragraphs.push(lead_text.unwrap_or_default().into());
        let only_messages = event.coalesced.iter().all(|part| part.get_message_id().is_some());
        paragraphs.extend(match (event.coalesced.len(), only_messages) {
            (0, _) => None,
            (1, true) => Some("[One more message for you here is part of this turn.]".into()),
            (count, true) => Some(format!("[{count} more messages for you here follow.]")),
            (1, false) => Some("[One more thing was waiting for you here.]".into()),
            (count, false) => Some(format!("[{count} more things were waiting for you here.]")),
        });
        for part in &event.coalesced {
            let handle = &self[part.author].username;
            let heading = match &part.subject {
                Subject::Message { id, .. } => format!("[From @{handle}, message {id}]\n"),
                Subject::Ask { request_id } => format!(
                    "[@{handle} asks you privately. Use commonly_respond_to_ask with requestId {}.]\n",
                    json!(request_id)
                ),
                Subject::Task { .. } | Subject::Other => "[On the task board] ".into(),
            };
            paragraphs.push(heading + &part.text);
        }
        payload["content"] = paragraphs.join("\n\n").into();
        if payload["question"].is_string() {
            payload["question"] = payload["content"].clone();
        }
        if let Some(since) = event.held_since {
            payload["heldSince"] = format_time(since).into();
        }
        if !event.coalesced.is_empty() {
            let texts: Vec<_> = event.list_triggers().map(|part| part.text.as_str()).collect();
            payload["rawContent"] = texts.join("\n\n").into();
            let parts = event.coalesced.iter().map(|part| self.render_part(&event.trigger, part));
            payload["coalesced"] = parts.collect();
        }
    }

    fn render_part(&self, lead: &Trigger, part: &Trigger) -> Value {
        let mut entry = match &part.subject {
            Subject::Message { id, .. } => json!({ "messageId": id.to_string() }),
            Subject::Ask { request_id } => {
                json!({ "kind": "question", "requestId": request_id, "notAnAsk": true })
            }
            Subject::Task { task_id } => {
                json!({ "kind": "task", "taskId": task_id, "notAnAsk": true })
            }
            Subject::Other => json!({}),
        };
        if part.get_message_id().is_some() && part.get_thread_root() != lead.get_thread_root() {
            entry["threadRootId"] = json!(part.get_thread_root());
        }
        let author = &self[part.author];
        let fields = json!({
            "userId": author.id, "username": author.username, "rawContent": part.text,
            "createdAt": format_time(part.created_at),
        });
        merge_fields(entry, fields)
    }
}
