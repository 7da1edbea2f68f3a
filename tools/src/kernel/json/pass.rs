//! Decodes an answer in one strict pass, and in a forgiving one only if that fails.
//!
//! To leave out an odd value, its text must be found before it is read. That scans the answer once
//! for each level of nesting, and nearly every answer has no odd value.

use serde::de::DeserializeOwned;

use super::open::Open;
use super::watch::is_watched;

tokio::task_local! {
    static STRICT: ();
}

pub fn decode<T: DeserializeOwned>(json: &str) -> serde_json::Result<Open<T>> {
    let strict = (!is_watched()).then(|| strictly(json).ok()).flatten();
    strict.map_or_else(|| serde_json::from_str(json), Ok)
}

fn strictly<T: DeserializeOwned>(json: &str) -> serde_json::Result<Open<T>> {
    STRICT.sync_scope((), || serde_json::from_str(json))
}

pub(super) fn is_strict() -> bool {
    STRICT.try_with(|()| ()).is_ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::kernel::wire::chat::Page;
    use crate::testing;

    const FIELDS: &[&str] =
        &["id", "createdAt", "content", "username", "author", "userId", "self", "mention", "new"];

    fn page(change: Option<(&str, Value)>) -> String {
        let message = json!({ "id": 1, "createdAt": "2027-01-02T03:04:05.678Z", "username": "a" });
        let mut changed = message.clone();
        change.into_iter().for_each(|(field, value)| changed[field] = value);
        json!({ "messages": [message, changed], "new": [1], "none": null }).to_string()
    }

    #[test]
    fn a_usual_answer_needs_only_the_strict_pass() {
        assert_eq!(strictly::<Page>(&page(None)).unwrap().messages.len(), 2);
        assert!(strictly::<Page>(&page(Some(("content", json!(7))))).is_err());
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn the_strict_pass_never_changes_the_outcome(
            field in prop::sample::select(FIELDS),
            value in testing::json(),
        ) {
            let json = page(Some((field, value)));
            let forgiving: Open<Page> = serde_json::from_str(&json).unwrap();
            let decoded = decode::<Page>(&json).unwrap();
            prop_assert_eq!(format!("{decoded:?}"), format!("{forgiving:?}"));
        }
    }
}
