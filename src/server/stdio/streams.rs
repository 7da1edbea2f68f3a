//! Opens standard input and output as asynchronous byte streams.

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Avoids tokio's own stdio where it can: that passes each read to a thread, which is slow.
pub fn open() -> (Input, Output) {
    #[cfg(unix)]
    if let Some((input, output)) = socket(std::io::stdin()).zip(socket(std::io::stdout())) {
        let ready = |socket: std::os::unix::net::UnixStream| {
            socket.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(socket))
        };
        if let (Ok(input), Ok(output)) = (ready(input), ready(output)) {
            return (Box::new(input), Box::new(output));
        }
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}

/// Clients written for Node pass sockets where others pass pipes.
#[cfg(unix)]
fn socket(stream: impl std::os::fd::AsFd) -> Option<std::os::unix::net::UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().is_ok().then_some(socket)
}
