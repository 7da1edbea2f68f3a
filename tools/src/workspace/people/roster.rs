//! Reads a pod's roster, which the kernel serves only with the pod's context.
//!
//! That read can mark messages read, so any that it may have marked go into the call's result.

use std::time::Duration;

use futures::future::join_all;

use super::{Directory, Member};
use crate::kernel::wire::pods::{
    self, ContextQuery, PREVIEW_COUNT, PodContext, Preview, SkillMode,
};
use crate::workspace::history::{Chat, Row};
use crate::workspace::prelude::*;
use crate::workspace::recent::Recent;
use crate::workspace::unread::{self, HoldCheck, UnreadMessage};

const CACHE_TIME_TO_LIVE: Duration = Duration::from_secs(30);
/// A search across pods reads this many rosters at a time, and stops at an exact handle.
const PODS_PER_BATCH: usize = 4;

#[derive(Default)]
pub struct RosterCache(Recent<ObjectId, Directory, 32>);

impl Directory {
    /// The roster of `pod`.
    pub async fn of(cx: &Context, pod: ObjectId) -> Result<Self> {
        match get_cached_roster(cx, pod) {
            Some(roster) => Ok(roster),
            None => fetch_roster(cx, pod, None).await,
        }
    }
}

pub fn get_cached_roster(cx: &Context, pod: ObjectId) -> Option<Directory> {
    cx.identity().ok()?.rosters.0.fresh(&pod, CACHE_TIME_TO_LIVE)
}

pub fn cache_roster(cx: &Context, pod: ObjectId, members: &[Open<pods::Member>]) -> Directory {
    let members = members.iter().map(|member| Member::from(&member.known)).collect();
    let roster = Directory { members };
    if let Ok(identity) = cx.identity() {
        identity.rosters.0.put(pod, roster.clone());
    }
    roster
}

/// `earlier_page` is the pod's newest page, if this call has already fetched it.
pub async fn fetch_roster(
    cx: &Context,
    pod: ObjectId,
    earlier_page: Option<&[Row]>,
) -> Result<Directory> {
    let check = HoldCheck::send(cx, pod).await?;
    fetch_after_check(cx, pod, &check, earlier_page).await
}

async fn fetch_after_check(
    cx: &Context,
    pod: ObjectId,
    check: &HoldCheck,
    earlier_page: Option<&[Row]>,
) -> Result<Directory> {
    if cx.is_read_only && check.hold.is_some() {
        cx.note("The roster would lift the unread hold, so names come from recent authors only.");
        return fetch_recent_authors(cx, &[pod]).await;
    }
    let query = ContextQuery { skill_mode: Some(SkillMode::None) };
    let read = cx.send(&routes::CONTEXT, pod, &query);
    let PodContext { members, recent_messages, .. } =
        unread::send_marking_read(cx, pod, PREVIEW_COUNT, read).await?.known;
    let roster = cache_roster(cx, pod, &members);
    let own_handle = roster.members.iter().find(|member| member.is_self).and_then(Member::handle);
    let previews = recent_messages.iter().map(|preview| &preview.known);
    let by_others: Vec<_> =
        previews.filter(|preview| own_handle.is_none() || preview.mention != own_handle).collect();
    reveal_whole(cx, pod, &check.select_unread(&by_others, earlier_page)).await?;
    Ok(roster)
}

/// Adds `previews` to the call's result, each with its whole text.
async fn reveal_whole(cx: &Context, pod: ObjectId, previews: &[&Preview]) -> Result<()> {
    let rows = match previews.iter().any(|preview| preview.is_cut()) {
        true => Chat::new(cx, pod).peek().await.map(|page| page.rows).unwrap_or_default(),
        false => Vec::new(),
    };
    let mut messages = Vec::new();
    for preview in previews {
        let row = rows.iter().find(|row| preview.is_cut() && row.id == preview.id);
        if preview.is_cut() && row.is_none() {
            unread::record_unshown(cx, pod, PREVIEW_COUNT)?;
        }
        messages.push(match row {
            Some(row) => UnreadMessage::from_message(pod, row),
            None => UnreadMessage::from_preview(pod, preview),
        });
    }
    unread::reveal(cx, messages)
}

/// The rosters of the caller's pods, as far as is needed to tell whom `typed` names.
///
/// Pods with unread messages are read last. A failed read could hide a namesake, so it is an
/// error unless an exact handle is found.
pub async fn search_rosters(cx: &Context, typed: &str) -> Result<Directory> {
    let me = cx.me().await?;
    let mut pods = crate::workspace::pods::distinct(&me);
    pods.sort_by_key(|pod| pod.is_dm());
    let mut people = Directory::default();
    let mut uncached_pods = Vec::new();
    for pod in pods {
        match get_cached_roster(cx, pod.pod_id) {
            Some(roster) => people.merge(roster),
            // A DM's other member is nearly always in a team pod too.
            None if pod.is_dm() && (!uncached_pods.is_empty() || !people.members.is_empty()) => {}
            None => uncached_pods.push(pod.pod_id),
        }
    }
    let mut held_pods = Vec::new();
    for batch in uncached_pods.chunks(PODS_PER_BATCH) {
        if people.find_exact(typed).is_some() {
            return Ok(people);
        }
        let reads = batch.iter().map(async |&pod| {
            let check = HoldCheck::send(cx, pod).await?;
            let roster = match check.hold {
                Some(_) => None,
                None => Some(fetch_after_check(cx, pod, &check, None).await?),
            };
            Ok((pod, check, roster))
        });
        for (pod, check, roster) in skip_closed_pods(join_all(reads).await)? {
            match roster {
                Some(roster) => people.merge(roster),
                None => held_pods.push((pod, check)),
            }
        }
    }
    for (pod, check) in held_pods {
        if people.find_exact(typed).is_some() {
            break;
        }
        let roster = fetch_after_check(cx, pod, &check, None).await;
        skip_closed_pods(vec![roster])?.into_iter().for_each(|roster| people.merge(roster));
    }
    Ok(people)
}

/// The caller and the authors of the newest page of each of `pods`. It marks nothing read.
pub async fn fetch_recent_authors(cx: &Context, pods: &[ObjectId]) -> Result<Directory> {
    let me = cx.me().await?;
    let pages = join_all(pods.iter().map(|pod| Chat::new(cx, *pod).peek())).await;
    let pages = skip_closed_pods(pages)?;
    let rows = || pages.iter().flat_map(|page| &page.rows);
    let mut people = Directory { members: vec![Member::me(&me).seen_in(rows())] };
    people.merge(Directory::from_authors(rows()));
    Ok(people)
}

/// Drops the reads that the kernel rejects with 403 or 404. Any other failure is returned.
fn skip_closed_pods<T>(reads: Vec<Result<T>>) -> Result<Vec<T>> {
    let is_closed = |error: &ToolError| {
        matches!(error.status, Status::Forbidden | Status::NotFound) && error.refusal().is_some()
    };
    reads.into_iter().filter(|read| !read.as_ref().is_err_and(is_closed)).collect()
}
