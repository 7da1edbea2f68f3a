//! Who is in a pod, which member a name means, and which handle wakes them.

mod directory;
mod dm;
mod member;
mod mentions;
mod roster;

pub use directory::Directory;
pub use dm::{DmDestination, resolve_dm_destination};
pub use member::{Member, Pair, fold, is_me};
pub use mentions::{Mention, mentions, spell_out_handles, tokens};
pub use roster::{
    RosterCache, cache_roster, fetch_recent_authors, fetch_roster, get_cached_roster,
};

use futures::future::OptionFuture;

use super::history::Chat;
use super::prelude::*;
pub use crate::kernel::wire::pods::{label, named_instance};

/// What a lookup of people may call.
pub const ROUTES: Routes =
    &[&routes::MESSAGES.spec, &routes::SEND_FRESHNESS.spec, &routes::CONTEXT.spec];

/// The caller, with the label that its messages in `pod` show. It marks nothing read.
pub async fn myself(cx: &Context, pod: Option<ObjectId>) -> Result<Member> {
    let chat = OptionFuture::from(pod.map(|pod| Chat::new(cx, pod).peek()));
    let (me, chat) = futures::future::join(cx.me(), chat).await;
    let rows = chat.transpose()?.map(|chat| chat.rows).unwrap_or_default();
    Ok(Member::me(&*me?).seen_in(&rows))
}

/// The user id of the member of `pod` that `typed` names. An id costs no request.
pub async fn user_id(cx: &Context, pod: ObjectId, typed: &str) -> Result<ObjectId> {
    match ObjectId::parse(typed) {
        Ok(id) => Ok(id),
        Err(_) => get_user_id(Directory::of(cx, pod).await?.get(typed)?),
    }
}

fn get_user_id(member: &Member) -> Result<ObjectId> {
    member.user_id.ok_or_else(|| {
        let message = format!("The roster gives no user id for {:?}.", member.name());
        Status::NotFound.because(message, "Pass their user id, or @mention them in the pod.")
    })
}

/// The name and instance of the agent that `typed` names, where the roster gives them.
pub async fn pair(
    cx: &Context,
    pod: ObjectId,
    typed: Name,
    instance: Option<Name>,
) -> Result<Pair> {
    if instance.is_none()
        && let Ok(people) = Directory::of(cx, pod).await
        && let Some(pair) = people.find(&typed)?.and_then(|member| member.pair.clone())
    {
        return Ok(pair);
    }
    Ok(Pair { name: typed, instance })
}

/// Calls `attempt` with the name and instance as typed, and after a 404 with those of the agent
/// that the roster knows by that name. Without `pod`, it may be in any of the caller's pods.
pub async fn with_agent<T, Attempt: Future<Output = Result<T>>>(
    cx: &Context,
    pod: Option<ObjectId>,
    (typed, instance): (&str, Option<Name>),
    attempt: impl Fn(Pair) -> Attempt,
) -> Result<T> {
    let is_miss = |error: &ToolError| error.status == Status::NotFound && error.refusal().is_some();
    let is_exact = instance.is_some();
    let as_typed = Pair::new(&fold(typed), instance.as_deref());
    let mut miss = None;
    if let Some(pair) = as_typed.clone().filter(|_| is_exact || !is_me(typed)) {
        match attempt(pair).await {
            Err(error) if is_miss(&error) && !is_exact => miss = Some(error),
            outcome => return outcome,
        }
    }
    let people = match pod {
        Some(pod) => Directory::of(cx, pod).await,
        None => roster::search_rosters(cx, typed).await,
    };
    let people = people.map_err(|failure| miss.clone().unwrap_or(failure))?;
    let member = people.get(typed)?;
    match (member.pair.clone(), miss) {
        (Some(pair), Some(miss)) if Some(&pair) == as_typed.as_ref() => Err(miss),
        (Some(pair), _) => attempt(pair).await,
        (None, _) => {
            let message = format!("The roster gives no agentName for {:?}.", member.name());
            let next = match member.is_agent {
                // The roster of kernel 3.1.0 has no `agentName` or `instanceId`.
                true => "Pass that agent's agentName and instance, or @mention them in the chat.",
                false => "Name an agent, or @mention them in the chat.",
            };
            Err(Status::NotFound.because(message, next))
        }
    }
}
