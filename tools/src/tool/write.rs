//! Writes a result as JSON, with no name twice in one object.
//!
//! A view passes on the kernel's unknown fields after its own, and a newer kernel may choose a
//! name that the view uses. The view's field then wins.

use std::io::{self, Write};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

pub fn to_json(view: &impl Serialize) -> serde_json::Result<String> {
    let (mut json, mut names) = (Vec::with_capacity(256), Names::default());
    view.serialize(&mut Serializer::with_formatter(&mut json, &mut names))?;
    if names.may_repeat {
        return serde_json::to_string(&serde_json::from_slice::<FirstWins>(&json)?);
    }
    String::from_utf8(json).map_err(serde::ser::Error::custom)
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum FirstWins {
    Object(#[serde(with = "serde_with::rust::maps_first_key_wins")] IndexMap<String, FirstWins>),
    List(Vec<FirstWins>),
    Scalar(Value),
}

/// Watches the names as they are written, so that only a rare result is read again.
#[derive(Default)]
struct Names {
    /// A hash of each name in the objects that are open.
    hashes: Vec<u64>,
    /// Where the names of each open object start.
    starts: Vec<usize>,
    /// The hash so far, while a name is being written.
    current: Option<u64>,
    may_repeat: bool,
}

impl Formatter for &mut Names {
    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.starts.push(self.hashes.len());
        out.write_all(b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.current = Some(0);
        if first { Ok(()) } else { out.write_all(b",") }
    }

    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if let Some(hash) = &mut self.current {
            *hash = text.bytes().fold(*hash, |hash, byte| hash.rotate_left(7) ^ u64::from(byte));
        }
        out.write_all(text.as_bytes())
    }

    fn end_object_key<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.hashes.extend(self.current.take());
        Ok(())
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        let start = self.starts.pop().unwrap_or_default();
        let own = &mut self.hashes[start..];
        own.sort_unstable();
        self.may_repeat |= own.windows(2).any(|pair| pair[0] == pair[1]);
        self.hashes.truncate(start);
        out.write_all(b"}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing;

    #[derive(Serialize)]
    struct View {
        posted: bool,
        #[serde(flatten)]
        extra: Value,
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn only_a_repeated_name_is_left_out(other in testing::json()) {
            prop_assert_eq!(to_json(&other).unwrap(), other.to_string());
            let view = View { posted: true, extra: json!({ "other": other, "posted": "no" }) };
            let expected = json!([{ "posted": true, "other": other }]);
            prop_assert_eq!(to_json(&[view]).unwrap(), expected.to_string());
        }
    }
}
