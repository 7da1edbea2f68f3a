//! Gathers what is new for the agent in all its pods. It takes no event and lifts no hold.

use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::{OptionFuture, join, join_all};

use super::history::{Chat, Row, Scan};
use super::people::{self, Member};
use super::prelude::*;
use super::{board, pods};
use crate::kernel::wire::pods::Installation;
use crate::kernel::wire::tasks::{Status as TaskStatus, Task, TaskQuery};

/// Without `since`, nothing older than this is news.
const LONGEST_AGO_MILLIS: i64 = 7 * 24 * 3_600_000;
const PAGES_PER_POD: usize = 2;

pub struct PodNews {
    pub id: ObjectId,
    pub name: String,
    pub is_dm: bool,
    /// Others' messages, oldest first.
    pub news: Vec<Row>,
    /// The news goes back further than was read.
    pub has_more: bool,
    /// Messages that are for the agent, with no answer of its own after them.
    pub unanswered: Vec<Row>,
    /// When the agent last wrote here.
    pub last_own: Option<Time>,
    /// The agent's open tasks.
    pub tasks: Vec<Open<Task>>,
    pub failure: Option<ToolError>,
    /// All that was read, oldest first.
    read: Vec<Row>,
}

/// Also returns a time before which nothing was missed. Without `since`, a pod's news starts at
/// the agent's own last message there.
pub async fn gather(cx: &Context, since: Option<Time>) -> Result<(Time, Vec<PodNews>)> {
    let installations = cx.installations().await?;
    let (as_of, done) = (cx.now(), &AtomicUsize::new(0));
    let start = since.unwrap_or(as_of.plus_millis(-LONGEST_AGO_MILLIS));
    let reads = pods::distinct(&installations).into_iter().map(|pod| async move {
        let news = read(cx, pod, start, since.is_none()).await;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        cx.report(done, || format!("Read {done} pods")).await;
        news
    });
    let mut all = join_all(reads).await;
    if cx.patience.cancel.is_cancelled() {
        return Err(ToolError::cancelled());
    }
    // Only its own messages show an agent its label, in whichever pod they are.
    let me = Member::me(&installations).seen_in(all.iter().flat_map(|pod| &pod.read));
    let identity = cx.identity()?;
    for pod in &mut all {
        pod.tasks.retain(|task| task.status != Some(TaskStatus::Done) && board::is_mine(task, &me));
        pod.sort_out(&me, start, since.is_none());
        let silence = identity.silences.get(&pod.id);
        pod.unanswered.retain(|row| !row.is_bot || Some(row.created_at) > silence);
        let may_be_over = pod.is_dm && pod.unanswered.iter().any(|row| row.is_bot);
        cx.note_if(
            may_be_over,
            "An agent's last word in a DM is listed even if it needs no answer.",
        );
    }
    Ok((as_of, all))
}

async fn read(cx: &Context, pod: &Installation, start: Time, ends_at_own: bool) -> PodNews {
    let chat = async {
        let mut scan = Scan::new(Chat::new(cx, pod.pod_id), Time::EPOCH..Time::FAR_FUTURE);
        scan.is_bulk = true;
        let mut read = Vec::<Row>::new();
        for _ in 0..PAGES_PER_POD {
            match scan.next().await {
                Ok(rows) => read.extend(rows.into_iter().flatten()),
                Err(error) => return (read, false, Some(error)),
            }
            let has_own = ends_at_own && read.iter().any(|row| row.is_self);
            if has_own || scan.is_done() || scan.reached <= start {
                return (read, false, None);
            }
        }
        (read, true, None)
    };
    let open =
        TaskQuery { status: vec![TaskStatus::Pending, TaskStatus::Claimed, TaskStatus::Blocked] };
    let board = (!pod.is_dm()).then(|| cx.send_in_bulk(&routes::LIST_TASKS, pod.pod_id, &open));
    let ((mut read, has_more, failure), board) = join(chat, OptionFuture::from(board)).await;
    read.reverse();
    let (tasks, board_failure) = match board.transpose() {
        Ok(board) => (board.map(|board| cx.rows("tasks", board.known.tasks)), None),
        Err(error) => (None, Some(error.after("Its tasks were not read."))),
    };
    PodNews {
        id: pod.pod_id,
        name: pod.display_name().unwrap_or_default().into(),
        is_dm: pod.is_dm(),
        news: Vec::new(),
        has_more,
        unanswered: Vec::new(),
        last_own: read.iter().rfind(|row| row.is_self).map(|row| row.created_at),
        tasks: tasks.unwrap_or_default(),
        failure: failure.or(board_failure),
        read,
    }
}

impl PodNews {
    fn sort_out(&mut self, me: &Member, start: Time, starts_at_own: bool) {
        let read = std::mem::take(&mut self.read);
        let after_own = read.iter().rposition(|row| row.is_self).map_or(0, |at| at + 1);
        let is_own = |id| read.iter().any(|row| row.is_self && row.id == id);
        for (at, row) in read.iter().enumerate() {
            if row.is_self || row.created_at < start {
                continue;
            }
            if !starts_at_own || at >= after_own {
                self.news.push(row.clone());
            }
            let is_for_me = self.is_dm
                || (!row.is_bot && row.reply_to_message_id.is_some_and(is_own))
                || people::tokens(&row.content).iter().any(|token| me.is_woken_by(token));
            let is_answer = |later: &Row| {
                // Without `since`, an old question must not come back on every turn.
                let is_enough =
                    self.is_dm || (starts_at_own && later.reply_to_message_id.is_none());
                later.is_self && is_in_thread_of(later, row) && (is_enough || addresses(later, row))
            };
            if is_for_me && !read[at..].iter().any(is_answer) {
                self.unanswered.push(row.clone());
            }
        }
    }
}

fn addresses(own: &Row, asking: &Row) -> bool {
    let asker = Member::from(&asking.known);
    [own.reply_to_message_id, own.thread_root_id].contains(&Some(asking.id))
        || people::tokens(&own.content).iter().any(|token| asker.is_woken_by(token))
}

fn is_in_thread_of(own: &Row, asking: &Row) -> bool {
    own.thread_root_id == asking.thread_root_id || own.thread_root_id == Some(asking.id)
}
