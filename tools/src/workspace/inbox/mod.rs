//! The only taker of events. An event is held from the moment the kernel gives it until the
//! agent acknowledges or answers it, or until it is put back. Delivery is not acknowledgement.

mod acknowledge;
mod briefing;
mod cues;
mod digests;
mod keeper;
pub mod listener;
mod part;
mod poll;
mod reply;
mod tray;
mod verification;

use std::sync::{Arc, Mutex};

pub use acknowledge::{EventRef, acknowledge_answered, acknowledge_post, checkpoint};
pub use briefing::Briefing;
pub use digests::Digest;
pub use keeper::put_back;
pub use part::Part;
pub use poll::{fill, offer, wait};
pub use reply::Reply;
use serde_json::{Map, Value};
use tokio::sync::{RwLock, watch};
use tokio::time::Instant;
use tray::Tray;
pub use verification::brief_events;

use super::prelude::*;
use crate::kernel::wire;

pub type Event = Arc<Open<wire::events::Event>>;

#[derive(Default)]
pub struct Inbox {
    tray: Mutex<Tray>,
    /// Changes when a poll has put events in the tray.
    arrivals: watch::Sender<()>,
    /// Each running poll holds this for reading.
    polls: Arc<RwLock<()>>,
    /// Changes when the running polls must close.
    hang_ups: watch::Sender<()>,
    /// How many calls that post are running.
    speakers: watch::Sender<usize>,
}

/// Held for as long as a call that posts is running. An acknowledgement waits for it.
pub struct Speaking<'a>(&'a watch::Sender<usize>);

impl Drop for Speaking<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Inbox {
    pub fn speaking(&self) -> Speaking<'_> {
        self.speakers.send_modify(|count| *count += 1);
        Speaking(&self.speakers)
    }

    /// Tells the inbox how a post in `pod` ended.
    pub fn record_speech(&self, pod: ObjectId, failure: Option<&ToolError>) {
        match failure {
            None => lock(&self.tray).clear_held_post(pod),
            Some(error) if error.is_unread_hold() => {
                lock(&self.tray).record_held_post(pod, Instant::now());
            }
            Some(_) => {}
        }
    }

    fn waiting(&self) -> Vec<Event> {
        lock(&self.tray).waiting()
    }

    /// The events that the agent has been offered and has not handled, oldest first.
    pub fn get_offered(&self) -> Vec<Event> {
        lock(&self.tray).offered()
    }

    /// Whether an event offered to the agent carries the text of this message.
    pub fn has_shown_message(&self, id: MessageId) -> bool {
        self.get_offered().iter().any(|event| {
            let mut joined = event.payload.coalesced.iter().filter(|part| !part.text_left_out);
            event.payload.message_id == Some(id) || joined.any(|part| part.message_id == Some(id))
        })
    }

    pub fn has_offered(&self, event: ObjectId) -> bool {
        lock(&self.tray).knows(event)
    }

    /// A post whose metadata names an acknowledged event would reopen that event.
    pub fn protect_acks(&self, metadata: &mut Map<String, Value>) {
        let tray = lock(&self.tray);
        metadata
            .retain(|key, value| !named_event(key, value).is_some_and(|id| tray.is_handled(id)));
    }
}

/// The event that a field of a post's metadata refers to.
fn named_event(key: &str, value: &Value) -> Option<ObjectId> {
    let id = value.as_str().filter(|_| matches!(key, "sourceEventId" | "eventId"))?;
    ObjectId::parse(id).ok()
}

/// Events that wait to be offered to the agent, oldest first.
pub fn waiting(cx: &Context) -> Result<Vec<Event>> {
    Ok(cx.identity()?.inbox.waiting())
}
