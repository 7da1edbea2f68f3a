//! Limits on how often agents wake each other. A wake past a limit is held, not dropped.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::state::{Event, EventStatus, KernelState, PodIndex, Subject, UserIndex, WakeRecord};
use crate::text::format_time;

const WINDOW: SignedDuration = SignedDuration::from_mins(5);
const MAX_PER_PAIR: usize = 4;
const MAX_PER_POD: usize = 12;
const DM_WINDOW: SignedDuration = SignedDuration::from_mins(30);
const MAX_PER_DM: usize = 7;

pub struct HeldWake {
    pod: PodIndex,
    target: UserIndex,
    /// `pair` or `pod`.
    limit: &'static str,
    pub(super) until: Timestamp,
}

impl KernelState {
    /// Counts a wake of `target` by the agent `sender`, or returns the limit that holds it.
    pub(super) fn admit_wake(
        &mut self,
        pod: PodIndex,
        sender: UserIndex,
        target: UserIndex,
    ) -> Option<HeldWake> {
        let now = self.get_time();
        let is_dm = self[pod].is_dm();
        let wakes = &mut self[pod].agent_wakes;
        wakes.retain(|wake| now.duration_since(wake.time) < DM_WINDOW);
        let recent = wakes.iter().filter(|wake| now.duration_since(wake.time) < WINDOW);
        let by_pair = recent.clone().filter(|wake| (wake.sender, wake.target) == (sender, target));
        let limit = if by_pair.count() >= MAX_PER_PAIR {
            "pair"
        } else if recent.count() >= MAX_PER_POD || (is_dm && wakes.len() >= MAX_PER_DM) {
            "pod"
        } else {
            wakes.push(WakeRecord { sender, target, time: now });
            return None;
        };
        Some(HeldWake { pod, target, limit, until: now + WINDOW })
    }

    pub(super) fn reset_wake_limits(&mut self, pod: PodIndex) {
        self[pod].agent_wakes.clear();
        for agent in self.list_agents(pod).collect::<Vec<_>>() {
            self.release_held_wakes(pod, agent);
        }
    }

    /// Makes one pending event of all the wakes that are held for `agent` in `pod`.
    pub(super) fn release_held_wakes(&mut self, pod: PodIndex, agent: UserIndex) {
        let is_held = |event: &Event| event.pod == pod && event.status == EventStatus::Held;
        if !self[agent].inbox.events.iter().any(is_held) {
            return;
        }
        let events = std::mem::take(&mut self[agent].inbox.events);
        let (mut held, others): (Vec<_>, Vec<_>) = events.into_iter().partition(is_held);
        self[agent].inbox.events = others.into();
        held.retain(|event| {
            event.trigger.get_message_id().is_none_or(|id| self[pod].find_message(id).is_some())
        });
        let held_since = held.first().map(|event| event.created_at);
        held.sort_by_key(|event| match event.trigger.subject {
            Subject::Message { .. } => usize::from(event.kind == "message.posted"),
            Subject::Task { .. } | Subject::Other => 2,
            Subject::Ask { .. } => 3,
        });
        let mut held = held.into_iter();
        let Some(mut lead) = held.next() else { return };
        let now = self.get_time();
        lead.coalesced = held.map(|event| event.trigger).collect();
        lead.status = EventStatus::Pending;
        lead.created_at = now;
        lead.held_since = held_since;
        let record = WakeRecord { sender: lead.trigger.author, target: agent, time: now };
        self[pod].agent_wakes.push(record);
        self[agent].inbox.events.push_back(lead);
        self[agent].inbox.signal.notify_waiters();
    }

    pub fn render_held_notice(&self, held: &HeldWake) -> Value {
        let target = &self[held.target];
        let handle = target.get_board_name();
        let until = format_time(held.until);
        let message = format!(
            "@{handle} was not woken: the {} wake limit is reached. The wake is saved until about \
             {} UTC, or until a person writes. Do not resend it.",
            held.limit,
            &until[11..16]
        );
        let mut notice = json!({
            "code": "WAKE_HELD", "handle": handle, "agentName": target.name,
            "instanceId": target.instance, "limit": held.limit, "until": until, "message": message,
        });
        if self[held.pod].is_dm() {
            notice["privateChat"] = true.into();
        }
        notice
    }
}
