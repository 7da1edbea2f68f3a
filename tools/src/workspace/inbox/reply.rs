//! Decides whether an agent's replies have answered an event. It does no I/O.
//!
//! The kernel can coalesce several requests into one event, and acknowledges only the whole. So
//! an event counts as answered only when each of its requests is.

use super::Event;
use crate::kernel::wire::chat::ReplyTarget;
use crate::kernel::wire::events::{EventKind, JoinedKind};
use crate::kernel::{MessageId, Name, ObjectId};

/// Something that the agent has sent, or its silence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// `target` holds the thread in which the kernel stored the post.
    Message {
        pod: ObjectId,
        target: ReplyTarget,
    },
    Comment {
        post: ObjectId,
        reply_to: Option<ObjectId>,
    },
    Ask {
        request_id: Name,
    },
    /// A post whose metadata names the event. It answers all but the event's asks.
    Event {
        id: ObjectId,
    },
}

#[derive(Clone, PartialEq, Eq)]
enum Request {
    Message {
        id: MessageId,
        thread: Option<MessageId>,
    },
    Comment {
        post: ObjectId,
        id: Option<ObjectId>,
    },
    Ask {
        request_id: Name,
    },
    /// A notice, such as a change to a task, that no reply addresses.
    Notice,
}

/// Whether `reply` answers any request in `event`.
pub fn answers_part_of(event: &Event, reply: &Reply) -> bool {
    list_requests(event).iter().any(|request| answers(event, reply, request))
}

/// Whether `replies` answer all of `event`. One reply answers all its messages in that thread.
pub fn answer_all_of(event: &Event, replies: &[Reply]) -> bool {
    let requests = list_requests(event);
    let is_answered = |request: &Request| replies.iter().any(|it| answers(event, it, request));
    requests.iter().all(|request| {
        let is_equivalent =
            |other: &&Request| *other == request || share_thread(event, request, other);
        requests.iter().filter(is_equivalent).any(is_answered)
    })
}

/// A top-level message is the root of its own thread, except in a DM, which is one conversation.
fn share_thread(event: &Event, first: &Request, second: &Request) -> bool {
    let is_dm = event.payload.dm_pod_id.is_some();
    let get_root = |request: &Request| match request {
        Request::Message { id, thread } => Some(thread.or((!is_dm).then_some(*id))),
        _ => None,
    };
    get_root(first).is_some_and(|root| get_root(second) == Some(root))
}

fn list_requests(event: &Event) -> Vec<Request> {
    let payload = &event.payload;
    let post = payload.thread.as_ref().and_then(|thread| thread.post_id);
    let comment_id = payload.thread.as_ref().and_then(|thread| thread.comment_id);
    let ask_id = payload.request_id.clone().filter(|_| event.kind == Some(EventKind::Ask));
    let first = match (ask_id, post, payload.message_id) {
        (Some(request_id), ..) => Request::Ask { request_id },
        (_, Some(post), _) => Request::Comment { post, id: comment_id },
        (.., Some(id)) => Request::Message { id, thread: payload.thread_root_id },
        _ => Request::Notice,
    };
    let joined = payload.coalesced.iter().filter_map(|part| {
        Some(match (&part.request_id, part.message_id) {
            (Some(request_id), _) => Request::Ask { request_id: request_id.clone() },
            (_, Some(id)) => Request::Message { id, thread: part.get_thread(payload) },
            // The board keeps the change, so showing it once is enough.
            _ if part.kind == Some(JoinedKind::Task) => return None,
            _ => Request::Notice,
        })
    });
    let unreadable = (payload.coalesced.unreadable > 0).then_some(Request::Notice);
    std::iter::once(first).chain(joined).chain(unreadable).collect()
}

fn answers(event: &Event, reply: &Reply, request: &Request) -> bool {
    match (reply, request) {
        (Reply::Message { pod, target }, Request::Message { id, thread }) => {
            let is_dm = event.payload.dm_pod_id.is_some();
            // A reply to another message of the same thread answers only that one.
            let is_plain = [None, *thread].contains(&target.reply_to_message_id);
            let is_in_thread = target.thread_root_id == *thread && (thread.is_some() || is_dm);
            event.pod_id == Some(*pod) && (target.ids().contains(id) || (is_plain && is_in_thread))
        }
        (Reply::Comment { post, reply_to }, Request::Comment { post: its, id }) => {
            post == its && (id.is_none() || id == reply_to)
        }
        (Reply::Ask { request_id }, Request::Ask { request_id: its }) => request_id == its,
        (Reply::Event { .. }, Request::Ask { .. }) => false,
        (Reply::Event { id }, _) => *id == event.id,
        _ => false,
    }
}
