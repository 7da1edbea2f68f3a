//! Appends a takeaway to the cycles, the one part of memory that the kernel appends to itself.

use super::store::{Writer, read};
use crate::kernel::screen::trim;
use crate::kernel::wire::memory::{Append, CycleAnswer, Cycles, Logged, NewCycle, Sync};
use crate::workspace::prelude::*;

pub async fn append_cycle(cx: &Context, cycle: NewCycle) -> Result<Open<CycleAnswer>> {
    let writer = Writer::take_turn(cx).await?;
    let (text, ts) = (&trim(&cycle.content).to_owned(), cycle.ts);
    let request = Sync::patch(Cycles { cycles: Append { append: cycle } }, writer.runtime());
    let mut sent = cx.send(&routes::APPEND_CYCLE, (), &request).await;
    if sent.as_ref().is_err_and(ToolError::follows_a_lost_answer) {
        // The read comes first because kernel 3.1.0 does not deduplicate.
        let recovered = match find_cycle(cx, text, ts).await {
            Ok(None) => cx.send(&routes::APPEND_CYCLE, (), &request).await.ok(),
            found => found.ok().flatten(),
        };
        sent = recovered.map_or(sent, Ok);
    }
    let answer =
        cx.settle(sent, "commonly_read_agent_memory", |_| find_cycle(cx, text, ts)).await?;
    if !answer.cycles_appended && !answer.deduped {
        let next = "Send some text as content.";
        return Err(Status::Unprocessable.because("The kernel stored no cycle.", next));
    }
    cx.note_if(answer.truncated, "Only the first 500 characters were kept.");
    cx.note_if(answer.evicted, "The oldest cycle was dropped to make room.");
    Ok(answer)
}

/// The response that the kernel gave for this cycle, if it is stored.
async fn find_cycle(cx: &Context, text: &str, ts: Time) -> Result<Option<Open<CycleAnswer>>> {
    let is_match = |logged: &&Open<Logged>| {
        let stored = logged.content.as_deref().unwrap_or_default();
        let is_start = stored
            .strip_suffix('…')
            .is_some_and(|start| text.starts_with(start.trim_end_matches('\u{fffd}')));
        (stored == text || is_start) && logged.ts == Some(ts)
    };
    let cycles = read(cx).await?.sections.known.cycles;
    let found = cycles.iter().flat_map(|log| log.entries.iter()).find(is_match);
    Ok(found.map(|logged| {
        let truncated = logged.content.as_deref() != Some(text);
        CycleAnswer { cycles_appended: true, truncated, ..CycleAnswer::default() }.into()
    }))
}
