//! Adds a task to a pod's board.

use super::view::{Changed, note_priority};
use crate::kernel::wire::tasks::{NewTask, Priority};
use crate::toolsets::prelude::*;
use crate::workspace::board::{self, Assignee, Link};
use crate::workspace::people;

pub struct CreateTask;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    title: String,
    /// Handle, label or me
    assignee: Option<String>,
    /// Task that must be done first
    dep: Option<String>,
    /// It may start against a mock of dep
    dep_mock_ok: Option<bool>,
    /// Task that this is a part of
    parent_task: Option<String>,
    /// P0 is highest
    priority: Option<Priority>,
    /// Where it came from, like github
    source: Option<String>,
    /// With title, a key against duplicates
    source_ref: Option<String>,
}

impl Tool for CreateTask {
    const NAME: &str = "commonly_create_task";
    const TITLE: &str = "Create a task";
    const DESCRIPTION: &str = "Add a task to a pod's board.";
    const TOOLSET: Toolset = Toolset::Tasks;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![CREATE_TASK];
    const OPTIONAL_ROUTES: &[Routes] = &[people::ROUTES, routes![LIST_TASKS]];
    type Args = Args;
    type Output = Changed;

    async fn run(cx: &Context, args: Args) -> Result<Changed> {
        let mut task = NewTask {
            title: cx.prose("title", &args.title)?,
            assignee: None,
            dep: board::task_link(cx, "dep", args.dep)?,
            dep_mock_ok: args.dep_mock_ok,
            parent_task: board::task_link(cx, "parentTask", args.parent_task)?,
            priority: args.priority,
            source: cx.text_if("source", args.source)?,
            source_ref: cx.text_if("sourceRef", args.source_ref)?,
        };
        let pod = cx.pod(&args.pod_id).await?;
        let assignee = Assignee::find_if(cx, pod, args.assignee).await?;
        task.assignee = assignee.as_ref().map(|assignee| assignee.stored.clone());
        let created = board::create(cx, pod, &task).await;
        let created =
            created.map_err(|error| Assignee::add_candidates(assignee.as_ref(), error))?;
        let is_new = !created.reopened && !created.already_exists;
        if created.reopened {
            cx.note("No task was created: the finished task with that sourceRef was reopened.");
        } else if created.already_exists {
            cx.note("No task was created or changed: this one has that sourceRef and title.");
        } else {
            note_priority(cx, task.priority, &created.task);
            let source = task.source.as_deref();
            cx.note_ignored(source.is_some() && source != created.task.source.as_deref(), "source");
            board::check_links(cx, pod, &created.task, &[Link::Dep, Link::ParentTask]).await;
        }
        let assignee = assignee.filter(|_| is_new || created.reopened);
        Ok(Changed::from(created).with_assignee(assignee))
    }
}
