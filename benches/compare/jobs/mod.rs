//! Whole jobs on a busy workspace: the calls, tokens and time that each server needs.

mod agent;
mod distance;
mod official;
mod ours;
mod provision;
mod rate_limit;
mod workspace;

use std::time::Duration;

use agent::{Agent, Cost};
use workspace::Workspace;

use crate::client::program;
use crate::measure::{figure, row, table};

const ROUND_TRIP: Duration = Duration::from_millis(50);

/// Those that only read come first, so that both servers see the same workspace.
#[derive(Clone, Copy, strum::Display, strum::VariantArray)]
enum Job {
    #[strum(to_string = "Catch up: mentions and own tasks, in all pods")]
    CatchUp,
    #[strum(to_string = "Find a decision, with the talk around it")]
    FindDecision,
    #[strum(to_string = "Find a fact in a long Markdown file")]
    LookUpInText,
    #[strum(to_string = "Read a short Markdown file")]
    ReadText,
    #[strum(to_string = "Find a line in a 30-page PDF")]
    LookUpInPdf,
    #[strum(to_string = "Find a row in a 10,000-row sheet")]
    LookUpInSheet,
    #[strum(to_string = "Arrive, find a mention and answer it")]
    ArriveAndAnswer,
    #[strum(to_string = "Answer a mention that woke it")]
    AnswerWhenWoken,
    #[strum(to_string = "Find, claim, update and complete its task")]
    WorkTask,
    #[strum(to_string = "Remember a fact, and lose no other")]
    Remember,
}

pub async fn run(peer: Option<Vec<String>>) {
    let mut workspace = Workspace::seed().await;
    let distant = distance::relay(&workspace.url, ROUND_TRIP).await;
    let title =
        format!("Whole jobs on {}, 50 ms away: peer / ours, then ratios", workspace.kernel_name);
    table(&title, &["Job", "Calls", "Tokens", "Time, ms", "Calls", "Tokens", "Time"]);
    let mut totals = [Cost::default(); 2];
    for &job in <Job as strum::VariantArray>::VARIANTS {
        let mut theirs = None;
        if let Some(peer) = peer.as_ref().filter(|_| official::can_do(job)) {
            let brief = workspace.prepare(job).await;
            let mut agent = Agent::start(peer, &distant, &workspace.token).await;
            let learnt = official::work(job, &mut agent, &brief).await;
            workspace.check(job, &brief, &learnt).await;
            theirs = Some(agent.cost);
        }
        let brief = workspace.prepare(job).await;
        let mut agent = Agent::start(&[program().into()], &distant, &workspace.token).await;
        let learnt = ours::work(job, &mut agent, &brief).await;
        workspace.check(job, &brief, &learnt).await;
        print(&job.to_string(), theirs, agent.cost);
        if let Some(theirs) = theirs {
            totals = [totals[0] + theirs, totals[1] + agent.cost];
        }
    }
    if peer.is_some() {
        print("All that both can do", Some(totals[0]), totals[1]);
    }
}

fn print(name: &str, theirs: Option<Cost>, ours: Cost) {
    let [calls, tokens, millis]: [fn(Cost) -> f64; 3] =
        [|cost| cost.calls, |cost| cost.tokens, |cost| cost.millis];
    let pair = |part: fn(Cost) -> f64| match theirs {
        Some(theirs) => format!("{:.0} / {:.0}", part(theirs), part(ours)),
        None => format!("none / {:.0}", part(ours)),
    };
    let ratio = |part: fn(Cost) -> f64| {
        theirs.map(|theirs| format!("{}x", figure(part(theirs) / part(ours)))).unwrap_or_default()
    };
    let parts = [calls, tokens, millis];
    row(&[&[name.into()][..], &parts.map(pair), &parts.map(ratio)].concat());
}
