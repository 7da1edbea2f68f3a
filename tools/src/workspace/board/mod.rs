//! A pod's task board: who holds a task, who it is for, and changes whose outcome is known.

mod assignee;
mod changes;
mod claims;
mod links;

pub use assignee::{Assignee, is_mine};
pub use changes::{claim, complete, create, patch, update};
pub use claims::{ClaimCache, Role, RunningCopy};
pub use links::{Link, check_links};

use super::prelude::*;
use crate::kernel::wire::tasks::{
    MAX_OUTSIDE_TASKS, Status as TaskStatus, Task, TaskQuery, Update,
};

/// A task's pod and id.
pub type TaskKey = (ObjectId, TaskId);

/// What [`fetch_task`] may call.
pub const READ_ROUTES: Routes = &[&routes::GET_TASK.spec, &routes::LIST_TASKS.spec];
/// What a change of an existing task may call, besides its own route.
pub const CHANGE_ROUTES: Routes =
    &[&routes::CLAIM_NUMBERS.spec, &routes::GET_TASK.spec, &routes::LIST_TASKS.spec];

/// Each task may have only the newest lines of its history.
pub async fn list(
    cx: &Context,
    pod: ObjectId,
    status: Vec<TaskStatus>,
) -> Result<Open<Vec<Open<Task>>>> {
    let board = cx.send(&routes::LIST_TASKS, pod, &TaskQuery { status }).await?;
    Ok(board.map(|board| cx.rows("tasks", board.tasks)))
}

/// One task with its whole history.
pub async fn fetch_task(cx: &Context, (pod, id): &TaskKey) -> Result<Open<Task>> {
    let next = "List the tasks to find its id.";
    let error = match cx.send(&routes::GET_TASK, (*pod, id.clone()), &()).await {
        Ok(response) => return Ok(response.known.task),
        Err(error) if error.is_missing_feature() => error,
        Err(error) => return Err(error.advising(Status::NotFound, next)),
    };
    // Kernel 3.1.0 has the whole history in the list.
    match list(cx, *pod, Vec::new()).await?.known.into_iter().find(|task| task.task_id == **id) {
        Some(task) if task.has_whole_history() => Ok(task),
        Some(_) => Err(error),
        None => Err(Status::NotFound.because(format!("This pod has no task {id}."), next)),
    }
}

/// The open tasks that people have assigned to the agent in pods that it is not in.
pub async fn list_outside_tasks(cx: &Context) -> Result<Vec<Open<Task>>> {
    let tasks = cx.rows("tasks", cx.send(&routes::OUTSIDE_TASKS, (), &()).await?.known.tasks);
    cx.note_if(
        tasks.len() >= MAX_OUTSIDE_TASKS,
        "The kernel lists only the 100 most recently changed tasks from outside your pods.",
    );
    Ok(tasks)
}

/// The holder's user id. The kernel can leave an old one behind on a task that was handed back.
pub fn holder_id(task: &Task) -> Option<&str> {
    let is_held = matches!(task.status, Some(TaskStatus::Claimed | TaskStatus::Done));
    task.claimed_by.as_deref().or(task.claimed_by_user_id.as_deref()).filter(|_| is_held)
}

/// The holder's username where the kernel gives it, or else their id.
pub fn holder(task: &Task) -> Option<&str> {
    let id = holder_id(task)?;
    let by_holder = task.updates.iter().rfind(|update| update.author_id.as_deref() == Some(id));
    let from_history = by_holder.and_then(|update| update.author.as_deref());
    Some(task.claim_author.as_deref().or(from_history).unwrap_or(id))
}

/// The list of changed fields, if `line` is the kernel's record of an edit.
pub fn parse_edits(line: &Update) -> Option<&str> {
    line.text.as_deref()?.strip_prefix(line.author.as_deref()?)?.strip_prefix(" updated: ")
}

/// A reference to another task, spelt as the board spells ids if it is one.
pub fn task_link(cx: &Context, argument: &str, typed: Option<String>) -> Result<Option<Screened>> {
    let spelt = typed.map(|typed| TaskId::parse(&typed).map_or(typed, |id| id.to_string()));
    cx.text_if(argument, spelt)
}

/// A link to a pull request, as written.
pub fn pull_request_link(cx: &Context, link: Option<String>) -> Result<Option<Screened>> {
    cx.text_if("prUrl", link.map(|link| link.trim().to_owned()))
}
