//! A loopback proxy that records requests, and lets a test delay, fail or race each one.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::header::{CONNECTION, HOST, TRANSFER_ENCODING};
use axum::http::{Request, Response};
use futures::future::BoxFuture;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

pub struct Proxy {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// How a request fails.
#[derive(Clone, Copy)]
pub struct Fault {
    /// The delay after which the request still reaches the kernel, if it does.
    pub forward_after: Option<Duration>,
    /// The status of an HTML page. With none, the connection is dropped.
    pub status: Option<u16>,
}

/// Runs before each request, given as `METHOD path?query`, is forwarded.
type Interceptor = dyn Fn(String) -> BoxFuture<'static, Option<Fault>> + Send + Sync;

impl Proxy {
    pub async fn start<Decision: Future<Output = Option<Fault>> + Send + 'static>(
        kernel: &str,
        intercept: impl Fn(String) -> Decision + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        let intercept: Arc<Interceptor> = Arc::new(move |request| {
            log.lock().unwrap().push(request.clone());
            Box::pin(intercept(request))
        });
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let kernel = kernel.trim_end_matches('/').to_owned();
        let service = service_fn(move |request| {
            relay(client.clone(), kernel.clone(), request, intercept.clone())
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let stream = TokioIo::new(stream);
                tokio::spawn(http1::Builder::new().serve_connection(stream, service.clone()));
            }
        });
        Self { url, requests }
    }

    /// A proxy that only records.
    pub async fn start_transparent(kernel: &str) -> Self {
        Self::start(kernel, async |_| None).await
    }

    pub fn get_requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// Fails about a fifth of requests, in an order fixed by a seed.
pub struct RandomFaults {
    state: u64,
    consecutive_count: usize,
    pub fault_count: usize,
}

impl RandomFaults {
    /// Faults never run longer, so a client that tries a read three times gets its response.
    const MAX_CONSECUTIVE: usize = 2;

    pub fn new(seed: u64) -> Self {
        Self { state: seed, consecutive_count: 0, fault_count: 0 }
    }

    /// A linear congruential generator. Only its high bits are random enough.
    fn draw_below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    pub fn draw_fault(&mut self) -> Option<Fault> {
        if self.draw_below(5) != 0 || self.consecutive_count == Self::MAX_CONSECUTIVE {
            self.consecutive_count = 0;
            return None;
        }
        self.consecutive_count += 1;
        self.fault_count += 1;
        let status = [None, None, Some(502), Some(504)][self.draw_below(4)];
        Some(Fault { forward_after: (self.draw_below(2) == 0).then_some(Duration::ZERO), status })
    }
}

/// An error makes the server close the connection without a response.
async fn relay(
    client: reqwest::Client,
    kernel: String,
    request: Request<Incoming>,
    intercept: Arc<Interceptor>,
) -> io::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let body = to_bytes(Body::new(body), usize::MAX).await.map_err(io::Error::other)?;
    let fault = intercept(format!("{} {}", head.method, head.uri)).await;
    head.headers.remove(HOST);
    let onward = client.request(head.method, format!("{kernel}{}", head.uri));
    let onward = onward.headers(head.headers).body(body);
    let Some(fault) = fault else { return forward(onward).await.map_err(io::Error::other) };
    match fault.forward_after {
        Some(Duration::ZERO) => drop(forward(onward).await.map_err(io::Error::other)?),
        Some(delay) => drop(tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            forward(onward).await
        })),
        None => {}
    }
    let status = fault.status.ok_or(io::ErrorKind::ConnectionAborted)?;
    Ok(Response::builder().status(status).body("<h1>Gateway trouble</h1>".into()).unwrap())
}

async fn forward(request: reqwest::RequestBuilder) -> reqwest::Result<Response<Body>> {
    let answer = request.send().await?;
    let (status, mut headers) = (answer.status(), answer.headers().clone());
    headers.remove(CONNECTION);
    headers.remove(TRANSFER_ENCODING);
    let mut response = Response::new(Body::from(answer.bytes().await?));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}
