//! Checks a kernel's address, and works out how this machine reaches it.

use std::net::IpAddr;
use std::sync::Arc;

use commonly_tools::kernel::{Endpoint, Network, TOKEN_PREFIX};
use url::Url;

use super::problem::{Problem, refuse_placeholder};
use super::text::tidy;
use super::variables::variable;

/// A kernel's address, without any trailing slash or `/api`; `origin` names it in the problem.
pub fn parse_url(text: &str, origin: &str) -> Result<Url, Problem> {
    let text = tidy(text);
    refuse_placeholder(text, origin)?;
    let base = text.trim_end_matches('/');
    let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let what = match url {
        Some(url)
            if text.contains(TOKEN_PREFIX)
                || !url.username().is_empty()
                || url.password().is_some() =>
        {
            "holds credentials"
        }
        Some(url) if url.query().is_some() || url.fragment().is_some() => "has a query or fragment",
        Some(mut url) => {
            let path = url.path().to_owned();
            url.set_path(path.strip_suffix("/api").unwrap_or(&path));
            return Ok(url);
        }
        None => "is not an http or https URL",
    };
    Err(Problem::new(
        format!("{origin} {what}."),
        "Give the kernel's address, like https://commonly.example.com.",
    ))
}

/// Whether `host`, as a URL writes it, is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// The way to `url` through this machine's proxy and certificate settings.
pub fn endpoint(url: Url) -> Arc<Endpoint> {
    let mut proxies =
        ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].into_iter().filter_map(variable);
    // Elsewhere the system's root store already honours SSL_CERT_FILE.
    let has_own_store = cfg!(any(windows, target_vendor = "apple"));
    let network = Network {
        bypass_proxy: false,
        tls_proxy: proxies.any(|proxy| proxy.starts_with("https:")),
        extra_roots: variable("SSL_CERT_FILE").filter(|_| has_own_store).map(Into::into),
    };
    Endpoint::new(url, network)
}
