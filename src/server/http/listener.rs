//! Accepts connections, and lets them finish when the process is asked to stop.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::FutureExt;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::fleet::Fleet;
use super::guards::HEADER_LIMIT;

const MOST_CONNECTIONS: usize = 8192;
/// This also closes a connection that has been idle for so long.
const HEADER_READ_TIME: Duration = Duration::from_secs(10);
/// A client that stops reading would otherwise keep its connection for ever.
const WRITE_STALL: Duration = Duration::from_secs(10);
/// Lets a request arrive on a connection that was accepted just before the signal.
const LAST_CALL: Duration = Duration::from_millis(250);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\n\
    content-length: 0\r\nconnection: close\r\n\r\n";

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    // The usual soft limit of 1,024 descriptors would be the tightest limit of all.
    rlimit::increase_nofile_limit(2 * MOST_CONNECTIONS as u64)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(2048)
}

pub async fn serve(listener: TcpListener, router: Router, fleet: &Fleet) {
    let connections = GracefulShutdown::new();
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let mut protocol = http1::Builder::new();
    protocol
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_READ_TIME)
        .max_buf_size(HEADER_LIMIT);
    let start = |mut stream: TcpStream| {
        let Ok(place) = room.clone().try_acquire_owned() else {
            tokio::spawn(async move { stream.write_all(FULL).await });
            return;
        };
        let _ = stream.set_nodelay(true);
        let mut stream = Box::pin(TimeoutWriter::new(stream));
        stream.as_mut().set_timeout_pinned(Some(WRITE_STALL));
        let service = TowerToHyperService::new(router.clone());
        let connection =
            connections.watch(protocol.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(connection.map(|_| drop(place)));
    };
    while let Some(accepted) = fleet.stopping.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((stream, _)) => start(stream),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
    // Closing the socket would reset the connections that wait in its backlog.
    while let Some(Ok((stream, _))) = tokio::task::unconstrained(listener.accept()).now_or_never() {
        start(stream);
    }
    drop(listener);

    tracing::info!("draining");
    sleep(LAST_CALL).await;
    let calls = fleet.capacity.drain().map(|()| fleet.drained.cancel());
    let everything = futures::future::join(connections.shutdown(), calls);
    if timeout(fleet.options.timeout + Duration::from_secs(2), everything).await.is_err() {
        tracing::warn!("stopped with connections still open");
    }
}
