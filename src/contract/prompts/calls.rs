//! Finds tool calls in prose. Prompts follow no grammar, so a call that cannot be read with
//! confidence counts only as a mention of its tool.

use crate::contract::list::PREFIX;

/// How far to look for the closing bracket.
const CALL_LIMIT: usize = 4096;
const LITERALS: [&str; 5] = ["true", "false", "null", "True", "False"];
/// How the names of a database's settings end.
const SETTINGS: [&str; 8] =
    ["db", "db_name", "dbname", "database", "schema", "user", "username", "password"];

#[derive(Debug, Default)]
pub struct Call {
    pub tool: String,
    pub line: usize,
    /// The brackets and what is between them.
    pub text: String,
    pub named: Vec<String>,
    /// Each value passed by position: its placeholder, if that is one word.
    pub positional: Vec<Option<String>>,
    /// It has arguments, and none is elided or unreadable.
    pub is_whole: bool,
}

pub fn find(text: &str) -> Vec<Call> {
    // Markdown escapes underscores.
    let text = &text.replace("\\_", "_");
    let mut calls = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for (start, _) in text.match_indices(PREFIX) {
        let (before, from_name) = text.split_at(start);
        let is_emphasised =
            before.ends_with('_') && !before.trim_end_matches('_').ends_with(is_word);
        if !starts_name(before) && !is_emphasised {
            continue;
        }
        let (word, after) = split_word(from_name);
        let name = if is_emphasised { word.trim_end_matches('_') } else { word };
        // `mcp__commonly__commonly_x` holds the prefix twice; the tool is the last part.
        if name.len() <= PREFIX.len()
            || name.ends_with('_')
            || name.contains("__")
            || !is_tool_name(name, after)
            || is_setting(before, after)
        {
            continue;
        }
        line += text[counted..start].matches('\n').count();
        counted = start;
        let mut call = Call { tool: name.to_owned(), line, ..Call::default() };
        let window = &after[..after.floor_char_boundary(CALL_LIMIT)];
        if let Some((items, length)) = window.strip_prefix('(').and_then(|_| split_list(window)) {
            call.text = window[..length].split_whitespace().collect::<Vec<_>>().join(" ");
            call.is_whole = !items.is_empty();
            items.into_iter().for_each(|item| call.read_argument(item));
        }
        calls.push(call);
    }
    calls
}

impl Call {
    fn read_argument(&mut self, item: &str) {
        if item.starts_with('{') {
            let fields = split_list(item).map(|(fields, _)| fields);
            self.is_whole &= fields.is_some();
            for field in fields.into_iter().flatten() {
                match key(field) {
                    Some((name, _)) => self.named.push(name.to_owned()),
                    None => self.is_whole = false,
                }
            }
        } else if item.starts_with("...") || item.starts_with('…') {
            self.is_whole = false;
        } else {
            match key(item) {
                Some((name, true)) => self.named.push(name.to_owned()),
                Some((word, false)) if item.starts_with(word) && !LITERALS.contains(&word) => {
                    // `tool(args)` may stand for all of them.
                    self.is_whole &= !matches!(word, "args" | "arguments" | "params");
                    self.positional.push(Some(word.to_owned()));
                }
                _ => {
                    // In source code, a call may be pieced together from several strings.
                    self.is_whole &= !item.contains(['+', '{']);
                    self.positional.push(None);
                }
            }
        }
    }
}

/// The name in `name`, `name?`, `"name": …` or `name=…`, and whether a value follows.
fn key(item: &str) -> Option<(&str, bool)> {
    const QUOTES: [char; 3] = ['"', '\'', '\\'];
    let unquoted = item.trim_start_matches(QUOTES);
    let (name, rest) = split_word(unquoted);
    let tail = rest.trim_start_matches(QUOTES);
    let is_inside_string = unquoted.len() < item.len() && tail.len() == rest.len();
    let tail = tail.trim_start_matches('?').trim_start();
    let has_value = tail.starts_with([':', '=']) && !tail.starts_with("://");
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit()) && !is_inside_string;
    (is_name && (has_value || tail.is_empty())).then_some((name, has_value))
}

/// The items between the bracket that `text` starts with and its partner, and the whole length.
fn split_list(text: &str) -> Option<(Vec<&str>, usize)> {
    let (mut items, mut closers) = (Vec::new(), Vec::new());
    let (mut start, mut previous) = (1, '(');
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        // Elsewhere a quote is an apostrophe, and `<` is less-than.
        let starts_value = "([{,:=\\".contains(previous);
        match character {
            '"' | '\'' | '`' if starts_value => {
                // In a source file's string, the prompt's own quotes are escaped.
                let (is_escaped, mut backslash) = (previous == '\\', false);
                characters.find(|(_, next)| {
                    let closes = *next == character && backslash == is_escaped;
                    backslash = *next == '\\' && !backslash;
                    closes
                })?;
            }
            '/' if text[at..].starts_with("//") && text[..at].ends_with(char::is_whitespace) => {
                characters.find(|(_, next)| *next == '\n')?;
                continue;
            }
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            '<' if starts_value => closers.push('>'),
            ',' if closers.len() == 1 => {
                items.push(&text[std::mem::replace(&mut start, at + 1)..at])
            }
            _ if closers.last() == Some(&character) => {
                closers.pop();
                if closers.is_empty() {
                    items.push(&text[start..at]);
                    let items =
                        items.into_iter().map(without_comments).filter(|item| !item.is_empty());
                    return Some((items.collect(), at + 1));
                }
            }
            ')' | ']' | '}' if closers.last() != Some(&'>') => return None,
            _ => {}
        }
        if !character.is_whitespace() {
            previous = character;
        }
    }
    None
}

/// An item starts with the comment on the one before it.
fn without_comments(item: &str) -> &str {
    let mut item = item.trim();
    while item.starts_with("//") {
        item = item.split_once('\n').unwrap_or_default().1.trim_start();
    }
    item
}

fn split_word(text: &str) -> (&str, &str) {
    let end = text.bytes().take(CALL_LIMIT).take_while(|byte| is_word(char::from(*byte))).count();
    text.split_at(end)
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A client's own prefix ends in `__`, and a line in a source file's string starts after `\n`.
fn starts_name(before: &str) -> bool {
    !before.ends_with(is_word) || before.ends_with("__") || before.ends_with("\\n")
}

/// Not a wildcard, a variable, a file name or a module path.
fn is_tool_name(name: &str, after: &str) -> bool {
    let has_extension = after
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_lowercase()));
    (after.starts_with('(') || !name.contains(|character: char| character.is_ascii_uppercase()))
        && !has_extension
        && !after.starts_with("::")
        && !after.starts_with('=')
}

/// A name in a URL or a path, or the whole value of a setting like `DB_USER`.
fn is_setting(before: &str, after: &str) -> bool {
    let last_word = |text: &str| {
        text[text.floor_char_boundary(text.len().saturating_sub(64))..]
            .rsplit(|character| !is_word(character))
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    if after.starts_with('(') {
        return false;
    }
    if let Some(parent) = before.strip_suffix('/') {
        // Some clients put the server's name first, and prose lists tools as `a/b`.
        let parent = last_word(parent);
        return !parent.is_empty() && !parent.contains("commonly");
    }
    let assignment = before.trim_end_matches([' ', '"', '\'', '-']);
    let key = assignment.trim_end_matches(['=', ':', '|', ' ', '"', '\'']);
    let is_assigned = assignment.ends_with(['=', ':']) || assignment.ends_with("||");
    let is_whole = after.is_empty() || after.starts_with(['"', '\'', '}', '\r', '\n']);
    after.starts_with('@')
        || (is_assigned && is_whole && SETTINGS.iter().any(|end| last_word(key).ends_with(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call as `tool named/positional`, with `!` if it is whole.
    fn read(text: &str) -> String {
        let show = |call: Call| {
            let words: Vec<_> =
                call.positional.iter().map(|it| it.as_deref().unwrap_or("_")).collect();
            let (tool, whole) = (&call.tool[PREFIX.len()..], if call.is_whole { "!" } else { "" });
            format!("{tool} {}/{}{whole}", call.named.join(","), words.join(","))
        };
        find(text).into_iter().map(show).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn calls_are_read_as_prompts_write_them() {
        for (text, expected) in [
            ("Use `commonly_a`, or **commonly_b**.", "a /; b /"),
            ("commonly_a()", "a /"),
            (
                r"_commonly_a_ __commonly_b__ commonly\_c commonly_dE({ x })",
                "a /; b /; c /; dE x/!",
            ),
            ("commonly_a({ podId, // the pod's id, or (name\n x: 1 })", "a podId,x/!"),
            ("commonly_a (the usual way, mostly)", "a /"),
            ("commonly_a({ podId, dep?, \"x\": [1, 2], y: { z } })", "a podId,dep,x,y/!"),
            ("commonly_a({\r\n  podId: 'a, b)',\r\n})", "a podId/!"),
            (r#"commonly_a({ \"podId\": \"a, b\", c })"#, "a podId,c/!"),
            ("commonly_a(podId, \"note: x\", 5, true, pod.id, to=me)", "a to/podId,_,_,_,_!"),
            ("commonly_a({ content: <what's new, briefly :)> })", "a content/!"),
            ("commonly_a(podId, ...) commonly_b({ podId, … })", "a /podId; b podId/"),
            ("commonly_a({ x: commonly_b({ y }) })", "a x/!; b y/!"),
            ("commonly_a(` + `{ x, y })", "a /_"),
            ("commonly_a({ never closed", "a /"),
            ("mongodb://me:commonly_dev@db:1/commonly_dev ${DB_PASSWORD:-commonly_dev}", ""),
            ("pgUser: \"commonly_user\"\nPG_DATABASE=commonly_x\nenv.DB || 'commonly_y'", ""),
            (
                "commonly_a/commonly_b, tool: 'commonly_c', User: commonly_d it",
                "a /; b /; c /; d /",
            ),
            ("mcp__commonly__commonly_a({ x })", "a x/!"),
            ("commonly_* commonly_pr_* my_commonly_a commonly_a.md commonly_a::b commonly_aB", ""),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
