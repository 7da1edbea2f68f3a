//! Resolves the mentions in a text, and reports those that reach nobody.
//!
//! The report comes from the kernel's notices and from the roster. No rule of waking is copied.

use schemars::JsonSchema;
use serde::Serialize;

use crate::kernel::wire::chat::{MentionNotice, NoticeCode};
use crate::workspace::history::Chat;
use crate::workspace::people::{self, Directory, Member, Mention};
use crate::workspace::prelude::*;

const GROUPS: [&str; 6] = ["all", "everyone", "here", "channel", "team", "agents"];
/// The kernel's own bot is in most pods and on no roster.
const KERNEL_BOT: &str = "commonly-bot";
const MAX_REPORTED: usize = 10;

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unheard {
    name: String,
    /// The code of the kernel's notice.
    #[schemars(with = "Option<String>")]
    code: Option<NoticeCode>,
    /// When a held wake is delivered, unless a person writes first.
    until: Option<Time>,
    why: String,
    next: String,
}

pub fn unheard(
    name: impl Into<String>,
    why: impl Into<String>,
    next: impl Into<String>,
) -> Unheard {
    Unheard { name: name.into(), code: None, until: None, why: why.into(), next: next.into() }
}

impl From<&MentionNotice> for Unheard {
    fn from(notice: &MentionNotice) -> Self {
        let next = match notice.code {
            Some(NoticeCode::WakeHeld) => "It is saved and they get it later. Do not resend it.",
            Some(NoticeCode::NotInPod) => "Ask a member to add them, or open a DM.",
            _ => "It was posted. Do not resend it unchanged.",
        };
        Self {
            name: format!("@{}", notice.handle.as_deref().unwrap_or_default()),
            code: notice.code.clone(),
            until: notice.until,
            why: notice.message.clone().unwrap_or_default(),
            next: next.into(),
        }
    }
}

/// The members against which a text's mentions were resolved. `None` if they were not read.
pub struct Audience(Option<Directory>);

impl Audience {
    /// Returns `text` with each mention by label written as that member's handle.
    pub async fn resolve(cx: &Context, pod: ObjectId, text: Prose) -> Result<(Prose, Self)> {
        if people::mentions(&text).is_empty() {
            return Ok((text, Self(None)));
        }
        let Ok(people) = fetch_members(cx, pod, &text).await else {
            cx.note("The members could not be read, so the mentions were not checked.");
            return Ok((text, Self(None)));
        };
        let (resolved, changes) = people::spell_out_handles(&text, &people.members);
        for (label, handle) in &changes {
            cx.note(format!("@{label} was sent as @{handle}."));
        }
        let text = if changes.is_empty() { text } else { cx.prose("content", &resolved)? };
        Ok((text, Self(Some(people))))
    }

    /// Every notice of the kernel's, then each other mention in `text` that names no one member.
    pub fn list_unheard(&self, text: &str, notices: &[Open<MentionNotice>]) -> Vec<Unheard> {
        let mut all: Vec<_> = notices.iter().map(|notice| Unheard::from(&notice.known)).collect();
        let Some(people) = &self.0 else { return all };
        for mention in people::mentions(text) {
            if all.len() >= notices.len() + MAX_REPORTED {
                break;
            }
            let name = format!("@{}", mention.word);
            if !all.iter().any(|earlier| earlier.name.eq_ignore_ascii_case(&name)) {
                all.extend(check_mention(people, &mention, text));
            }
        }
        all
    }
}

/// The roster, or only the recent authors if each mention is the exact handle of one. Those cost
/// one request, and mark nothing read.
async fn fetch_members(cx: &Context, pod: ObjectId, text: &str) -> Result<Directory> {
    let is_sufficient = |people: &Directory| {
        let is_handle = |mention: &Mention| {
            people.members.iter().any(|member| member.handle().as_deref() == Some(mention.word))
        };
        people::mentions(text).iter().all(is_handle)
    };
    // A cached roster may lack a member who has just joined.
    if let Some(roster) = people::get_cached_roster(cx, pod).filter(is_sufficient) {
        return Ok(roster);
    }
    let page = Chat::new(cx, pod).peek().await?;
    let authors = Directory::from_authors(&page.rows);
    if is_sufficient(&authors) {
        return Ok(authors);
    }
    people::fetch_roster(cx, pod, Some(&page.rows)).await
}

fn check_mention(people: &Directory, mention: &Mention, text: &str) -> Option<Unheard> {
    let token = mention.token();
    if token == KERNEL_BOT || people.find_exact(&token).is_some() {
        return None;
    }
    let (labelled, _) = mention.labelled(text, &people.members);
    let aliased: Vec<_> = people.members.iter().filter(|it| it.is_woken_by(&token)).collect();
    let list_handles = |members: &[&Member]| {
        let handles = members.iter().filter_map(|member| Some(format!("@{}", member.handle()?)));
        format!("Write one of {}.", handles.collect::<Vec<_>>().join(", "))
    };
    let several = "Several members have that name, so the right one may not be reached.";
    let (why, next) = match (&labelled[..], &aliased[..]) {
        ([_, _, ..], _) => (several, list_handles(&labelled)),
        (_, [_, _, ..]) => (several, list_handles(&aliased)),
        (_, [_]) => return None,
        ([_], []) => ("The roster gives no handle for them.", "Open a DM with them.".into()),
        ([], []) if GROUPS.contains(&token.as_str()) => {
            ("Commonly has no mention for a group.", "Mention each member by their handle.".into())
        }
        ([], []) => {
            ("Nobody on this pod's roster has that handle.", suggest_handle(people, mention))
        }
    };
    Some(unheard(format!("@{}", mention.word), why, next))
}

fn suggest_handle(people: &Directory, mention: &Mention) -> String {
    let stem = mention.word.split('_').find(|part| !part.is_empty()).unwrap_or_default();
    let closest = people.likeliest(mention.word).or_else(|| people.likeliest(stem));
    match closest.and_then(|member| Some((member.name(), member.handle()?))) {
        Some((label, handle)) => format!("If you meant {label}, write @{handle}."),
        None => "commonly_get_context lists the handles; others must be added first.".into(),
    }
}

/// The kernel's routes for an agent's posts and comments raise no event.
pub fn unheard_in_feed(text: &str) -> Vec<Unheard> {
    let mut names: Vec<_> = people::mentions(text).iter().map(|mention| mention.word).collect();
    names.dedup();
    let (why, next) = ("An agent's mention in the feed wakes nobody.", "Mention them in the chat.");
    names.iter().take(MAX_REPORTED).map(|name| unheard(format!("@{name}"), why, next)).collect()
}
