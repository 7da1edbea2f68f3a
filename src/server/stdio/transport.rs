//! Passes lines from the client to rmcp, and answers those that are unreadable or past a limit.
//!
//! A call past a limit is refused, not left in the pipe, where it would hold up a cancel behind it.

use std::io;
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::lines::Lines;
use super::outbox::Outbox;
use crate::server::message::{self, Fault, Unreadable};
use crate::server::parcel::Parcel;

const MOST_CALLS: usize = 256;
/// A call takes one place for each part of this size, so that large calls are bounded in bytes.
const PLACE_SIZE: usize = 256 << 10;
/// With more bytes of replies unread, new calls are refused.
const UNREAD_LIMIT: usize = 16 << 20;
/// Refusals pile up too. With more bytes unread, input waits until the client reads.
const UNREAD_HARD_LIMIT: usize = 32 << 20;
const BUSY: ErrorCode = ErrorCode(-32000);

pub struct Stdio {
    lines: Lines,
    outbox: Outbox,
    places: Arc<Semaphore>,
    stopping: CancellationToken,
}

impl Stdio {
    pub fn new(lines: Lines, outbox: Outbox, stopping: CancellationToken) -> Self {
        Self { lines, outbox, places: Arc::new(Semaphore::new(MOST_CALLS)), stopping }
    }

    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            // Lets running calls end and replies go out while a burst of lines is read.
            tokio::task::coop::consume_budget().await;
            self.outbox.until_unread_is_at_most(UNREAD_HARD_LIMIT).await;
            match self.lines.next().await? {
                Ok(line) if line.trim_ascii().is_empty() => {}
                Ok(line) => {
                    if let Some(message) = self.admit(line) {
                        return Some(message);
                    }
                }
                Err(unreadable) => self.refuse(unreadable),
            }
        }
    }

    /// `None` if the line has been dealt with here.
    fn admit(&self, line: Vec<u8>) -> Option<ClientJsonRpcMessage> {
        let size = line.len();
        let mut incoming = message::decode(line).map_err(|error| self.refuse(error)).ok()?;
        if let (JsonRpcMessage::Request(call), true) = (&incoming.message, incoming.is_call()) {
            let busy = |why| {
                let error = ErrorData::new(BUSY, why, None);
                drop(self.outbox.send(&JsonRpcMessage::error(error, Some(call.id.clone()))));
            };
            let place = self.place(size).map_err(busy).ok()?;
            Parcel::new(incoming.arguments, place).attach_to(&mut incoming.message);
        }
        Some(incoming.message)
    }

    fn place(&self, size: usize) -> Result<OwnedSemaphorePermit, String> {
        if self.outbox.unread() > UNREAD_LIMIT {
            return Err("This call was not run. Read the replies before sending more.".into());
        }
        self.places.clone().try_acquire_many_owned(size.div_ceil(PLACE_SIZE) as u32).map_err(|_| {
            format!(
                "This call was not run: the server is at its {MOST_CALLS} calls or {} MiB in \
                 flight. Send it again when one has ended.",
                (MOST_CALLS * PLACE_SIZE) >> 20
            )
        })
    }

    fn refuse(&self, unreadable: Unreadable) {
        // JSON-RPC forbids any answer to a notification.
        if !matches!(unreadable.fault, Fault::BadNotification) {
            drop(self.outbox.send(&unreadable.reply()));
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.outbox.send(&message)
    }

    /// A signal ends the input, and the end of input stops the server as a signal does.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let stopping = self.stopping.clone();
        let message = stopping.run_until_cancelled(self.next_message()).await.flatten();
        if message.is_none() {
            stopping.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
