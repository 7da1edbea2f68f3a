//! The events that one identity has in hand, and what is due for each. It does no I/O.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::Event;
use super::digests::{Digest, Digests};
use super::reply::Reply;
use crate::kernel::wire::events::{Delivery, DeliveryMode, EventKind};
use crate::kernel::{Name, ObjectId};

/// An event that the agent has not handled after this long is left to come back.
const LONGEST_HELD: Duration = Duration::from_secs(30 * 60);
/// An event that no wait has come for is put back after this long, for another reader to take.
const LONGEST_UNOFFERED: Duration = Duration::from_secs(60);
/// An ask that was set aside is renewed for this long, which is as long as it can be answered.
const LONGEST_ASK: Duration = Duration::from_secs(24 * 60 * 60);
/// How many events are remembered beside those that wait.
const REMEMBERED: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    /// It may not wake the agent, which is shown it only if it looks.
    Aside,
    Offered,
    /// No longer renewed. The agent may still acknowledge it.
    Lapsing,
}

struct Held {
    event: Event,
    state: State,
    taken_at: Instant,
    /// The replies that have answered a part of it.
    replies: Vec<Reply>,
}

#[derive(Default)]
pub struct Tray {
    events: VecDeque<Held>,
    /// Chat that addressed nobody and has not been shown.
    digests: Digests,
    handled: VecDeque<ObjectId>,
    /// Where and when a post was held for unread messages, and has not been sent since.
    held_posts: VecDeque<(ObjectId, Instant)>,
    pub has_keeper: bool,
}

/// What the keeper must send.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Chores {
    pub renew: Vec<Delivery>,
    pub release: Vec<Delivery>,
}

impl Tray {
    /// Takes in every row of one answer. `pending` is how many rows its pod had before.
    pub fn take_in(&mut self, rows: Vec<Event>, pending: usize, now: Instant) {
        let pending_count = pending.saturating_sub(rows.len());
        let (digests, wakes): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.delivery_mode == Some(DeliveryMode::Digest));
        let rollup = wakes.iter().find_map(|wake| wake.payload.digest_rollup.as_ref());
        let folded_count = rollup.map_or(0, |rollup| rollup.unread_count);
        for wake in wakes {
            self.digests.clear_pending(wake.pod_id);
            self.hold(wake, now);
        }
        self.digests.add(digests, folded_count, pending_count);
    }

    fn hold(&mut self, event: Event, now: Instant) {
        // A later delivery takes the place of an earlier one.
        self.events.retain(|held| held.event.id != event.id);
        self.handled.retain(|id| *id != event.id);
        if self.events.len() >= REMEMBERED
            && let Some(oldest) = self.events.iter().position(|held| held.state != State::Waiting)
        {
            self.events.remove(oldest);
        }
        self.events.push_back(Held {
            event,
            state: State::Waiting,
            taken_at: now,
            replies: Vec::new(),
        });
    }

    fn in_states(&self, states: &[State]) -> Vec<Event> {
        self.events
            .iter()
            .filter(|held| states.contains(&held.state))
            .map(|held| held.event.clone())
            .collect()
    }

    pub fn waiting(&self) -> Vec<Event> {
        self.in_states(&[State::Waiting, State::Aside])
    }

    /// The waiting events that have not been set aside.
    pub fn fresh(&self) -> Vec<Event> {
        self.in_states(&[State::Waiting])
    }

    pub fn offered(&self) -> Vec<Event> {
        self.in_states(&[State::Offered])
    }

    /// Marks an event as shown to the agent. False if another wait has already done that.
    pub fn offer(&mut self, event: ObjectId) -> bool {
        self.shift(event, &[State::Waiting, State::Aside], State::Offered)
    }

    pub fn withdraw_offer(&mut self, event: ObjectId) {
        self.shift(event, &[State::Offered], State::Waiting);
    }

    pub fn set_aside(&mut self, event: ObjectId) {
        self.shift(event, &[State::Waiting], State::Aside);
    }

    pub fn reconsider(&mut self) {
        let aside = self.events.iter_mut().filter(|held| held.state == State::Aside);
        aside.for_each(|held| held.state = State::Waiting);
    }

    fn shift(&mut self, event: ObjectId, from: &[State], to: State) -> bool {
        let held = self.find(event).filter(|held| from.contains(&held.state));
        held.map(|held| held.state = to).is_some()
    }

    pub fn take_digests(&mut self) -> Vec<Digest> {
        self.digests.take_summaries()
    }

    pub fn let_lapse(&mut self, event: ObjectId) {
        self.find(event).into_iter().for_each(|held| held.state = State::Lapsing);
    }

    pub fn knows(&self, event: ObjectId) -> bool {
        self.is_handled(event) || self.events.iter().any(|held| held.event.id == event)
    }

    pub fn delivery_id(&mut self, event: ObjectId) -> Option<Name> {
        self.find(event)?.event.payload.delivery_id.clone()
    }

    /// Returns all the replies to `event` so far.
    pub fn record_replies(&mut self, event: ObjectId, replies: &[&Reply]) -> Vec<Reply> {
        let mut forgotten = Vec::new();
        let all = self.find(event).map_or(&mut forgotten, |held| &mut held.replies);
        for &reply in replies {
            if !all.contains(reply) {
                all.push(reply.clone());
            }
        }
        all.clone()
    }

    pub fn record_handled(&mut self, event: ObjectId) {
        self.events.retain(|held| held.event.id != event);
        remember(&mut self.handled, event);
    }

    pub fn is_handled(&self, event: ObjectId) -> bool {
        self.handled.contains(&event)
    }

    pub fn record_held_post(&mut self, pod: ObjectId, now: Instant) {
        self.clear_held_post(pod);
        remember(&mut self.held_posts, (pod, now));
    }

    pub fn clear_held_post(&mut self, pod: ObjectId) {
        self.held_posts.retain(|(other, _)| *other != pod);
    }

    /// Whether a held post may be the unsent answer to `event`. It says so once for each such post.
    pub fn warn_of_held_post(&mut self, event: ObjectId) -> bool {
        if self.is_handled(event) {
            return false;
        }
        let known = self.find(event).map(|held| (held.event.pod_id, held.taken_at));
        let may_answer = |(pod, held_at): &(ObjectId, Instant)| {
            known.is_none_or(|(its_pod, taken_at)| its_pod == Some(*pod) && taken_at <= *held_at)
        };
        let found = self.held_posts.iter().position(may_answer);
        found.and_then(|at| self.held_posts.remove(at)).is_some()
    }

    /// What is due `now`. Only events with a delivery id can be renewed or put back.
    pub fn chores(&mut self, now: Instant) -> Chores {
        let mut chores = Chores::default();
        self.events.retain_mut(|held| {
            let (age, Some(delivery)) = (now - held.taken_at, delivery(&held.event)) else {
                return true;
            };
            match held.state {
                State::Waiting if age >= LONGEST_UNOFFERED => {
                    chores.release.push(delivery);
                    return false;
                }
                State::Offered if age >= LONGEST_HELD => held.state = State::Lapsing,
                State::Waiting | State::Offered => chores.renew.push(delivery),
                // Only this event holds the ask's id. Any other is in the pod for all to read.
                State::Aside if held.event.kind == Some(EventKind::Ask) && age < LONGEST_ASK => {
                    chores.renew.push(delivery);
                }
                State::Aside | State::Lapsing => {}
            }
            true
        });
        chores
    }

    /// Gives up the events that the agent has not seen, and with `offered` those that it has.
    pub fn give_up(&mut self, offered: bool) -> Vec<Delivery> {
        let is_kept =
            |held: &Held| !offered && !matches!(held.state, State::Waiting | State::Aside);
        let (kept, given): (_, VecDeque<_>) = self.events.drain(..).partition(is_kept);
        self.events = kept;
        let events = given.into_iter().map(|held| held.event).chain(self.digests.take_rows());
        events.filter_map(|event| delivery(&event)).collect()
    }

    fn find(&mut self, event: ObjectId) -> Option<&mut Held> {
        self.events.iter_mut().find(|held| held.event.id == event)
    }
}

fn delivery(event: &Event) -> Option<Delivery> {
    Some(Delivery { event_id: event.id, delivery_id: event.payload.delivery_id.clone()? })
}

fn remember<T>(recent: &mut VecDeque<T>, item: T) {
    if recent.len() == REMEMBERED {
        recent.pop_front();
    }
    recent.push_back(item);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn id(number: u8) -> ObjectId {
        ObjectId::parse(&format!("{number:024}")).unwrap()
    }

    fn event(number: u8, pod: u8, mode: &str) -> Event {
        let payload = json!({ "deliveryId": "d" });
        let row = json!({
            "_id": id(number), "podId": id(pod), "deliveryMode": mode, "payload": payload,
        });
        Event::new(serde_json::from_str(&row.to_string()).unwrap())
    }

    fn ids(deliveries: &[Delivery]) -> Vec<ObjectId> {
        deliveries.iter().map(|delivery| delivery.event_id).collect()
    }

    #[test]
    fn an_event_is_offered_once_and_a_digest_never() {
        let (mut tray, now) = (Tray::default(), Instant::now());
        tray.take_in(vec![event(1, 9, "wake"), event(2, 9, "digest")], 5, now);
        let digest = tray.take_digests().remove(0);
        assert_eq!((tray.waiting().len(), digest.known_count, digest.pending_count), (1, 1, 3));
        assert_eq!((tray.offer(id(1)), tray.offer(id(1)), tray.offer(id(2))), (true, false, false));
    }

    #[test]
    fn an_offered_event_is_renewed_for_a_bounded_time_and_an_unoffered_one_is_put_back() {
        let (mut tray, now) = (Tray::default(), Instant::now());
        (1..=3).for_each(|number| tray.hold(event(number, 9, "wake"), now));
        tray.offer(id(1));
        tray.record_handled(id(3));
        let chores = tray.chores(now + LONGEST_UNOFFERED);
        assert_eq!((ids(&chores.renew), ids(&chores.release)), (vec![id(1)], vec![id(2)]));
        assert_eq!(tray.chores(now + LONGEST_HELD), Chores::default());
        assert!(tray.delivery_id(id(1)).is_some());
    }

    #[test]
    fn of_the_events_set_aside_only_an_ask_is_renewed() {
        let (mut tray, now) = (Tray::default(), Instant::now());
        let mut ask = Event::unwrap_or_clone(event(1, 9, "wake"));
        ask.kind = Some(EventKind::Ask);
        tray.take_in(vec![ask.into(), event(2, 9, "wake")], 2, now);
        (1..=2).for_each(|number| tray.set_aside(id(number)));
        let chores = tray.chores(now + LONGEST_HELD);
        assert_eq!((ids(&chores.renew), ids(&chores.release)), (vec![id(1)], vec![]));
        assert_eq!((tray.fresh().len(), tray.waiting().len()), (0, 2));
    }

    #[test]
    fn a_held_post_warns_once_and_only_of_what_it_could_answer() {
        let (mut tray, now, second) = (Tray::default(), Instant::now(), Duration::from_secs(1));
        tray.hold(event(1, 9, "wake"), now);
        tray.hold(event(2, 8, "wake"), now);
        tray.record_held_post(id(9), now + second);
        tray.hold(event(3, 9, "wake"), now + 2 * second);
        let warned = [2, 3, 1, 1].map(|number| tray.warn_of_held_post(id(number)));
        assert_eq!(warned, [false, false, true, false]);
    }
}
