//! A kernel's address, and what all identities share of it: connections, budgets and its clock.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use reqwest::{Certificate, Client, Method, RequestBuilder, redirect};
use tokio::sync::{Mutex, OnceCell, Semaphore};
use url::Url;

use super::answer::Answer;
use super::failure::{Failure, root_cause};
use super::pace::Pace;
use super::time::Time;

/// Cloudflare blocks the default user agents of HTTP libraries.
pub const USER_AGENT: &str = concat!("commonly-mcp/", env!("CARGO_PKG_VERSION"));

/// Requests of scans and searches that the whole process may have in flight.
const BULK_AT_ONCE: usize = 64;
/// The process polls a kernel that cannot hold a poll open at most this often, after a burst.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const POLL_BURST: u32 = 20;
/// Until the kernel has said what time it is, its clock is taken to be a little behind.
const UNKNOWN_SKEW: i64 = -1000;

/// What the host knows about the way to the kernel.
#[derive(Debug, Clone, Default)]
pub struct Network {
    pub bypass_proxy: bool,
    /// The proxy itself speaks TLS, so even a plain kernel URL needs root certificates.
    pub tls_proxy: bool,
    /// A PEM file of roots to trust beside the system's.
    pub extra_roots: Option<PathBuf>,
}

pub struct Endpoint {
    url: Url,
    network: Network,
    client: OnceCell<Client>,
    pub(super) bulk: Semaphore,
    polls: Mutex<Pace>,
    /// The kernel has shown that it can hold a poll open.
    pub holds_polls: AtomicBool,
    /// How many milliseconds the kernel's clock is ahead of ours.
    skew: AtomicI64,
}

impl Endpoint {
    pub fn new(url: Url, network: Network) -> Arc<Self> {
        Arc::new(Self {
            url,
            network,
            client: OnceCell::new(),
            bulk: Semaphore::new(BULK_AT_ONCE),
            polls: Mutex::new(Pace::new(POLL_BURST, POLL_INTERVAL)),
            holds_polls: AtomicBool::new(false),
            skew: AtomicI64::new(UNKNOWN_SKEW),
        })
    }

    /// The time on the kernel's clock: never ahead of it, and at most about a second behind.
    pub fn now(&self) -> Time {
        Time::now().plus_millis(self.skew.load(Ordering::Relaxed))
    }

    pub(super) fn set_clock(&self, kernel_time: Time) {
        // The header is cut to the second, so the highest of close readings is the best.
        let (read, known) =
            (kernel_time.millis_since(Time::now()), self.skew.load(Ordering::Relaxed));
        if read > known || read < known - 2000 {
            self.skew.store(read, Ordering::Relaxed);
        }
    }

    /// Waits for a place in the process's one polling budget, first come first served.
    pub async fn wait_to_poll(&self) {
        let mut polls = self.polls.lock().await;
        polls.until_allowed().await;
        polls.count_one();
    }

    /// The URL without a trailing slash, ready for a path.
    pub fn base(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// Sends one request with no body and no agent's token, to learn what answers there.
    pub async fn knock(
        &self,
        (method, path): (Method, &str),
        made_up_token: Option<&str>,
        timeout: Duration,
    ) -> Result<Answer, Failure> {
        let request = self.client().await?.request(method, [self.base(), path].concat());
        let request = made_up_token.into_iter().fold(request, RequestBuilder::bearer_auth);
        let answer = Answer::receive_start(request.timeout(timeout)).await;
        answer.map_err(|error| Failure::of_transport(self.base(), &error))
    }

    /// Built on first use, because loading the system's roots takes longer than starting does.
    pub async fn client(&self) -> Result<&Client, Failure> {
        let build = || async {
            let (network, is_https) = (self.network.clone(), self.url.scheme() == "https");
            if is_https || network.tls_proxy {
                tokio::task::spawn_blocking(move || build_client(&network, true)).await?
            } else {
                build_client(&network, false)
            }
        };
        let client = self.client.get_or_try_init(build).await;
        client.map_err(|error| Failure::TlsSetup(root_cause(error.as_ref()).to_string()))
    }
}

fn build_client(network: &Network, tls: bool) -> Result<Client, Box<dyn Error + Send + Sync>> {
    let mut builder = Client::builder()
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        // A bare Node server closes an idle connection after 5 s. A write that raced that
        // close would have an unknown outcome.
        .pool_idle_timeout(Duration::from_secs(if tls { 50 } else { 4 }))
        .pool_max_idle_per_host(64);
    if network.bypass_proxy {
        builder = builder.no_proxy();
    }
    if !tls {
        builder = builder.tls_certs_only([]);
    } else if let Some(path) = &network.extra_roots {
        builder = builder.tls_certs_merge(Certificate::from_pem_bundle(&std::fs::read(path)?)?);
    }
    Ok(builder.build()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn any_number_of_pollers_share_one_rate() {
        let endpoint = Endpoint::new("http://kernel".parse().unwrap(), Network::default());
        let started = tokio::time::Instant::now();
        futures::future::join_all((0..POLL_BURST).map(|_| endpoint.wait_to_poll())).await;
        assert_eq!(started.elapsed(), Duration::ZERO);
        futures::future::join_all((0..960).map(|_| endpoint.wait_to_poll())).await;
        assert_eq!(started.elapsed(), POLL_INTERVAL * 960);
    }
}
