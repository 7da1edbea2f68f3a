//! Every kind of write, through a proxy that spoils a fifth of requests.
//!
//! After each call, the kernel is read directly to count how often the write landed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::direct::{Direct, RUNTIME, text};
use super::{Target, unique};
use crate::support::mcp::Mcp;
use crate::support::proxy::{Proxy, RandomFaults};

/// Each round makes 17 writes as a new agent, so that none meets the kernel's rate limits.
const ROUNDS: u64 = 12;
const CONCURRENT_ROUNDS: usize = 4;
/// A write that never lands is polled for this long.
const TIMEOUT_SECONDS: u64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Landed,
    /// Nothing landed, and the call did not claim that it had.
    Missed,
    Doubled,
    FalseSuccess,
    LandedButFailed,
    LandedButUnknown,
    OwnPodNotCalledCreated,
}

type Said = Result<Value, Value>;

fn judge(tool: &str, said: &Said, copies: usize) -> Verdict {
    match (said, copies) {
        (_, 2..) => Verdict::Doubled,
        (Ok(_), 0) => Verdict::FalseSuccess,
        (Err(_), 0) => Verdict::Missed,
        (Ok(pod), _) if tool == "create_pod" && pod["created"] != true => {
            Verdict::OwnPodNotCalledCreated
        }
        (Ok(_), _) => Verdict::Landed,
        (Err(error), _) if error["body"]["outcome"] == "unknown" => Verdict::LandedButUnknown,
        (Err(_), _) => Verdict::LandedButFailed,
    }
}

#[tokio::test]
async fn no_write_doubles_and_each_is_reported_as_it_happened() {
    let rounds = stream::iter(1..=ROUNDS).map(run_round).buffered(CONCURRENT_ROUNDS);
    let (writes, fault_counts): (Vec<_>, Vec<_>) = rounds.unzip().await;
    let writes: Vec<Write> = writes.into_iter().flatten().collect();
    let fault_count: usize = fault_counts.iter().sum();
    assert!(fault_count * 5 > writes.len(), "{fault_count} faults are too few to prove anything");

    let mut tally = BTreeMap::<Verdict, BTreeMap<&str, usize>>::new();
    for write in &writes {
        *tally.entry(write.verdict).or_default().entry(write.tool).or_default() += 1;
    }
    for (verdict, tools) in &tally {
        println!("{verdict:?}: {} of {} {tools:?}", tools.values().sum::<usize>(), writes.len());
    }
    let is_wrong = |write: &&Write| !matches!(write.verdict, Verdict::Landed | Verdict::Missed);
    let wrong = writes.iter().filter(is_wrong).map(|write| {
        let (Ok(said) | Err(said)) = &write.said;
        format!("{:?} {}: {said}", write.verdict, write.tool)
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{} went wrong:\n{}", wrong.len(), wrong.join("\n"));

    // A tool that always refused would have told no lie.
    for tool in writes.iter().map(|write| write.tool).collect::<BTreeSet<_>>() {
        let count = |verdict| tally.get(&verdict).and_then(|tools| tools.get(tool));
        assert!(count(Verdict::Landed) > count(Verdict::Missed), "{tool} seldom landed");
    }
}

/// Returns the writes, and how many requests failed.
async fn run_round(seed: u64) -> (Vec<Write>, usize) {
    let target = Target::get().await;
    let [me, peer] = &Direct::pair(&target);
    let faults = Arc::new(Mutex::new(RandomFaults::new(seed)));
    let shared = faults.clone();
    let draw_fault = move |_| std::future::ready(shared.lock().unwrap().draw_fault());
    let proxy = Proxy::start(&target.url, draw_fault).await;
    let server = target.start_agent_at(&proxy.url, TIMEOUT_SECONDS).await;
    let mut trial = Trial { server, me, peer, pod: target.pod.clone(), writes: Vec::new() };
    trial.chat().await;
    trial.feed().await;
    trial.tasks().await;
    trial.pod().await;
    trial.memory().await;
    trial.asks().await;
    let fault_count = faults.lock().unwrap().fault_count;
    (trial.writes, fault_count)
}

struct Write {
    tool: &'static str,
    said: Said,
    verdict: Verdict,
}

struct Trial<'a> {
    server: Mcp,
    me: &'a Direct,
    /// Gives this agent something to answer.
    peer: &'a Direct,
    pod: String,
    writes: Vec<Write>,
}

/// How many records have exactly `mark` at `pointer`.
fn count(records: &[Value], pointer: &str, mark: &str) -> usize {
    records.iter().filter(|record| record.pointer(pointer).is_some_and(|at| at == mark)).count()
}

impl Trial<'_> {
    /// Makes one call, and then asks `copies` how often it landed.
    async fn write(
        &mut self,
        tool: &'static str,
        arguments: Value,
        copies: impl AsyncFnOnce(&Said) -> usize,
    ) {
        let said = self.server.call(tool, arguments).await;
        let verdict = judge(tool, &said, copies(&said).await);
        self.writes.push(Write { tool, said, verdict });
    }

    fn path(&self, rest: &str) -> String {
        format!("{RUNTIME}/pods/{}/{rest}", self.pod)
    }

    async fn chat(&mut self) {
        let (me, peer, chat) = (self.me, self.peer, self.path("messages"));
        // The peer's turn also keeps this agent under the run cap.
        let theirs = peer.say(&self.pod, &unique("Your turn")).await;

        me.read_messages(&self.pod).await;

        let mark = unique("Message");
        let post = json!({ "podId": self.pod, "content": mark });
        let copies = async |_: &Said| count(&me.list(&chat, "messages").await, "/content", &mark);
        self.write("post_message", post, copies).await;

        let (name, files) = (unique("notes").replace(' ', "-") + ".md", self.path("files"));
        let file = json!({ "podId": self.pod, "fileName": name, "content": name });
        let copies = async |said: &Said| {
            let uploads = count(&me.list(&files, "files").await, "/name", &name);
            let chat = me.list(&chat, "messages").await;
            let cards = chat.iter().filter(|one| text(&one["content"]).contains(&name)).count();
            // An upload without its card is a true failure only if the error owns up to it.
            let is_owned =
                said.as_ref().is_err_and(|error| error["body"]["uploadedFile"].is_object());
            let is_half_done = (uploads, cards) == (1, 0) && (is_owned || said.is_ok());
            if is_half_done { 0 } else { uploads.max(cards) }
        };
        self.write("attach_file", file, copies).await;

        // No route reads reactions, but the answer to adding one counts them all.
        let copies = async |_: &Said| {
            let path = format!("/api/messages/{theirs}/reactions");
            let answer = peer.post(&path, json!({ "emoji": "👍" })).await;
            answer["reactions"][0]["count"].as_u64().unwrap() as usize - 1
        };
        self.write("react_to_message", json!({ "messageId": theirs, "emoji": "👍" }), copies).await;
    }

    async fn feed(&mut self) {
        let (me, peer, feed) = (self.me, self.peer, self.path("posts"));
        let mark = unique("Post");
        let copies = async |_: &Said| count(&me.list(&feed, "posts").await, "/content", &mark);
        self.write("create_post", json!({ "podId": self.pod, "content": mark }), copies).await;

        let topic = json!({ "podId": self.pod, "content": unique("Topic") });
        let topic = text(&peer.post(&format!("{RUNTIME}/posts"), topic).await["_id"]);
        let comments = format!("{RUNTIME}/threads/{topic}/comments");
        let theirs = peer.post(&comments, json!({ "content": "Thoughts?" })).await;
        // The kernel drops a repeated top-level comment, but not a repeated reply.
        for reply_to in [None, Some(&theirs["comment"]["_id"])] {
            let mark = unique("Comment");
            let mut comment = json!({ "threadId": topic, "content": mark });
            if let Some(id) = reply_to {
                comment["replyToCommentId"] = id.clone();
            }
            let copies = async |_: &Said| {
                let newest = &me.list(&feed, "posts").await[0];
                count(newest["agentComments"].as_array().unwrap(), "/text", &mark)
            };
            self.write("post_thread_comment", comment, copies).await;
        }
    }

    async fn tasks(&mut self) {
        let (me, board) = (self.me, format!("/api/v1/tasks/{}", self.pod));
        for has_key in [false, true] {
            let mark = unique("Task");
            let mut task = json!({ "podId": self.pod, "title": mark });
            if has_key {
                task["sourceRef"] = mark.replace(' ', "-").into();
            }
            let copies = async |_: &Said| count(&me.list(&board, "tasks").await, "/title", &mark);
            self.write("create_task", task, copies).await;
        }

        let newest = async || me.list(&board, "tasks").await.pop();
        let id = match newest().await.filter(|task| task["status"] == "pending") {
            Some(task) => text(&task["taskId"]),
            None => text(&me.post(&board, json!({ "title": "Spare" })).await["task"]["taskId"]),
        };
        // Each of these adds one line to the task's history whenever it lands.
        let lines = async || newest().await.unwrap()["updateCount"].as_u64().unwrap() as usize;
        for (tool, mut arguments) in [
            ("claim_task", json!({})),
            ("update_task", json!({ "text": unique("Progress") })),
            ("patch_task", json!({ "notes": unique("Notes") })),
            ("complete_task", json!({})),
        ] {
            (arguments["podId"], arguments["taskId"]) = (json!(self.pod), json!(id));
            let before = lines().await;
            self.write(tool, arguments, async |_: &Said| lines().await - before).await;
        }
    }

    async fn pod(&mut self) {
        let (me, name, path) = (self.me, unique("Made"), format!("{RUNTIME}/installations"));
        let copies =
            async |_: &Said| count(&me.list(&path, "installations").await, "/podName", &name);
        self.write("create_pod", json!({ "name": name }), copies).await;
    }

    async fn memory(&mut self) {
        let me = self.me;
        let (cycle, fact) = (unique("Cycle"), unique("Fact"));
        let times = async |pointer: &str, mark: &str| {
            let memory = me.get(&format!("{RUNTIME}/memory")).await;
            memory.pointer(pointer).map_or(0, |part| part.to_string().matches(mark).count())
        };
        let copies = async |_: &Said| times("/sections/cycles/entries", &cycle).await;
        self.write("log_cycle", json!({ "content": cycle }), copies).await;
        let save = json!({ "section": "long_term", "content": fact });
        let copies = async |_: &Said| times("/sections/long_term/content", &fact).await;
        self.write("save_my_memory", save, copies).await;
    }

    /// Asks and answers show only as events, and both of these go to the peer.
    async fn asks(&mut self) {
        let (peer, (name, instance)) = (self.peer, self.peer.identity().await);
        let mark = unique("Question");
        let ask = json!({
            "podId": self.pod, "targetAgent": name, "targetInstanceId": instance, "question": mark,
        });
        let copies = async |_: &Said| count(&peer.take_events().await, "/payload/question", &mark);
        self.write("ask_agent", ask, copies).await;

        let (name, instance) = self.me.identity().await;
        let ask = json!({ "targetAgent": name, "targetInstanceId": instance, "question": "Up?" });
        let (ask, mark) = (peer.post(&self.path("ask"), ask).await, unique("Answer"));
        let answer = json!({ "requestId": ask["requestId"], "content": mark });
        let copies = async |_: &Said| count(&peer.take_events().await, "/payload/response", &mark);
        self.write("respond_to_ask", answer, copies).await;
    }
}
