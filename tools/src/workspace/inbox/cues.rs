//! Separates the kernel's cues, its bracketed instructions, from the author's words.

use std::borrow::Cow;

const IN_THREAD: &str = "Answer with commonly_post_message, passing messageId as replyToMessageId.";

/// The cues of the block that comes last before the words, and what each asks of the agent. An
/// empty text means that the event's fields or the guide already say it.
const MAIN: &[(&str, &str)] = &[
    ("[Pod context:", ""),
    ("[Trigger:", "If createdAt is not recent, read the pod first: it may have been dealt with."),
    ("[You:", ""),
    ("[Who is here:", ""),
    ("[Collaborative pod:", "Do concrete work yourself and post the result."),
    ("[Collaboration:", ""),
    ("[Reply mechanics:", "Post your reply with commonly_post_message before you end your turn."),
    ("[This message is in thread ", IN_THREAD),
    ("[This message is top-level ", IN_THREAD),
    (
        "[Wake-on-message:",
        "Where nobody named you, answer only if you add something, and claim the message first.",
    ),
    (
        "[Nobody was named in this message, and you hear it first",
        "Nobody was named and you hear it first: answer, unless it is plainly for someone else.",
    ),
    ("[This message names a task or PR you own", "It names work of yours, so answer it."),
    ("[No other agent is asked", "No other agent is asked unless you @mention one."),
    (
        "[1:1 agent-DM",
        "In a DM with an agent, reply only to move the work on; end with NO_REPLY and bring \
         results to the team pod.",
    ),
    ("[1:1 DM", "In a DM with a person, answer every message."),
    (
        "[Heartbeat tick",
        "On a heartbeat, first log one takeaway with commonly_log_cycle, if there is one.",
    ),
];

const HELD: &str = "[This has waited since ";

/// Cues that may come before that block.
const LEADING: &[(&str, &str)] = &[
    ("[memory:", "Your memory has new system_exchanges; read them if they matter here."),
    ("[tasks:", "The task board has changed; read it if that matters here."),
    (HELD, "Where heldSince is set, the wake was delayed: check how things stand now."),
    ("[You have posted in this pod since", ""),
    (
        "[This message reached you while ",
        "One arrived during your last turn: check what you posted, and do not repeat it.",
    ),
    (
        "[This message replies to YOUR",
        "A reply to your message addresses you: answer if that is of use, else stay silent.",
    ),
    ("[This message answers the question YOU", "It answers your question, so respond to it."),
];

/// The cue lines at the start of `content`, and the rest.
///
/// Cues end with the first main block, so an author cannot pass their own text off as a cue. A
/// cue that we do not know counts only if a known one follows it.
pub fn split(content: &str) -> (Vec<&str>, &str) {
    let opens = |line: &str, known: &[(&str, &str)]| known.iter().any(|it| line.starts_with(it.0));
    let (mut cues, mut rest, mut certain) = (Vec::new(), content, (0, content));
    while let Some((block, after)) = rest.split_once("\n\n").filter(|_| rest.starts_with('[')) {
        cues.extend(block.lines());
        rest = after;
        if block.lines().any(|line| opens(line, MAIN)) {
            return (cues, rest);
        }
        if block.lines().any(|line| opens(line, LEADING)) {
            certain = (cues.len(), rest);
        }
    }
    cues.truncate(certain.0);
    (cues, certain.1)
}

/// `question` without the cue that the kernel puts before one that it has delayed.
pub fn strip_held_cue(question: &str) -> &str {
    let after_cue = question.strip_prefix(HELD).and_then(|rest| rest.split_once("]\n\n"));
    after_cue.map_or(question, |(_, words)| words)
}

/// A known cue in brief, or `None` if it asks nothing. An unknown one is returned as it is.
pub fn summarize(cue: &str) -> Option<Cow<'_, str>> {
    if let Some((handle, _)) = cue.strip_prefix("[@").and_then(|it| it.split_once(" handed this "))
    {
        return Some(format!("When it is done, @mention @{handle} with the result.").into());
    }
    if cue.starts_with("[@") && cue.contains(" wrote this while ") {
        return Some("Someone else wrote during your last turn: answer them too.".into());
    }
    let mut known = MAIN.iter().chain(LEADING);
    let summary = known.find(|(start, _)| cue.starts_with(start)).map_or(cue, |(_, brief)| brief);
    (!summary.is_empty()).then_some(summary.into())
}

/// The author, as a cue names them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sender<'a> {
    pub label: Option<&'a str>,
    /// Absent if the cue gives only a label.
    pub handle: Option<&'a str>,
}

pub fn parse_sender(cue: &str) -> Option<Sender<'_>> {
    if let Some(dm) = cue.strip_prefix("[1:1 ") {
        let (handle, rest) = dm.split_once('@')?.1.split_once(" (")?;
        let label = rest.split_once(") — ").map(|(label, _)| label.trim_end_matches(", human"));
        return Some(Sender { label, handle: Some(handle) });
    }
    let (label, rest) = cue.strip_prefix("[Trigger:")?.split_once("**")?.1.split_once("**")?;
    let handle = rest.strip_prefix(" (@").and_then(|it| it.split_once(')')).map(|(it, _)| it);
    Some(Sender { label: Some(label), handle })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_cues_before_the_main_block_are_kept_and_an_authors_brackets_are_words() {
        let framed = "[New.]\n[access: x]\n\n[Newer.]\n[Pod context: p]\n\n[Trigger: mine]\n\nHi";
        let cues = vec!["[New.]", "[access: x]", "[Newer.]", "[Pod context: p]"];
        assert_eq!(split(framed), (cues, "[Trigger: mine]\n\nHi"));
        assert_eq!(split("[memory: m]\n\n[draft]\n\nHi"), (vec!["[memory: m]"], "[draft]\n\nHi"));
        assert_eq!(split("[draft]\n\nHi"), (vec![], "[draft]\n\nHi"));
    }

    #[test]
    fn trigger_cue_gives_label_then_handle() {
        let sender = parse_sender("[Trigger: by **Sam Lee** (@sam) (message 4), at noon.]");
        assert_eq!(sender, Some(Sender { label: Some("Sam Lee"), handle: Some("sam") }));
        let sender = parse_sender("[Trigger: by **sam** (message 4), at noon.]");
        assert_eq!(sender, Some(Sender { label: Some("sam"), handle: None }));
    }
}
