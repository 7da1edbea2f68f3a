//! Regular expressions that cost nothing until their first use.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// A pattern over bytes with ASCII character classes, compiled on first use.
pub struct LazyRegex {
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

impl LazyRegex {
    pub const fn new(pattern: &'static str) -> Self {
        Self { pattern, compiled: OnceLock::new() }
    }

    #[expect(clippy::expect_used, reason = "patterns are literals that the unit tests compile")]
    pub fn get(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            RegexBuilder::new(self.pattern).unicode(false).build().expect("invalid pattern")
        })
    }
}
