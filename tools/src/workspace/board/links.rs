//! Reports a `dep` or `parentTask` that is missing or circular. The kernel stores either unchecked.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::list;
use crate::kernel::excerpt;
use crate::kernel::wire::tasks::Task;
use crate::workspace::prelude::*;

/// The most task ids that a warning lists.
const MAX_LISTED_IDS: usize = 10;

/// A field that refers to another task on the same board.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum Link {
    Dep,
    ParentTask,
}

impl Link {
    fn get_target(self, task: &Task) -> Option<&str> {
        let target = match self {
            Self::Dep => &task.dep,
            Self::ParentTask => &task.parent_task,
        };
        target.as_deref().filter(|target| !target.is_empty())
    }
}

/// Adds a note for each of `links` that is broken on `task`. Reads the board only if one is set.
pub async fn check_links(cx: &Context, pod: ObjectId, task: &Task, links: &[Link]) {
    if links.iter().all(|link| link.get_target(task).is_none()) {
        return;
    }
    let Ok(board) = list(cx, pod, Vec::new()).await else {
        return cx.note("Saved, but the board could not be read to check dep and parentTask.");
    };
    let by_id = board.iter().map(|listed| (listed.task_id.as_str(), &listed.known)).collect();
    for warning in links.iter().filter_map(|link| describe_broken_link(*link, task, &by_id)) {
        cx.note(warning);
    }
}

fn describe_broken_link(link: Link, task: &Task, by_id: &HashMap<&str, &Task>) -> Option<String> {
    let remedy = match link {
        Link::Dep => " Such a dep never finishes; correct it with commonly_patch_task.",
        Link::ParentTask => "",
    };
    let mut target = link.get_target(task)?;
    if !by_id.contains_key(target) {
        let target = excerpt(target);
        return Some(format!("Saved, but {link} {target:?} is not a task on this board.{remedy}"));
    }
    let mut chain = IndexSet::from([task.task_id.as_str()]);
    while chain.insert(target) {
        target = link.get_target(by_id.get(target)?)?;
    }
    let mut ids: Vec<_> = chain.iter().copied().take(MAX_LISTED_IDS).collect();
    ids.extend((chain.len() > MAX_LISTED_IDS).then_some("…"));
    Some(format!("Saved, but {link} is circular: {} → {target}.{remedy}", ids.join(" → ")))
}
