//! Carries planned changes to the kernel, reads them back, and repairs what a rival write undid.
//!
//! The lock orders the writers of one machine. One on another machine can still cut in between our
//! read and our write. Then either our text is missing when we read back, or theirs shows in the
//! section's history as the version before ours. Both are merged and written again.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::field_names;
use super::merge::{Mode, find_missing_lines};
use super::plan::{Change, Edit, Report, Rules, plan};
use crate::kernel::wire::memory::{Entry, Memory, NewEntry, NewSection, Put, Section, Sync};
use crate::kernel::{BODY_LIMIT, Code, Failure};
use crate::workspace::pods::Me;
use crate::workspace::prelude::*;
use crate::workspace::turn::Turn;

const MOST_WRITES: usize = 4;

/// The right to write this agent's memory. The kernel cannot reject a write that is based on an
/// outdated read.
pub(super) struct Writer {
    me: Me,
    _turn: Arc<Turn>,
}

impl Writer {
    pub(super) async fn take_turn(cx: &Context) -> Result<Self> {
        // Not by token: a launcher mints a new one for each turn.
        // Asked afresh, because the seat can be narrowed at any time.
        let me = cx.installations().await?;
        let subject = ["memory", &me.agent_name, me.instance_id.as_deref().unwrap_or_default()];
        Ok(Self { _turn: cx.acquire_required_lock(&subject).await?, me })
    }

    /// While strangers can start the agent's turns, the kernel takes only plainly private writes.
    fn is_narrowed(&self) -> bool {
        self.me.outsider_grant_narrowed == Some(true)
    }

    pub(super) fn runtime(&self) -> Option<&'static str> {
        (!self.is_narrowed()).then_some("mcp")
    }
}

/// Applies `edits`, and replaces the top-level `content` if one is given.
pub async fn write(
    cx: &Context,
    mut content: Option<Screened>,
    mut edits: Vec<Edit>,
) -> Result<Vec<Report>> {
    for edit in &mut edits {
        let text = cx.text_if(field_names(edit.section).0, edit.text.take())?;
        edit.text = text.map(|text| text.to_string());
    }
    let writer = Writer::take_turn(cx).await?;
    cx.note_if(content.is_some(), "The top-level content was replaced.");
    let mut before = match edits.is_empty() {
        true => Memory::default(),
        false => read(cx).await?,
    };
    edits.iter_mut().try_for_each(|edit| edit.resolve_key(&before.sections))?;
    let mut changes = plan(&before.sections, &edits, |_| None)?;
    let reports = changes.iter().map(Change::report).collect();

    for _ in 0..MOST_WRITES {
        let last = last_of_each(&changes);
        if last.is_empty() && content.is_none() {
            return Ok(reports);
        }
        let sent = send(cx, &writer, &before, content.clone(), &last).await;
        let (last, wanted) = (&last, &content.take());
        let written = cx.settle(sent, "commonly_read_agent_memory", |_| async move {
            let now = read(cx).await?;
            let has_content =
                wanted.as_deref().is_none_or(|text| now.content.as_deref() == Some(text));
            Ok((has_content && last.iter().all(|change| shows(&now, change))).then_some(()))
        });
        let (repairs, after) = match written.await {
            // The sync lost to other writers and stored nothing, so its edits are merged again.
            Err(error) if error.code() == Some(Code::MemorySyncConflict) => {
                let after = read(cx).await.map_err(|_| error)?;
                let edits: Vec<_> = changes.iter().map(|change| change.edit.clone()).collect();
                (plan(&after.sections, &edits, |_| None), after)
            }
            Err(error) => return Err(error),
            Ok(()) if last.is_empty() => return Ok(reports),
            Ok(()) => {
                let Ok(after) = read(cx).await else {
                    cx.note("It was written, but could not be read back to confirm.");
                    return Ok(reports);
                };
                (plan_repairs(&changes, &before, &after), after)
            }
        };
        changes = repairs.map_err(|error| error.after("Another writer changed it meanwhile."))?;
        before = after;
    }
    if last_of_each(&changes).is_empty() {
        return Ok(reports);
    }
    let message = "The change did not stay: another writer keeps replacing this memory.";
    Err(Status::Conflict.because(message, "Read it, and save again."))
}

pub(super) async fn read(cx: &Context) -> Result<Memory> {
    Ok(cx.send(&routes::READ_MEMORY, (), &()).await?.known)
}

/// The final form of each entry that changes.
fn last_of_each(changes: &[Change]) -> Vec<&Change> {
    let by_entry = changes.iter().map(|change| ((change.edit.section, &change.edit.key), change));
    let last: BTreeMap<_, _> = by_entry.collect();
    last.into_values().filter(|change| change.is_needed).collect()
}

fn shows(memory: &Memory, change: &Change) -> bool {
    change.edit.entry_in(&memory.sections).is_some_and(|entry| {
        // A writer who came after us may replace what we replaced.
        let was_replaced = !change.keeps_old_text()
            && entry.text != change.base
            && entry.history.iter().any(|version| version.content == change.text);
        let is_as_visible = entry.visibility.unwrap_or_default() == change.visibility;
        was_replaced || (change.is_in(&entry.text) && is_as_visible)
    })
}

/// The changes that restore what `after` lacks: our own text, and text that our write replaced.
fn plan_repairs(changes: &[Change], before: &Memory, after: &Memory) -> Result<Vec<Change>> {
    let mut repairs = Vec::new();
    for change in last_of_each(changes) {
        let all_edits = changes.iter().map(|other| &other.edit);
        let mut edits: Vec<_> =
            all_edits.filter(|edit| edit.is_to_same_entry(&change.edit)).cloned().collect();
        let current = change.edit.entry_in(&after.sections);
        let current_text = current.map_or("", |entry| &entry.text);
        let displaced = current.filter(|_| change.keeps_old_text()).and_then(|entry| {
            find_displaced_text(change, change.edit.entry_in(&before.sections), entry)
        });
        // While ours is the newest version, the edits are applied again to the one before it.
        let base = displaced.filter(|_| current_text == change.text);
        if base.is_none() && shows(after, change) {
            edits.clear();
        }
        // Under a later version, the lines that only the replaced version had are appended.
        let lost_lines = displaced
            .filter(|_| base.is_none())
            .map(|text| find_missing_lines(text, [&change.base, current_text]));
        if let Some(lines) = lost_lines.filter(|lines| !lines.is_empty()) {
            let rules = Rules { mode: Some(Mode::Append), ..Rules::default() };
            let visibility = Some(change.visibility);
            let text = Some(lines.join("\n"));
            edits.push(Edit { text, visibility, rules, ..change.edit.clone() });
        }
        repairs.extend(plan(&after.sections, &edits, |_| base)?);
    }
    Ok(repairs)
}

/// The text of another writer's that our write has replaced, if it has.
fn find_displaced_text<'a>(
    change: &Change,
    before: Option<&Entry>,
    after: &'a Entry,
) -> Option<&'a str> {
    let mut history: Vec<_> = after.history.iter().collect();
    history.sort_by_key(|version| Reverse(version.replaced_at));
    let newest_first = [&after.text].into_iter().chain(history.into_iter().map(|it| &it.content));
    let replaced = newest_first.skip_while(|text| **text != change.text).nth(1)?;
    let was_known = before.is_some_and(|before| {
        before.text == *replaced || before.history.iter().any(|it| it.content == *replaced)
    });
    (!was_known).then_some(replaced)
}

async fn send(
    cx: &Context,
    writer: &Writer,
    before: &Memory,
    content: Option<Screened>,
    changes: &[&Change],
) -> Result<()> {
    let mut sections = sections(cx, before, changes)?;
    let source_runtime = writer.runtime();
    // The kernel copies long_term over `content`, unless both come in one PUT.
    let long_term = before.sections.long_term.as_ref().map(|entry| &entry.text);
    let separate =
        before.content.as_ref().filter(|text| !text.is_empty() && Some(*text) != long_term);
    let mut content = content;
    if let Some(kept) =
        separate.filter(|_| content.is_none() && sections.contains_key(&Section::LongTerm))
    {
        if writer.is_narrowed() {
            let message = "Nothing was written: it would erase the top-level content, which this \
                           seat may not send back.";
            return Err(Status::Forbidden.because(message, "Save it to daily instead."));
        }
        cx.note("The top-level content differs from long_term, and was kept.");
        content = Some(cx.edited("content", kept, kept)?);
    }
    let has_put = content.is_some();
    if has_put {
        let sections = sections.remove_entry(&Section::LongTerm).into_iter().collect();
        let put = Put { content, sections, source_runtime };
        cx.send(&routes::PUT_MEMORY, (), &put).await.map_err(explain_size)?;
    }
    if !sections.is_empty() {
        let synced =
            cx.send(&routes::SYNC_MEMORY, (), &Sync::patch(sections, source_runtime)).await;
        synced.map_err(explain_size).map_err(|error| match has_put {
            true => error.after("Only content and long_term were written."),
            false => error,
        })?;
    }
    Ok(())
}

fn sections(
    cx: &Context,
    before: &Memory,
    changes: &[&Change],
) -> Result<BTreeMap<Section, NewSection>> {
    let mut sections = BTreeMap::new();
    for change in changes {
        let (section, visibility) = (change.edit.section, change.visibility);
        // What the kernel already has is no leak, unless more readers would now see it.
        let stored = change.edit.entry_in(&before.sections).map_or("", |entry| &entry.text);
        let known = if change.is_widened { String::new() } else { [stored, &change.base].concat() };
        let text = Some(cx.edited(&section.to_string(), &known, &change.text)?);
        let key = cx.text_if("entries", change.edit.key.clone())?;
        let blank = NewEntry {
            date: None,
            other_instance_id: None,
            content: None,
            notes: None,
            visibility,
        };
        let entry = match section {
            Section::Relationships => NewEntry { other_instance_id: key, notes: text, ..blank },
            _ => NewEntry { date: key, content: text, ..blank },
        };
        match (sections.get_mut(&section), field_names(section).1) {
            (Some(NewSection::List(entries)), _) => entries.push(entry),
            (_, Some(_)) => drop(sections.insert(section, NewSection::List(vec![entry]))),
            (_, None) => drop(sections.insert(section, NewSection::Text(entry))),
        }
    }
    Ok(sections)
}

fn explain_size(error: ToolError) -> ToolError {
    let Some(Failure::RequestTooLarge(size)) = error.failure() else { return error };
    let message = format!(
        "Nothing was written: the memory is too large to send. A section goes whole, this write \
         has {size} bytes, and the kernel takes {BODY_LIMIT}."
    );
    let next = "Make room: save a shorter version with mode replace, remove a part with replaces, \
                or keep the new text in another section.";
    Status::TooLarge.because(message, next)
}
