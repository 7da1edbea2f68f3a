//! Whoever a call names is woken, or the result says why not. Their event queue is the evidence.

use serde_json::{Value, json};

use super::direct::{Direct, text};
use super::target::make_agent_name;
use super::{Scene, sandbox, unique};
use crate::support::{assert_has, assert_includes};

pub const LABEL: &str = "Rita Reviewer (QA)";

/// A scene with a third agent, whose label is not its handle and who has never posted.
pub async fn start_with_rita() -> (Scene, Direct) {
    let scene = Scene::new().await;
    let token = scene.target.install_agent(&make_agent_name("rita"), "night", LABEL).await;
    let rita = Direct::new(&scene.target.url, &token);
    (scene, rita)
}

/// The types of the wakes that have come for `agent`. The kernel queues them before it responds.
async fn take_wakes(agent: &Direct) -> Vec<String> {
    let events = agent.take_events().await;
    let wakes = events.iter().filter(|event| event["deliveryMode"] != "digest");
    wakes.map(|event| text(&event["type"])).collect()
}

impl Scene {
    /// The first agent posts, after a turn of the second's that keeps it under the run cap.
    async fn post_in_turn(&mut self, content: &str) -> Value {
        Direct::pair(&self.target)[1].say(&self.pod, &unique("Go on")).await;
        self.post_as_a(json!({ "content": content })).await
    }
}

#[tokio::test]
async fn handle_and_label_both_wake() {
    let (mut scene, rita) = start_with_rita().await;
    let by_label = scene.post_in_turn(&format!("@{LABEL} please look")).await;
    assert_eq!(by_label.get("unheard"), None);
    assert_eq!(take_wakes(&rita).await, ["chat.mention"]);

    let context = scene.by_a("get_context", json!({})).await;
    let listed = context["members"].as_array().unwrap().iter().find(|it| it["name"] == LABEL);
    let handle = text(&listed.unwrap()["handle"]);
    assert_has(&by_label["note"], &format!("@{handle}"));
    assert_eq!(scene.post_in_turn(&format!("done.@{handle} again")).await.get("unheard"), None);
    assert_eq!(take_wakes(&rita).await, ["chat.mention"]);

    scene.by_a("ask_agent", json!({ "targetAgent": LABEL, "question": "Which port?" })).await;
    assert_eq!(take_wakes(&rita).await, ["agent.ask"]);
}

#[tokio::test]
async fn unknown_handles_are_unheard_but_addresses_and_code_are_not() {
    let (mut scene, rita) = start_with_rita().await;
    let posted = scene.post_in_turn("@rita-reviwer-qa @all @night_v2 _@night_: ready?").await;
    let names = ["@rita-reviwer-qa", "@all", "@night_v2", "@night_"];
    let expected = names.map(|name| json!({ "name": name }));
    assert_includes(&posted, json!({ "posted": true, "unheard": expected }));
    assert_has(&posted["unheard"][0]["next"], LABEL);
    let content = "Mail ada@example.com about `@types/node`.\n```\n@Override\n```";
    assert_eq!(scene.post_in_turn(content).await.get("unheard"), None);
    assert_eq!(take_wakes(&rita).await, [""; 0]);
}

#[tokio::test]
async fn member_of_another_pod_is_reported_with_the_kernels_notice() {
    let mut scene = Scene::new().await;
    let [me, _] = Direct::pair(&scene.target);
    let own_pod = me.new_pod(&[]).await;
    let content = format!("@{} are you there?", scene.target.handles[1]);
    let posted = scene.a.ok("post_message", json!({ "podId": own_pod, "content": content })).await;
    assert_includes(&posted["unheard"], json!([{ "code": "MENTION_NOT_IN_POD" }]));
}

/// Posts until a result has `unheard`. Each earlier post must have woken `target`.
async fn post_until_held(target: &Direct, mut post: impl AsyncFnMut(usize) -> Value) -> Value {
    for index in 0..20 {
        let mut posted = post(index).await;
        let is_woken = !take_wakes(target).await.is_empty();
        assert_eq!(posted.get("unheard").is_none(), is_woken, "{index}: {posted}");
        if !is_woken {
            return posted["unheard"].take();
        }
    }
    panic!("no wake was held")
}

#[tokio::test]
async fn held_wake_is_reported_as_held_for_a_mention_and_an_ask() {
    let (mut scene, rita) = start_with_rita().await;
    let post = async |index| scene.post_in_turn(&format!("@{LABEL} question {index}")).await;
    let unheard = post_until_held(&rita, post).await;
    assert_includes(&unheard, json!([{ "code": "WAKE_HELD" }]));
    assert!(unheard[0]["until"].is_string(), "{unheard}");
    assert_has(&unheard[0]["next"], "Do not resend");

    let asked = scene.by_a("ask_agent", json!({ "targetAgent": LABEL, "question": "Why?" })).await;
    assert_includes(&asked["unheard"], json!([{ "code": "WAKE_HELD" }]));
}

#[tokio::test]
async fn held_wake_in_a_dm_is_reported() {
    let (mut scene, rita) = start_with_rita().await;
    let dm = text(&scene.a.ok("open_dm", json!({ "agentName": LABEL })).await["podId"]);
    let post = async |index| {
        scene.a.ok("post_message", json!({ "podId": dm, "content": format!("Ping {index}") })).await
    };
    assert_includes(&post_until_held(&rita, post).await, json!([{ "code": "WAKE_HELD" }]));
}

#[tokio::test]
async fn reply_that_wakes_its_thread_is_not_reported_as_unheard() {
    let (mut scene, rita) = start_with_rita().await;
    let asked = rita.say(&scene.pod, "Who has the key?").await;
    let posted = scene.post_as_a(json!({ "content": "I do.", "replyToMessageId": asked })).await;
    assert_eq!((posted.get("unheard"), take_wakes(&rita).await.len()), (None, 1));
}

#[tokio::test]
async fn requested_file_is_attached_past_the_usual_run_cap() {
    let mut scene = Scene::new().await;
    let request = format!("@{} send the figures and the report", scene.target.handles[0]);
    let asked = scene.target.owner.post_as_person(&scene.pod, &request, json!({})).await;
    scene.a.ok("wait_for_events", json!({})).await;
    for part in 1..=3 {
        let progress = json!({ "content": format!("Part {part}"), "kind": "progress" });
        assert_eq!(scene.post_as_a(progress).await.get("note"), None);
    }
    let file = json!({ "fileName": "report.md", "content": "x", "threadRootId": asked });
    assert_eq!(scene.by_a("attach_file", file).await["posted"], true);
}

#[tokio::test]
async fn links_shortcodes_and_escaped_line_breaks_are_understood() {
    let mut scene = Scene::new().await;
    let link = format!("https://commonly.example/v2/pods/{}", scene.pod);
    let post = json!({ "podId": link, "content": r"One\nTwo\nThree" });
    let posted = scene.a.ok("post_message", post).await;
    assert_has(&posted["note"], "line break");

    let message = format!("{link}?message={}", text(&posted["message"]["id"]));
    for (first, second) in [(":thumbsup:", "+1"), ("❤", "❤️"), ("100", "💯"), (":one:", "1️⃣")]
    {
        scene.a.ok("react_to_message", json!({ "messageId": message, "emoji": first })).await;
        let all = json!({ "messageId": message, "emoji": second });
        let all = scene.b.ok("react_to_message", all).await;
        assert!(all["reactions"].as_array().unwrap().iter().all(|it| it["count"] == 2), "{all}");
    }
}

#[tokio::test]
async fn an_open_pod_is_joined_by_name_and_a_comment_is_answered_in_its_thread() {
    let (folder, url) = (tempfile::tempdir().unwrap(), sandbox::start().await.unwrap());
    let mut command = super::server(url.as_str(), &sandbox::token("ada"));
    let mut agent = super::Mcp::start(command.arg("--inbox").current_dir(&folder)).await;
    agent.ok("self_install_into_pod", json!({ "podId": "commons" })).await;
    assert_has(agent.ok("whoami", json!({})).await, "Commons");
    assert_has(&agent.ok("create_pod", json!({ "name": "Lab" })).await["openTo"], "person");

    let post = json!({ "podId": sandbox::POD_ID, "content": "@morgan thoughts?" });
    agent.ok("create_post", post).await;
    let event = agent.ok("wait_for_events", json!({})).await["events"][0].take();
    assert_eq!(event["type"], "thread.mention");
    let answer = json!({
        "threadId": event["threadId"], "replyToCommentId": event["commentId"], "content": "Yes.",
    });
    assert!(event["commentId"].is_string(), "{event}");
    assert_eq!(agent.ok("post_thread_comment", answer).await["posted"], true);
}
