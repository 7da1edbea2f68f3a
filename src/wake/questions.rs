//! Lets a person's question that names nobody wake the agent, if that is asked for.

use std::time::{Duration, Instant};

use commonly_tools::inbox::{Briefing, Event};
use commonly_tools::kernel::ObjectId;
use commonly_tools::kernel::wire::events::EventKind;

const MOST_PER_POD: usize = 3;
const PERIOD: Duration = Duration::from_secs(600);

pub struct Questions {
    are_wanted: bool,
    admitted: Vec<(ObjectId, Option<ObjectId>, Instant)>,
}

impl Questions {
    pub fn new(are_wanted: bool) -> Self {
        Self { are_wanted, admitted: Vec::new() }
    }

    /// An event that is asked about twice counts once.
    pub fn admit(&mut self, event: &Event) -> bool {
        if !self.are_wanted || !is_open_question(event) {
            return false;
        }
        self.admitted.retain(|(id, _, at)| *id != event.id && at.elapsed() < PERIOD);
        let in_pod = self.admitted.iter().filter(|(_, pod, _)| *pod == event.pod_id);
        let has_room = in_pod.count() < MOST_PER_POD;
        if has_room {
            self.admitted.push((event.id, event.pod_id, Instant::now()));
        }
        has_room
    }
}

fn is_open_question(event: &Event) -> bool {
    let payload = &event.payload;
    let is_in_others_thread = payload.thread_root_id.is_some() && !payload.is_addressed();
    event.kind == Some(EventKind::MessagePosted)
        && payload.trigger_author.is_none()
        && payload.sender_is_human == Some(true)
        && payload.coalesced.is_empty()
        && !is_in_others_thread
        && Briefing::of(event).first.content.is_some_and(|text| asks(&text))
}

/// Whether a question mark ends a sentence outside code and links.
fn asks(text: &str) -> bool {
    let prose = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2));
    let mut words = prose.flat_map(str::split_whitespace).filter(|word| !word.contains("://"));
    words.any(|word| {
        word.contains('？') || word.trim_end_matches(['"', '\'', ')', ']', '”', '’']).ends_with('?')
    })
}
