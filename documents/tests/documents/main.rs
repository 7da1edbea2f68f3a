//! Reads generated files through a real child process.

// Clippy exempts only the `#[test]` functions, not their helpers.
#![allow(clippy::unwrap_used, clippy::panic)]

mod archives;
mod bad_input;
mod pdf;
mod pictures;
mod plain_text;
#[cfg(unix)]
mod processes;
mod sheets;
mod unpacking;
mod words;

use commonly_documents::{Content, Failure, Format, Limits, Reader};
use proptest::test_runner::{Config, RngSeed};

fn run<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn read_with(limits: Limits, bytes: &[u8], entry: Option<&str>) -> Result<Content, Failure> {
    run(Reader::new(env!("CARGO_BIN_EXE_read-document"), ["--child"], limits).read(bytes, entry))
}

fn read(bytes: &[u8]) -> Result<Content, Failure> {
    read_with(Limits::default(), bytes, None)
}

/// The text and notes of an answer that must be of this format.
fn expect(expected: Format, answer: Result<Content, Failure>) -> (String, Vec<String>) {
    match answer {
        Ok(Content::Text { text, format, notes, .. }) if format == expected => (text, notes),
        other => panic!("expected {expected:?}, got {other:?}"),
    }
}

/// The text of a file that must be read with nothing to note.
fn whole(format: Format, bytes: &[u8]) -> String {
    let (text, notes) = expect(format, read(bytes));
    assert_eq!(notes, [""; 0]);
    text
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
