//! `read_file` on documents, download and child process included, beside markitdown.

use std::path::{Path, PathBuf};

use commonly_documents::samples;
use serde_json::json;

use crate::client::{Call, INTERFACES, Interfaces};
use crate::measure::{figure, median_millis, row, table};
use crate::pods::POD;
use crate::replay::Replay;

/// Prints the milliseconds that the conversions took, without the import.
const MARKITDOWN: &str = "
import sys, time
from markitdown import MarkItDown
converter = MarkItDown()
started = time.perf_counter()
for path in sys.argv[1:]:
    try:
        converter.convert(path)
    except Exception:
        print('markitdown cannot read', path, file=sys.stderr)
print((time.perf_counter() - started) * 1000)
";

pub async fn run(python: Option<&str>, sample_folder: Option<&Path>) {
    table("Documents, ms", &[&["Files"][..], &INTERFACES, &["markitdown", "Ratio"]].concat());
    let folder = tempfile::tempdir().unwrap();
    let mut sets = Vec::new();
    if let Some(samples) = sample_folder {
        let files: Vec<_> = samples.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
        sets.push((format!("{} samples, in all", files.len()), files));
    }
    for (name, file, bytes) in [
        ("A 30-page PDF", "30.pdf", samples::pdf(30)),
        ("A 300-page PDF", "300.pdf", samples::pdf(300)),
        ("A 10,000-row sheet", "10.xlsx", samples::xlsx(10_000)),
        ("A 100,000-row sheet", "100.xlsx", samples::xlsx(100_000)),
    ] {
        std::fs::write(folder.path().join(file), bytes.unwrap()).unwrap();
        sets.push((name.into(), vec![folder.path().join(file)]));
    }
    let kernel = Replay::start().await;
    let mut interfaces = Interfaces::start(&kernel.url).await;
    let mut serial = 0;
    for (name, files) in sets {
        let mut totals = [0.0; INTERFACES.len()];
        for file in &files {
            let bytes = bytes::Bytes::from(std::fs::read(file).unwrap());
            for (total, interface) in totals.iter_mut().zip(INTERFACES) {
                let read = async || {
                    // A new name each time, so that the cache never answers.
                    serial += 1;
                    let stored = format!("1798904034384-{serial}.bin");
                    kernel.on("GET /content", 200, &json!({ "fileName": stored }));
                    kernel.on_raw(&format!("GET /uploads/{stored}"), 200, bytes.clone());
                    let call = Call::new("read_file", &json!({ "podId": POD, "fileName": stored }));
                    interfaces.call(interface, &call).await;
                };
                *total += median_millis(3, read).await;
            }
        }
        let theirs = python.map(|python| markitdown(python, &files));
        let figures = totals.into_iter().chain(theirs).chain(theirs.map(|time| time / totals[0]));
        row(&[name].into_iter().chain(figures.map(figure)).collect::<Vec<_>>());
    }
}

fn markitdown(python: &str, files: &[PathBuf]) -> f64 {
    let run = std::process::Command::new(python).args(["-c", MARKITDOWN]).args(files).output();
    let output = run.unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
}
