//! Checks that the kernel can be reached. It sends no token.

use std::time::Duration;

use commonly_tools::ToolError;
use commonly_tools::kernel::{Endpoint, Failure, USER_AGENT, routes};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use url::Url;

use super::Finding;
use crate::settings::advice;
use crate::settings::{environment, is_loopback};

/// The proxy that requests go through, and whether the token would travel in the clear.
pub fn route(url: &Url) -> Vec<Finding> {
    let is_local = url.host_str().is_some_and(is_loopback);
    let proxy = environment::proxy_for(url).map(|proxy| format!("Requests go through {proxy}"));
    let mut findings = vec![match proxy {
        None => Finding::ok("proxy", "None is used."),
        Some(proxy) if is_local => Finding::warn(
            "proxy",
            format!("{proxy}, though the kernel is on this machine."),
            "Add the kernel's host to NO_PROXY.",
        ),
        Some(proxy) => Finding::ok("proxy", format!("{proxy}.")),
    }];
    if url.scheme() == "http" && !is_local {
        let fix = "Use https, unless the network is private, as in a cluster.";
        findings.push(Finding::warn("tls", "The token travels unencrypted.", fix));
    }
    findings
}

/// Whether what answers is a kernel, which refuses a request with no token in JSON.
pub async fn reach(kernel: &Endpoint, timeout: Duration) -> Result<Finding, Finding> {
    let base = kernel.base();
    let route = &routes::INSTALLATIONS.spec;
    let answer = kernel.knock((route.method.clone(), route.path), None, timeout).await;
    let answer = answer.map_err(unreachable)?;

    let header = |name: &str| answer.header(name);
    let is_json = header(CONTENT_TYPE.as_str()).is_some_and(|kind| kind.contains("json"));
    let is_cloudflare = header("cf-ray").is_some() || header("server") == Some("cloudflare");
    let status = answer.status;
    let (check, what, fix) = match status {
        200 | 401 if is_json => {
            let tls = if base.starts_with("https:") { ", with a trusted certificate" } else { "" };
            return Ok(Finding::ok("kernel", format!("{base} answers{tls}.")));
        }
        300..=399 => {
            let place =
                header(LOCATION.as_str()).and_then(|place| Url::parse(base).ok()?.join(place).ok());
            let origin =
                place.map_or("nowhere".into(), |place| place.origin().ascii_serialization());
            let fix = "Give the API's final address; a login page must let /api through.";
            (
                "kernel",
                format!("{base} redirects to {origin}, and the token follows no redirect."),
                fix.into(),
            )
        }
        _ if is_cloudflare && (status == 403 || header("cf-mitigated").is_some()) => (
            "cloudflare",
            format!(
                "Cloudflare blocks the request (HTTP {status}, ray {}).",
                header("cf-ray").unwrap_or("unknown")
            ),
            format!(
                "Have the instance's operator exempt /api, or the user agent {USER_AGENT}, \
                 from bot rules."
            ),
        ),
        403 | 407 => (
            "proxy",
            format!("A proxy or firewall refuses the request (HTTP {status})."),
            "Put its credentials in HTTPS_PROXY or HTTP_PROXY, or the kernel's host in NO_PROXY."
                .into(),
        ),
        429 | 500.. => (
            "kernel",
            format!("{base} is down or overloaded (HTTP {status})."),
            "Try again later, or tell the instance's operator.".into(),
        ),
        _ => (
            "kernel",
            format!("{base} answers HTTP {status}, but not as a kernel does."),
            "Give the API's address, not the web app's.".into(),
        ),
    };
    Err(Finding::fail(check, what, fix))
}

fn unreachable(failure: Failure) -> Finding {
    let is_tls = matches!(failure, Failure::TlsSetup(_) | Failure::Certificate { .. });
    let error = ToolError::from(failure).advised_by(advice);
    Finding::fail(if is_tls { "tls" } else { "kernel" }, error.message, error.next)
}
