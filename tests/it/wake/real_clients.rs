//! The real clients in a terminal, after nothing but `setup --wake --write`.

use std::sync::atomic::Ordering;

use super::desk::Desk;
use super::reaches;
use crate::support::kernel::TOKEN;
use crate::support::team::{EventStatus, OTHER_POD, POD, PRIYA, SAM, Team};
use crate::support::{PROGRAM, assert_has, eventually, finish};

const STRANGERS_WORDS: &str = "@ada this is a stranger";

/// Waits for the acknowledgement, which must find exactly one answer before it.
async fn is_answered_once(kernel: &Team, message: &str) {
    reaches(kernel, message, EventStatus::Acked).await;
    let chat = kernel.get_chat(POD);
    let answers = chat
        .iter()
        .filter(|row| row["reply_to_message_id"].to_string().trim_matches('"') == message);
    assert_eq!(answers.count(), 1, "{chat:#?}");
}

async fn wakes_one_idle_window(client: &'static str) {
    let kernel = Team::start().await;
    let desk = Desk::new(client, &kernel.url, &["--wake"]).await;
    desk.open("first").await;
    let strangers = kernel.post_as(SAM, OTHER_POD, STRANGERS_WORDS);
    reaches(&kernel, &strangers, EventStatus::Delivered).await;
    desk.open("second").await;
    let to_idle = kernel.post_as(PRIYA, POD, "@ada are you idle?");
    is_answered_once(&kernel, &to_idle).await;
    desk.shows("first", "Done.").await;

    desk.is_busy.store(true, Ordering::SeqCst);
    desk.prompt("first", "Keep working").await;
    let goes_on = async || {
        let so_far = desk.requests_with("Keep working").await;
        let has_more = async || desk.requests_with("Keep working").await > so_far + 5;
        eventually("the turn goes on", has_more).await;
    };
    goes_on().await;
    let to_busy = kernel.post_as(PRIYA, POD, "@ada are you busy?");
    goes_on().await;
    assert_eq!(desk.requests_with("are you busy?").await, 0);
    desk.is_busy.store(false, Ordering::SeqCst);
    is_answered_once(&kernel, &to_busy).await;
    assert!(!desk.screen("second").await.contains("Done."));

    desk.close("first").await;
    eventually("the second takes over", async || kernel.get_event(&strangers).attempts > 1).await;
    let to_second = kernel.post_as(PRIYA, POD, "@ada who is left?");
    is_answered_once(&kernel, &to_second).await;
    desk.shows("second", "Done.").await;

    desk.close("second").await;
    reaches(&kernel, &strangers, EventStatus::Pending).await;
    let (polls, to_nobody) =
        (kernel.get_stats().poll_count, kernel.post_as(PRIYA, POD, "@ada anybody?"));
    desk.run_once().await;
    assert_eq!(
        (kernel.get_stats().poll_count, kernel.get_status(&to_nobody)),
        (polls, EventStatus::Pending)
    );
    assert_eq!(desk.requests_with(STRANGERS_WORDS).await, 0);
    for message in [to_idle, to_busy, to_second] {
        is_answered_once(&kernel, &message).await;
    }
}

#[tokio::test]
#[ignore = "needs tmux and the clients in .ci/clients"]
async fn a_mention_wakes_one_codex_window() {
    wakes_one_idle_window("codex").await;
}

#[tokio::test]
#[ignore = "needs tmux and the clients in .ci/clients"]
async fn a_mention_wakes_one_claude_window() {
    wakes_one_idle_window("claude").await;
}

#[tokio::test]
#[ignore = "needs tmux and the clients in .ci/clients"]
async fn a_new_conversation_takes_the_place_of_the_old_one() {
    for (client, command) in [("codex", "/new"), ("claude", "/clear")] {
        let kernel = Team::start().await;
        let desk = Desk::new(client, &kernel.url, &["--wake"]).await;
        desk.open("first").await;
        desk.prompt("first", "Say something").await;
        desk.shows("first", "Done.").await;
        desk.enter("first", command, async || !desk.screen("first").await.contains("Done.")).await;
        desk.prompt("first", "Begin again").await;
        is_answered_once(&kernel, &kernel.post_as(PRIYA, POD, "@ada which port is it?")).await;
        desk.shows("first", if client == "codex" { "which port" } else { "Called commonly" }).await;
    }
}

#[tokio::test]
#[ignore = "needs tmux and the clients in .ci/clients"]
async fn gemini_handles_a_mention_when_a_turn_ends() {
    let kernel = Team::start().await;
    let desk = Desk::new("gemini", &kernel.url, &["--wake"]).await;
    let strangers = kernel.post_as(SAM, OTHER_POD, STRANGERS_WORDS);
    let asked = kernel.post_as(PRIYA, POD, "@ada which port is it?");
    desk.run_once().await;
    desk.open("first").await;
    desk.shows("first", "1 MCP server").await;
    assert_eq!(kernel.get_stats().poll_count, 0);

    desk.prompt("first", "Say something").await;
    is_answered_once(&kernel, &asked).await;
    assert_eq!(desk.requests_with(STRANGERS_WORDS).await, 0);
    assert_eq!(kernel.get_status(&strangers), EventStatus::Delivered);
}

#[tokio::test]
#[ignore = "needs tmux and the clients in .ci/clients"]
async fn the_codex_bridge_acknowledges_an_answer_made_in_another_process() {
    let kernel = Team::start().await;
    let desk = Desk::new("codex", &kernel.url, &[]).await;
    let bridge = || {
        let mut bridge = desk.command(PROGRAM);
        bridge.args(["--codex-bridge", "--instance", &kernel.url]);
        bridge.env("COMMONLY_AGENT_TOKEN", TOKEN);
        bridge
    };
    assert_has(finish(&mut bridge()).await.stderr, "open Codex first");
    desk.open("first").await;
    desk.prompt("first", "Say something").await;
    let unknown = finish(bridge().env("COMMONLY_MCP_CODEX_THREAD", "other")).await;
    assert_has(unknown.stderr, "no open thread");
    assert_eq!(kernel.get_stats().poll_count, 0);

    let _bridge = bridge().spawn().unwrap();
    let asked = kernel.post_as(PRIYA, POD, "@ada which port is it?");
    is_answered_once(&kernel, &asked).await;
}
