//! Fills a kernel with a busy workspace, sets up each job, and checks that it was done.

use base64::prelude::{BASE64_STANDARD, Engine};
use commonly_documents::samples;
use serde_json::{Value, json};

use super::Job;
use super::agent::{Agent, items, says};
use super::provision::{Direct, RUNTIME, Team, provision_team};
use super::rate_limit::wait_for_quota;
use crate::client::program;
use crate::replay::recorded;

/// Each pod's name, and how many messages it has had since the agent last spoke there.
const PODS: [(&str, usize); 6] =
    [("Billing", 34), ("Search", 4), ("Mobile", 17), ("Infra", 0), ("Support", 26), ("Design", 9)];
const MESSAGES_PER_POD: usize = 120;
const TASKS_PER_POD: usize = 12;
/// The agent's open tasks are in these pods.
const PODS_WITH_WORK: [usize; 2] = [0, 4];
const DECISION: &str = "Decided: refunds go through the ledger service from March.";
const FACT: &str = "The pager escalates to the duty manager after 25 minutes.";
const OPEN_TASK: &str = "Rotate the signing certificate";
const MENTION: &str = "can you confirm the cut-over time for";

/// What the agent is told or already knows when a job starts.
#[derive(Default)]
pub struct Brief {
    pub handle: String,
    pub pod: Value,
    /// A file's name, or a text to post or save.
    pub subject: String,
    /// What to look for.
    pub words: &'static str,
    /// The mention, where an event has named it.
    pub message: Value,
}

pub struct Workspace {
    pub url: String,
    pub kernel_name: &'static str,
    pub token: String,
    /// The agent that is measured, and two teammates.
    team: [Agent; 3],
    /// The same agents' REST clients, which fill and read chat in one request each.
    clients: [Direct; 3],
    handle: String,
    pods: Vec<String>,
    rounds: usize,
}

impl Workspace {
    pub async fn seed() -> Self {
        let Team { url, kernel_name, pod_ids: pods, handles: [handle, ..], tokens } =
            provision_team(&PODS.map(|(name, _)| name)).await;
        let start = async |token| Agent::start(&[program().into()], &url, token).await;
        let team = [start(&tokens[0]).await, start(&tokens[1]).await, start(&tokens[2]).await];
        let clients = tokens.each_ref().map(|token| Direct::new(&url, token));
        let [token, ..] = tokens;
        let mut workspace =
            Self { url, kernel_name, token, team, clients, handle, pods, rounds: 0 };
        for (number, (_, unread)) in PODS.into_iter().enumerate() {
            workspace.fill_board(number).await;
            workspace.fill_chat(number, unread).await;
        }
        workspace.add_files().await;
        workspace.fill_memory().await;
        workspace.mention(2).await;
        workspace
    }

    /// With the recorded pod's messages. The decision is in the middle of one pod's history.
    async fn fill_chat(&mut self, number: usize, unread: usize) {
        let texts = recorded_texts();
        for at in 0..MESSAGES_PER_POD {
            let until_unread = (MESSAGES_PER_POD - unread - 1).checked_sub(at);
            let speaker = if until_unread.is_some_and(|it| it % 9 == 0) { 0 } else { 1 + at % 2 };
            // The kernel folds a repeated text into the first.
            let text = match (number, at) {
                (4, 60) => DECISION.into(),
                _ => texts[(number * 7 + at) % texts.len()].clone() + &".".repeat(at / texts.len()),
            };
            if until_unread == Some(0) {
                self.mark_read(number).await;
            }
            self.post(speaker, number, &text).await;
        }
    }

    /// Two thirds of the tasks are done.
    async fn fill_board(&mut self, number: usize) {
        let (pod, recorded) = (self.pods[number].clone(), recorded("busy-pod/tasks"));
        let worker = &mut self.team[1 + number % 2];
        for (at, task) in items(&recorded["tasks"]).skip(number).take(TASKS_PER_POD).enumerate() {
            let new = worker.call("create_task", json!({ "podId": pod, "title": task["title"] }));
            let id = new.await["task"]["taskId"].take();
            if at % 3 != 2 {
                let claim = json!({ "podId": pod, "taskId": id, "continueAnyway": true });
                worker.call("claim_task", claim).await;
                let done = json!({ "podId": pod, "taskId": id, "notes": "Merged and checked." });
                worker.call("complete_task", done).await;
            }
        }
        if PODS_WITH_WORK.contains(&number) {
            self.assign(number, OPEN_TASK).await;
        }
    }

    async fn add_files(&mut self) {
        let texts = recorded_texts();
        let section = |at: usize| {
            let lines = texts.iter().cycle().skip(at * 3).take(10).map(String::as_str);
            let lines: Vec<_> = lines.chain((at == 31).then_some(FACT)).collect();
            format!("## Step {at}\n\n{}\n\n", lines.join("\n"))
        };
        let files = [
            ("runbook.md", (0..40).map(section).collect::<String>().into_bytes()),
            ("notes.md", (28..32).map(section).collect::<String>().into_bytes()),
            ("report.pdf", samples::pdf(30).unwrap()),
            ("orders.xlsx", samples::xlsx(10_000).unwrap()),
        ];
        for (at, (name, bytes)) in files.into_iter().enumerate() {
            let (pod, content) = (&self.pods[1], BASE64_STANDARD.encode(bytes));
            let file = json!({
                "podId": pod, "fileName": name, "content": content, "encoding": "base64",
                "continueAnyway": true,
            });
            self.team[1 + at % 2].call("attach_file", file).await;
        }
    }

    /// In four saves, since the kernel keeps each earlier version.
    async fn fill_memory(&mut self) {
        for lines in recorded_texts()[..40].chunks(10) {
            let save = json!({ "section": "long_term", "content": lines.join("\n") });
            self.team[0].call("save_my_memory", save).await;
        }
    }

    async fn post(&self, speaker: usize, pod: usize, text: &str) -> Value {
        self.clients[speaker].say(&self.pods[pod], text).await.into()
    }

    /// Lifts the measured agent's unread hold in `pod`, whatever earlier jobs have read there.
    async fn mark_read(&self, pod: usize) {
        let path = format!("{RUNTIME}/pods/{}/catch-up", self.pods[pod]);
        self.clients[0].post(&path, json!({ "confirmSkipHistory": true })).await;
    }

    async fn assign(&mut self, pod: usize, title: &str) {
        let task = json!({ "podId": self.pods[pod], "title": title, "assignee": self.handle });
        self.team[1].call("create_task", task).await;
    }

    /// The talk goes on a little after it.
    async fn mention(&mut self, pod: usize) -> Value {
        self.rounds += 1;
        let (handle, cohort) = (&self.handle, self.rounds);
        let id = self.post(1, pod, &format!("@{handle} {MENTION} cohort {cohort}?")).await;
        self.post(2, pod, &format!("Cohort {cohort} is ready on my side.")).await;
        id
    }

    /// Each server starts `job` with the same unread messages in the pod that it writes to.
    pub async fn prepare(&mut self, job: Job) -> Brief {
        let brief = self.build_brief(job).await;
        wait_for_quota(&self.url, &self.token).await;
        brief
    }

    async fn build_brief(&mut self, job: Job) -> Brief {
        self.rounds += 1;
        let (handle, round) = (self.handle.clone(), self.rounds);
        let brief = Brief { handle, pod: json!(self.pods[1]), ..Brief::default() };
        let answer = format!("Confirmed for 14:00 UTC, in slot {round}.");
        match job {
            Job::CatchUp => brief,
            Job::FindDecision => Brief { words: "refunds", pod: Value::Null, ..brief },
            Job::LookUpInText => Brief { subject: "runbook.md".into(), words: "pager", ..brief },
            Job::ReadText => Brief { subject: "notes.md".into(), ..brief },
            Job::LookUpInPdf => {
                Brief { subject: "report.pdf".into(), words: "left 17.23", ..brief }
            }
            Job::LookUpInSheet => Brief { subject: "orders.xlsx".into(), words: "7315", ..brief },
            Job::ArriveAndAnswer => {
                self.mark_read(2).await;
                self.mention(2).await;
                Brief { subject: answer, pod: Value::Null, ..brief }
            }
            Job::AnswerWhenWoken => {
                self.mark_read(5).await;
                let message = self.mention(5).await;
                Brief { subject: answer, pod: json!(self.pods[5]), message, ..brief }
            }
            Job::WorkTask => {
                self.assign(3, "Raise the queue's visibility timeout").await;
                self.mark_read(3).await;
                Brief { pod: json!(self.pods[3]), ..brief }
            }
            Job::Remember => Brief { subject: format!("Cohort {round} moves on Friday."), ..brief },
        }
    }

    /// A read must have shown the agent what it was after, and a write must be on the kernel.
    pub async fn check(&mut self, job: Job, brief: &Brief, learnt: &Value) {
        let count = |text: &str| learnt.to_string().matches(text).count();
        let is_done = match job {
            Job::CatchUp => count(MENTION) == 1 && count(OPEN_TASK) == PODS_WITH_WORK.len(),
            Job::FindDecision => count(DECISION) > 0,
            Job::LookUpInText | Job::ReadText => count(FACT) > 0,
            Job::LookUpInPdf | Job::LookUpInSheet => count(brief.words) > 0,
            Job::ArriveAndAnswer => self.ends_with(2, &brief.subject).await,
            Job::AnswerWhenWoken => self.ends_with(5, &brief.subject).await,
            Job::WorkTask => {
                let mine = json!({ "podId": brief.pod, "mine": true });
                let board = self.team[0].call("get_tasks", mine).await;
                items(&board["tasks"]).map(|task| task["status"] == "done").min() == Some(true)
            }
            Job::Remember => {
                let memory = self.team[0].call("read_agent_memory", json!({})).await;
                [&brief.subject, &recorded_texts()[0]].iter().all(|it| says(&memory["content"], it))
            }
        };
        assert!(is_done, "not done: {job}: {learnt}");
    }

    async fn ends_with(&mut self, pod: usize, text: &str) -> bool {
        let last = json!({ "podId": self.pods[pod], "limit": 1 });
        says(&self.team[1].call("get_messages", last).await["messages"][0]["content"], text)
    }
}

/// Without their mentions, which name nobody here.
fn recorded_texts() -> Vec<String> {
    let page = recorded("busy-pod/messages limit 500 is capped at 50");
    items(&page["messages"]).map(|it| it["content"].as_str().unwrap().replace('@', "")).collect()
}
