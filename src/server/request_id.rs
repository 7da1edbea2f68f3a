//! Finds the id of a request that cannot be parsed, so that its error reaches the right caller.

use rmcp::model::RequestId;
use serde::Deserialize;

const LONGEST_MEMBER: usize = 512;

/// Reads JSON that may be broken or too long to keep, and notes the outermost object's `id`.
#[derive(Default)]
pub struct IdFinder {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// The start of the outermost object's current `"name": value`.
    member: Vec<u8>,
    id: Option<RequestId>,
}

impl IdFinder {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' | b'[' => {
                    self.depth += 1;
                    continue;
                }
                b'}' | b']' | b',' => {
                    self.end_member();
                    self.depth = self.depth.saturating_sub(usize::from(byte != b','));
                    continue;
                }
                _ => {}
            }
            if self.depth == 1 && self.member.len() < LONGEST_MEMBER {
                self.member.push(byte);
            }
        }
    }

    pub fn finish(mut self) -> Option<RequestId> {
        self.end_member();
        self.id
    }

    fn end_member(&mut self) {
        #[derive(Deserialize)]
        struct Member {
            id: RequestId,
        }
        if self.id.is_none() && self.member.trim_ascii_start().starts_with(br#""id""#) {
            let object = [b"{", &self.member[..], b"}"].concat();
            self.id = serde_json::from_slice(&object).ok().map(|Member { id }| id);
        }
        self.member.clear();
    }
}
