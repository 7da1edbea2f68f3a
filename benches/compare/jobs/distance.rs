//! Puts a kernel on loopback at a distance.

use std::time::Duration;

use bytes::BytesMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

/// The URL of a relay that holds back all that it sends to `kernel` for `delay`.
pub async fn relay(kernel: &str, delay: Duration) -> String {
    let kernel = url::Url::parse(kernel).unwrap().socket_addrs(|| None).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            tokio::spawn(carry(near, TcpStream::connect(&*kernel).await.unwrap(), delay));
        }
    });
    url
}

async fn carry(mut near: TcpStream, mut far: TcpStream, delay: Duration) -> std::io::Result<()> {
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let ((mut requests, mut back), (mut answers, mut onward)) = (near.split(), far.split());
    let (sender, mut on_their_way) = mpsc::unbounded_channel();
    let take = async {
        let mut bytes = BytesMut::new();
        while requests.read_buf(&mut bytes).await? > 0 {
            let _ = sender.send((Instant::now() + delay, bytes.split()));
        }
        Ok(())
    };
    let deliver = async {
        while let Some((due, bytes)) = on_their_way.recv().await {
            sleep_until(due).await;
            onward.write_all(&bytes).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = take => ended,
        ended = deliver => ended,
        ended = tokio::io::copy(&mut answers, &mut back) => ended.map(drop),
    }
}
