//! A fixture on the mock kernel: pods with long histories, behind a network delay.

use std::time::Duration;

use commonly_mock_kernel::{MockKernel, Options, SeedMessage};
use jiff::{SignedDuration, Timestamp};

use super::kernel::TOKEN;

/// The agent `ada` is in every pod, with the token `TOKEN` and no rate limit.
/// Every hundredth message, counted from the newest, has the word `needle`.
pub async fn start_with_history(
    pod_count: usize,
    message_count: usize,
    latency: Duration,
) -> MockKernel {
    let kernel = MockKernel::start(Options { rate_limit: None, latency }).await.unwrap();
    kernel.clear_state();
    kernel.add_person("morgan", "morgan");
    kernel.add_agent("ada", "ada", "morgan").unwrap();
    kernel.add_token("ada", TOKEN).unwrap();
    let times = generate_uneven_times(message_count);
    for pod_index in 0..pod_count {
        let pod = format!("{pod_index:024}");
        kernel.add_pod(&pod, &format!("Pod {pod_index}"), &["morgan", "ada"]).unwrap();
        let messages = times.iter().enumerate().rev().map(|(index, time)| {
            let word = if index % 100 == 99 { "needle" } else { "rollback" };
            SeedMessage {
                author: if index % 7 == 6 { "ada" } else { "morgan" },
                content: format!("Cohort {index} moved without a {word}, and its totals match."),
                created_at: *time,
            }
        });
        kernel.seed_messages(&pod, messages).unwrap();
    }
    kernel
}

/// Newest first. Most gaps are seconds, some are hours, and a few are weeks.
fn generate_uneven_times(count: usize) -> Vec<Timestamp> {
    let mut time = Timestamp::now();
    let mut state = 7_u64;
    let generate_time = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let max_gap_millis = match (state >> 33) % 1000 {
            0 => 30 * 86_400_000,
            1..20 => 12 * 3_600_000,
            _ => 40_000,
        };
        time -= SignedDuration::from_millis(((state >> 20) % max_gap_millis) as i64);
        time
    };
    (0..count).map(generate_time).collect()
}
