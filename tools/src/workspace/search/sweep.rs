//! Reads all that a search covers, and records how far it got.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{StreamExt, stream};

use super::hits::{Hit, Hits, Kind};
use super::matcher::Matcher;
use super::task_texts::list_texts;
use crate::kernel::AT_ONCE;
use crate::kernel::wire::feed::MOST_POSTS;
use crate::kernel::wire::files::MOST_FILES;
use crate::kernel::wire::tasks::{Task, TaskQuery};
use crate::workspace::history::{Chat, Row, Scan};
use crate::workspace::people::{Member, fold};
use crate::workspace::prelude::*;
use crate::workspace::{feed, files};

/// In each pod.
const MOST_MESSAGES: usize = 100_000;
/// In one search. Each is a request for a task whose row lacks a part of its history.
const MAX_HISTORY_READS: usize = 200;

pub struct Query {
    pub matcher: Matcher,
    /// As typed, and the member that it names if one is known.
    pub author: Option<(String, Option<Member>)>,
    pub kind: Option<Kind>,
    pub times: Range<Time>,
}

/// How much was looked at.
#[derive(Default)]
pub struct Coverage {
    pub messages: usize,
    pub tasks: usize,
    pub posts: usize,
    pub files: usize,
    pub gaps: Vec<Gap>,
}

/// A part of a pod that was not searched.
pub struct Gap {
    pub pod: ObjectId,
    pub kind: Kind,
    /// For a chat or board that was searched from this time on.
    pub before: Option<Time>,
    pub why: ToolError,
}

struct Sweep<'a> {
    cx: &'a Context,
    query: &'a Query,
    found: Mutex<(Hits, Coverage)>,
    history_read_count: AtomicUsize,
}

/// The best hits, how many there are in all, and what was covered. Pods come with whether each is
/// a DM.
pub async fn sweep(
    cx: &Context,
    pods: &[(ObjectId, bool)],
    query: &Query,
) -> Result<(Vec<Hit>, usize, Coverage)> {
    let sweep = &Sweep { cx, query, found: Mutex::default(), history_read_count: 0.into() };
    let is_wanted = |kind: Kind, is_dm: bool| match query.kind {
        Some(only) => kind == only,
        // A DM has no board or feed, and the kernel does not say who uploaded a file.
        None if kind == Kind::File => query.author.is_none(),
        None => kind == Kind::Message || !is_dm,
    };
    let kinds = [Kind::Message, Kind::Task, Kind::Post, Kind::File].into_iter();
    let parts = kinds.flat_map(|kind| pods.iter().map(move |(pod, is_dm)| (*pod, *is_dm, kind)));
    let parts: Vec<_> = parts.filter(|(_, is_dm, kind)| is_wanted(*kind, *is_dm)).collect();
    stream::iter(parts).for_each_concurrent(AT_ONCE, |(pod, _, kind)| sweep.part(pod, kind)).await;
    if cx.patience.cancel.is_cancelled() {
        return Err(ToolError::cancelled());
    }
    let (hits, coverage) = std::mem::take(&mut *lock(&sweep.found));
    let (total, best) = (hits.total, hits.into_best());
    for hit in &best {
        if let Some((id, time)) = hit.message_id.zip(hit.created_at) {
            Chat::new(cx, hit.pod_id).bookmark(id, time);
        }
    }
    Ok((best, total, coverage))
}

impl Sweep<'_> {
    async fn part(&self, pod: ObjectId, kind: Kind) {
        let mut before = None;
        let outcome = match kind {
            Kind::Message => self.chat(pod, &mut before).await,
            Kind::Task => self.tasks(pod, &mut before).await,
            Kind::Post => self.posts(pod).await,
            Kind::File => self.files(pod).await,
        };
        if let Err(why) = outcome {
            lock(&self.found).1.gaps.push(Gap { pod, kind, before, why });
        }
    }

    async fn chat(&self, pod: ObjectId, reached: &mut Option<Time>) -> Result<()> {
        let mut scan = Scan::new(Chat::new(self.cx, pod), self.query.times.clone());
        (scan.most, scan.is_bulk) = (MOST_MESSAGES, true);
        while let Some(rows) = scan.next().await? {
            *reached = Some(scan.reached);
            for row in rows.iter().filter(|row| self.is_by_author(row)) {
                let (author, time) = (Some(row.label()), Some(row.created_at));
                self.weigh(&row.content, time, |snippet| Hit {
                    message_id: Some(row.id),
                    ..Hit::new(pod, author, time, snippet)
                });
            }
            let count = self.count(|coverage| &mut coverage.messages, rows.len());
            self.cx.report(count, || format!("Looked at {count} messages")).await;
        }
        Ok(())
    }

    /// Reads histories newest first. On an error, `reached` is the `before` that continues it.
    async fn tasks(&self, pod: ObjectId, reached: &mut Option<Time>) -> Result<()> {
        let board = self.cx.send_in_bulk(&routes::LIST_TASKS, pod, &TaskQuery::default()).await?;
        let mut rows = self.cx.rows("tasks", board.known.tasks);
        let get_change_time = |task: &Task| task.updated_at.or(task.created_at);
        rows.retain(|row| get_change_time(row).is_none_or(|at| self.query.times.contains(&at)));
        rows.sort_by_key(|row| Reverse(get_change_time(row)));
        let reads = rows.iter().map(|row| self.fetch_history(pod, row)).collect::<Vec<_>>();
        let mut histories = stream::iter(reads).buffered(AT_ONCE);
        let mut first_error = None;
        let mut partial_count = 0;
        for row in &rows {
            let whole = match histories.next().await {
                Some(Err(error)) => {
                    partial_count += 1;
                    *reached = reached.or(get_change_time(row).map(|at| at.plus_millis(1)));
                    first_error.get_or_insert(error);
                    None
                }
                history => history.and_then(Result::ok).flatten(),
            };
            self.score_task(pod, whole.as_ref().unwrap_or(row), get_change_time(row));
        }
        self.count(|coverage| &mut coverage.tasks, rows.len());
        let omitted = format!("The older updates of {partial_count} tasks were not searched.");
        first_error.map_or(Ok(()), |error| Err(error.after(&omitted)))
    }

    /// The task with its whole history, or `None` if `row` already has that.
    async fn fetch_history(&self, pod: ObjectId, row: &Task) -> Result<Option<Open<Task>>> {
        if row.has_whole_history() {
            return Ok(None);
        }
        if self.history_read_count.fetch_add(1, Ordering::Relaxed) >= MAX_HISTORY_READS {
            let message = format!("One search reads at most {MAX_HISTORY_READS} task histories.");
            return Err(Status::TooLarge.because(message, ""));
        }
        let id = TaskId::parse(&row.task_id).map_err(ToolError::invalid)?;
        Ok(Some(self.cx.send_in_bulk(&routes::GET_TASK, (pod, id), &()).await?.known.task))
    }

    /// A task is one hit: its best single text, or else all its texts together.
    fn score_task(&self, pod: ObjectId, task: &Task, changed_at: Option<Time>) {
        let mut texts = list_texts(task);
        texts.retain(|text| self.is_author(text.author));
        let scores = texts.iter().filter_map(|it| Some((self.query.matcher.score(it.text)?, it)));
        let (text, author, time) = match scores.min_by_key(|(score, _)| Reverse(*score)) {
            Some((_, best)) => (best.text.to_owned(), best.author, best.written_at.or(changed_at)),
            None => {
                let joined = texts.iter().map(|it| it.text).collect::<Vec<_>>().join(" · ");
                let first = texts.first().and_then(|it| it.author);
                (joined, first.filter(|_| texts.iter().all(|it| it.author == first)), changed_at)
            }
        };
        self.weigh(&text, changed_at, |snippet| Hit {
            task_id: Some(task.task_id.clone()),
            ..Hit::new(pod, author, time, snippet)
        });
    }

    async fn posts(&self, pod: ObjectId) -> Result<()> {
        let feed = self.cx.send_in_bulk(&routes::LIST_POSTS, pod, &feed::NEWEST).await?;
        let posts = self.cx.rows("posts", feed.known.posts);
        for post in &posts {
            let comments = post.recent_comments.iter().chain(post.agent_comments.iter());
            let comments = comments.map(|it| (it.author.as_deref(), &it.text, it.created_at));
            let texts = comments.chain([(post.author.as_deref(), &post.content, post.created_at)]);
            for (author, text, time) in texts.filter(|(author, ..)| self.is_author(*author)) {
                self.weigh(text, time, |snippet| Hit {
                    post_id: Some(post.post_id.clone()),
                    ..Hit::new(pod, author, time, snippet)
                });
            }
        }
        self.cx.note_if(
            posts.len() == MOST_POSTS || posts.iter().any(|post| post.content.len() >= 300),
            "Of a feed, the kernel shows only the first 300 characters of the newest 10 posts.",
        );
        self.count(|coverage| &mut coverage.posts, posts.len());
        Ok(())
    }

    async fn files(&self, pod: ObjectId) -> Result<()> {
        let listed = self.cx.send_in_bulk(&routes::LIST_FILES, pod, &files::NEWEST).await?;
        let files = files::listed(self.cx, listed.known);
        for file in &files {
            self.weigh(&file.name, file.uploaded_at, |snippet| Hit {
                file_name: Some(file.file_name.clone()),
                ..Hit::new(pod, None, file.uploaded_at, snippet)
            });
        }
        let older = "Files before a pod's newest 50 are found only by their cards in the chat.";
        self.cx.note_if(files.len() == MOST_FILES, older);
        self.cx.note_if(self.query.author.is_some(), "author was ignored: files show none.");
        self.count(|coverage| &mut coverage.files, files.len());
        Ok(())
    }

    fn weigh(&self, text: &str, time: Option<Time>, hit: impl FnOnce(String) -> Hit) {
        let Query { matcher, times, .. } = self.query;
        if let Some(score) =
            matcher.score(text).filter(|_| time.is_none_or(|at| times.contains(&at)))
        {
            lock(&self.found).0.add(score, time, || hit(matcher.snippet(text)));
        }
    }

    fn count(&self, counter: fn(&mut Coverage) -> &mut usize, more: usize) -> usize {
        let mut found = lock(&self.found);
        let counter = counter(&mut found.1);
        *counter += more;
        *counter
    }

    fn is_by_author(&self, row: &Row) -> bool {
        match &self.query.author {
            None => true,
            Some((_, Some(Member { user_id: id @ Some(_), .. }))) => row.author_id() == *id,
            Some((typed, _)) => Member::from(&row.known).answers_to(typed),
        }
    }

    /// For the places that show only a username.
    fn is_author(&self, username: Option<&str>) -> bool {
        let Some((typed, member)) = &self.query.author else { return true };
        username.is_some_and(|username| {
            fold(username) == fold(typed)
                || member.as_ref().is_some_and(|it| it.answers_to(username))
        })
    }
}
