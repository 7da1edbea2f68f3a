//! Keeps one job's requests from throttling the next, since all jobs use one token.

use std::time::Duration;

use super::provision::RUNTIME;

/// Covers the largest job, and the requests that our searches leave in reserve.
const MIN_REMAINING_REQUESTS: u64 = 80;

/// Waits for the next rate limit window if `token` has fewer than [`MIN_REMAINING_REQUESTS`] left.
pub async fn wait_for_quota(kernel_url: &str, token: &str) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let url = format!("{}{RUNTIME}/memory", kernel_url.trim_end_matches('/'));
    let response = client.get(url).bearer_auth(token).send().await.unwrap();
    let parse_header = |name| response.headers().get(name)?.to_str().ok()?.parse::<u64>().ok();
    if parse_header("ratelimit-remaining").is_some_and(|count| count < MIN_REMAINING_REQUESTS) {
        let reset_seconds = parse_header("ratelimit-reset").expect("the RateLimit-Reset header");
        tokio::time::sleep(Duration::from_secs(reset_seconds + 1)).await;
    }
}
