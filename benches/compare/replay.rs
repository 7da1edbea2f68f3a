//! The mock kernel and the tests' replay stub, each on a thread of its own.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use bytes::Bytes;
use commonly_mock_kernel::{MockKernel, Options};
use serde_json::Value;
use tokio::runtime::Runtime;
use wiremock::{MockServer, Request, ResponseTemplate};

use crate::support::kernel::Kernel;
pub use crate::support::kernel::{RECORDINGS, body_of as recorded};

static BACKGROUND: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
});

/// Starts the mock kernel without a rate limit.
pub async fn start_mock() -> MockKernel {
    let options = Options { rate_limit: None, ..Options::default() };
    BACKGROUND.spawn(MockKernel::start(options)).await.unwrap().unwrap()
}

pub async fn sandbox() -> String {
    start_mock().await.url
}

/// The `https` URL of `kernel`, and a file of the system's roots with its certificate added.
pub async fn behind_tls(kernel: &Replay) -> (String, tempfile::NamedTempFile) {
    let (url, certificate) =
        BACKGROUND.spawn(crate::support::tls::front(kernel.url.clone())).await.unwrap();
    let roots = tempfile::NamedTempFile::new().unwrap();
    let system = std::fs::read_to_string("/etc/ssl/certs/ca-certificates.crt").unwrap_or_default();
    std::fs::write(&roots, system + &certificate).map(|()| (url, roots)).unwrap()
}

/// The replay stub, with a delay and a request counter in place of its request log.
pub struct Replay {
    pub url: String,
    pub delay_millis: Arc<AtomicU64>,
    pub requests: Arc<AtomicUsize>,
    stub: Kernel,
    responses: Mutex<Vec<(String, ResponseTemplate)>>,
}

impl Replay {
    pub async fn start() -> Self {
        let stub = Kernel(MockServer::builder().disable_request_recording().start().await);
        let replay = Self {
            url: stub.0.uri(),
            delay_millis: Arc::default(),
            requests: Arc::default(),
            stub,
            responses: Mutex::default(),
        };
        // An empty suffix matches every path, so that a 404 is counted and delayed too.
        for route in ["GET ", "POST "] {
            replay.on_raw(route, 404, Bytes::new());
        }
        replay.on("GET /installations", 200, &recorded("auth/installations"));
        replay
    }

    /// `route` is a method and the end of a path. The latest response for it wins.
    pub fn on(&self, route: &str, status: u16, body: &Value) {
        self.on_raw(route, status, body.to_string().into());
    }

    pub fn on_raw(&self, route: &str, status: u16, body: Bytes) {
        let mut responses = self.responses.lock().unwrap();
        responses.retain(|(other, _)| other != route);
        let response = ResponseTemplate::new(status).set_body_raw(body, "application/json");
        responses.push((route.into(), response));
        futures::executor::block_on(tokio::task::unconstrained(self.mount_all(&responses)));
    }

    /// The stub prefers the route that was mounted first, so `responses` is mounted in reverse.
    async fn mount_all(&self, responses: &[(String, ResponseTemplate)]) {
        self.stub.reset_routes().await;
        for (route, response) in responses.iter().rev() {
            let response = response.clone();
            let delay_millis = self.delay_millis.clone();
            let requests = self.requests.clone();
            let respond = move |_: &Request| {
                requests.fetch_add(1, Relaxed);
                match delay_millis.load(Relaxed) {
                    0 => response.clone(),
                    millis => response.clone().set_delay(Duration::from_millis(millis)),
                }
            };
            self.stub.on(route, respond).await;
        }
    }
}
