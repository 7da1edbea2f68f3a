//! One write to one task. It changes a copy, so that a rejected write changes nothing.

use serde_json::{Value, json};

use super::read::{find_task, render_row, require_board, require_task};
use crate::request::Request;
use crate::response::{ApiError, ApiResult, merge_fields};
use crate::state::{KernelState, PodIndex, Task, TaskUpdate, User};

pub struct TaskEdit<'a> {
    pub state: &'a mut KernelState,
    pub request: &'a Request,
    pub pod: PodIndex,
    pub task: Task,
    /// Whether the caller is the task's outside assignee, and not a member of the pod.
    pub is_outside: bool,
    pub claim_number: Option<u64>,
    pub now: String,
}

impl<'a> TaskEdit<'a> {
    /// Opens the task in the request's path.
    pub fn open(state: &'a mut KernelState, request: &'a Request) -> ApiResult<Self> {
        let outside_pod = state.find_pod(request.get_pod_id()).filter(|pod| {
            let task = find_task(state, *pod, request.get_path("taskId"));
            let assignee = task.and_then(|task| task.outside_assignee.as_ref());
            assignee.is_some_and(|assignee| assignee.user_id == state[request.caller].id)
        });
        let pod = require_board(state, request).or_else(|error| outside_pod.ok_or(error))?;
        let task = require_task(state, pod, request)?.clone();
        let claim_number = request.body["claimNumber"].as_u64().filter(|number| *number >= 1);
        if claim_number.is_none() && request.body.get("claimNumber").is_some() {
            return Err(ApiError::from_error(400, "claimNumber must be a positive integer"));
        }
        Ok(Self { claim_number, ..Self::new(state, request, pod, task) })
    }

    pub fn new(
        state: &'a mut KernelState,
        request: &'a Request,
        pod: PodIndex,
        task: Task,
    ) -> Self {
        let is_outside = !state[pod].has_member(request.caller);
        Self { now: state.format_now(), state, request, pod, task, is_outside, claim_number: None }
    }

    pub fn get_caller(&self) -> &User {
        &self.state[self.request.caller]
    }

    pub fn is_caller(&self, user_id: &Option<String>) -> bool {
        user_id.as_ref() == Some(&self.get_caller().id)
    }

    pub fn get_username(&self, user_id: &str) -> &str {
        self.state.find_user_by_id(user_id).map_or("unknown", |user| &self.state[user].username)
    }

    pub fn append_update(&mut self, text: String) {
        let caller = self.get_caller();
        let update = TaskUpdate {
            text,
            author: caller.username.clone(),
            author_id: caller.id.clone(),
            created_at: self.now.clone(),
        };
        self.task.updates.push(update);
    }

    /// Stores the task, raises its events, and returns `{task}` with `fields`.
    pub fn commit(mut self, fields: Value) -> Value {
        self.task.updated_at = self.now.clone();
        let previous = self.state[self.pod].tasks.get(self.task.task_num - 1).cloned();
        let held = self.raise_task_events(previous.as_ref());
        // An outside assignee cannot read the task, so it gets every update here.
        let row = if self.is_outside { json!(self.task) } else { render_row(&self.task) };
        let mut body = merge_fields(json!({ "task": row }), fields);
        if let Some(first) = held.first() {
            body["notice"] = first["message"].clone();
            body["held"] = held.into();
        }
        let tasks = &mut self.state[self.pod].tasks;
        match tasks.get_mut(self.task.task_num - 1) {
            Some(stored) => *stored = self.task,
            None => tasks.push(self.task),
        }
        body
    }
}
