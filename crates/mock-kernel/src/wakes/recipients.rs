//! Which agents a message or a feed comment wakes, and which get it as a digest.

use std::sync::Arc;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{HeldWake, NewEvent, cues};
use crate::response::merge_fields;
use crate::state::{Comment, KernelState, Message, PodIndex, Subject, Trigger, UserIndex};
use crate::text::{collapse_whitespace, extract_mentions, format_time, truncate_text};

/// How long an earlier message counts as part of the same exchange.
const CONVERSATION_WINDOW: SignedDuration = SignedDuration::from_mins(30);

impl KernelState {
    /// Raises the events for a stored message, and returns the wakes that a limit held.
    pub fn raise_message_events(&mut self, pod: PodIndex, message: &Message) -> Vec<HeldWake> {
        let trigger = Arc::new(Trigger {
            author: message.author,
            subject: Subject::Message { id: message.id, thread_root: message.thread_root },
            text: message.content.clone(),
            created_at: message.created_at,
        });
        let wakes = if self[pod].is_dm() {
            self.build_dm_wakes(pod, &trigger)
        } else {
            self.build_pod_events(pod, message, &trigger)
        };
        self.enqueue_events(pod, message.author, wakes)
    }

    /// Only a person's comment raises events.
    pub fn raise_comment_events(&mut self, pod: PodIndex, post_index: usize, comment: &Comment) {
        let trigger = Arc::new(Trigger {
            author: comment.author,
            subject: Subject::Other,
            text: comment.text.clone(),
            created_at: comment.created_at,
        });
        let post = &self[pod].posts[post_index];
        let thread = json!({
            "postId": post.id, "postPodId": self[pod].id, "postContent": post.content,
            "postUserId": self[post.author].id, "commentId": comment.id,
            "commentText": comment.text,
        });
        let fields = json!({ "source": "thread", "messageType": "thread", "thread": thread });
        let targets = self.list_mentioned(pod, &trigger).into_iter();
        let wakes = targets
            .map(|target| self.build_mention(pod, target, "thread.mention", &trigger, &fields));
        self.enqueue_events(pod, comment.author, wakes.collect());
    }

    fn build_payload(&self, trigger: &Trigger, content: String, fields: Value) -> Arc<Value> {
        let author = &self[trigger.author];
        let base = json!({
            "messageId": trigger.get_message_id().map(|id| id.to_string()),
            "content": content, "rawContent": trigger.text,
            "userId": author.id, "username": author.username,
            "source": "chat", "messageType": "text", "createdAt": format_time(trigger.created_at),
            "threadRootId": trigger.get_thread_root(), "senderIsHuman": !author.is_agent(),
        });
        merge_fields(merge_fields(json!({}), base), fields).into()
    }

    fn build_dm_wakes(&self, pod: PodIndex, trigger: &Arc<Trigger>) -> Vec<NewEvent> {
        let dm_kind = if self[trigger.author].is_agent() { "agent-agent" } else { "user-agent" };
        let build_wake = |target: UserIndex| {
            let fields = json!({
                "mentions": [format!("@{}", self[target].instance)], "source": "dm",
                "dmPodId": self[pod].id, "dmKind": dm_kind,
            });
            let mut payload = self.build_payload(trigger, self.build_dm_content(trigger), fields);
            if let Some(fields) = Arc::make_mut(&mut payload).as_object_mut() {
                fields.retain(|key, _| key != "senderIsHuman" && key != "threadRootId");
            }
            NewEvent::new(target, "chat.mention", trigger, payload)
        };
        self.list_agents(pod).filter(|agent| *agent != trigger.author).map(build_wake).collect()
    }

    fn list_mentioned(&self, pod: PodIndex, trigger: &Trigger) -> Vec<UserIndex> {
        let mut targets = Vec::new();
        for handle in extract_mentions(&trigger.text) {
            let target = self.resolve_mention(pod, &handle);
            targets.extend(
                target.filter(|agent| *agent != trigger.author && !targets.contains(agent)),
            );
        }
        targets
    }

    fn build_mention(
        &self,
        pod: PodIndex,
        target: UserIndex,
        kind: &'static str,
        trigger: &Arc<Trigger>,
        fields: &Value,
    ) -> NewEvent {
        let handoff_cue = self.build_handoff_cue(pod, trigger.author, target);
        let extra_cues = Vec::from_iter(handoff_cue.as_deref());
        let content = self.build_content(pod, target, kind, trigger, &extra_cues);
        let common =
            json!({ "mentions": extract_mentions(&trigger.text), "handoffCue": handoff_cue });
        let payload = self.build_payload(trigger, content, merge_fields(common, fields.clone()));
        NewEvent::new(target, kind, trigger, payload)
    }

    /// An agent's mention is a hand-off, unless `target` mentioned that agent recently.
    fn build_handoff_cue(
        &self,
        pod: PodIndex,
        sender: UserIndex,
        target: UserIndex,
    ) -> Option<String> {
        let handle = &self[sender].username;
        let is_response = self.list_recent(pod).any(|message| {
            message.author == target && extract_mentions(&message.content).contains(handle)
        });
        (self[sender].is_agent() && !is_response)
            .then(|| format!("[@{handle} handed this to you. Mention @{handle} with the result.]"))
    }

    /// The messages within `CONVERSATION_WINDOW`, newest first.
    fn list_recent(&self, pod: PodIndex) -> impl Iterator<Item = &Message> {
        let messages = self[pod].list_newest(200).iter().rev();
        messages.take_while(|message| self.is_within(message.created_at, CONVERSATION_WINDOW))
    }

    fn build_pod_events(
        &self,
        pod: PodIndex,
        message: &Message,
        trigger: &Arc<Trigger>,
    ) -> Vec<NewEvent> {
        let is_person = !self[message.author].is_agent();
        let mentioned = self.list_mentioned(pod, trigger);
        let build_mention =
            |target, fields| self.build_mention(pod, target, "chat.mention", trigger, &fields);
        let mut events: Vec<_> =
            mentioned.iter().map(|target| build_mention(*target, Value::Null)).collect();
        let parent = message.reply_to.and_then(|id| self[pod].find_message(id));
        let parent_author = parent.map(|parent| parent.author);
        if let Some(target) = parent_author
            && is_person
            && self[target].is_agent()
            && !mentioned.contains(&target)
        {
            let parent_id = message.reply_to.map(|id| id.to_string());
            let fields = json!({ "replyToMessageId": parent_id, "implicitReply": true });
            events.push(build_mention(target, fields));
        }

        let is_woken = |agent| events.iter().any(|event| event.target == agent);
        let others = self.list_agents(pod);
        let others: Vec<_> =
            others.filter(|agent| *agent != message.author && !is_woken(*agent)).collect();
        let addressed: Vec<_> = others
            .iter()
            .copied()
            .filter(|agent| self.is_addressed(pod, message, *agent))
            .collect();
        let needs_listener =
            is_person && message.thread_root.is_none() && events.is_empty() && addressed.is_empty();
        let listener = needs_listener.then(|| self.pick_listener(pod, message)).flatten();

        let preview = truncate_text(&collapse_whitespace(&message.content), 500);
        let digests = [false, true].map(|wakes_on_message| {
            self.build_payload(
                trigger,
                preview.clone(),
                json!({ "wakeOnMessage": wakes_on_message }),
            )
        });
        for agent in others {
            let wakes_on_message = self[agent].wakes_on_message;
            let unnamed = listener.filter(|(listener, _)| *listener == agent).map(|(_, via)| via);
            let is_addressed = addressed.contains(&agent);
            if !is_addressed && unnamed.is_none() {
                // A thread's messages reach only its followers, who are all addressed.
                if message.thread_root.is_none() {
                    let payload = digests[usize::from(wakes_on_message)].clone();
                    events.push(NewEvent::new_digest(agent, trigger, payload));
                }
                continue;
            }
            let extra_cues: &[&str] = match unnamed {
                None => &[cues::WAKE_ON_MESSAGE],
                Some("listener") => &[cues::WAKE_ON_MESSAGE, cues::HEARD_ALONE],
                Some(_) => &[cues::HEARS_FIRST, cues::HEARD_ALONE],
            };
            let mut content = self.build_content(pod, agent, "message.posted", trigger, extra_cues);
            let is_reply = parent_author == Some(agent);
            if is_reply {
                content = format!("{}\n{content}", cues::REPLIES_TO_YOU);
            }
            let fields = json!({
                "wakeOnMessage": wakes_on_message, "addressed": is_addressed.then_some(true),
                "repliesToYourMessage": is_reply.then_some(true), "unnamed": unnamed,
            });
            let payload = self.build_payload(trigger, content, fields);
            events.push(NewEvent::new(agent, "message.posted", trigger, payload));
        }
        events
    }

    /// Whether `agent` wrote or claimed a message in this thread, or has a task that is named.
    fn is_addressed(&self, pod: PodIndex, message: &Message, agent: UserIndex) -> bool {
        let is_claimed = |earlier: &Message| {
            self.claims.get(&earlier.id.to_string()).is_some_and(|claim| {
                claim.holder == agent && claim.pod == pod && claim.expires_at > self.get_time()
            })
        };
        let is_in_thread = message.thread_root.is_some_and(|root| {
            let earlier = self[pod].messages.iter().rev().take_while(|earlier| earlier.id >= root);
            let mut thread = earlier.filter(|earlier| earlier.get_thread() == root);
            thread.any(|earlier| earlier.author == agent || is_claimed(earlier))
        });
        let mut named =
            self[pod].tasks.iter().filter(|task| message.content.contains(&task.task_id));
        is_in_thread
            || named.any(|task| {
                task.assignee.as_deref() == Some(self[agent].get_board_name())
                    || task.get_live_holder(&self.format_now()) == Some(&self[agent].id)
            })
    }

    /// The one agent that a person's message wakes if it names no agent, and why that one.
    fn pick_listener(&self, pod: PodIndex, message: &Message) -> Option<(UserIndex, &'static str)> {
        let handles = extract_mentions(&message.content);
        let is_member =
            |handle: &String| self.find_user(handle).is_some_and(|user| self[pod].has_member(user));
        if !handles.is_empty() && handles.iter().all(is_member) {
            return None;
        }
        let is_own = |agent: &UserIndex| self[*agent].owner == Some(message.author);
        let mut earlier = self.list_recent(pod).filter(|earlier| earlier.thread_root.is_none());
        let previous_author = earlier.nth(1).map(|previous| previous.author);
        let was_responding = earlier.next().is_some_and(|before| before.author == message.author);
        let partner = previous_author.filter(|agent| was_responding && is_own(agent));
        let own = partner.map(|agent| (agent, "talking-to"));
        let own = own.or_else(|| Some((self.list_agents(pod).find(is_own)?, "own")));
        own.filter(|_| handles.is_empty()).or_else(|| {
            Some((self.list_agents(pod).find(|agent| self[*agent].wakes_on_message)?, "listener"))
        })
    }
}
