//! Changes a task. If the answer is lost, the task's history shows whether the change landed.

use tokio::time::Instant;

use super::claims::{self, NumberPolicy, Role};
use super::{TaskKey, fetch_task, holder, list};
use crate::kernel::screen::trim;
use crate::kernel::wire::tasks::{
    Changed, ClaimTask, Completion, NewTask, NewUpdate, Patch, Task, Update,
};
use crate::kernel::{Payload, Route};
use crate::workspace::outcome::Sent;
use crate::workspace::people::Member;
use crate::workspace::prelude::*;
use crate::workspace::unread;

const READER: &str = "commonly_get_tasks";

pub async fn create(cx: &Context, pod: ObjectId, task: &NewTask) -> Result<Open<Changed>> {
    // On kernel 3.1.0, parallel creates race for the next task number, and the losers get a 500.
    let _turn = cx.take_turn(&["tasks", &pod]).await?;
    let is_created_by = |sent: Sent, stored: &Task| {
        is_same_title(&stored.title, &task.title)
            && stored.source_ref.as_deref() == task.source_ref.as_deref()
            && sent.may_have_made((pod, &stored.task_id), stored.created_at)
    };
    let first_attempt = Sent::at(cx, Instant::now());
    let mut sent = cx.send(&routes::CREATE_TASK, pod, task).await;
    // With a `sourceRef` the request is idempotent. If the retry fails, the first error stands.
    if task.source_ref.is_some()
        && sent.as_ref().is_err_and(ToolError::follows_a_lost_answer)
        && let Ok(mut retried) = cx.send(&routes::CREATE_TASK, pod, task).await
    {
        retried.known.already_exists &= !is_created_by(first_attempt, &retried.task);
        sent = Ok(retried);
    }
    let created = cx.settle(sent, READER, |sent| async move {
        let mut tasks = list(cx, pod, Vec::new()).await?.known.into_iter();
        Ok(tasks.rfind(|stored| is_created_by(sent, stored)).map(found))
    });
    let created = created.await?;
    cx.report_made((pod, &created.task.task_id));
    Ok(created)
}

pub async fn claim(cx: &Context, key: &TaskKey, claim: ClaimTask) -> Result<Open<Changed>> {
    let has_landed = |task: &Task, line: &Update| {
        holder(task) == line.author.as_deref() && says(line, "Claimed by ")
    };
    check_unread(cx, key, claim.continue_anyway)?;
    let mut request = claims::build_claim(cx, key, claim)?;
    let mut claimed = change(cx, &routes::CLAIM_TASK, key, &request, has_landed).await;
    if claimed.as_ref().is_err_and(|error| claims::can_take_over(cx, error)) {
        request.request.claim_numbers = Some(true);
        claimed = change(cx, &routes::CLAIM_TASK, key, &request, has_landed).await;
        cx.note_if(claimed.is_ok(), "This took the task over from another running copy of you.");
    }
    let cache = &cx.identity()?.claims;
    match &claimed {
        Ok(claimed) => cache.record_claim(key, &claimed.task),
        Err(error) if error.follows_a_lost_answer() => cache.remove_claim(key),
        Err(_) => {}
    }
    claimed
}

pub async fn update(cx: &Context, key: &TaskKey, mut note: NewUpdate) -> Result<Open<Changed>> {
    check_unread(cx, key, note.continue_anyway)?;
    note.claim_number = claims::find_number(cx, key, NumberPolicy::UnlessLastHolder).await?;
    let is_it = |_: &Task, line: &Update| line.text.as_deref() == Some(trim(&note.text));
    change(cx, &routes::UPDATE_TASK, key, &note, is_it).await
}

pub async fn complete(
    cx: &Context,
    key: &TaskKey,
    mut completion: Completion,
    role: Role,
) -> Result<Open<Changed>> {
    let policy = match role {
        Role::Holder => NumberPolicy::Always,
        Role::Creator => NumberPolicy::Never,
    };
    completion.claim_number = claims::find_number(cx, key, policy).await?;
    let is_it = |_: &Task, line: &Update| says(line, "Completed by ");
    let completed = change(cx, &routes::COMPLETE_TASK, key, &completion, is_it).await?;
    cx.identity()?.claims.record_end(key, &completed.task);
    Ok(completed)
}

pub async fn patch(
    cx: &Context,
    key: &TaskKey,
    mut patch: Patch,
    role: Role,
) -> Result<Open<Changed>> {
    let policy = NumberPolicy::for_patch(&patch, role);
    patch.claim_number = claims::find_number(cx, key, policy).await?;
    let is_it = |task: &Task, line: &Update| shows_patch(task, line, &patch);
    let patched = change(cx, &routes::PATCH_TASK, key, &patch, is_it).await?;
    if patch.status.is_some() || patch.assignee.as_deref().is_some_and(|name| !name.is_empty()) {
        cx.identity()?.claims.record_end(key, &patched.task);
    }
    Ok(patched)
}

/// The unread hold also covers a claim and a note.
fn check_unread(cx: &Context, (pod, _): &TaskKey, continue_anyway: Option<bool>) -> Result<()> {
    if continue_anyway == Some(true) { Ok(()) } else { unread::reject_if_unshown(cx, *pod, &[]) }
}

/// Whether `line` records an edit, and `task` has each value of `patch`.
fn shows_patch(task: &Task, line: &Update, patch: &Patch) -> bool {
    let is_stored = |sent: Option<&str>, stored: &Option<String>| {
        sent.is_none_or(|sent| stored.as_deref().unwrap_or_default() == sent)
    };
    let edits = super::parse_edits(line);
    // The kernel stores an assignee in its own spelling, and a finished task's notes as `result`.
    edits.is_some_and(|edits| patch.assignee.is_none() || edits.starts_with("reassigned to "))
        && (patch.status.is_none() || patch.status == task.status)
        && patch.title.as_deref().is_none_or(|title| is_same_title(title, &task.title))
        && is_stored(patch.priority.as_ref().map(AsRef::as_ref), &task.priority)
        && is_stored(patch.dep.as_deref(), &task.dep)
        && is_stored(patch.pr_url.as_deref(), &task.pr_url)
        && [&task.notes, &task.result].iter().any(|text| is_stored(patch.notes.as_deref(), text))
}

/// The kernel collapses each run of whitespace in a title.
fn is_same_title(left: &str, right: &str) -> bool {
    let is_separator = |character: char| character.is_whitespace() || character == '\u{feff}';
    let [left, right] =
        [left, right].map(|title| title.split(is_separator).filter(|word| !word.is_empty()));
    left.eq(right)
}

/// `has_landed` is asked of each line that the agent has added to the history since the write.
async fn change<I: Payload>(
    cx: &Context,
    route: &'static Route<TaskKey, I, Changed>,
    key: &TaskKey,
    request: &I,
    has_landed: impl Fn(&Task, &Update) -> bool,
) -> Result<Open<Changed>> {
    let sent = cx.send(route, key.clone(), request).await;
    let sent = sent.map_err(|error| claims::advise_unknown_copy(cx, error));
    let has_landed = &has_landed;
    let changed = cx.settle(sent, READER, |sent: Sent| async move {
        let (task, me) = futures::try_join!(fetch_task(cx, key), cx.me())?;
        let is_new_and_own = |line: &&Open<Update>| {
            line.author.as_deref().is_some_and(|author| Member::me(&me).answers_to(author))
                && sent.may_have_made((key, line.created_at), line.created_at)
        };
        let shows_it =
            task.updates.iter().filter(is_new_and_own).any(|line| has_landed(&task, line));
        Ok(shows_it.then(|| found(task)))
    });
    let changed = changed.await?;
    cx.report_made((key, changed.task.updates.last().and_then(|line| line.created_at)));
    Ok(changed)
}

fn says(line: &Update, opening: &str) -> bool {
    line.text.as_deref().is_some_and(|text| text.starts_with(opening))
}

/// Stands in for a lost answer.
fn found(task: Open<Task>) -> Open<Changed> {
    let held = Default::default();
    Changed { task, lease_renewed: None, already_exists: false, reopened: false, held }.into()
}
