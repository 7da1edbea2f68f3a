//! `--sandbox`: the mock kernel with its seeded users and pods, in this process.

use std::io;
use std::sync::Arc;

use commonly_mock_kernel::{DEFAULT_AGENT, MockKernel, Options};
pub use commonly_mock_kernel::{POD_ID, POD_NAME, make_token as token};
use commonly_tools::kernel::{Endpoint, Network, Token};
use url::Url;

/// Starts a new sandbox on the current runtime, and returns its URL.
pub async fn start() -> io::Result<Url> {
    Url::parse(&MockKernel::start(Options::default()).await?.url).map_err(io::Error::other)
}

pub(crate) async fn start_endpoint() -> io::Result<Arc<Endpoint>> {
    tracing::warn!("this is a sandbox: an in-memory stand-in for Commonly, where nothing is kept");
    Ok(Endpoint::new(start().await?, Network { bypass_proxy: true, ..Network::default() }))
}

/// The token of the agent that a stdio server is in its sandbox.
pub(crate) fn own_token() -> Token {
    Token::fixed(token(DEFAULT_AGENT).into())
}
