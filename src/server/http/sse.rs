//! The older HTTP+SSE transport: a GET opens a stream of replies, and POSTs carry the requests.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::{Arc, Mutex};

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use commonly_tools::kernel::lock;
use futures::{Stream, StreamExt, stream};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::admission::{self, Ticket};
use super::fleet::Fleet;
use super::guards;
use super::refusal::Refusal;
use super::tenants::Tenant;
use crate::server::outgoing;
use crate::server::parcel::Parcel;

/// Messages that may wait in each direction of one stream. They are boxed, because a channel
/// reserves its slots up front.
const BACKLOG: usize = 32;

/// The open streams, by their id.
type Streams = Arc<Mutex<HashMap<String, Mailbox>>>;

pub fn routes() -> Router<Arc<Fleet>> {
    let routes = Router::new().route("/sse", get(open)).route("/messages", post(deliver));
    routes.route_layer(Extension(Streams::default()))
}

#[derive(Clone)]
struct Mailbox {
    owner: Arc<Tenant>,
    requests: mpsc::Sender<Box<ClientJsonRpcMessage>>,
    replies: mpsc::WeakSender<Box<ServerJsonRpcMessage>>,
}

/// Lives in the response body, so it is dropped when the client goes.
struct OpenStream {
    id: String,
    streams: Streams,
    replies: mpsc::Receiver<Box<ServerJsonRpcMessage>>,
    gone: CancellationToken,
    _ticket: Ticket,
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        lock(&self.streams).remove(&self.id);
        self.gone.cancel();
    }
}

async fn open(
    State(fleet): State<Arc<Fleet>>,
    Extension(streams): Extension<Streams>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let owner = guards::authenticate(&fleet, &headers).await?;
    let handler = fleet.handler(&owner, &headers)?;
    let ticket = admission::admit_stream(&fleet.capacity, owner.clone())?;
    let (requests, incoming) = mpsc::channel(BACKLOG);
    let (outgoing, replies) = mpsc::channel(BACKLOG);
    let (id, gone) = (Uuid::new_v4().simple().to_string(), CancellationToken::new());
    lock(&streams).insert(id.clone(), Mailbox { owner, requests, replies: outgoing.downgrade() });

    let link = Link { incoming, outgoing, drained: fleet.drained.clone() };
    let serving = handler.into_dyn().serve_with_ct(link, gone.clone());
    tokio::spawn(async { serving.await.ok()?.waiting().await.ok() });

    // Relative, so that it also holds under a proxy's path prefix.
    let endpoint = Event::default().event("endpoint").data(format!("messages?sessionId={id}"));
    let replies = stream::unfold(
        OpenStream { id, streams, replies, gone, _ticket: ticket },
        async |mut open| {
            let reply = open.replies.recv().await?;
            Some((event(&reply)?, open))
        },
    );
    Ok(event_stream(stream::iter([endpoint]).chain(replies)))
}

pub(super) fn event(message: &ServerJsonRpcMessage) -> Option<Event> {
    outgoing::encode(message).ok().map(|json| Event::default().event("message").data(json))
}

pub(super) fn event_stream(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let events = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    ([("x-accel-buffering", "no")], events).into_response()
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    #[serde(default)]
    session_id: String,
}

async fn deliver(
    State(fleet): State<Arc<Fleet>>,
    Extension(streams): Extension<Streams>,
    Query(address): Query<Address>,
    request: Request,
) -> Result<StatusCode, Refusal> {
    let (head, body) = request.into_parts();
    let tenant = guards::authenticate(&fleet, &head.headers).await?;
    let unknown =
        || Refusal::new(StatusCode::NOT_FOUND, "This token has no such stream; open one at /sse.");
    let mailbox = lock(&streams).get(&address.session_id).cloned();
    let mailbox =
        mailbox.filter(|mailbox| Arc::ptr_eq(&mailbox.owner, &tenant)).ok_or_else(unknown)?;
    let (ticket, incoming) = admission::admit_message(&fleet.capacity, tenant, body).await?;
    let mut message = incoming.message;
    // A notification gets no reply, so it passes even when replies are piling up.
    if let JsonRpcMessage::Request(_) = message
        && mailbox.replies.upgrade().ok_or_else(unknown)?.capacity() == 0
    {
        let advice = "Read the stream's replies before sending more.";
        return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, advice));
    }
    Parcel::new(incoming.arguments, ticket).attach_to(&mut message);
    mailbox.requests.send(message.into()).await.map_err(|_| unknown())?;
    Ok(StatusCode::ACCEPTED)
}

/// One stream, as a transport for rmcp.
struct Link {
    incoming: mpsc::Receiver<Box<ClientJsonRpcMessage>>,
    outgoing: mpsc::Sender<Box<ServerJsonRpcMessage>>,
    drained: CancellationToken,
}

impl Transport<RoleServer> for Link {
    type Error = io::Error;

    fn send(
        &mut self,
        reply: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        let closed = |_| io::ErrorKind::BrokenPipe.into();
        async move { outgoing.send(reply.into()).await.map_err(closed) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.drained
            .run_until_cancelled(self.incoming.recv())
            .await
            .flatten()
            .map(|message| *message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
