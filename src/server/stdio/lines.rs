//! Reads one message per line, and never keeps more of a line than a message may hold.

use tokio::io::{AsyncBufReadExt, BufReader};

use super::streams::Input;
use crate::server::message::{Fault, SIZE_LIMIT, Unreadable};
use crate::server::request_id::IdFinder;

pub struct Lines {
    input: BufReader<Input>,
    line: Vec<u8>,
    /// Set while the rest of a line that is too long is skipped.
    skipping: Option<IdFinder>,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self { input: BufReader::new(input), line: Vec::new(), skipping: None }
    }

    /// `None` at the end of input. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Option<Result<Vec<u8>, Unreadable>> {
        loop {
            let available = self.input.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
            let end = memchr::memchr(b'\n', available);
            let part = &available[..end.unwrap_or(available.len())];
            if self.skipping.is_some() || self.line.len() + part.len() > SIZE_LIMIT {
                let finder = self.skipping.get_or_insert_default();
                finder.feed(&std::mem::take(&mut self.line));
                finder.feed(part);
            } else {
                self.line.extend_from_slice(part);
            }
            let used = part.len() + usize::from(end.is_some());
            self.input.consume(used);
            if end.is_some() {
                return Some(match self.skipping.take() {
                    Some(finder) => Err(Unreadable { id: finder.finish(), fault: Fault::TooLong }),
                    None => Ok(std::mem::take(&mut self.line)),
                });
            }
        }
    }
}
