//! Splits a task into its searchable texts, each with the author that the history shows.

use crate::kernel::wire::tasks::{Task, Update};
use crate::workspace::board::parse_edits;
use crate::workspace::prelude::*;

#[derive(Clone, Copy)]
pub struct TaskText<'a> {
    pub text: &'a str,
    /// A username. `None` if the history does not show who wrote `text`.
    pub author: Option<&'a str>,
    pub written_at: Option<Time>,
}

/// The title, notes, result and updates of `task`.
pub fn list_texts(task: &Task) -> Vec<TaskText<'_>> {
    let starts_with = |line: &Update, prefix| {
        line.text.as_deref().is_some_and(|text: &str| text.starts_with::<&str>(prefix))
    };
    let has_edit =
        |line: &Update, edit: &str| parse_edits(line).is_some_and(|it| it.contains(edit));
    let mut lines = task.updates.iter().map(|line| &line.known).peekable();
    // The first line of a whole history only says who created the task.
    let creation = lines.next_if(|line| task.has_whole_history() && starts_with(line, "Created "));
    let mut title_source = creation;
    let mut notes_source = creation;
    let mut result_source = None;
    let mut texts = Vec::new();
    for line in lines {
        // The kernel records a replaced result under the name of whoever replaced it.
        let source =
            if starts_with(line, "Previous result:\n") { result_source } else { Some(line) };
        texts.extend(line.text.as_deref().map(|text| attribute_text(text, source)));
        if has_edit(line, "title updated") {
            title_source = Some(line);
        }
        if has_edit(line, "notes updated") {
            notes_source = Some(line);
        }
        if has_edit(line, "result updated") || starts_with(line, "Completed by ") {
            result_source = Some(line);
        }
    }
    let fields = [
        Some(attribute_text(&task.title, title_source)),
        task.notes.as_deref().map(|text| attribute_text(text, notes_source)),
        task.result.as_deref().map(|text| attribute_text(text, result_source)),
    ];
    fields.into_iter().flatten().chain(texts).collect()
}

/// `source` is the history line that records who wrote `text`.
fn attribute_text<'a>(text: &'a str, source: Option<&'a Update>) -> TaskText<'a> {
    let author = source.and_then(|line| line.author.as_deref());
    TaskText { text, author, written_at: source.and_then(|line| line.created_at) }
}
