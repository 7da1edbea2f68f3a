//! The kinds of event that the extension offers, and what each carries.

use commonly_tools::inbox::Event;
use serde_json::{Map, Value, json};

use crate::wake::frame;
use crate::wake::way::{Wake, is_mention};

const LONGEST_EXCERPT: usize = 280;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
pub enum Kind {
    #[strum(serialize = "commonly.mention")]
    Mention,
    #[strum(serialize = "commonly.task_assigned")]
    TaskAssigned,
}

impl Kind {
    pub fn of(event: &Event) -> Option<Self> {
        if unnamed(event, "boardWake") == true {
            return (unnamed(event, "wakeReason") == "assignee").then_some(Self::TaskAssigned);
        }
        is_mention(event).then_some(Self::Mention)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Mention => &[
                "podId",
                "messageId",
                "threadRootId",
                "senderId",
                "senderName",
                "eventType",
                "excerpt",
            ],
            Self::TaskAssigned => &["podId", "taskId", "taskKind", "excerpt"],
        }
    }

    pub fn listing(self) -> Value {
        let what = match self {
            Self::Mention => {
                "This agent was mentioned. Post in podId with replyToMessageId messageId, or else"
            }
            Self::TaskAssigned => "A task was assigned to this agent. Read the board, and then",
        };
        let advice = format!("{what} pass the eventId to commonly_checkpoint_event.");
        let text = |field: &&str| (field.to_string(), json!({ "type": "string" }));
        let properties: Map<_, _> = self.fields().iter().map(text).collect();
        json!({
            "name": self.name(),
            "description": format!("{advice} {}", frame::AUTHORITY),
            "delivery": ["push"],
            "inputSchema": { "type": "object", "properties": {}, "additionalProperties": false },
            "payloadSchema": {
                "type": "object", "properties": properties, "required": self.fields(),
            },
        })
    }

    /// Every field is a string, which is empty where the event lacks it.
    pub fn data(self, Wake { event, briefing }: &Wake) -> Map<String, Value> {
        let words = frame::defused(frame::get_text(&briefing.first));
        let words = match briefing.joined.len() {
            0 => words,
            count => format!("(and {count} more, in the pod) {words}"),
        };
        let excerpt = words.split_whitespace().collect::<Vec<_>>().join(" ");
        let known = json!({
            "podId": event.pod_id,
            "messageId": event.payload.message_id.as_deref(),
            "threadRootId": event.payload.thread_root_id.as_deref(),
            "senderId": event.payload.user_id,
            "senderName": event.payload.username.as_deref().map(frame::shorten_name),
            "eventType": briefing.kind,
            "taskId": unnamed(event, "taskId"),
            "taskKind": unnamed(event, "taskKind"),
            "excerpt": excerpt.chars().take(LONGEST_EXCERPT).collect::<String>(),
        });
        let text = |field: &str| known[field].as_str().unwrap_or_default().into();
        self.fields().iter().map(|field| (field.to_string(), text(field))).collect()
    }
}

/// A field of the payload that the wire type passes on unread.
fn unnamed(event: &Event, name: &str) -> Value {
    let field = event.payload.rest.fields().find(|(other, _)| *other == name);
    field.and_then(|(_, json)| serde_json::from_str(json).ok()).unwrap_or_default()
}
