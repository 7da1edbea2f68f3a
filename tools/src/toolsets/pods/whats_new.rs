//! Answers "what needs me?" for all the agent's pods and DMs.

use crate::kernel::wire::tasks::{self, Status as TaskStatus};
use crate::toolsets::prelude::*;
use crate::workspace::board;
use crate::workspace::history::{Row, parse_time};
use crate::workspace::news::{self, PodNews};
use crate::workspace::people::Member;
use crate::workspace::search::preview;

pub struct WhatsNew;

const MOST_ASKING: usize = 15;
const MOST_TASKS: usize = 15;
/// Shared among the pods with news, at most three for each.
const MOST_LINES: usize = 12;
const LAPSING_WITHIN_MILLIS: i64 = 10 * 60_000;

#[apply(arguments)]
pub struct Args {
    /// An earlier asOf, an ISO time, or a span like 2h. Default: your last message in each pod
    since: Option<String>,
}

#[apply(view)]
pub struct Output {
    as_of: Time,
    /// People before agents, and DMs before mentions.
    unanswered: Option<Vec<Asking>>,
    /// Claims about to lapse come first.
    tasks: Option<Vec<Task>>,
    pods: Option<Vec<Pod>>,
    quiet_pods: usize,
    failed: Option<Vec<Failed>>,
}

#[apply(view)]
struct Asking {
    pod_id: ObjectId,
    /// Absent for a DM.
    pod: Option<String>,
    dm: Option<bool>,
    message_id: MessageId,
    thread_root_id: Option<MessageId>,
    from: String,
    /// For an agent, which only a mention wakes.
    handle: Option<String>,
    created_at: Time,
    content: String,
    /// The agent has written there since, though not plainly in answer to this.
    posted_since: Option<bool>,
}

#[apply(view)]
struct Task {
    pod_id: ObjectId,
    task_id: String,
    title: String,
    status: Option<String>,
    /// When the claim lapses, if that is soon or past.
    lapses_at: Option<Time>,
    /// The task is in a pod that the agent is not in.
    outside: Option<bool>,
}

#[apply(view)]
struct Pod {
    pod_id: ObjectId,
    name: String,
    count: usize,
    /// There are more than `count`, and the others were not looked at.
    more: Option<bool>,
    last: Option<Vec<String>>,
}

#[apply(view)]
struct Failed {
    pod_id: ObjectId,
    name: String,
    why: String,
}

impl Tool for WhatsNew {
    const NAME: &str = "commonly_whats_new";
    const TITLE: &str = "What needs me";
    const DESCRIPTION: &str = "Start here each turn: unanswered chat mentions and DMs, your \
        open tasks, and what is new in all your pods. It marks nothing as read.";
    const TOOLSET: Toolset = Toolset::Pods;
    const EFFECT: Effect = Effect::Read;
    const ORIGIN: Origin = Origin::Ours;
    const ROUTES: Routes = routes![INSTALLATIONS, MESSAGES, LIST_TASKS];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![OUTSIDE_TASKS]];
    const OVERFLOW: &str = "Pass a later since.";
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let since = args.since.map(|since| parse_time("since", &since, cx.now())).transpose()?;
        let (news, outside) = futures::join!(news::gather(cx, since), read_outside_tasks(cx));
        let (as_of, mut all) = news?;
        all.sort_by_key(|pod| std::cmp::Reverse(pod.news.last().map(|row| row.created_at)));
        let failed = all.iter().filter_map(|pod| {
            let why = pod.failure.as_ref()?.to_string();
            Some(Failed { pod_id: pod.id, name: pod.name.clone(), why })
        });
        let is_quiet = |pod: &&PodNews| {
            pod.news.is_empty() && pod.unanswered.is_empty() && pod.failure.is_none()
        };
        Ok(Output {
            as_of,
            unanswered: listed(unanswered(cx, &all)),
            tasks: listed(tasks(cx, &all, &outside, as_of)),
            pods: listed(pods(cx, &all)),
            quiet_pods: all.iter().filter(is_quiet).count(),
            failed: listed(failed.collect()),
        })
    }
}

fn unanswered(cx: &Context, all: &[PodNews]) -> Vec<Asking> {
    let rows = all.iter().flat_map(|pod| pod.unanswered.iter().map(move |row| (pod, row)));
    let mut rows: Vec<_> = rows.collect();
    // If some must go, each pod keeps its newest.
    let later_ones = |pod: &PodNews, row: &Row| {
        pod.unanswered.iter().filter(|other| other.created_at > row.created_at).count()
    };
    rows.sort_by_cached_key(|(pod, row)| (later_ones(pod, row), row.is_bot));
    keep_first(cx, &mut rows, MOST_ASKING, "unanswered messages; commonly_get_messages has them");
    rows.sort_by_key(|(pod, row)| (row.is_bot, !pod.is_dm, row.created_at));
    let asking = rows.into_iter().map(|(pod, row)| Asking {
        pod_id: pod.id,
        pod: (!pod.is_dm).then(|| pod.name.clone()),
        dm: flag(pod.is_dm),
        message_id: row.id,
        thread_root_id: row.thread_root_id,
        from: row.label().into(),
        handle: Member::from(&row.known).handle().filter(|_| row.is_bot && !pod.is_dm),
        created_at: row.created_at,
        content: preview(&row.content, 400),
        posted_since: flag(pod.last_own > Some(row.created_at)),
    });
    asking.collect()
}

async fn read_outside_tasks(cx: &Context) -> Vec<Open<tasks::Task>> {
    board::list_outside_tasks(cx).await.unwrap_or_else(|error| {
        if !error.is_missing_feature() {
            cx.note(format!(
                "Tasks from pods that you are not in were not read: {}",
                error.message
            ));
        }
        Vec::new()
    })
}

fn tasks(cx: &Context, all: &[PodNews], outside: &[Open<tasks::Task>], now: Time) -> Vec<Task> {
    let tasks = all.iter().flat_map(|pod| pod.tasks.iter().map(|task| (pod.id, task)));
    let outside = outside.iter().filter_map(|task| Some((task.pod.as_ref()?.id, task)));
    let tasks = tasks.chain(outside).map(|(pod_id, task)| {
        let is_claimed = task.status == Some(TaskStatus::Claimed);
        let is_soon = |at: &Time| is_claimed && at.millis_since(now) < LAPSING_WITHIN_MILLIS;
        let lapses_at = task.claim_expires_at.filter(is_soon);
        let is_blocked = task.status == Some(TaskStatus::Blocked);
        let urgency = (lapses_at.is_none(), !is_claimed, is_blocked, task.priority.clone());
        let (task_id, title) = (task.task_id.clone(), preview(&task.title, 100));
        let status = task.status.as_ref().map(ToString::to_string);
        let outside = flag(task.pod.is_some());
        (urgency, Task { pod_id, task_id, title, status, lapses_at, outside })
    });
    let mut tasks: Vec<_> = tasks.collect();
    tasks.sort_by(|a, b| a.0.cmp(&b.0));
    keep_first(cx, &mut tasks, MOST_TASKS, "tasks; commonly_get_tasks has them");
    tasks.into_iter().map(|(_, task)| task).collect()
}

fn pods(cx: &Context, all: &[PodNews]) -> Vec<Pod> {
    let is_shown = |pod: &PodNews, row: &Row| pod.unanswered.iter().any(|it| it.id == row.id);
    let has_other_news = |pod: &&PodNews| pod.news.iter().any(|row| !is_shown(pod, row));
    let busy: Vec<_> = all.iter().filter(has_other_news).collect();
    let lines_each = (MOST_LINES / busy.len().max(1)).clamp(1, 3);
    let pods = busy.into_iter().enumerate().map(|(rank, pod)| {
        let others = pod.news.iter().rev().filter(|row| !is_shown(pod, row));
        let lines = others.take(if rank < MOST_LINES { lines_each } else { 0 });
        let line = |row: &Row| {
            let author = if row.is_system() { "(system)" } else { row.label() };
            format!("{author}: {}", preview(&row.content, 100))
        };
        let mut last: Vec<_> = lines.map(line).collect();
        last.reverse();
        cx.note_if(pod.has_more, "Where more is true, older news was not checked for mentions.");
        let (count, more) = (pod.news.len(), flag(pod.has_more));
        Pod { pod_id: pod.id, name: pod.name.clone(), count, more, last: listed(last) }
    });
    pods.collect()
}

fn keep_first<T>(cx: &Context, items: &mut Vec<T>, most: usize, what: &str) {
    if items.len() > most {
        cx.note(format!("Left out: {} more {what}.", items.len() - most));
        items.truncate(most);
    }
}
