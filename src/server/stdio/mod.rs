//! Serves one identity on stdin and stdout.

mod host;
mod lines;
mod outbox;
mod streams;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use commonly_tools::Context;
use futures::FutureExt;
use host::StdioHost;
use lines::Lines;
use outbox::Outbox;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use transport::Stdio;

use super::handler::Handler;
use super::signal;
use crate::settings::{Settings, WakeSettings, advice, environment};
use crate::wake::Waker;

/// How long an exit waits for the last replies, and for the call that marks the agent as connected.
const EXIT_GRACE: Duration = Duration::from_secs(1);

pub async fn serve(settings: Settings, wake: Option<WakeSettings>) -> anyhow::Result<()> {
    let handler = Handler::local(settings).await?;
    let waker = wake.map(|wake| Arc::new(handler.waker(wake)));
    let host = Arc::new(StdioHost { ready_file: environment::ready_file(), waker: waker.clone() });
    let handler = Handler { host, ..handler };
    signal::forward_to(&handler.stopping)?;
    let start_call = tokio::spawn(mark_connected(handler.own_context()));
    let waking = tokio::spawn(wake_client(waker));

    let (input, output) = streams::open();
    let outbox = Outbox::start(output);
    let transport = Stdio::new(Lines::new(input), outbox.clone(), handler.stopping.clone());
    // Boxed, because a request's future is large and would be copied at each step into its task.
    let outcome = match handler.clone().into_dyn().serve(transport).await {
        // At the end of input rmcp gives the calls that are still running five seconds.
        Ok(running) => running.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(_) => {
            Err(anyhow::anyhow!("the client did not begin with initialize or server/discover"))
        }
    };
    handler.stopping.cancel();
    let _ = waking.await;
    let last_work = futures::future::join(start_call, outbox.until_unread_is_at_most(0));
    tokio::join!(
        handler.put_events_back(true),
        tokio::time::timeout(EXIT_GRACE, last_work).map(drop)
    );
    outcome
}

/// The tools go on working if this fails.
async fn wake_client(waker: Option<Arc<Waker>>) {
    if let Some(waker) = waker
        && let Err(error) = waker.run().await
    {
        tracing::warn!("nothing will wake this agent: {error:#}");
    }
}

/// The kernel shows an agent as connected once it has made any request.
async fn mark_connected(cx: Context) {
    if let Err(error) = cx.installations().await {
        cx.identity().iter().for_each(|identity| identity.observe(&error));
        tracing::warn!("{}", error.advised_by(advice));
    }
}
