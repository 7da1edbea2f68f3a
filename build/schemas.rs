//! Writes each tool's schemas as compact text, for `tools/list`.
//!
//! They come from the manifest, which a test holds equal to what the tools' types declare.

use std::path::Path;
use std::{fs, io};

use serde_json::Value;

const MANIFEST: &str = "manifests/tools.json";

pub fn write(folder: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={MANIFEST}");
    // The file is empty while the shell regenerates it. A tool that it lacks derives its schemas.
    let manifest: Value = serde_json::from_slice(&fs::read(MANIFEST)?).unwrap_or_default();
    let tools = manifest["tools"].as_array().into_iter().flatten();
    let rows = tools.map(|tool| {
        let name = tool["name"].as_str().unwrap_or_default();
        [name.into(), tool["inputSchema"].to_string(), tool["outputSchema"].to_string()]
    });
    fs::write(folder.join("schemas.rs"), format!("&{:?}", rows.collect::<Vec<_>>()))
}
