//! Searches all the agent's pods.

use std::collections::BTreeMap;

use crate::toolsets::prelude::*;
use crate::workspace::history::parse_time;
use crate::workspace::people;
use crate::workspace::pods;
use crate::workspace::search::{Coverage, Hit, Kind, Matcher, Query, sweep};

pub struct Search;

const MOST_GAPS: usize = 20;
const MAX_AUTHOR_LOOKUP_PODS: usize = 20;

#[apply(arguments)]
pub struct Args {
    /// Words that must all occur, in any order; "quotes" for a phrase
    query: String,
    /// Default: all your pods and DMs
    pod_id: Option<PodRef>,
    /// Handle, label or me
    author: Option<String>,
    kind: Option<Kind>,
    /// ISO time, or a span like 7d
    after: Option<String>,
    /// ISO time, or a span like 7d
    before: Option<String>,
}

#[apply(view)]
pub struct Output {
    hits: Vec<Hit>,
    total: usize,
    /// The name of each pod that has a hit.
    pods: BTreeMap<ObjectId, String>,
    searched: String,
    not_searched: Option<Vec<Gap>>,
}

#[apply(view)]
struct Gap {
    pod_id: ObjectId,
    kind: Kind,
    /// Pass this, with the pod and kind, to go on.
    before: Option<Time>,
    why: String,
}

impl Tool for Search {
    const NAME: &str = "commonly_search";
    const TITLE: &str = "Search";
    const DESCRIPTION: &str = "Search the chat, tasks, feed and file names of your pods, best and \
        newest first. Open a message with commonly_get_messages and around.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![INSTALLATIONS, MESSAGES, LIST_TASKS, LIST_POSTS, LIST_FILES];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![GET_TASK]];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let time =
            |name, text: Option<String>| text.map(|it| parse_time(name, &it, cx.now())).transpose();
        let start = time("after", args.after)?.map_or(Time::EPOCH, |after| after.plus_millis(1));
        let times = start..time("before", args.before)?.unwrap_or(Time::FAR_FUTURE);
        if times.is_empty() {
            return Err(ToolError::invalid("Argument after must be earlier than before."));
        }
        let matcher = Matcher::new(&args.query)?;
        let (me, only) = futures::try_join!(cx.installations(), cx.pod_if(args.pod_id))?;
        let all = pods::distinct(&me);
        if cx.options.public_seat && only.is_some_and(|id| all.iter().all(|pod| pod.pod_id != id)) {
            let message = "A public seat searches only its own pods, and no DM.";
            return Err(Status::Forbidden.because(message, "Use a pod from commonly_whoami."));
        }
        let is_dm = |id| all.iter().any(|pod| pod.pod_id == id && pod.is_dm());
        let ids = only.map_or_else(|| all.iter().map(|pod| pod.pod_id).collect(), |id| vec![id]);
        let pods: Vec<_> = ids.into_iter().map(|id| (id, is_dm(id))).collect();
        let author = match args.author {
            Some(typed) => Some(find_author(cx, &pods, typed).await?),
            None => None,
        };

        let query = Query { matcher, author, kind: args.kind, times };
        let (hits, total, coverage) = sweep(cx, &pods, &query).await?;
        let Coverage { messages, tasks, posts, files, gaps } = coverage;
        if let Some(gap) = gaps.first().filter(|_| messages + tasks + posts + files == 0) {
            return Err(gap.why.clone());
        }
        cx.note_if(
            total > hits.len(),
            "For other hits, add words, or podId, author, after or before.",
        );
        cx.note_if(
            !gaps.is_empty(),
            "To go on, call again with the podId, kind and before of each entry in notSearched.",
        );
        cx.note_if(gaps.len() > MOST_GAPS, "More was not searched than is listed.");
        let has_hit = |id: &ObjectId| hits.iter().any(|hit| hit.pod_id == *id);
        let named = all.iter().filter(|pod| has_hit(&pod.pod_id));
        let named = named.map(|pod| (pod.pod_id, pod.display_name().unwrap_or_default()));
        let gaps = gaps.into_iter().take(MOST_GAPS).map(|gap| Gap {
            pod_id: gap.pod,
            kind: gap.kind,
            before: gap.before,
            why: gap.why.to_string().trim_end().into(),
        });
        Ok(Output {
            total,
            pods: named.map(|(id, name)| (id, name.into())).collect(),
            hits,
            searched: format!(
                "{messages} messages, {tasks} tasks, {posts} posts and {files} file names \
                 in {} pods",
                pods.len()
            ),
            not_searched: listed(gaps.collect()),
        })
    }
}

async fn find_author(
    cx: &Context,
    pods: &[(ObjectId, bool)],
    typed: String,
) -> Result<(String, Option<people::Member>)> {
    let pod_ids: Vec<_> = pods.iter().map(|(id, _)| *id).take(MAX_AUTHOR_LOOKUP_PODS).collect();
    let people = people::fetch_recent_authors(cx, &pod_ids).await?;
    let member = people.find(&typed)?.cloned();
    if let (None, Some(likeliest)) = (&member, people.likeliest(&typed)) {
        cx.note(format!("No recent author has that name; the closest is {}.", likeliest.name()));
    }
    Ok((typed, member))
}
