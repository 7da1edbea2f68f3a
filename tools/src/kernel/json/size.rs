//! Counts the values in raw JSON, before anything is built from it.
//!
//! A parsed value takes about a hundred bytes however short its text is, so a size in bytes does
//! not bound the memory that a document needs. Its count of values does.

/// Whether `json` holds more than `limit` values. It allocates nothing and validates nothing.
pub fn has_more_values_than(json: &[u8], limit: usize) -> bool {
    // Every value but the first follows a comma or an opening bracket.
    let (mut count, mut at) = (1, 0);
    while json.len() >= limit && count <= limit {
        let Some(byte) = json.get(at) else { break };
        at += 1;
        match byte {
            b',' | b'[' | b'{' => count += 1,
            b'"' => at = end_of_string(json, at),
            _ => {}
        }
    }
    count > limit
}

fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_and_punctuation_in_strings_is_not() {
        let json = br#"{"a":[1,2,3],"b":"\",,,[[[{{{\\"}"#;
        assert!(has_more_values_than(json, 5));
        assert!(!has_more_values_than(json, 6));
    }
}
