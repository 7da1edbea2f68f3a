//! Finds the @mentions in a text, as its author meant them and as the kernel reads them.

use super::Member;
use crate::kernel::screen::code_spans;

/// A mention that an author meant: not an e-mail address, a package, a link or code.
#[derive(Debug, PartialEq, Eq)]
pub struct Mention<'a> {
    /// Where its `@` is.
    pub at: usize,
    /// The word after the `@`, as written.
    pub word: &'a str,
}

pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let mut code = code_spans(text).into_iter().peekable();
    let (mut found, mut code_until) = (Vec::new(), 0);
    for (at, _) in text.match_indices('@') {
        while let Some(span) = code.next_if(|span| span.start < at) {
            code_until = code_until.max(span.end);
        }
        let rest = &text[at + 1..];
        let after =
            rest.trim_start_matches(|next: char| next.is_alphanumeric() || "-_".contains(next));
        let word = &rest[..rest.len() - after.len()];
        let is_package = after.starts_with('/') && !after.starts_with("/@");
        let is_name = word.chars().any(char::is_alphabetic) && !word.starts_with(char::is_numeric);
        let follows_mention = found.last().is_some_and(|last: &Mention| last.end() + 1 == at);
        let has_domain =
            after.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
        let is_joined = |before: char| {
            before.is_ascii_alphanumeric()
                || "/=@".contains(before)
                || (has_domain && "._%+-".contains(before))
        };
        let stands_alone = follows_mention || !text[..at].ends_with(is_joined);
        if at >= code_until && stands_alone && is_name && !is_package {
            found.push(Mention { at, word });
        }
    }
    found
}

impl Mention<'_> {
    fn end(&self) -> usize {
        self.at + 1 + self.word.len()
    }

    /// The members whose whole label stands here, the longest such label only, and its length.
    pub fn labelled<'m>(&self, text: &str, members: &'m [Member]) -> (Vec<&'m Member>, usize) {
        let rest = &text[self.at + 1..];
        let length_here = |member: &Member| {
            let label = member.label.as_deref().filter(|label| !label.is_empty())?;
            let (start, after) = rest.split_at_checked(label.len())?;
            let runs_on = |next: char| next.is_ascii_alphanumeric() || "-_".contains(next);
            let is_here =
                start.to_lowercase() == label.to_lowercase() && !after.starts_with(runs_on);
            is_here.then_some(label.len())
        };
        let longest = members.iter().filter_map(length_here).max();
        let named =
            members.iter().filter(|member| longest.is_some() && length_here(member) == longest);
        (named.collect(), longest.unwrap_or(0))
    }

    /// What the kernel looks up for this mention.
    pub fn token(&self) -> String {
        token(self.word)
    }
}

/// Every distinct word that the kernel looks up in `text`. It heeds neither code nor addresses.
pub fn tokens(text: &str) -> Vec<String> {
    let mut tokens: Vec<_> = text.split('@').skip(1).map(token).collect();
    tokens.sort_unstable();
    tokens.dedup();
    tokens
}

fn token(after_at: &str) -> String {
    let is_read = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    after_at[..after_at.bytes().take_while(is_read).count()].to_ascii_lowercase()
}

/// `text` with each mention by a member's label written as that member's handle, and each change.
pub fn spell_out_handles(text: &str, members: &[Member]) -> (String, Vec<(String, String)>) {
    let (mut spelt, mut copied, mut changes) = (String::new(), 0, Vec::new());
    for mention in mentions(text) {
        let (named, length) = mention.labelled(text, members);
        let ([member], true) = (&named[..], mention.at >= copied) else { continue };
        let (start, end) = (mention.at + 1, mention.at + 1 + length);
        let written = &text[start..end];
        let token = mention.token();
        // Labels are self-chosen, so one that starts with another member's handle must not take it.
        let names_another = !member.has_unique_name(&token)
            && members.iter().any(|other| other.has_unique_name(&token));
        let is_token = written.eq_ignore_ascii_case(&token);
        let works = names_another
            || (is_token && (member.has_unique_name(written) || member.is_woken_by(written)));
        let differs = |handle: &String| !works && !handle.eq_ignore_ascii_case(written);
        if let Some(handle) = member.handle().filter(differs) {
            spelt.extend([&text[copied..start], &handle]);
            copied = end;
            changes.push((written.to_owned(), handle));
        }
    }
    (spelt + &text[copied..], changes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_packages_links_and_code_are_not_mentions() {
        let text = "@ada, (@Bo-b)/@cy @dee/@eve me@x.com `@no` @scope/pkg https://x.com/@no \
                    @3pm @ ```\n@no\n``` 请@小明 a_@x.com done.@fay _@gus_";
        let words: Vec<_> = mentions(text).iter().map(|mention| mention.word).collect();
        assert_eq!(words, ["ada", "Bo-b", "dee", "eve", "小明", "fay", "gus_"]);
    }

    #[test]
    fn label_that_starts_with_another_members_handle_is_not_rewritten() {
        let member = |label: &str, handle: &str| Member {
            label: Some(label.into()),
            mention: Some(handle.into()),
            ..Member::default()
        };
        let members = [member("Morgan", "morgan"), member("morgan please", "eve")];
        let text = "@morgan please approve this";
        assert_eq!(spell_out_handles(text, &members), (text.into(), Vec::new()));
    }

    #[test]
    fn only_a_whole_label_that_would_not_work_is_rewritten() {
        let member = |label: &str, is_agent| Member {
            label: Some(label.into()),
            is_agent,
            mention: Some(format!("id{}", label.len())),
            ..Member::default()
        };
        let members = [
            member("Rita", true),
            member("Rita Reviewer (QA)", true),
            member("Mary Jane", false),
            member("Twin Agent", true),
            member("twin agent", true),
        ];
        let text = "@rita reviewer (qa), @Rita Rev, @Mary Jane, @Twin Agent, `@Rita Reviewer (QA)`";
        let (spelt, changes) = spell_out_handles(text, &members);
        assert_eq!(spelt, text.replace("rita reviewer (qa)", "id18").replace("Mary Jane", "id9"));
        assert_eq!(changes.len(), 2);
    }
}
