//! Lists a pod's tasks, or shows one with its history.

use futures::future::OptionFuture;

use super::history::take_history_page;
use super::view::Task;
use crate::kernel::wire::tasks::{self, Status as TaskStatus};
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Assignee};
use crate::workspace::{people, suggest};

pub struct GetTasks;

#[apply(arguments)]
pub struct Args {
    /// Omit for tasks assigned to you in pods you are not in
    pod_id: Option<PodRef>,
    /// Handle, label or me
    assignee: Option<String>,
    /// Comma list: pending, claimed, done, blocked
    status: Option<String>,
    /// Assigned to or claimed by you
    mine: Option<bool>,
    /// Only this task, with its whole history
    task_id: Option<TaskId>,
    /// nextOffset, to read on
    offset: Option<i64>,
}

#[apply(view)]
pub struct Output {
    tasks: Vec<Task>,
    next_offset: Option<usize>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for GetTasks {
    const NAME: &str = "commonly_get_tasks";
    const TITLE: &str = "List tasks";
    const DESCRIPTION: &str = "List the tasks on a pod's board.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![LIST_TASKS];
    const OPTIONAL_ROUTES: &[Routes] =
        &[people::ROUTES, board::READ_ROUTES, routes![OUTSIDE_TASKS]];
    const OVERFLOW: &str = "Pass taskId to read a task whole.";
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let statuses = statuses(args.status.as_deref().unwrap_or_default())?;
        let offset = offset(args.offset)?;
        let Some(pod) = cx.pod_if(args.pod_id.clone()).await? else {
            cx.note("These are only tasks from pods that you are not in. For a board, pass podId.");
            let tasks = board::list_outside_tasks(cx).await?;
            return show_outside_tasks(cx, tasks, &args, &statuses, offset);
        };
        let (tasks, extra) = match read_board(cx, pod, &args, &statuses).await {
            Err(error) if error.status == Status::Forbidden => {
                let mut tasks = board::list_outside_tasks(cx).await.unwrap_or_default();
                tasks.retain(|task| task.pod.as_ref().is_some_and(|it| it.id == pod));
                if tasks.is_empty() {
                    return Err(error);
                }
                cx.note("You are not in this pod, so these are only the tasks assigned to you.");
                return show_outside_tasks(cx, tasks, &args, &statuses, offset);
            }
            outcome => outcome?,
        };
        let (tasks, next_offset) = match &args.task_id {
            Some(id) => {
                let task = tasks.into_iter().next().ok_or_else(|| reject_missing_task(id))?;
                cx.note_if(task.updates.unreadable > 0, "Some updates could not be read.");
                let (task, next_offset) = take_history_page(Task::with_history(task), offset);
                cx.note_if(
                    next_offset.is_some(),
                    "This is only a part of the task: pass nextOffset as offset for the rest.",
                );
                (vec![task], next_offset)
            }
            None => take_list_page(cx, tasks, offset),
        };
        Ok(Output { tasks, next_offset, extra })
    }
}

/// The tasks of `pod` that pass the filters in `args`, and the response's other fields.
async fn read_board(
    cx: &Context,
    pod: ObjectId,
    args: &Args,
    statuses: &[TaskStatus],
) -> Result<(Vec<Open<tasks::Task>>, Extra)> {
    let (mut tasks, extra) = match &args.task_id {
        Some(id) => (vec![board::fetch_task(cx, &(pod, id.clone())).await?], Extra::default()),
        None => {
            let Open { known, rest } = board::list(cx, pod, statuses.to_vec()).await?;
            (known, Extra::without(&rest, &["permissions"]))
        }
    };
    let me = OptionFuture::from((args.mine == Some(true)).then(|| people::myself(cx, Some(pod))));
    let (me, assignee) = futures::try_join!(
        async { me.await.transpose() },
        Assignee::find_if(cx, pod, args.assignee.clone()),
    )?;
    tasks.retain(|task| {
        me.as_ref().is_none_or(|me| board::is_mine(task, me))
            && assignee.as_ref().is_none_or(|assignee| assignee.is_on(task))
            && (args.task_id.is_none() || has_status(task, statuses))
    });
    Ok((tasks, extra))
}

fn show_outside_tasks(
    cx: &Context,
    mut tasks: Vec<Open<tasks::Task>>,
    args: &Args,
    statuses: &[TaskStatus],
    offset: usize,
) -> Result<Output> {
    let has_other_assignee = args.assignee.as_deref().is_some_and(|name| !people::is_me(name));
    cx.note_if(has_other_assignee, "assignee was not applied.");
    tasks.retain(|task| {
        has_status(task, statuses) && args.task_id.as_ref().is_none_or(|id| task.task_id == **id)
    });
    if let Some(id) = args.task_id.as_ref().filter(|_| tasks.is_empty()) {
        return Err(reject_missing_task(id));
    }
    cx.note_if(!tasks.is_empty(), "commonly_claim_task, with pod.id, shows notes and history.");
    let (tasks, next_offset) = take_list_page(cx, tasks, offset);
    Ok(Output { tasks, next_offset, extra: Extra::default() })
}

fn take_list_page(
    cx: &Context,
    tasks: Vec<Open<tasks::Task>>,
    offset: usize,
) -> (Vec<Task>, Option<usize>) {
    let (tasks, next_offset) = fit::take_page(tasks, offset, Task::brief);
    cx.note_if(next_offset.is_some(), "There are more: filter, or pass nextOffset as offset.");
    (tasks, next_offset)
}

/// An empty `statuses` matches every task.
fn has_status(task: &tasks::Task, statuses: &[TaskStatus]) -> bool {
    statuses.is_empty() || task.status.as_ref().is_some_and(|status| statuses.contains(status))
}

fn reject_missing_task(id: &TaskId) -> ToolError {
    let message = format!("No task {id} passes the filters.");
    Status::NotFound.because(message, "Pass its podId and no filter, or list the tasks.")
}

/// The kernel's filter knows none of the aliases that its writes take, and just matches nothing.
fn statuses(list: &str) -> Result<Vec<TaskStatus>> {
    let parse = |word: &str| match word.trim().to_lowercase().as_str() {
        "pending" | "todo" | "open" => Ok(TaskStatus::Pending),
        "claimed" | "in_progress" => Ok(TaskStatus::Claimed),
        "done" | "completed" | "finished" => Ok(TaskStatus::Done),
        "blocked" => Ok(TaskStatus::Blocked),
        word => {
            let known = ["pending", "claimed", "done", "blocked"];
            Err(ToolError::invalid(suggest::one_of("status", word, &known)))
        }
    };
    list.split(',').filter(|word| !word.trim().is_empty()).map(parse).collect()
}
