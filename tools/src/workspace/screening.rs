//! Puts a tool's arguments through the screen, and tells the agent what that stopped or removed.

use commonly_documents::{Failure, has_packed_text};
use serde_json::{Map, Value};
use tokio::runtime::{Handle, RuntimeFlavor};

use super::prelude::*;
use crate::kernel::excerpt;
use crate::kernel::screen::{Passed, Screen, ScreenedFile, ScreenedJson, Stopped, StringKind};

/// A scan of more text than this must not occupy an async worker thread.
const MAX_INLINE_SCAN_BYTES: usize = 64 << 10;

/// What to do with a file of which a part cannot be scanned for secrets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnscannedPolicy {
    Reject,
    /// The caller has confirmed the upload. A secret in any scanned part still rejects it.
    Allow,
}

impl Context {
    /// For text that is data, such as a link or a note to oneself: `NO_REPLY` means nothing there.
    pub(crate) fn text(&self, argument: &str, text: &str) -> Result<Screened> {
        self.screened(argument, text.len(), |screen| screen.text(text))
    }

    pub(crate) fn text_if(&self, argument: &str, text: Option<String>) -> Result<Option<Screened>> {
        text.map(|text| self.text(argument, &text)).transpose()
    }

    /// For a new version of `stored`, which the kernel already has.
    pub(crate) fn edited(&self, argument: &str, stored: &str, text: &str) -> Result<Screened> {
        self.screened(argument, stored.len() + text.len(), |screen| screen.edit(stored, text))
    }

    /// For text that others read, in a call that means nothing without it.
    pub(crate) fn prose(&self, argument: &str, text: &str) -> Result<Prose> {
        self.screened(argument, text.len(), |screen| screen.prose(text))
    }

    /// [`Self::prose`] for a text that may be absent or blank.
    pub(crate) fn prose_if(&self, argument: &str, text: Option<String>) -> Result<Option<Prose>> {
        let text = text.filter(|text| !crate::kernel::screen::trim(text).is_empty());
        text.map(|text| self.prose(argument, &text)).transpose()
    }

    /// [`Self::prose_if`] for a message's `summary`, whose lines the kernel joins.
    pub(crate) fn filter_summary(&self, summary: Option<String>) -> Result<Option<Prose>> {
        let summary = self.prose_if("summary", summary)?;
        self.reject_unquoted_sentinel("summary", &summary)?;
        Ok(summary)
    }

    /// For texts that the kernel reformats before it sanitises them, so that no outer fence can
    /// protect a `NO_REPLY` that is part of an address or a name.
    pub(crate) fn reject_unquoted_sentinel<'a>(
        &self,
        location: &str,
        texts: impl IntoIterator<Item = &'a Prose>,
    ) -> Result<()> {
        if texts.into_iter().any(Prose::has_unquoted_sentinel) {
            let message =
                format!("Nothing was sent: the kernel would remove NO_REPLY from {location}.");
            let next = "Put the word that contains it in backticks.";
            return Err(Status::Unprocessable.because(message, next).unposted());
        }
        Ok(())
    }

    /// For text that others read, where `None` is the silence that `NO_REPLY` asks for.
    pub(crate) fn speech(&self, argument: &str, text: &str) -> Result<Option<Prose>> {
        match self.run_scan(text.len(), |screen| screen.prose(text))? {
            Err(Stopped::Silent) => Ok(None),
            screened => self.report_scan(argument, screened).map(Some),
        }
    }

    pub(crate) fn object_if(
        &self,
        argument: &str,
        object: Option<Map<String, Value>>,
        strings: StringKind,
    ) -> Result<Option<ScreenedJson>> {
        let screen_object = |object| {
            let byte_count = serde_json::to_vec(&object).map_or(0, |json| json.len());
            self.screened(argument, byte_count, |screen| screen.json(object, strings))
        };
        object.map(screen_object).transpose()
    }

    /// Also looks inside a document or an archive, whose text is compressed.
    pub(crate) async fn file(
        &self,
        bytes: Vec<u8>,
        policy: UnscannedPolicy,
    ) -> Result<ScreenedFile> {
        let file = self
            .spawn_scan(|screen| screen.file(bytes).map_err(|why| stopped("the file", why)))
            .await?;
        let gaps = if has_packed_text(&file) { self.scan_parts(&file).await? } else { Vec::new() };
        if !gaps.is_empty() {
            let causes = gaps.join("; ");
            if policy == UnscannedPolicy::Reject {
                let message = format!(
                    "Nothing was sent: the file cannot be fully scanned for secrets ({causes})."
                );
                let next = "Attach the content unencrypted, as plain files or a zip. If you know that \
                            it holds no secret, call again with confirmUnscanned: true.";
                return Err(Status::Unprocessable.because(message, next).unposted());
            }
            self.note(format!("The file was not fully scanned for secrets ({causes})."));
        }
        // The kernel's time starts now.
        self.patience.allow(self.patience.timeout);
        Ok(file)
    }

    /// Scans each part of a container, and describes the parts that could not be unpacked.
    async fn scan_parts(&self, file: &[u8]) -> Result<Vec<String>> {
        let unpacking =
            self.patience.cancel.run_until_cancelled(self.options.documents.unpack(file));
        let unpacked = match unpacking.await.ok_or_else(ToolError::cancelled)? {
            Ok(unpacked) => unpacked,
            Err(Failure::Busy) => {
                let message = "Nothing was sent: other files are being read.";
                return Err(Status::Conflict.because(message, "Call again in a moment."));
            }
            Err(failure) => return Ok(vec![failure.to_string()]),
        };
        self.spawn_scan(move |screen| {
            for (path, text) in unpacked.texts() {
                screen.check_bytes(text.as_bytes()).map_err(|why| {
                    stopped(if path.is_empty() { "the file's text" } else { excerpt(path) }, why)
                })?;
            }
            Ok(unpacked.gaps)
        })
        .await
    }

    /// Runs `scan` on the blocking thread pool.
    async fn spawn_scan<T: Send + 'static>(
        &self,
        scan: impl FnOnce(Screen) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let identity = self.identity()?.clone();
        let task = tokio::task::spawn_blocking(move || scan(identity.client.screen()));
        task.await.map_err(|error| {
            let message = format!("Nothing was sent: the scan for secrets failed: {error}.");
            Status::Unprocessable.because(message, "Attach the content in another format.")
        })?
    }

    /// Runs `scan` on this thread. For a large input, the runtime first moves this worker's other
    /// tasks to another thread. A single-threaded runtime serves only one agent.
    fn run_scan<T>(&self, byte_count: usize, scan: impl FnOnce(Screen) -> T) -> Result<T> {
        let screen = self.identity()?.client.screen();
        let is_multi_threaded = || Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
        Ok(if byte_count > MAX_INLINE_SCAN_BYTES && is_multi_threaded() {
            tokio::task::block_in_place(|| scan(screen))
        } else {
            scan(screen)
        })
    }

    fn screened<T>(
        &self,
        argument: &str,
        byte_count: usize,
        scan: impl FnOnce(Screen) -> Result<Passed<T>, Stopped>,
    ) -> Result<T> {
        self.report_scan(argument, self.run_scan(byte_count, scan)?)
    }

    /// Turns a rejection into the tool's error, and a removed sentinel into a note.
    fn report_scan<T>(&self, argument: &str, outcome: Result<Passed<T>, Stopped>) -> Result<T> {
        let passed = outcome.map_err(|why| stopped(argument, why))?;
        let note = "A bare NO_REPLY was removed; use backticks to mention it.";
        self.note_if(passed.has_removed_sentinel, note);
        Ok(passed.value)
    }
}

fn stopped(place: &str, why: Stopped) -> ToolError {
    let (status, next) = match why {
        Stopped::Secret { .. } => (Status::Forbidden, "Take it out, or write a placeholder."),
        Stopped::Silent => (Status::Unprocessable, "Leave that text out, or make no such call."),
        Stopped::Unclear => {
            (Status::Unprocessable, "To mention it, use backticks. To stay silent, send it alone.")
        }
        Stopped::Blank => (Status::Invalid, "Write something, or send NO_REPLY to stay silent."),
        Stopped::Nul => (Status::Invalid, "Take it out."),
    };
    status.because(format!("Nothing was sent: {place} {why}."), next).unposted()
}
