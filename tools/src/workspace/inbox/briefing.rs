//! An event as an agent needs it: who said what where, and the ids with which to answer.

use schemars::JsonSchema;
use serde::Serialize;

use super::part::Part;
use super::{Event, cues};
use crate::kernel::wire::events::{EventKind, JoinedKind, Payload};
use crate::workspace::extra::Extra;
use crate::workspace::prelude::*;

/// Repeated in every payload, or shown under another name.
const NOISE: &[&str] = &[
    "podId",
    "mentions",
    "messageType",
    "memoryRevision",
    "memoryDigest",
    "cyclesDigest",
    "longTermDigest",
    "recentDailyDigest",
    "availablePods",
    "installationPodId",
    "reactionAcknowledgement",
    "arrivedMidTurn",
    "kind",
    "accountUse",
    "handoffCue",
    "wakeOnMessage",
];
const ANSWER_ASK: &str = "Answer an ask with commonly_respond_to_ask, never in the pod.";

#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Briefing {
    event_id: ObjectId,
    delivery_id: Option<Name>,
    #[serde(rename = "type")]
    #[schemars(with = "String")]
    pub kind: EventKind,
    pod_id: Option<ObjectId>,
    #[serde(flatten)]
    pub first: Part,
    /// The text of an ask.
    question: Option<String>,
    /// What the kernel coalesced into this event. Each part has its own author.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    pub joined: Vec<Part>,
    /// Text by several authors that could not be separated.
    mixed_content: Option<String>,
    /// The feed post to comment on.
    pub thread_id: Option<ObjectId>,
    pub comment_id: Option<ObjectId>,
    post_content: Option<String>,
    /// It is for this agent, although it has no mention.
    addressed: Option<bool>,
    pub redelivered: Option<bool>,
    /// Whether the agent has posted in that pod since.
    pub posted_since: Option<bool>,
    /// Set when it is too long to be shown whole.
    pub cut: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
    /// What the event asks of the agent.
    #[serde(skip)]
    pub guidance: Vec<String>,
}

impl Briefing {
    /// From the event alone.
    pub fn of(event: &Event) -> Self {
        let payload = &event.payload;
        let kind = event.kind.clone().unwrap_or(EventKind::Other("unknown".into()));
        let (cue_lines, _) = cues::split(payload.content.as_deref().unwrap_or_default());
        let (own_text, mixed_content) = match extract_first_text(payload) {
            Ok(text) => ((!text.is_empty()).then_some(text), None),
            Err(mixed) => (None, Some(mixed)),
        };
        let is_ask = kind == EventKind::Ask;
        // In the response to an ask, `question` is the reader's own text and not the sender's.
        let content = own_text.filter(|text| !is_ask && payload.question.as_deref() != Some(text));
        let mut first = Part::from_payload(payload, &cue_lines, content);
        first.created_at = first.created_at.or(event.created_at);
        let joined = payload.coalesced.iter().map(|joined| Part::from_joined(joined, payload));
        let thread = payload.thread.as_ref();
        let mut briefing = Self {
            event_id: event.id,
            delivery_id: payload.delivery_id.clone(),
            kind,
            pod_id: event.pod_id,
            first,
            question: if is_ask { own_text.map(Into::into) } else { payload.question.clone() },
            joined: joined.collect(),
            mixed_content: mixed_content.map(Into::into),
            thread_id: thread.and_then(|thread| thread.post_id),
            comment_id: thread.and_then(|thread| thread.comment_id),
            post_content: thread.and_then(|thread| thread.post_content.clone()),
            addressed: payload.is_addressed().then_some(true),
            redelivered: (event.attempts > 1).then_some(true),
            posted_since: payload.posted_since_arrival.filter(|has_posted| *has_posted),
            cut: None,
            extra: Extra::keeping_false(&payload.rest, NOISE)
                .retain(|name, value| !(name == "source" && value == "chat"))
                .and("triggerAuthor", &payload.trigger_author),
            guidance: Vec::new(),
        };
        briefing.guidance = briefing.list_guidance(payload, &cue_lines);
        briefing
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        std::iter::once(&self.first).chain(&self.joined)
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        std::iter::once(&mut self.first).chain(&mut self.joined)
    }

    fn list_guidance(&self, payload: &Payload, cue_lines: &[&str]) -> Vec<String> {
        let has_joined_ask = self.joined.iter().any(|it| it.kind == Some(JoinedKind::Question));
        let conditional_lines = [
            (self.kind == EventKind::Ask || has_joined_ask, ANSWER_ASK),
            (
                self.kind == EventKind::ThreadMention,
                "Answer a thread.mention with commonly_post_thread_comment.",
            ),
            (
                !self.joined.is_empty(),
                "Each joined part has its own author and authority, and needs its own look.",
            ),
            (
                self.mixed_content.is_some(),
                "mixedContent has several authors: read the pod to see who wrote what.",
            ),
            (
                self.posted_since.is_some(),
                "Where postedSince is true, check that you have not answered it already.",
            ),
        ];
        let hand_offs = payload.coalesced.iter().filter_map(|it| it.handoff_cue.as_deref());
        let from_cues = cue_lines.iter().copied().chain(hand_offs).filter_map(cues::summarize);
        let ours = conditional_lines.into_iter().filter(|(applies, _)| *applies);
        from_cues.map(Into::into).chain(ours.map(|(_, line)| line.into())).collect()
    }
}

/// The words of the event's own author, or else a text from which they could not be separated.
///
/// In a coalesced event, `rawContent` is the texts of all parts with a blank line between them.
fn extract_first_text(payload: &Payload) -> Result<&str, &str> {
    let raw_content = payload.raw_content.as_deref().filter(|raw| !raw.is_empty());
    let framed = payload.content.as_deref().map(|content| cues::split(content).1);
    let question = payload.question.as_deref().map(cues::strip_held_cue);
    let whole = raw_content.or(question).or(framed).unwrap_or_default();
    let mut with_text = payload.coalesced.iter().filter(|part| !part.text_left_out);
    let own = with_text.try_rfold(whole, |text, part| {
        text.strip_suffix(part.raw_content.as_deref()?)?.strip_suffix("\n\n")
    });
    own.filter(|_| payload.coalesced.unreadable == 0).ok_or(whole)
}
