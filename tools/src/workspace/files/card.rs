//! Writes the `[[upload:…]]` text that shows a file in chat. Its syntax has no escapes.

use crate::kernel::screen::{SENTINEL, strip_bare_runs};

pub fn card(file_name: &str, name: &str, size: u64, kind: &str) -> String {
    format!("[[upload:{}|{}|{size}|{}]]", label(file_name), label(name), label(kind))
}

/// The stored name in a card, or in the part of one that follows `upload:`.
pub fn stored_name(card: &str) -> Option<&str> {
    let (_, fields) = card.split_once("upload:")?;
    fields.split(['|', ']']).next().filter(|name| !name.contains(' '))
}

/// `name` with look-alikes for whatever would end a field or be removed as a bare `NO_REPLY`.
pub fn label(name: &str) -> String {
    let harmless = |character: char| match character {
        '|' => '｜',
        '[' => '［',
        ']' => '］',
        '`' => '｀',
        control if control.is_control() => ' ',
        other => other,
    };
    let label: String = name.chars().map(harmless).collect();
    let field = format!("|{label}|");
    if strip_bare_runs(&field) == field { label } else { label.replace(SENTINEL, "NO＿REPLY") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn any_name_gives_four_sound_fields(
            name in "(?s)(.|\\||\\]\\]|\\[\\[upload:| |NO_REPLY){1,20}",
        ) {
            let card = card("1-2.txt", &name, 5, "document");
            let inner = card.strip_prefix("[[upload:").unwrap().strip_suffix("]]").unwrap();
            prop_assert!(!inner.contains(['[', ']', '\n']));
            let fields: Vec<_> = inner.split('|').collect();
            prop_assert_eq!(&fields, &["1-2.txt", fields[1], "5", "document"]);
            prop_assert_eq!(fields[1].chars().count(), name.chars().count());
            prop_assert!(strip_bare_runs(&card) == card && !card.contains('`'));
        }
    }
}
