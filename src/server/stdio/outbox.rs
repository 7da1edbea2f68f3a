//! Writes messages to the client in order, and counts the bytes that it has not yet read.

use std::io;

use rmcp::model::ServerJsonRpcMessage;
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, oneshot, watch};

use super::streams::Output;
use crate::server::outgoing;

type Receipt = oneshot::Sender<io::Result<()>>;

#[derive(Clone)]
pub struct Outbox {
    queue: mpsc::UnboundedSender<(Box<[u8]>, Receipt)>,
    unread: watch::Sender<usize>,
}

impl Outbox {
    /// One task does all the writing, so that a sender who gives up cannot leave half a line.
    pub fn start(mut output: Output) -> Self {
        let (queue, mut lines) = mpsc::unbounded_channel();
        let outbox = Self { queue, unread: watch::Sender::new(0) };
        let unread = outbox.unread.clone();
        tokio::spawn(async move {
            while let Some((line, receipt)) = lines.recv().await {
                let written = async { output.write_all(&line).await.and(output.flush().await) };
                let _ = receipt.send(written.await);
                unread.send_modify(|bytes| *bytes -= line.len());
            }
        });
        outbox
    }

    /// Queues the message at once. The future says whether it was written, and may be dropped.
    pub fn send(
        &self,
        message: &ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + use<> {
        let (receipt, written) = oneshot::channel();
        if let Ok(mut line) = outgoing::encode(message).map(String::into_bytes) {
            line.push(b'\n');
            self.unread.send_modify(|bytes| *bytes += line.len());
            let _ = self.queue.send((line.into(), receipt));
        }
        async { written.await.map_err(io::Error::other)? }
    }

    pub fn unread(&self) -> usize {
        *self.unread.borrow()
    }

    pub async fn until_unread_is_at_most(&self, limit: usize) {
        let _ = self.unread.subscribe().wait_for(|bytes| *bytes <= limit).await;
    }
}
