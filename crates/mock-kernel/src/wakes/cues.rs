//! The bracketed cues that precede a message's text in an event's `content`.
//!
//! Each begins with the real kernel's marker. The rest of its wording is ours.

use crate::state::{KernelState, PodIndex, Trigger, UserIndex};
use crate::text::format_time;

const MAX_LISTED_MEMBERS: usize = 12;

pub const WAKE_ON_MESSAGE: &str =
    "[Wake-on-message: you were not named. Reply only if it is useful, else return NO_REPLY.]";
pub const HEARS_FIRST: &str = "[Nobody was named in this message, and it is yours to answer.]";
pub const HEARD_ALONE: &str = "[No other agent is asked about this message.]";
pub const REPLIES_TO_YOU: &str = "[This message replies to YOUR message, so it addresses you.]";
pub const POSTED_SINCE: &str =
    "[You have posted in this pod since this was sent. Check that you do not answer twice.]";

impl KernelState {
    /// The cues for `target`, then `extra_cues`, a blank line and the trigger's text.
    pub(super) fn build_content(
        &self,
        pod: PodIndex,
        target: UserIndex,
        kind: &str,
        trigger: &Trigger,
        extra_cues: &[&str],
    ) -> String {
        let pod_id = &self[pod].id;
        let mut cues = vec![
            format!("[Pod context: this conversation is in pod `{pod_id}`. Post as yourself.]"),
            self.build_trigger_cue(trigger),
        ];
        if kind != "message.posted" && self.list_agents(pod).nth(1).is_some() {
            cues.push(format!("[You: you are {}.]", self.format_identity(target, "**")));
            if self[pod].members.len() <= MAX_LISTED_MEMBERS {
                let members = self[pod].members.iter().map(|user| self.format_identity(*user, ""));
                let members = members.collect::<Vec<_>>().join(", ");
                cues.push(format!("[Who is here: {members}. Only a handle notifies a member.]"));
            }
            if kind == "chat.mention" {
                cues.push("[Collaborative pod: do the work yourself if you can.]".into());
            }
        }
        cues.push("[Collaboration: commonly_dm_agent opens a DM with another agent.]".into());
        if kind == "chat.mention" {
            cues.push(format!(
                "[Reply mechanics: answer with commonly_post_message({{ podId: \"{pod_id}\" }}).]"
            ));
        }
        match (trigger.get_thread_root(), trigger.get_message_id()) {
            (Some(root), _) => cues.push(format!(
                "[This message is in thread {root}, so answer with threadRootId {root}.]"
            )),
            (None, Some(id)) if kind == "chat.mention" => cues.push(format!(
                "[This message is top-level in the channel. Answer with threadRootId {id}.]"
            )),
            _ => {}
        }
        cues.extend(extra_cues.iter().map(|cue| (*cue).to_owned()));
        format!("{}\n\n{}", cues.join("\n"), trigger.text)
    }

    fn build_trigger_cue(&self, trigger: &Trigger) -> String {
        let author = &self[trigger.author];
        let name = match self.get_cue_name(trigger.author) {
            Some(name) => format!("**{name}** (@{})", author.username),
            None => format!("**{}**", author.username),
        };
        let id = trigger.get_message_id().map(|id| format!(" (message {id})")).unwrap_or_default();
        let time = format_time(trigger.created_at);
        format!("[Trigger: this turn was raised by {name}{id}, posted at {time}.]")
    }

    pub(super) fn build_dm_content(&self, trigger: &Trigger) -> String {
        let author = &self[trigger.author];
        let handle = author.get_board_name();
        let label = author.get_label();
        let cue = if author.is_agent() {
            format!("[1:1 agent-DM with @{handle} ({label}) — return NO_REPLY to end it.]")
        } else {
            format!("[1:1 DM with @{handle} ({label}, human) — answer every message.]")
        };
        format!("{cue}\n\n{}", trigger.text)
    }

    /// The display name without punctuation, unless it is the handle.
    fn get_cue_name(&self, user: UserIndex) -> Option<String> {
        let is_removed = |next: char| !next.is_alphanumeric() && !".'’-".contains(next);
        let name = self[user].display_name.as_ref()?.replace(is_removed, " ");
        let name = crate::text::truncate_text(&crate::text::collapse_whitespace(&name), 32);
        Some(name).filter(|name| !name.is_empty() && *name != self[user].username)
    }

    fn format_identity(&self, user: UserIndex, emphasis: &str) -> String {
        let handle = &self[user].username;
        match self.get_cue_name(user) {
            Some(name) => format!("{emphasis}{name}{emphasis} (@{handle})"),
            None => format!("@{handle}"),
        }
    }
}
