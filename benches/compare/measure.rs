//! Turns samples into figures, and prints them as tables.

use std::time::{Duration, Instant};

pub fn table(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// Three significant digits, or all of a whole number's.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].into_iter().take_while(|bound| value < *bound).count();
    format!("{value:.decimals$}")
}

pub fn millis(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

pub fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

pub async fn median_millis(runs: usize, mut work: impl AsyncFnMut()) -> f64 {
    let mut samples = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        work().await;
        samples.push(millis(started.elapsed()));
    }
    quantile(samples, 0.5)
}

/// The time that all of a process's threads have spent on a CPU.
pub fn cpu_micros(pid: u32) -> f64 {
    let nanos = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().filter_map(|task| {
        let stats = std::fs::read_to_string(task.ok()?.path().join("schedstat")).ok()?;
        stats.split(' ').next()?.parse::<f64>().ok()
    });
    nanos.sum::<f64>() / 1000.0
}

/// `VmRSS` is resident now, and `VmHWM` the most so far.
pub fn mebibytes(pid: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn tokens(text: &str) -> f64 {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len() as f64
}
