//! Times the diff of 1,000 tools: `cargo bench --bench contract_diff`.
//!
//! The tools are the catalogue's, repeated. Every input and output schema differs between the
//! sides, so that none takes the shortcut for equal schemas.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use commonly_mcp::contract::{Rule, ToolList, diff};
use commonly_mcp::manifest;
use commonly_tools::catalogue;
use serde_json::{Value, json};

const TOOLS: usize = 1000;
const RUNS: usize = 21;

fn list(extra_type: &str) -> Result<ToolList> {
    let tool = |(index, entry)| -> Value {
        let mut tool = json!(manifest::listing(entry, manifest::schemas(entry, true)));
        tool["name"] = json!(format!("tool_{index}"));
        for schema in ["inputSchema", "outputSchema"] {
            tool[schema]["properties"]["extra"] = json!({ "type": extra_type });
        }
        tool
    };
    ToolList::new(catalogue::all().iter().cycle().take(TOOLS).enumerate().map(tool).collect(), None)
}

fn main() -> Result<()> {
    let (declared, found) = (list("string")?, list("integer")?);
    let outcome = diff(&declared, &found);
    let planted = outcome.findings.iter().filter(|finding| finding.rule == Rule::Type).count();
    ensure!(planted == 2 * TOOLS, "{planted} of the {} planted changes were found", 2 * TOOLS);

    let mut times = [(); RUNS].map(|()| {
        let start = Instant::now();
        black_box(diff(black_box(&declared), black_box(&found)));
        start.elapsed()
    });
    times.sort();
    let (fastest, median, slowest) = (times[0], times[RUNS / 2], times[RUNS - 1]);
    println!(
        "{TOOLS} changed tools: median {median:.1?} of {RUNS} runs ({fastest:.1?} to {slowest:.1?})"
    );
    Ok(())
}
