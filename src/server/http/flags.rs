//! The flags of the HTTP server.

use std::net::{Ipv6Addr, SocketAddr};

use axum::http::uri::{Authority, InvalidUri};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpFlags {
    /// Serve many agents over HTTP, like 127.0.0.1:8080; each request brings its own bearer token
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["agent", "env_file"])]
    pub http: Option<SocketAddr>,
    /// Accept this Host beside loopback, as NAME or NAME:PORT; repeatable
    #[arg(long, value_name = "HOST", requires = "http")]
    #[arg(value_parser = parse_host, value_delimiter = ',')]
    pub(super) allowed_host: Vec<Authority>,
    /// Accept this Origin beside loopback ones; repeatable
    #[arg(long, value_name = "URL", requires = "http", value_delimiter = ',')]
    pub(super) allowed_origin: Vec<url::Url>,
}

/// Kubernetes gives a pod's IPv6 address without the brackets that a host needs.
fn parse_host(text: &str) -> Result<Authority, InvalidUri> {
    text.parse::<Ipv6Addr>().map_or_else(|_| text.parse(), |address| format!("[{address}]").parse())
}
