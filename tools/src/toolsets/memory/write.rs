//! Replaces the top-level text of the agent's memory, or whole sections of it.

use serde_json::json;

use super::edits::{Defaults, Saved, edits};
use crate::kernel::wire::memory::{NewCycle, Section};
use crate::toolsets::prelude::*;
use crate::workspace::history::parse_time;
use crate::workspace::memory::{self, Mode, Rules};

pub struct WriteAgentMemory;

#[apply(arguments)]
pub struct Args {
    /// The whole top-level text
    content: Option<String>,
    /// {name: {content, visibility}}
    sections: Option<Map<String, Value>>,
    /// Not needed
    confirm_share: Option<bool>,
}

#[apply(arguments)]
struct Cycles {
    append: Cycle,
}

#[apply(arguments)]
struct Cycle {
    content: String,
    pod_id: Option<PodRef>,
    ts: Option<String>,
}

impl Tool for WriteAgentMemory {
    const NAME: &str = "commonly_write_agent_memory";
    const TITLE: &str = "Replace memory";
    const DESCRIPTION: &str = "Replace your memory's content or named sections. To add a fact, \
        use commonly_save_my_memory.";
    const TOOLSET: Toolset = Toolset::Memory;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![READ_MEMORY, PUT_MEMORY, SYNC_MEMORY];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![APPEND_CYCLE]];
    type Args = Args;
    type Output = Saved;

    async fn run(cx: &Context, args: Args) -> Result<Saved> {
        let mut sections = args.sections.unwrap_or_default();
        if args.content.is_none() && sections.is_empty() {
            return Err(ToolError::invalid("Argument content or sections is required."));
        }
        let cycle = match sections.shift_remove("cycles") {
            Some(cycles) => Some(cycle(cx, cycles).await?),
            None => None,
        };
        let confirmed = args.confirm_share == Some(true);
        let rules = Rules { mode: Some(Mode::Replace), replaces: None, confirmed };
        let mut all = Vec::new();
        for (path, value) in sections {
            let (section, key) = memory::parse_writable_path(&path)?;
            let defaults = Defaults { section, key, visibility: None, rules: rules.clone() };
            all.extend(edits(&defaults, &entries(section, value)?)?);
        }
        let saved = memory::write(cx, cx.text_if("content", args.content)?, all).await?;
        if let Some(cycle) = cycle {
            let appended = memory::append_cycle(cx, cycle).await;
            let answer = appended.map_err(|error| error.after("All but the cycle was written."))?;
            cx.note_if(answer.deduped, "That cycle is stored once; a repeat was dropped.");
        }
        Ok(Saved { ok: true, saved })
    }
}

async fn cycle(cx: &Context, cycles: Value) -> Result<NewCycle> {
    let Ok(Cycles { append }) = serde_json::from_value(cycles) else {
        let message = "Nothing was written: cycles can only be appended to.";
        return Err(Status::Forbidden.because(message, "Leave it out, and use commonly_log_cycle."));
    };
    let ts = append.ts.map(|ts| parse_time("sections.cycles.append.ts", &ts, cx.now()));
    Ok(NewCycle {
        content: cx.text("sections.cycles", &append.content)?,
        pod_id: cx.pod_if(append.pod_id).await?,
        ts: ts.transpose()?.unwrap_or_else(|| cx.now()),
    })
}

fn entries(section: Section, value: Value) -> Result<Vec<Map<String, Value>>> {
    let list = match value {
        Value::String(content) => json!([{ memory::field_names(section).0: content }]),
        list @ Value::Array(_) => list,
        one => json!([one]),
    };
    let wrong = |_| ToolError::invalid(format!("Argument sections.{section} must hold objects."));
    serde_json::from_value(list).map_err(wrong)
}
