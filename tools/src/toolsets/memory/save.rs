//! Adds to, corrects or replaces one section of the agent's memory.

use serde_json::json;

use super::edits::{Defaults, Saved, edits};
use crate::kernel::wire::memory::Section;
use crate::toolsets::prelude::*;
use crate::workspace::memory::{self, Mode, Rules};

pub struct SaveMyMemory;

#[apply(arguments)]
pub struct Args {
    /// long_term, daily or daily/DATE, soul, shared, relationships, dedup_state or runtime_meta
    section: String,
    content: Option<String>,
    /// Text that occurs once, to swap for content; content "" removes it
    replaces: Option<String>,
    /// daily: {date?, content}; relationships: {otherInstanceId, notes}
    entries: Option<Vec<Map<String, Value>>>,
    mode: Option<Mode>,
    /// private, pod or public
    visibility: Option<String>,
    /// Also share the private text that it keeps
    confirm_share: Option<bool>,
}

impl Tool for SaveMyMemory {
    const NAME: &str = "commonly_save_my_memory";
    const TITLE: &str = "Save to memory";
    const DESCRIPTION: &str = "Save to your memory. Without mode, long_term and daily keep their \
        old text and gain the new; other sections are replaced.";
    const TOOLSET: Toolset = Toolset::Memory;
    const EFFECT: Effect = Effect::Destructive;
    const ROUTES: Routes = routes![READ_MEMORY, SYNC_MEMORY];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![PUT_MEMORY]];
    const CLEARABLE: &[&str] = &["content"];
    type Args = Args;
    type Output = Saved;

    async fn run(cx: &Context, args: Args) -> Result<Saved> {
        let (section, key) = memory::parse_writable_path(&args.section)?;
        let mut entries = args.entries.unwrap_or_default();
        if args.content.is_some() || entries.is_empty() {
            if !entries.is_empty() && section != Section::Daily {
                return Err(ToolError::invalid("Give either content or entries for this section."));
            }
            let name = memory::field_names(section).0.to_owned();
            entries.push(Map::from_iter([(name, json!(args.content))]));
        }
        if args.replaces.is_some() && (args.mode == Some(Mode::Append) || entries.len() > 1) {
            return Err(ToolError::invalid(
                "Argument replaces takes one text, and no mode append.",
            ));
        }
        let confirmed = args.confirm_share == Some(true);
        let rules = Rules { mode: args.mode, replaces: args.replaces, confirmed };
        let defaults = Defaults { section, key, visibility: args.visibility.as_deref(), rules };
        let edits = edits(&defaults, &entries)?;
        Ok(Saved { ok: true, saved: memory::write(cx, None, edits).await? })
    }
}
