//! The events that a change to a task raises.

use std::sync::Arc;

use serde_json::{Value, json};

use super::edit::TaskEdit;
use crate::state::{Subject, Task, TaskStatus, Trigger, UserIndex};
use crate::wakes::NewEvent;

impl TaskEdit<'_> {
    /// Wakes the task's assignee, holder and watchers, and gives other agents a digest.
    /// Returns the notices of held wakes.
    pub fn raise_task_events(&mut self, previous: Option<&Task>) -> Vec<Value> {
        let change = if previous.is_some() { "updated" } else { "created" };
        let trigger = Arc::new(Trigger {
            author: self.request.caller,
            subject: Subject::Task { task_id: self.task.task_id.clone() },
            text: format!("{} {change}: {}", self.task.task_id, self.task.title),
            created_at: self.state.get_time(),
        });
        let agents = self.state.list_agents(self.pod).filter(|agent| *agent != self.request.caller);
        let events =
            agents.map(|agent| self.build_event(agent, previous, change, &trigger)).collect();
        let held_wakes = self.state.enqueue_events(self.pod, self.request.caller, events);
        held_wakes.iter().map(|held| self.state.render_held_notice(held)).collect()
    }

    fn build_event(
        &self,
        target: UserIndex,
        previous: Option<&Task>,
        change: &str,
        trigger: &Arc<Trigger>,
    ) -> NewEvent {
        let Task { pod_id, task_id, title, .. } = &self.task;
        let agent = &self.state[target];
        let is_assigned = |task: &Task| task.assignee.as_deref() == Some(agent.get_board_name());
        let is_new_assignment = is_assigned(&self.task) && !previous.is_some_and(is_assigned);
        if is_new_assignment
            && self.task.status == TaskStatus::Pending
            && agent.owner == Some(self.request.caller)
        {
            let owner = &self.get_caller().username;
            let payload = json!({
                "podId": pod_id, "triggerAuthor": "kernel", "assignedTaskWake": true,
                "ownerTaskIds": [self.task.id],
                "content": format!(
                    "[{owner}, your owner, assigned you a task.]\n\n{task_id}: {title}\n\n\
                     Claim it before you start.\nBoard pod: {pod_id}"
                ),
            });
            return NewEvent::new(target, "chat.mention", trigger, payload.into());
        }
        let is_holder = |task: &Task| task.claimed_by.as_ref() == Some(&agent.id);
        let reason = if is_assigned(&self.task) {
            "assignee"
        } else if is_holder(&self.task) || previous.is_some_and(is_holder) {
            "claimant"
        } else if self.task.watchers.contains(&agent.id) {
            "watcher"
        } else {
            let payload = json!({
                "podId": pod_id, "boardDigest": true, "taskId": task_id, "taskKind": change,
                "content": trigger.text,
            });
            return NewEvent::new_digest(target, trigger, payload.into());
        };
        let payload = json!({
            "content": format!("[The board moved in this pod — {}]\nBoard pod: {pod_id}", trigger.text),
            "podId": pod_id, "boardWake": true, "wakeReason": reason, "taskId": task_id,
            "taskIds": [task_id], "taskKind": change,
            "dmKind": if self.get_caller().is_agent() { "agent-agent" } else { "user-agent" },
        });
        NewEvent::new(target, "message.posted", trigger, payload.into())
    }
}
