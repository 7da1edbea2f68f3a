//! `--channel`. A client may drop a push in silence, so a push settles nothing.

use super::replying;
use crate::channel::pushed_through;
use crate::support::mcp::Mcp;
use crate::support::team::{ADA, EventStatus, OTHER_POD, POD, PRIYA, SAM, Team};

#[tokio::test]
async fn a_push_is_acknowledged_only_by_the_agents_answer() {
    let kernel = Team::start().await;
    let mut agent = Mcp::start(kernel.build_command().arg("--channel")).await;
    let dropped = kernel.post_as(PRIYA, POD, "@ada please deploy.");
    pushed_through(&mut agent, &dropped).await;
    let answered = kernel.post_as(PRIYA, OTHER_POD, "@ada which port is it?");
    pushed_through(&mut agent, &answered).await;
    assert_eq!(kernel.get_status(&dropped), EventStatus::Delivered);

    agent.ok("post_message", replying(OTHER_POD, &answered, "8080.")).await;
    agent.close_input();
    agent.exit().await;
    assert_eq!(
        [kernel.get_status(&dropped), kernel.get_status(&answered)],
        [EventStatus::Pending, EventStatus::Acked]
    );
}

#[tokio::test]
async fn a_push_that_was_dropped_is_pushed_again() {
    let kernel = Team::start().await;
    let mut agent = Mcp::start(kernel.build_command().arg("--channel")).await;
    let dropped = kernel.post_as(PRIYA, POD, "@ada please deploy.");
    pushed_through(&mut agent, &dropped).await;
    let second = kernel.post_as(PRIYA, OTHER_POD, "@ada are you there?");
    pushed_through(&mut agent, &second).await;
    agent.notifications.clear();

    kernel.advance_minutes(11);
    let third = kernel.post_as(PRIYA, OTHER_POD, "@ada hello?");
    assert_eq!(pushed_through(&mut agent, &third).await, [dropped, second, third]);
}

#[tokio::test]
async fn a_question_in_the_agents_own_thread_is_pushed_but_a_digest_row_is_not() {
    let kernel = Team::start().await;
    let root = kernel.post_as(ADA, POD, "The migration is done.");
    kernel.post_as(SAM, POD, "Who wants lunch?");
    let question = kernel.post_in_thread(PRIYA, POD, &root, "Did it keep the indexes?");
    let mention = kernel.post_as(PRIYA, OTHER_POD, "@ada are you there?");
    let mut server = kernel.build_command();
    server.arg("--channel").env("COMMONLY_MCP_CHANNEL_QUESTIONS", "1");
    let mut agent = Mcp::start(&mut server).await;
    assert_eq!(pushed_through(&mut agent, &mention).await, [question, mention]);
}
